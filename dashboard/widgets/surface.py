"""The bridge to the sketch component in assets/pad.

Its tools and shapes go out with the page, and its events come back as widget state.
Figures come by `channel`.
"""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from ..server import static_files
from ..session.editor import Inbox
from . import state


def events(key: str) -> list[dict[str, Any]]:
    """What the user has done on a surface since the last call."""
    return _inbox(key).take((state.widget(key) or {}).get("outbox"))


def surface(key: str, spec: Mapping[str, Any]) -> None:
    """Mount a plot. `spec` has its label and height, and `dial` or a pad's tools and shapes."""
    inbox = _inbox(key)
    data = {"key": key, "token": inbox.token, "acknowledged": inbox.acknowledged, **spec}
    data["attempt"] = inbox.attempt
    _component()(key=key, data=data, on_outbox_change=lambda: None)


def _inbox(key: str) -> Inbox:
    return state.kept(f"inbox:{key}", lambda: Inbox(state.channel().token))


def _component() -> Any:
    loader = f"""
        {static_files.LOADER}
        export default (await import(new URL("{static_files.PAD}/main.js", document.baseURI))).surface;
    """
    return st.components.v2.component("priorpad_surface", js=loader, isolate_styles=False)
