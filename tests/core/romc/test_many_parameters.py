"""Many parameters, against posteriors that are known exactly."""

import jax
import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.romc.simulators import count_draws
from tests.monte_carlo import SIGMAS, ess_of, moment_errors
from tests.scenes import builtin, simulator

ESS = 9_500


@pytest.mark.long
def test_twenty_parameters_against_truncated_normals():
    names = [f"p{n}" for n in range(20)]
    observed = np.linspace(-2, 2, 20)
    outputs = [f"{name} + 0.4*u{name}" for name in names]
    noise = {f"u{name}": "normal" for name in names}
    result = priorpad.run(simulator(*outputs, parameters=names, noise=noise, observed=observed.tolist()))
    truth = stats.truncnorm((-2 - observed) / 0.4, (2 - observed) / 0.4, observed, 0.4)
    assert result.converged and result.shape == "ellipsoid"
    assert moment_errors(result, truth.mean(), truth.std(), least_ess=ESS).max() < SIGMAS


def test_a_prior_as_informative_as_the_data():
    observed = np.linspace(-0.8, 0.8, 10)
    result = priorpad.run(builtin("gaussian_linear") | {"observed": observed.tolist()})
    assert moment_errors(result, observed / 2, np.sqrt(0.05), least_ess=ESS).max() < SIGMAS


def test_more_parameters_than_outputs():
    parameters = [{"name": name, "normal": [0, 1]} for name in "abcdef"]
    result = priorpad.run(
        simulator("a + b + c + d + 0.5*u", "d - e + 0.5*w", parameters=parameters, observed=[3, 1])
    )
    design = np.array([[1, 1, 1, 1, 0, 0], [0, 0, 0, 1, -1, 0]])
    covariance = np.linalg.inv(np.eye(6) + design.T @ design / 0.25)
    mean = covariance @ design.T @ [3, 1] / 0.25
    assert moment_errors(result, mean, np.sqrt(np.diag(covariance)), least_ess=ESS).max() < SIGMAS


def test_ellipsoids_weigh_the_two_modes_of_a_curved_simulator():
    scene = simulator(
        "a^2 + 0.3*u", "b + a/4 + 0.3*w", parameters=[{"name": "a", "normal": [0.5, 1]}, "b"], observed=[2, 0]
    )
    result = priorpad.run(scene | {"inference": {"region": "ellipsoid"}})
    grid = np.linspace(-3, 3, 6_001)
    density = stats.norm(0.5).pdf(grid) * stats.norm(grid**2, 0.3).pdf(2)
    share = density[grid > 0].sum() / density.sum()
    error = np.sqrt(share * (1 - share) / ess_of(result, least=4_900))
    assert abs(result.expectation("a > 0") - share) < SIGMAS * error


@pytest.mark.long
def test_a_jax_function_whose_observation_lies_at_the_priors_edge():
    def shifted(theta, key):
        first, second = jax.random.split(key)
        return (
            theta
            + 0.3 * jax.random.normal(first, (30,))
            + 0.4 * jax.random.normal(second, ()) * (np.arange(30) == 0)
        )

    deviation = np.array([0.5] + [0.3] * 29)
    result = priorpad.romc(shifted, np.ones(30), (-1, 1), parameters=30, seeds=20_000)
    truth = stats.truncnorm(-2 / deviation, 0, 1, deviation)
    assert moment_errors(result, truth.mean(), truth.std(), least_ess=400).max() < SIGMAS


def test_draws_that_share_a_key_are_not_taken_apart():
    def twice(key, other):
        return jax.random.normal(key, (3,)) - jax.random.normal(other, (3,))

    assert count_draws(lambda: twice(jax.random.key(0), jax.random.key(1))) == 6
    assert count_draws(lambda: twice(jax.random.key(0), jax.random.key(0))) == 0
