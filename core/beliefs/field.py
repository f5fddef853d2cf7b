"""A belief reduced to arrays: points, unit directions and weights, all in scaled inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import limits
from ..arrays import Floats, Mask
from ..errors import InputError, at
from ..regions import Area, Patch, area_of, hull, polygon_patch
from ..scene import Belief, Scene, region_parts
from ..space import MOST_ROWS, Space
from ..table_regions import TableArea, is_on_a_table, table_area
from . import guides
from .curves import Stretch, stretches
from .learned import learn


@dataclass(frozen=True)
class Demand:
    """What a belief asks at some points: rise along `directions`, or stay level where `level`."""

    points: Floats  # (n, inputs)
    directions: Floats  # (n, inputs)
    level: Mask  # (n,)
    weights: Floats  # (n,), summing to 1


@dataclass(frozen=True)
class Field:
    belief: Belief
    area: Area
    read: Callable[[Floats], tuple[Floats, Mask]]  # points -> directions, level
    facts: dict[str, object] | None = None  # about a learned guide

    def demand(self, count: int, most_rows: int = limits.POINTS_PER_BELIEF) -> Demand:
        """On about `count` even points of its area or, where that is rows of data, up to `most_rows`."""
        points, weights = self.area.spread(count, most_rows)
        return Demand(points, *self.read(points), weights)

    def turned(self, directions: Floats, stretch: Floats) -> Floats:
        """Directions in the space where a scaled unit on each axis has the length `stretch`."""
        # A gradient transforms against its axes, and a stroke's tangent with them.
        return guides.unit(directions * stretch ** (1 if self.belief.strokes else -1))


def point_count(share: float, inputs: int, fineness: float = 1) -> int:
    """How many points a penalty needs on a region that covers this `share` of the space.

    The finer a model's draws vary, the closer they must stand: `fineness` times as many.
    """
    if inputs > 2:
        return 512
    over_all, step = (64, 32) if inputs == 1 else (256, 64)
    wanted = over_all * share * fineness
    return int(np.clip(step * np.ceil(wanted / step - 1e-6), over_all // 2, 512))


def penalty_points(area: Area, scene: Scene) -> int:
    """The same for a belief's area in a scene."""
    if isinstance(area, TableArea):
        return area.point_count()
    return point_count(area.share, len(scene.features), scene.model.fineness(len(scene.features)))


def area_field(belief: Belief, area: Area) -> Field:
    """Of a belief that asks for no direction."""
    return Field(belief, area, partial(_read_directions, np.zeros_like, False))


def region_field(belief: Belief, space: Space, place: str) -> Field:
    """The same on the belief's own region. `place` begins any message."""
    with at(f"{place}.region"):
        return area_field(belief, area_for(belief, [], space))


def area_for(belief: Belief, default: list[Patch], space: Space) -> Area:
    """Its region, or else the `default` patches, or else everywhere, or for a table its rows."""
    parts = region_parts(belief.region)
    if is_on_a_table(belief, space):
        return table_area(belief, parts, default, space)
    parts = parts or region_parts("data" if len(space.names) > 2 and len(space.data) else None)
    return Area(default) if default and not parts else area_of(parts, space)


def drawn_axes(belief: Belief, space: Space) -> list[int]:
    return [space.names.index(name) for name in belief.axes or space.names]


def span_patch(values: Floats, axis: int, dimensions: int) -> Patch:
    """From the least to the greatest of the values on one axis, whatever the others."""
    own = np.arange(dimensions) == axis
    return Patch(np.where(own, values.min(), -1), np.where(own, values.max(), 1))


def guide_field(belief: Belief, space: Space, place: str, *, level: bool) -> Field:
    """Of a belief that the function rises along its guide, or with `level` that it does not change."""
    default_area: list[Patch] = []
    facts = function = None
    axes = drawn_axes(belief, space)
    read: Callable[[Floats], tuple[Floats, Mask]]
    with at(f"{place}.guide"):
        if belief.guide_curve is not None:
            curve = np.array(belief.guide_curve)
            curve[:, :1] = space.scaled_on(axes, curve[:, :1])
            read = partial(_read_on, axes, partial(_read_stretches, stretches(curve)))
            default_area = [span_patch(curve[:, 0], axes[0], len(space.names))]
        elif belief.strokes is not None:
            strokes = [within_reach(space.scaled_on(axes, stroke)) for stroke in belief.strokes]
            along = partial(guides.stroke_directions, *guides.stroke_tangents(strokes), not level)
            read = partial(_read_on, axes, partial(_read_directions, along, level))
            default_area = [polygon_patch(hull(np.concatenate(strokes)), axes, len(space.names))]
        elif belief.learned is not None:
            learned = learn(belief.learned, space)
            read = partial(_read_directions, learned.directions, level)
            facts = learned.facts
        elif callable(belief.guide):
            from .function_guides import function_directions  # which loads JAX

            function = function_directions(belief.guide, space)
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


def within_reach(stroke: Floats) -> Floats:
    """A scaled stroke as it is, or an InputError."""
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


def _read_stretches(found: list[Stretch], points: Floats) -> tuple[Floats, Mask]:
    directions = np.zeros_like(points)
    level = np.zeros(len(points), dtype=bool)
    for stretch in found:
        inside = (points[:, 0] >= stretch.start) & (points[:, 0] <= stretch.end)
        directions[inside] = stretch.sign or 1
        level[inside] = stretch.sign == 0
    return directions, level
