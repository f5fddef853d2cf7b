"""The Figure page's controls."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from priorpad.core import limits
from priorpad.core.errors import InputError
from priorpad.core.scene.look import Look

from ...export.catalogue import NAMES, plot_of, plots_of
from ...session.editor import AnyEditor
from ...session.figure_draft import PRESETS, Font, Legend, Pin
from ...session.text_lines import in_words
from ...widgets import state
from ...widgets.basics import drawer, fingerprint, heading, row

_CARRIES = {"shown": "rows shown", "all": "all rows", "no-data": "no rows", "nothing": "nothing"}
_MATHS = "Mathematics goes between dollar signs, as in `$\\theta_1$`. θ₁ works too."
_LABEL = f"For the first panel, and all that have the same axis. {_MATHS}"


def _style(name: str) -> dict[str, Any]:
    visit = state.visit()

    def change(value: Any) -> None:
        try:
            visit.draft = visit.draft.restyled(**{name: None if value == "" else value})
            visit.notice = None
        except InputError as error:
            visit.notice = in_words(error)

    value = getattr(visit.draft.style, name)
    if name in ("title", "x_label", "y_label"):
        return state.bind_typed(f"style.{name}", value or "", change)
    return state.bind(f"style.{name}", value, change)


def style_controls() -> None:
    choice: dict[str, Any] = {"required": True}
    st.segmented_control(
        "Made for",
        list(PRESETS),
        format_func=lambda name: PRESETS[name].label,
        help="Sets the size, the type size and the dpi.",
        **choice,
        **_style("preset"),
    )
    st.text_input("Title", help=_MATHS, **_style("title"))
    with row():
        st.text_input("Label across", placeholder="from the scene", help=_LABEL, **_style("x_label"))
        st.text_input("Label up", placeholder="from the scene", help=_LABEL, **_style("y_label"))
    st.toggle(
        "Greyscale", help="No colour: lightness, dashes and shapes tell things apart.", **_style("greyscale")
    )
    st.segmented_control(
        "The file carries",
        list(_CARRIES),
        format_func=_CARRIES.__getitem__,
        help="With its scene, a figure reopens in priorpad. Anyone who has the file can read the rows in it.",
        **choice,
        **_style("carry"),
    )
    drawer("Size, type and legend", _size_controls)


def _size_controls() -> None:
    usual: dict[str, Any] = {"value": None, "placeholder": "preset"}
    with row():
        st.number_input("Width (mm)", format="%g", help="As printed.", **usual, **_style("width_mm"))
        st.number_input("Height (mm)", format="%g", help="As printed.", **usual, **_style("height_mm"))
    with row():
        st.number_input("Type (pt)", format="%g", help="Lines grow with it.", **usual, **_style("font_size"))
        st.number_input("dpi", step=1, help="Of a PNG, and of maps in SVG and PDF.", **usual, **_style("dpi"))
        st.number_input("Columns", step=1, help="Panels side by side.", **usual, **_style("columns"))
    st.segmented_control(
        "Font", get_args(Font), required=True, help="The kind of typeface.", **_style("font")
    )
    st.segmented_control(
        "Legend", get_args(Legend), required=True, help="One for all panels.", **_style("legend")
    )


def layer_controls(layers: list[str]) -> None:
    visit = state.visit()

    def hide(chosen: list[str]) -> None:
        visit.draft = visit.draft.restyled(hide=chosen)

    hidden = [layer for layer in visit.draft.style.hide if layer in layers]
    bound = state.bind(f"hide:{fingerprint(layers)}", hidden, hide)
    st.multiselect("Layers to leave out", layers, placeholder="none", help="From all panels.", **bound)


def panel_controls(editors: list[AnyEditor]) -> None:
    visit = state.visit()
    panels = visit.draft.panels

    # Several of these can run in one go, so each takes the panels as they are by then. Its own may be gone.
    def put(index: int, *pins: Pin, count: int = 1) -> None:
        now = visit.draft.panels
        visit.draft = visit.draft.with_panels([*now[:index], *pins, *now[index + count :]])

    def set_title(index: int, title: str) -> None:
        if index < len(now := visit.draft.panels):
            put(index, replace(now[index], title=title or None))

    def set_plot(index: int, plot: Any) -> None:
        if index < len(now := visit.draft.panels):
            scene = now[index].scene
            view = (scene.view or Look()).model_copy(update={"plot": plot})
            put(index, replace(now[index], scene=scene.model_copy(update={"view": view})))

    def move_up(index: int) -> None:
        if index < len(now := visit.draft.panels):
            put(index - 1, now[index], now[index - 1], count=2)

    def show_pins() -> None:
        visit.draft = visit.draft.of_pins()

    def reopen(index: int) -> None:
        with visit.refusing("The panel"):
            visit.open(panels[index].scene)

    heading("Panels")
    if visit.draft.pins and not visit.draft.shows_pins:
        tip = "They are kept, with their title and labels."
        st.button(f"Show the {len(visit.draft.pins)} pinned view(s) instead", help=tip, on_click=show_pins)
    for index, (pin, editor) in enumerate(zip(panels, editors, strict=True)):
        letter = chr(ord("a") + index)
        plots = plots_of(editor)
        with st.container(border=True, gap="xxsmall"):
            with row():
                titled = state.bind_typed(f"panel-title-{index}", pin.title or "", partial(set_title, index))
                st.text_input(f"Title of ({letter})", max_chars=limits.NAME_LENGTH, help=_MATHS, **titled)
                chosen = state.bind(
                    f"plot-{index}-{fingerprint(plots)}", plot_of(pin, editor), partial(set_plot, index)
                )
                st.selectbox(
                    f"Plot of ({letter})",
                    plots,
                    format_func=NAMES.__getitem__,
                    help="Which of the scene's plots.",
                    **chosen,
                )
            with row():
                quiet: dict[str, Any] = {"type": "tertiary"}
                st.button(
                    "Open", f"reopen-{index}", "Show this scene on its page.", partial(reopen, index), **quiet
                )
                if index:
                    swap = partial(move_up, index)
                    st.button("Move up", f"up-{index}", "Put it before the panel above.", swap, **quiet)
                st.button(
                    "Remove",
                    f"unpin-{index}-of-{len(panels)}",
                    "Take it out of the figure.",
                    partial(put, index),
                    **quiet,
                )
