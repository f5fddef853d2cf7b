"""Between the user's units and scaled units, in which each range is [−1, 1]."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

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
        """The scaling that maps each range to [−1, 1].

        Args:
            ranges: (low, high) for each axis, in the user's units.
            log: Whether each is a log axis. One entry serves for all.
            linear_below: Where each log axis turns linear, or 0.
        """
        return _of(tuple((low, high) for low, high in ranges), tuple(log), tuple(linear_below))

    def to_scaled(self, values: ArrayLike) -> Floats:
        """Values (..., axes) from the user's units to scaled ones."""
        return np.asarray((self.log_transformed(values) - self.centre) / self.half_width)

    def to_user(self, values: ArrayLike) -> Floats:
        """Values (..., axes) from scaled units to the user's."""
        straight = np.asarray(self.half_width * np.asarray(values, dtype=float))
        straight += self.centre
        if not any(self.log):
            return straight
        bent = np.exp(np.minimum(straight, 700))
        if any(self.linear_below):
            # Rounded, so that the axis's end comes back as 0 itself.
            tangent = self._breaks * np.round(straight - np.log(self._breaks) + 1, 12) + 0.0
            bent = np.where(bent < self.linear_below, tangent, bent)
        return np.where(self.log, bent, straight)

    def axis(self, index: int) -> "Scaling":
        """The scaling of one axis alone."""
        log = self.log[index % len(self.log)]
        linear_below = self.linear_below[index % len(self.linear_below)]
        return Scaling(self.centre[[index]], self.half_width[[index]], (log,), (linear_below,))

    def log_transformed(self, values: ArrayLike) -> Floats:
        """The values (..., axes) in the user's units, or on a log axis their logarithms."""
        given = np.asarray(values, dtype=float)
        if not any(self.log):
            return given
        logarithms = np.log(np.maximum(given, self._breaks))
        if any(self.linear_below):
            below = np.where(np.greater(self.linear_below, 0), np.minimum(given - self._breaks, 0), 0)
            logarithms = logarithms + below / self._breaks
        return np.where(self.log, logarithms, given)

    def rate(self, scaled: Floats) -> Floats:
        """The derivative d user / d scaled at scaled points (..., axes), in the same shape."""
        bent = np.maximum(self.to_user(scaled), self.linear_below)
        return np.asarray(self.half_width * np.where(self.log, bent, 1))

    @property
    def _breaks(self) -> Floats:
        return np.maximum(self.linear_below, 1e-300)


@lru_cache(256)  # a run asks for its scene's thousands of times
def _of(
    ranges: tuple[tuple[float, float], ...], log: tuple[bool, ...], linear_below: tuple[float, ...]
) -> Scaling:
    unit = Scaling(np.zeros(1), np.ones(1), log, linear_below)
    low, high = unit.log_transformed(np.array(ranges, dtype=float).T)
    scaling = replace(unit, centre=(low + high) / 2, half_width=(high - low) / 2)
    scaling.centre.flags.writeable = scaling.half_width.flags.writeable = False
    return scaling
