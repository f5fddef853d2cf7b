"""The Export menu."""

from typing import Any

import streamlit as st

from priorpad.core import limits

from ..export.formats import FORMATS, Format, missing, suits
from ..server.jobs import Job, final_result
from ..session.editor import AnyEditor
from ..session.text_lines import sentence
from . import state
from .basics import say, slot


def export_menu(editor: AnyEditor, job: Job[Any]) -> None:
    tip = "A figure, the draws, or the prior as code."
    menu = st.popover("Export", icon=":material/ios_share:", key="export", on_change="rerun", help=tip)
    if not menu.open:
        return

    def content(chosen: Format) -> str | bytes:
        """It runs on a thread of its own, after the click."""
        return chosen.make(final_result(job))

    with menu:
        slot("status")
        _figure_buttons(editor)
        for name, each in FORMATS.items():
            if suits(name, editor.scene):
                st.download_button(
                    each.label,
                    lambda each=each: content(each),  # type: ignore[misc]
                    each.file_name,
                    on_click="ignore",
                    help=f"Downloads {each.file_name}.",
                    disabled=missing(name) is not None,
                    width="stretch",
                )
                if (cause := missing(name)) is not None:
                    say(sentence(cause), "aside")
        say(
            "A download waits up to three minutes for the run to end. "
            "The record and the ArviZ file hold the columns in use, unless the data are hidden.",
            "aside",
        )


def _figure_buttons(editor: AnyEditor) -> None:
    visit = state.visit()
    count = len(visit.draft.pins)

    def go(*, pins: bool) -> None:
        visit.draft = visit.draft.of_pins() if pins else visit.draft.of_view(editor.document)
        visit.destination = "figure"

    def pin() -> None:
        visit.draft = visit.draft.pinned(editor.document)

    wide: dict[str, Any] = {"width": "stretch"}
    tip = "SVG, PDF, PNG or HTML, with a caption."
    st.button(
        "A figure of this view",
        type="primary",
        help=tip,
        on_click=lambda: go(pins=False),
        **wide,
    )
    st.button(
        "Pin this view",
        f"pin:{count}",
        icon=":material/keep:",
        help=f"Collect up to {limits.PANELS} views as the panels of one figure.",
        disabled=count >= limits.PANELS,
        on_click=pin,
        **wide,
    )
    if count:
        views = "view" if count == 1 else "views"
        st.button(
            f"A figure of the {count} pinned {views}",
            help=tip,
            on_click=lambda: go(pins=True),
            **wide,
        )
