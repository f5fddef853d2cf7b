"""Between parameters in the user's units and scaled units, in which the prior's support is [−1, 1].

A prior with long tails spans so much that its bulk would be lost to rounding. Its axis is bent:

    θ = origin + knee · sinh(centre + half_width · scaled)

That is linear within `knee` of `origin`, and logarithmic beyond.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Floats, Mask
from ..scene import Scaling
from ..scene.parameters import Parameter

# A support of more interquartile ranges than this is bent.
_LONGEST = 500


class ScalingArrays(NamedTuple):
    """What compiled code takes. A straight axis has a knee of 0, and None says that all are straight."""

    centre: Floats
    half_width: Floats
    origin: Floats | None
    knee: Floats | None
    whole: Mask | None  # the axes that are rounded, if there are any

    def to_user(self, points: Any, xp: ModuleType) -> Any:
        """From scaled (…, parameters). `xp` is NumPy or JAX's."""
        straight = self.centre + self.half_width * points
        if self.whole is not None:
            straight = xp.where(self.whole, xp.round(straight), straight)
        if self.knee is None:
            return straight
        bent = self.knee > 0
        return xp.where(bent, self.origin + self.knee * xp.sinh(xp.where(bent, straight, 0)), straight)


@dataclass(frozen=True)
class ParameterScaling(Scaling):
    """A `Scaling` whose axes may be bent. Each field is (parameters,)."""

    origin: Floats | None = None
    knee: Floats | None = None
    whole: Mask | None = None

    @classmethod
    def for_priors(cls, parameters: Sequence[Parameter]) -> "ParameterScaling":
        """The one that puts each prior's support on [−1, 1]."""
        origin, knee = np.array([_bend(parameter) for parameter in parameters]).T
        bend = {"origin": origin, "knee": knee} if knee.any() else {}
        spans = np.array([parameter.span() for parameter in parameters])
        # Unbending needs neither a centre nor a width, so any will do here.
        low, high = cls(origin, knee, **bend).unbent(spans.T)
        whole = np.array([parameter.is_discrete for parameter in parameters])
        return cls((low + high) / 2, (high - low) / 2, **bend, whole=whole if whole.any() else None)

    @property
    def arrays(self) -> ScalingArrays:
        return ScalingArrays(self.centre, self.half_width, self.origin, self.knee, self.whole)

    def to_user(self, values: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):  # far outside the support
            return np.asarray(self.arrays.to_user(np.asarray(values, dtype=float), np))

    def unbent(self, values: ArrayLike) -> Floats:
        """asinh((θ − origin) / knee) on the bent axes, and θ itself on the others."""
        values = np.asarray(values, dtype=float)
        if self.knee is None or self.origin is None:
            return values
        bent = self.knee > 0
        return np.where(bent, np.arcsinh((values - self.origin) / np.where(bent, self.knee, 1)), values)

    def axis(self, index: int) -> "ParameterScaling":
        """That of one parameter alone."""
        parts: list[Any] = [None if part is None else part[[index]] for part in self.arrays]
        centre, half_width, origin, knee, whole = parts
        return ParameterScaling(centre, half_width, origin=origin, knee=knee, whole=whole)

    def rate(self, scaled: Floats) -> Floats:
        """dθ / d scaled on each axis, as (…, parameters). Their product turns one density into the other."""
        if self.knee is None or self.origin is None:
            return np.broadcast_to(self.half_width, np.broadcast_shapes(np.shape(scaled), self.centre.shape))
        stretch = np.hypot(self.knee, self.to_user(scaled) - self.origin)
        return np.asarray(self.half_width * np.where(self.knee > 0, stretch, 1))


def _bend(parameter: Parameter) -> tuple[float, float]:
    """The origin and the knee: at an end of the support that the bulk lies against, or else at the median."""
    if parameter.distribution is None or parameter.is_discrete:
        return 0.0, 0.0
    frozen = parameter.distribution.frozen
    low, high = parameter.span()
    least, lower, median, upper, most = frozen.ppf([0.01, 0.25, 0.5, 0.75, 0.99])
    breadth = upper - lower
    if high - low <= _LONGEST * breadth:
        return 0.0, 0.0
    for end, near in [(low, least), (high, most)]:
        if abs(median - end) < 2 * breadth:
            return end, max(abs(near - end), 1e-6 * breadth, 1e-12 * abs(end), 1e-100)
    return median, max(breadth / 2, 1e-100)
