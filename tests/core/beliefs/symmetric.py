"""A whole kind of belief, as a file in core/beliefs/kinds/ would have it:  f(centre − x) = f(centre + x)."""

from typing import Any

import numpy as np
import pydantic

from priorpad.core.arrays import Floats, Mask
from priorpad.core.beliefs.field import Field
from priorpad.core.beliefs.kind import STRAY, BeliefKind, Cost, Curves, ExportedCost, Gauge, Hinges, Subject
from priorpad.core.scene import AnyScene, Belief, Scene
from priorpad.core.scene.fields import Number, Part
from priorpad.core.space import Units

_SOURCE = """def gaps(layers, x, twin, weight):
    return (weight * (network(layers, x) - network(layers, twin)) ** 2).sum()"""


class Keys(Part):
    centre: Number = pydantic.Field(title="Centre", description="In the first input's units.")


def _pairs(field: Field, scene: Scene, count: int) -> tuple[Floats, Floats]:
    """Points of the region and their mirror images, in scaled units."""
    points = field.area.spread(count, most_rows=count)[0]
    centre = scene.input_scaling.to_scaled(Symmetric().own(field.belief).centre)[0]
    return points, np.column_stack([2 * centre - points[:, 0], points[:, 1:]])


class Gaps(Cost):
    """A row has a point, its twin and a weight, and costs weight · (f(point) − f(twin))²."""

    name = "gaps"

    def columns(self, inputs: int) -> int:
        return inputs + 1

    def hinges(self, x: Any, rest: Any, f: Subject) -> Hinges:
        return Hinges(f.value(x) - f.value(rest[:-1]), 0.0, 0.0, rest[-1])

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        return ExportedCost(self.name, _SOURCE, {"x": x, "twin": rest[:, :-1], "weight": rest[:, -1]})


class MirrorGauge(Gauge):
    def holds(self, curves: Curves) -> Mask:
        here, there = (self.heights(curves, side) for side in _pairs(self.field, self.scene, 128))
        return np.asarray(np.abs(here - there).max(axis=1) < STRAY)


class Symmetric(BeliefKind):
    name = "symmetric"
    label = "is symmetric"
    own_keys = Keys
    costs = (Gaps(),)
    gauge = MirrorGauge

    def firm_strength(self, belief: Belief, features: int) -> float:
        return 100_000.0

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        return f"is symmetric about {self.own(belief).centre:g}"

    def rows(self, field: Field, scene: Scene, units: Units, most: int) -> Floats:
        points, twins = map(units.from_scaled, _pairs(field, scene, 32))
        strength = self.working_strength(field.belief, len(scene.inputs)) / units.output_stretch**2
        return np.column_stack([points, twins, np.full(len(points), strength / len(points))])


KINDS = [Symmetric()]
