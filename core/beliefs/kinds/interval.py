"""`interval`: at one place, the function lies between `low` and `high` with a stated probability.

The prior is multiplied by (1 + z²)^−η, where z is f's distance from the middle in half widths.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ...errors import at
from ...regions import Area
from ...scene import AnyScene, Belief, Scene
from ...scene.places import features_at, place_in_words
from ...space import Space
from ..bounds import (
    Bounds,
    ValueKind,
    bound_inequalities,
    check_ends,
    ends_in_words,
    stated_bounds,
    usual_values,
)
from ..field import Field, area_field
from ..kind import OPEN, STRAY, Curves, ExportedCost, Gauge, Lattice

_USUAL_ODDS = 0.9
# For an interval of chances that reaches 0 or 1: where its middle is put, in log-odds from its other end.
_HALF_OPEN = 4.0
_SOURCE = '''def interval(layers, x, low, high):
    """The squared distance from an interval's middle, in half widths."""
    return (((2 * network(layers, x) - low - high) / (high - low)) ** 2).sum()'''


def _bounds(field: Field, scene: Scene) -> Bounds:
    return stated_bounds(field.belief, scene, field.area.spread(1, most_rows=1)[0])


class IntervalGauge(Gauge):
    def holds(self, curves: Curves) -> Mask:
        stated = _bounds(self.field, self.scene)
        values = self.heights(curves, stated.points)
        return np.asarray(np.all((values >= stated.low) & (values <= stated.high), axis=1))


class Interval(ValueKind):
    name = "interval"
    label = "an interval at one place"
    rank = 20
    needs = frozenset({"at", "low", "high", "probability"})
    takes = frozenset[str]()
    tilts_its_row = True
    is_its_bounds = True
    gauge = IntervalGauge

    def check(self, belief: Belief, scene: Scene, place: str) -> None:
        with at(place):
            check_ends(belief, scene)

    def firm_strength(self, belief: Belief, features: int) -> float:
        return 1.0

    def starting_values(self, scene: Scene) -> dict[str, Any]:
        low, _, high = usual_values(scene)
        return {"low": low, "high": high, "probability": _USUAL_ODDS}

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        return f"at {place_in_words(scene.inputs, belief.at or {})} is {ends_in_words(belief, scene)}"

    def field(self, belief: Belief, space: Space, place: str) -> Field:
        point = features_at(space.inputs, belief.at or {})
        return area_field(belief, Area([], space.scaling.to_scaled([point]), space.warp))

    def bounds(self, field: Field, scene: Scene, count: int) -> Bounds:
        return _bounds(field, scene)

    def walls(self, stated: Bounds, scene: Scene, strength: float) -> Bounds:
        """It has no wall: the tilt does it all."""
        width = 2 * _HALF_OPEN / scene.output_scaling.half_width
        low = np.where(stated.low <= -OPEN, stated.high - width, stated.low)
        high = np.where(stated.high >= OPEN, stated.low + width, stated.high)
        return Bounds(stated.points, low, high, np.zeros(1))

    def exported(self, belief: Belief, rows: Floats, inputs: int) -> ExportedCost:
        arrays = {"x": rows[:, :inputs], "low": rows[0, inputs], "high": rows[0, inputs + 1]}
        return ExportedCost("interval", _SOURCE, arrays)

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        stated = _bounds(field, scene)
        nodes, place = map(field.area.warp.forward, (lattice.nodes, stated.points))
        there = np.flatnonzero(np.abs(nodes - place).max(axis=1) < 1e-4)
        return bound_inequalities(stated, np.array([STRAY / 4]), there[:1], lattice)


KINDS = [Interval()]
