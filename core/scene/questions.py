"""Questions to a prior in the expert's words: "response at 200", or "response at 200 above 60"."""

import re
from typing import NamedTuple, TypeAlias

from .. import limits
from ..errors import InputError, quote, suggest
from .schema import Scene

Place: TypeAlias = tuple[float, ...]

_NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_RELATION = r"(?:\s+is)?(?:\s+(above|over|below|under|between)\s+|\s*([<>])=?\s*)"


class Question(NamedTuple):
    """With neither bound it asks for quantiles. A bound is a value, or the function at another place."""

    place: Place
    low: float | Place | None = None
    high: float | Place | None = None


def read_question(text: str, scene: Scene) -> Question:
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
    relation, right = rest[0] or rest[1], rest[2]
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
    place = ", ".join(f"{value:.3g}" for value in scene.input_scaling.to_user([0.0] * len(scene.inputs)))
    value = 0.5 if scene.classifies else scene.output_scaling.to_user(0.2)[0]
    return f"{scene.subject.removeprefix('the ')} at {place} above {value:.3g}"


def _place(text: str, scene: Scene) -> Place:
    found = re.fullmatch(r"\s*(?:(?:it|f|chance) )?at \(?(.+?)\)?", text)
    parts = re.split(r",| and ", found[1]) if found else []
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
        values[meant.name] = _number(value, meant.unit)
        if meant.scale == "log" and values[meant.name] <= 0:
            raise InputError(f"{quote(meant.name)} has a log axis, which holds only values above zero.")
    if len(values) != len(parts):
        raise InputError(f"give one value for each of {', '.join(map(quote, scene.names))}.")
    place = tuple(values[name] for name in scene.names)
    if abs(scene.input_scaling.to_scaled(place)).max() > 1e4:
        raise InputError("that place lies far outside the ranges of the axes.")
    return place


def _value(text: str, scene: Scene) -> float:
    if not scene.classifies:
        return _number(text, scene.output.unit)
    chance = _number(text, "%") / (100 if "%" in text else 1)
    if not 0 <= chance <= 1:
        raise InputError(f"{quote(text)} is no chance. Write it like 0.6 or 60%.")
    return chance


def _number(text: str, unit: str | None) -> float:
    bare = text.strip().removesuffix(unit or "").strip()
    if not re.fullmatch(_NUMBER, bare) or abs(float(bare)) > limits.MAGNITUDE:
        raise InputError(f"{quote(text.strip())} is not a number.")
    return float(bare)
