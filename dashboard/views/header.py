"""The top line: examples, undo and redo, open and save."""

import json
import re
from functools import cache

import streamlit as st

from priorpad.core.scene import builtin_scenes, dumps, load, load_untrusted

from .. import state
from ..workspace import Workspace
from .widgets import refusal, row, say

_FIRST = ("cars", "penguins", "enzyme", "valley", "rings")


def header(workspace: Workspace) -> None:
    scene = workspace.scene
    with row(key="header", wrap=True):
        st.html('<h1 class="pp-brand">priorpad</h1>', width="content")
        say(" · ".join(filter(None, [scene.title, scene.note])), "subtitle")
        st.menu_button(
            "Examples",
            list(_examples()),
            format_func=_examples().__getitem__,
            key="example",
            icon=":material/auto_awesome_mosaic:",
            on_click=lambda: workspace.open(lambda: load(builtin_scenes()[state.widget("example")])),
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


@cache
def _examples() -> dict[str, str]:
    """Built-in scenes' titles by name: real data first, blank pads last."""
    files = builtin_scenes()
    return {
        name: json.loads(files[name].read_bytes())["title"]
        for name in dict.fromkeys([*_FIRST, *sorted(files)])
    }


def _open(workspace: Workspace) -> None:
    if (file := state.widget("scene_file")) is not None:
        workspace.open(lambda: load_untrusted(file.getvalue()), "open")
