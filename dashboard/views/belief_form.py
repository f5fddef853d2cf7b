"""Typing a belief: to add one, or to change one."""

from typing import Any

import streamlit as st

from priorpad.core import formula
from priorpad.core.errors import InputError, at
from priorpad.core.scene import AnyScene, Belief, edits, typed
from priorpad.core.scene.resolve import firm_strength
from priorpad.core.scene.words import along_axis

from .. import state
from ..editor import AnyEditor
from .widgets import fingerprint, refusal

_RISES, _FALLS, _CONSTANT = _CLAIMS = ("rises with", "falls with", "does not change with")
_GUIDE_HELP = (
    "An input or a formula of the inputs, such as `log(x) - y/2`. Only the way it grows counts. "
    "Or points, such as `[[0, 1], [2, 5]]`: a curve for one input, a stroke for two."
)
_REGION_HELP = (
    "Empty for everywhere. A condition, such as `2 < x < 5` or `x^2 + y^2 < 1`; "
    "`data` for the data's rows; or a lasso's corners, such as `[[0, 0], [4, 0], [2, 3]]`."
)


def belief_form(workspace: AnyEditor, belief: Belief | None = None) -> None:
    scene = workspace.scene
    claim, guide, region = (
        (_RISES, formula.spell(scene.names[0]), "") if belief is None else _shown(belief, scene)
    )
    key = f"belief_form:{fingerprint(belief, scene.names)}"
    with st.form(key, border=False):
        st.selectbox("The function", _CLAIMS, _CLAIMS.index(claim), key=f"{key}:claim", filter_mode=None)
        st.text_input("Guide", guide, key=f"{key}:guide", help=_GUIDE_HELP)
        st.text_input("Region", region, key=f"{key}:region", help=_REGION_HELP, placeholder="everywhere")
        st.text_input(
            "Note", (belief and belief.note) or "", key=f"{key}:note", placeholder="why you believe it"
        )
        refusal(workspace, key)
        st.form_submit_button(
            "Add belief" if belief is None else "Change belief",
            type="primary",
            on_click=lambda: workspace.edit(lambda current: _submit(current, belief, key), key),
        )


def _shown(belief: Belief, scene: AnyScene) -> tuple[str, str, str]:
    name, sign = along_axis(belief, scene) or ("", 1)
    if belief.type == "monotone" and sign < 0:
        return _FALLS, formula.spell(name), typed.region_text(belief.region)
    return (
        _RISES if belief.type == "monotone" else _CONSTANT,
        typed.guide_text(belief),
        typed.region_text(belief.region),
    )


def _submit(scene: AnyScene, belief: Belief | None, key: str) -> AnyScene:
    claim, guide_text, region_text, note = (
        state.widget(f"{key}:{f}") for f in ("claim", "guide", "region", "note")
    )
    with at("guide"):
        guide = typed.read_guide(guide_text, len(scene.names))
        if isinstance(guide, str):
            bare = isinstance(formula.parse(guide, scene.names), str)
            guide = guide if claim != _FALLS else f"-{guide}" if bare else f"-({guide})"
        elif claim == _FALLS:
            raise InputError(
                f'points carry their own direction. Choose "{_RISES}", and list them the way it rises.'
            )
    with at("region"):
        region = typed.read_region(region_text, scene.names, scene.ranges)
    belief_type = "invariant" if claim == _CONSTANT else "monotone"
    values: dict[str, Any] = {"type": belief_type, "guide": guide, "region": region, "note": note or None}
    if belief is None or belief.id is None:
        return edits.add_belief(scene, values)
    if belief.strength == firm_strength(belief.type, len(scene.inputs)):
        values["strength"] = None  # firm stays firm, whatever λ that takes for the new type
    return edits.update_belief(scene, belief.id, **values)
