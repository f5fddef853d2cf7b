"""Optimisers that need no gradient from the simulator. `parts.Optimiser` gives their arguments."""

import warnings
from typing import Any

import numpy as np
import scipy

from ....arrays import Floats
from .objective import Objective
from .parts import Optimiser


def nelder_mead(objective: Objective, starts: Floats, rng: np.random.Generator) -> Floats:
    """SciPy's simplex search from each start, in units of the prior's interquartile range."""
    scale = objective.scale

    def descend(start: Floats) -> Floats:
        inwards = np.where(start > objective.bounds.mean(axis=1), -0.3, 0.3)
        simplex = start / scale + np.vstack([0 * start, np.diag(inwards)])
        options = {"initial_simplex": simplex, "xatol": 1e-3, "fatol": np.inf, "adaptive": len(start) > 2}
        bounds = objective.bounds / scale[:, None]
        found = scipy.optimize.minimize(
            lambda z: min(objective(z * scale), 1e150),
            simplex[0],
            method="Nelder-Mead",
            bounds=bounds,
            options=options,
        )  # type: ignore[call-overload]
        return np.asarray(found.x * scale)

    return np.array([descend(start) for start in starts])


def least_squares(objective: Objective, starts: Floats, rng: np.random.Generator) -> Floats:
    """A trust region on finite differences. Where there is no slope to follow, Nelder–Mead takes over."""
    if not objective.has_residuals:
        return nelder_mead(objective, starts, rng)
    scale = objective.scale
    last = {}  # the latest residuals, which the Jacobian at the same point need not simulate again

    def residuals(theta: Floats) -> Floats:
        last["at"] = theta.copy()
        last["value"] = objective.residuals(theta)
        return np.asarray(np.nan_to_num(last["value"], nan=1e50, posinf=1e50, neginf=-1e50))

    def jacobian(theta: Floats) -> Floats:
        return objective.jacobian(theta, last["value"] if np.array_equal(theta, last["at"]) else None)

    def descend(start: Floats, start_distance: float) -> Floats:
        # From 1 on each axis, so that the first step may be as long as the prior is broad.
        def theta_of(z: Floats) -> Floats:
            return np.asarray(start + scale * (z - 1))

        bounds = (objective.bounds.T - start) / scale + 1
        solve: Any = scipy.optimize.least_squares  # its stubs know no callback
        found = solve(
            lambda z: residuals(theta_of(z)),
            np.ones(len(start)),
            lambda z: jacobian(theta_of(z)) * scale,
            tuple(bounds),
            "dogbox",
            ftol=1e-4,
            xtol=1e-5,
            gtol=None,
            max_nfev=30,
            callback=lambda z: _stop_if_solved(last["value"], start_distance),
        )
        optimum = theta_of(found.x)
        return optimum if np.any(found.jac) else nelder_mead(objective, optimum[None], rng)[0]

    optima = []
    for start in starts:
        distance = objective(start)
        optima.append(descend(start, distance) if 0 < distance < np.inf else start)
    return np.array(optima)


def _stop_if_solved(residuals: Floats, start_distance: float) -> None:
    if np.linalg.norm(residuals) < 1e-7 * start_distance:
        raise StopIteration


def bayesian(objective: Objective, starts: Floats, rng: np.random.Generator) -> Floats:
    """A Gaussian process chooses where to simulate next, and its best separate points are then polished."""
    from bayes_opt import BayesianOptimization

    size = starts.shape[1]
    window = np.median(starts, axis=0)[:, None] + np.outer(objective.scale, [-3, 3])
    low, high = np.clip(window, objective.bounds[:, :1], objective.bounds[:, 1:]).T
    names = [f"{index:03}" for index in range(size)]
    search = BayesianOptimization(
        None,
        dict.fromkeys(names, (0, 1)),
        random_state=int(rng.integers(2**31)),
        verbose=0,
        allow_duplicate_points=True,
    )
    tried = list((starts - low) / (high - low))
    distances = [objective(start) for start in starts]
    worst = max([each for each in distances if each < np.inf], default=1.0)
    with warnings.catch_warnings(action="ignore"):  # of the Gaussian process's own fit
        for index in range(len(starts) + 3 * size + 2):
            if index >= len(starts):
                tried.append(np.array([*search.suggest().values()]))
                distances.append(objective(low + (high - low) * tried[-1]))
            if not any(np.array_equal(tried[index], each) for each in tried[:index]):
                search.register(np.clip(tried[index], 0, 1), -min(distances[index], 2 * worst))
    chosen: list[Floats] = []
    for index in np.argsort(distances)[: len(distances) // 2]:
        if all(np.abs(tried[index] - each).max() > 0.2 for each in chosen):
            chosen.append(tried[index])
    return least_squares(objective, low + (high - low) * np.array(chosen[:3]), rng)


OPTIMISERS: dict[str, Optimiser] = {
    "least-squares": least_squares,
    "nelder-mead": nelder_mead,
    "bayesian": bayesian,
}
