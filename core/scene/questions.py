"""Questions to a prior in the expert's words: "response at 200", or "response at 200 above 60"."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError, quote, suggest
from ..tables import Column
from ..tables.cells import as_dates
from ..tables.numbers import read_number
from ..wording import rounded
from .schema import NetworkInput, Scene, check_on_axis

Place: TypeAlias = tuple[float, ...]

_RELATION = r"(?:\s+is)?(?:\s+(above|over|below|under|between)\s+|\s*([<>])=?\s*)"
_REACHES = r"(?:is|=|equals|reaches|crosses)"
_FAR_OUTSIDE = 2  # in half widths of the range, from its middle


class Difference(NamedTuple):
    """The function at one place, less that at another."""

    first: Place
    second: Place


class Crossing(NamedTuple):
    """The lowest value in an input's range at which the function passes a level."""

    axis: int
    level: float
    start: Place  # that input's low end, and where any other is held


class Question(NamedTuple):
    """With neither bound it asks for quantiles. A bound is a value, or the function at another place."""

    about: Place | Difference | Crossing
    low: float | Place | None = None
    high: float | Place | None = None


def read_question(text: str, scene: Scene) -> Question:
    """Such as "y at 3 > 5", "y at 3 minus y at 1" or "x where y is 5". InputError where it cannot be read."""
    tidy = " ".join(text.replace("−", "-").split())
    subjects = {scene.output_name, scene.subject, scene.subject.removeprefix("the ")}
    subject = "|".join(map(re.escape, sorted(subjects, key=len, reverse=True)))
    # A name may hold any word or sign, so names go before anything is looked for.
    crossing = re.fullmatch(
        rf"(.+?) (?:where|at which) (?:{subject}|it|f|chance) {_REACHES} (.+)", tidy, re.I
    )
    rest = crossing[2] if crossing else re.sub(rf"(^|\s)(?:{subject})(?= at )", r"\1", tidy, flags=re.I)
    left, *bounded = re.split(_RELATION, rest, maxsplit=1)
    about = _crossing(crossing[1], left, scene) if crossing else _place_or_difference(left, scene)
    if not bounded:
        return Question(about)
    relation = bounded[0] or bounded[1]
    right = bounded[2]
    if relation != "between":
        at_a_place = right.lstrip().startswith("at ") and not isinstance(about, Crossing | Difference)
        bound = _place(right, scene) if at_a_place else _bound(right, about, scene)
        return (
            Question(about, low=bound) if relation in ("above", "over", ">") else Question(about, high=bound)
        )
    ends = [_bound(end, about, scene) for end in right.split(" and ")]
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError('"between" needs a lower value and a higher one, as in "between 30 and 50".')
    return Question(about, *ends)


def _place_or_difference(text: str, scene: Scene) -> Place | Difference:
    first, *second = re.split(r" (?:minus|-)\s+(?=(?:(?:it|f|chance) )?at )", text, maxsplit=1)
    if second:
        return Difference(_place(first, scene), _place(second[0], scene))
    if " where " in text:
        raise InputError(f'write it like "{scene.names[0]} where {_bare_subject(scene)} is 0.5".')
    return _place(text, scene)


def _crossing(name: str, text: str, scene: Scene) -> Crossing:
    """From the input's name, and from "50" or with two inputs "50 at age = 40"."""
    by_case = {each.casefold(): each for each in scene.names}
    name = name.strip("`")
    name = name if name in scene.names else by_case.get(name.casefold().removeprefix("the "), name)
    if name not in scene.names:
        raise InputError(f"there is no input {quote(name)}. {suggest(name, scene.names)}")
    axis = scene.names.index(name)
    level, _, held = text.partition(" at ")
    others = [each for each in scene.inputs if each.name != name]
    if bool(held) != bool(others):
        wanted = f'add where {others[0].name} is held, as in "at {others[0].name} = 1"' if others else ""
        raise InputError(f"{wanted or 'a crossing is at no place of its own'}.")
    start = list(_place(f"at {held}", scene, others)) if others else []
    start.insert(axis, scene.ranges[axis][0])
    return Crossing(axis, _value(level, scene), tuple(start))


def _bound(text: str, about: Place | Difference | Crossing, scene: Scene) -> float:
    if isinstance(about, Crossing):
        return _input_value(text, scene.inputs[about.axis], scene)
    return _value(text, scene, signed=isinstance(about, Difference))


def _input_value(text: str, axis: NetworkInput, scene: Scene) -> float:
    return _date(text, scene) if axis.type == "date" else _number(text, axis.unit)


def _bare_subject(scene: Scene) -> str:
    return scene.subject.removeprefix("the ")


def example(scene: Scene) -> str:
    place = ", ".join(rounded(value) for value in scene.input_scaling.to_user([0.0] * len(scene.inputs)))
    value = 0.5 if scene.predicts_chance else scene.output_scaling.to_user(0.2)[0]
    return f"{_bare_subject(scene)} at {place} above {rounded(value)}"


def _place(text: str, scene: Scene, axes: Sequence[NetworkInput] | None = None) -> Place:
    """On these of the inputs, or all."""
    by_name = {axis.name: axis for axis in axes or scene.inputs}
    found = re.fullmatch(r"\s*(?:(?:it|f|chance) )?at \(?(.+?)\)?\s*", text)
    parts = _split(found[1], len(by_name)) if found else []
    if len(parts) != len(by_name):
        raise InputError(
            f"cannot read the place in {quote(text.strip())}. Write it like {quote(example(scene), 200)}."
        )
    values = {}
    for axis, part in zip(by_name.values(), parts, strict=True):
        name, _, value = (piece.strip(" `") for piece in part.rpartition("="))
        if name and name not in by_name:
            raise InputError(f"there is no input {quote(name)}. {suggest(name, by_name)}")
        meant = by_name.get(name, axis)
        values[meant.name] = _input_value(value, meant, scene)
        check_on_axis([values[meant.name]], meant)
        if abs(scene.input_scaling.axis(scene.names.index(meant.name)).to_scaled(values[meant.name])) > 1e4:
            raise InputError("that place lies far outside the ranges of the axes.")
    if len(values) != len(parts):
        raise InputError(f"give one value for each of {', '.join(map(quote, by_name))}.")
    return tuple(values[name] for name in by_name)


def _split(text: str, count: int) -> list[str]:
    """A comma may also stand within a value, as in 1,500 or June 1, 2020."""
    for separator in (r",| and ", r", |;| and ", r";| and |, (?![0-9]{4}\b)", r"$^"):
        if len(parts := re.split(separator, text)) == count:
            break
    return parts


def _date(text: str, scene: Scene) -> float:
    """Or a year, such as 2020.5."""
    cells = Column("category", np.zeros(1, dtype=int), pd.Series([text], dtype="str"), np.full(1, np.nan))
    if (read := as_dates(cells, scene.data.dates if scene.data else None)) is None:
        if (year := read_number(text)) is None:
            raise InputError(f"{quote(text)} is not a date. Write it like 2020-06-01.")
        return year
    if read.doubt is not None or read.note is not None:
        raise InputError(f"{quote(text)} can be read in two ways. Write it like 2020-06-01.")
    return float(read.numbers[0])


def outside(question: Question, scene: Scene) -> str | None:
    """A sentence, where it asks about what the scene's ranges do not cover."""
    about = question.about
    is_plain = not isinstance(about, Crossing | Difference)
    places: list[Any] = (
        [about.start] if isinstance(about, Crossing) else list(about) if not is_plain else [about]
    )
    places += [each for each in question[1:] if isinstance(each, tuple)]
    for place in places:
        scaled = scene.input_scaling.to_scaled(place)
        for axis, value, how_far, (low, high) in zip(scene.inputs, place, scaled, scene.ranges, strict=True):
            if abs(how_far) > 1 + 1e-9:
                return (
                    f"{axis.name} {rounded(value, 6)} is outside the scene's range, {rounded(low, 6)} to "
                    f"{rounded(high, 6)}. No belief reaches there and convergence is not checked there, so "
                    "do not rely on this answer. Widen the range."
                )
    low, high = scene.output_range
    values = [about.level] if isinstance(about, Crossing) else question[1:] if is_plain else []
    if scene.predicts_chance or scene.model is not None:
        return None
    for value in [each for each in values if isinstance(each, float)]:
        if abs(scene.output_scaling.to_scaled(value)[0]) > _FAR_OUTSIDE:
            return (
                f"{rounded(value, 6)} is far outside the output's range, {rounded(low, 6)} to "
                f"{rounded(high, 6)}. That range sets the prior's scale, and so decides this answer."
            )
    return None


def _value(text: str, scene: Scene, *, signed: bool = False) -> float:
    if not scene.predicts_chance:
        return _number(text, scene.output.unit)
    chance = _number(text, "%") / (100 if "%" in text else 1)
    if not -signed <= chance <= 1:
        raise InputError(f"{quote(text)} is no chance. Write it like 0.6 or 60%.")
    return chance


def _number(text: str, unit: str | None) -> float:
    bare = text.strip().removesuffix(unit or "").strip()
    if (value := read_number(bare)) is None or abs(value) > limits.MAGNITUDE:
        raise InputError(f"{quote(text.strip())} is not a number. Write it like 1500.5 or 1,500.5.")
    return value
