"""Several observations, by a learned likelihood."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import priorpad
from tests.monte_carlo import SIGMAS, grid_moments, moment_errors
from tests.scenes import simulator
from tests.simulators import NOISE, shifted

DATA = [0.2, 0.9, 0.5, 0.4, 0.75, 0.55]


def assert_rows_multiply(result, least_ess):
    assert result.converged and result.engine == "apart"
    assert result.stop_reason == "enough"
    deviation = NOISE / np.sqrt(len(DATA))
    assert moment_errors(result, np.mean(DATA), deviation, least_ess=least_ess).max() < SIGMAS


@pytest.mark.long
def test_the_rows_of_a_scene_multiply():
    scene = simulator(f"a + {NOISE}u", observed=[[value] for value in DATA])
    assert_rows_multiply(priorpad.run(scene), 1_000)


@pytest.mark.long
def test_several_observations_multiply():
    assert_rows_multiply(priorpad.romc(shifted, observations=DATA, prior=(-3, 3)), 500)


def exact_noise(values, most):
    """The posterior mean and deviation of a centred normal's deviation, which is uniform up to `most`."""
    grid = np.linspace(0, most, 4_001)[1:]
    weights = stats.norm.pdf(values[:, None], scale=grid).prod(axis=0)
    return grid_moments(grid, weights)


@pytest.mark.long
def test_rows_whose_noise_is_unknown_and_of_very_different_sizes():
    values = stats.norm.ppf(np.linspace(0.1, 0.9, 7))
    rows = np.column_stack([500 * values, 0.02 * np.roll(values, 3)])
    parameters = [{"name": "a", "range": [0, 1_000]}, {"name": "b", "range": [0, 1]}]
    result = priorpad.run(simulator("a * u", "b * w", parameters=parameters, observed=rows.tolist()))
    assert result.converged
    means, deviations = np.transpose([exact_noise(rows[:, 0], 1_000), exact_noise(rows[:, 1], 1)])
    assert moment_errors(result, means, deviations, least_ess=1_000).max() < SIGMAS


SHAPES = {
    "heavy tails": (lambda t, rng: t + rng.standard_cauchy(1), stats.cauchy, [0.3, 1.1, -0.4, 25, 0.8, 0.1]),
    "yes or no": (
        lambda t, rng: 1.0 * (rng.logistic(t) > 0),
        lambda t: stats.bernoulli(expit(t)),
        [1] * 21 + [0] * 9,
    ),
    "skewed": (
        lambda t, rng: rng.exponential(np.exp(t)),
        lambda t: stats.expon(scale=np.exp(t)),
        [0.2, 3.1, 0.7, 1.5],
    ),
}


@pytest.mark.long
@pytest.mark.parametrize("name", SHAPES)
def test_noise_that_is_far_from_normal(name):
    simulate, distribution, values = SHAPES[name]
    result = priorpad.romc(simulate, observations=values, prior=(-4, 4), library="numpy", progress=False)
    grid = np.linspace(-4, 4, 2_001)
    exact = distribution(grid)
    chance = exact.pmf if name == "yes or no" else exact.pdf
    mean, deviation = grid_moments(grid, np.prod([chance(value) for value in values], axis=0))
    assert result.converged and abs(result.posterior.mean[0] - mean) < 0.15 * deviation
    assert np.sqrt(result.posterior.covariance[0, 0]) == pytest.approx(deviation, rel=0.1)


@pytest.mark.long
def test_a_distance_of_ones_own_says_what_counts_in_each_row():
    rows = [[value, 99] for value in DATA]
    options = {"distance": lambda one, other: abs(one[0] - other[0]), "epsilon": 0.1, "progress": False}
    result = priorpad.romc(
        lambda t, rng: [*shifted(t, rng), t[0]], observations=rows, prior=(-3, 3), **options
    )
    deviation = np.sqrt((NOISE**2 + 0.1**2 / 3) / len(DATA))
    assert moment_errors(result, np.mean(DATA), deviation, least_ess=200).max() < SIGMAS
