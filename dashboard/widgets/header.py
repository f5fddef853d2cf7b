"""The top line: pages, examples, undo and redo, and the menus."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from priorpad.core.loading import builtin_scenes, load

from ..server.jobs import Job
from ..session.drafts import Drafts
from ..session.editor import AnyEditor
from . import state
from .basics import row, say, shows
from .export_menu import export_menu
from .file_chooser import file_chooser
from .present_menu import present_menu
from .share_menu import save_button, share_menu

# Real data first, then the rest of each kind of scene.
_FIRST = (
    "cars",
    "penguins",
    "bills",
    "dose",
    "emax",
    "enzyme",
    "valley",
    "circles",
    "flat-1d",
    "gaussian-2d",
    "ma2",
    "two-moons",
    "epidemic",
    "concrete",
)


def header(editor: AnyEditor, links: Callable[[], None], job: Job[Any]) -> None:
    """`links` draws the links to the pages, and `job` is the run whose results Export offers."""
    scene = editor.scene
    mode = state.visit().mode
    with row(key="header", wrap=True):
        if mode.kind == "work":
            brand(links)
        say(" · ".join(filter(None, [scene.title, scene.note])), "subtitle")
        if mode.kind == "work":
            _example_menu(editor)
        if shows("undo"):
            undo_buttons(editor)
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


def brand(links: Callable[[], None]) -> None:
    st.html('<h1 class="pp-brand">priorpad</h1>', width="content")
    links()


def notices() -> None:
    visit = state.visit()
    if visit.notice is not None:
        with row(key="notice"):
            say(visit.notice, "refusal")
            st.button(
                "Dismiss",
                type="tertiary",
                help="Hide this message.",
                on_click=lambda: setattr(visit, "notice", None),
            )
    for text in state.links().work()[1]:
        say(text, "warning")


def undo_buttons(history: AnyEditor | Drafts) -> None:
    st.button(
        "Undo",
        key="undo",
        help="Take back the last change (Ctrl+Z).",
        icon=":material/undo:",
        on_click=history.undo,
        disabled=not history.can_undo,
    )
    st.button(
        "Redo",
        key="redo",
        help="Make it again (Ctrl+Shift+Z).",
        icon=":material/redo:",
        on_click=history.redo,
        disabled=not history.can_redo,
    )


def _example_menu(editor: AnyEditor) -> None:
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
    pages = {
        name: "simulators" if "simulator" in scene else "tables" if "evaluation" in scene else "sketch"
        for name, scene in scenes.items()
    }
    return {name: scene["title"] for name, scene in scenes.items() if pages[name] == page}
