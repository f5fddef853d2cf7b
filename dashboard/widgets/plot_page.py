"""What the pages with a live plot share: its events, its run, the two columns, and the status line."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from priorpad.core.editing import edits

from ..server.jobs import Job
from ..session.editor import AnyEditor
from . import state
from . import surface as pad
from .basics import row, shows, slot
from .lesson_card import lesson_card
from .scatter_panel import adopt_button


def take_events(handle: Callable[[Mapping[str, Any]], None], *surfaces: str) -> None:
    for event in [event for surface in surfaces for event in pad.events(surface)]:
        handle(event)


def follow(editor: AnyEditor) -> Job[Any]:
    """The job for the editor's scene. The visitor's other runs are let go."""
    return state.runner().follow([editor.model], state.channel().notify)[0]


def columns() -> tuple[Any, Any]:
    """For the plot, and for the panels beside it, of which a lesson's step is the first."""
    main, side = st.container(key="stage").columns([0.73, 0.27], gap="medium")
    with side:
        lesson_card()
    return main, side.container(gap="xsmall")


def pad_basics(editor: AnyEditor, switches: list[dict[str, Any]]) -> dict[str, Any]:
    """The keys that assets/pad/pad.js needs of any pad."""
    notice = editor.notice
    return {
        "revision": editor.revision,
        "notice": notice.text if notice and notice.origin == "pad" else None,
        "usable": shows("tools"),
        "switches": switches if shows("views") else [],
    }


def other_page_button(page: str) -> None:
    """Takes the scene from Sketch to Tables, or back."""

    def move() -> None:
        with state.visit().refusing("The scene"):
            state.visit().move_to(page)

    label, icon, tip = {
        "tables": (
            "Scores and effects",
            "table",
            "The same scene under Tables: held-out scores, sweeps, predictions.",
        ),
        "sketch": ("Draw on it", "draw", "The same scene under Sketch, on a slice of your choice."),
    }[page]
    st.button(label, icon=f":material/{icon}:", help=tip, width="stretch", on_click=move)


def run_status(editor: AnyEditor, job: Job[Any]) -> None:
    line = st.container()
    slot("warnings")
    with line, row(key="status-row"):
        slot("status")
        adopt_button(editor, job)
        st.button(
            "Resume" if job.paused else "Pause",
            icon=":material/play_arrow:" if job.paused else ":material/pause:",
            type="tertiary",
            key="pause",
            help="Hold the picture as it is, or let the run go on.",
            on_click=job.toggle_pause,
        )
        if not shows("sampler"):
            return
        st.button(
            "New seed",
            help="Run again with other random numbers.",
            icon=":material/casino:",
            type="tertiary",
            on_click=lambda: editor.edit(lambda scene: edits.change(scene, seed=(scene.seed + 1) % 2**32)),
        )
