"""The only owner of session state. Nothing here is shared between visitors but the opening scene."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import streamlit as st

from priorpad.core.scene import Scene, load

from .channel import Channel
from .jobs import Runner
from .workspace import Workspace

Kept = TypeVar("Kept")

_opening: list[Scene] = []


def open_on(scene: Scene) -> None:
    """Choose the scene that every new visitor starts from."""
    _opening[:] = [scene]


def workspace() -> Workspace:
    return kept("workspace", lambda: Workspace(_opening[0] if _opening else load("cars")))


def channel() -> Channel:
    return kept("channel", Channel)


@st.cache_resource(scope="session", on_release=Runner.stop, show_spinner=False)
def runner() -> Runner:
    """Released when the tab closes, and on a brief disconnect too, so it holds nothing that matters."""
    return Runner()


def kept(key: str, make: Callable[[], Kept]) -> Kept:
    """A value that lasts as long as the visit."""
    if key not in st.session_state:
        st.session_state[key] = make()
    return cast(Kept, st.session_state[key])


def widget(key: str) -> Any:
    return st.session_state.get(key)


def bind(key: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, also after an undo, and report what the user sets."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: on_change(st.session_state[key])}
