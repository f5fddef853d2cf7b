"""The top line: pages, examples, undo and redo, opening a file, and the menus."""

import json
from collections.abc import Callable
from functools import cache, partial
from string import ascii_lowercase
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from priorpad.core.editing.answers import scene_in_link
from priorpad.core.errors import at
from priorpad.core.loading import builtin_scenes, load, load_untrusted

from ..server.jobs import Job
from ..session.controls import button, undo_buttons
from ..session.editor import AnyEditor
from ..session.figure_draft import Draft
from ..session.table_file import TableFile
from ..session.visit import read_file
from . import state
from .basics import row, say, show, shows
from .menus import export_menu, present_menu, save_button, share_menu
from .table_source import FILE_TYPES

# Real data first, then the rest of each kind of scene.
_FIRST = (
    "cars", "penguins", "bills", "dose", "emax", "enzyme", "valley", "circles", "concrete",
    "flat-1d", "gaussian-2d", "ma2", "two-moons", "epidemic",
)  # fmt: skip


def header(editor: AnyEditor, links: Callable[[], None], job: Job[Any]) -> None:
    """Draw the top line. `links` draws the links to the pages, and Export offers the results of `job`."""
    scene = editor.scene
    mode = state.visit().mode
    with row(key="header", wrap=True):
        if mode.kind == "work":
            brand(links)
        say(" · ".join(filter(None, [scene.title, scene.note])), "subtitle")
        if mode.kind == "work":
            _example_menu()
        if shows("undo"):
            show(undo_buttons(editor))
        if mode.kind == "work":
            with st.popover(
                "Open", icon=":material/folder_open:", help="Open a scene, a lesson or a figure."
            ):
                file_chooser("opened", "A saved scene, lesson or figure")
            save_button(editor, "Save")
            export_menu(editor, job)
        if mode.kind != "embed":
            share_menu(editor)
            present_menu()
    notices()
    _edited_panel()


def _edited_panel() -> None:
    visit = state.visit()
    if (index := visit.edited_panel) is not None:
        with row(wrap=True):
            say(f"This is panel ({ascii_lowercase[index]}) of your figure.", "question")
            show(
                [
                    button(
                        "Update the panel",
                        "It keeps its place, title and labels.",
                        partial(visit.leave_panel, updating=True),
                        kind="primary",
                    ),
                    button(
                        "Leave it as it was",
                        "Go back to the figure.",
                        partial(visit.leave_panel, updating=False),
                        kind="tertiary",
                    ),
                ]
            )


def brand(links: Callable[[], None]) -> None:
    st.html('<h1 class="pp-brand">priorpad</h1>', width="content")
    links()


def notices() -> None:
    visit = state.visit()
    if visit.notice is not None:
        with row(key="notice"):
            say(visit.notice, "refusal")
            dismiss = partial(setattr, visit, "notice", None)
            show([button("Dismiss", "Hide this message.", dismiss, kind="tertiary")])
    for text in state.links().work()[1]:
        say(text, "warning")


def _example_menu() -> None:
    def choose() -> None:
        with state.visit().refusing("The example"):
            state.visit().open(load(builtin_scenes(downloads=True)[state.widget("example")]), example=True)

    examples = _examples(state.visit().page)
    st.menu_button(
        "Examples",
        list(examples),
        format_func=examples.__getitem__,
        key="example",
        icon=":material/auto_awesome_mosaic:",
        help="Open a built-in scene. Undo brings yours back.",
        on_click=choose,
    )


@cache
def _examples(page: str) -> dict[str, str]:
    """Built-in scenes' titles by name."""
    files = builtin_scenes(downloads=True)
    scenes = {name: json.loads(files[name].read_bytes()) for name in [*_FIRST, *files]}
    simulates = page == "simulators"
    return {name: scene["title"] for name, scene in scenes.items() if ("simulator" in scene) == simulates}


def file_chooser(name: str, label: str, page: str | None = None) -> None:
    """Opens a file. `page` is where it stands, and there several files are taken for answers.

    A figure that is opened on the Figure page stays there.
    """

    def take(files: list[UploadedFile]) -> None:
        if len(files) > 1:
            _take_answers(files, page)
            return
        [file] = files
        visit = state.visit()
        with visit.refusing("The file"):
            is_table = file.name.rpartition(".")[2].lower() in FILE_TYPES
            if is_table and not file.getvalue().lstrip().startswith(b"{"):
                visit.drop(TableFile(file.getvalue(), file.name))
                return
            opened = read_file(file.getvalue())
            if page is not None and visit.is_answer(opened, page):
                _take_answers(files, page)
                return
            visit.open(opened)
            if page == "figure" and isinstance(opened, Draft):
                visit.destination = None

    tip = "A table, a saved scene or lesson, or an exported figure. You can also drop it on the page."
    _uploader(name, label, tip, take, several=name == "dropped")


def answers_chooser(page: str) -> None:
    """Takes answers as files or as a link, into the room or the scene on that page."""
    tip = "Saved scenes on the same axes. Each is named by its one expert, or else by its file."
    _uploader(f"answers-{page}", "Answers as files", tip, partial(_take_answers, page=page), several=True)

    def take_link() -> None:
        visit = state.visit()
        with visit.refusing("The link"):
            if link := state.widget("answer-link").strip():
                visit.take_answers([("Unnamed", scene_in_link(link))], page)
                state.clear("answer-link")

    st.text_input(
        "An answer as a link", key="answer-link", on_change=take_link, help="Paste it, and press Enter."
    )


def _take_answers(files: list[UploadedFile], page: str | None) -> None:
    visit = state.visit()
    with visit.refusing("The answer" if len(files) == 1 else "The set of answers"):
        saved = []
        for file in files:
            with at(file.name):
                saved.append((file.name, load_untrusted(file.getvalue())))
        visit.take_answers(saved, page)


def _uploader(
    name: str, label: str, tip: str, take: Callable[[list[UploadedFile]], None], *, several: bool
) -> None:
    """It is emptied after each use, so that the same file can be opened again."""
    count = state.kept(f"{name}-count", lambda: [0])

    def changed() -> None:
        if given := state.widget(f"{name}-{count[0]}"):
            count[0] += 1
            take(given if several else [given])

    st.file_uploader(
        label, key=f"{name}-{count[0]}", on_change=changed, help=tip, accept_multiple_files=several
    )
