"""What a run tells its user, and what can be asked of it."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import priorpad
from priorpad.core.run import prepare, stream
from priorpad.terminal import report
from tests.monte_carlo import LEAST_ESS, SIGMAS, ess_of
from tests.scenes import builtin, simulator

SLOPE = {
    "parameters": [{"name": "slope", "range": [-5, 5]}],
    "simulator": {
        "inputs": ["x"],
        "noise": {"u": "normal"},
        "latents": {"m": "slope*x"},
        "outputs": {"y": "m + u"},
    },
    "observed": [{"x": 2, "y": 3}],
}


@pytest.fixture(scope="module")
def slope():
    """The posterior is normal, with mean 1.5 and deviation 0.5."""
    return priorpad.run(SLOPE | {"expectations": ["slope > 2", "log(slope - 1)"], "predict_at": [{"x": 4}]})


def test_expectations_and_predictions_follow_the_posterior(slope):
    error = SIGMAS / np.sqrt(ess_of(slope, least=LEAST_ESS))
    summary = slope.summary
    assert slope.weights.sum() == pytest.approx(1)
    assert slope.expectation("slope^2") == pytest.approx(2.5, abs=1.55 * error)
    assert summary["expectations"] == {
        "slope > 2": pytest.approx(norm.sf(1), abs=0.37 * error),
        "log(slope - 1)": None,
    }
    assert "'log(slope - 1)' is undefined" in summary["warnings"][-1]
    predicted = summary["predictions"][0]["outputs"]["y"]
    assert [predicted["mean"], predicted["sd"]] == pytest.approx([6, np.sqrt(5)], abs=3 * error)
    assert slope.predict([[0], [1]], draws=50).shape == (50, 2, 1)
    assert "Predicted y at x 4" in report(json.loads(json.dumps(summary, allow_nan=False)))
    with pytest.raises(priorpad.InputError, match="undefined on"):
        slope.expectation("sqrt(slope - 1)")


def test_the_density_is_normalised_or_the_prior_times_the_share_of_seeds(slope):
    theta = np.linspace(-1, 4, 501)
    assert slope.density(theta).sum() * 0.01 == pytest.approx(1, abs=0.02)
    share = norm.cdf(slope.epsilon) - norm.cdf(-slope.epsilon)
    error = SIGMAS * np.sqrt(share / slope.summary["seeds"])
    assert 10 * slope.density([1.5], normalised=False)[0] == pytest.approx(share, abs=error)
    assert slope.divergence(lambda at: norm.pdf(at, 1.5, 0.5))["total_variation"] < 0.06
    assert slope.divergence(lambda at: norm.pdf(at, 2.5, 0.5))["total_variation"] == pytest.approx(
        0.68, abs=0.05
    )


@pytest.mark.parametrize(
    ("scene", "advice"),
    [
        (simulator("a + 0.1u", observed=[9], inference={"epsilon": 0.1}), "No seed came within ε = 0.1"),
        (
            simulator("a + 0.1u", observed=[1], prior_region={"box": {"a": [-2, -1]}}),
            "prior's region leaves out",
        ),
        (simulator("log(-1 - a^2) + u"), "no finite output"),
    ],
)
def test_a_run_that_fails_ends_and_says_what_to_change(scene, advice):
    summary = priorpad.run(scene).summary
    assert not summary["converged"]
    assert re.search(advice, summary["warnings"][0])
    assert report(json.loads(json.dumps(summary, allow_nan=False))).startswith("NOT CONVERGED")


def test_a_result_with_no_samples_says_so_however_it_is_asked():
    result = priorpad.run(simulator("a + 0.1u", observed=[9], inference={"epsilon": 0.1}))
    posterior = result.posterior
    for ask in (
        lambda: result.samples,
        lambda: result.draws,
        lambda: posterior.mean,
        lambda: posterior.covariance,
        lambda: posterior.quantiles([0.5]),
        lambda: posterior.resample(10, np.random.default_rng(0)),
        lambda: priorpad.export(result, "csv"),
    ):
        with pytest.raises(priorpad.InputError, match="no samples"):
            ask()


def test_what_the_prior_gives_follows_its_region():
    problem = prepare(simulator("a + 0.01u", prior_region={"box": {"a": [1, 1.5]}}))
    np.testing.assert_allclose(np.quantile(problem.prior_predictive, [0.1, 0.9]), [1.05, 1.45], atol=0.04)


def test_nan_is_counted_and_the_run_goes_on():
    summary = priorpad.run(simulator("sqrt(a) + 0.3u", observed=[0.7])).summary
    assert summary["converged"]
    assert f"{summary['undefined_simulations']:,} simulations gave NaN" in summary["warnings"][0]


def test_a_quantile_keeps_that_share_of_the_seeds():
    scene = simulator(
        "a + u", "a + w", observed=[0, 1], inference={"seeds": 2_000, "epsilon": {"quantile": 0.25}}
    )
    assert priorpad.run(scene).summary["accepted_seeds"] == 500


def test_a_seed_fixes_the_result_and_epsilon_changes_neither_the_seeds_nor_the_scales():
    scene = builtin("gaussian_2d", seeds=600, scale="auto") | {"seed": 41}
    first = priorpad.run(scene)
    assert not np.array_equal(first.samples[:9], priorpad.run(scene | {"seed": 42}).samples[:9])
    moved = priorpad.run(scene | {"inference": scene["inference"] | {"epsilon": 0.5}})
    assert moved.summary["scales"] == first.summary["scales"]
    np.testing.assert_array_equal(moved.batches[0].optima, first.batches[0].optima)
    *earlier, last = stream(prepare(scene))
    assert any(0 < run.accepted < last.accepted for run in earlier)
    assert last.summary | {"timing": 0} == first.summary | {"timing": 0}
    np.testing.assert_array_equal(last.samples, first.samples)


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (simulator("a + v"), r"simulator.outputs\[0]: .*'v'"),
        (simulator("a", observed=[1, 2]), "observed: a row needs 1 value"),
        (simulator("a", parameters="au"), "'u' is used twice"),
        (simulator("a", parameters=[{"name": "a", "normal": [0, 0]}]), "must be above zero"),
        (simulator("a", inference={"epsilon": 0}), "inference.epsilon"),
        (simulator("a", inference={"seeds": 10**7}), "outside the limits"),
        (simulator("a", prior_region={"box": {"a": [5, 6]}}), "prior_region: the region is empty"),
        (
            simulator("a", parameters="abc", prior_region={"polygon": [[0, 0], [1, 0], [1, 1]]}),
            "name its two",
        ),
        (simulator("a", beliefs=[{"type": "monotone", "guide": "a"}]), "needs a simulator with inputs"),
        (simulator("a", expectations=["b"]), r"expectations\[0]"),
        (SLOPE | {"predict_at": [{"z": 1}]}, r"predict_at\[0]: .*'x'"),
        (builtin("ma3"), "Did you mean 'ma2'"),
    ],
)
def test_a_bad_scene_is_refused_by_place_and_cause(scene, message):
    with pytest.raises(priorpad.InputError, match=message):
        prepare(scene)


def test_the_frozen_scene_can_be_run():
    path = Path(__file__).parents[2] / "frozen" / "simulator-v1.json"
    assert prepare(path).scene == priorpad.load(path)
