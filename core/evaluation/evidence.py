"""Whether a fit to a table is any evidence about a belief: the rows have to bear on it, and be followed."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Floats, Mask
from ..beliefs.field import Field
from ..fitting.draws import Draws
from ..fitting.model import Model
from ..linear import standard_scaling
from .scores import mean_predictor

_LEAST_ROWS = 5
# Of the inputs' own standard deviations: what has to be left along the guide once the rest is held.
_LEAST_SPREAD = 0.02
_BEYOND_THE_ROWS = 0.1  # of their span, on each side

_ROWS = 3_000
_NEIGHBOURS = 10
_MOST_PAIRED = 8
# A pattern in the residuals counts from this many standard errors, this share of their variance, and this
# share of the output's standard deviation.
_SURE = 5.0
_OF_RESIDUALS = 0.1
_OF_OUTPUT = 0.015


class Pattern(NamedTuple):
    """What a fit has missed."""

    inputs: tuple[int, ...]  # along which its residuals are alike
    size: float  # the root mean square, in the output's units or as a chance


def why_silent(model: Model, field: Field) -> str | None:
    """Why the fitted rows cannot speak about a belief, if they cannot."""
    rows = model.space.data
    demand = field.demand(256, most_rows=256)
    margin = _BEYOND_THE_ROWS * np.ptp(rows, axis=0) + 1e-9
    reached = _between(demand.points, rows.min(axis=0) - margin, rows.max(axis=0) + margin)
    own = field.area.rows
    inside = field.area.contains(rows) if own is None else _between(rows, own.min(axis=0), own.max(axis=0))
    if inside.sum() < _LEAST_ROWS or demand.weights @ reached < 0.5:
        return "too few rows lie in its region"
    stretch = model.space.scaling.half_width / standard_scaling(model.data, model.space.scaling).half_width
    directions = field.turned(demand.directions, stretch)
    for axis, block in zip(model.scene.inputs, model.data.encoding.blocks, strict=True):
        if axis.categories is not None:  # all of a column's labels cannot grow at once
            directions[:, block] -= directions[:, block].mean(axis=1, keepdims=True)
    covariance = np.atleast_2d(np.cov(rows[inside] * stretch, rowvar=False)) + 1e-6 * np.eye(len(stretch))
    # As for a regression's slope: the precision along a direction, with all other directions held.
    looseness = np.sum(directions * np.linalg.solve(covariance, directions.T).T, axis=1)
    if np.median(looseness) > _LEAST_SPREAD**-2 or not looseness.any():
        return "the rows do not vary along its guide, except together with other inputs"
    return None


def missed_patterns(draws: Draws) -> list[Pattern]:
    """Where neighbouring rows have like residuals: along single inputs, or else pairs, or else all."""
    model = draws.model
    rows = model.data.sample(_ROWS)
    count = len(model.scene.inputs)
    if len(rows) < 4 * _NEIGHBOURS:
        return []
    residuals = rows.y - mean_predictor(draws)(rows.x)
    least = max(_OF_RESIDUALS * np.mean(residuals**2), _OF_OUTPUT**2 * np.var(rows.y))
    # Ranks give every input the same reach, and the jitter parts rows with equal values.
    ranks = scipy.stats.rankdata(rows.compact, "min", axis=0)
    places = ranks + np.random.default_rng(0).random(ranks.shape)
    pairs = list(combinations(range(count), 2)) if count <= _MOST_PAIRED else []
    whole = [tuple(range(count))] if 2 < count <= _MOST_PAIRED else []
    for group in ([(index,) for index in range(count)], pairs, whole):
        shared = {inputs: _shared_variance(places[:, inputs], residuals) for inputs in group}
        if found := [Pattern(inputs, value**0.5) for inputs, value in shared.items() if value > least]:
            return sorted(found, key=lambda pattern: -pattern.size)
    return []


def concerns(pattern: Pattern, model: Model, field: Field) -> bool:
    """Whether the belief's guide moves any of the pattern's inputs."""
    moved = np.asarray(field.demand(64, most_rows=64).directions.any(axis=0))
    return any(moved[model.data.encoding.blocks[index]].any() for index in pattern.inputs)


def _shared_variance(places: Floats, residuals: Floats) -> float:
    """The covariance of a residual with its neighbours', or 0 where chance could give as much."""
    neighbours = np.asarray(scipy.spatial.KDTree(places).query(places, _NEIGHBOURS + 1)[1])[:, 1:]
    products = residuals * residuals[neighbours].mean(axis=1)
    # Most pairs are counted from both sides.
    error = products.std() * np.sqrt(2 / len(products))
    return float(products.mean()) if products.mean() > _SURE * error else 0.0


def _between(points: Floats, low: Floats, high: Floats) -> Mask:
    return np.asarray(np.all((points >= low) & (points <= high), axis=1))
