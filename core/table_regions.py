"""Regions among many inputs, where some are categories and some may be held at one value.

A point has one label of each category. Half of the points take what the belief is not drawn on from the rows,
as in many dimensions even points would all lie far from any.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .arrays import Floats
from .regions import Area, Patch, box_patch, even_points, patches_and_rows, united
from .scene import Belief, RegionPart, Shape, region_parts
from .space import Space

_HELD = 1e-6  # an axis that is narrower than this has one value
_CORNERS = 32


class TableArea(Area):
    def __init__(self, patches: Sequence[Patch], rows: Floats | None, space: Space, drawn: list[int]) -> None:
        """`drawn` are the features that are covered evenly."""
        self._space = space
        self._drawn = drawn
        super().__init__(patches, rows)

    def point_count(self) -> int:
        """For a penalty: twice as many for each further input that varies, and for each label."""
        count = 32
        low = np.min([patch.low for patch in self.patches], axis=0, initial=1 if self.rows is None else -1)
        high = np.max([patch.high for patch in self.patches], axis=0, initial=-1 if self.rows is None else 1)
        varies = np.broadcast_to(high - low > _HELD, len(self._space.names))
        for axis, block in zip(self._space.inputs, self._space.blocks, strict=True):
            count *= max(1, varies[block].sum()) if axis.categories else 1 + varies[block.start]
        return int(np.clip(count, 64, 512))

    def rim(self) -> Floats:
        """Some corners, where a function is often at its most extreme."""
        found = [np.zeros((0, len(self._space.names)))]
        for patch in [patch for patch in self.patches if np.all(patch.low < patch.high)]:
            corners = self._candidates(patch, 2 * _CORNERS)[::2]
            ends = np.where(corners > (patch.low + patch.high) / 2, patch.high, patch.low)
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
            points[:, first] = patch.low[first] + (patch.high - patch.low)[first] * share
            if rows is not None and first not in self._drawn and len(self._numeric) > 2:
                inside = (rows[:, first] >= patch.low[first]) & (rows[:, first] <= patch.high[first])
                points[1::2, first] = np.where(inside, rows[:, first], points[:, first])[1::2]
        return np.asarray(
            points[(points[:, self._labels] > 0).sum(axis=1) == len(space.inputs) - len(self._numeric)]
        )

    def _volume(self, patch: Patch) -> float:
        widths = (patch.high - patch.low)[self._numeric] / 2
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
    """A direction that names no label, value or axes keeps to the rows, as in the paper, if it has any."""
    boxes = [part.box for part in region_parts(belief.region) if isinstance(part, Shape) and part.box]
    holds = any(name not in space.names or not isinstance(box[name], tuple) for box in boxes for name in box)
    many = len(space.names) > 2 or space.has_categories
    labels_alone = space.has_categories and not len(space.data)
    return bool(belief.axes or belief.only or holds or labels_alone or (many and not belief.guided))


def table_area(belief: Belief, parts: Sequence[RegionPart], default: list[Patch], space: Space) -> TableArea:
    """The union of the parts, or else the default patches, narrowed by the belief's `only`."""
    patches, groups = (default, []) if default and not parts else patches_and_rows(parts, space)
    only = box_patch(belief.only or {}, space)
    narrowed = [
        replace(p, low=np.maximum(p.low, only.low), high=np.minimum(p.high, only.high)) for p in patches
    ]
    held = only.high - only.low < _HELD
    moved = [np.where(held, only.low, rows) for rows in groups]
    rows = united([each[only.contains(each)] for each in moved])
    return TableArea(narrowed, rows, space, [space.names.index(name) for name in belief.axes or ()])
