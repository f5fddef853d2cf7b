"""Questions to a prior in the expert's words: "response at 200", or "response at 200 above 60"."""

import re
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .. import limits
from ..errors import InputError, quote, suggest
from ..tables import Column
from ..tables.cells import as_dates
from ..tables.numbers import read_number
from ..wording import rounded
from .schema import Scene, check_on_axis

Place: TypeAlias = tuple[float, ...]

_RELATION = r"(?:\s+is)?(?:\s+(above|over|below|under|between)\s+|\s*([<>])=?\s*)"
_FAR_OUTSIDE = 2  # in half widths of the range, from its middle


class Question(NamedTuple):
    """With neither bound it asks for quantiles. A bound is a value, or the function at another place."""

    place: Place
    low: float | Place | None = None
    high: float | Place | None = None


def read_question(text: str, scene: Scene) -> Question:
    """Such as "y at 3 > 5". Raises InputError where it cannot be read."""
    tidy = " ".join(text.replace("−", "-").split())
    # A name may hold any word or sign, so names go before anything is looked for.
    for name in sorted(
        {scene.output_name, scene.subject, scene.subject.removeprefix("the ")}, key=len, reverse=True
    ):
        tidy = re.sub(rf"(^|\s){re.escape(name)}(?= at )", r"\1", tidy, flags=re.IGNORECASE)
    left, *rest = re.split(_RELATION, tidy, maxsplit=1)
    place = _place(left, scene)
    if not rest:
        return Question(place)
    relation = rest[0] or rest[1]
    right = rest[2]
    if relation != "between":
        bound = _place(right, scene) if right.lstrip().startswith("at ") else _value(right, scene)
        return (
            Question(place, low=bound) if relation in ("above", "over", ">") else Question(place, high=bound)
        )
    ends = [_value(end, scene) for end in right.split(" and ")]
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError('"between" needs a lower value and a higher one, as in "between 30 and 50".')
    return Question(place, *ends)


def example(scene: Scene) -> str:
    place = ", ".join(rounded(value) for value in scene.input_scaling.to_user([0.0] * len(scene.inputs)))
    value = 0.5 if scene.predicts_chance else scene.output_scaling.to_user(0.2)[0]
    return f"{scene.subject.removeprefix('the ')} at {place} above {rounded(value)}"


def _place(text: str, scene: Scene) -> Place:
    found = re.fullmatch(r"\s*(?:(?:it|f|chance) )?at \(?(.+?)\)?", text)
    parts = _split(found[1], len(scene.inputs)) if found else []
    if len(parts) != len(scene.inputs):
        raise InputError(
            f"cannot read the place in {quote(text.strip())}. Write it like {quote(example(scene), 200)}."
        )
    values = {}
    for axis, part in zip(scene.inputs, parts, strict=True):
        name, _, value = (piece.strip(" `") for piece in part.rpartition("="))
        if name and name not in scene.names:
            raise InputError(f"there is no input {quote(name)}. {suggest(name, scene.names)}")
        meant = scene.inputs[scene.names.index(name)] if name else axis
        values[meant.name] = _date(value, scene) if meant.type == "date" else _number(value, meant.unit)
        check_on_axis([values[meant.name]], meant)
    if len(values) != len(parts):
        raise InputError(f"give one value for each of {', '.join(map(quote, scene.names))}.")
    place = tuple(values[name] for name in scene.names)
    if abs(scene.input_scaling.to_scaled(place)).max() > 1e4:
        raise InputError("that place lies far outside the ranges of the axes.")
    return place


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
    places = [each for each in question if isinstance(each, tuple)]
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
    for value in [each for each in question[1:] if isinstance(each, float) and not scene.predicts_chance]:
        if abs(scene.output_scaling.to_scaled(value)[0]) > _FAR_OUTSIDE:
            return (
                f"{rounded(value, 6)} is far outside the output's range, {rounded(low, 6)} to "
                f"{rounded(high, 6)}. That range sets the prior's scale, and so decides this answer."
            )
    return None


def _value(text: str, scene: Scene) -> float:
    if not scene.predicts_chance:
        return _number(text, scene.output.unit)
    chance = _number(text, "%") / (100 if "%" in text else 1)
    if not 0 <= chance <= 1:
        raise InputError(f"{quote(text)} is no chance. Write it like 0.6 or 60%.")
    return chance


def _number(text: str, unit: str | None) -> float:
    bare = text.strip().removesuffix(unit or "").strip()
    if (value := read_number(bare)) is None or abs(value) > limits.MAGNITUDE:
        raise InputError(f"{quote(text.strip())} is not a number. Write it like 1500.5 or 1,500.5.")
    return value
