"""Passing a scene on: as a file, a link, a QR code or an embedded view."""

import re
from dataclasses import replace
from html import escape
from urllib.parse import urlencode

import segno
import streamlit as st

from priorpad.core.errors import listed
from priorpad.core.loading import dumps
from priorpad.core.scene import Scene
from priorpad.core.scene.columns import used_columns
from priorpad.core.scene.passing_on import as_passed_on

from ..session.editor import AnyEditor
from ..session.links import KEPT, QR_LENGTH
from ..session.own_rows import holds_own_rows
from . import state
from .basics import say


def file_stem(title: str | None) -> str:
    return re.sub(r"\W+", "-", (title or "").lower()).strip("-") or "scene"


def save_button(editor: AnyEditor, label: str, *, to_pass_on: bool = False) -> None:
    held = "the columns in use" if to_pass_on else "its data"
    st.download_button(
        label,
        lambda: dumps(as_passed_on(editor.document) if to_pass_on else editor.document),
        file_name=f"{file_stem(editor.scene.title)}.json",
        mime="application/json",
        icon=":material/download:",
        help=f"Download the scene, with {held}, as a file.",
        on_click="ignore",
    )


def share_menu(editor: AnyEditor) -> None:
    tip = "A link, its QR code, or a view to embed."
    menu = st.popover("Share", icon=":material/link:", key="share", on_change="rerun", help=tip)
    if not menu.open:
        return
    visit = state.visit()
    base = (st.context.url or "").partition("?")[0]
    query = state.links().query(visit.page, whole=True)
    # The class is to get the whole page, whatever the projector shows.
    query = {key: value for key, value in query.items() if key not in ("mode", "controls")}
    base = base.rstrip("/")
    if visit.page == "sketch":  # the default page, which has no path of its own
        base += "/"
    link = f"{base}?{urlencode(query)}"
    with menu, st.container(width=420):
        if KEPT in query.values():
            say(
                f"This {'lesson' if query.get('lesson') == KEPT else 'scene'} is too large for a link. "
                f"Send its file, and drop that on the page to open it."
            )
            place = visit.place
            if place is not None and query.get("lesson") == KEPT:
                st.download_button(
                    "Download the lesson",
                    lambda: place.lesson.passed_on.text,
                    file_name=f"{file_stem(place.lesson.written.title)}.json",
                    mime="application/json",
                    icon=":material/download:",
                    help="All its steps, with the columns in use.",
                    on_click="ignore",
                )
            if "scene" in query:
                save_button(editor, "Download the scene", to_pass_on=True)
            say(_what_it_holds("file", editor), "aside")
            return
        st.container(key="link").code(link, None)
        say(f"{_what_it_holds('link', editor)} Nothing is stored on the server.", "aside")
        if len(link.encode()) <= QR_LENGTH:
            code = segno.make_qr(link, error="l").png_data_uri(scale=6, border=3)
            st.html(f'<img class="pp-qr" alt="The link as a QR code" src="{code}">')
        else:
            say("The link is too long for a QR code.", "aside")
        if re.match(r"https?://(localhost|127\.0\.0\.1)", base):
            say(
                "Other machines cannot reach this address. Start with --host 0.0.0.0, and open the page "
                "by this machine's name.",
                "warning",
            )
        embedded = urlencode(query | replace(visit.mode, kind="embed").query | {"embed": "true"})
        say("To embed it, with the controls chosen under Present:", "aside")
        st.container(key="embed").code(
            f'<iframe src="{escape(base + "?" + embedded)}" width="100%" height="760"></iframe>', None
        )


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
    return f"{start} scene, and the {table.size:,} row(s) of the columns in use: {columns}. {readers}"
