"""Carry out the remedy of a finding."""

from typing import Any, cast

from pydantic import BaseModel

from ..errors import InputError
from ..findings import Remedy
from ..loading.resolve import resolve
from ..models.kinds import KINDS
from ..scene import Scene
from ..scene.validate import validate
from .edits import Edited, change


def apply_remedy(scene: Edited, remedy: Remedy) -> Edited:
    """The scene with all the remedy's changes, made as one edit. Its code and rows are kept.

    Raises:
        InputError: The scene has changed since, and the remedy no longer fits it.
    """
    keys = {path.partition(".")[0] for path in remedy.changes}
    stated = scene.parts
    parts = {key: _written(stated[key]) for key in stated if key in keys and stated[key] is not None}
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
    if not isinstance(scene, Scene):
        return change(scene, **parts)
    # A remedy comes from a check, so the scene's code and its file are as trusted as they were.
    replaced = dict.fromkeys(KINDS) if keys & KINDS.keys() else {}
    return cast(Edited, resolve(validate(Scene, stated | replaced | parts)))


def _written(part: Any) -> Any:
    """As dicts and lists. Unlike `to_dict`, it keeps Python's functions."""
    if isinstance(part, BaseModel):
        keys = part.model_dump(exclude_none=True)
        return {key: _written(getattr(part, key)) for key in keys}
    return [_written(each) for each in part] if isinstance(part, tuple) else part


def _index(items: object, step: str) -> int:
    if not (isinstance(items, list) and step.isdecimal() and int(step) < len(items)):
        raise InputError("what that would change is no longer there.")
    return int(step)
