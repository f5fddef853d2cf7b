"""Small pieces that every panel uses.

Users' words go out as escaped HTML, never as Markdown, which would still turn some into links or emoji.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any

import streamlit as st

from priorpad.core.editing import edits

from ..session.editor import AnyEditor
from . import state


def say(text: str, style: str = "plain") -> None:
    """Each word of `style` names a class pp-<word> of assets/page.css."""
    classes = " ".join(f"pp-{word}" for word in style.split())
    role = ' role="alert"' if style == "refusal" else ""
    st.html(f'<div class="{classes}"{role}>{escape(text)}</div>')


def plain_label(text: str) -> str:
    """For a widget's label, which Streamlit reads as Markdown. A word joiner keeps links away."""
    return re.sub(r"[!-/:-@[-`{-~]", lambda sign: f"\\{sign[0]}" + "\u2060" * (sign[0] in ":.@-<"), text)


def heading(text: str) -> None:
    st.html(f'<h2 class="pp-heading">{escape(text)}</h2>')


def slot(name: str) -> None:
    """A place that the browser fills with live text from the channel."""
    st.html(f'<div data-slot="{name}"></div>')


def refusal(editor: AnyEditor, origin: str) -> None:
    """Why the last edit from `origin` was refused, if it was."""
    if editor.notice is not None and editor.notice.origin == origin:
        say(editor.notice.text, "refusal")


def setting(editor: AnyEditor, part: str, name: str, bind: Callable[..., Any] = state.bind) -> Any:
    """Arguments that tie a widget to one key of a part of the scene."""
    return bind(
        f"{editor.scene.kind}.{part}.{name}",
        getattr(editor.scene.parts[part], name),
        lambda value: editor.edit(lambda scene: edits.update(scene, part, **{name: value}), part),
    )


def count_input(editor: AnyEditor, label: str, name: str, tip: str, *, automatic: bool = False) -> None:
    """A whole number among the scene's `inference` settings. An `automatic` one can be left empty."""
    if automatic:
        arguments = setting(editor, "inference", name) | {"value": None, "placeholder": "automatic"}
    else:
        arguments = setting(editor, "inference", name, state.bind_typed)
    st.number_input(label, step=1, help=tip, **arguments)


def seed_input(editor: AnyEditor) -> None:
    def set_seed(seed: int) -> None:
        editor.edit(lambda scene: edits.change(scene, seed=seed), "inference")

    tip = "The same scene and seed give the same numbers."
    st.number_input("Seed", step=1, help=tip, **state.bind_typed("seed", editor.scene.seed, set_seed))


def fingerprint(*values: Any) -> str:
    """A key for a form that starts afresh when these values change, and else keeps what was typed."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def shows(control: str) -> bool:
    """Whether a control of `mode.CONTROLS` is on the page, which it may not be when presenting."""
    return state.visit().shows(control)


def drawer(label: str, fill: Callable[[], None], control: str = "") -> None:
    """A folded panel whose content costs nothing until it is opened. `control` is its name for presenting."""
    if not shows(control):
        return
    panel = st.expander(label, key=f"drawer:{label}", on_change="rerun")
    if panel.open:
        with panel:
            fill()


@contextmanager
def row(*, wrap: bool = False, vertical_alignment: Any = "center", key: str | None = None) -> Iterator[None]:
    with st.container(
        horizontal=True, vertical_alignment=vertical_alignment, gap="xsmall", wrap=wrap, key=key
    ):
        yield
