"""Optimisers that need no gradient from the simulator. `parts.Optimiser` gives their arguments."""

import warnings

import numpy as np
import scipy

from ....arrays import Floats
from .descent import SeedDescent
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
    optima = []
    for start in starts:
        descent = SeedDescent(objective, start)
        optimum = descent.optimum()
        optima.append(optimum if descent.has_slope else nelder_mead(objective, optimum[None], rng)[0])
    return np.array(optima)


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
