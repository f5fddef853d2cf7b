"""Carry out the remedy of a finding."""

from typing import Any

from pydantic import BaseModel

from ..errors import InputError
from ..findings import Remedy
from .edits import Edited, change


def apply_remedy(scene: Edited, remedy: Remedy) -> Edited:
    """The scene with all the remedy's changes, made as one edit. Its code and rows are kept, as by `change`.

    Raises:
        InputError: The scene has changed since, and the remedy no longer fits it.
    """
    keys = {path.partition(".")[0] for path in remedy.changes}
    written = scene.model_dump(mode="json", exclude_none=True, include=keys)
    parts = _with_code(written, scene)
    for path, value in remedy.changes.items():
        *way, last = path.split(".")
        place = parts
        for step in way:
            place = place.setdefault(step, {}) if isinstance(place, dict) else place[_index(place, step)]
        if not isinstance(place, dict):
            place[_index(place, last)] = value
        elif value is None and way:  # a key that is left out has its default
            place.pop(last, None)
        else:
            place[last] = value
    return change(scene, **parts)


def _with_code(written: Any, part: Any) -> Any:
    """Writing a part turns its functions into their names, so they are put back."""
    if callable(part):
        return part
    if isinstance(part, BaseModel) and isinstance(written, dict):
        return {key: _with_code(value, getattr(part, key, None)) for key, value in written.items()}
    if isinstance(part, tuple) and isinstance(written, list):
        return [_with_code(*pair) for pair in zip(written, part, strict=True)]
    return written


def _index(items: object, step: str) -> int:
    if not (isinstance(items, list) and step.isdecimal() and int(step) < len(items)):
        raise InputError("what that would change is no longer there.")
    return int(step)
