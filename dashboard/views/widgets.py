"""Small pieces that every panel uses.

Users' words go out as escaped HTML, never as Markdown, which would still turn some into links or emoji.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import streamlit as st

from ..workspace import Workspace


def words(text: str, style: str = "plain", tip: str = "") -> str:
    role = ' role="alert"' if style == "refusal" else ""
    return f'<div class="pp-{style}" title="{escape(tip)}"{role}>{escape(text)}</div>'


def say(text: str, style: str = "plain") -> None:
    st.html(words(text, style))


def refusal(workspace: Workspace, origin: str) -> None:
    """Why the last edit from `origin` was refused, if it was."""
    if workspace.notice is not None and workspace.notice.origin == origin:
        say(workspace.notice.text, "refusal")


def fingerprint(*values: Any) -> str:
    """A key for a form that starts afresh when these values change, and else keeps what was typed."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def drawer(label: str, fill: Callable[[], None]) -> bool:
    """A folded panel whose content costs nothing until it is opened. Says whether it is open."""
    panel = st.expander(label, key=f"drawer:{label}", on_change="rerun")
    if panel.open:
        with panel:
            fill()
    return bool(panel.open)


@contextmanager
def row(**options: Any) -> Iterator[None]:
    with st.container(
        **{"horizontal": True, "vertical_alignment": "center", "gap": "xsmall", "wrap": False} | options
    ):
        yield
