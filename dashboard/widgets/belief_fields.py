"""The fields that the forms for all kinds of belief share."""

from typing import Any

import streamlit as st

from priorpad.core.editing import edits
from priorpad.core.errors import InputError
from priorpad.core.scene import AnyScene, Belief, Scene

from ..session.editor import AnyEditor
from . import state

REGION_HELP = (
    "Empty for everywhere. A condition, such as `2 < x < 5` or `x^2 + y^2 < 1`; "
    "`data` for the data's rows, `data: age > 40` for some of them, `unlabelled` for those with no output; "
    "or a lasso's corners, such as `[[0, 0], [4, 0], [2, 3]]`."
)


def optional_number(label: str, start: float | None, key: str, tip: str, placeholder: str) -> None:
    """Streamlit lets a number be cleared only if its default is empty, so it starts from the state."""
    state.kept(key, lambda: None if start is None else float(start))
    st.number_input(label, value=None, format="%g", key=key, help=tip, placeholder=placeholder)


def closing_fields(key: str, scene: AnyScene, belief: Belief | None, probability: float | None) -> None:
    if isinstance(scene, Scene):
        tip = "The share of the prior's draws in which it is to hold. Left empty, it has a strength instead."
        optional_number(
            "How sure (%)", probability and round(100 * probability, 8), f"{key}:sure", tip, "firm"
        )
    if belief is not None and isinstance(scene, Scene) and scene.experts:
        owners = [None, *(expert.name for expert in scene.experts)]
        st.selectbox(
            "Belongs to",
            range(len(owners)),
            owners.index(belief.expert),
            lambda index: owners[index] or "all experts",
            f"{key}:expert",
            help="Whose prior it goes into.",
            filter_mode=None,
        )
    st.text_input(
        "Note",
        (belief and belief.note) or "",
        help="Your reason. It stays with the belief, and goes into the record.",
        key=f"{key}:note",
        placeholder="why you believe it",
    )


def submitted(editor: AnyEditor, belief: Belief | None, key: str, values: dict[str, Any]) -> AnyScene:
    """The scene with a form's belief added or changed. `values` are those of the form's own fields."""
    scene = editor.scene
    percent = state.widget(f"{key}:sure")
    if percent is not None and not 0 < percent < 100:
        raise InputError(
            "how sure: give a percentage above 0 and below 100, since no data could change a certainty. "
            "For what must hold, leave this empty, or in place of an interval state a range."
        )
    values = values | {
        "note": state.widget(f"{key}:note") or None,
        "probability": None if percent is None else round(percent / 100, 10),
    }
    if belief is not None and belief.id is not None:
        if (owner := state.widget(f"{key}:expert")) is not None and scene.experts:
            values["expert"] = scene.experts[owner - 1].name if owner else None
        changed: AnyScene = edits.update_belief(scene, belief.id, **values)
        return changed
    added: AnyScene = editor.attributed(edits.add_belief(scene, values))
    *others, new = (each.model_copy(update={"id": None}) for each in added.beliefs)
    if new in others:  # as after a second click on a slow line
        raise InputError(f"that is belief {others.index(new) + 1} already.")
    return added
