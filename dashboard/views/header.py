"""The top line: pages, examples, undo and redo, open and save."""

import json
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from priorpad.core.errors import InputError
from priorpad.core.scene import builtin_scenes, dumps, load, load_untrusted

from .. import state
from ..editor import AnyEditor
from ..jobs import Job
from ..placing import placed
from .export_menu import export_menu
from .widgets import refusal, row, say

# Real data first, then the rest of each kind of scene.
_FIRST = (
    "cars",
    "penguins",
    "dose",
    "enzyme",
    "valley",
    "circles",
    "flat-1d",
    "gaussian-2d",
    "ma2",
    "two-moons",
    "concrete",
)


def header(workspace: AnyEditor, links: Callable[[], None], job: Job[Any]) -> None:
    scene = workspace.scene
    examples = _examples(placed(scene)[0])
    with row(key="header", wrap=True):
        st.html('<h1 class="pp-brand">priorpad</h1>', width="content")
        links()
        say(" · ".join(filter(None, [scene.title, scene.note])), "subtitle")
        st.menu_button(
            "Examples",
            list(examples),
            format_func=examples.__getitem__,
            key="example",
            icon=":material/auto_awesome_mosaic:",
            on_click=lambda: workspace.open(
                lambda: load(builtin_scenes(downloads=True)[state.widget("example")])
            ),
        )
        st.button("Undo", icon=":material/undo:", on_click=workspace.undo, disabled=not workspace.can_undo)
        st.button("Redo", icon=":material/redo:", on_click=workspace.redo, disabled=not workspace.can_redo)
        with st.popover("Open", icon=":material/folder_open:"):
            st.file_uploader(
                "A saved scene", type="json", key="scene_file", on_change=lambda: _open(workspace)
            )
            refusal(workspace, "open")
        name = re.sub(r"\W+", "-", (scene.title or "").lower()).strip("-") or "scene"
        st.download_button(
            "Save",
            lambda: dumps(workspace.scene),
            file_name=f"{name}.json",
            mime="application/json",
            icon=":material/download:",
            on_click="ignore",
        )
        export_menu(workspace, job)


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


def _open(workspace: AnyEditor) -> None:
    if (file := state.widget("scene_file")) is not None:
        try:
            workspace.notice = state.open_scene(load_untrusted(file.getvalue()), "open")
        except InputError as error:
            workspace.refuse(error, "open")
