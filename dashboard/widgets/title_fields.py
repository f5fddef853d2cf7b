"""A scene's title and subtitle."""

from functools import partial

import streamlit as st

from priorpad.core.editing import edits

from ..session.editor import AnyEditor
from . import state
from .basics import refusal


def title_fields(editor: AnyEditor) -> None:
    def store(key: str, text: str) -> None:
        editor.edit(lambda scene: edits.change(scene, **{key: text.strip() or None}), "title")

    tips = {
        "title": "Above the plot, and the name of its files.",
        "note": "Beside the title, and in the record.",
    }
    for key, tip in tips.items():
        shown = getattr(editor.scene, key) or ""
        bound = state.bind_typed(f"{editor.scene.kind}.{key}", shown, partial(store, key))
        st.text_input("Title" if key == "title" else "Subtitle", help=tip, **bound)
    refusal(editor, "title")
