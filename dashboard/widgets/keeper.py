"""The page's end of assets/pad/keeper.js: the address, what the tab keeps, the theme and dropped files."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from ..plots.style import DARK, LIGHT, Palette
from ..session.editors import EDITORS
from ..session.figure_draft import Draft
from ..session.visit import read_file
from . import state, surface


def palette() -> Palette:
    """For the theme that the browser has last reported."""
    return DARK if _theme()["dark"] else LIGHT


def receive(page: str) -> None:
    visit = state.visit()

    def arrive() -> bool:
        visit.destination = visit.destination if page == "sketch" else None
        visit.page = page if page in EDITORS else visit.page
        state.links().follow(st.query_params.to_dict())
        return True

    # Only once: later, Streamlit's idea of the address may lag behind the edits.
    state.kept("arrived", arrive)
    for event in surface.events("keeper"):
        match event:
            case {"type": "theme", "dark": bool(dark)}:
                _theme()["dark"] = dark
            case {"type": "undo"} if page in EDITORS:
                visit.editor(page).undo()
            case {"type": "redo"} if page in EDITORS:
                visit.editor(page).redo()
            case {"type": "restore", "query": str(query), "work": dict(work)}:
                words = {name: word for name, word in work.items() if isinstance(word, str)}
                state.links().restore(dict(parse_qsl(query.removeprefix("?"), keep_blank_values=True)), words)


def mount(page: str) -> None:
    visit = state.visit()
    links = state.links()
    spec = {"label": "", "mode": visit.mode.kind, "dark": _theme()["dark"], "work": links.work()[0]}
    revision = visit.editor(page).revision if page in EDITORS else 0
    surface.surface("keeper", spec | {"query": urlencode(links.query(page)), "revision": revision})
    file_chooser("dropped", "A file dropped on the page", page)


def file_chooser(name: str, label: str, page: str | None = None) -> None:
    """It is emptied after each file, so that the same one can be opened again."""
    count = state.kept(f"{name}-count", lambda: [0])

    def take() -> None:
        if (file := state.widget(f"{name}-{count[0]}")) is not None:
            count[0] += 1
            visit = state.visit()
            with visit.refusing("The file"):
                visit.open(opened := read_file(file.getvalue()))
                if page == "figure" and isinstance(opened, Draft):
                    visit.destination = None

    tip = "A scene or a lesson as JSON, or a figure that priorpad exported. You can also drop it on the page."
    st.file_uploader(label, key=f"{name}-{count[0]}", on_change=take, help=tip)


def _theme() -> dict[str, Any]:
    return state.kept("theme", lambda: {"dark": st.context.theme.type == "dark"})
