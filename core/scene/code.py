"""Python code in a scene: an object, or "module:name". Only the user's own scenes may have it."""

import re
import sys
from collections.abc import Mapping
from functools import reduce
from importlib import import_module
from typing import Annotated, Any

from pydantic import AfterValidator, PlainSerializer

from ..errors import InputError, quote, suggest, users_code
from .model_keys import model_kinds

KEYS = ("function", "summaries", "distance")
_served: list[Any] = []


def name_of(code: Any) -> str:
    """A function's or an object's name, as "module:name"."""
    if isinstance(code, str):
        return code
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


def _code(given: Any) -> Any:
    if not (callable(given) or (isinstance(given, str) and re.fullmatch(r"\w[\w.]*:[\w.]+", given))):
        raise ValueError(f'give "module:function", not {quote(given)}.')
    return given


def part_named(*names: str) -> Any:
    """Checks that a replaceable part is one of these, or an object of the user's."""

    def check(given: Any) -> Any:
        if not callable(given) and given not in names:
            raise ValueError(f"{quote(given)} is not available. {suggest(str(given), names)}")
        return given

    return AfterValidator(check)


BY_NAME = PlainSerializer(name_of, when_used="json-unless-none")
Code = Annotated[Any, AfterValidator(_code), BY_NAME]


def serve_code(document: Mapping[str, Any]) -> None:
    """Marks the code of the scene that the server was started on as the only code that may run."""
    _served[:] = [_code_by_key(document)]


def refuse_code(document: Mapping[str, Any]) -> None:
    """Raises InputError if an untrusted scene has code other than that which the server was started on."""
    code = _code_by_key(document)
    if code and code not in _served:
        raise InputError(
            f"{next(iter(code))}: a scene from the page, a link or a figure cannot name Python code. "
            "Start the page with `priorpad serve SCENE`."
        )


def _code_by_key(document: Mapping[str, Any]) -> dict[str, Any]:
    """A simulator's code counts together with the rest of its definition."""
    found: dict[str, Any] = {}
    simulator = document.get("simulator")
    if isinstance(simulator, Mapping):
        found |= {f"simulator.{key}": simulator for key in KEYS if simulator.get(key) is not None}
    for key in model_kinds():
        model = document.get(key)
        if isinstance(model, Mapping) and model.get("function") is not None:
            found[f"{key}.function"] = model["function"]
    return found


def imported(code: Any) -> Any:
    """The function that "module:name" names, or the object itself."""
    if not isinstance(code, str):
        return code
    module, _, name = code.partition(":")
    with users_code(f"cannot import {quote(code)}: that"):
        found = reduce(getattr, name.split("."), import_module(module))
    if not callable(found):
        raise InputError(f"{quote(code)} is not a function.")
    return found


def look_in(folder: str) -> None:
    """Puts a scene file's folder first on the import path, as Python does for a script."""
    if folder not in sys.path:
        sys.path.insert(0, folder)
