"""The pad's coordinates: its axes, and tidy versions of what a hand drew on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.errors import InputError
from priorpad.core.scene import Scaling, Scene

from ..plots.axes import vertical_range

# A stroke shorter than this is a slip of the hand.
SHORTEST = 0.04
_TREMOR = 0.008  # two or three pixels


@dataclass(frozen=True)
class PadAxes:
    """The two axes that are drawn on. Distances on it are in scaled units: each axis is 2 long."""

    scaling: Scaling

    @classmethod
    def of(cls, scene: Scene) -> "PadAxes":
        log = [*scene.input_scaling.log, scene.output.scale == "log"]
        breaks = [*scene.input_scaling.linear_below, 0.0]
        return cls(Scaling.of([*scene.ranges, vertical_range(scene)][:2], log[:2], breaks[:2]))

    def read(self, points: Any) -> Floats:
        """The browser's points as an array (points, 2), scaled and kept within the axes."""
        scaled = self.scaling.to_scaled(np.array(points, dtype=float).reshape(-1, 2))
        if not len(scaled) or not np.isfinite(scaled).all():
            raise InputError("That stroke did not arrive whole. Please draw it again.")
        return np.clip(scaled, -1, 1)

    def write(self, scaled: Floats) -> list[list[float]]:
        """Scaled (points, 2) in the user's units, rounded to about a pixel so that scenes stay short."""
        decimals = np.ceil(-np.log10(self.scaling.rate(scaled) / 150)).astype(int).tolist()
        points = self.scaling.to_user(scaled).tolist()
        return [
            [round(x, i) + 0.0, round(y, j) + 0.0] for (x, y), (i, j) in zip(points, decimals, strict=True)
        ]

    def transform(self, paths: Any, before: Any, after: Any) -> list[list[list[float]]]:
        """Move and stretch paths so that the corners `before` land on the corners `after`."""
        old_low, old_high = self.scaling.to_scaled(before)
        new_low, new_high = self.scaling.to_scaled(after)
        size = old_high - old_low
        extended = np.abs(size) > 1e-9
        stretch = np.where(extended, new_high - new_low, 1) / np.where(extended, size, 1)
        return [self.write(new_low + (self.scaling.to_scaled(path) - old_low) * stretch) for path in paths]

    def transform_ends(self, ends: Any, before: Any, after: Any) -> list[list[float]]:
        """The same for a box's corners or a line's two ends. A number that hardly moves stays as it was."""
        [moved] = self.transform([ends], before, after)
        still = np.abs(self.scaling.to_scaled(moved) - self.scaling.to_scaled(ends)) < _TREMOR
        return [[x, y] for x, y in np.where(still, ends, moved).tolist()]

    def enclosure(self, names: Sequence[str], tool: str, path: Floats) -> dict[str, Any]:
        """The part of a region that was drawn with the box or the lasso."""
        if tool == "box":
            if np.abs(path[-1] - path[0]).min() < SHORTEST:
                raise InputError("A box needs width and height: drag from one corner to the opposite one.")
            return box(names, self.write(path[[0, -1]]))
        centred = path - path.mean(axis=0)
        if np.ptp(centred @ np.linalg.eigh(centred.T @ centred)[1][:, 0]) < SHORTEST:
            raise InputError("A lasso needs to enclose an area: draw a loop around it.")
        return {"polygon": self.write(resample(path, min(0.06, length(path) / 8), most=60))}

    def corners(self, names: Sequence[str], spans: Mapping[str, tuple[float, float]]) -> list[list[float]]:
        """The low and high corner, in the user's units, of the part of a box that is in view."""
        ends = self.scaling.to_user([[-1, -1], [1, 1]])
        for column, name in enumerate(names):
            ends[:, column] = np.clip(spans.get(name, ends[:, column]), *ends[:, column])
        return [[x, y] for x, y in ends.tolist()]


def box(names: Sequence[str], corners: list[list[float]]) -> dict[str, Any]:
    """A region from two opposite corners. With one name, their heights are ignored."""
    return {
        "box": {name: sorted(ends) for name, ends in zip(names, zip(*corners, strict=True), strict=False)}
    }


def moved_box(
    names: Sequence[str], stated: Mapping[str, Any], before: Any, after: Any
) -> dict[str, Any] | None:
    """The region of the spans `stated`, once the corners that are in view have gone from `before` to `after`.

    A side that was not moved stays as it was stated, which may be out of view or not at all.
    """
    spans = dict(stated)
    for name, old, new in zip(names, zip(*before, strict=True), zip(*after, strict=True), strict=False):
        if new != old:
            ends = zip(spans.get(name, old), old, new, strict=True)
            spans[name] = sorted(typed if now == was else now for typed, was, now in ends)
    return {"box": spans} if spans else None


def require_width(path: Floats) -> None:
    if abs(path[-1, 0] - path[0, 0]) < SHORTEST:
        raise InputError("A span needs some width: press, drag sideways across the plot, then let go.")


def length(path: Floats) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())


def resample(path: Floats, spacing: float, most: int = 120) -> Floats:
    """Evenly spaced points along a path (points, 2), ends included."""
    travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
    marks = np.linspace(0, travelled[-1], min(most, round(travelled[-1] / spacing) + 1))
    return np.column_stack([np.interp(marks, travelled, column) for column in path.T])


def smoothed(path: Floats, spacing: float) -> Floats:
    """The path resampled and smoothed with the kernel (¼, ½, ¼). Its ends stay where they are."""
    even = resample(path, spacing)
    even[1:-1] = (even[:-2] + 2 * even[1:-1] + even[2:]) / 4
    return even
