"""Opening a scene, a lesson or a figure from a file."""

import streamlit as st

from priorpad.core.scene.data import Data
from priorpad.core.tables import table_text

from ..session.figure_draft import Draft
from ..session.visit import read_file
from . import state
from .table_source import FILE_TYPES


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
                if file.name.rpartition(".")[
                    2
                ].lower() in FILE_TYPES and not file.getvalue().lstrip().startswith(b"{"):
                    visit.take_table(Data(csv=table_text(file.getvalue(), None)))
                    return
                opened = read_file(file.getvalue())
                visit.open(opened)
                if page == "figure" and isinstance(opened, Draft):
                    visit.destination = None

    tip = "A table, a saved scene or lesson, or an exported figure. You can also drop it on the page."
    st.file_uploader(label, key=f"{name}-{count[0]}", on_change=take, help=tip)
