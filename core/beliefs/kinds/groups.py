"""`order`: one group is never below another. `same`: the function is the same for some groups.

With e the difference between two groups at one place:   order: min(e, 0)²        same: e²
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any

import numpy as np
import pydantic

from ...arrays import Floats, Mask
from ...errors import InputError, at, listed
from ...scene import AnyScene, Belief, Scene
from ...scene.fields import Cell, Name, Part
from ...scene.places import find_category, labels_of
from ...scene.schema import NetworkInput, indicator_name
from ...space import Space, Units
from ..direction_costs import EffectPenalty
from ..field import Field, penalty_points, region_field
from ..kind import STRAY, BeliefKind, Curves, Gauge, Lattice

# Each of two groups may stray.
_SAME_WITHIN = 2 * STRAY


class Keys(Part):
    by: Name = pydantic.Field(description="The category.")
    labels: Annotated[tuple[Cell, ...], pydantic.Field(min_length=2)]  # of an order, from the lowest


def _labels(belief: Belief, inputs: Any) -> tuple[NetworkInput, list[Any]]:
    keys = KINDS[0].own(belief)
    axis = find_category(inputs, keys.by)
    return axis, labels_of(axis, keys.labels)


def _relabelled(points: Floats, belief: Belief, scene: Scene) -> list[Floats]:
    """The points as each of the belief's groups."""
    axis, labels = _labels(belief, scene.inputs)
    own = np.isin(scene.features, list(axis.features))
    names = np.array(scene.features)
    return [np.where(own, 2.0 * (names == indicator_name(axis.name, each)) - 1, points) for each in labels]


def _places(field: Field, count: int) -> Floats:
    rim = field.area.boundary_points()
    return np.concatenate([field.area.spread(max(count - len(rim), 8), most_rows=count)[0], rim])


class GroupGauge(Gauge):
    def holds(self, curves: Curves) -> Mask:
        heights = np.array([self.heights(curves, points) for points in self._groups])
        if self.field.belief.type == "same":
            return np.asarray(np.ptp(heights, axis=0).max(axis=1) < _SAME_WITHIN)
        return np.asarray(np.diff(heights, axis=0).min(axis=(0, 2)) > -STRAY)

    @cached_property
    def _groups(self) -> list[Floats]:
        count = self.units.refined(128 if len(self.scene.inputs) <= 2 else 384)
        return _relabelled(_places(self.field, count), self.field.belief, self.scene)


class BetweenGroups(BeliefKind):
    own_keys = Keys
    about_values = True
    costs = (EffectPenalty(),)
    gauge = GroupGauge

    def __init__(self, name: str, label: str, *, level: bool) -> None:
        self.name = name
        self.label = label
        self.rank = 50 + level
        self._level = level

    def suits(self, scene: Scene) -> bool:
        return any(len(axis.categories or ()) > 1 for axis in scene.inputs)

    def check(self, belief: Belief, scene: Scene, place: str) -> None:
        with at(place):
            axis, labels = _labels(belief, scene.inputs)
            if len(set(labels)) < len(labels):
                raise InputError("a group cannot be compared with itself. Name each label once.")
            if axis.name in (belief.only or {}):
                raise InputError(f"its labels say whom it is about, so leave {axis.name} out of 'only'.")

    def firm_strength(self, belief: Belief, features: int) -> float:
        return 20_000.0 if self._level else 100_000.0

    def claim(self, belief: Belief, scene: AnyScene) -> str:
        axis, labels = _labels(belief, scene.inputs)
        if self._level:
            return f"is the same for {axis.name} {listed(labels, 8)}"
        highest, *lower = reversed(labels)
        return f"for {axis.name} {highest} is " + ", which is ".join(f"never below {each}" for each in lower)

    def test_in_words(self, belief: Belief, scene: Scene) -> str:
        if self._level:
            return f"differs between the groups by under {_SAME_WITHIN / 2:.0%} of the output's range"
        return super().test_in_words(belief, scene)

    def field(self, belief: Belief, space: Space, place: str) -> Field:
        """Its points are those of the first group."""
        axis, labels = _labels(belief, space.inputs)
        narrowed = belief.model_copy(update={"only": (belief.only or {}) | {axis.name: labels[0]}})
        return replace(region_field(narrowed, space, place), belief=belief)

    def rows(self, field: Field, scene: Scene, units: Units, most: int) -> Floats:
        pairs = len(self.own(field.belief).labels) - 1
        count = min(penalty_points(field.area, units), max(most // pairs, 8))
        groups = _relabelled(_places(field, count), field.belief, scene)
        steps = np.concatenate([np.hstack(pair) for pair in pairwise(map(units.from_scaled, groups))])
        strength = self.working_strength(field.belief, len(scene.features)) / units.output_stretch**2
        weights = np.full(len(steps), strength / len(groups[0]))
        return np.column_stack([steps, weights * (not self._level), weights * self._level])

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        numbers = {tuple(node): number for number, node in enumerate(lattice.nodes.tolist())}
        inside = lattice.nodes[field.area.contains(lattice.nodes)]
        for lower, higher in pairwise(_relabelled(inside, field.belief, scene)):
            for pair in zip(map(tuple, lower.tolist()), map(tuple, higher.tolist()), strict=True):
                if all(node in numbers for node in pair):
                    for sign in (1, -1) if self._level else (1,):
                        yield lattice.inequality([numbers[node] for node in pair], [sign, -sign])


KINDS = [
    BetweenGroups("order", "one group is never below another", level=False),
    BetweenGroups("same", "is the same for some groups", level=True),
]
