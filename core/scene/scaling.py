"""Between the user's units and scaled units, in which each range is [−1, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats


@dataclass(frozen=True)
class Scaling:
    """user = centre + half_width · scaled, along the last axis. On a log axis that gives log(user).

    A log axis that holds 0 goes on along its tangent below b = `linear_below`:  log b + user / b − 1.
    """

    centre: Floats
    half_width: Floats
    log: tuple[bool, ...] = (False,)
    linear_below: tuple[float, ...] = (0.0,)

    @classmethod
    def of(
        cls,
        ranges: Sequence[tuple[float, float]],
        log: Sequence[bool] = (False,),
        linear_below: Sequence[float] = (0.0,),
    ) -> "Scaling":
        """From (low, high) for each axis, whether each is a log axis, and where it breaks or else 0."""
        unit = cls(np.zeros(1), np.ones(1), tuple(log), tuple(linear_below))
        low, high = unit.unbent(np.array(ranges, dtype=float).T)
        return replace(unit, centre=(low + high) / 2, half_width=(high - low) / 2)

    def to_scaled(self, values: ArrayLike) -> Floats:
        """From the user's units. The shape stays (..., axes)."""
        return np.asarray((self.unbent(values) - self.centre) / self.half_width)

    def to_user(self, values: ArrayLike) -> Floats:
        """From scaled units. The shape stays (..., axes)."""
        straight = np.asarray(self.centre + self.half_width * np.asarray(values, dtype=float))
        if not any(self.log):
            return straight
        bent = np.exp(np.minimum(straight, 700))
        if any(self.linear_below):
            # Rounded, so that the axis's end comes back as 0 itself.
            tangent = self._breaks * np.round(straight - np.log(self._breaks) + 1, 12) + 0.0
            bent = np.where(bent < self.linear_below, tangent, bent)
        return np.where(self.log, bent, straight)

    def axis(self, index: int) -> "Scaling":
        """That of one axis alone."""
        log = self.log[index % len(self.log)]
        linear_below = self.linear_below[index % len(self.linear_below)]
        return Scaling(self.centre[[index]], self.half_width[[index]], (log,), (linear_below,))

    def unbent(self, values: ArrayLike) -> Floats:
        """The values, or on a log axis their logarithms."""
        given = np.asarray(values, dtype=float)
        if not any(self.log):
            return given
        logarithms = np.log(np.maximum(given, self._breaks))
        if any(self.linear_below):
            below = np.where(np.greater(self.linear_below, 0), np.minimum(given - self._breaks, 0), 0)
            logarithms = logarithms + below / self._breaks
        return np.where(self.log, logarithms, given)

    def rate(self, scaled: Floats) -> Floats:
        """The user's units in one scaled unit, at these places."""
        bent = np.maximum(self.to_user(scaled), self.linear_below)
        return np.asarray(self.half_width * np.where(self.log, bent, 1))

    @property
    def _breaks(self) -> Floats:
        return np.maximum(self.linear_below, 1e-300)
