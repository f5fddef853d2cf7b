"""The only owner of session state. Nothing here is shared between visitors but what they open on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import streamlit as st

from ..plots.style import DARK, LIGHT, Palette
from ..server import options
from ..server.channel import Channel
from ..server.jobs import Runner
from ..session.links import Links
from ..session.visit import Visit

Kept = TypeVar("Kept")


def visit() -> Visit:
    return kept("visit", _new_visit)


def links() -> Links:
    return kept("links", lambda: Links(visit()))


def _new_visit() -> Visit:
    begun = Visit()
    if options.opening is not None:
        begun.open(options.opening)
        begun.usual[begun.page] = begun.editor(begun.page).document
    return begun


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
    """What a widget holds by now, or None if it has not been shown."""
    return st.session_state.get(key)


def close(key: str) -> None:
    """Folds a menu away. It is for a callback."""
    st.session_state[key] = False


def clear(key: str) -> None:
    """Empties a field of text. It is for a callback."""
    st.session_state[key] = ""


@dataclass
class _Bound:
    value: Any
    generation: int = 0
    reports: int = 0  # of changes by the user
    echoed: bool = False


def bind(key: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """Arguments that make a widget show `value`, also after an undo, and report what the user sets.

    A browser that missed a value would report the one before, or the widget's default, as the user's choice.
    So a value from elsewhere gets a new widget, and is sent with every run until the user has touched that.
    """
    bound, arguments = _bound(key, value, on_change)
    if arguments["key"] not in st.session_state:
        bound.reports = 0
        bound.echoed = False
    # A value that was on its way can overwrite the user's first, so that is sent back once too.
    if not bound.echoed and (value is not None or bound.reports):
        st.session_state[arguments["key"]] = value
        bound.echoed = bound.reports > 0
    return arguments


def bind_typed(key: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """The same for text, or a number that cannot be cleared.

    There the value can be the widget's default, so nothing is sent that could overwrite what was typed since.
    """
    return _bound(key, value, on_change)[1] | {"value": value}


def _bound(key: str, value: Any, on_change: Callable[[Any], object]) -> tuple[_Bound, dict[str, Any]]:
    known: dict[str, _Bound] = kept("bound", dict)
    bound = known.setdefault(key, _Bound(value))
    if bound.value != value:
        bound = _Bound(value, bound.generation + 1)
        known[key] = bound
    own = f"{key}#{bound.generation}"

    def report() -> None:
        # A slow browser reports widgets that the last run has removed, and Streamlit takes that for a change.
        if st.session_state[own] == bound.value:
            return
        bound.value = st.session_state[own]
        bound.reports += 1
        on_change(bound.value)

    return bound, {"key": own, "on_change": report}


def palette() -> Palette:
    return DARK if is_dark() else LIGHT


def is_dark() -> bool:
    return _reported()["dark"]


def set_dark(dark: bool) -> None:
    _reported()["dark"] = dark


def _reported() -> dict[str, bool]:
    """The browser reports the theme, as Streamlit tells only of the first load."""
    return kept("theme", lambda: {"dark": st.context.theme.type == "dark"})
