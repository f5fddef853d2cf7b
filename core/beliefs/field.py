"""A belief reduced to arrays: points, unit directions and weights, all in scaled inputs.

A belief means what it shows on the screen, but its points are even, and its slopes are measured, on the
warped axes. There a direction d is unit(J d), along which the slope has the same sign.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from .. import limits
from ..arrays import Floats, Mask
from ..errors import InputError, at
from ..regions import Area, Patch, TableArea, area_of, convex_hull, is_on_a_table, polygon_patch, table_area
from ..scene import Belief, region_parts
from ..space import MOST_ROWS, Space, Units
from . import guides


@dataclass(frozen=True)
class Demand:
    """What a belief asks at some points: rise along `directions`, or stay level where `level`."""

    points: Floats  # (n, inputs)
    directions: Floats  # (n, inputs)
    level: Mask  # (n,)
    weights: Floats  # (n,), summing to 1


@dataclass(frozen=True)
class Field:
    """A belief on a scene's axes: the area in which it applies, and the vector field of its guide."""

    belief: Belief
    area: Area
    read: Callable[[Floats], tuple[Floats, Mask]]  # points -> directions, level
    facts: dict[str, object] | None = None  # about a learned guide

    def demand(self, count: int, most_rows: int = limits.POINTS_PER_BELIEF) -> Demand:
        """What the belief asks at the points of `area.spread(count, most_rows)`."""
        points, weights = self.area.spread(count, most_rows)
        return Demand(points, *self.read(points), weights)

    def rescaled(self, directions: Floats, stretch: Floats) -> Floats:
        """Directions in other units.

        Args:
            directions: Unit vectors in scaled units, (points, features).
            stretch: The length of a scaled unit on each of the other axes, (features,).

        Returns:
            Unit vectors there, in the same shape.
        """
        # A gradient transforms against its axes, and a stroke's tangent with them.
        return guides.unit(directions * stretch ** (1 if self.belief.strokes else -1))

    def headings(self, points: Floats, directions: Floats, stretch: Floats) -> Floats:
        """Directions at scaled points (points, features), as `rescaled` and then on the warped axes."""
        rescaled = self.rescaled(directions, stretch)
        warp = self.area.warp
        return guides.unit(rescaled * warp.slope(points)) if warp.bends else rescaled


def folded(field: Field, periods: dict[int, float]) -> Field:
    """The field with its points in one period, along each axis on which it asks the same of every period.

    The function repeats, so that says as much. Even points over many periods could all fall on one phase.
    """
    for axis, period in periods.items() if field.belief.curve is None else ():
        points = field.area.spread(127, most_rows=0)[0] if field.area.rows is None else field.area.rows
        start = min((patch.low[axis] for patch in field.area.patches), default=-1)
        first = points.copy()
        first[:, axis] = start + (points[:, axis] - start) % period
        if all(map(partial(np.allclose, atol=1e-6), field.read(points), field.read(first))):
            field = replace(field, area=field.area.within_a_period(axis, period))
    return field


def point_count(share: float, inputs: int, fineness: float = 1) -> int:
    """How many points a penalty needs.

    Args:
        share: The fraction of the input space that its region covers.
        inputs: The number of features.
        fineness: A factor for models whose draws vary on a finer scale.
    """
    if inputs > 2:
        return 512
    over_all, step = (64, 32) if inputs == 1 else (256, 64)
    wanted = over_all * share * fineness
    return int(np.clip(step * np.ceil(wanted / step - 1e-6), over_all // 2, 512))


def penalty_points(area: Area, units: Units) -> int:
    """The `point_count` of a belief's area, for a model with these units."""
    if isinstance(area, TableArea):
        return min(units.refined(area.point_count()), limits.POINTS_PER_BELIEF)
    return point_count(area.share, len(units.stretch), units.fineness)


def area_field(belief: Belief, area: Area) -> Field:
    """The field of a belief that asks for no direction."""
    return Field(belief, area, partial(_read_directions, np.zeros_like, False))


def region_field(belief: Belief, space: Space, place: str) -> Field:
    """An `area_field` on the belief's own region. `place` begins any message."""
    with at(f"{place}.region"):
        return area_field(belief, area_for(belief, [], space))


def area_for(belief: Belief, default: list[Patch], space: Space) -> Area:
    """A belief's region, or else the `default` patches, or else everywhere, or for a table its rows."""
    parts = region_parts(belief.region)
    if is_on_a_table(belief, space):
        return table_area(belief, parts, default, space)
    parts = parts or region_parts("data" if len(space.names) > 2 and len(space.data) else None)
    return Area(default, warp=space.warp) if default and not parts else area_of(parts, space)


def drawn_axes(belief: Belief, space: Space) -> list[int]:
    return [space.names.index(name) for name in belief.axes or space.names]


def span_patch(values: Floats, axis: int, dimensions: int) -> Patch:
    """The slab from the least to the greatest of the scaled `values` on one of so many axes."""
    own = np.arange(dimensions) == axis
    return Patch(np.where(own, values.min(), -1), np.where(own, values.max(), 1))


def guide_field(belief: Belief, space: Space, place: str, *, level: bool) -> Field:
    """The field of a belief with a guide.

    Args:
        belief: Resolved.
        space: The scene's axes and rows.
        place: Its key in the scene, which begins any message.
        level: Whether the function does not change along the guide, rather than rises.

    Raises:
        InputError: The guide is undefined or gives no direction in the region, or that is empty.
    """
    default_area: list[Patch] = []
    facts = function = None
    axes = drawn_axes(belief, space)
    read: Callable[[Floats], tuple[Floats, Mask]]
    with at(f"{place}.guide"):
        if belief.guide_curve is not None:
            curve = np.array(belief.guide_curve)
            curve[:, :1] = space.scaled_on(axes, curve[:, :1])
            read = partial(_read_on, axes, partial(_read_stretches, guides.stretches(curve)))
            default_area = [span_patch(curve[:, 0], axes[0], len(space.names))]
        elif belief.strokes is not None:
            strokes = [checked_stroke(space.scaled_on(axes, stroke)) for stroke in belief.strokes]
            along = partial(guides.stroke_directions, *guides.stroke_tangents(strokes), not level)
            read = partial(_read_on, axes, partial(_read_directions, along, level))
            default_area = [polygon_patch(convex_hull(np.concatenate(strokes)), axes, len(space.names))]
        elif belief.learned is not None:
            learned = guides.learn(belief.learned, space)
            read = partial(_read_directions, learned.directions, level)
            facts = learned.facts
        elif callable(belief.guide):
            function = guides.function_directions(belief.guide, space)
            read = partial(_read_directions, function, level)
        else:
            read = partial(
                _read_directions, partial(guides.formula_directions, str(belief.guide), space), level
            )
    with at(f"{place}.region"):
        area = area_for(belief, default_area, space)
    with at(f"{place}.guide"):
        points, _ = area.spread(2_048, most_rows=MOST_ROWS)
        if function is not None:
            function(points, check=True)
        if isinstance(belief.guide, str):
            guides.check_formula(belief.guide, space, points)
        elif not read(points[:: len(points) // 256 + 1])[0].any():
            raise InputError("it gives no direction anywhere in the region.")
    return Field(belief, area, read, facts)


def checked_stroke(stroke: Floats) -> Floats:
    """The scaled stroke (points, 2) itself. Raises InputError if it lies far outside the ranges."""
    if np.abs(stroke).max() > 1e3:
        raise InputError("a stroke lies far outside the ranges of the axes.")
    return stroke


def _read_directions(
    directions: Callable[[Floats], Floats], level: bool, points: Floats
) -> tuple[Floats, Mask]:
    return directions(points), np.full(len(points), level)


def _read_on(
    axes: list[int], read: Callable[[Floats], tuple[Floats, Mask]], points: Floats
) -> tuple[Floats, Mask]:
    directions = np.zeros_like(points)
    directions[:, axes], level = read(points[:, axes])
    return directions, level


def _read_stretches(found: list[guides.Stretch], points: Floats) -> tuple[Floats, Mask]:
    directions = np.zeros_like(points)
    level = np.zeros(len(points), dtype=bool)
    for stretch in found:
        inside = (points[:, 0] >= stretch.start) & (points[:, 0] <= stretch.end)
        directions[inside] = stretch.sign or 1
        level[inside] = stretch.sign == 0
    return directions, level
