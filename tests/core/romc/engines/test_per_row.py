"""Several observations, each matched by seeds of its own."""

import jax
import numpy as np
import pytest
from scipy import stats

import priorpad
from tests.monte_carlo import SIGMAS, grid_moments, moment_errors
from tests.scenes import simulator
from tests.simulators import NOISE, shifted

DATA = [0.2, 0.9, 0.5, 0.4, 0.75, 0.55]


def shifted_in_jax(theta, key):
    return theta + NOISE * jax.random.normal(key, theta.shape)


def assert_rows_multiply(result, least_ess):
    assert result.converged and result.engine == "apart"
    assert result.stop_reason == "enough"
    deviation = np.sqrt((NOISE**2 + result.epsilon**2 / 3) / len(DATA))
    assert moment_errors(result, np.mean(DATA), deviation, least_ess=least_ess).max() < SIGMAS


def test_the_rows_of_a_scene_multiply():
    scene = simulator(f"a + {NOISE}u", observed=[[value] for value in DATA], inference={"epsilon": 0.1})
    assert_rows_multiply(priorpad.run(scene), 5_000)


@pytest.mark.long
@pytest.mark.parametrize(("simulate", "least_ess"), [(shifted_in_jax, 5_000), (shifted, 300)])
def test_several_observations_multiply(simulate, least_ess):
    assert_rows_multiply(priorpad.romc(simulate, observations=DATA, prior=(-3, 3)), least_ess)


def exact_noise(values, most):
    """The posterior mean and deviation of a centred normal's deviation, which is uniform up to `most`."""
    grid = np.linspace(0, most, 4_001)[1:]
    weights = stats.norm.pdf(values[:, None], scale=grid).prod(axis=0)
    return grid_moments(grid, weights)


@pytest.mark.long
def test_rows_whose_noise_is_unknown_are_scaled_by_their_own_spread():
    # Next to no noise matches their median best, and would make any ratio of the two scales.
    values = stats.norm.ppf(np.linspace(0.1, 0.9, 7))
    rows = np.column_stack([500 * values, 0.02 * np.roll(values, 3)])
    parameters = [{"name": "a", "range": [0, 1_000]}, {"name": "b", "range": [0, 1]}]
    result = priorpad.run(simulator("a * u", "b * w", parameters=parameters, observed=rows.tolist()))
    assert result.converged
    assert result.problem.scales[0] == pytest.approx(rows.std(axis=0), rel=0.5)
    means, deviations = np.transpose([exact_noise(rows[:, 0], 1_000), exact_noise(rows[:, 1], 1)])
    assert moment_errors(result, means, deviations, least_ess=5_000)[0].max() < SIGMAS
