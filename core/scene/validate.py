"""Plain values to a typed part of a scene, or one message that names the cause and the place."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ..errors import InputError, quote, suggest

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
