"""The check of a fit: its figures against exact ones, and the choice of the noise."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import priorpad
from priorpad.core.checks.noise import adopt_noise, wrong_noise
from priorpad.core.editing.edits import apply_remedy
from priorpad.core.fitting.draws import Draws
from priorpad.core.run import prepare, stream
from priorpad.dashboard.session.lessons import builtin_lesson
from tests.findings.made_up import finished, straight
from tests.scenes import formula, line

ROWS = 80


def scene_of(x, y, size=1.0, **output):
    frame = pd.DataFrame({"income": x, "y": y, "n": size})
    return {"inputs": ["income"], "output": {"name": "y", **output}, "data": {"rows": frame}}


def straight_line(x, y, **output):
    frame = pd.DataFrame({"x": x, "y": y})
    return line(
        network={"hidden": []},
        output={"name": "y", **output},
        data={"rows": frame},
        inference={"draws": 2_000},
    )


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_the_score_and_the_coverage_are_those_of_exact_leave_one_out(scale):
    """A line with known noise is a Gaussian process, for which leaving a row out has a closed form."""
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 60)
    straight = 0.1 * x - 0.4 + rng.normal(0, 0.25, 60)
    y, span = (np.exp(straight), np.exp([-1, 1])) if scale == "log" else (straight, [-1, 1])
    fit = priorpad.run(straight_line(x, y, range=span, noise=0.2, scale=scale)).summary["fit"]
    precision = np.linalg.inv(0.54 * np.outer(x / 5 - 1, x / 5 - 1) + 0.18 + 0.2**2 * np.eye(60))
    deviation = np.diag(precision) ** -0.5
    z = precision @ straight * deviation
    exact = stats.norm.logpdf(z) - np.log(deviation) - (straight if scale == "log" else 0)
    assert fit["elpd_loo"] == pytest.approx(exact.sum(), abs=0.3)
    assert fit["elpd_se"] == pytest.approx(np.sqrt(60) * exact.std(), rel=0.03)
    assert fit["coverage_90"] == pytest.approx(np.mean(np.abs(z) < 1.645), abs=1.1 / 60)
    assert fit["reliable"] and fit["doubtful_rows"] == 0


@pytest.mark.parametrize("seed", [0, 1, 8])
def test_a_row_that_decides_the_fit_makes_the_score_unreliable(seed):
    scene = straight_line([0, 0.1, 0.2, 0.3, 10], [1, 1.2, 0.9, 1, 9], range=[0, 10], noise=0.1)
    fit = priorpad.run(scene | {"seed": seed}).summary["fit"]
    assert not fit["reliable"] and fit["doubtful_rows"] == 1 and fit["largest_pareto_k"] > 0.7


COUNT = {"type": "count", "exposure": "n"}
SHARE = {"type": "proportion", "trials": "n"}
VARIES = {"noise_varies": True}
TAILS = {"heavy_tails": True}
CLUMPS = {"overdispersed": True}
# Each makes the rows from x and the sizes.
MAKERS = {
    "plain": lambda x, n, rng: np.sin(x) + rng.normal(0, 0.4, ROWS),
    "exact": lambda x, n, rng: np.sin(x),
    "step": lambda x, n, rng: 20.0 * (x > 4) + rng.normal(size=ROWS),
    "mostly zero": lambda x, n, rng: np.exp(rng.normal(size=ROWS)) * (rng.random(ROWS) < 0.4),
    "grows": lambda x, n, rng: np.sin(x) + np.exp(0.25 * x - 2) * rng.normal(size=ROWS),
    "outliers": lambda x, n, rng: np.sin(x) + rng.normal(0, 0.3, ROWS) + 5 * (np.arange(ROWS) % 16 == 0),
    "typo": lambda x, n, rng: (x - 3 + rng.normal(0, 0.5, ROWS)) * np.where(np.arange(ROWS), 1, 100),
    "factors": lambda x, n, rng: np.exp(0.5 * x + rng.normal(0, 0.6, ROWS)),
    "Poisson": lambda x, n, rng: rng.poisson(n * np.exp(np.sin(x / 2) - 1)),
    "clumped": lambda x, n, rng: rng.poisson(n * rng.gamma(4, np.exp(np.sin(x / 2) - 1) / 4)),
    "binomial": lambda x, n, rng: rng.binomial(n, expit(0.4 * x - 2)),
    "litters": lambda x, n, rng: rng.binomial(n, expit(0.4 * x - 2 + rng.normal(0, 0.8, ROWS))),
}


def made(name, **output):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, ROWS)
    size = rng.integers(10, 40, ROWS)
    return scene_of(x, MAKERS[name](x, size, rng), size, **output)


def adopted_by(scene):
    adopted = adopt_noise(prepare(scene))
    return adopted.note.evidence["adopted"] if adopted else {}


@pytest.mark.parametrize(
    ("name", "output", "keys", "reason"),
    [
        ("grows", {}, VARIES, "the scatter grows with income"),
        ("outliers", {}, TAILS, "a few rows lie far from the rest"),
        ("typo", {}, TAILS, "a few rows lie far from the rest"),
        ("clumped", COUNT, CLUMPS, "the counts scatter more than chance alone would make them"),
        ("litters", SHARE, CLUMPS, "the shares scatter more than chance alone would make them"),
    ],
)
@pytest.mark.parametrize("model", ["smooth", "network"])
def test_the_rows_choose_the_noise_before_any_draw(name, output, keys, reason, model):
    stated = prepare(made(name, **output) | {model: {}})
    adopted = adopt_noise(stated)
    assert adopted.model.likelihood.switches == set(keys) and adopted.model.stands_for(stated)
    assert adopted.note.evidence["adopted"] == keys and reason in adopted.note.text
    assert adopted_by(apply_remedy(stated.scene, adopted.note.remedy)) == {}


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("plain", {}),
        ("exact", {}),
        ("step", {}),
        ("mostly zero", {}),
        ("Poisson", COUNT),
        ("binomial", SHARE),
        ("outliers", {"noise": 0.3}),
    ],
)
def test_nothing_is_adopted(name, output):
    assert adopted_by(made(name, **output)) == {}


def test_neither_hidden_rows_nor_beliefs_have_a_say():
    scene = made("grows")
    assert adopted_by(scene | {"data": scene["data"] | {"hidden": True}}) == {}
    assert adopted_by(scene | {"beliefs": [{"type": "invariant", "guide": "income"}]}) == VARIES


def test_scatter_that_differs_by_group_is_said_to():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.uniform(0, 10, 90), "site": np.tile(list("abc"), 30)})
    rows["y"] = rows.x + rng.normal(0, np.tile([0.5, 0.5, 2], 30))
    adopted = adopt_noise(prepare({"inputs": ["x", "site"], "output": {"name": "y"}, "data": {"rows": rows}}))
    assert adopted.note.text == "Fitted with noise that varies, as the scatter differs by site."


def test_large_clumped_counts_are_found_though_a_curve_can_run_through_them():
    x = np.linspace(0, 10, 15)
    y = np.round(500 * np.exp(0.1 * x + np.random.default_rng(0).normal(0, 0.4, 15)))
    assert adopted_by(scene_of(x, y, type="count")) == CLUMPS


def suggested_for(scene):
    """Only a formula's check looks at the draws."""
    stated = prepare(scene)
    adopted = adopt_noise(stated)
    found = finished(wrong_noise(Draws(adopted.model if adopted else stated, "hmc"), stated.scene))
    return found[0].evidence["suggested"] if found else {}


@pytest.mark.parametrize(
    ("name", "output", "keys"),
    [
        ("plain", {"noise_varies": False, "heavy_tails": False}, {}),
        ("grows", {}, {}),
        ("grows", {"noise_varies": False}, VARIES),
        ("outliers", {"heavy_tails": False}, TAILS),
        ("clumped", COUNT | {"overdispersed": False}, CLUMPS),
        ("factors", {}, {"scale": "log"}),
        ("plain", {"noise": 1.2}, {"noise": None}),
    ],
)
def test_what_the_user_stated_is_only_suggested(name, output, keys):
    assert suggested_for(made(name, **output)) == keys


def test_the_lesson_keeps_its_wrong_noise_until_it_is_mended():
    scenes = builtin_lesson("wrong-noise").scenes
    assert [adopted_by(scene) for scene in scenes] == [{}] * 4
    assert [suggested_for(scene) for scene in scenes] == [VARIES, VARIES, {}, TAILS]


@pytest.mark.long
@pytest.mark.parametrize("model", [{}, {"model": formula("a + b*income", a=[-5, 5], b=[0, 3])}])
def test_the_adopted_noise_is_fitted_and_exported_and_the_scene_stays_open(model):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 150)
    scene = scene_of(x, x + rng.normal(0, 0.1 + 0.04 * x**2)) | model | {"inference": {"compare": False}}
    snapshots = list(stream(prepare(scene)))
    result = snapshots[-1]
    assert snapshots[0].provisional == bool(model) and result.converged and not result.warnings
    assert (result.summary["fit"]["adopted"], result.summary["fit"]["suggested"]) == (VARIES, {})
    assert "noise_varies" not in result.summary["scene"]["output"]
    band = np.quantile(result.posterior.simulate([9.5]), [0.05, 0.95])
    assert np.diff(stats.norm.cdf(band, 9.5, 0.1 + 0.04 * 9.5**2)) == pytest.approx(0.9, abs=0.07)
    assert "noise_steps" in priorpad.export(result, "numpyro-full")
    assert "Gaussian noise that varies" in priorpad.figure(result).caption
    assert '"noise_varies": true' in result.to_arviz().posterior.attrs["scene"]
    again = next(stream(prepare(scene | {"beliefs": [{"type": "monotone", "guide": "income"}]})))
    assert again.adopted == VARIES and not again.provisional


def test_the_check_comes_after_the_posterior_has_been_shown_complete():
    snapshots = [(each.done, each.checked) for each in stream(prepare(straight(lambda x: x)))]
    assert snapshots[snapshots.index((True, True)) - 1] == (True, False) and (False, True) not in snapshots


@pytest.mark.long
def test_a_networks_band_by_vi_says_how_much_too_wide_it_is():
    scene = priorpad.load("cars").to_dict() | {"beliefs": [], "smooth": None, "network": {"wiggle": 1}}
    exact, rough = (priorpad.run(scene | {"inference": {"method": method}}) for method in ("hmc", "vi"))
    x = exact.model.data.x
    ratio = np.median(rough.posterior.predict(x).std(axis=0) / exact.posterior.predict(x).std(axis=0))
    assert rough.summary["fit"] is None and "times too wide" in rough.warnings[0]
    assert rough.findings[0].evidence["ratio"] == pytest.approx(ratio, rel=0.4)
