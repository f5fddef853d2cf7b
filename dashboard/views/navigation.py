"""The way between pages, the gallery of lessons, and the page's end of assets/pad/keeper.js.

The keeper has the address, what the browser's tab keeps, the theme, dropped files and remedies' clicks.
"""

from collections.abc import Callable
from functools import partial
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from priorpad.assets import ROOT

from ..session import tables_route
from ..session.host import Host
from ..session.lessons import FOLDER, builtin_lesson, lesson_names
from ..session.visit import EDITORS
from ..widgets import state, surface
from ..widgets.basics import row, say
from ..widgets.header import brand, file_chooser, notices
from . import figure, room
from .simulators import page as simulators
from .sketch import page as sketch

_TIPS = {
    "sketch": "Draw beliefs about a function or a table, and see its scores, effects and predictions.",
    "simulators": "Fit a simulator that has no likelihood.",
    "lessons": "Short walks through the ideas, on the live pad.",
    "figure": "Make a figure for a paper or a slide.",
    "room": "The questions that you have asked others, and their answers.",
}


def page() -> None:
    st.set_page_config(page_title="priorpad", page_icon=(ROOT / "icon.svg").read_text(), layout="wide")

    def links() -> None:
        for name, tip in _TIPS.items():
            if name == here or {"figure": visit.draft.panels, "room": visit.hosts}.get(name, True):
                with st.container(key="page-here" if name == here else f"page-{name}", width="content"):
                    st.page_link(pages[name], help=tip)

    views = {
        "sketch": sketch.page,
        "simulators": simulators.page,
        "lessons": _lessons,
        "figure": figure.page,
        "room": room.page,
    }
    pages = {
        name: st.Page(partial(view, links), title=name.capitalize(), url_path=name, default=name == "sketch")
        for name, view in (views | {tables_route.PAGE: sketch.page}).items()
    }
    current = st.navigation(list(pages.values()), position="hidden")
    here = next(name for name in pages if pages[name] is current)
    visit = state.visit()
    _receive(here)
    # Until the tab has handed back its work, an example would stand in its place, to be edited or saved.
    waiting = state.links().waiting
    wanted = None if waiting else visit.destination or (here if here in views else visit.page)
    visit.destination = None
    if wanted not in (None, here):
        st.switch_page(pages[wanted])
    if here in EDITORS and not waiting:
        visit.page = here
    st.html(ROOT / "pad" / "texts.css")
    st.html(ROOT / "page.css")
    st.html(ROOT / "pad" / "pad.css")
    unseen = st.container(key="unseen")
    if waiting:
        say("Opening your work…", "aside")
    else:
        current.run()
    with unseen:
        _mount_keeper(here)


def _lessons(links: Callable[[], None]) -> None:
    state.runner().stop()
    state.channel().publish(dict)
    with row(key="header", wrap=True):
        brand(links)
    notices()
    with row(key="gallery", wrap=True, vertical_alignment="top"):
        for number, name in enumerate(lesson_names(), start=1):
            _lesson_offer(number, name)
    with st.expander("Open or write a lesson of your own"):
        say("A lesson is a JSON file of steps, each with a scene as Save writes it. Start from one of ours.")
        text = builtin_lesson(lesson_names()[1]).text
        st.download_button(
            "A lesson to copy", text, "lesson.json", help="Edit it in any text editor.", on_click="ignore"
        )
        file_chooser("lesson-file", "A lesson's file")


def _lesson_offer(number: int, name: str) -> None:
    lesson = builtin_lesson(name)
    with st.container(border=True, key=f"offer-{name}", gap="xsmall", width=315, height="stretch"):
        picture = FOLDER / f"{name}.png"
        if picture.is_file():
            st.image(picture, width="stretch")
        say(f"{number}. {lesson.written.title}", "title")
        say(lesson.written.summary or "", "aside")
        st.button(
            f"Start lesson {number}",
            help=f"{len(lesson.scenes)} steps. Undo brings your own scene back.",
            on_click=lambda: state.visit().open(lesson),
        )


def _receive(page: str) -> None:
    """Before the page is built: follow the address, and take the browser's events."""
    visit = state.visit()
    links = state.links()

    def arrive() -> bool:
        visit.destination = visit.destination if page == "sketch" else None
        visit.page = page if page in EDITORS else visit.page
        if page in (tables_route.PAGE, "room"):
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
            case {"type": "remedy", "key": key} if page == "room":
                room.take_click(key)
            case {"type": "restore", "query": str(query), "work": dict(work)}:
                packed = {name: text for name, text in work.items() if isinstance(text, str)}
                address = dict(parse_qsl(query.removeprefix("?"), keep_blank_values=True))
                if page == tables_route.PAGE:
                    tables_route.arrive(visit, links, address, packed)
                else:
                    links.restore(address, tables_route.renamed(packed, in_front=False))
                if page == "room" and event.get("host"):
                    with visit.refusing("The room"):
                        visit.take_room(Host(str(event["host"])))


def _mount_keeper(page: str) -> None:
    """After the page is built: tell the browser what to keep, and which address to show."""
    visit = state.visit()
    links = state.links()
    spec = {"label": "", "mode": visit.mode.kind, "dark": state.is_dark(), "work": links.work()[0]}
    revision = visit.editor(page).revision if page in EDITORS else 0
    address = {"query": urlencode(links.query(page)), "waiting": links.waiting}
    surface.surface("keeper", {**spec, **address, "revision": revision})
    file_chooser("dropped", "A file dropped on the page", page)
