"""Directions as slopes over finite steps, and the tests of whether a draw visibly obeys a direction.

    s = (f(end) − f(start)) / length,     for a step along the guide

Unlike a cosine, such a slope cannot be met by growing steep in the other inputs. A step is straight in scaled
units, and its length is that on the warped axes, where a period is 2 long.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from .. import limits
from ..arrays import Floats, Mask
from ..regions import TableArea
from ..scene import Belief, Scene
from ..space import Units
from .field import Demand, Field
from .kind import Curves, Gauge

# 1D, as fractions of the output's range: the largest move the wrong way, and the drift of a flat span.
SETBACK = 0.01
DRIFT = 0.02
# 2D: the mean over the region of min(cos, 0)², and of cos². Beyond 2D they shrink as a chance cos² does.
AGAINST = 0.01
ALONG = 0.1
# For a push: the root mean square effect the wrong way, and either way, over the output's range.
EFFECT_AGAINST = 0.002
EFFECT_ALONG = 0.005

FIRM_RISING = 30_000.0
FIRM_LEVEL = 10_000.0
# Root mean square slopes in scaled units: the wrong way, and where there should be none.
_LIMITS = (0.02, 0.06)
# On two inputs a cosine leaves the draws this much play, which lets a network follow a curved guide.
_COSINE_LIMITS = (0.03, 0.2)
_STEP = 0.04
_AROUND = 0.05
_MOST_POINTS = 256  # where more are wanted, the steps are longer instead
_FARTHEST = 2.0
_WAYPOINTS = 6
_LINES = 24
_TICKS = 21


def holds(demand: Demand, share: float, gradients: Floats) -> Mask:
    """Whether each draw obeys a direction, by its gradients.

    Args:
        demand: What the belief asks.
        share: The fraction of the input space that its region covers.
        gradients: At the demand's points, on the warped axes and the scaled output, (draws, points, inputs).

    Returns:
        Shape (draws,).
    """
    if demand.points.shape[1] == 1:
        # Both ranges are 2 wide in scaled units, so these are fractions of the output's range.
        return _holds_on_a_line(demand, gradients[:, :, 0] * demand.directions[:, 0] * demand.weights * share)
    limit = (ALONG if demand.level.any() else AGAINST) * 2 / demand.points.shape[1]
    return np.asarray(mean_error(demand, cosines(demand, gradients)) < limit)


def effects_hold(demand: Demand, effects: Floats) -> Mask:
    """Whether each draw obeys, from its effects (draws, points) as fractions of the output's range."""
    return np.asarray(mean_error(demand, effects / np.where(demand.level, EFFECT_ALONG, EFFECT_AGAINST)) < 1)


def cosines(demand: Demand, gradients: Floats) -> Floats:
    """cos = ∇f · g / ‖∇f‖, from gradients (draws, points, inputs), as (draws, points)."""
    slopes = np.einsum("dpi,pi->dp", gradients, demand.directions)
    return np.asarray(slopes / np.maximum(np.linalg.norm(gradients, axis=2), 1e-30))


def mean_error(demand: Demand, values: Floats) -> Floats:
    """The paper's mean Err for each draw, from cosines or effects (draws, points)."""
    return np.asarray(np.where(demand.level, values, np.minimum(values, 0)) ** 2 @ demand.weights)


def cells_hold(gauge: Gauge, demand: Demand, curves: Curves) -> Mask:
    """Whether each draw obeys a direction on one input, by its rise across the cell around each point.

    The cells tile the region's patches, so that no step, however sharp, lies between them.
    """
    area = gauge.field.area
    middles = area.warp.forward(demand.points)
    half = area.share * demand.weights[:, None]
    starts, ends = (np.clip(area.warp.inverse(middles + side * half), *_box(gauge.field)) for side in (-1, 1))
    rises = gauge.heights(curves, ends) - gauge.heights(curves, starts)
    return _holds_on_a_line(demand, rises / 2 * demand.directions[:, 0])


def _holds_on_a_line(demand: Demand, moves: Floats) -> Mask:
    """From the moves up the guide at its points, (draws, points), as fractions of the output's range."""
    order = np.argsort(demand.points[:, 0])
    moves = moves[:, order]
    level = demand.level[order]
    return _paths_hold(moves[:, None, ~level], (moves * demand.directions[order, 0])[:, None, level])


def _paths_hold(rising: Floats, level: Floats) -> Mask:
    """Bounds the maximum drawdown of the moves that should rise, and the range of the level ones' sum.

    Both are (draws, lines, moves), as fractions of the output's range.
    """
    climb, drift = (np.cumsum(np.pad(each, ((0, 0), (0, 0), (1, 0))), axis=2) for each in (rising, level))
    setback = (np.maximum.accumulate(climb, axis=2) - climb).max(axis=(1, 2))
    return np.asarray((setback < SETBACK) & (np.ptp(drift, axis=2).max(axis=1) < DRIFT))


@dataclass(frozen=True)
class Steps:
    """One up the guide for each point of `demand`, in scaled inputs."""

    demand: Demand
    starts: Floats
    ends: Floats
    lengths: Floats  # on the warped axes

    def rows(self, units: Units, strength: float) -> Floats:
        """The table for `EffectPenalty` in the model's units, in which each step costs its squared slope."""
        level = self.demand.level
        weights = strength * self.demand.weights / (self.lengths * units.output_stretch) ** 2
        ends = map(units.from_scaled, (self.starts, self.ends))
        return np.column_stack([*ends, weights * ~level, weights * level])[self.demand.directions.any(axis=1)]

    def hold(self, slopes: Floats, within: tuple[float, float]) -> Mask:
        """Whether slopes obey the direction.

        Args:
            slopes: In scaled units, (..., steps).
            within: As `limits_of` gives them.

        Returns:
            Shape (...).
        """
        against, along = within
        return np.asarray(mean_error(self.demand, slopes / np.where(self.demand.level, along, against)) < 1)


def limits_of(belief: Belief, scene: Scene) -> tuple[float, float]:
    """The typical slope that still counts as none: the wrong way, and where it should be level."""
    by_cosine = belief.form == "cosine" and not belief.axes and len(scene.features) == 2
    return _COSINE_LIMITS if by_cosine else _LIMITS


def steps_along(field: Field, demand: Demand, units: Units, *, far: bool) -> Steps:
    """Steps up the guide, one through each of the demand's points.

    Args:
        field: The belief.
        demand: What it asks at its points.
        units: The model's. A finer one gets shorter steps.
        far: Whether every second step is long where the guide runs straight. With short ones alone, a fit
            could be level at each value that an input takes, and jump between them.
    """
    low, high = _box(field)
    short = _scaled_lengths(_STEP / units.refinement, demand, units)
    half = short[:, None] / 2 * demand.directions
    middles = np.clip(demand.points, low + np.abs(half), high - np.abs(half))
    middles = np.clip(middles, np.minimum(low, -1) + np.abs(half), np.maximum(high, 1) - np.abs(half))
    travel = _long_steps(field, demand, low, high) if far else np.zeros(len(half))
    long = (np.abs(travel) > short) & (np.arange(len(half)) % 2 == 1)
    half = np.where(long[:, None], np.abs(travel)[:, None] / 2 * demand.directions, half)
    middles = np.where(long[:, None], demand.points + np.sign(travel)[:, None] * half, middles)
    starts, ends = np.clip([middles - half, middles + half], np.minimum(low, -1), np.maximum(high, 1))
    return _steps(demand, starts, ends, np.where(long, np.abs(travel), short), units)


def with_the_outline(field: Field, demand: Demand) -> Demand:
    """On two inputs, some short steps move to the area's edges and corners, where a spline is freest."""
    if demand.points.shape[1] != 2 or isinstance(field.area, TableArea):
        return demand
    outline = field.area.boundary_points()
    points = demand.points.copy()
    points[2 * scipy.spatial.KDTree(points[::2]).query(outline)[1]] = outline
    return Demand(points, *field.read(points), demand.weights)


def around_the_ends(steps: Steps, units: Units) -> Floats:
    """Points on each step's line near its ends, a fortieth of an axis apart: (ticks, 2 · steps, inputs)."""
    demand = steps.demand
    gaps = _scaled_lengths(_AROUND, demand, units)[:, None] * demand.directions
    ends = np.array([steps.starts, steps.ends])
    points = ends + np.arange(-4, 5)[:, None, None, None] * gaps
    points = np.clip(points, np.minimum(ends, -1), np.maximum(ends, 1))
    return np.asarray(points.reshape(len(points), -1, ends.shape[-1]))


def _scaled_lengths(length: float, demand: Demand, units: Units) -> Floats:
    """How far to go along each of the demand's directions, for about this length on the warped axes."""
    return length / _length_ratios(
        units.cycles * units.warp.slope(demand.points) * demand.directions, demand.directions
    )


def _steps(demand: Demand, starts: Floats, ends: Floats, lengths: Floats, units: Units) -> Steps:
    """From their `lengths` in scaled units."""
    ratios = _length_ratios(
        units.cycles * (units.warp.forward(ends) - units.warp.forward(starts)), ends - starts
    )
    return Steps(demand, starts, ends, lengths * ratios)


def _length_ratios(warped: Floats, scaled: Floats) -> Floats:
    """Of vectors (points, inputs), and 1 for those that are zero."""
    above, below = (np.linalg.norm(each, axis=1) for each in (warped, scaled))
    return np.asarray(np.divide(above, below, out=np.ones(len(below)), where=(above > 0) & (below > 0)))


def _box(field: Field) -> tuple[Floats, Floats]:
    """Around the belief's area."""
    corners = [end for patch in field.area.patches for end in (patch.low, patch.high)]
    points = np.vstack([*corners, *([] if field.area.rows is None else [field.area.rows])])
    return points.min(axis=0), points.max(axis=0)


def _long_steps(field: Field, demand: Demand, low: Floats, high: Floats) -> Floats:
    """A random distance up or down the guide within the box. It is 0 where the belief changes on the way."""
    moves = np.abs(demand.directions) > 1e-9
    to_faces = (np.array([low, high])[:, None] - demand.points) / np.where(moves, demand.directions, 1)
    back = np.max(to_faces.min(axis=0), axis=1, where=moves, initial=-_FARTHEST)
    ahead = np.min(to_faces.max(axis=0), axis=1, where=moves, initial=_FARTHEST)
    shares = np.random.default_rng(0).random(len(back))
    travel = back + (ahead - back) * shares
    # Where a step mostly follows a warped axis, its end is uniform on that.
    warp = field.area.warp
    leading = np.abs(warp.slope(demand.points) * demand.directions).argmax(axis=1)
    for axis in np.flatnonzero(warp.bent).tolist():
        own = (leading == axis) & moves[:, axis]
        start, pace = demand.points[own, axis], demand.directions[own, axis]
        first, last = np.sort([start + back[own] * pace, start + ahead[own] * pace], axis=0)
        travel[own] = (warp.axis(axis).between(first, last, shares[own]) - start) / pace
    for share in np.linspace(0, 1, _WAYPOINTS + 1)[1:]:
        places = demand.points + share * travel[:, None] * demand.directions
        directions, level = field.read(places)
        same = (np.sum(directions * demand.directions, axis=1) > 1 - 1e-6) & (level == demand.level)
        # "data" stands for their span.
        travel = travel * same * (field.area.rows is not None or field.area.contains(places))
    return np.asarray(travel)


def slope_rows(field: Field, axes: list[int], units: Units, strength: float) -> Floats:
    """The table of a direction that is drawn on a slice: a short step at each point.

    Args:
        field: The belief.
        axes: The features that it is drawn on.
        units: The model's.
        strength: λ.

    Returns:
        As `Steps.rows`.
    """
    assert isinstance(field.area, TableArea)
    count = field.area.point_count()
    most = min(units.refined(_MOST_POINTS), limits.POINTS_PER_BELIEF)
    points, shares = field.area.spread(min(units.refined(count), most), most_rows=most)
    points = _some_in_corners(points, field, axes)
    demand = Demand(points, *field.read(points), shares)
    lengths = _scaled_lengths(_STEP * max(1 / units.refinement, count / most), demand, units)
    half = lengths[:, None] / 2 * demand.directions
    starts, ends = np.clip([points - half, points + half], -1, 1)
    # The more inputs vary, the more each point has to answer for.
    return _steps(demand, starts, ends, lengths, units).rows(units, strength * max(1, count / 128))


def slopes_hold(gauge: Gauge, curves: Curves) -> Mask:
    """Whether each draw obeys a direction that is drawn on one axis, along many lines across its region."""
    field = gauge.field
    assert field.belief.axes is not None
    axis = gauge.scene.features.index(field.belief.axes[0])
    ticks = gauge.units.refined(_TICKS)
    lines, inside = field.area.lines(axis, _LINES, ticks)
    directions, level = field.read(np.concatenate(lines[:, 1:] + lines[:, :-1]) / 2)
    signs = directions[:, axis].reshape(len(lines), -1) * (inside[:, 1:] & inside[:, :-1])
    level = level.reshape(signs.shape)
    heights = gauge.heights(curves, np.concatenate(lines)).reshape(len(curves), len(lines), ticks)
    moves = np.diff(heights / 2)  # as shares of the output's range
    return _paths_hold(moves * (signs * ~level), moves * (np.abs(signs) * level))


def _some_in_corners(points: Floats, field: Field, axes: list[int]) -> Floats:
    """A quarter go to extremes of the other inputs, where a fit is least bound by its rows."""
    if not len(corners := field.area.boundary_points()):
        return points
    moved = np.resize(corners, points.shape)[np.arange(len(points)) // 4]
    moved[:, axes] = points[:, axes]
    chosen = (np.arange(len(points)) % 4 == 0) & field.area.contains(moved)
    return np.where(chosen[:, None], moved, points)
