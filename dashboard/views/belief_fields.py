"""The fields that the forms for all kinds of belief share."""

from typing import Any

import streamlit as st

from priorpad.core.scene import AnyScene, Belief, Scene

from .. import state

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
    if isinstance(scene, Scene) and scene.sketchable and not scene.tabular:
        tip = "The share of the prior's draws in which it is to hold. Left empty, it has a strength instead."
        optional_number(
            "How sure (%)", probability and round(100 * probability, 8), f"{key}:sure", tip, "firm"
        )
    st.text_input(
        "Note",
        (belief and belief.note) or "",
        help="Your reason. It stays with the belief, and goes into the record.",
        key=f"{key}:note",
        placeholder="why you believe it",
    )


def closing_values(key: str) -> dict[str, Any]:
    percent = state.widget(f"{key}:sure")
    return {
        "note": state.widget(f"{key}:note") or None,
        "probability": None if percent is None else round(percent / 100, 10),
    }
