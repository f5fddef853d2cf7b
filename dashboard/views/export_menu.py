"""The Export menu."""

from collections import deque
from typing import Any

import streamlit as st

from priorpad.core.run import stream

from ..editor import AnyEditor
from ..exports import FORMATS, Format, missing, suits
from ..jobs import Job
from .widgets import say, slot


def export_menu(workspace: AnyEditor, job: Job[Any]) -> None:
    menu = st.popover("Export", icon=":material/ios_share:", key="export", on_change="rerun")
    if not menu.open:
        return
    model = workspace.model

    def content(chosen: Format) -> str | bytes:
        """It runs on a thread of its own, after the click."""
        while not (job.finished or job.paused):
            job.wait(0.2)
        whole = job.finished and not job.retired and not job.failed
        return chosen.make(job.latest if whole else deque(stream(model), maxlen=1)[0])

    with menu:
        slot("status")
        for name, each in FORMATS.items():
            if suits(name, workspace.scene):
                st.download_button(
                    each.label,
                    lambda each=each: content(each),  # type: ignore[misc]
                    each.file_name,
                    on_click="ignore",
                    disabled=missing(name) is not None,
                    width="stretch",
                )
                if (cause := missing(name)) is not None:
                    say(cause[0].upper() + cause[1:], "aside")
        say(
            "A download starts once the run has ended. The record and the ArviZ file include the data.",
            "aside",
        )
