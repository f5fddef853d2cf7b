"""What a question can be about: a number that each draw of the function has."""

from typing import NamedTuple, TypeAlias

Place: TypeAlias = tuple[float, ...]  # a number for each feature. As a quantity, the function's value there


class Difference(NamedTuple):
    """The function at one place, less that at another."""

    first: Place
    second: Place


class Ratio(NamedTuple):
    first: Place
    second: Place


class Crossing(NamedTuple):
    """The lowest value in an input's range at which the function passes a level."""

    axis: int
    level: float
    start: Place  # that input's low end, and where any other is held
    baseline: Place | None = None  # where the level is counted from the function's value, and not from 0


class EffectiveDose(NamedTuple):
    """Where the function has first made a share of its change across an input's range."""

    axis: int
    share: float
    start: Place


class Extreme(NamedTuple):
    """The value in an input's range at which the function is highest, or lowest."""

    axis: int
    is_highest: bool
    start: Place


class Parameter(NamedTuple):
    name: str


AlongAnInput: TypeAlias = Crossing | EffectiveDose | Extreme  # whose `axis` counts among the features
About: TypeAlias = Place | Difference | Ratio | AlongAnInput | Parameter


class Question(NamedTuple):
    """With neither bound it asks for quantiles. A bound is a value, or the function at another place."""

    about: About
    low: float | Place | None = None
    high: float | Place | None = None
    subjects: list[int] | None = None  # whom it is about, by column, if not the typical one


def is_a_value(about: About) -> bool:
    """Whether it is the function at one place."""
    return type(about) is tuple


def places_of(about: About) -> list[Place]:
    if isinstance(about, AlongAnInput):
        return [about.start, *filter(None, [getattr(about, "baseline", None)])]
    if isinstance(about, Difference | Ratio):
        return [about.first, about.second]
    return [] if isinstance(about, Parameter) else [about]
