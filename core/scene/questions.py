"""Questions to a prior in the expert's words: "response at 200", or "response at 200 above 60"."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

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
from .quantities import (
    About,
    AlongAnInput,
    Crossing,
    Difference,
    EffectiveDose,
    Extreme,
    Parameter,
    Place,
    Question,
    Ratio,
    is_a_value,
    places_of,
)
from .question_words import bare_subject, candidates, tidied
from .schema import NetworkInput, Scene, check_on_axis
from .subjects import NEW, TYPICAL, code_of

Held: TypeAlias = dict[str, Any]  # by input, a number or a label

_BEFORE_A_PLACE = r"(?=(?:(?:it|f|chance) )?at )"
# Before a place, "over" makes a ratio.
_RELATION = rf"(?:\s+is)?(?:\s+(above|over(?!\s+{_BEFORE_A_PLACE})|below|under|between)\s+|\s*([<>])=?\s*)"
_EFFECTIVE = r"(?:the )?(?:ED|EC|IC) ?(\d+(?:\.\d+)?)(?: of (.+?))?(?: (?:at|for) (.+))?"
_EXTREMES = dict.fromkeys(["highest", "greatest", "largest"], True) | dict.fromkeys(
    ["lowest", "least", "smallest"], False
)
_REACHES = r"(?:is|=|equals|reaches|crosses)"


@dataclass
class _Filled:
    """What a question leaves to the scene, and what it names itself."""

    held: Held = field(default_factory=dict)
    named: set[str] = field(default_factory=set)


def read_question(text: str, scene: Scene) -> Question:
    """Parses a question, whatever its letter case.

    Args:
        text: Such as "y at 3 > 5", "y at 3 minus y at 1", "x where y is 5" or "ED50".
        scene: Resolved. It gives the names, the units, and the values of inputs that are left out.

    Raises:
        InputError: It cannot be read. The message ends with the nearest question that can.
    """
    try:
        return _question(text, scene, _Filled())
    except InputError as error:
        readable = (each for each in candidates(text, scene) if _is_readable(each, scene))
        nearest = next(readable, None)
        raise InputError(
            f"{error} The nearest question that works is {quote(nearest, 200)}." if nearest else str(error)
        ) from None


def held_inputs(text: str, scene: Scene) -> Held:
    """The values of the inputs that the question leaves out, at any of its places."""
    _question(text, scene, filled := _Filled())
    return {name: filled.held[name] for name in scene.names if name in filled.held}


def for_each_group(text: str, scene: Scene) -> tuple[str, dict[Any, Question]] | None:
    """The first category of a few labels that the question leaves out, and the question for each label."""
    _question(text, scene, filled := _Filled())
    for axis in scene.inputs:
        if (
            axis.name in filled.held.keys() - filled.named
            and 2 <= len(axis.categories or ()) <= limits.GROUPS
        ):
            return axis.name, {
                label: _question(text, _held_at(scene, axis, label), _Filled())
                for label in axis.categories or ()
            }
    return None


def _held_at(scene: Scene, axis: NetworkInput, label: Any) -> Scene:
    place = usual_place(scene) | {axis.name: label}
    inputs = tuple(each.model_copy(update={"usual": place[each.name]}) for each in scene.inputs)
    return scene.model_copy(update={"inputs": inputs})


def _is_readable(text: str, scene: Scene) -> bool:
    with suppress(InputError):
        return bool(_question(text, scene, _Filled()))
    return False


def _question(text: str, scene: Scene, held: _Filled) -> Question:
    rest, subjects = _whose(tidied(text, scene), scene)
    question = _of_one_curve(rest, scene, held)
    if subjects and isinstance(question.about, Parameter):
        raise InputError("a parameter is the typical subject's. Ask about the curve for any other.")
    return question._replace(subjects=subjects)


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


def _of_one_curve(tidy: str, scene: Scene, held: _Filled) -> Question:
    subjects = {scene.output_name, scene.subject, scene.subject.removeprefix("the ")}
    subject = "|".join(map(re.escape, sorted(subjects, key=len, reverse=True)))

    def bare(text: str) -> str:
        return re.sub(rf"(^|\s)(?:{subject})(?= at )", r"\1", text, flags=re.I)

    # A name may hold any word or sign, so names go before anything is looked for.
    change = rf"(?: (?:minus|-) (?:(?:{subject}|it|f|chance) )?(at .+?))?"
    along = re.fullmatch(
        rf"(.+?) (?:where|at which) (?:{subject}|it|f|chance){change} {_REACHES} (.+)", tidy, re.I
    )
    parameter = _parameter_in(tidy, scene)
    rest = along[3] if along else tidy.removeprefix(parameter) if parameter else bare(tidy)
    left, *bounded = re.split(_RELATION, rest, maxsplit=1)
    about: About
    if along:
        about = _along_an_input(along[1], along[2], left, scene, held)
    elif parameter:
        about = _parameter(parameter, left.strip(), scene, held)
    elif effective := re.fullmatch(_EFFECTIVE, left, re.I):
        about = _effective_dose(effective, scene, held)
    else:
        about = _at_places(left, scene, held)
    if not bounded:
        return Question(about)
    relation = bounded[0] or bounded[1]
    right = bounded[2]
    if relation != "between":
        at_a_place = right.lstrip().startswith("at ") and is_a_value(about)
        bound = _place(right, scene, held) if at_a_place else _bound(right, about, scene)
        return (
            Question(about, low=bound) if relation in ("above", "over", ">") else Question(about, high=bound)
        )
    ends = [_bound(end, about, scene) for end in right.split(" and ")]
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise InputError('"between" needs a lower value and a higher one, as in "between 30 and 50".')
    return Question(about, ends[0], ends[1])


def _at_places(text: str, scene: Scene, held: _Filled) -> Place | Difference | Ratio:
    first, *second = re.split(rf" (minus|-|over|divided by|/)\s+{_BEFORE_A_PLACE}", text, maxsplit=1)
    if second:
        kind = Difference if second[0] in ("minus", "-") else Ratio
        return kind(_place(first, scene, held), _place(second[1], scene, held))
    if " where " in text:
        raise InputError(
            f'write it like "{(scene.numeric_names or scene.names)[0]} where {bare_subject(scene)} is 0.5".'
        )
    return _place(text, scene, held)


def _along_an_input(
    name: str, baseline: str | None, text: str, scene: Scene, held: _Filled
) -> Crossing | Extreme:
    """From the input's name, perhaps "at 0", and "50" or "highest", which may go on "at age = 40"."""
    level, _, where = text.partition(" at ")
    axis, given, start = _line_along(name, where, scene, held)
    index = scene.features.index(axis.name)
    if (word := level.removeprefix("the ")) in _EXTREMES:
        return Extreme(index, _EXTREMES[word], start)
    if baseline is None:
        return Crossing(index, _value(level, scene), start)
    is_bare = (
        "=" not in baseline
        and read_number(baseline.removeprefix("at ").removesuffix(axis.unit or "")) is not None
    )
    against = _whole(given | _named_values(baseline, scene, [axis] if is_bare else scene.inputs), scene, held)
    return Crossing(index, _value(level, scene, signed=True), start, against)


def _effective_dose(found: re.Match[str], scene: Scene, held: _Filled) -> EffectiveDose:
    if not 0 < (percent := float(found[1])) < 100:
        raise InputError(f"a share of the change lies between 0 and 100, and {percent:g} does not.")
    axis, _, start = _line_along(
        found[2] or (scene.numeric_names or scene.names)[0], found[3] or "", scene, held
    )
    return EffectiveDose(scene.features.index(axis.name), percent / 100, start)


def _line_along(
    name: str, where: str, scene: Scene, held: _Filled
) -> tuple[NetworkInput, dict[str, Any], Place]:
    """The input of this name, the others as `where` gives them, and the place at its low end."""
    name = name.strip("`")
    axis = find_input(scene.inputs, name if name in scene.names else name.removeprefix("the "))
    if axis.range is None:
        raise InputError(f"{quote(axis.name)} is a category, so nothing crosses along it.")
    others = [each for each in scene.inputs if each is not axis]
    if where and not others:
        raise InputError("a crossing is at no place of its own.")
    given = _named_values(f"at {where}", scene, others) if where else {}
    return axis, given, _whole(given | {axis.name: axis.range[0]}, scene, held)


def _parameter_in(text: str, scene: Scene) -> str | None:
    """The one that the question begins with. "top at …" is about a parameter that differs by group."""
    names = {each.name for each in (*scene.parameters, *scene.model.declared)}
    begun = [name for name in names if re.match(rf"{re.escape(name)}(?:$|[ <>])", text)]
    return max(begun, key=len, default=None)


def _parameter(name: str, where: str, scene: Scene, held: _Filled) -> Parameter:
    by = next((each.by for each in scene.model.declared if each.name == name), None)
    if by is None and where:
        raise InputError(f"{quote(name)} has one value, so {quote(where)} says nothing about it.")
    if by is None:
        return Parameter(name)
    given = (
        _named_values(re.sub("^for ", "at ", where), scene, [find_input(scene.inputs, by)]) if where else {}
    )
    held.named |= given.keys()
    held.held |= {} if given else {by: usual_place(scene)[by]}
    return Parameter(f"{name}[{(held.held | given)[by]}]")


def _bound(text: str, about: About, scene: Scene) -> float:
    if isinstance(about, AlongAnInput):
        return _input_value(text, find_input(scene.inputs, scene.features[about.axis]), scene)
    if isinstance(about, Parameter):
        return _number(text, next(each.unit for each in scene.parameters if each.name == about.name))
    if isinstance(about, Ratio):
        return _number(text, None)
    return _value(text, scene, signed=isinstance(about, Difference))


def _input_value(text: str, axis: NetworkInput, scene: Scene) -> float:
    return _date(text, scene) if axis.type == "date" else _number(text, axis.unit)


def _place(text: str, scene: Scene, held: _Filled) -> Place:
    return _whole(_named_values(text, scene, scene.inputs), scene, held)


def _whole(given: dict[str, Any], scene: Scene, held: _Filled) -> Place:
    """What it fills in is added to `held`."""
    place = given if len(given) == len(scene.inputs) else usual_place(scene) | given
    held.held |= {name: value for name, value in place.items() if name not in given}
    held.named |= given.keys()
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
        raise InputError(f"cannot read the place in {quote(text.strip())}.")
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
    is_plain = is_a_value(about)
    places = places_of(about)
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
    values = (
        [about.level]
        if isinstance(about, Crossing) and not about.baseline
        else question[1:3]
        if is_plain
        else []
    )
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
