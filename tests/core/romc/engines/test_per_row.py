"""Several observations, each matched by seeds of its own."""

import jax
import numpy as np
import pytest

import priorpad
from tests.monte_carlo import SIGMAS, moment_errors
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
