"""The controls and lines of session/controls.py as Streamlit's widgets, and the boxes that hold them.

Users' words go out as escaped HTML, never as Markdown, which would still turn some into links or emoji.
"""

import re
from collections.abc import Callable, Iterable
from html import escape
from typing import Any

import streamlit as st

from ..session.controls import Control, Item, fingerprint, refused
from ..session.editor import AnyEditor
from ..session.status import Line
from . import state

_FEW_OPTIONS = 12  # which need no search box, nor a phone's keyboard


def show(items: Iterable[Item]) -> None:
    """Draw them in order. A list among them is a row."""
    for item in items:
        if isinstance(item, Line):
            say(item.text, item.style)
        elif isinstance(item, Control):
            _draw(item)
        else:
            with row(vertical_alignment="bottom"):
                show(item)


def _draw(control: Control) -> None:
    label = plain_label(control.label) if control.is_named_by_user else control.label
    given: dict[str, Any] = {"help": control.tip, "disabled": control.disabled, **control.look}
    if control.kind == "button":
        st.button(label if control.short is None else "", control.key or None, on_click=control.act, **given)
        return
    if control.kind == "menu button":
        options = control.options
        st.menu_button(
            label,
            list(options),
            key=label,
            on_click=lambda: control.act(options[state.widget(label)]),
            **given,
        )
        return
    given |= {"label": label, "label_visibility": "visible" if control.short is None else "collapsed"}
    key = control.key or control.label
    value = control.value
    match control.kind:
        case "toggle":
            st.toggle(**given, **state.bind(key, bool(value), control.act))
        case "text":
            st.text_input(
                **given, placeholder=control.empty, **state.bind_typed(key, value or "", control.act)
            )
        case "slider":
            st.slider(**given, **state.bind(key, value, control.act))
        case "number" | "count":
            value = value if value is None or control.kind == "count" else float(value)
            given |= {"step": 1} if control.kind == "count" else {"format": "%g"}
            if control.empty is None:
                st.number_input(**given, **state.bind_typed(key, value, control.act))
            else:
                st.number_input(
                    **given, value=None, placeholder=control.empty, **state.bind(key, value, control.act)
                )
        case _:
            _draw_choice(control, f"{key}:{fingerprint(list(control.options))}", given)


def _draw_choice(control: Control, key: str, given: dict[str, Any]) -> None:
    """The widget holds the options' names."""
    options = control.options
    given["options"] = list(options)
    if control.kind in ("some pills", "some menu"):
        chosen = [name for name, option in options.items() if option in control.value]
        given |= state.bind(key, chosen, lambda names: control.act([options[name] for name in names]))
    else:
        given |= state.bind(key, control.chosen, lambda name: control.act(options.get(name)))
    match control.kind:
        case "menu":
            searched = len(options) > _FEW_OPTIONS
            st.selectbox(
                **given,
                index=None if control.chosen is None else 0,
                filter_mode="fuzzy" if searched else None,
            )
        case "steps":
            st.select_slider(**given)
        case "radio":
            given.setdefault("horizontal", True)
            st.radio(**given, format_func=plain_label)
        case "segments":
            st.segmented_control(**given, format_func=plain_label, required=control.empty is None)
        case "pills":
            st.pills(**given, format_func=plain_label, required=True)
        case "some pills":
            st.pills(**given, format_func=plain_label, selection_mode="multi")
        case _:
            st.multiselect(**given, placeholder=control.empty)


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
    show(refused(editor, origin))


def submit_button(editor: AnyEditor, key: str, label: str, tip: str, change: Callable[[Any], Any]) -> None:
    """Ends the form `key`, with the reason why its last `change` of the scene was refused."""
    refusal(editor, key)
    st.form_submit_button(label, help=tip, type="primary", on_click=lambda: editor.edit(change, key))


def download_button(
    label: str, tip: str, file_name: str, content: Callable[[], str | bytes], **more: Any
) -> None:
    """`content` is called on a thread of its own, after the click."""
    more.setdefault("icon", ":material/download:")
    st.download_button(label, content, file_name, help=tip, on_click="ignore", **more)


def menu(label: str, icon: str, tip: str, key: str) -> Any:
    """A popover whose content is to be made only while it is `open`."""
    return st.popover(label, icon=f":material/{icon}:", help=tip, key=key, on_change="rerun")


def shows(control: str) -> bool:
    """Whether a control of `lessons.CONTROLS` is on the page, which it may not be when presenting."""
    return state.visit().shows(control)


def drawer(
    label: str, fill: Callable[[], Iterable[Item] | None], control: str = "", *, is_form: bool = False
) -> None:
    """A folded panel whose content costs nothing until it is opened.

    Args:
        fill: Draws the content, or gives it.
        control: Its name for presenting.
        is_form: Whether it stays once it has been opened, as only the browser knows what was typed in it.
    """
    if not shows(control):
        return
    panel = st.expander(label, key=f"drawer:{label}", on_change="rerun")
    staying: set[str] = state.kept("staying drawers", set)
    if panel.open and is_form:
        staying.add(label)
    if panel.open or label in staying:
        with panel:
            show(fill() or ())


def row(*, wrap: bool = False, vertical_alignment: Any = "center", key: str | None = None) -> Any:
    return st.container(
        horizontal=True, vertical_alignment=vertical_alignment, gap="xsmall", wrap=wrap, key=key
    )
