"""The only owner of session state. Nothing here is shared between visitors but the opening scene."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import streamlit as st

from priorpad.core.scene import AnyScene, load

from .channel import Channel
from .editor import AnyEditor, Notice
from .jobs import Runner
from .placing import placed
from .simulating.bench import Bench
from .sketching.workspace import Workspace
from .tabling.desk import Desk

Kept = TypeVar("Kept")

_opening: dict[str, AnyScene] = {}


def open_on(scene: AnyScene) -> None:
    """Choose the scene that every new visitor starts from."""
    _opening.clear()
    _opening.update([placed(scene)])


def workspace() -> Workspace:
    return kept("workspace", lambda: Workspace(_first_scene("sketch", "cars")))


def bench() -> Bench:
    return kept("bench", lambda: Bench(_first_scene("simulators", "flat-1d")))


def desk() -> Desk:
    return kept("desk", lambda: Desk(_first_scene("tables", "concrete")))


def open_scene(scene: AnyScene, origin: str) -> Notice | None:
    """Open it on its own page, and go there unless it is refused."""
    page, scene = placed(scene)
    editors: dict[str, Callable[[], AnyEditor]] = {"sketch": workspace, "simulators": bench, "tables": desk}
    editor = editors[page]()
    editor.open(lambda: scene, origin)
    refused, editor.notice = editor.notice, None
    st.session_state["go_to"] = None if refused else page
    return refused


def destination() -> str | None:
    """The page to show now, if a scene has just been opened."""
    wanted: str | None = kept("go_to", lambda: next(iter(_opening), None))
    st.session_state["go_to"] = None
    return wanted


def _first_scene(page: str, builtin: str) -> Any:
    return _opening.get(page) or load(builtin)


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
