"""The built-in optimisers, regions and surrogates, none of which needs a gradient from the simulator.

The protocols in `objective.py` give their arguments and shapes.
"""

import math
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import lgamma, log, pi
from typing import Any

import numpy as np
import scipy

from ....arrays import Floats
from ...importance import draw_in_unit_ball
from .objective import Objective, Optimiser, RegionBuilder, Surrogate

_SOLVED = 1e-7  # of the distance at the start
_FAR = 1e50
_MOST_TIMES_OUTSIDE = 3
_TOLERANCES: dict[str, Any] = {"ftol": 1e-4, "xtol": 1e-5}
_MOST_STEPS = 30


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


class _EndedError(Exception):
    """It leaves the solver, which has no other way out."""


class SeedDescent:
    """Least squares on one seed's residuals from one start, by SciPy.

    MINPACK has a tenth of the overhead of SciPy's bounded solver, so that one takes over only at a bound.
    It moves from 1 on each axis in units of the prior's interquartile range, so a first step may be as long.

    Attributes:
        has_slope: Whether the last Jacobian had any.
    """

    def __init__(self, objective: Objective, start: Floats) -> None:
        self._objective = objective
        self._origin = start - objective.scale
        self._bounds = (objective.bounds.T - start) / objective.scale + 1
        self._limits = self._bounds.T.tolist()
        self._times_outside = 0
        self._best = np.ones(len(start))
        self._at_best = objective.residuals(start)
        self._least = self._first = math.sqrt(self._at_best.dot(self._at_best))
        self._slopes: Floats | None = None  # at the best point
        self.has_slope = True

    def optimum(self) -> Floats:
        """In the user's units."""
        if 0 < self._first < math.inf:
            with suppress(_EndedError):
                self._without_bounds()
        if self._times_outside >= _MOST_TIMES_OUTSIDE:
            self._times_outside = -_MOST_STEPS
            with suppress(_EndedError):
                self._within_bounds()
        return self._theta(self._best)

    def _without_bounds(self) -> None:
        # MINPACK needs as many values as parameters.
        size = len(self._best)
        lacking = np.zeros((max(size - len(self._at_best), 0), size))
        solve: Any = scipy.optimize.leastsq
        solve(
            lambda z: np.concatenate([self._residuals(z), lacking[:, 0]]),
            self._best.copy(),
            Dfun=lambda z: np.concatenate([self._jacobian(z), lacking]),
            full_output=True,  # else it warns
            maxfev=_MOST_STEPS,
            factor=1,
            diag=np.ones(size),
            **_TOLERANCES,
        )

    def _within_bounds(self) -> None:
        solve: Any = scipy.optimize.least_squares
        start = np.clip(self._best, *self._bounds)
        options = {"gtol": None, "max_nfev": _MOST_STEPS, **_TOLERANCES}
        solve(self._residuals, start, self._jacobian, tuple(self._bounds), "dogbox", **options)

    def _theta(self, z: Floats) -> Floats:
        theta: Floats = self._origin + self._objective.scale * z
        return theta

    def _residuals(self, z: Floats) -> Floats:
        place = z.tolist()
        if place == self._best.tolist():
            return self._at_best
        if not all(low <= each <= high for each, (low, high) in zip(place, self._limits, strict=True)):
            self._times_outside += 1
            if self._times_outside >= _MOST_TIMES_OUTSIDE:
                raise _EndedError
            return np.full_like(self._at_best, _FAR)
        residuals = self._objective.residuals(self._theta(z))
        distance = math.sqrt(residuals.dot(residuals))
        if distance < self._least:
            self._best = z.copy()
            self._at_best = residuals
            self._least = distance
            self._slopes = None
        if distance < _SOLVED * self._first:
            raise _EndedError
        return residuals if distance < _FAR else np.full_like(residuals, _FAR)

    def _jacobian(self, z: Floats) -> Floats:
        """Both solvers ask for it at their best point alone."""
        if self._slopes is None:
            objective = self._objective
            self._slopes = objective.jacobian(self._theta(self._best), self._at_best) * objective.scale
            self.has_slope = bool(self._slopes.any())
        return self._slopes


@dataclass(frozen=True)
class AffineRegion:
    """Uniform on centre + z · sides, for z in the unit ball if it is `round`, or else in [−1, 1]ᴰ."""

    centre: Floats
    sides: Floats  # (parameters, parameters): half a side in each row
    round: bool

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        size = len(self.centre)
        z = draw_in_unit_ball(rng, (count,), size) if self.round else rng.uniform(-1, 1, (count, size))
        return np.asarray(self.centre + z @ self.sides)

    def density(self, points: Floats) -> Floats:
        size = len(self.centre)
        z = np.linalg.solve(self.sides.T, (points - self.centre).T)
        if self.round:
            log_unit_volume = size / 2 * log(pi) - lgamma(size / 2 + 1)
            reach = np.linalg.norm(z, axis=0)
        else:
            log_unit_volume = size * log(2)
            reach = np.abs(z).max(axis=0)
        log_volume = log_unit_volume + np.linalg.slogdet(self.sides).logabsdet
        return np.asarray((reach <= 1 + 1e-9) * np.exp(-log_volume))


def box(objective: Objective, optimum: Floats, epsilon: float) -> AffineRegion:
    """Sized by a line search each way along each axis."""
    axes, guesses = _axes(objective, optimum, epsilon)

    def reaches(directions: Floats) -> Floats:
        pairs = zip(directions, guesses, strict=True)
        return np.array([_line_search(objective, optimum, axis, guess, epsilon) for axis, guess in pairs])

    back = reaches(-axes)
    forth = reaches(axes)
    centre = optimum + (forth - back) / 2 @ axes
    return AffineRegion(centre, (forth + back)[:, None] / 2 * axes, round=False)


def ellipsoid(objective: Objective, optimum: Floats, epsilon: float) -> AffineRegion:
    """Where the linearised simulator is within ε. It takes no search."""
    axes, lengths = _axes(objective, optimum, epsilon)
    return AffineRegion(optimum, lengths[:, None] * axes, round=True)


def _axes(objective: Objective, optimum: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """Directions as rows, and how far along each the distance should reach ε."""
    scale = objective.scale
    value = objective.residuals(optimum)
    if objective.has_residuals:
        jacobian = objective.jacobian(optimum, value) * scale
        curvature = jacobian.T @ jacobian
    else:
        curvature = _curvature(objective, optimum, float(value @ value))
    eigenvalues, eigenvectors = np.linalg.eigh(curvature)
    room = max(epsilon**2 - float(value @ value), 1e-6 * epsilon**2)
    lengths = np.sqrt(room / np.maximum(eigenvalues, 1e-200))
    return eigenvectors.T * scale, np.minimum(lengths, 2 * np.sqrt(len(scale)))


def _curvature(objective: Objective, optimum: Floats, least: float) -> Floats:
    """Half the Hessian of the squared distance."""
    steps = np.diag(0.01 * objective.scale)

    def second_difference(step: Floats) -> float:
        ahead = min(objective(optimum + step), 1e100)
        behind = min(objective(optimum - step), 1e100)
        return ahead**2 + behind**2 - 2 * least

    diagonal = np.array([second_difference(step) for step in steps])
    differences = np.diag(diagonal)
    for i, j in zip(*np.tril_indices(len(steps), -1), strict=True):
        differences[i, j] = (second_difference(steps[i] + steps[j]) - diagonal[i] - diagonal[j]) / 2
        differences[j, i] = differences[i, j]
    return np.asarray(differences / (2 * 0.01**2))


def _line_search(objective: Objective, optimum: Floats, axis: Floats, guess: float, epsilon: float) -> float:
    """A little beyond where the distance passes ε, or else where the bounds end."""
    weights = axis / objective.scale**2
    furthest = max(np.sum(np.max(weights[:, None] * (objective.bounds - optimum[:, None]), axis=1)), 1e-9)
    inner = 0.0
    outer = min(1.15 * guess, furthest / 4)
    while objective(optimum + outer * axis) <= epsilon:
        if outer >= furthest:
            return float(furthest)
        inner = outer
        outer = min(2 * outer, furthest)
    for _ in range(12):
        if inner > 0.7 * outer:
            break
        # The guess is usually about right, so the first try after it is just short of it.
        just_past_guess = not inner and outer == 1.15 * guess
        middle = 0.75 * outer if just_past_guess else (inner + outer) / 2
        if objective(optimum + middle * axis) <= epsilon:
            inner = middle
        else:
            outer = middle
    return float(outer)


REGIONS: dict[str, RegionBuilder] = {"box": box, "ellipsoid": ellipsoid}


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
