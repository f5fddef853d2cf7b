"""Telling a built-in scene's words from the user's own."""

from functools import cache
from typing import Any

from ..loading.files import builtin_scenes, parse_json


def describes_an_example(key: str, value: Any) -> bool:
    """Whether a scene's key holds a built-in's title or note, which would not fit other data or formulas."""
    return key in ("title", "note") and any(value == example.get(key) for example in _examples())


@cache
def _examples() -> list[dict[str, Any]]:
    return [parse_json(path.read_bytes()) for path in builtin_scenes(downloads=True).values()]
