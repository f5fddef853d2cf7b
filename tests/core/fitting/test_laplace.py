"""A network on many rows gets draws that carry the uncertainty, and beliefs act on them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import priorpad
from priorpad.core.fitting import methods
from priorpad.core.fitting.posteriors import posterior
from priorpad.core.results.summary import figures
from priorpad.core.run import prepare, stream
from priorpad.terminal import report
from tests.scenes import line, rises

LEVELS = [0.05, 0.25, 0.5, 0.75, 0.95]
X = np.tile([0.0, 10], 50)


@pytest.fixture(autouse=True)
def _however_few_the_rows(monkeypatch):
    monkeypatch.setattr(methods, "_WORK", 0)
    monkeypatch.setattr(methods, "_WORK_ON_THE_PAD", 0)


def table(frame, output=None, network=None, **more):
    axes = {"inputs": list(frame.columns[:-1]), "output": {"name": "y"} | (output or {})}
    return axes | {"data": {"rows": frame}, "network": network or {}} | more


def straight(rise, *beliefs, **more):
    """The rows put the rise at this value ± 0.2, and its prior is wide."""
    frame = pd.DataFrame({"x": X, "y": 5 + rise * (X - 5) / 10})
    output = {"name": "y", "range": [0, 10], "noise": 1}
    return line(*beliefs, data={"rows": frame}, output=output, network={"hidden": []}, **more)


def rise_of(draws):
    return np.diff(draws.predict([0, 10]))[:, 0]


def test_a_plane_has_the_posterior_of_least_squares_and_no_snapshot_answers_from_the_best_fit():
    scene = straight(1, questions=["y at 10 minus y at 0"])
    *before, result = stream(prepare(scene))
    found = result.summary["answers"][0]["posterior"]["quantiles"]
    assert stats.norm.cdf(list(found.values()), 1, 0.2) == pytest.approx(LEVELS, abs=0.06)
    previews = [each for each in before if each.posterior.method == "map"]
    assert previews and not any("posterior" in each.answers_so_far("y at 0") for each in previews)
    assert result.converged and result.summary["method"] == "laplace" and result.summary["fit"]["reliable"]
    assert "100 rows" in result.summary["method_reason"] and "Laplace" in report(result.summary)
    assert "Laplace" in figures(result.posterior)[0]


@pytest.mark.long
@pytest.mark.parametrize(("rise", "by_chains"), [(0.0, False), (-0.45, True)])
def test_a_belief_cuts_the_gaussian_off(rise, by_chains):
    model = prepare(straight(rise, rises(strength=1e6, form="slope")))
    draws = posterior(model, model.method).finish()
    grid = np.linspace(-0.2, 1.2, 20_001)
    # In scaled units the slope is a tenth of the rise.
    density = stats.norm.pdf(grid, rise, 0.2) * np.exp(-1e6 * np.minimum(grid / 10, 0) ** 2)
    levels = np.interp(np.quantile(rise_of(draws), LEVELS), grid, np.cumsum(density) / density.sum())
    assert draws.converged and (draws.diagnostics is not None) == by_chains
    assert levels == pytest.approx(LEVELS, abs=4 * np.sqrt(0.25 / 400))


@pytest.mark.long
def test_experts_are_weighed_by_their_evidence_and_pooled_about_their_own_fits():
    beliefs = rises(expert="A", strength=1e6), rises("-x", expert="B", strength=1e6)
    result = priorpad.run(straight(0.15, *beliefs, experts=[{"name": "A"}, {"name": "B"}]))
    rising = stats.norm.cdf(0.15 / 0.2)
    assert result.converged and result.weights.shares["A"] == pytest.approx(rising, abs=0.04)
    # The two halves make the whole Gaussian again.
    levels = stats.norm.cdf(np.quantile(rise_of(result.posterior), LEVELS), 0.15, 0.2)
    assert levels == pytest.approx(LEVELS, abs=0.08)
    assert priorpad.export(result, "arviz")


@pytest.mark.long
@pytest.mark.parametrize("heavy_tails", [False, True])
def test_the_band_holds_the_truth_and_the_noise_is_that_of_the_rows(heavy_tails):
    def truth(x):
        return np.sin(3 * x.sum(axis=1))

    rng = np.random.default_rng(1)
    x, new = rng.random((2, 2_000, 4))
    noise = rng.standard_t(3, len(x)) if heavy_tails else rng.normal(size=len(x))
    frame = pd.DataFrame(x, columns=list("abcd")).assign(y=truth(x) + 0.2 * noise)
    result = priorpad.run(table(frame, {"heavy_tails": heavy_tails}))
    low, high = np.quantile(result.posterior.predict(new), [0.05, 0.95], axis=0)
    assert result.converged and 0.8 < np.mean((low < truth(new)) & (truth(new) < high)) < 0.97
    assert result.summary["noise"]["median"] == pytest.approx(0.2, rel=0.1)
    assert result.summary["fit"]["coverage_90"] == pytest.approx(0.9, abs=0.03)


@pytest.mark.long
def test_two_large_groups_differ_as_their_shares_do():
    y = np.concatenate([np.arange(10_000) < 3_000, np.arange(10_000) < 3_200]).astype(int)
    frame = pd.DataFrame({"group": np.repeat(["A", "B"], 10_000), "y": y})
    result = priorpad.run(table(frame, {"type": "classification"}))
    found = result.ask("y at group = B minus y at group = A")["posterior"]["quantiles"]
    error = np.sqrt((0.3 * 0.7 + 0.32 * 0.68) / 10_000)
    assert list(found.values()) == pytest.approx(stats.norm.ppf(LEVELS, 0.02, error), abs=0.4 * error)


@pytest.mark.long
def test_pure_noise_among_many_labels_gives_no_certainty():
    rng = np.random.default_rng(0)
    sites = [f"s{i % 25}" for i in range(75)]
    frame = pd.DataFrame({"x": rng.uniform(0, 10, 75), "site": sites, "y": rng.normal(size=75)})
    found = priorpad.run(table(frame)).ask("y at x = 8, site = s3 above y at x = 2, site = s3")
    assert 0.15 < found["posterior"]["probability"] < 0.85


@pytest.mark.long
def test_a_strong_belief_holds_in_the_draws_of_a_large_table():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({name: rng.uniform(-1, 1, 6_000) for name in "abc"})
    frame["y"] = frame.a + rng.normal(size=6_000)
    result = priorpad.run(table(frame, network={"hidden": [4]}, beliefs=[rises("b", strength=1e6)]))
    along_a, along_b = (
        result.ask(f"y at {name} = 0.5 minus y at {name} = -0.5")["posterior"]["quantiles"] for name in "ab"
    )
    assert result.converged and result.posterior.holding[0] > 0.9
    assert 0.8 < along_a["5%"] < 1 < along_a["95%"] < 1.25
    assert -0.02 < along_b["5%"] < along_b["95%"] < 0.25
