"""The check of a fit: its figures against exact ones, and what it suggests."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import priorpad
from priorpad.core.editing.edits import apply_remedy
from priorpad.core.run import prepare, stream
from priorpad.dashboard.session.lessons import builtin_lesson
from tests.findings.made_up import straight
from tests.scenes import line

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
# The rows given x and the sizes, the output's keys, and what is to be suggested and said.
FAULTS = {
    "none": (lambda x, n, rng: np.sin(x) + rng.normal(0, 0.4, ROWS), {}, {}, None),
    "grows": (
        lambda x, n, rng: np.sin(x) + np.exp(0.25 * x - 2) * rng.normal(size=ROWS),
        {},
        {"noise_varies": True},
        "the scatter grows with income",
    ),
    "outliers": (
        lambda x, n, rng: np.sin(x) + rng.normal(0, 0.3, ROWS) + 5 * (np.arange(ROWS) % 16 == 0),
        {},
        {"heavy_tails": True},
        "a few rows lie far from the rest",
    ),
    "factors": (
        lambda x, n, rng: np.exp(0.4 * x + rng.normal(0, 0.4, ROWS)),
        {},
        {"scale": "log"},
        "the scatter grows with y itself",
    ),
    "wrong level": (
        lambda x, n, rng: np.sin(x) + rng.normal(0, 0.4, ROWS),
        {"noise": 1.2},
        {"noise": None},
        "the stated noise is not that of the rows",
    ),
    "Poisson": (lambda x, n, rng: rng.poisson(n * np.exp(np.sin(x / 2) - 1)), COUNT, {}, None),
    "clumped": (
        lambda x, n, rng: rng.poisson(n * rng.gamma(4, np.exp(np.sin(x / 2) - 1) / 4)),
        COUNT,
        {"overdispersed": True},
        "the counts scatter more than chance alone would make them",
    ),
    "litters": (
        lambda x, n, rng: rng.binomial(n, expit(0.4 * x - 2 + rng.normal(0, 0.8, ROWS))),
        SHARE,
        {"overdispersed": True},
        "the shares scatter more than chance alone would make them",
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("name", FAULTS)
def test_a_wrong_noise_model_is_named_and_its_remedy_fits_better(name):
    make, output, suggested, finding = FAULTS[name]
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, ROWS)
    size = rng.integers(10, 40, ROWS)
    scene = scene_of(x, make(x, size, rng), size, **output)
    # An inferred wiggle chases clumped counts, for minutes. A test below has that case.
    scene |= {"network": {"wiggle": 1}} if "type" in output else {}
    result = priorpad.run(scene)
    fit = json.loads(json.dumps(result.summary["fit"], allow_nan=False))
    assert (fit["suggested"], fit["finding"]) == (suggested, finding)
    assert [finding in warning for warning in result.warnings] == [True] * bool(finding)
    if suggested:
        mended = priorpad.run(apply_remedy(result.scene, result.findings[0].remedy))
        better = mended.summary["fit"]
        assert mended.converged and better["suggested"] == {}
        assert better["elpd_loo"] > fit["elpd_loo"] + 5 and 0.8 <= better["coverage_90"] <= 0.98


@pytest.mark.long
def test_two_gross_outliers_in_twenty_rows_are_found_though_they_have_bent_the_curve():
    fit = priorpad.run(builtin_lesson("wrong-noise").scenes[3]).summary["fit"]
    assert fit["suggested"] == {"heavy_tails": True}


@pytest.mark.long
def test_large_clumped_counts_are_found_though_the_curve_runs_through_them():
    x = np.linspace(0, 10, 15)
    y = np.round(500 * np.exp(0.1 * x + np.random.default_rng(0).normal(0, 0.4, 15)))
    fit = priorpad.run(scene_of(x, y, type="count") | {"inference": {"max_iterations": 100}}).summary["fit"]
    assert fit["doubtful_rows"] > 5 and fit["suggested"] == {"overdispersed": True}


def test_the_check_comes_after_the_posterior_has_been_shown_complete():
    snapshots = [(each.done, each.checked) for each in stream(prepare(straight(lambda x: x)))]
    assert snapshots[snapshots.index((True, True)) - 1] == (True, False) and (False, True) not in snapshots


@pytest.mark.long
def test_a_band_by_vi_says_how_much_too_wide_it_is():
    scene = priorpad.load("cars").to_dict() | {"beliefs": []}
    exact, rough = (priorpad.run(scene | {"inference": {"method": method}}) for method in ("hmc", "vi"))
    x = exact.model.data.x
    ratio = np.median(rough.posterior.predict(x).std(axis=0) / exact.posterior.predict(x).std(axis=0))
    assert rough.summary["fit"] is None and "times too wide" in rough.warnings[0]
    assert rough.findings[0].evidence["ratio"] == pytest.approx(ratio, rel=0.4)
