"""Every call is counted, none passes `max_calls`, and the defaults are frugal."""

from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from scipy import stats

import priorpad
from benchmarks.c2st import c2st, sbibm_case
from benchmarks.data import DATA
from tests.monte_carlo import SIGMAS, moment_errors
from tests.scenes import builtin
from tests.simulators import NOISE, shifted

BOTH = {"a": (-3, 3), "b": (-3, 3)}


def counted(simulate, **options):
    """The result, and the calls that the simulator itself has seen."""
    seen = []

    def counting(theta, rng):
        seen.append(1)
        return simulate(theta, rng)

    with ThreadPoolExecutor(1) as thread:
        result = priorpad.romc(counting, prior=BOTH, executor=thread, progress=False, **options)
    assert result.summary["simulator_calls"] == len(seen)
    return result


def counts(theta, rng):
    return rng.poisson(20 + 5 * theta)


@pytest.mark.parametrize("most", [1, 7, 60, 400, 3_000])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"seeds": 300},
        {"method": "smc"},
        {"optimiser": "nelder-mead"},
        {"distance": lambda one, other: np.abs(one - other).sum()},
        {"surrogate": "quadratic", "epsilon": 0.1},
    ],
    ids=lambda options: next(iter(options), "usual"),
)
def test_no_budget_is_passed(most, options):
    result = counted(shifted, observed=[0.5, -1], max_calls=most, **options)
    assert result.simulator_calls <= most
    if result.ess < 200:
        assert not result.converged and "max_calls" in result.warnings[0]


@pytest.mark.parametrize(("most", "least_ess"), [(500, 15), (2_500, 200), (10_000, 2_000)])
def test_a_budget_is_used(most, least_ess):
    result = counted(shifted, observed=[0.5, -1], max_calls=most)
    assert 0.9 * most < result.simulator_calls <= most
    assert result.converged == (least_ess >= 200)
    assert moment_errors(result, [0.5, -1], NOISE, least_ess=least_ess).max() < SIGMAS


def test_counts_are_fitted_within_a_budget():
    result = counted(counts, observed=[25, 12], max_calls=6_000)
    exact = [stats.gamma(count + 1, loc=-4, scale=0.2) for count in (25, 12)]
    moments = [
        [each.expect(power, lb=-3, ub=3, conditional=True) for each in exact]
        for power in (lambda x: x, np.square)
    ]
    deviations = np.sqrt(moments[1] - np.square(moments[0]))
    assert result.converged and result.simulator_calls <= 6_000
    assert moment_errors(result, moments[0], deviations, least_ess=400).max() < SIGMAS


@pytest.mark.long
@pytest.mark.parametrize("most", [30, 300, 4_000])
def test_several_rows_keep_a_budget(most):
    result = counted(shifted, observations=[[0.5, -1], [0.3, -0.8], [0.7, -1.2]], max_calls=most)
    assert result.simulator_calls <= most
    if most > 1_000:
        assert moment_errors(result, [0.5, -1], NOISE / np.sqrt(3), least_ess=200).max() < SIGMAS


def test_a_compiled_function_makes_no_call_beyond_its_budget():
    seen = []

    def simulate(theta, key):
        jax.debug.callback(lambda _: seen.append(1), theta)
        return theta + NOISE * jax.random.normal(key, (2,))

    result = priorpad.romc(simulate, [0.5, -1], BOTH, max_calls=2_500, progress=False)
    assert result.summary["simulator_calls"] == len(seen) <= 2_500 and result.converged


def test_predictions_beliefs_and_a_comparison_are_within_the_budget():
    scene = {
        "parameters": [{"name": "slope", "range": [-5, 5]}],
        "simulator": {
            "inputs": [{"name": "x", "range": [0, 3]}],
            "noise": {"u": "normal"},
            "outputs": ["slope*x + u"],
        },
        "observed": [[2, 1]],
        "beliefs": [{"type": "monotone", "guide": "x"}],
        "predict_at": [{"x": 1}],
        "inference": {"max_calls": 400_000, "compare": ["rejection"]},
    }
    result = priorpad.run(scene)
    summary = result.summary
    assert summary["simulator_calls"] + summary["baselines"]["rejection"]["simulator_calls"] <= 400_000
    assert summary["predictions"] and summary["beliefs"][0]["holds"]["posterior"] > 0.9
    assert result.converged and result.expectation("slope > -0.1") > 0.99


def test_the_flat_simulator_gets_more_from_a_call_than_rejection_does():
    summary = priorpad.run(builtin("flat_1d", epsilon=0.1, compare=["rejection"])).summary
    rejection = summary["baselines"]["rejection"]
    assert rejection["simulator_calls"] == summary["simulator_calls"] and summary["ess"] > rejection["ess"]


@pytest.mark.long
@pytest.mark.skipif(not (DATA / "sbibm").is_dir(), reason="the reference posteriors are not here")
@pytest.mark.parametrize(
    ("task", "calls", "score"),
    [("two_moons", 10_000, 0.55), ("gaussian_mixture", 10_000, 0.58), ("slcp", 100_000, 0.58)],
)
def test_the_published_scores_are_beaten_at_their_budgets(task, calls, score):
    observed, reference = sbibm_case(task, 1)
    result = priorpad.run(builtin(task, max_calls=calls) | {"observed": observed.tolist()})
    assert result.converged and result.simulator_calls <= calls
    assert c2st(reference, result.posterior.resample(len(reference), np.random.default_rng(0))) <= score


@pytest.mark.long
@pytest.mark.parametrize(("calls", "least_ess"), [(1_000, 100), (10_000, 1_000)])
def test_ten_parameters_on_a_small_budget_are_learned(calls, least_ess):
    observed = np.linspace(-1.1, 1.1, 10)
    result = priorpad.run(
        builtin("gaussian_linear_uniform", max_calls=calls) | {"observed": observed.tolist()}
    )
    noise = np.sqrt(0.1)
    truth = stats.truncnorm((-1 - observed) / noise, (1 - observed) / noise, observed, noise)
    assert result.engine == "learned" and result.simulator_calls <= calls
    assert moment_errors(result, truth.mean(), truth.std(), least_ess=least_ess).max() < SIGMAS
