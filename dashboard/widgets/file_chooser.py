"""Opening a scene, a lesson or a figure from a file."""

import streamlit as st

from ..session.figure_draft import Draft
from ..session.visit import read_file
from . import state


def file_chooser(name: str, label: str, page: str | None = None) -> None:
    """It is emptied after each file, so that the same one can be opened again.

    `page` is where it stands: a figure that is opened on the Figure page stays there.
    """
    count = state.kept(f"{name}-count", lambda: [0])

    def take() -> None:
        if (file := state.widget(f"{name}-{count[0]}")) is not None:
            count[0] += 1
            visit = state.visit()
            with visit.refusing("The file"):
                opened = read_file(file.getvalue())
                visit.open(opened)
                if page == "figure" and isinstance(opened, Draft):
                    visit.destination = None

    tip = "A scene or a lesson as JSON, or a figure that priorpad exported. You can also drop it on the page."
    st.file_uploader(label, key=f"{name}-{count[0]}", on_change=take, help=tip)
