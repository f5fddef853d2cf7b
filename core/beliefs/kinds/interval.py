"""`interval`: at one place, the function lies between `low` and `high` with a stated probability.

The prior is multiplied by (1 + z²)^−η, where z is f's distance from the middle in half widths.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ...errors import InputError, at, quote
from ...regions import Area
from ...scene import AnyScene, Belief, Scene
from ...scene.schema import check_on_axis
from ...space import Space
from ...wording import number, rounded
from ..bounds import OPEN, Bounds, ValueKind, bounding, check_ends, ends_in_words, stated_bounds, usual_values
from ..cost import ExportedCost
from ..field import Field, area_field
from ..gauge import STRAY, Curves, Gauge
from ..lattice import Lattice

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
        where = belief.at or {}
        with at(f"{place}.at"):
            if set(where) != set(scene.names):
                raise InputError(
                    f"give a value for each input and no more: {', '.join(map(quote, scene.names))}."
                )
            for axis, (low, high) in zip(scene.inputs, scene.ranges, strict=True):
                check_on_axis([where[axis.name]], axis)
                if not low <= where[axis.name] <= high:
                    raise InputError(
                        f"{rounded(where[axis.name], 6)} lies outside the range of {quote(axis.name)}, "
                        f"{rounded(low, 6)} to {rounded(high, 6)}."
                    )
        with at(place):
            check_ends(belief, scene)

    def firm_strength(self, belief: Belief, features: int) -> float:
        return 1.0

    def starting_values(self, scene: Scene) -> dict[str, Any]:
        low, _, high = usual_values(scene)
        return {"low": low, "high": high, "probability": _USUAL_ODDS}

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        where = belief.at or {}
        places = [" ".join(filter(None, [a.name, number(where[a.name]), a.unit])) for a in scene.inputs]
        return f"at {' and '.join(places)} is {ends_in_words(belief, scene)}"

    def field(self, belief: Belief, space: Space, place: str) -> Field:
        point = [(belief.at or {})[name] for name in space.names]
        return area_field(belief, Area([], space.scaling.to_scaled([point])))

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
        nearest = np.linalg.norm(lattice.nodes - stated.points, axis=1).argmin(keepdims=True)
        return bounding(stated, np.array([STRAY / 4]), nearest, lattice)


KINDS = [Interval()]
