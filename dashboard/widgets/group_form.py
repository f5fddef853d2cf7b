"""Typing a belief that compares groups: their order, or that they are the same."""

from typing import Any, cast

import streamlit as st

from priorpad.core.beliefs.kind import BeliefKind
from priorpad.core.editing import belief_text
from priorpad.core.errors import InputError, at
from priorpad.core.scene import Belief, Scene
from priorpad.core.scene.places import find_input, labels_of

from ..session.editor import AnyEditor
from . import state
from .basics import fingerprint, refusal
from .belief_fields import REGION_HELP, closing_fields, submitted


def group_form(editor: AnyEditor, kind: BeliefKind, belief: Belief | None = None) -> None:
    """Adds a belief of this kind, or changes `belief`."""
    scene: Scene = editor.scene
    key = f"group_form:{fingerprint(kind.name, belief, scene.inputs)}"
    own = kind.own(belief) if belief else None
    categories = [axis.name for axis in scene.inputs if len(axis.categories or ()) > 1]
    first = categories.index(own.by) if own else 0
    by = st.selectbox("Groups of", categories, first, help="The category to compare.", key=f"{key}:by")
    axis = find_input(scene.inputs, by)
    labels = list(axis.categories or ())
    chosen = labels_of(axis, own.labels) if own and own.by == by else labels[:2]
    fields = f"{key}:{fingerprint(by)}"

    def submit(_: Scene) -> Scene:
        if len(picked := state.widget(f"{fields}:labels")) < 2:
            raise InputError("choose at least two groups.")
        with at("region"):
            region = belief_text.read_region(state.widget(f"{fields}:region"), scene.features, scene.ranges)
        values: dict[str, Any] = {"type": kind.name, "by": by, "labels": picked, "region": region}
        return cast(Scene, submitted(editor, belief, fields, values))

    with st.form(fields, border=False):
        title = "From the lowest to the highest" if kind.name == "order" else "The same for"
        st.multiselect(title, labels, chosen, help="Two labels or more.", key=f"{fields}:labels")
        region = belief_text.region_text(belief.region if belief else None)
        st.text_input("Region", region, key=f"{fields}:region", help=REGION_HELP, placeholder="everywhere")
        closing_fields(fields, scene, belief, belief.probability if belief else None)
        refusal(editor, fields)
        st.form_submit_button(
            "Change belief" if belief else "Add belief",
            help="The run starts again with it.",
            type="primary",
            on_click=lambda: editor.edit(submit, fields),
        )
