"""The built-in optimisers and surrogates that run in the workers.

The protocols in `objective.py` give their arguments and shapes.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from ...arrays import Floats
from .objective import Objective, Optimiser, Surrogate

_FAR = 1e50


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
    return _polished(objective, low + (high - low) * np.array(chosen[:3]), rng)


def _polished(objective: Objective, starts: Floats, rng: np.random.Generator) -> Floats:
    if not objective.has_residuals:
        return nelder_mead(objective, starts, rng)

    def residuals(theta: Floats) -> Floats:
        return np.asarray(np.clip(np.nan_to_num(objective.residuals(theta), nan=_FAR), -_FAR, _FAR))

    solve: Any = scipy.optimize.least_squares
    options = {"bounds": tuple(objective.bounds.T), "x_scale": objective.scale, "ftol": 1e-4, "xtol": 1e-5}
    return np.array([solve(residuals, np.clip(start, *objective.bounds.T), **options).x for start in starts])


# Least squares needs no worker of its own: `optimise.py` takes its steps for all seeds at once.
OPTIMISERS: dict[str, Optimiser] = {"nelder-mead": nelder_mead, "bayesian": bayesian}


def training_size(parameters: int) -> int:
    """How many points a surrogate is fitted to, beside the optimum: twice a quadratic's coefficients."""
    return (parameters + 1) * (parameters + 2) + 2


def quadratic(points: Floats, distances: Floats, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A least-squares quadratic in the squared distance, which is exact where the simulator is linear."""
    whiten = _whitener(points)
    rows, columns = np.triu_indices(points.shape[1] + 1)

    def terms(at: Floats) -> Floats:
        z = np.column_stack([np.ones(len(at)), whiten(at)])
        return np.asarray(z[:, rows] * z[:, columns])

    weights = np.linalg.lstsq(terms(points), distances**2)[0]
    return lambda at: np.sqrt(np.maximum(terms(at) @ weights, 0))


def neural(points: Floats, distances: Floats, rng: np.random.Generator) -> Callable[[Floats], Floats]:
    """A small network learns what the quadratic leaves over, since there are too few points to learn all."""
    from sklearn.neural_network import MLPRegressor

    whiten = _whitener(points)
    base = quadratic(points, distances, rng)
    size = distances.mean() or 1.0
    network = MLPRegressor(
        hidden_layer_sizes=(16,),
        activation="tanh",
        solver="lbfgs",
        alpha=1e-3,
        max_iter=60,
        random_state=int(rng.integers(2**31)),
    )
    with warnings.catch_warnings(action="ignore"):  # it need not converge
        network.fit(whiten(points), (distances - base(points)) / size)
    return lambda at: base(at) + size * network.predict(whiten(at))


def _whitener(points: Floats) -> Callable[[Floats], Floats]:
    middle = points.mean(axis=0)
    scale = points.std(axis=0) + 1e-300
    _, sizes, axes = np.linalg.svd((points - middle) / scale, full_matrices=False)
    return lambda at: (at - middle) / scale @ axes.T * np.sqrt(len(points)) / np.maximum(sizes, 1e-12)


SURROGATES: dict[str, Surrogate] = {"quadratic": quadratic, "neural": neural}
