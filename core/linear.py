"""Linear and logistic regression with a weak ridge: the learned guides, and the baseline for tables."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from .arrays import Floats
from .scene import Rows, Scaling

MOST_ROWS = 100_000


@dataclass(frozen=True)
class Linear:
    """A value, or log-odds, from features in the user's units."""

    slopes: Floats
    offset: float

    def __call__(self, x: Floats) -> Floats:
        return np.asarray(x @ self.slopes + self.offset)


def standard_scaling(rows: Rows, ranges: Scaling) -> Scaling:
    """Numbers by their mean and standard deviation. Categories are only centred, or rare ones would tower."""
    x = rows.sample(20_000).x
    numeric = np.concatenate(
        [[axis.categories is None] * len(axis.features) for axis in rows.encoding.inputs]
    )
    spread = np.where(x.std(axis=0) > 1e-9 * ranges.half_width, x.std(axis=0), ranges.half_width)
    return Scaling(x.mean(axis=0), np.where(numeric, spread, 1.0))


def fit_linear(rows: Rows, ranges: Scaling, *, logistic: bool) -> Linear:
    """Of `rows.y`, by Newton's method. The ridge is a standard normal prior on each standardised slope."""
    rows = rows.sample(MOST_ROWS)
    scaling = standard_scaling(rows, ranges)
    size = len(scaling.centre) + 1
    ridge = np.append(np.full(size - 1, 1.0 if logistic else 1e-3), 1e-6)
    designs = [(np.insert(scaling.to_scaled(c.x), size - 1, 1, axis=1), c.y) for c in rows.chunks()]
    weights = np.zeros(size)
    for _ in range(25 if logistic else 1):
        gradient = ridge * weights
        curvature = np.diag(ridge)
        for design, y in designs:
            fitted = expit(design @ weights) if logistic else design @ weights
            gradient += design.T @ (fitted - y)
            curvature += design.T @ (design * (fitted * (1 - fitted))[:, None] if logistic else design)
        step = np.linalg.solve(curvature, gradient)
        weights -= step
        if step @ gradient < 1e-4:
            break
    slopes = weights[:-1] / scaling.half_width
    return Linear(slopes, float(weights[-1] - slopes @ scaling.centre))
