"""The Lessons page."""

from collections.abc import Callable

import streamlit as st

from ..session.lessons import FOLDER, builtin_lesson, lesson_names
from ..widgets import state
from ..widgets.basics import row, say
from ..widgets.file_chooser import file_chooser
from ..widgets.header import brand, notices


def page(links: Callable[[], None]) -> None:
    state.runner().stop()
    state.channel().publish(dict)
    with row(key="header", wrap=True):
        brand(links)
    notices()
    with row(key="gallery", wrap=True, vertical_alignment="top"):
        for number, name in enumerate(lesson_names(), start=1):
            _card(number, name)
    with st.expander("Open or write a lesson of your own"):
        say("A lesson is a JSON file of steps, each with a scene as Save writes it. Start from one of ours.")
        text = builtin_lesson(lesson_names()[1]).text
        st.download_button(
            "A lesson to copy", text, "lesson.json", help="Edit it in any text editor.", on_click="ignore"
        )
        file_chooser("lesson-file", "A lesson's file")


def _card(number: int, name: str) -> None:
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
