"""Levenberg–Marquardt against SciPy's, and the calls that it takes."""

import numpy as np
import pytest
from scipy.optimize import least_squares

from priorpad.core.romc.optimise import descend
from priorpad.core.steps import finished

TIMES = np.linspace(0, 3, 12)
DECAYED = 0.7 * np.exp(-0.5 * TIMES) + 0.02 * np.random.default_rng(0).standard_normal(12)
DESIGN = np.random.default_rng(1).standard_normal((20, 8))

# Each is a residual function, and a start.
PROBLEMS = {
    "a curved valley": (lambda x: np.array([3 * (x[1] - x[0] ** 2), 0.6 - x[0]]), [-0.8, 0.9]),
    "a thin curved valley": (lambda x: np.array([1e4 * (x[1] - x[0] ** 2), 0.6 - x[0]]), [-0.5, 0.25]),
    "a noisy decay": (lambda x: x[0] * np.exp(-x[1] * TIMES) - DECAYED, [0.1, -0.3]),
    "an optimum out of bounds": (lambda x: np.array([x[0] - 3, 2 * x[1] - 0.5 * x[0]]), [0.0, -0.5]),
    "eight parameters": (lambda x: np.tanh(DESIGN @ x / 3) - 0.1, [0.3] * 8),
    "undefined below zero": (lambda x: np.sqrt(np.where(x < 0, np.nan, x)) - 0.1, [0.9]),
}


def descended(residual, start, guessed=None):
    """The optimum, and the number of calls."""
    calls = []

    def residuals(which, points):
        calls.extend(points)
        yield
        return np.reshape([residual(point) for point in points], (len(points), values))

    start = np.array(start)
    size, values = len(start), len(residual(start))
    guessed = np.zeros((values, size)) if guessed is None else guessed
    found = finished(
        descend(residuals, start[None], guessed[None], np.arange(size), np.full(size, 1e-7), 1e-7)
    )
    return found[0], len(calls)


@pytest.mark.parametrize("name", PROBLEMS)
def test_it_finds_scipys_optimum(name):
    residual, start = PROBLEMS[name]
    options = {"ftol": 1e-14, "xtol": 1e-14, "gtol": 1e-14, "max_nfev": 100_000}
    truth = least_squares(residual, start, bounds=(-1, 1), **options)
    found, _ = descended(residual, start)
    # It ends where a step would gain a ten-thousandth of the cost.
    assert found.residuals @ found.residuals == pytest.approx(2 * truth.cost, rel=2e-4, abs=1e-13)
    assert found.points == pytest.approx(truth.x, abs=2e-3)


def test_a_jacobian_that_holds_takes_no_calls_and_a_wrong_one_is_found_out():
    square = DESIGN[:8]
    truth = np.linspace(-0.5, 0.5, 8)
    for guessed, most_calls in [(square, 3), (-square, 12)]:
        found, calls = descended(lambda x: square @ (x - truth), np.zeros(8), guessed)
        assert calls <= most_calls and found.exact
        assert found.points == pytest.approx(truth, abs=1e-6)
        assert found.jacobians == pytest.approx(square, abs=1e-5)
