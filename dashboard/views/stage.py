"""What each page with a pad does around it: take its events, and say how the run stands."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from priorpad.core.scene import edits

from .. import pad, state
from ..editor import AnyEditor
from ..figures.style import DARK, LIGHT, Palette
from ..jobs import Job
from .widgets import row, slot


def take_events(handle: Callable[[Mapping[str, Any]], None], *surfaces: str) -> Palette:
    """Gives the colours for the theme that the browser has last reported."""
    theme = state.kept("theme", lambda: {"dark": st.context.theme.type == "dark"})
    for event in [event for surface in surfaces for event in pad.events(surface)]:
        if event["type"] == "theme":
            theme["dark"] = bool(event["dark"])
        else:
            handle(event)
    return DARK if theme["dark"] else LIGHT


def pad_basics(workspace: AnyEditor, palette: Palette) -> dict[str, Any]:
    notice = workspace.notice
    return {
        "revision": workspace.revision,
        "dark": palette is DARK,
        "notice": notice.text if notice and notice.origin == "pad" else None,
    }


def run_status(workspace: AnyEditor, job: Job[Any]) -> None:
    with row(key="status-row"):
        slot("status")
        st.button(
            "Resume" if job.paused else "Pause",
            icon=":material/play_arrow:" if job.paused else ":material/pause:",
            type="tertiary",
            key="pause",
            on_click=job.toggle_pause,
        )
        st.button(
            "New seed",
            icon=":material/casino:",
            type="tertiary",
            on_click=lambda: workspace.edit(lambda scene: edits.change(scene, seed=(scene.seed + 1) % 2**32)),
        )
    slot("warnings")
