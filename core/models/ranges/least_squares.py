"""Levenberg–Marquardt for hundreds of small problems at once, which SciPy would take one by one."""

from collections.abc import Callable

import numpy as np

from ...arrays import Floats, Mask

# Parameters (..., problems, parameters) -> (..., problems, residuals)
Residuals = Callable[[Floats], Floats]

_NUDGE = 2e-8
_SETTLED = 1e-3  # a fall in the sum of squares that no longer counts


def solve(
    residuals: Residuals, allowed: Callable[[Floats], Mask], starts: Floats, bounds: Floats, steps: int
) -> tuple[Floats, Floats]:
    """From `starts` (problems, parameters), within `bounds` (2, parameters) and where `allowed`.

    Gives the solutions and their sums of squares, which are infinite where nothing was allowed.
    """

    def judged(points: Floats) -> tuple[Floats, Floats]:
        found = residuals(points)
        squares = np.sum(found**2, axis=1)
        return found, np.where(allowed(points) & np.isfinite(squares), squares, np.inf)

    points = starts
    found, squares = judged(points)
    damping = np.full(len(points), 1e-2)
    for _ in range(steps):
        slopes = jacobian(residuals, points)
        gradient = np.einsum("npr,nr->np", slopes, np.nan_to_num(found))
        free = np.where(gradient > 0, points > bounds[0], points < bounds[1])
        sizes = np.linalg.norm(slopes, axis=2) + 1e-150
        units = slopes * (free / sizes)[:, :, None]
        curvature = units @ units.transpose(0, 2, 1) + damping[:, None, None] * np.eye(points.shape[1])
        step = np.linalg.solve(curvature, (free * gradient / sizes)[:, :, None])[:, :, 0] / sizes
        trial = np.clip(points - step, *bounds)
        tried, tried_squares = judged(trial)
        better = tried_squares < squares
        moving = np.where(better, squares - tried_squares > _SETTLED, damping < 1e2) & np.isfinite(squares)
        points = np.where(better[:, None], trial, points)
        found = np.where(better[:, None], tried, found)
        squares = np.where(better, tried_squares, squares)
        damping = np.clip(damping * np.where(better, 0.1, 8), 1e-12, 1e8)
        if not moving.any():
            break
    return points, squares


def jacobian(residuals: Residuals, points: Floats) -> Floats:
    """By forward differences, as (problems, parameters, residuals). What is not finite counts as 0."""
    nudges = _NUDGE * np.where(points == 0, 1, np.abs(points))
    moves = np.eye(points.shape[1] + 1, points.shape[1])[:, None] * nudges
    found = residuals(points + moves)
    slopes = (found[:-1] - found[-1]).transpose(1, 0, 2) / nudges[:, :, None]
    return np.where(np.abs(slopes) < 1e100, slopes, 0)
