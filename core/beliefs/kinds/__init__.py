"""The kinds of belief. Each module here lists its own in `KINDS`, and is found by that."""

from collections.abc import Sequence
from importlib import import_module
from pkgutil import iter_modules

from ...errors import InputError, at, quote, suggest
from ...scene import Belief
from ...space import Space
from ..field import Field, folded
from ..kind import BeliefKind, Cost

_FOUND: list[BeliefKind] = [
    kind for module in iter_modules(__path__) for kind in import_module(f"{__name__}.{module.name}").KINDS
]
KINDS = {kind.name: kind for kind in sorted(_FOUND, key=lambda kind: kind.rank)}
COSTS: dict[str, Cost] = {cost.name: cost for kind in KINDS.values() for cost in kind.costs}


def kind_of(belief: Belief) -> BeliefKind:
    return KINDS[belief.type]


def check_kinds(beliefs: Sequence[Belief]) -> None:
    """Raises InputError unless each is of a known kind, and has that kind's keys."""
    for index, belief in enumerate(beliefs):
        if belief.type not in KINDS:
            cause = f"{quote(belief.type)} is not available. {suggest(belief.type, KINDS)}"
            raise InputError(f"beliefs[{index}].type: {cause}")
        with at(f"beliefs[{index}]"):
            kind_of(belief).check_keys(belief)


def firm_strength(belief: Belief, features: int) -> float:
    """The default λ in a scene with so many features."""
    return kind_of(belief).firm_strength(belief, features)


def field_of(belief: Belief, space: Space, place: str) -> Field:
    """Where a belief applies, or an InputError that says what is wrong with its guide or region."""
    return folded(kind_of(belief).field(belief, space, place), space.periods)
