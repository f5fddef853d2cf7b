"""The value types that scenes are made of, and validation with one message that names cause and place."""

import datetime
import re
import unicodedata
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from .. import limits
from ..errors import InputError, quote, suggest


class Part(BaseModel):
    """A piece of a scene: immutable, and with no keys but its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def allowed_keys(cls) -> list[str]:
        return list(cls.model_fields)

    def to_dict(self) -> dict[str, Any]:
        """As plain JSON values, without the keys that are None."""
        return self.model_dump(mode="json", exclude_none=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict) and cls.model_config["extra"] == "forbid":
            allowed = cls.allowed_keys()
            for key in given:
                if key not in allowed:
                    raise ValueError(f"unknown key {quote(key)}. {suggest(str(key), allowed)}")
        return given


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays become Python's, so a scene can be built from computed values."""
    return value.tolist() if hasattr(value, "tolist") else value


def _whole(value: Any) -> Any:
    value = _plain(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _in_reach(value: float) -> float:
    if abs(value) > limits.MAGNITUDE:
        raise ValueError(f"{quote(value)} is too large; the limit is {limits.MAGNITUDE:g}.")
    return value


def _ordered(span: tuple[float, float]) -> tuple[float, float]:
    low, high = span
    if not low < high:
        raise ValueError(f"[{low:g}, {high:g}] is empty: the low end must be below the high end.")
    if high - low < max(1e-12 * abs(high), 1 / limits.MAGNITUDE):
        raise ValueError(f"[{low!r}, {high!r}] is too narrow to compute with.")
    return span


def _usable_name(name: str) -> str:
    if not name.strip():
        raise ValueError("a name cannot be blank.")
    if "`" in name:
        raise ValueError("a name cannot contain a backtick, which formulas use to quote names.")
    return name


def tidy_name(name: str) -> str:
    """With single spaces, and no marks that cannot be seen but the joiners that some scripts need."""
    seen = "".join(
        letter
        for letter in " ".join(name.split())
        if unicodedata.category(letter) not in ("Cc", "Cf", "Cs") or letter in "\u200c\u200d"
    )
    return unicodedata.normalize("NFC", " ".join(seen.split()))


def _cell(value: Any) -> Any:
    if (
        value is None
        or type(value) is str
        or (type(value) in (int, float) and abs(value) <= limits.MAGNITUDE)
    ):
        return value
    # In nanoseconds it would become a whole number.
    value = _plain(value.astype("datetime64[us]") if isinstance(value, np.datetime64) else value)
    if isinstance(value, float | datetime.date) and value != value:
        return None
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, int | float):
        _in_reach(value)
    elif value is not None and not isinstance(value, str):
        raise ValueError(f"{quote(value)} is neither a number nor text.")
    return value


def within(low: float, high: float) -> AfterValidator:
    """A validator for numbers from `low` to `high`, both included."""

    def check(value: float) -> float:
        if not low <= value <= high:
            raise ValueError(f"{quote(value)} is outside the limits, {low:,.10g} to {high:,.10g}.")
        return value

    return AfterValidator(check)


Cell = Annotated[Any, BeforeValidator(_cell)]
Number = Annotated[float, Field(strict=True), AfterValidator(_in_reach), BeforeValidator(_plain)]
Whole = Annotated[int, Field(strict=True), BeforeValidator(_whole)]
Point = Annotated[tuple[Number, Number], BeforeValidator(_plain)]
Span = Annotated[Point, AfterValidator(_ordered)]
Path = Annotated[tuple[Point, ...], Field(min_length=2, max_length=limits.PATH_POINTS)]
ShortText = Annotated[str, Field(max_length=limits.NAME_LENGTH)]
Name = Annotated[ShortText, AfterValidator(_usable_name)]
PersonsName = Annotated[
    Name, BeforeValidator(lambda name: tidy_name(name) if isinstance(name, str) else name)
]
Note = Annotated[str, Field(max_length=limits.NOTE_LENGTH)]
# Picks between the members of a union that have these tags, so that a message speaks of one alone.
TEXT_OR_OBJECT = Discriminator(lambda given: "<text>" if isinstance(given, str) else "<object>")


Schema = TypeVar("Schema", bound=BaseModel)

_EXPECTED = {
    "tuple_type": "a list",
    "dict_type": "an object in braces",
    "model_type": "an object in braces",
    "float_type": "a number",
    "int_type": "a whole number",
    "string_type": "text",
    "bool_type": "true or false",
    "finite_number": "a finite number",
}


def validate(model: type[Schema], document: Any) -> Schema:
    """`document` as a `model`. Raises InputError for the first thing wrong with it."""
    try:
        return model.model_validate(document)
    except ValidationError as failure:
        error = failure.errors(include_url=False)[0]
        raise InputError(f"{_place(error) or 'scene'}: {_cause(error)}") from None


def _place(error: ErrorDetails) -> str:
    steps = [step for step in error["loc"] if step not in ("<text>", "<list>", "<object>", "<function>")]
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:80]}" for step in steps).lstrip(".")


def _cause(error: ErrorDetails) -> str:
    context = error.get("ctx", {})
    given = error["input"]
    match error["type"]:
        case "value_error":
            return str(context["error"])
        case "missing":
            return "this is required, but missing."
        case "literal_error":
            return f"{quote(given)} is not available. " + suggest(
                str(given), re.findall(r"'([^']*)'", context["expected"])
            )
        case "too_long":
            count = context["actual_length"] or len(given)
            return f"there are {count:,} entries; the limit is {context['max_length']:,}."
        case "too_short":
            return f"there must be at least {context['min_length']}, not {context['actual_length']}."
        case "string_too_long":
            return f"the text has {len(given):,} characters; the limit is {context['max_length']:,}."
        case kind if kind in _EXPECTED:
            return f"expected {_EXPECTED[kind]}, not {quote(given)}."
        case _:
            return f"{error['msg'].removeprefix('Input ')}, not {quote(given)}."
