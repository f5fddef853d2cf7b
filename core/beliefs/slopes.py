"""A direction that is drawn on a slice is judged by the slope along it, whatever the other slopes.

A cosine could be met by growing steep in the inputs that are out of view.
"""

import numpy as np

from ..arrays import Floats, Mask
from ..units import Units
from .direction_tests import DRIFT, SETBACK, mean_error
from .field import Demand, Field
from .gauge import Curves, Gauge

FIRM_RISING = 30_000.0
FIRM_LEVEL = 10_000.0
# Root mean square slopes on two axes, in scaled units: the wrong way, and where there should be none.
AGAINST = 0.02
ALONG = 0.06
_STEP = 0.04
_MOST_POINTS = 256  # where more are wanted, the steps are longer instead
_LINES = 24
_TICKS = 21


def slope_rows(field: Field, axes: list[int], units: Units, count: int, strength: float) -> Floats:
    """For `Pushes`: a short step along the guide at each point, which costs its squared slope."""
    points, shares = field.area.spread(min(count, _MOST_POINTS), most_rows=_MOST_POINTS)
    points = _some_in_corners(points, field, axes)
    demand = Demand(points, *field.read(points), shares)
    step = _STEP * max(1, count / _MOST_POINTS)
    # The more inputs vary, the more each point has to answer for.
    weights = strength * max(1, count / 128) * demand.weights / (step * units.output_stretch) ** 2
    ends = map(units.from_scaled, _steps(demand, step))
    rows = np.column_stack([*ends, weights * ~demand.level, weights * demand.level])
    return rows[demand.directions.any(axis=1)]


def slopes_hold(gauge: Gauge, curves: Curves) -> Mask:
    """On one axis, along each of many lines across the region. On two, on average over it."""
    field = gauge.field
    assert field.belief.axes is not None
    if len(field.belief.axes) == 2:
        demand = field.demand(288)
        before, after = (gauge.heights(curves, end) for end in _steps(demand, _STEP))
        slopes = (after - before) / _STEP
        return np.asarray(mean_error(demand, slopes / np.where(demand.level, ALONG, AGAINST)) < 1)
    axis = gauge.scene.features.index(field.belief.axes[0])
    lines, inside = field.area.lines(axis, _LINES, _TICKS)
    directions, level = field.read(np.concatenate(lines[:, 1:] + lines[:, :-1]) / 2)
    signs = directions[:, axis].reshape(len(lines), -1) * (inside[:, 1:] & inside[:, :-1])
    level = level.reshape(signs.shape)
    heights = gauge.heights(curves, np.concatenate(lines)).reshape(len(curves), len(lines), _TICKS)
    moves = np.diff(heights / 2)  # as shares of the output's range
    climb, drift = (
        np.cumsum(np.pad(moves * factors, ((0, 0), (0, 0), (1, 0))), axis=2)
        for factors in (signs * ~level, np.abs(signs) * level)
    )
    setback = (np.maximum.accumulate(climb, axis=2) - climb).max(axis=(1, 2))
    return np.asarray((setback < SETBACK) & (np.ptp(drift, axis=2).max(axis=1) < DRIFT))


def _some_in_corners(points: Floats, field: Field, axes: list[int]) -> Floats:
    """A quarter go to extremes of the other inputs, where a fit is least bound by its rows."""
    if not len(corners := field.area.rim()):
        return points
    moved = np.resize(corners, points.shape)[np.arange(len(points)) // 4]
    moved[:, axes] = points[:, axes]
    chosen = (np.arange(len(points)) % 4 == 0) & field.area.contains(moved)
    return np.where(chosen[:, None], moved, points)


def _steps(demand: Demand, step: float) -> list[Floats]:
    return [np.clip(demand.points + side * step / 2 * demand.directions, -1, 1) for side in (-1, 1)]
