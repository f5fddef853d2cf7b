"""What every kind of belief has to say about itself. The kinds are in `kinds/`, one to a file."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

from ..arrays import Floats
from ..errors import InputError, quote, suggest
from ..scene import AnyScene, Belief, Scene
from ..scene.fields import Part
from ..scene.validate import validate
from ..space import Space
from ..units import Units
from ..wording import rounded
from .cost import Cost, ExportedCost
from .field import Field, region_field
from .gauge import Gauge
from .lattice import Lattice

_OF_EVERY_KIND = {"type", "firm", "probability", "expert", "id", "enabled", "note"}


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
        if extra := given - self.needs - self.takes - _OF_EVERY_KIND:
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

    def stiffened(self, belief: Belief, features: int, factor: float) -> Belief:
        """A firm belief that the rows have outvoted, with this many times the say."""
        return belief.model_copy(update={"strength": factor * self.working_strength(belief, features)})

    def starting_values(self, scene: Scene) -> dict[str, Any]:
        """For its keys, where a form or a gesture gives none."""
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
        """Where it applies, in scaled inputs."""
        return region_field(belief, space, place)

    def cost(self, belief: Belief) -> Cost:
        """The one of `costs` that this belief uses."""
        return self.costs[0]

    @abstractmethod
    def rows(self, field: Field, scene: Scene, units: Units, most: int) -> Floats:
        """Its cost's table, as (rows, inputs + columns) in the model's units, with up to `most` rows."""

    def exported(self, belief: Belief, rows: Floats, inputs: int) -> ExportedCost:
        """Its cost as code, from the table that `rows` gave."""
        return self.cost(belief).exported(rows[:, :inputs], rows[:, inputs:])

    def inequalities(self, field: Field, scene: Scene, lattice: Lattice) -> Iterator[Floats]:
        """What it implies on a grid, so that conflicts are found before sampling. It may leave any out."""
        return iter(())
