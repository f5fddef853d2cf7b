"""Whether draws visibly obey a belief. The tests use neither λ nor δ, and finer points than the penalty."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Protocol

from ..arrays import Floats, Mask
from ..scene import Scene
from ..units import Units
from .field import Field

# A draw visibly obeys if it strays by under 1% of the output's range, which is 2 long in scaled units.
STRAY = 0.02


class Curves(Protocol):
    """Draws of a function, in the user's units."""

    def __len__(self) -> int: ...

    def values(self, features: Floats) -> Floats:
        """(points, inputs) -> (draws, points)."""

    def gradient(self, features: Floats) -> Floats:
        """(points, inputs) -> (draws, points, inputs)."""


@dataclass(frozen=True)
class Gauge(ABC):
    """Measures one belief, on points of its own."""

    field: Field
    units: Units
    scene: Scene

    @abstractmethod
    def holds(self, curves: Curves) -> Mask:
        """For each draw, whether it visibly obeys."""

    def outvoted(self, posterior: Curves) -> bool:
        """Whether the rows have their way against the belief."""
        return bool(self.holds(posterior).mean() < 0.5)

    def breach(self, curves: Curves) -> float:
        """How badly the draws break it, on a scale of the kind's own."""
        return 1 - float(self.holds(curves).mean())

    def shared_breach(self, curves: Curves) -> float:
        """The largest share of draws that break it in one place and way, as far as the kind can tell."""
        return 1 - float(self.holds(curves).mean())

    def heights(self, curves: Curves, points: Floats) -> Floats:
        """The draws at points (points, inputs), as (draws, points). Both are in scaled units."""
        return self.scene.output_scaling.to_scaled(curves.values(self.units.ranges.to_user(points)))
