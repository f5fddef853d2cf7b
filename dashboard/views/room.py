"""The host's page: word a question, watch the answers come in, reveal the data, and adopt the answers."""

import datetime
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, cast, get_args
from urllib.parse import urlencode

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing.answers import fit_to_ask
from priorpad.core.errors import InputError
from priorpad.core.evaluation.guesses import MEANING, score_text
from priorpad.core.loading import dumps
from priorpad.core.results.result import Result
from priorpad.core.scene.fields import validate
from priorpad.core.scene.schema import Ask, AskTool

from ..export.room import room_figure
from ..plots.renderers.plotly_figure import to_plotly
from ..plots.style import Palette
from ..server.channel import FramePart
from ..server.jobs import Job
from ..server.room_store import GONE
from ..session.controls import Control, button
from ..session.editor import Source
from ..session.host import Host
from ..session.sketch_editor import SketchEditor
from ..session.status import Line, in_words, sentence
from ..widgets import state, surface
from ..widgets.basics import download_button, drawer, heading, row, say, show, shows, slot
from ..widgets.header import answers_chooser, brand, notices
from ..widgets.menus import file_stem, for_others, present_menu, qr_code


def page(links: Callable[[], None]) -> None:
    visit = state.visit()
    state.runner().stop()
    with row(key="header", wrap=True):
        brand(links)
        st.space("stretch")
        show(_choice_of_room())
        present_menu()
    notices()
    if (host := visit.host) is None:
        state.channel().publish(dict)
        _question_form()
        return
    host.room.refresh()
    host.room.host(state.channel())
    state.channel().publish(partial(_parts, host, state.palette()))
    if host.room.status is None:
        say(sentence(GONE), "refusal")
        return
    main, side = st.container(key="stage").columns([0.73, 0.27], gap="medium")
    with main:
        say(host.question, "title asked")
        surface.surface("room", {"label": "The answers and their pool"})
        slot("status")
        slot("scores")
    with side.container(gap="xsmall", key="hosting"):
        _controls(host)


def take_click(key: object) -> None:
    """That on a button in the list of answers."""
    match state.visit().host, key:
        case Host() as host, [int(number), bool(removed)]:
            _doing(host.remove, number, removed)()


def _doing(act: Callable[..., object], *first: Any) -> Callable[..., None]:
    """The act, with its refusal as the page's notice."""

    def attempt(*more: Any) -> None:
        visit = state.visit()
        visit.notice = None
        try:
            act(*first, *more)
        except InputError as error:
            visit.notice = in_words(error)

    return attempt


def _choice_of_room() -> Iterator[Control]:
    visit = state.visit()
    options = {f"{number}. {host.question[:60]}": host for number, host in enumerate(visit.hosts, start=1)}
    choose = partial(setattr, visit, "host")
    if len(options) > (visit.host is not None):
        tip = "The questions that were asked in this tab."
        yield Control("menu", "Room", tip, choose, visit.host, options, short="", look={"width": 300})
    if visit.host is not None:
        yield button(
            "Another question", "About the scene that is open under Sketch.", partial(choose, None), "add"
        )


def _question_form() -> None:
    visit = state.visit()
    editor = cast(SketchEditor, visit.editor("sketch"))
    try:
        scene = fit_to_ask(editor.scene, keeps_model=editor.keeps_model)
    except InputError as error:
        say(f"{in_words(error)} Open one under Sketch.", "refusal")
        return
    scored = next((host for host in reversed(visit.hosts) if host.room.is_revealed), None)

    if scored is not None:
        scored.room.host()

    def ask() -> None:
        if not (tools := [tool for tool in get_args(AskTool) if tool in state.widget("ask-tools")]):
            raise InputError("pick at least one tool.")
        asked = validate(Ask, {"text": state.widget("ask-text").strip(), "tools": tools})
        weights = scored.earned_weights if scored and state.widget("ask-weights") else {}
        if scored and state.widget("ask-weights") and not weights:
            raise InputError("the earlier question has no scores yet. Try again in a moment.")
        visit.take_room(Host.asking(scene, asked, weights, st.context.ip_address))

    usual = editor.scene.ask or Ask(
        text=f"How does {scene.subject} change with {scene.names[0]}? Draw your guess."
    )
    with st.form("ask", width=640):
        heading("Ask others to draw")
        st.text_area(
            "The question",
            usual.text,
            key="ask-text",
            max_chars=limits.NOTE_LENGTH,
            help="Guests read it above their pad.",
        )
        tip = "A curve's height counts, and an interval is 90% sure until the guest says otherwise."
        st.pills(
            "Their tools",
            get_args(AskTool),
            default=list(usual.tools),
            selection_mode="multi",
            key="ask-tools",
            help=tip,
        )
        if scored:
            tip = "Half the miss gives four times the weight. A new name gets the mean weight."
            st.checkbox(
                "Weigh the answers by the last revealed question's scores", key="ask-weights", help=tip
            )
        say(
            f"Guests get the axes, {scene.output_name} against {scene.names[0]}, with {scene.model.noun}. "
            "They see no "
            "rows until you reveal them, none of your beliefs, and no other answer. The server keeps the "
            f"scene, the columns in use and the answers for {limits.ROOM_DAYS} days after the last change.",
            "aside",
        )
        st.form_submit_button(
            "Open the room", type="primary", on_click=_doing(ask), help="Gives a link and a QR code."
        )


def _controls(host: Host) -> None:
    visit = state.visit()
    room = host.room
    assert room.status is not None
    is_open = room.status.state == "open"
    base = (st.context.url or "").partition("?")[0].partition("#")[0].rstrip("/").removesuffix("room")

    def adopt() -> None:
        found = host.adopted()
        visit.show(found.scene, Source())
        visit.notice = " ".join(found.remarks) or None

    if is_open:
        link = f"{for_others(base)}answer?{urlencode({'room': room.key})}"
        qr_code(link)
        st.container(key="link").code(link, None, wrap_lines=True)
    with row(wrap=True):
        if room.of_the_rows and not room.is_revealed:
            tip = "Closes the question for good, and shows the rows and the scores on every screen."
            show([button("Reveal the data", tip, _doing(host.set_state, "revealed"), kind="primary")])
        if not room.is_revealed:
            label, then = ("Close", "closed") if is_open else ("Open again", "open")
            show(
                [
                    button(
                        label,
                        "While it is open, guests can send and revise.",
                        _doing(host.set_state, then),
                        key=then,
                    )
                ]
            )
        tip = "Opens the scene under Sketch with an expert for each answer, for the exports and the record."
        show([button("Adopt as experts", tip, _doing(adopt))])
    stem = file_stem(room.question.title)
    with row(wrap=True):
        if room.is_revealed:
            tip = "With everybody's name, as CSV."
            download_button("Scores", tip, f"{stem}-scores.csv", host.scores_csv, type="tertiary")
        for kind in ("pdf", "png"):
            content = partial(room_figure, host, kind)
            download_button(
                f"Figure, {kind.upper()}",
                "The plot as it is.",
                f"{stem}-room.{kind}",
                content,
                type="tertiary",
            )
    tip = "For a projector. The guests are numbered, here and in the figure."
    show([Control("toggle", "Hide the names", tip, _doing(host.hide_names), room.status.hides_names)])
    slot("guests")
    if shows(""):
        say("Keep your own link, below. Once this tab is closed, nothing else leads back here.", "aside")
    drawer("Your own link", partial(_own_link, host, base))
    drawer("Answers by file or link", partial(_without_a_server, host, stem))
    drawer("Delete the room", partial(_deleting, host))


def _own_link(host: Host, base: str) -> None:
    say(
        "Whoever has it can read every answer, reveal the data and delete the room. Keep it off the "
        "projector.",
        "aside",
    )
    st.container(key="host-link").code(f"{base}room#{host.key}", None, wrap_lines=True)


def _without_a_server(host: Host, stem: str) -> None:
    say(
        "For a guest who cannot reach this server. They open the file in a priorpad of their own, draw, "
        "and save.",
        "aside",
    )
    tip = "The axes and the question, with no rows and no beliefs."
    download_button(
        "The question as a file", tip, f"{stem}-question.json", partial(dumps, host.room.question)
    )
    answers_chooser("room")


def _deleting(host: Host) -> Iterator[Line | Control]:
    def delete() -> None:
        host.delete()
        state.visit().forget_room(host)
        state.close("drawer:Delete the room")

    expires = datetime.date.fromtimestamp(host.room.status.expires) if host.room.status else None
    yield Line(
        f"Left alone, it expires on {expires}. Adopt the answers and save the scene to keep them.", "aside"
    )
    yield button("Delete it, with every answer", "This cannot be undone.", _doing(delete), "delete")


def _parts(host: Host, palette: Palette) -> dict[str, FramePart]:
    lines = {"status": [_status(host)], "scores": list(_comparison(host)), "guests": list(_answers(host))}
    count = len(host.room.guesses)
    return {
        "texts": FramePart(lines, lambda: lines),
        "room": FramePart(
            (host.key, host.picture, palette),
            lambda: {"figure": to_plotly(host.plot(palette)), "marks": {"answers": count}},
        ),
    }


def _status(host: Host) -> Line:
    room = host.room
    if room.status is None:
        return Line(sentence(GONE), "status bad")
    guesses = room.guesses
    state = {"open": "open", "closed": "closed", "revealed": "the data are revealed"}[room.status.state]
    count = f"{len(guesses)} answer{'s' * (len(guesses) != 1)} · {state}"
    count += " · weighted by earlier scores" * any(each.answer.weight is not None for each in guesses)
    if not guesses:
        return Line(count, "status busy")
    if waiting := sum(not each.job.finished for each in guesses):
        return Line(f"{count} · {waiting} still settling", "status busy active")
    if void := sum(_is_void(each.job) for each in guesses):
        return Line(
            f"{count} · do not rely on the pool until the {void} marked ⚠ are revised or removed",
            "status bad",
        )
    if doubtful := sum(bool(_doubt(each.job)) for each in guesses):
        return Line(
            f"{count} · the pool has settled, with a caution on the {doubtful} marked !", "status doubt"
        )
    return Line(f"{count} · the pool has settled", "status good")


def _is_void(job: Job[Result]) -> bool:
    return job.failed or not (job.latest and job.latest.converged)


def _doubt(job: Job[Result]) -> str:
    """What stands against an answer's run, if it has ended."""
    if job.failed:
        return "Its run failed."
    return " ".join(job.latest.warnings[:1]) if job.succeeded and job.latest else ""


def _comparison(host: Host) -> Iterator[Line]:
    room = host.room
    scores = room.scores
    if scores is None or (best := host.best) is None:
        yield from [Line("Scoring…", "aside")] * (room.is_revealed and bool(room.guesses))
        return
    text = partial(score_text, scene=room.question)
    name = best.answer.name
    beaten = sum(scores.pool < score for score in scores.guesses.values())
    yield Line(
        f"The pool misses a typical row by {text(scores.pool)}, which beats {beaten} of the "
        f"{len(scores.guesses)} answers. The best guess, by {host.label(best.number, name)}, misses by "
        f"{text(scores.guesses[name])}. "
        f"The posterior, which has seen the rows, misses by {text(scores.posterior)}, and a blank pad by "
        f"{text(scores.blank)}.",
        "score",
    )
    yield Line(MEANING, "aside")
    if room.fit and (doubt := _doubt(room.fit)):
        yield Line(doubt, "finding warning caution")


def _answers(host: Host) -> Iterator[Line]:
    room = host.room
    scores = room.scores.guesses if room.scores else {}
    jobs = {each.number: each.job for each in room.guesses}
    for sent in sorted(
        room.status.sent if room.status else (), key=lambda each: (each.removed, scores.get(each.name, 0))
    ):
        text = host.label(sent.number, sent.name)
        if sent.removed:  # which may be for the name
            yield Line(
                "removed", "guest-line outdated", button=("Put back", (sent.number, False), "Count it again.")
            )
            continue
        doubt = _doubt(jobs[sent.number]) if sent.number in jobs else ""
        text += f": {score_text(scores[sent.name], room.question)}" if sent.name in scores else ""
        remove = "Remove", (sent.number, True), "Take it out of the pool. It can be put back."
        mark = doubt and ("bad" if _is_void(jobs[sent.number]) else "doubt")
        yield Line(text, f"guest-line {mark}", doubt, remove)
