"""How functions stand to a belief: cosines with its guide, effects of its push, and whether it holds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Mask
from ..beliefs import holds, values
from ..beliefs.field import Demand, Field
from ..beliefs.push import push
from ..scene import Scene
from .functions import Functions
from .units import Units


@dataclass(frozen=True)
class Gauge:
    """Measures one belief, on points of its own. Each measure has a row for each draw."""

    field: Field
    units: Units
    scene: Scene

    @property
    def output_span(self) -> float:
        return 2 * float(self.scene.output_scaling.half_width[0])

    @cached_property
    def demand(self) -> Demand:
        """With its directions in the network's units, where angles are measured."""
        return replace(
            self._scaled, directions=self.field.turned(self._scaled.directions, self.units.stretch)
        )

    @cached_property
    def moves(self) -> tuple[Floats, Floats]:
        """The points and where they are pushed to, in the user's units."""
        pushed = push(self.field, self._scaled, self.units.stretch)
        return self.units.ranges.to_user(self._scaled.points), self.units.ranges.to_user(pushed)

    def cosines(self, functions: Functions) -> Floats:
        return holds.cosines(self.demand, self._gradients(functions))

    def effects(self, functions: Functions) -> Floats:
        """f(push(x)) − f(x), in the output's units or, on a log axis, as a log ratio."""
        before, after = (self.units.output.unbent(functions.values(points)) for points in self.moves)
        return np.asarray(after - before)

    def errors(self, functions: Functions) -> Floats:
        """The mean Err that λ multiplies, without smoothing."""
        if self.field.belief.form == "cosine":
            return holds.mean_error(self.demand, self.cosines(functions))
        return holds.mean_error(self.demand, self.effects(functions) / self.units.output.half_width)

    def holds(self, functions: Functions) -> Mask:
        belief = self.field.belief
        if belief.type in ("convex", "concave"):
            sign = 1 if belief.type == "convex" else -1
            sags = [values.sag(sign * self._heights(functions, line)) for line in self._lines]
            return np.asarray(np.max([np.zeros(len(functions)), *sags], axis=0) < values.STRAY)
        if not belief.guided:
            return values.within(self._bounds, belief.type, self._heights(functions, self._bounds.points))
        if belief.form != "cosine":
            return holds.effects_hold(self.demand, self.effects(functions) / self.output_span)
        to_scaled = self.units.stretch * 2 / self.output_span if len(self.units.stretch) == 1 else 1
        return holds.holds(self.demand, self.field.area.share, self._gradients(functions) * to_scaled)

    def _heights(self, functions: Functions, points: Floats) -> Floats:
        return self.scene.output_scaling.to_scaled(functions.values(self.units.ranges.to_user(points)))

    @cached_property
    def _bounds(self) -> values.Bounds:
        return values.bounds_of(self.field, self.scene, 128 if len(self.scene.inputs) == 1 else 512)

    @cached_property
    def _lines(self) -> list[Floats]:
        return values.lines_of(self.field, self.scene, 41 if len(self.scene.inputs) == 1 else 21, 9)

    @cached_property
    def _scaled(self) -> Demand:
        return self.field.demand(192 if len(self.units.stretch) == 1 else 576)

    def _gradients(self, functions: Functions) -> Floats:
        gradients = functions.gradient(self.units.ranges.to_user(self._scaled.points))
        return gradients * self.units.inputs.half_width.astype(np.float32)
