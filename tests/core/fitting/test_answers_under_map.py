"""One best fit cannot answer a question, so the answers come from draws."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorpad
from priorpad.core.fitting import uncertainty
from priorpad.core.run import prepare, stream
from tests.scenes import formula, line, rises, rows

BY_MAP = {"method": "map"}


@pytest.fixture(params=["hmc", "laplace"])
def _either_way(request, monkeypatch):
    monkeypatch.setattr(uncertainty, "answers_by_hmc", lambda *_: request.param == "hmc")


def fit(frame, inputs, output=None, **more):
    return priorpad.run(
        {"inputs": inputs, "output": {"name": "y"} | (output or {}), "data": {"rows": frame}} | more
    )


def slope_scene(*beliefs, **more):
    """The rows put the slope at −0.1 ± 0.2, and its prior is wide."""
    output = {"name": "y", "range": [0, 10], "noise": 2}
    model = formula("5 + b * x", b={"normal": [0, 5]})
    return line(*beliefs, model=model, output=output, data=rows((0, 5), (10, 4)), inference=BY_MAP, **more)


@pytest.mark.long
@pytest.mark.usefixtures("_either_way")
def test_a_belief_holds_in_the_draws_and_cuts_the_posterior_off():
    found = priorpad.run(slope_scene(rises(strength=1e6))).ask("y at 10 minus y at 0")["posterior"]
    exact = stats.truncnorm(0.5, np.inf, -1, 2)
    assert "note" not in found
    # Four standard errors for 400 effective draws.
    for level, quantile in zip([0.05, 0.25, 0.5, 0.75, 0.95], found["quantiles"].values(), strict=True):
        assert exact.cdf(quantile) == pytest.approx(level, abs=4 * np.sqrt(level * (1 - level) / 400))


def test_a_run_makes_the_draws_for_its_questions_and_no_snapshot_waits_for_them():
    question = "y at 10 above 5"
    seen = [each.answers_so_far(question) for each in stream(prepare(slope_scene(questions=[question])))]
    *before, last = [each["posterior"]["probability"] for each in seen if "posterior" in each]
    assert set(before) <= {last} and last == pytest.approx(stats.norm.cdf(-0.5), abs=0.09)


@pytest.mark.long
@pytest.mark.usefixtures("_either_way")
def test_two_large_groups_differ_as_their_shares_do():
    y = np.concatenate([np.arange(10_000) < 3_000, np.arange(10_000) < 3_200]).astype(int)
    frame = pd.DataFrame({"group": np.repeat(["A", "B"], 10_000), "y": y})
    result = fit(frame, ["group"], {"type": "classification"})
    found = result.ask("y at group = B minus y at group = A")["posterior"]["quantiles"]
    error = np.sqrt((0.3 * 0.7 + 0.32 * 0.68) / 10_000)
    assert result.summary["method"] == "map"
    assert list(found.values()) == pytest.approx(
        stats.norm.ppf([0.05, 0.25, 0.5, 0.75, 0.95], 0.02, error), abs=0.4 * error
    )


@pytest.mark.long
@pytest.mark.usefixtures("_either_way")
def test_pure_noise_among_many_labels_gives_no_certainty():
    rng = np.random.default_rng(0)
    sites = [f"s{i % 25}" for i in range(75)]
    result = fit(
        pd.DataFrame({"x": rng.uniform(0, 10, 75), "site": sites, "y": rng.normal(size=75)}), ["x", "site"]
    )
    found = result.ask("y at x = 8, site = s3 above y at x = 2, site = s3")["posterior"]
    assert result.summary["method"] == "map" and 0.15 < found["probability"] < 0.85


@pytest.mark.long
def test_a_strong_belief_holds_in_the_draws_of_a_large_table():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({name: rng.uniform(-1, 1, 6_000) for name in "abc"})
    frame["y"] = frame.a + rng.normal(size=6_000)
    result = fit(
        frame, list("abc"), beliefs=[rises("b", form="slope", strength=1e6)], network={"hidden": [4]}
    )
    along_a, along_b = (
        result.ask(f"y at {name} = 0.5 minus y at {name} = -0.5")["posterior"]["quantiles"] for name in "ab"
    )
    assert result.summary["method"] == "map"
    assert 0.8 < along_a["5%"] < 1 < along_a["95%"] < 1.25
    assert -0.02 < along_b["5%"] < along_b["95%"] < 0.25


def test_draws_that_were_interrupted_are_begun_again():
    endings = iter([None, "draws"])

    def drawing():
        yield
        if (ending := next(endings)) is None:
            raise KeyboardInterrupt
        return ending

    sampling = uncertainty.Sampling(drawing)
    with pytest.raises(KeyboardInterrupt):
        sampling.finish()
    assert sampling.finish() == "draws"
