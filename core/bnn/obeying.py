"""How functions stand to a belief: cosines with its guide, effects of its push, and whether it holds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..arrays import Floats, Mask
from ..beliefs import holds
from ..beliefs.field import Demand, Field
from ..beliefs.push import push
from .functions import Functions
from .units import Units


@dataclass(frozen=True)
class Gauge:
    """Measures one belief, on points of its own. Each measure has a row for each draw."""

    field: Field
    units: Units
    output_span: float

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
        """f(push(x)) − f(x), in the output's units."""
        before, after = map(functions.values, self.moves)
        return np.asarray(after - before)

    def errors(self, functions: Functions) -> Floats:
        """The mean Err that λ multiplies, without smoothing."""
        if self.field.belief.form == "cosine":
            return holds.mean_error(self.demand, self.cosines(functions))
        return holds.mean_error(self.demand, self.effects(functions) / self.units.output.half_width)

    def holds(self, functions: Functions) -> Mask:
        if self.field.belief.form != "cosine":
            return holds.effects_hold(self.demand, self.effects(functions) / self.output_span)
        to_scaled = self.units.stretch * 2 / self.output_span if len(self.units.stretch) == 1 else 1
        return holds.holds(self.demand, self.field.area.share, self._gradients(functions) * to_scaled)

    @cached_property
    def _scaled(self) -> Demand:
        return self.field.demand(192 if len(self.units.stretch) == 1 else 576)

    def _gradients(self, functions: Functions) -> Floats:
        gradients = functions.gradient(self.units.ranges.to_user(self._scaled.points))
        return gradients * self.units.inputs.half_width.astype(np.float32)
