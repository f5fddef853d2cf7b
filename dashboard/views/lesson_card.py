"""A lesson's step, beside the pad."""

import streamlit as st

from .. import state
from ..visit import Place
from .widgets import row, say


def lesson_card() -> None:
    visit = state.visit()
    if (place := visit.place) is None or place.page != visit.page:
        return

    def go(by: int) -> None:
        with visit.refusing("The step"):
            visit.go_to(Place(place.lesson, place.step + by))

    def leave() -> None:
        visit.place, visit.destination = None, "lessons" if visit.mode.kind == "work" else None

    lesson = place.lesson.written
    step, last = lesson.steps[place.step], place.step == len(lesson.steps) - 1
    with st.container(border=True, key="lesson", gap="xsmall"):
        with row(wrap=True):
            st.button("Back", help="The step before.", disabled=not place.step, on_click=go, args=(-1,))
            st.button("Next", type="primary", help="The next step.", disabled=last, on_click=go, args=(1,))
            st.button("Reset", type="tertiary", help="This step as it began.", on_click=go, args=(0,))
            if visit.mode.kind != "embed":
                st.button(
                    "Leave", type="tertiary", help="End the lesson. Its scene stays open.", on_click=leave
                )
        say(f"{lesson.title} · {place.step + 1} of {len(lesson.steps)}", "aside step")
        say(step.title, "title")
        say(step.text)
        if step.task:
            say(step.task, "plain task")
