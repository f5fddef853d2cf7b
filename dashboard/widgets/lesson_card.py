"""A lesson's step, beside the pad."""

from functools import partial

import streamlit as st

from ..session.lessons import LessonPlace
from . import state
from .basics import row, say


def lesson_card() -> None:
    visit = state.visit()
    if (place := visit.place) is None:
        return

    def go(by: int) -> None:
        with visit.refusing("The step"):
            visit.go_to(LessonPlace(place.lesson, place.step + by))

    def leave() -> None:
        visit.leave_lesson()
        visit.destination = "lessons" if visit.mode.kind == "work" else None

    lesson = place.lesson.written
    step = lesson.steps[place.step]
    last = place.step == len(lesson.steps) - 1
    with st.container(border=True, key="lesson", gap="xsmall"):
        with row(wrap=True):
            # A second click that was made before this step showed is for the last step's button.
            back = f"back-from-{place.step}"
            onward = f"next-from-{place.step}"
            st.button("Back", back, "The step before.", partial(go, -1), disabled=not place.step)
            st.button("Next", onward, "The next step.", partial(go, 1), type="primary", disabled=last)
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
