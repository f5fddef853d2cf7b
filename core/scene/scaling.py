"""Between the user's units and scaled units, in which each range is [−1, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats


@dataclass(frozen=True)
class Scaling:
    """user = centre + half_width · scaled, along the last axis."""

    centre: Floats
    half_width: Floats

    @classmethod
    def of(cls, ranges: Sequence[tuple[float, float]]) -> "Scaling":
        low, high = np.array(ranges, dtype=float).T
        return cls((low + high) / 2, (high - low) / 2)

    def to_scaled(self, values: ArrayLike) -> Floats:
        return np.asarray((np.asarray(values, dtype=float) - self.centre) / self.half_width)

    def to_user(self, values: ArrayLike) -> Floats:
        return np.asarray(self.centre + self.half_width * np.asarray(values, dtype=float))
