"""The only owner of session state. Nothing here is shared between visitors but the opening scene."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import streamlit as st

from priorpad.core.scene import AnyScene, Scene, SimulatorScene, load

from .channel import Channel
from .editor import AnyEditor, Notice
from .jobs import Runner
from .simulating.bench import Bench
from .sketching.workspace import Workspace

Kept = TypeVar("Kept")

_opening: list[AnyScene] = []


def open_on(scene: AnyScene) -> None:
    """Choose the scene that every new visitor starts from."""
    _opening[:] = [scene]


def workspace() -> Workspace:
    return kept("workspace", lambda: Workspace(_first_scene(Scene, "cars")))


def bench() -> Bench:
    return kept("bench", lambda: Bench(_first_scene(SimulatorScene, "flat-1d")))


def open_scene(scene: AnyScene, origin: str) -> Notice | None:
    """Open it on the page for its kind, and go there unless it is refused."""
    editor: AnyEditor = workspace() if isinstance(scene, Scene) else bench()
    editor.open(lambda: scene, origin)
    refused, editor.notice = editor.notice, None
    st.session_state["go_to"] = None if refused else scene.kind
    return refused


def destination() -> str | None:
    """The kind of scene whose page should be shown now, if one has just been opened."""
    wanted: str | None = kept("go_to", lambda: _opening[0].kind if _opening else None)
    st.session_state["go_to"] = None
    return wanted


def _first_scene(kind: type[Kept], builtin: str) -> Kept:
    return cast(Kept, next((scene for scene in _opening if isinstance(scene, kind)), None) or load(builtin))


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
