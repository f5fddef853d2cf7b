"""The menus that pass a scene on: Save, Export, Share and Present."""

import re
import socket
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from html import escape
from typing import Any
from unicodedata import normalize
from urllib.parse import urlencode, urlsplit

import segno
import streamlit as st

from priorpad.core import limits
from priorpad.core.errors import listed
from priorpad.core.loading import dumps
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.passing_on import as_passed_on, used_columns
from priorpad.core.wording import counted

from ..export.formats import FORMATS, PURPOSES, Format, missing, suits
from ..server.jobs import Job, final_result
from ..session.controls import Control, button
from ..session.editor import AnyEditor
from ..session.lessons import CONTROLS
from ..session.links import KEPT, QR_LENGTH, holds_own_rows
from ..session.status import sentence
from . import state
from .basics import download_button, heading, menu, plain_label, row, say, show, slot

_OWN_NAMES = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_ANYWHERE_ELSE = ("192.0.2.1", 9)  # an address that RFC 5737 keeps for examples
_LONGEST_STEM = 40
_FIGURE_TIP = "SVG, PDF, PNG or HTML, with a caption."


def file_stem(title: str | None) -> str:
    return re.sub(r"\W+", "-", (title or "").lower()).strip("-") or "scene"


def file_name(scene: AnyScene, ending: str) -> str:
    """Such as stopping_distance_draws.csv, in letters that Python can import and Stan compile."""
    title = scene.title or (scene.output_name if isinstance(scene, Scene) else "simulator")
    stem = re.sub(r"[^a-z0-9]+", "_", normalize("NFKD", title).encode("ascii", "ignore").decode().lower())
    return f"{stem[:_LONGEST_STEM].lstrip('_0123456789').rstrip('_') or 'scene'}_{ending}"


def save_button(editor: AnyEditor, label: str, *, to_pass_on: bool = False) -> None:
    def content() -> str:
        return dumps(as_passed_on(editor.document) if to_pass_on else editor.document)

    tip = f"Download the scene, with {'the columns in use' if to_pass_on else 'its data'}, as a file."
    download_button(label, tip, f"{file_stem(editor.scene.title)}.json", content)


def figure_buttons(what: str, scene: Callable[[], AnyScene], kinds: tuple[str, str]) -> list[Control]:
    """The buttons that make a figure of a view, and that pin it.

    Args:
        what: "view" or "tab", for their labels.
        scene: Gives the scene with its view, as they are at the click.
        kinds: Each button's Streamlit type.
    """
    visit = state.visit()
    count = len(visit.draft.pins)

    def go() -> None:
        visit.draft = visit.draft.of_view(scene())
        visit.destination = "figure"

    def pin() -> None:
        visit.draft = visit.draft.pinned(scene())

    tip = f"Collect up to {limits.PANELS} views as the panels of one figure."
    return [
        button(f"A figure of this {what}", _FIGURE_TIP, go, kind=kinds[0]),
        button(
            f"Pin this {what}",
            tip,
            pin,
            "keep",
            kinds[1],
            key=f"pin:{what}:{count}",
            disabled=count >= limits.PANELS,
        ),
    ]


def export_menu(editor: AnyEditor, job: Job[Any]) -> None:
    opened = menu("Export", "ios_share", "A figure, the draws, or the prior as code.", "export")
    if not opened.open:
        return
    visit = state.visit()

    def content(chosen: Format) -> str | bytes:
        return chosen.make(final_result(job))

    def show_pins() -> None:
        visit.draft = visit.draft.of_pins()
        visit.destination = "figure"

    buttons = figure_buttons("view", lambda: editor.pictured, ("primary", "secondary"))
    if count := len(visit.draft.pins):
        buttons.append(
            button(f"A figure of the {count} pinned view{'s' * (count > 1)}", _FIGURE_TIP, show_pins)
        )
    with opened, st.container(width=640, gap="xsmall", key="exports"):
        slot("status")
        heading("For a paper or a slide")
        with row(wrap=True):
            show(buttons)
        for purpose, names in PURPOSES.items():
            if offered := [name for name in names if suits(name, editor.scene)]:
                heading(purpose)
                with row(wrap=True):
                    for name in offered:
                        each = FORMATS[name]
                        saved = file_name(editor.scene, each.file_name)
                        download_button(
                            each.label,
                            f"Downloads {plain_label(saved)}.",
                            saved,
                            partial(content, each),
                            disabled=bool(missing(name)),
                        )
                for cause in filter(None, map(missing, offered)):
                    say(sentence(cause), "aside")
        say(
            "A download waits up to three minutes for the run to end. "
            "The record and the ArviZ file hold the columns in use, unless the data are hidden.",
            "aside",
        )


def share_menu(editor: AnyEditor) -> None:
    opened = menu("Share", "link", "A link, its QR code, or a view to embed.", "share")
    if not opened.open:
        return
    visit = state.visit()
    base = (st.context.url or "").partition("?")[0]
    query = state.links().query(visit.page, whole=True)
    # The class is to get the whole page, whatever the projector shows.
    query = {key: value for key, value in query.items() if key not in ("mode", "controls")}
    base = base.rstrip("/")
    if visit.page == "sketch":  # the default page, which has no path of its own
        base += "/"
    with opened, st.container(width=420):
        base = base if KEPT in query.values() else for_others(base)
        show(ask_button(editor, "ask-by-share"))
        if KEPT in query.values():
            say(
                f"This {'lesson' if query.get('lesson') == KEPT else 'scene'} is too large for a link. "
                f"Send its file, and drop that on the page to open it."
            )
            place = visit.place
            if place is not None and query.get("lesson") == KEPT:
                name = f"{file_stem(place.lesson.written.title)}.json"
                tip = "All its steps, with the columns in use."
                download_button("Download the lesson", tip, name, lambda: place.lesson.passed_on.text)
            if "scene" in query:
                save_button(editor, "Download the scene", to_pass_on=True)
            say(_what_it_holds("file", editor), "aside")
            return
        link = f"{base}?{urlencode(query)}"
        st.container(key="link").code(link, None)
        say(f"{_what_it_holds('link', editor)} Nothing is stored on the server.", "aside")
        qr_code(link)
        embedded = urlencode(query | replace(visit.mode, kind="embed").query | {"embed": "true"})
        say("To embed it, with the controls chosen under Present:", "aside")
        st.container(key="embed").code(
            f'<iframe src="{escape(base + "?" + embedded)}" width="100%" height="760"></iframe>', None
        )


def for_others(base: str) -> str:
    """The page's address as other machines reach it. Where none can, it says so."""
    address = urlsplit(base)
    if address.hostname not in _OWN_NAMES:
        return base
    reachable = None
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(_ANYWHERE_ELSE)  # which picks a route, and sends nothing
        reachable = address._replace(netloc=f"{probe.getsockname()[0]}:{st.get_option('server.port')}")
    if reachable and st.get_option("server.address") in (None, "", "0.0.0.0", "::"):
        return reachable.geturl()
    where = f" at {reachable.scheme}://{reachable.netloc}" if reachable else ""
    say(
        f"{address.hostname} reaches nobody but you. Start priorpad with --host 0.0.0.0, and others on "
        f"your network reach it{where}.",
        "warning",
    )
    return base


def qr_code(link: str) -> None:
    if len(link.encode()) > QR_LENGTH:
        say("The link is too long for a QR code.", "aside")
        return
    code = segno.make_qr(link, error="l").png_data_uri(scale=6, border=3)
    st.html(f'<img class="pp-qr" alt="The link as a QR code" src="{code}">')


def ask_button(editor: AnyEditor, key: str = "ask-others") -> list[Control]:
    """For a scene of one input."""
    visit = state.visit()

    def go() -> None:
        visit.host = None
        visit.destination = "room"

    tip = "Each draws on their own screen, blind to the data and the others. The answers come back here."
    can_ask = isinstance(editor.scene, Scene) and editor.scene.is_a_curve
    return [button("Ask others to draw", tip, go, "groups", key=key)] * can_ask


def _what_it_holds(carrier: str, editor: AnyEditor) -> str:
    scene = editor.scene
    place = editor.source.place
    start = f"The {carrier} holds the"
    readers = "Anyone who has it can read them."
    if place and place.lesson.name is None and any(map(holds_own_rows, place.lesson.passed_on.scenes)):
        return f"{start} lesson, and the rows of the columns that its steps use. {readers}"
    if isinstance(scene, Scene) and scene.hides_data:
        return f"{start} scene, but not its hidden rows."
    if not holds_own_rows(scene):
        return f"{start} scene."
    if not isinstance(scene, Scene) or scene.data is None:
        return f"{start} scene and its observed values. {readers}"
    table = scene.data.table
    columns = listed(used_columns(scene, table), 12)
    return f"{start} scene, and {counted(table.size, 'row')} of the columns in use: {columns}. {readers}"


def present_menu() -> None:
    visit = state.visit()
    tip = "Large type, thick lines, and only the controls that you choose."
    opened = menu("Present", "co_present", tip, "present")
    if not opened.open:
        return

    def present(on: bool) -> None:
        visit.mode = replace(visit.mode, kind="present" if on else "work")

    def keep(chosen: list[str]) -> None:
        visit.mode = replace(visit.mode, controls=tuple(chosen))

    offered = {label: name for name, label in CONTROLS.items()}
    stays = "The line that says whether the run can be trusted always stays."
    with opened:
        mode = visit.mode
        toggle = Control("toggle", "Presenting", tip, present, mode.kind == "present")
        pills = Control(
            "some pills", "Controls to keep", stays, keep, mode.controls, offered, look={"width": 380}
        )
        show([toggle, pills])
