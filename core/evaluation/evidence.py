"""Whether a fit to a table is any evidence about a belief: the rows have to bear on it, and be followed."""

import numpy as np

from ..arrays import Floats, Mask
from ..beliefs.field import Field
from ..fitting.checks.patterns import Pattern
from ..fitting.model import Model
from ..linear import standard_scaling

_LEAST_ROWS = 5
# Of the inputs' own standard deviations: what has to be left along the guide once the rest is held.
_LEAST_SPREAD = 0.02
_BEYOND_THE_ROWS = 0.1  # of their span, on each side


def why_silent(model: Model, field: Field) -> str | None:
    """Why the fitted rows cannot speak about a belief, if they cannot."""
    rows = model.space.data
    demand = field.demand(256, most_rows=256)
    margin = _BEYOND_THE_ROWS * np.ptp(rows, axis=0) + 1e-9
    reached = _between(demand.points, rows.min(axis=0) - margin, rows.max(axis=0) + margin)
    if not field.belief.guided:
        return None if demand.weights @ reached >= 0.5 else "too few rows lie in its region"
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


def concerns(pattern: Pattern, model: Model, field: Field) -> bool:
    """Whether the belief's guide moves any of the pattern's inputs."""
    moved = np.asarray(field.demand(64, most_rows=64).directions.any(axis=0))
    return any(moved[model.data.encoding.blocks[index]].any() for index in pattern.inputs)


def _between(points: Floats, low: Floats, high: Floats) -> Mask:
    return np.asarray(np.all((points >= low) & (points <= high), axis=1))
