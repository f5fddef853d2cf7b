"""Regions of the input space: which points lie in one, and evenly spread points over it.

Everything here is in scaled units, where the input ranges are [−1, 1]. Regions end at those ranges.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
import scipy

from .arrays import Floats, Mask
from .errors import InputError
from .scene import RegionPart
from .scene.places import labels_of
from .scene.variables import check_condition
from .space import Space

# A point this close to a row of data counts as inside the region "data".
_NEAR_DATA = 0.02
_HAIR = 1e-9  # around a value that is held, so that rounding leaves no point outside


@dataclass(frozen=True)
class Patch:
    """A set of points within the box from `low` to `high`: all of it, or those that pass `test`."""

    low: Floats
    high: Floats
    test: Callable[[Floats], Mask] | None = None
    corners: Floats | None = None  # where it is a polygon in a plane

    def contains(self, points: Floats) -> Mask:
        """For scaled points (points, axes), as (points,)."""
        inside: Mask = np.all((points >= self.low) & (points <= self.high), axis=1)
        if self.test is not None and inside.any():
            inside[inside] = self.test(points[inside])
        return inside


class Area:
    """A union of patches, and perhaps of the data's rows."""

    def __init__(self, patches: Sequence[Patch], rows: Floats | None = None) -> None:
        self.patches = [replace(p, low=np.maximum(p.low, -1), high=np.minimum(p.high, 1)) for p in patches]
        self.rows = rows
        self._pieces = [piece for index in range(len(patches)) if (piece := self._piece(index)) is not None]
        if not self._pieces and rows is None:
            raise InputError(
                "the region is empty: no part of it lies within the ranges of the axes, or at the data."
            )

    @property
    def share(self) -> float:
        """The fraction of the input space that is covered; for the data, by its bounding box."""
        around_rows = 0.0 if self.rows is None else float(np.prod(np.ptp(self.rows, axis=0) / 2))
        return min(1.0, max(around_rows, sum(share for share, _ in self._pieces)))

    def contains(self, points: Floats) -> Mask:
        """For scaled points (points, axes), as (points,)."""
        inside = np.zeros(len(points), dtype=bool)
        for patch in self.patches:
            inside |= patch.contains(points)
        if self.rows is not None:
            inside |= scipy.spatial.KDTree(self.rows).query(points)[0] < _NEAR_DATA
        return inside

    def spread(self, count: int, most_rows: int) -> tuple[Floats, Floats]:
        """About `count` even points, with weights that sum to 1. The data counts as one part of a union."""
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

    def rim(self) -> Floats:
        """Points on the outline in one or two dimensions, where a function is often at its most extreme."""
        found = []
        for patch in [
            patch for patch in self.patches if len(patch.low) <= 2 and np.all(patch.low < patch.high)
        ]:
            lattice = np.array(list(product(*np.linspace(patch.low, patch.high, 7).T)))
            edge = lattice[np.any((lattice == patch.low) | (lattice == patch.high), axis=1)]
            found.append(edge[patch.contains(edge)])
            if patch.corners is not None:
                found.append(_thin(patch.corners[np.abs(patch.corners).max(axis=1) <= 1], 24))
        return _thin(np.concatenate(found), 64) if found else np.zeros((0, self.spread(1, 1)[0].shape[1]))

    def _piece(self, index: int) -> tuple[float, Floats] | None:
        """The share of the space that a patch adds to those before it, and points in that addition."""
        patch = self.patches[index]
        if np.any(patch.low >= patch.high):
            return None
        for tries in (4_096, 131_072)[: 2 if len(patch.low) <= 32 else 1]:
            points = self._candidates(patch, tries)
            points = points[patch.contains(points)]
            for earlier in self.patches[:index]:
                points = points[~earlier.contains(points)]
            if len(points) >= 512:
                break
        return (self._volume(patch) * len(points) / tries, points) if len(points) else None

    def _candidates(self, patch: Patch, count: int) -> Floats:
        return np.asarray(patch.low + (patch.high - patch.low) * even_points(count, len(patch.low)))

    def _volume(self, patch: Patch) -> float:
        return float(np.prod((patch.high - patch.low) / 2))

    def lines(self, axis: int, count: int, ticks: int) -> tuple[Floats, Mask]:
        """Even points along an axis through some places, as (lines, ticks, axes), and those inside."""
        inside = np.concatenate([self.spread(1_024, most_rows=512)[0], self.rim()])
        through = np.concatenate([self.spread(count, most_rows=count)[0], self.rim()[: count // 4]])
        through[:, axis] = 0
        lines = np.repeat(np.unique(through, axis=0)[:, None], ticks, axis=1)
        lines[:, :, axis] = np.linspace(inside[:, axis].min(), inside[:, axis].max(), ticks)
        kept = self.contains(np.concatenate(lines)) | (self.rows is not None)  # "data" stands for their span
        return lines, kept.reshape(-1, ticks)


def area_of(parts: Sequence[RegionPart], space: Space) -> Area:
    """The union of a region's parts; with none, the whole space."""
    patches, rows = patches_and_rows(parts, space)
    if space.has_categories and len(space.data):
        # Between two categories lies nothing, so a shape stands for the rows inside it.
        rows = rows + [space.data[patch.contains(space.data)] for patch in patches]
        patches = []
    return Area(patches, united(rows))


def united(rows: list[Floats]) -> Floats | None:
    if len(rows) > 1:
        rows = [np.unique(np.concatenate(rows), axis=0)]
    return rows[0] if rows and len(rows[0]) else None


def box_patch(box: Mapping[str, Any], space: Space) -> Patch:
    """A label that the box leaves out has its indicator held at 0."""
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
    slack = _HAIR * ((low == high) | (spans[:, 0] == -np.inf))
    return Patch(low - slack, high + slack)


def patches_and_rows(parts: Sequence[RegionPart], space: Space) -> tuple[list[Patch], list[Floats]]:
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
    """A polygon on two of the axes, whatever the others."""
    columns = list(axes)
    low = -np.ones(dimensions)
    high = np.ones(dimensions)
    low[columns] = corners.min(axis=0)
    high[columns] = corners.max(axis=0)
    drawn = corners[:, np.argsort(columns)] if dimensions == 2 else None
    return Patch(low, high, lambda points: _in_polygon(corners, points[:, columns]), drawn)


def hull(points: Floats, least_width: float = 0.25) -> Floats:
    """The corners of the convex hull, widened to `least_width` so that one straight stroke has an area."""
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    compass = np.column_stack([np.cos(angles), np.sin(angles)])
    margin = (least_width - np.ptp(points @ compass.T, axis=0).min()) / 2
    if margin > 0 or np.linalg.matrix_rank(points - points[0], tol=1e-6) < 2:
        points = (points[:, None] + (margin if margin > 0 else least_width / 2) * compass).reshape(-1, 2)
    return points[scipy.spatial.ConvexHull(points, qhull_options="QJ").vertices]


@cache
def even_points(count: int, dimensions: int) -> Floats:
    """Points in the unit cube: cell midpoints in 1D, and Roberts's R sequence beyond."""
    if dimensions == 1:
        return (np.arange(count)[:, None] + 0.5) / count
    if dimensions > 8:  # the sequence's first points would lie close to a few planes
        return np.random.default_rng(0).random((count, dimensions))
    root = 2.0  # of x^(d+1) = x + 1
    for _ in range(60):
        root = (1 + root) ** (1 / (dimensions + 1))
    return np.asarray((0.5 + np.arange(1, count + 1)[:, None] / root ** np.arange(1.0, dimensions + 1)) % 1)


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
