"""What the beliefs about values share: the function lies between two values at some points."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..likelihoods import likelihood_of
from ..scene import AnyScene, Belief, Scene
from ..scene.schema import check_on_axis
from ..space import Units
from ..wording import number
from .field import Field, penalty_points
from .kind import OPEN, BeliefKind, Cost, ExportedCost, Hinges, Lattice, Subject, collapse_constant

_SOURCE = '''def values(layers, x, low, high, weight):
    """The function stays between two values."""
    f = network(layers, x)
    return (weight * (xp.maximum(f - high, 0) + xp.maximum(low - f, 0)) ** 2).sum()'''


@dataclass(frozen=True)
class Bounds:
    """f lies between `low` and `high` at `points`, all in scaled units."""

    points: Floats  # (n, inputs)
    low: Floats
    high: Floats
    weights: Floats  # summing to 1


class BoundsPenalty(Cost):
    """A row has low, high, a weight and a slot, and with z its distance from the middle in half widths costs

    weight · (how far f is outside)² + tilt[slot] · log(1 + z²)
    """

    name = "values"

    def columns(self, inputs: int) -> int:
        return 4

    def hinges(self, x: Any, rest: Any, f: Subject) -> Hinges:
        return Hinges(f.value(x), *rest[:3])

    def __call__(self, x: Any, rest: Any, f: Subject) -> Any:
        xp = f.xp
        hinges = self.hinges(x, rest, f)
        low, high, weight, slot = rest
        distance = (2 * hinges.values - low - high) / xp.where(slot > 0, high - low, 1)
        each = weight * hinges.excess(xp) ** 2 / f.widening**2 + f.tilts[slot.astype(int)] * xp.log1p(
            distance**2
        )
        return each.sum(axis=-1)

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        low, high, weight, _ = map(collapse_constant, rest.T)
        return ExportedCost(self.name, _SOURCE, {"x": x, "low": low, "high": high, "weight": weight})


class ValueKind(BeliefKind):
    about_values = True
    costs = (BoundsPenalty(),)

    @abstractmethod
    def bounds(self, field: Field, scene: Scene, count: int) -> Bounds:
        """The bounds that the belief states, on about `count` points."""

    @abstractmethod
    def walls(self, stated: Bounds, scene: Scene, strength: float) -> Bounds:
        """The bounds at which the penalty begins.

        Args:
            stated: As `bounds` gave them, with their points on the warped axes.
            scene: Resolved.
            strength: λ.

        Returns:
            Bounds whose weights multiply each point's squared excess.
        """

    def rows(self, field: Field, scene: Scene, units: Units, most: int) -> Floats:
        inputs = len(units.stretch)
        # Eight fewer points leave room for the intervals in the same block.
        count = penalty_points(field.area, units) - 8
        strength = self.working_strength(field.belief, inputs)
        stated = self.bounds(field, scene, count)
        walls = self.walls(replace(stated, points=units.warp.forward(stated.points)), scene, strength)
        ends = units.from_scaled_output(np.column_stack([walls.low, walls.high]))
        weights = walls.weights / units.output_stretch**2
        return np.column_stack([units.from_scaled(stated.points), ends, weights, np.zeros(len(weights))])


def stated_bounds(belief: Belief, scene: Scene, points: Floats) -> Bounds:
    """The belief's `low` and `high` at each of the scaled points (points, features)."""
    low = -OPEN if belief.low is None else scaled_values([belief.low], scene)[0]
    high = OPEN if belief.high is None else scaled_values([belief.high], scene)[0]
    return Bounds(points, *(np.full(len(points), value) for value in (low, high, 1 / len(points))))


def scaled_values(values: Any, scene: Scene) -> Floats:
    """Stated values, such as chances, in scaled units. A chance of 0 or 1 and a rate of 0 give ±OPEN."""
    scaled = scene.output_scaling.to_scaled(likelihood_of(scene).link(values))
    return np.clip(np.where(scene.models_logarithm & np.equal(values, 0), -OPEN, scaled), -OPEN, OPEN)


def bound_inequalities(bounds: Bounds, slack: Floats, nodes: Floats, lattice: Lattice) -> Iterator[Floats]:
    """Inequalities that give some nodes the bounds of their nearest points.

    Args:
        bounds: The stated ones.
        slack: By how much each point's are widened, (points,) in scaled units.
        nodes: Indices into the lattice.
        lattice: The grid.
    """
    for node in nodes.tolist():
        point = np.linalg.norm(lattice.nodes[node] - bounds.points, axis=1).argmin()
        for sign, end in ((1, bounds.high[point]), (-1, bounds.low[point])):
            if abs(end) < OPEN:
                yield lattice.inequality([node], [sign], sign * end + slack[point])


def check_values(values: list[float], scene: Scene) -> None:
    """Raises InputError for stated values that the output cannot have."""
    if scene.link == "log" and (lowest := min(values, default=1)) <= 0:
        raise InputError(f"for a count, values are rates above zero, and {number(lowest)} is none.")
    check_on_axis(values, scene.output)
    if scene.predicts_chance:
        if outside := [value for value in values if not 0 <= value <= 1]:
            raise InputError(
                f"for {scene.output.type}, values are chances from 0 to 1, and {number(outside[0])} is none."
            )
    elif np.any(np.abs(scaled_values(values, scene)) > 100):
        raise InputError("its values lie far outside the output's range. Check the range and the units.")


def check_ends(belief: Belief, scene: Scene) -> None:
    """Raises InputError unless a belief's `low` and `high` are possible, leave room and bound something."""
    ends = [end for end in (belief.low, belief.high) if end is not None]
    if scene.link == "log" and belief.low == 0 and belief.high is not None:
        ends = ends[1:]  # an open end, as a chance of 0 is
    check_values(ends, scene)
    if scene.predicts_chance:
        if not any(0 < end < 1 for end in ends):
            raise InputError("a chance always lies strictly between 0 and 1. Give one end that does too.")
    elif len(ends) == 2 and np.ptp(scaled_values(ends, scene)) < 2e-3:
        raise InputError(
            "it is narrower than a thousandth of the output's range. Widen it, or narrow the range."
        )


def usual_values(scene: Scene) -> list[float]:
    """A low, a middle and a high value to state, around the middle of the output's range."""
    if scene.predicts_chance:
        return [0.25, 0.5, 0.75]
    return [float(f"{value:.3g}") for value in scene.output_scaling.to_user([-0.4, 0, 0.4])]


def unit_in_words(scene: AnyScene) -> str:
    """The unit of stated values with a space before it, or ""."""
    if isinstance(scene, Scene) and scene.output.unit and not scene.predicts_chance:
        return f" {scene.output.unit}"
    return ""


def ends_in_words(belief: Belief, scene: AnyScene) -> str:
    if belief.low is None:
        return f"below {number(belief.high or 0)}{unit_in_words(scene)}"
    if belief.high is None:
        return f"above {number(belief.low)}{unit_in_words(scene)}"
    return f"between {number(belief.low)} and {number(belief.high)}{unit_in_words(scene)}"
