"""Levenberg–Marquardt within [−1, 1] on each axis, for many small problems side by side, sparing of calls.

It minimises |r(x)|². With J the Jacobian of r at the best point so far, each step tries

    x − (JᵀJ + λ (diag JᵀJ + |r|² I))⁻¹ Jᵀr,

clipped to the bounds. J is kept for as long as it foretells the steps, mended by Broyden's update where it
nearly does, and found by finite differences only where it does not. So a linear problem takes two calls.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ..arrays import Floats, Mask
from ..steps import Steps
from .distance import norms
from .importance import Records

# From some of the problems' indices, and a point for each, to their residuals (problems, values).
Residuals: TypeAlias = Callable[[Floats, Floats], Steps[Floats]]

MOST_STEPS = 40
_EXACT = 0.005  # the share of a step's change that a right Jacobian may miss
_MENDABLE = 0.3
_FIRST_DAMPING = 1e-9
_DAMPING_AFTER_FAILURE = 0.01
_LEAST_GAIN = 1e-4  # of the cost
_STALLED = 0.02
_PATIENCE = 5  # steps
_HEADWAY = 0.9
_LEAST_RADIUS = 0.1
_FAR = 5  # times the tolerance


@dataclass(frozen=True)
class Optima(Records):
    """Where descents have ended."""

    points: Floats  # (optima, parameters)
    residuals: Floats  # (optima, values)
    jacobians: Floats  # (optima, values, solved parameters)
    exact: Mask  # (optima,): whether the Jacobian is known to hold there


def descend(
    residuals: Residuals,
    starts: Floats,
    guessed: Floats,
    solved: Floats,
    nudges: Floats,
    tolerance: float,
    path: list[Floats] | None = None,
) -> Steps[Optima]:
    """Minimise from each start, over the `solved` parameters alone.

    Args:
        starts: (problems, parameters).
        guessed: A Jacobian for each to try first, (problems, values, solved), or zeros.
        nudges: The step of each parameter's finite difference, (parameters,).
        tolerance: A descent ends where |r| is less, or where a step would gain less than its square.
        path: All the best points are added to it after each step.
    """
    first = yield from residuals(np.arange(len(starts)), starts)
    best = Optima(starts.copy(), first, guessed.copy(), np.zeros(len(starts), dtype=bool))
    costs = _costs(first)
    damping = np.full(len(starts), _FIRST_DAMPING)
    radii = np.full(len(starts), 2.0)
    stale = np.asarray(~guessed.any(axis=(1, 2)))
    going = np.flatnonzero(np.isfinite(costs) & (costs > tolerance**2))

    def restrain(which: Floats, lengths: Floats) -> None:
        """After a failure: a shorter step the same way, or where that has not helped, a damped one."""
        is_damped = (damping[which] > _FIRST_DAMPING) | (radii[which] < _LEAST_RADIUS) | (len(solved) == 1)
        radii[which] = lengths / 3
        damping[which[is_damped]] = np.maximum(10 * damping[which[is_damped]], _DAMPING_AFTER_FAILURE)

    earlier = costs.copy()
    for number in range(1, MOST_STEPS + 1):
        if number % _PATIENCE == 0:  # a damped descent that creeps has found its valley's floor
            going = going[(damping[going] <= _FIRST_DAMPING) | (costs[going] < _HEADWAY * earlier[going])]
            earlier = costs.copy()
        if not len(going):
            break
        yield from differentiate(residuals, best, going[stale[going]], solved, nudges)
        stale[going] = False
        now = best[going]
        whole = _damped_step(now, solved, damping[going])
        share = np.minimum(radii[going] / np.maximum(np.abs(whole).max(axis=1), 1e-300), 1)
        trial = now.points.copy()
        trial[:, solved] = np.clip(trial[:, solved] + share[:, None] * whole, -1, 1)
        step = (trial - now.points)[:, solved]
        lengths = np.abs(step).max(axis=1)
        change = np.matvec(now.jacobians, step)
        gain = costs[going] - _costs(now.residuals + change)
        worth = gain > np.maximum(share * tolerance**2, _LEAST_GAIN * costs[going])
        # A step that the bounds have spoilt may be worth trying once it is shorter.
        spoilt = now.exact & (gain < -(tolerance**2))
        restrain(going[spoilt], lengths[spoilt])
        unsure = going[~worth & ~now.exact]
        stale[unsure] = True

        tried, now, step, change = going[worth], now[worth], step[worth], change[worth]
        found = yield from residuals(tried, trial[worth])
        gained = costs[tried] - _costs(found)
        better = gained > 0
        # Deuflhard's test follows a thin, bent valley: a step may go uphill if the next would be shorter.
        uphill = ~better & np.isfinite(gained) & now.exact & (damping[tried] <= _FIRST_DAMPING)
        uphill &= costs[tried] > (_FAR * tolerance) ** 2
        after = _damped_step(replace(now[uphill], residuals=found[uphill]), solved, 0 * gained[uphill])
        better[uphill] = norms(after) < ((1 - share / 4) * norms(whole))[worth][uphill]
        with np.errstate(all="ignore"):
            surprise = found - now.residuals - change
            missed = norms(surprise) / norms(change)
        mend = better & (missed > _EXACT)
        best.jacobians[tried[mend]] += surprise[mend, :, None] * (step / _costs(step)[:, None])[mend, None]
        moved = tried[better]
        best.points[moved] = trial[worth][better]
        best.residuals[moved] = found[better]
        best.exact[moved] = ~mend[better]
        stale[tried] = np.where(better, missed > _MENDABLE, ~now.exact)
        stalled = (gained > 0) & now.exact & (gained < np.minimum(_STALLED * costs[tried], gain[worth] / 3))
        stalled &= damping[tried] > _FIRST_DAMPING
        restrain(tried[~better & now.exact], lengths[worth][~better & now.exact])
        damping[moved] /= 5
        radii[moved] = np.minimum(2 * radii[moved], 2)
        costs[moved] = _costs(found[better])
        going = np.concatenate([tried[~stalled & (costs[tried] > tolerance**2)], unsure, going[spoilt]])
        if path is not None and len(moved):
            path.append(best.points.copy())
    return best


def differentiate(
    residuals: Residuals, at: Optima, which: Floats, solved: Floats, nudges: Floats
) -> Steps[None]:
    """Make those Jacobians exact, by forward differences that turn back at a bound."""
    if not len(which) or not len(solved):
        return
    points = at.points[which]
    steps = np.where(points[:, solved] + nudges[solved] > 1, -nudges[solved], nudges[solved])
    nearby = np.repeat(points[:, None], len(solved), axis=1)
    nearby[:, np.arange(len(solved)), solved] += steps
    found = yield from residuals(np.repeat(which, len(solved)), nearby.reshape(-1, points.shape[1]))
    with np.errstate(all="ignore"):
        slopes = (found.reshape(*steps.shape, -1) - at.residuals[which, None]) / steps[:, :, None]
    at.jacobians[which] = np.where(np.abs(slopes) < 1e100, slopes, 0).swapaxes(1, 2)
    at.exact[which] = True


def _costs(residuals: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return norms(residuals) ** 2


def _damped_step(best: Optima, solved: Floats, damping: Floats) -> Floats:
    points = best.points[:, solved]
    pull = np.vecmat(best.residuals, best.jacobians)
    # The active set: a parameter that pushes against its bound drops out, so that the others can still move.
    free = (np.abs(points) < 1) | (points * pull > 0)
    jacobians = best.jacobians * free[:, None]
    curvature = jacobians.mT @ jacobians
    diagonal = np.arange(len(solved))
    # The residual's size keeps a step short where the simulator is nearly flat.
    sizes = curvature[:, diagonal, diagonal] + _costs(best.residuals)[:, None]
    curvature[:, diagonal, diagonal] += np.maximum(damping, 1e-12)[:, None] * sizes + 1e-300
    return np.asarray(np.nan_to_num(-np.linalg.solve(curvature, (pull * free)[..., None])[..., 0]))
