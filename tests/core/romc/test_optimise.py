"""Levenberg–Marquardt, with a fixed number of steps and with a stopping rule, against SciPy's."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy.optimize import least_squares

from priorpad.core.romc.optimise import SOLVER_STEPS, DampingSchedule, StoppingRule, levenberg_marquardt

FIXED = {"schedule": DampingSchedule(initial=0.05, decrease=5)}
EARLY = {
    "schedule": DampingSchedule(initial=1e-4, decrease=10, least_after_failure=1e-2),
    "stopping": StoppingRule(relative_gain=1e-10, step_length=1e-9),
}
TIMES = np.linspace(0, 3, 12)
DECAYED = 0.7 * np.exp(-0.5 * TIMES) + 0.02 * np.random.default_rng(0).standard_normal(12)
DESIGN = np.random.default_rng(1).standard_normal((20, 8))

# Each is a residual function for NumPy or JAX, and a start.
PROBLEMS = {
    "a curved valley": (lambda x, xp: xp.array([3 * (x[1] - x[0] ** 2), 0.6 - x[0]]), [-0.8, 0.9]),
    "a noisy decay": (lambda x, xp: x[0] * xp.exp(-x[1] * TIMES) - DECAYED, [0.1, -0.3]),
    "an optimum out of bounds": (lambda x, xp: xp.array([x[0] - 3, 2 * x[1] - 0.5 * x[0]]), [0.0, -0.5]),
    "too many parameters to unroll": (lambda x, xp: xp.tanh(DESIGN @ x / 3) - 0.1, [0.3] * 8),
}


def descend(residual, start, **settings):
    start = np.array(start)
    values = len(residual(start, np))
    with jax.enable_x64(True):
        fit = jax.jit(lambda at: levenberg_marquardt(lambda x: residual(x, jnp), at, values, **settings))(
            start
        )
        return jax.tree.map(np.asarray, fit)


@pytest.mark.parametrize("settings", [FIXED, EARLY], ids=["fixed", "early"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_it_finds_scipys_optimum(name, settings):
    residual, start = PROBLEMS[name]
    truth = least_squares(residual, start, bounds=(-1, 1), args=(np,), ftol=1e-14, xtol=1e-14, gtol=1e-14)
    best = descend(residual, start, **settings).best
    assert best.point == pytest.approx(truth.x, abs=1e-5)
    assert best.cost == pytest.approx(2 * truth.cost, rel=1e-8, abs=1e-12)
    assert best.jacobian == pytest.approx(truth.jac, abs=1e-4)


def test_a_fixed_number_of_steps_gives_a_path_that_never_climbs():
    residual, start = PROBLEMS["a curved valley"]
    fit = descend(residual, start, **FIXED)
    assert fit.path.shape == (SOLVER_STEPS, 2)
    assert fit.path[0].tolist() == start
    assert fit.path[-1].tolist() == fit.best.point.tolist()
    costs = [np.sum(residual(point, np) ** 2) for point in fit.path]
    assert np.all(np.diff(costs) <= 1e-20)


def test_a_stopping_rule_ends_early_and_never_past_the_most_steps():
    assert descend(lambda x, xp: 2 * x - 1, [0.0], **EARLY).steps <= 4
    crawling = EARLY | {"schedule": DampingSchedule(initial=100, decrease=1)}
    assert descend(*PROBLEMS["a curved valley"], **crawling).steps == SOLVER_STEPS


def test_it_backs_away_from_where_the_residual_is_undefined_and_counts_that():
    fit = descend(lambda x, xp: xp.sqrt(x) - 0.1, [0.9], **FIXED)
    assert fit.undefined > 0
    assert fit.best.point == pytest.approx([0.01], abs=1e-6)
