"""Between the user's units and scaled units, in which each range is [−1, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats


@dataclass(frozen=True)
class Scaling:
    """user = centre + half_width · scaled, along the last axis. On a log axis that gives log(user)."""

    centre: Floats
    half_width: Floats
    log: tuple[bool, ...] = (False,)

    @classmethod
    def of(cls, ranges: Sequence[tuple[float, float]], log: Sequence[bool] = (False,)) -> "Scaling":
        """From (low, high) for each axis, and whether each is a log axis."""
        low, high = _unbent(np.array(ranges, dtype=float).T, tuple(log))
        return cls((low + high) / 2, (high - low) / 2, tuple(log))

    def to_scaled(self, values: ArrayLike) -> Floats:
        """From the user's units. The shape stays (..., axes)."""
        return np.asarray((self.unbent(values) - self.centre) / self.half_width)

    def to_user(self, values: ArrayLike) -> Floats:
        """From scaled units. The shape stays (..., axes)."""
        straight = np.asarray(self.centre + self.half_width * np.asarray(values, dtype=float))
        return np.where(self.log, np.exp(np.minimum(straight, 700)), straight) if any(self.log) else straight

    def axis(self, index: int) -> "Scaling":
        """That of one axis alone."""
        return Scaling(self.centre[[index]], self.half_width[[index]], (self.log[index % len(self.log)],))

    def unbent(self, values: ArrayLike) -> Floats:
        """The values, or on a log axis their logarithms."""
        return _unbent(np.asarray(values, dtype=float), self.log)

    def rate(self, scaled: Floats) -> Floats:
        """The user's units in one scaled unit, at these places."""
        return np.asarray(self.half_width * np.where(self.log, self.to_user(scaled), 1))


def _unbent(values: Floats, log: tuple[bool, ...]) -> Floats:
    return np.where(log, np.log(np.maximum(values, 1e-300)), values) if any(log) else values
