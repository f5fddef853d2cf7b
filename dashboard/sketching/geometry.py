"""The pad's coordinates: its axes, and tidy versions of what a hand drew on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.errors import InputError
from priorpad.core.scene import Scaling, Scene

from ..figures.curves import CHANCE_RANGE


@dataclass(frozen=True)
class Sheet:
    """The two axes that are drawn on. Distances on it are in scaled units: each axis is 2 long."""

    scaling: Scaling

    @classmethod
    def of(cls, scene: Scene) -> "Sheet":
        vertical = CHANCE_RANGE if scene.classifies else scene.output_range
        return cls(Scaling.of([*scene.ranges, vertical][:2]))

    def read(self, points: Any) -> Floats:
        """The browser's points, scaled and kept on the sheet."""
        scaled = self.scaling.to_scaled(np.array(points, dtype=float).reshape(-1, 2))
        if not len(scaled) or not np.isfinite(scaled).all():
            raise InputError("That stroke did not arrive whole. Please draw it again.")
        return np.clip(scaled, -1, 1)

    def write(self, scaled: Floats) -> list[list[float]]:
        """In the user's units, rounded to about a pixel so that scenes stay short and readable."""
        decimals = [int(places) for places in np.ceil(-np.log10(self.scaling.half_width / 150))]
        points = self.scaling.to_user(scaled).tolist()
        return [[round(x, decimals[0]) + 0.0, round(y, decimals[1]) + 0.0] for x, y in points]


def length(path: Floats) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())


def resample(path: Floats, spacing: float, most: int = 120) -> Floats:
    """Evenly spaced points along a path, ends included."""
    travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
    marks = np.linspace(0, travelled[-1], min(most, round(travelled[-1] / spacing) + 1))
    return np.column_stack([np.interp(marks, travelled, column) for column in path.T])


def steadied(path: Floats, spacing: float) -> Floats:
    """Resampled, with the hand's tremor averaged out and the ends left where they are."""
    even = resample(path, spacing)
    even[1:-1] = (even[:-2] + 2 * even[1:-1] + even[2:]) / 4
    return even
