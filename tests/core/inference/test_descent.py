"""On a Gaussian, whose mode and best mean-field approximation are known."""

import jax.numpy as jnp
import numpy as np
import pytest

from priorpad.core.inference.descent import Descent, DescentProblem, DescentSettings

CURVATURE = np.array([[40.0, 25.0], [25.0, 30.0]])
PULL = np.array([10.0, -5.0])
SCALES = np.array([0.5, 2.0])
PRECISION = CURVATURE + np.diag(SCALES**-2)


def cost(weights, arguments, turn, firmness):
    return weights @ CURVATURE @ weights / 2 - PULL @ weights


def overflowing(weights, arguments, turn, firmness):
    return jnp.exp(1e4 * weights @ weights)


def finish(cost, **settings):
    fitter = Descent(
        cost,
        DescentProblem((), SCALES),
        np.ones(2),
        DescentSettings(tolerance=1e-3, **settings),
        np.random.default_rng(0),
    )
    while fitter.phase != "done":
        fitter.advance()
    return fitter.latest


def test_map_finds_the_mode():
    found = finish(cost, variational=False)
    assert found.converged and found.spread is None
    np.testing.assert_allclose(found.mean, np.linalg.solve(PRECISION, PULL), atol=2e-3)


def test_vi_finds_the_mean_and_the_conditional_deviations():
    found = finish(cost, variational=True)
    deviations = np.diag(PRECISION) ** -0.5
    assert found.converged
    np.testing.assert_allclose(found.mean, np.linalg.solve(PRECISION, PULL), atol=0.1 * deviations.min())
    # The last stages average the noise of about 500 draws.
    np.testing.assert_allclose(found.spread, deviations, rtol=4 / np.sqrt(2 * 500))


@pytest.mark.parametrize(("function", "budget", "steps"), [(cost, 150, 150), (overflowing, None, 100)])
def test_a_spent_budget_or_an_overflow_is_not_convergence(function, budget, steps):
    found = finish(function, variational=False, max_steps=budget)
    assert (found.converged, found.steps) == (False, steps)
    assert np.isfinite(found.mean).all()
