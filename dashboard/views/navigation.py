"""The way between pages, what they all share, and the gallery of lessons."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from priorpad.assets import ROOT

from ..session import tables_route
from ..session.lessons import FOLDER, builtin_lesson, lesson_names
from ..session.visit import EDITORS
from ..widgets import keeper, state
from ..widgets.basics import row, say
from ..widgets.header import brand, file_chooser, notices
from . import figure
from .simulators import page as simulators
from .sketch import page as sketch

_TIPS = {
    "sketch": "Draw beliefs about a function or a table, and see its scores, effects and predictions.",
    "simulators": "Fit a simulator that has no likelihood.",
    "lessons": "Short walks through the ideas, on the live pad.",
    "figure": "Make a figure for a paper or a slide.",
}


def page() -> None:
    st.set_page_config(page_title="priorpad", page_icon=(ROOT / "icon.svg").read_text(), layout="wide")

    def links() -> None:
        for name, tip in _TIPS.items():
            if name != "figure" or name == here or visit.draft.panels:
                with st.container(key="page-here" if name == here else f"page-{name}", width="content"):
                    st.page_link(pages[name], help=tip)

    views = {"sketch": sketch.page, "simulators": simulators.page, "lessons": _lessons, "figure": figure.page}
    pages = {
        name: st.Page(partial(view, links), title=name.capitalize(), url_path=name, default=name == "sketch")
        for name, view in (views | {tables_route.PAGE: sketch.page}).items()
    }
    current = st.navigation(list(pages.values()), position="hidden")
    here = next(name for name in pages if pages[name] is current)
    visit = state.visit()
    keeper.receive(here)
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
        keeper.mount(here)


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
