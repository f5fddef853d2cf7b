"""Where a parameter sets the noise, against the exact posterior on a grid."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import priorpad
from tests.monte_carlo import grid_moments

LOG_NOISE = np.linspace(-3, 0.5, 701)
PLACES = np.concatenate([1 - np.geomspace(6, 1e-5, 1_500), 1 + np.geomspace(1e-5, 4, 1_500)])


def measured_in_numpy(t, rng):
    return [t[0] + 10 ** t[1] * rng.normal(), 1_000 * t[2] + 100 * rng.normal()]


def measured_in_jax(t, key):
    u, w = jax.random.normal(key, (2,))
    return jnp.array([t[0] + 10 ** t[1] * u, 1_000 * t[2] + 100 * w])


def counted_in_numpy(t, rng):
    return [t[0] + 10 ** t[1] * rng.normal(), rng.poisson(t[2])]


def counted_in_jax(t, key):
    first, second = jax.random.split(key)
    return jnp.array([t[0] + 10 ** t[1] * jax.random.normal(first), jax.random.poisson(second, t[2])])


def assert_exact(simulate, values, **options):
    rows = len(values)
    is_count = simulate in (counted_in_numpy, counted_in_jax)
    prior = {"a": (-5, 5), "s": (-3, 0.5), "b": (1, 30) if is_count else (-1, 1)}
    observations = [[value, 10 if is_count else 300] for value in values]
    result = priorpad.romc(simulate, observations=observations, prior=prior, progress=False, **options)
    mass = np.prod([stats.norm.pdf(value, PLACES[:, None], 10**LOG_NOISE) for value in values], axis=0)
    mass *= np.gradient(PLACES)[:, None]
    third = stats.gamma(10 * rows + 1, scale=1 / rows) if is_count else stats.norm(0.3, 0.1 / np.sqrt(rows))
    means, deviations = np.transpose(
        [
            grid_moments(PLACES, mass.sum(axis=1)),
            grid_moments(LOG_NOISE, mass.sum(axis=0)),
            (third.mean(), third.std()),
        ]
    )
    assert result.converged and result.warnings == []
    assert np.abs((result.posterior.mean - means) / deviations).max() < 0.1
    assert np.sqrt(np.diag(result.posterior.covariance)) == pytest.approx(deviations, rel=0.15)


@pytest.mark.parametrize(
    "simulate",
    [
        measured_in_numpy,
        measured_in_jax,
        counted_in_numpy,
        pytest.param(counted_in_jax, marks=pytest.mark.long),
    ],
)
def test_one_row_leaves_the_noise_open(simulate):
    assert_exact(simulate, [1], seed=2)


@pytest.mark.long
def test_a_distance_of_ones_own_changes_nothing():
    assert_exact(measured_in_numpy, [1], distance=lambda one, other: np.abs(one - other) @ [1, 0.001])


@pytest.mark.long
@pytest.mark.parametrize(
    ("simulate", "values"),
    [(counted_in_numpy, [1, 1.02]), (measured_in_numpy, [1, 1.5, 0.7]), (counted_in_jax, [1, 1.02, 0.99])],
)
def test_several_rows_leave_it_a_long_tail(simulate, values):
    assert_exact(simulate, values)
