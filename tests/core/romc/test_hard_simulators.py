"""Simulators with bent regions or no slope, against rejection ABC."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.resources import Resources
from priorpad.core.romc.handover import pareto_k
from priorpad.core.run import prepare, stream
from tests.hard_simulators import CASES, Case, errors, rejection
from tests.monte_carlo import SIGMAS, moment_errors
from tests.simulators import Counted, shifted


def fitted(name, **options):
    case = CASES[name]
    return priorpad.romc(case.simulator, case.observed, case.prior, progress=False, **options)


@pytest.mark.long
@pytest.mark.parametrize("name", ["ridge", "banana", "ring"])
def test_parameters_that_trade_off_along_a_curve_agree_with_rejection(name):
    result = fitted(name)
    assert result.converged and result.engine == "romc" and result.simulator_calls < 100_000
    assert max(errors(result, rejection(CASES[name], 0.3, result.summary["scales"]))) < 0.1


@pytest.mark.long
@pytest.mark.parametrize("name", ["epidemic", "ricker"])
def test_smc_takes_over_says_why_and_agrees_with_rejection(name):
    result = fitted(name, epsilon=1.5, scale="auto", adjust=False)
    assert result.converged and result.engine == "smc" and result.epsilon == 1.5
    assert any(each.code == "handed_over" and "nothing to optimise" in each.text for each in result.findings)
    assert max(errors(result, rejection(CASES[name], 1.5, result.summary["scales"]))) < 0.1


@pytest.mark.long
def test_the_g_and_k_agrees_with_rejection():
    result = fitted("octile summaries", epsilon=0.25, adjust=False)
    truth = rejection(CASES["octile summaries"], 0.25, result.summary["scales"])
    assert result.converged and max(errors(result, truth)) < 0.1


@pytest.mark.parametrize(("power", "heavy"), [(0.3, False), (1.1, True)])
def test_the_tail_of_the_weights_is_found(power, heavy):
    weights = ((np.arange(4_000) + 0.5) / 4_000) ** -power
    assert pareto_k(weights / weights.sum()) == pytest.approx(power if heavy else 0, abs=0.1)


def test_the_built_in_epidemic_is_that_of_whole_number_draws():
    def by_numpy(theta, rng):
        well = 295
        ill = 5
        counts = []
        for _ in range(24):
            caught = rng.binomial(well, -np.expm1(-theta[0] * ill / 300))
            well = well - caught
            ill = ill + caught - rng.binomial(ill, -np.expm1(-theta[1]))
            counts.append(ill)
        return np.array(counts[5::6])

    scene = priorpad.load("epidemic").to_dict()
    scene["inference"] |= {"epsilon": 1.5, "adjust": False}
    result = priorpad.run(scene)
    case = Case(by_numpy, scene["observed"], [(0.3, 1.1), (0.15, 0.42)])
    assert result.converged and result.engine == "smc"
    assert max(errors(result, rejection(case, 1.5, result.summary["scales"]))) < 0.1


def smc(simulator=shifted, **options):
    settings = {"method": "smc", "epsilon": 0.2, "adjust": False, "library": "numpy", "progress": False}
    return priorpad.romc(simulator, [0.5], (-3, 3), **settings | options)


@pytest.mark.long
def test_the_result_is_the_same_on_any_executor_and_after_resuming(tmp_path):
    calls = tmp_path / "calls"
    whole = smc(Counted(calls))
    assert moment_errors(whole, 0.5, np.sqrt(0.3**2 + 0.2**2 / 3), least_ess=1_500).max() < SIGMAS
    needed = calls.stat().st_size
    with ThreadPoolExecutor(3) as threads:
        np.testing.assert_array_equal(smc(executor=threads).weights, whole.weights)
    checkpoint = tmp_path / "kept.sqlite"
    snapshots = stream(prepare(whole.scene, Resources(checkpoint=checkpoint)))
    halfway = next(run for run in snapshots if len(run.groups) == len(whole.groups) - 1)
    snapshots.close()
    calls.unlink()
    np.testing.assert_array_equal(smc(Counted(calls), checkpoint=checkpoint).weights, whole.weights)
    assert calls.stat().st_size < needed - 0.9 * halfway.simulator_calls
    changed = smc(lambda theta, rng: shifted(theta, rng) + 1, checkpoint=checkpoint)
    assert changed.posterior.mean == pytest.approx(-0.5, abs=0.03)


@pytest.mark.long
@pytest.mark.parametrize("prior", [stats.poisson(3), stats.randint(-2, 9), stats.betabinom(8, 2, 3)])
def test_a_discrete_prior_gives_whole_numbers_with_their_exact_chances(prior):
    def noisy(theta, rng):
        assert theta[0] % 1 == 0
        return [theta[0] + rng.normal()]

    result = priorpad.romc(noisy, [6.0], {"n": prior}, epsilon=0.5, adjust=False, progress=False)
    values = np.arange(-2, 20)
    exact = prior.pmf(values) * (stats.norm.cdf(6.5 - values) - stats.norm.cdf(5.5 - values))
    found = result.weights @ (result.samples == values)
    assert result.converged and found.sum() == pytest.approx(1)
    np.testing.assert_allclose(found, exact / exact.sum(), atol=SIGMAS * 0.5 / np.sqrt(1_500))


def test_a_region_of_a_discrete_prior_holds_its_ends_whole():
    scene = {
        "parameters": [{"name": "n", "distribution": {"scipy": "randint", "shapes": [0, 10]}}],
        "simulator": {"noise": {"u": "normal"}, "outputs": ["n + 100u"]},
        "observed": [3],
        "prior_region": {"where": "2 <= n and n <= 4"},
    }
    result = priorpad.run(scene)
    np.testing.assert_allclose(result.weights @ (result.samples == [2, 3, 4]), 1 / 3, atol=0.055)
