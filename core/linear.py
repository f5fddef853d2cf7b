"""Generalised linear models with a weak ridge, for learned guides and as a table's baseline.

g(E[y | x]) = x · slopes + offset,     g the identity, the logit or the logarithm
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .arrays import Floats
from .scene import Rows, Scaling
from .scene.schema import Link

MOST_ROWS = 100_000


@dataclass(frozen=True)
class Linear:
    """The linear predictor: features (points, features) in the user's units to g(E[y]) (points,)."""

    slopes: Floats
    offset: float

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(x @ self.slopes + self.offset)


def standard_scaling(rows: Rows, ranges: Scaling) -> Scaling:
    """Standardises numeric features. Indicators are only centred, or those of rare labels would dominate.

    Args:
        rows: Give the means and standard deviations.
        ranges: The features' ranges. A constant column takes its half width from there.
    """
    x = rows.sample(20_000).x
    numeric = np.concatenate(
        [[axis.categories is None] * len(axis.features) for axis in rows.encoding.inputs]
    )
    spread = np.where(x.std(axis=0) > 1e-9 * ranges.half_width, x.std(axis=0), ranges.half_width)
    return Scaling(x.mean(axis=0), np.where(numeric, spread, 1.0))


def fit_linear(rows: Rows, ranges: Scaling, link: Link) -> Linear:
    """Regresses `rows.y` on the features, by iteratively reweighted least squares.

    Args:
        rows: At most MOST_ROWS of them are used.
        ranges: The features' ranges, as for `standard_scaling`.
        link: For "logit" and "log" the ridge is a standard normal prior on each standardised slope.
    """
    rows = rows.sample(MOST_ROWS)
    scaling = standard_scaling(rows, ranges)
    size = len(scaling.centre) + 1
    ridge = np.append(np.full(size - 1, 1e-3 if link == "identity" else 1.0), 1e-6)
    designs = [(np.insert(scaling.to_scaled(c.x), size - 1, 1, axis=1), c) for c in rows.chunks()]
    weights = np.zeros(size)
    if link == "log":
        weights[-1] = np.log((rows.y.sum() + 0.5) / rows.size.sum())
    for _ in range(1 if link == "identity" else 50):
        gradient = ridge * weights
        curvature = np.diag(ridge)
        for design, chunk in designs:
            mean, variance = _moments(design @ weights, link)
            gradient += design.T @ (chunk.size * mean - chunk.y)
            curvature += design.T @ (design * (chunk.size * variance)[:, None])
        step = np.linalg.solve(curvature, gradient)
        # An exponential makes a long step overshoot.
        weights -= step / max(1, np.abs(step).max()) if link == "log" else step
        if step @ gradient < 1e-4:
            break
    slopes = weights[:-1] / scaling.half_width
    return Linear(slopes, float(weights[-1] - slopes @ scaling.centre))


def _moments(linear: Floats, link: Link) -> tuple[Floats, Floats]:
    """The mean and the variance of one trial, or of one unit of exposure."""
    if link == "identity":
        return linear, np.ones(len(linear))
    if link == "logit":
        chance = expit(linear)
        return chance, chance * (1 - chance)
    rate = np.exp(np.minimum(linear, 300))
    return rate, rate
