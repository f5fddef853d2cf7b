"""What a kind of belief defines. The kinds are in `kinds/`, one to a file.

A `BeliefKind` reduces a belief to a table of rows, such as a point with a direction and a weight. Its `Cost`
is the penalty that those rows subtract from the log density. The sampler is compiled once for all costs, so
an edit only changes numbers. Its `Gauge` tests whether draws visibly obey, with neither λ nor δ and on finer
points. On a `Lattice` it is a set of linear inequalities, by which conflicts are found before sampling.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from types import ModuleType
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError, quote, suggest
from ..scene import AnyScene, Belief, Scene
from ..scene.fields import Part, validate
from ..space import Space, Units
from ..wording import rounded
from .field import Field, region_field

# With odds, a belief whose firm penalty is E costs tilt · log(1 + E / ODDS_SCALE) instead.
ODDS_SCALE = 3.0
# Rows are summed in blocks of this many.
BLOCK = 64

# A draw visibly obeys if it strays by under 1% of the output's range, which is 2 long in scaled units.
STRAY = 0.02

OPEN = 1e6  # an end that bounds nothing

_COMMON_KEYS = {"type", "firm", "probability", "expert", "id", "enabled", "note"}


class Subject(NamedTuple):
    """A function in the model's units, and what else its costs depend on. Values may have draws in front."""

    xp: ModuleType  # jax.numpy in the sampler, NumPy outside it
    value: Callable[[Any], Any]  # (inputs, points) -> (..., points)
    gradient: Callable[[Any], Any]  # (inputs, points) -> (inputs, ..., points)
    inputs: int
    smoothing: Any
    tilts: Any  # by slot; that of slot 0 is 0
    widening: Any = 1.0  # above 1 every wall is softer, which must raise no cost


class Hinges(NamedTuple):
    """A cost as  Σ weight · (how far a value is outside its ends)²,  where each value is linear in f."""

    values: Any  # (..., hinges)
    low: Any  # each of these is one number, or (hinges,)
    high: Any
    weight: Any
    saturating: Any = False  # whether it is divided by ‖∇f‖² + δ² at its row's point, as a cosine is

    def excess(self, xp: ModuleType) -> Any:
        """How far each value is above its high end, or as a negative number below its low one."""
        return self.values - xp.clip(self.values, self.low, self.high)


class ExportedCost(NamedTuple):
    """A cost in exported code, where `network(layers, x)`, `gradient(layers, x)` and `xp` are at hand."""

    name: str
    source: str  # defines name(layers, **arrays)
    arrays: dict[str, Floats]
    needs_gradient: bool = False


class Cost(ABC):
    name: ClassVar[str]
    # Whether a row's cost depends on the rows beside it, so that each belief needs blocks of its own.
    reads_neighbours: ClassVar[bool] = False

    @abstractmethod
    def columns(self, inputs: int) -> int:
        """How many numbers a row has after its place."""

    @abstractmethod
    def hinges(self, x: Any, rest: Any, f: Subject) -> Hinges:
        """The penalty's terms. A row of zeros is padding, and has to cost nothing.

        Args:
            x: The rows' points in the model's units, (inputs, rows).
            rest: Their other numbers, (columns, rows).
            f: The function, draws of it, or the functions of a basis.
        """

    def __call__(self, x: Any, rest: Any, f: Subject) -> Any:
        """The sum of the `hinges`: a scalar, or (draws,)."""
        hinges = self.hinges(x, rest, f)
        return (hinges.weight * hinges.excess(f.xp) ** 2).sum(axis=-1) / f.widening**2

    @abstractmethod
    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        """The penalty as code.

        Args:
            x: The rows' points in the model's units, (rows, inputs).
            rest: Their other numbers, (rows, columns).
        """


def collapse_constant(column: Floats) -> Floats:
    """A column's first row if all rows are equal, which shortens exported code, or else the column."""
    return column[0] if (column == column[0]).all() else column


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
        """Whether each draw visibly obeys, as (draws,)."""

    def outvoted(self, posterior: Curves) -> bool:
        """Whether the posterior breaks the belief, as the rows outweigh its penalty."""
        return bool(self.holds(posterior).mean() < 0.5)

    def breach(self, curves: Curves) -> float:
        """How badly the draws break it, on a scale of the kind's own."""
        return 1 - float(self.holds(curves).mean())

    def shared_breach(self, curves: Curves) -> float:
        """The largest share of draws that break it in one place and way, as far as the kind can tell."""
        return 1 - float(self.holds(curves).mean())

    def heights(self, curves: Curves, points: Floats) -> Floats:
        """The draws' values in scaled units.

        Args:
            curves: The draws.
            points: Scaled, (points, features).

        Returns:
            Shape (draws, points).
        """
        return self.scene.output_scaling.to_scaled(curves.values(self.units.ranges.to_user(points)))


class Lattice:
    """A function as its values on a grid, on which beliefs are linear inequalities."""

    def __init__(self, ticks: list[Floats]) -> None:
        """`ticks` are the scaled places along each input."""
        self.ticks = ticks

    @cached_property
    def nodes(self) -> Floats:
        """The grid's scaled points, (nodes, features)."""
        return np.array(list(product(*self.ticks)))

    def lines(self, axis: int) -> Iterator[Floats]:
        """The numbers of the nodes on each line along an input."""
        before = math.prod(len(each) for each in self.ticks[:axis])
        numbers = np.arange(len(self.nodes)).reshape(before, len(self.ticks[axis]), -1)
        yield from numbers.swapaxes(1, 2).reshape(-1, len(self.ticks[axis]))

    def inequality(self, nodes: Sequence[int], factors: Sequence[float], limit: float = 0.0) -> Floats:
        """The constraint  Σ factor · f(node) ≤ limit,  with f in scaled units.

        Args:
            nodes: Their indices.
            factors: One for each.
            limit: The right-hand side.

        Returns:
            The row (a, b) of a · f ≤ b, with the shape (all nodes + 1,).
        """
        row = np.zeros(len(self.nodes) + 1)
        row[[*nodes, -1]] = [*factors, limit]
        return row


class BeliefKind(ABC):
    name: str  # a belief's `type` in a scene
    label: str  # in the page's list of kinds
    rank: int = 100  # its place in that list

    # Of the keys that `Belief` declares, those that it must have and those that it may.
    needs: ClassVar[frozenset[str]] = frozenset()
    takes: ClassVar[frozenset[str]] = frozenset({"region", "only", "strength"})
    own_keys: ClassVar[type[Part]] = Part  # any others; the page has a field for each number among them

    about_values: ClassVar[bool] = False  # so that it says nothing about another output
    tilts_its_row: ClassVar[bool] = False  # with odds, its one row carries the tilt in its last column
    is_its_bounds: ClassVar[bool] = False  # its inequalities are bounds that say all that it does
    costs: ClassVar[tuple[Cost, ...]]  # all that it can use
    gauge: ClassVar[type[Gauge]]

    def check_keys(self, belief: Belief) -> None:
        """Raises InputError unless the belief has this kind's keys, with values that make sense together."""
        known = [*Belief.model_fields, *self.own_keys.model_fields]
        for key in (belief.model_extra or {}).keys() - set(known):
            raise InputError(f"unknown key {quote(key)}. {suggest(key, known)}")
        given = {key for key, field in Belief.model_fields.items() if getattr(belief, key) != field.default}
        if missing := self.needs - given:
            raise InputError(f"a belief of type {self.name!r} needs {min(missing)!r}.")
        if extra := given - self.needs - self.takes - _COMMON_KEYS:
            raise InputError(f"a belief of type {self.name!r} takes no {min(extra)!r}.")
        if belief.strength is not None and belief.probability is not None:
            raise InputError("give a strength or a probability, not both: the probability sets the strength.")
        if belief.firm and belief.probability is not None:
            raise InputError("a belief is firm or has a probability, not both.")
        if belief.low is not None and belief.high is not None and not belief.low < belief.high:
            raise InputError(
                f"from {rounded(belief.low, 6)} to {rounded(belief.high, 6)} has no width, so no function "
                "could fall in it. Put the low end below the high end."
            )
        self.own(belief)

    def own(self, belief: Belief) -> Any:
        """The belief's own keys, as an instance of `own_keys`. An empty one counts as not given."""
        given = {key: value for key, value in (belief.model_extra or {}).items() if value is not None}
        return validate(self.own_keys, given)

    def check(self, belief: Belief, scene: Scene, place: str) -> None:  # noqa: B027 (most need none)
        """Raises InputError where it does not suit a scene's resolved axes. `place` begins the message."""

    def suits(self, scene: Scene) -> bool:
        """Whether the page offers it for this scene."""
        return True

    @abstractmethod
    def firm_strength(self, belief: Belief, features: int) -> float:
        """The default λ, at which nearly all draws visibly obey."""

    def working_strength(self, belief: Belief, features: int) -> float:
        """A belief with odds is measured at its firm strength, and its tilt says how much that counts."""
        return self.firm_strength(belief, features) if belief.strength is None else belief.strength

    def imposed_as(self, belief: Belief, scene: Scene) -> Belief:
        """The belief whose penalty the scene's model takes for this one."""
        return belief

    def stiffened(self, belief: Belief, features: int, factor: float) -> Belief:
        """The belief with its strength multiplied by `factor`, for a firm one that the rows outweigh."""
        return belief.model_copy(update={"strength": factor * self.working_strength(belief, features)})

    def starting_values(self, scene: Scene) -> dict[str, Any]:
        """Defaults for its keys, where a form or a gesture gives none."""
        return {}

    def subject(self, scene: AnyScene) -> str:
        """What it is about, as the start of a sentence."""
        return scene.subject

    @abstractmethod
    def claim(self, belief: Belief, scene: AnyScene) -> str:
        """The sentence's verb and object, such as "rises with dose"."""

    def test_in_words(self, belief: Belief, scene: Scene) -> str:
        """The end of "A draw holds if it"."""
        return "strays by under 1% of the output's range"

    def field(self, belief: Belief, space: Space, place: str) -> Field:
        """Where the belief applies, and what it asks there.

        Args:
            belief: Resolved.
            space: The scene's axes and rows.
            place: Its key in the scene, which begins the message of any InputError.
        """
        return region_field(belief, space, place)

    def cost(self, belief: Belief) -> Cost:
        """The one of `costs` that this belief uses."""
        return self.costs[0]

    @abstractmethod
    def rows(self, field: Field, scene: Scene, units: Units, most: int) -> Floats:
        """The table that its `cost` takes.

        Args:
            field: As `field` gave it.
            scene: Resolved.
            units: The model's.
            most: The number of rows that it should not exceed.

        Returns:
            Shape (rows, features + the cost's columns), in the model's units.
        """

    def exported(self, belief: Belief, rows: Floats, inputs: int) -> ExportedCost:
        """Its cost as code.

        Args:
            belief: Resolved.
            rows: As `rows` gave them.
            inputs: The number of features.
        """
        return self.cost(belief).exported(rows[:, :inputs], rows[:, inputs:])

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        """Rows of `lattice.inequality` that the belief implies. It may leave any out."""
        return iter(())
