"""Regions of the input space: which points lie in one, and quasi-random points that cover it.

Everything here is in scaled units, where the input ranges are [−1, 1]. Regions end at those ranges.
Points are even, and shares are measured, on the warped axes.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any, Self

import numpy as np
import scipy

from .arrays import Floats, Mask
from .errors import InputError
from .scene import Belief, RegionPart
from .scene.dataset import check_condition
from .scene.places import labels_of
from .space import Space
from .warp import NO_WARP, Warp

# A point this close to a row of data counts as inside the region "data".
_NEAR_DATA = 0.02
_ROUNDING_SLACK = 1e-9  # around a value that is held, so that rounding leaves no point outside

_HELD = 1e-6  # an axis that is narrower than this has one value
_CORNERS = 32


@dataclass(frozen=True)
class Patch:
    """A set of points within the box from `low` to `high`: all of it, or those that pass `test`."""

    low: Floats
    high: Floats
    test: Callable[[Floats], Mask] | None = None
    corners: Floats | None = None  # where it is a polygon in a plane

    def contains(self, points: Floats) -> Mask:
        """Whether each of the scaled points (points, axes) lies in it, as (points,)."""
        inside: Mask = np.all((points >= self.low) & (points <= self.high), axis=1)
        if self.test is not None and inside.any():
            inside[inside] = self.test(points[inside])
        return inside


class Area:
    """A union of patches, and perhaps of the data's rows."""

    def __init__(self, patches: Sequence[Patch], rows: Floats | None = None, warp: Warp = NO_WARP) -> None:
        self.warp = warp
        self.patches = [replace(p, low=np.maximum(p.low, -1), high=np.minimum(p.high, 1)) for p in patches]
        self.rows = rows
        self._cover(self.patches)
        if not self._pieces and rows is None:
            raise InputError(
                "the region is empty: no part of it lies within the ranges of the axes, or at the data."
            )

    def within_a_period(self, axis: int, period: float) -> Self:
        """The same area, but with each box's points in its first period, which is in scaled units."""
        longest = (
            np.where(np.arange(len(self._covered[0].low)) == axis, period, np.inf) if self._covered else 0
        )
        folded = copy(self)
        folded._cover(
            [p if p.test else replace(p, high=np.minimum(p.high, p.low + longest)) for p in self._covered]
        )
        return folded

    def _cover(self, patches: list[Patch]) -> None:
        self._covered = patches
        self._pieces = [piece for index in range(len(patches)) if (piece := self._piece(index)) is not None]

    @property
    def share(self) -> float:
        """The fraction of the input space that is covered; for the data, by its bounding box."""
        rows = None if self.rows is None else self.warp.forward(self.rows)
        around_rows = 0.0 if rows is None else float(np.prod(np.ptp(rows, axis=0) / 2))
        return min(1.0, max(around_rows, sum(share for share, _ in self._pieces)))

    def contains(self, points: Floats) -> Mask:
        """Whether each of the scaled points (points, axes) lies in it, as (points,)."""
        inside = np.zeros(len(points), dtype=bool)
        for patch in self.patches:
            inside |= patch.contains(points)
        if self.rows is not None:
            inside |= scipy.spatial.KDTree(self.rows).query(points)[0] < _NEAR_DATA
        return inside

    def spread(self, count: int, most_rows: int) -> tuple[Floats, Floats]:
        """A quadrature rule over the area. The rows count as one part of a union.

        Args:
            count: About how many points to put in the patches.
            most_rows: How many of its rows to take at most.

        Returns:
            Scaled points (points, axes), and weights (points,) that sum to 1.
        """
        groups: list[tuple[Floats, float]] = []
        total = sum(share for share, _ in self._pieces)
        for share, candidates in self._pieces:
            wanted = max(1, int(count * share / total))
            # A grid is thinned evenly; any prefix of a low-discrepancy sequence is even already.
            points = _thin(candidates, wanted) if candidates.shape[1] == 1 else candidates[:wanted]
            groups.append((points, len(self._pieces) * share / total))
        if self.rows is not None:
            groups.append((_thin(self.rows[np.argsort(self.rows[:, 0])], most_rows), 1.0))
        weights = np.concatenate([np.full(len(points), mass / len(points)) for points, mass in groups])
        return np.concatenate([points for points, _ in groups]), weights / weights.sum()

    def boundary_points(self) -> Floats:
        """Points (points, axes) on the outline in 1D or 2D, where a function often has its extremes."""
        found = []
        for patch in [
            patch for patch in self._covered if len(patch.low) <= 2 and np.all(patch.low < patch.high)
        ]:
            lattice = np.array(list(product(*self.warp.linspace(patch.low, patch.high, 7).T)))
            edge = lattice[np.any((lattice == patch.low) | (lattice == patch.high), axis=1)]
            found.append(edge[patch.contains(edge)])
            if patch.corners is not None:
                found.append(_thin(patch.corners[np.abs(patch.corners).max(axis=1) <= 1], 24))
        return _thin(np.concatenate(found), 64) if found else np.zeros((0, self.spread(1, 1)[0].shape[1]))

    def _piece(self, index: int) -> tuple[float, Floats] | None:
        """The share of the space that a patch adds to those before it, and points in that addition."""
        patch = self._covered[index]
        if np.any(patch.low >= patch.high):
            return None
        for tries in (4_096, 131_072)[: 2 if len(patch.low) <= 32 else 1]:
            points = self._candidates(patch, tries)
            points = points[patch.contains(points)]
            for earlier in self._covered[:index]:
                points = points[~earlier.contains(points)]
            if len(points) >= 512:
                break
        return (self._volume(patch) * len(points) / tries, points) if len(points) else None

    def _candidates(self, patch: Patch, count: int) -> Floats:
        return self.warp.between(patch.low, patch.high, even_points(count, len(patch.low)))

    def _volume(self, patch: Patch) -> float:
        return float(np.prod(self._half_widths(patch)))

    def _half_widths(self, patch: Patch) -> Floats:
        return np.asarray((self.warp.forward(patch.high) - self.warp.forward(patch.low)) / 2)

    def lines(self, axis: int, count: int, ticks: int) -> tuple[Floats, Mask]:
        """Parallel lines across the area.

        Args:
            axis: The one that they run along.
            count: About how many lines.
            ticks: The number of evenly spaced points on each.

        Returns:
            Scaled points (lines, ticks, axes), and whether each is inside (lines, ticks).
        """
        inside = np.concatenate([self.spread(1_024, most_rows=512)[0], self.boundary_points()])
        through = np.concatenate(
            [self.spread(count, most_rows=count)[0], self.boundary_points()[: count // 4]]
        )
        through[:, axis] = 0
        lines = np.repeat(np.unique(through, axis=0)[:, None], ticks, axis=1)
        lines[:, :, axis] = self.warp.axis(axis).linspace(inside[:, axis].min(), inside[:, axis].max(), ticks)
        kept = self.contains(np.concatenate(lines)) | (self.rows is not None)  # "data" stands for their span
        return lines, kept.reshape(-1, ticks)


def area_of(parts: Sequence[RegionPart], space: Space) -> Area:
    """The union of a region's parts; with none, the whole space."""
    patches, rows = patches_and_rows(parts, space)
    if space.has_categories and len(space.data):
        # Between two categories lies nothing, so a shape stands for the rows inside it.
        rows = rows + [space.data[patch.contains(space.data)] for patch in patches]
        patches = []
    return Area(patches, union_of_rows(rows), space.warp)


def union_of_rows(rows: list[Floats]) -> Floats | None:
    """The distinct rows of several arrays (rows, axes), or None if there are none."""
    if len(rows) > 1:
        rows = [np.unique(np.concatenate(rows), axis=0)]
    return rows[0] if rows and len(rows[0]) else None


def box_patch(box: Mapping[str, Any], space: Space) -> Patch:
    """A scene's `box`, in the user's units, as a patch. A label that it leaves out is held at 0."""
    spans = np.tile([-np.inf, np.inf], (len(space.names), 1))
    categories = {axis.name: axis for axis in space.inputs if axis.categories is not None}
    for name, given in box.items():
        if name in categories:
            axis = categories[name]
            allowed = labels_of(axis, given)
            for feature, label in zip(axis.features, axis.categories or (), strict=True):
                spans[space.names.index(feature), 1] = np.inf if label in allowed else 0
        else:
            spans[space.names.index(name)] = given
    low, high = space.scaling.to_scaled(spans.T)
    slack = _ROUNDING_SLACK * ((low == high) | (spans[:, 0] == -np.inf))
    return Patch(low - slack, high + slack)


def patches_and_rows(parts: Sequence[RegionPart], space: Space) -> tuple[list[Patch], list[Floats]]:
    """A region's shapes as patches, and its parts that are rows as arrays (rows, axes)."""
    whole = np.ones(len(space.names))
    patches = [] if parts else [Patch(-whole, whole)]
    rows = []
    for part in parts:
        if isinstance(part, str):
            rows.append(space.rows() if part == "data" else space.unlabelled())
        elif part.data is not None:
            rows.append(space.rows(part.data))
        elif part.box is not None:
            patches.append(box_patch(part.box, space))
        elif part.polygon is not None:
            axes = [space.names.index(name) for name in part.axes or space.names]
            patches.append(polygon_patch(space.scaled_on(axes, part.polygon), axes, len(space.names)))
        elif part.where is not None:
            patches.append(Patch(-whole, whole, partial(_is_true, part.where, space)))
    return patches, rows


def polygon_patch(corners: Floats, axes: Sequence[int] = (0, 1), dimensions: int = 2) -> Patch:
    """A polygon on two of the axes, whatever the values of the others.

    Args:
        corners: Scaled, (corners, 2).
        axes: The indices of those two.
        dimensions: The number of all axes.
    """
    columns = list(axes)
    low = -np.ones(dimensions)
    high = np.ones(dimensions)
    low[columns] = corners.min(axis=0)
    high[columns] = corners.max(axis=0)
    drawn = corners[:, np.argsort(columns)] if dimensions == 2 else None
    return Patch(low, high, lambda points: _in_polygon(corners, points[:, columns]), drawn)


def convex_hull(points: Floats, least_width: float = 0.25) -> Floats:
    """The convex hull of points in a plane.

    Args:
        points: Scaled, (points, 2).
        least_width: A thinner hull is widened to this, so that one straight stroke has an area.

    Returns:
        Its corners, (corners, 2).
    """
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    compass = np.column_stack([np.cos(angles), np.sin(angles)])
    margin = (least_width - np.ptp(points @ compass.T, axis=0).min()) / 2
    if margin > 0 or np.linalg.matrix_rank(points - points[0], tol=1e-6) < 2:
        points = (points[:, None] + (margin if margin > 0 else least_width / 2) * compass).reshape(-1, 2)
    return points[scipy.spatial.ConvexHull(points, qhull_options="QJ").vertices]


@cache
def even_points(count: int, dimensions: int) -> Floats:
    """Low-discrepancy points (count, dimensions) in the unit cube: Roberts's R sequence, or midpoints."""
    if dimensions == 1:
        return (np.arange(count)[:, None] + 0.5) / count
    if dimensions > 8:  # the sequence's first points would lie close to a few planes
        return np.random.default_rng(0).random((count, dimensions))
    root = 2.0  # of x^(d+1) = x + 1
    for _ in range(60):
        root = (1 + root) ** (1 / (dimensions + 1))
    return np.asarray((0.5 + np.arange(1, count + 1)[:, None] / root ** np.arange(1.0, dimensions + 1)) % 1)


def regular_grid(ticks: int, dimensions: int) -> Floats:
    """Scaled points (ticks ** dimensions, dimensions) from end to end of each axis. The last runs fastest."""
    return np.array(list(product(np.linspace(-1, 1, ticks), repeat=dimensions)))


def _thin(points: Floats, count: int) -> Floats:
    if len(points) <= count:
        return points
    return np.asarray(points[((np.arange(count) + 0.5) * len(points) / count).astype(int)])


def _is_true(text: str, space: Space, points: Floats) -> Mask:
    values = space.evaluate(text, points)
    check_condition(text, values)
    return np.asarray(values == 1)


def _in_polygon(corners: Floats, points: Floats) -> Mask:
    """By winding number, so a lasso that overshoots its start has no hole."""
    winding = np.zeros(len(points), dtype=int)
    x, y = points.T
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        crossing = np.flatnonzero((y0 <= y) != (y1 <= y))
        side = (x1 - x0) * (y[crossing] - y0) - (x[crossing] - x0) * (y1 - y0)
        winding[crossing] += (side > 0) if y1 > y0 else -(side < 0).astype(int)
    return np.asarray(winding != 0)


class TableArea(Area):
    """An area among many inputs, of which some are categories and some may be held at one value.

    A point has one label of each category. Half of the points take the inputs that the belief is not drawn on
    from the rows, as in many dimensions even points would all lie far from any.
    """

    def __init__(self, patches: Sequence[Patch], rows: Floats | None, space: Space, drawn: list[int]) -> None:
        """`drawn` are the features that are covered evenly."""
        self._space = space
        self._drawn = drawn
        super().__init__(patches, rows, space.warp)

    def point_count(self) -> int:
        """The points that a penalty needs: twice as many for each input that varies, and for each label."""
        count = 32
        low = np.min([patch.low for patch in self.patches], axis=0, initial=1 if self.rows is None else -1)
        high = np.max([patch.high for patch in self.patches], axis=0, initial=-1 if self.rows is None else 1)
        varies = np.broadcast_to(high - low > _HELD, len(self._space.names))
        for axis, block in zip(self._space.inputs, self._space.blocks, strict=True):
            count *= max(1, varies[block].sum()) if axis.categories else 1 + varies[block.start]
        return int(np.clip(count, 64, 512))

    def boundary_points(self) -> Floats:
        """Some corners (points, axes), where a function often has its extremes."""
        found = [np.zeros((0, len(self._space.names)))]
        for patch in [patch for patch in self._covered if np.all(patch.low < patch.high)]:
            corners = self._candidates(patch, 2 * _CORNERS)[::2]
            middle = (self.warp.forward(patch.low) + self.warp.forward(patch.high)) / 2
            ends = np.where(self.warp.forward(corners) > middle, patch.high, patch.low)
            found.append(ends[patch.contains(ends)])
        corners = np.concatenate(found)
        return corners[np.sort(np.unique(corners.round(6), axis=0, return_index=True)[1])][:_CORNERS]

    def _candidates(self, patch: Patch, count: int) -> Floats:
        space = self._space
        shares = np.repeat(even_points(count // 2, max(2, len(space.inputs))), 2, axis=0)
        shares[1::2] = (shares[1::2] + 0.5) % 1
        points = -np.ones((count, len(space.names)))
        rows = np.random.default_rng(0).choice(space.data, count) if len(space.data) else None
        for axis, block, share in zip(space.inputs, space.blocks, shares.T, strict=False):
            first = block.start
            if axis.categories is not None:
                allowed = np.flatnonzero(patch.high[block] >= 1)
                if len(allowed):
                    points[np.arange(count), first + allowed[(share * len(allowed)).astype(int)]] = 1
                continue
            points[:, first] = self.warp.axis(first).between(patch.low[first], patch.high[first], share)
            if rows is not None and first not in self._drawn and len(self._numeric) > 2:
                inside = (rows[:, first] >= patch.low[first]) & (rows[:, first] <= patch.high[first])
                points[1::2, first] = np.where(inside, rows[:, first], points[:, first])[1::2]
        return np.asarray(
            points[(points[:, self._labels] > 0).sum(axis=1) == len(space.inputs) - len(self._numeric)]
        )

    def _volume(self, patch: Patch) -> float:
        widths = self._half_widths(patch)[self._numeric]
        return float(np.prod(widths[widths > _HELD]))

    @property
    def _numeric(self) -> list[int]:
        return [
            b.start
            for a, b in zip(self._space.inputs, self._space.blocks, strict=True)
            if a.categories is None
        ]

    @property
    def _labels(self) -> list[int]:
        return sorted(set(range(len(self._space.names))) - set(self._numeric))


def is_on_a_table(belief: Belief, space: Space) -> bool:
    """Whether a belief needs a `TableArea`.

    A direction that names no label, value or axes does not: it keeps to the rows, as in the paper.
    """
    boxes = [part.box for part in belief.shapes if part.box]
    holds = any(name not in space.names or not isinstance(box[name], tuple) for box in boxes for name in box)
    many = len(space.names) > 2 or space.has_categories
    labels_alone = space.has_categories and not len(space.data)
    return bool(belief.axes or belief.only or holds or labels_alone or (many and not belief.guided))


def table_area(belief: Belief, parts: Sequence[RegionPart], default: list[Patch], space: Space) -> TableArea:
    """A belief's area among many inputs, narrowed by its `only`.

    Args:
        belief: Gives `only` and the axes that are covered evenly.
        parts: Those of its region.
        default: The patches to take if there are no parts.
        space: The axes and the rows.
    """
    patches, groups = (default, []) if default and not parts else patches_and_rows(parts, space)
    only = box_patch(belief.only or {}, space)
    narrowed = [
        replace(p, low=np.maximum(p.low, only.low), high=np.minimum(p.high, only.high)) for p in patches
    ]
    held = only.high - only.low < _HELD
    moved = [np.where(held, only.low, rows) for rows in groups]
    rows = union_of_rows([each[only.contains(each)] for each in moved])
    return TableArea(narrowed, rows, space, [space.names.index(name) for name in belief.axes or ()])
