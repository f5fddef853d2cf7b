"""Questions to a prior in the expert's words: "response at 200", or "response at 200 above 60"."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from .. import limits, thresholds
from ..errors import InputError, quote, suggest
from ..findings import Code, Finding, Remedy
from ..tables import Column
from ..tables.column import as_dates
from ..tables.numbers import read_number
from ..wording import rounded
from .dataset import load_dataset
from .places import features_at, find_input, label_of, usual_place
from .schema import NetworkInput, Scene, check_on_axis
from .subjects import NEW, TYPICAL, code_of

Place: TypeAlias = tuple[float, ...]  # a number for each feature
Held: TypeAlias = dict[str, Any]  # by input, a number or a label

_RELATION = r"(?:\s+is)?(?:\s+(above|over|below|under|between)\s+|\s*([<>])=?\s*)"
_REACHES = r"(?:is|=|equals|reaches|crosses)"


class Difference(NamedTuple):
    """The function at one place, less that at another."""

    first: Place
    second: Place


class Crossing(NamedTuple):
    """The lowest value in an input's range at which the function passes a level."""

    axis: int  # among the features
    level: float
    start: Place  # that input's low end, and where any other is held


class Question(NamedTuple):
    """With neither bound it asks for quantiles. A bound is a value, or the function at another place."""

    about: Place | Difference | Crossing
    low: float | Place | None = None
    high: float | Place | None = None
    subjects: list[int] | None = None  # whom it is about, by column, if not the typical one


def read_question(text: str, scene: Scene) -> Question:
    """Parses a question.

    Args:
        text: Such as "y at 3 > 5", "y at 3 minus y at 1" or "x where y is 5".
        scene: Resolved. It gives the names, the units, and the values of inputs that are left out.

    Raises:
        InputError: It cannot be read.
    """
    return _question(text, scene, {})


def held_inputs(text: str, scene: Scene) -> Held:
    """The values of the inputs that the question leaves out, at any of its places."""
    held: Held = {}
    _question(text, scene, held)
    return {name: held[name] for name in scene.names if name in held}


def _question(text: str, scene: Scene, held: Held) -> Question:
    rest, subjects = _whose(" ".join(text.replace("−", "-").split()), scene)
    return _of_one_curve(rest, scene, held)._replace(subjects=subjects)


def _whose(text: str, scene: Scene) -> tuple[str, list[int] | None]:
    """The question less each "for patient 7", ", patient = 7" or "for a new subject", and whom those name."""
    stated = scene.subjects or ()
    codes = [TYPICAL] * len(stated)
    for index, each in enumerate(stated):
        name = f"`?{re.escape(each.column)}`?"
        text, is_new = re.subn(rf" (?:for|of|in) a new {name}(?!\w)", "", text, flags=re.I)
        label = (
            r"(\"[^\"]+\"|'[^']+'|.+?)(?=$|[,;]| (?:at|and|for|is|minus|above|over|below|under|between|[<>]))"
        )
        later = rf"(?:(?:,| and|;) {name} ?= ?| (?:for|of|in) {name}(?: ?= ?| )){label}"
        named = rf"{later}|(?<= at ){name} ?= ?{label}, "
        labels = {(first or second).strip("'\"") for first, second in re.findall(named, text, flags=re.I)}
        if len(labels) + bool(is_new) > 1:
            raise InputError(f"a question can be about one {each.column} only.")
        codes[index] = _code(labels.pop(), index, scene) if labels else NEW if is_new else TYPICAL
        text = re.sub(named, "", text, flags=re.I)
    if stated:
        text, is_new = re.subn(r" (?:for|of|in) a new (?:subject|one)\b", "", text, flags=re.I)
        codes = [NEW if is_new and code == TYPICAL else code for code in codes]
    return text, codes if set(codes) - {TYPICAL} else None


def _code(label: str, index: int, scene: Scene) -> int:
    """Until the rows are shown, any subject is a new one."""
    if scene.data is None or scene.hides_data:
        return NEW
    labels = load_dataset(scene).subject_labels[index]
    if (code := code_of(labels, label)) is None:
        column = (scene.subjects or ())[index].column
        raise InputError(f"{quote(column)} has no label {quote(label)}. {suggest(label, map(str, labels))}")
    return code


def _of_one_curve(tidy: str, scene: Scene, held: Held) -> Question:
    subjects = {scene.output_name, scene.subject, scene.subject.removeprefix("the ")}
    subject = "|".join(map(re.escape, sorted(subjects, key=len, reverse=True)))
    # A name may hold any word or sign, so names go before anything is looked for.
    crossing = re.fullmatch(
        rf"(.+?) (?:where|at which) (?:{subject}|it|f|chance) {_REACHES} (.+)", tidy, re.I
    )
    rest = crossing[2] if crossing else re.sub(rf"(^|\s)(?:{subject})(?= at )", r"\1", tidy, flags=re.I)
    left, *bounded = re.split(_RELATION, rest, maxsplit=1)
    about = _crossing(crossing[1], left, scene, held) if crossing else _place_or_difference(left, scene, held)
    if not bounded:
        return Question(about)
    relation = bounded[0] or bounded[1]
    right = bounded[2]
    if relation != "between":
        at_a_place = right.lstrip().startswith("at ") and not isinstance(about, Crossing | Difference)
        bound = _place(right, scene, held) if at_a_place else _bound(right, about, scene)
        return (
            Question(about, low=bound) if relation in ("above", "over", ">") else Question(about, high=bound)
        )
    ends = [_bound(end, about, scene) for end in right.split(" and ")]
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError('"between" needs a lower value and a higher one, as in "between 30 and 50".')
    return Question(about, ends[0], ends[1])


def _place_or_difference(text: str, scene: Scene, held: Held) -> Place | Difference:
    first, *second = re.split(r" (?:minus|-)\s+(?=(?:(?:it|f|chance) )?at )", text, maxsplit=1)
    if second:
        return Difference(_place(first, scene, held), _place(second[0], scene, held))
    if " where " in text:
        raise InputError(
            f'write it like "{(scene.numeric_names or scene.names)[0]} where {_bare_subject(scene)} is 0.5".'
        )
    return _place(text, scene, held)


def _crossing(name: str, text: str, scene: Scene, held: Held) -> Crossing:
    """From the input's name, and from "50" or with two inputs "50 at age = 40"."""
    by_case = {each.casefold(): each for each in scene.names}
    name = name.strip("`")
    name = name if name in scene.names else by_case.get(name.casefold().removeprefix("the "), name)
    if (span := find_input(scene.inputs, name).range) is None:
        raise InputError(f"{quote(name)} is a category, so nothing crosses along it.")
    level, _, where = text.partition(" at ")
    others = [each for each in scene.inputs if each.name != name]
    if where and not others:
        raise InputError("a crossing is at no place of its own.")
    given = _named_values(f"at {where}", scene, others) if where else {}
    start = _whole(given | {name: span[0]}, scene, held)
    return Crossing(scene.features.index(name), _value(level, scene), start)


def _bound(text: str, about: Place | Difference | Crossing, scene: Scene) -> float:
    if isinstance(about, Crossing):
        return _input_value(text, find_input(scene.inputs, scene.features[about.axis]), scene)
    return _value(text, scene, signed=isinstance(about, Difference))


def _input_value(text: str, axis: NetworkInput, scene: Scene) -> float:
    return _date(text, scene) if axis.type == "date" else _number(text, axis.unit)


def _bare_subject(scene: Scene) -> str:
    return scene.subject.removeprefix("the ")


def example(scene: Scene) -> str:
    """A question that suits the scene, to show how one is written."""
    value = 0.5 if scene.predicts_chance else scene.output_scaling.to_user(0.2)[0]
    if scene.sketchable:
        place = ", ".join(rounded(value) for value in scene.input_scaling.to_user([0.0] * len(scene.inputs)))
    else:
        held = usual_place(scene)
        usual = [(name, rounded(held[name]) if name in scene.numeric_names else held[name]) for name in held]
        place = ", ".join(f"{name} = {value}" for name, value in usual[:2])
    return f"{_bare_subject(scene)} at {place} above {rounded(value)}"


def _place(text: str, scene: Scene, held: Held) -> Place:
    return _whole(_named_values(text, scene, scene.inputs), scene, held)


def _whole(given: dict[str, Any], scene: Scene, held: Held) -> Place:
    """What it fills in is added to `held`."""
    place = given if len(given) == len(scene.inputs) else usual_place(scene) | given
    held |= {name: value for name, value in place.items() if name not in given}
    return tuple(features_at(scene.inputs, place))


def _named_values(text: str, scene: Scene, axes: Sequence[NetworkInput]) -> dict[str, Any]:
    """For some of these inputs. A value without a name is a label, or goes to the next numeric input."""
    found = re.fullmatch(r"\s*(?:(?:it|f|chance) )?at \(?(.+?)\)?\s*", text)
    parts = (
        [[piece.strip(" `") for piece in part.rpartition("=")] for part in _split(found[1], axes)]
        if found
        else []
    )
    named = [name for name, _, _ in parts if name]
    bare = [value for name, _, value in parts if not name]
    free = [axis for axis in axes if axis.name not in named]
    meant = [(find_input(axes, name), value) for name, _, value in parts if name]
    if len(bare) == len(free) and all(map(_could_be, free, bare)):
        meant += zip(free, bare, strict=True)
        bare = []
    for value in bare:
        fitting = [axis for axis in free if _could_be(axis, value)]
        if read_number(value) is None:
            fitting = [axis for axis in fitting if axis.categories] or fitting
        if len(fitting) != 1:
            parts = []
            break
        if read_number(value) is None and fitting[0].type != "date" and not re.search(r"\d", value):
            # A word that is no label at all is likelier a slip in one than in a number.
            fitting = (
                [axis for axis in fitting if axis.categories] or [a for a in free if a.categories] or fitting
            )
        meant.append((fitting[0], value))
        free.remove(fitting[0])
    if not parts:
        raise InputError(
            f"cannot read the place in {quote(text.strip())}. Write it like {quote(example(scene), 200)}."
        )
    values = {axis.name: _place_value(value, axis, scene) for axis, value in meant}
    if len(values) != len(meant):
        raise InputError(f"give at most one value for each of {', '.join(quote(a.name) for a in axes)}.")
    return values


def _could_be(axis: NetworkInput, text: str) -> bool:
    try:
        return axis.categories is None or label_of(axis, text.strip("'\"")) is not None
    except InputError:
        return False


def _place_value(text: str, axis: NetworkInput, scene: Scene) -> Any:
    if axis.categories is not None:
        return label_of(axis, text.strip("'\""))
    value = _input_value(text, axis, scene)
    check_on_axis([value], axis)
    if abs(scene.input_scaling.axis(scene.features.index(axis.name)).to_scaled(value)) > 1e4:
        raise InputError("that place lies far outside the ranges of the axes.")
    return value


def _split(text: str, axes: Sequence[NetworkInput]) -> list[str]:
    """Into a part for each input, or for some. A comma may stand within a value: 1,500 or June 1, 2020."""
    names = "|".join(re.escape(axis.name) for axis in axes)
    before_names = re.split(rf"(?:[,;]| and )\s*(?=`?(?:{names})`?\s*=)", text)
    if len(before_names) == len(axes) or (
        re.match(rf"`?(?:{names})`?\s*=", text) and _lone_values(before_names, axes)
    ):
        return before_names
    separators = (r",| and ", r", |;| and ", r";| and |, (?![0-9]{4}\b)", r"$^")
    splits = [re.split(separator, text) for separator in separators]
    return next((parts for parts in splits if len(parts) == len(axes)), splits[2])


def _lone_values(parts: list[str], axes: Sequence[NetworkInput]) -> bool:
    """Whether each "name = value" holds one value, even if that has a comma or an "and" in it."""
    labels = {str(label).casefold() for axis in axes for label in axis.categories or ()}
    values = [part.partition("=")[2].strip(" '\"") for part in parts]
    return all(each.casefold() in labels or not re.search(r"=|, |;| and ", each) for each in values)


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


def outside(question: Question, scene: Scene) -> list[Finding]:
    """A finding, where it asks about what the scene's ranges do not cover."""
    about = question.about
    is_plain = not isinstance(about, Crossing | Difference)
    places: list[Any] = (
        [about.start] if isinstance(about, Crossing) else list(about) if not is_plain else [about]
    )
    places += [each for each in question[1:3] if isinstance(each, tuple)]
    for place in places:
        scaled = scene.input_scaling.to_scaled(place)
        for name, value, how_far, (low, high) in zip(
            scene.features, place, scaled, scene.ranges, strict=True
        ):
            if abs(how_far) > 1 + 1e-9:
                text = (
                    f"{name} {rounded(value, 6)} is outside the scene's range, {rounded(low, 6)} to "
                    f"{rounded(high, 6)}. No belief reaches there and convergence is not checked there, so "
                    "do not rely on this answer. Widen the range."
                )
                return [_outside(text, f"inputs.{scene.names.index(name)}", value, (low, high))]
    low, high = scene.output_range
    values = [about.level] if isinstance(about, Crossing) else question[1:3] if is_plain else []
    if scene.predicts_chance or not scene.model.prior_follows_axes:
        return []
    for value in [each for each in values if isinstance(each, float)]:
        if abs(scene.output_scaling.to_scaled(value)[0]) > thresholds.FAR_OUTSIDE:
            text = (
                f"{rounded(value, 6)} is far outside the output's range, {rounded(low, 6)} to "
                f"{rounded(high, 6)}. That range sets the prior's scale, and so decides this answer."
            )
            return [_outside(text, "output", value, (low, high))]
    return []


def _outside(text: str, axis: str, value: float, span: tuple[float, float]) -> Finding:
    remedy = Remedy("Widen the range", {f"{axis}.range": [min(span[0], value), max(span[1], value)]})
    return Finding(Code.QUESTION_OUTSIDE_RANGES, "caution", text, {"value": value}, remedy)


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
