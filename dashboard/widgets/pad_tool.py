"""A tool of the pad, as assets/pad/toolbar.js reads it."""

from typing import Any


def tool(
    name: str, label: str, key: str, gesture: str, colour: str, hint: str, **more: Any
) -> dict[str, Any]:
    """`gesture` is how the browser follows the pen; `name` picks the icon and comes back in the event."""
    return {
        "name": name,
        "label": label,
        "key": key,
        "gesture": gesture,
        "colour": colour,
        "hint": hint,
        **more,
    }
