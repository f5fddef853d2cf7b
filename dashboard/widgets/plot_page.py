"""What the pages with a live plot share: the two columns, the status line, the cards and a lesson's step."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.editing import edits

from ..server.jobs import Job
from ..session.controls import Control, Panel, button, cards_of, refused, setting
from ..session.editor import AnyEditor
from ..session.lessons import LessonPlace, following
from . import state, surface
from .basics import heading, row, say, show, shows, slot
from .belief_form import belief_form


def take_events(handle: Callable[[Mapping[str, Any]], None], *surfaces: str) -> None:
    for event in [event for key in surfaces for event in surface.events(key)]:
        handle(event)


def columns() -> tuple[Any, Any]:
    """The page's two columns: for the plot, and for the panels, which a lesson's step heads."""
    main, side = st.container(key="stage").columns([0.73, 0.27], gap="medium")
    with side:
        _lesson_card()
    return main, side.container(gap="xsmall")


def pad(key: str, editor: AnyEditor, contents: dict[str, Any]) -> None:
    """Mount assets/pad/pad.js, with as much of its `contents` as the mode shows."""
    notice = next((line.text for line in refused(editor, "pad")), None)
    spec = contents | {"revision": editor.revision, "notice": notice, "usable": shows("tools")}
    surface.surface(key, spec if shows("views") else spec | {"switches": []})


def run_status(editor: AnyEditor, jobs: Sequence[Job[Any]]) -> None:
    """The status line with its buttons, and the findings."""
    paused = any(job.paused for job in jobs)

    def toggle() -> None:
        for job in jobs:
            if job.paused == paused:
                job.toggle_pause()

    def reseed() -> None:
        editor.edit(lambda scene: edits.change(scene, seed=(scene.seed + 1) % 2**32))

    label, icon = ("Resume", "play_arrow") if paused else ("Pause", "pause")
    with row(key="status-row"):
        slot("status")
        tip = "Hold the picture as it is, or let the run go on."
        show([button(label, tip, toggle, icon, "tertiary", key="pause")])
        if shows("sampler"):
            show([button("New seed", "Run again with other random numbers.", reseed, "casino", "tertiary")])
    slot("findings")


def cards(editor: AnyEditor, invitation: str) -> None:
    if not shows("beliefs"):
        return
    heading("Beliefs")
    if not editor.scene.beliefs:
        say(f"None yet. {invitation}" if shows("typing") else "None yet.", "aside")
    for card in cards_of(editor):
        with st.container(border=True, key=f"card-{card.key}", gap="xxsmall"):
            show([*card.lines, *card.scope])
            slot(f"holds-{card.number - 1}")
            with row(vertical_alignment="bottom"):
                show(card.firmness)
                form = st.popover(
                    "Edit",
                    help="Change it by typing.",
                    type="tertiary",
                    key=f"edit-{card.key}",
                    on_change="rerun",
                )
                if form.open:
                    with form:
                        belief_form(editor, card.belief)
                show([card.delete])


def title_fields(editor: AnyEditor) -> Panel:
    text = partial(setting, editor, kind="text", read=lambda typed: typed.strip() or None)
    yield text("title", label="Title", tip="Above the plot, and the name of its files.")
    yield text("note", label="Subtitle", tip="Beside the title, and in the record.")
    yield from refused(editor, "title") + refused(editor, "note")


def seed_field(editor: AnyEditor) -> list[Any]:
    tip = "The same scene and seed give the same numbers."
    return [setting(editor, "seed", "count", "Seed", tip), *refused(editor, "seed")]


def _lesson_card() -> None:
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
    # A second click that was made before this step showed is for the last step's button.
    key = f"from-{place.step}"
    buttons: list[Control] = [
        button("Back", "The step before.", partial(go, -1), key=f"back-{key}", disabled=not place.step),
    ]
    if not last:
        buttons.append(button("Next", "The next step.", partial(go, 1), kind="primary", key=f"next-{key}"))
    elif (after := following(place.lesson)) and visit.mode.kind != "embed":
        buttons.append(
            button(
                "Next lesson",
                after.written.title,
                partial(visit.open, after),
                kind="primary",
                key=f"after-{key}",
            )
        )
    buttons.append(button("Reset", "This step as it began.", partial(go, 0), kind="tertiary"))
    if visit.mode.kind != "embed":
        buttons.append(button("Leave", "End the lesson. Its scene stays open.", leave, kind="tertiary"))
    with st.container(border=True, key="lesson", gap="xsmall"):
        with row(wrap=True):
            show(buttons)
        say(f"{lesson.title} · {place.step + 1} of {len(lesson.steps)}", "aside step")
        say(step.title, "title")
        say(step.text)
        if step.task:
            say(step.task, "plain task")
        if last and lesson.recap:
            say(lesson.recap, "plain recap")
