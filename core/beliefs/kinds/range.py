"""`range`: over a region, the function stays above `low`, below `high`, or both.

Err = (how far f is outside)²
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ...errors import InputError, at
from ...scene import AnyScene, Belief, Scene
from ..bounds import (
    Bounds,
    ValueKind,
    bound_inequalities,
    check_ends,
    ends_in_words,
    stated_bounds,
    usual_values,
)
from ..field import Field
from ..kind import STRAY, Curves, Gauge, Lattice

# The wall starts this far inside the range, so that draws turn back about at its edge.
_MARGIN = 0.01


def _bounds(field: Field, scene: Scene, count: int) -> Bounds:
    rim = field.area.boundary_points()
    inside = field.area.spread(max(count - len(rim), 8), most_rows=512)[0]
    return stated_bounds(field.belief, scene, np.concatenate([inside, rim]))


class RangeGauge(Gauge):
    def holds(self, curves: Curves) -> Mask:
        values = self.heights(curves, self._stated.points)
        inside = (values >= self._stated.low - STRAY) & (values <= self._stated.high + STRAY)
        return np.asarray(inside.all(axis=1))

    @cached_property
    def _stated(self) -> Bounds:
        return _bounds(
            self.field, self.scene, self.units.refined(128 if len(self.scene.inputs) == 1 else 512)
        )


class Range(ValueKind):
    name = "range"
    label = "stays in a range"
    rank = 10
    takes = frozenset({"low", "high", "region", "only", "strength"})
    is_its_bounds = True
    gauge = RangeGauge

    def check_keys(self, belief: Belief) -> None:
        super().check_keys(belief)
        if belief.low is None and belief.high is None:
            raise InputError("a range needs 'low', 'high' or both.")

    def check(self, belief: Belief, scene: Scene, place: str) -> None:
        with at(place):
            check_ends(belief, scene)

    def firm_strength(self, belief: Belief, features: int) -> float:
        return 100_000.0 if features == 1 else 300_000.0

    def starting_values(self, scene: Scene) -> dict[str, Any]:
        low, _, high = usual_values(scene)
        return {"low": low, "high": high}

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        return f"stays {ends_in_words(belief, scene)}"

    def bounds(self, field: Field, scene: Scene, count: int) -> Bounds:
        return _bounds(field, scene, count)

    def walls(self, stated: Bounds, scene: Scene, strength: float) -> Bounds:
        margin = np.minimum(_MARGIN, (stated.high - stated.low) / 4)
        return replace(
            stated, low=stated.low + margin, high=stated.high - margin, weights=strength * stated.weights
        )

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        stated = self.bounds(field, scene, 256)
        inside = np.flatnonzero(field.area.contains(lattice.nodes))
        return bound_inequalities(stated, np.full(len(stated.low), STRAY / 4), inside, lattice)


KINDS = [Range()]
