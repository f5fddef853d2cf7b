"""The page's end of assets/pad/keeper.js: the address, what the tab keeps, the theme and dropped files."""

from urllib.parse import parse_qsl, urlencode

import streamlit as st

from ..session import tables_route
from ..session.visit import EDITORS
from . import state, surface
from .header import file_chooser


def receive(page: str) -> None:
    """Before the page is built: follow the address, and take the browser's events."""
    visit = state.visit()
    links = state.links()

    def arrive() -> bool:
        visit.destination = visit.destination if page == "sketch" else None
        visit.page = page if page in EDITORS else visit.page
        if page == tables_route.PAGE:
            links.waiting = True
        else:
            links.follow(st.query_params.to_dict())
        return True

    # Only once: later, Streamlit's idea of the address may lag behind the edits.
    state.kept("arrived", arrive)
    for event in surface.events("keeper"):
        match event:
            case {"type": "theme", "dark": bool(dark)}:
                state.set_dark(dark)
            case {"type": "undo"} if page in (*EDITORS, "figure"):
                visit.history(page).undo()
            case {"type": "redo"} if page in (*EDITORS, "figure"):
                visit.history(page).redo()
            case {"type": "remedy", "key": key} if page in EDITORS:
                editor = visit.editor(page)
                editor.take_remedy(key, state.runner().findings(editor.model))
            case {"type": "restore", "query": str(query), "work": dict(work)}:
                packed = {name: text for name, text in work.items() if isinstance(text, str)}
                address = dict(parse_qsl(query.removeprefix("?"), keep_blank_values=True))
                if page == tables_route.PAGE:
                    tables_route.arrive(visit, links, address, packed)
                else:
                    links.restore(address, tables_route.renamed(packed, in_front=False))


def mount(page: str) -> None:
    """After the page is built: tell the browser what to keep, and which address to show."""
    visit = state.visit()
    links = state.links()
    spec = {"label": "", "mode": visit.mode.kind, "dark": state.is_dark(), "work": links.work()[0]}
    revision = visit.editor(page).revision if page in EDITORS else 0
    address = {"query": urlencode(links.query(page)), "waiting": links.waiting}
    surface.surface("keeper", {**spec, **address, "revision": revision})
    file_chooser("dropped", "A file dropped on the page", page)
