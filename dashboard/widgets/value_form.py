"""Typing a belief about values or bends: to add one, or to change one."""

import json
from typing import Any, cast

import streamlit as st

from priorpad.core.beliefs.starting_values import usual
from priorpad.core.editing import belief_text
from priorpad.core.errors import InputError, at
from priorpad.core.scene import Belief, Scene

from ..session.editor import AnyEditor
from . import state
from .basics import fingerprint, refusal, row
from .belief_fields import REGION_HELP, closing_fields, optional_number, submitted

_NUMBERS = {"low": "At least", "high": "At most", "value": "Value", "tolerance": "Give or take"}


def value_form(editor: AnyEditor, kind: str, belief: Belief | None = None) -> None:
    scene: Scene = editor.scene
    now: dict[str, Any] = belief.model_dump() if belief else usual(scene, kind)
    key = f"value_form:{fingerprint(kind, belief, scene.inputs, scene.output)}"
    numbers = [name for name, start in usual(scene, kind).items() if name in _NUMBERS and start is not None]
    has_region = kind not in ("interval", "near")

    def submit(current: Scene) -> Scene:
        values = {"type": kind} | {name: state.widget(f"{key}:{name}") for name in [*numbers, "along"]}
        if kind == "interval":
            values["at"] = {name: state.widget(f"{key}:at:{name}") for name in scene.names}
            if state.widget(f"{key}:sure") is None:
                raise InputError("an interval needs its odds. Say how sure you are.")
        if kind == "near":
            with at("curve"):
                values["curve"] = belief_text.read_points(state.widget(f"{key}:curve"))
        if has_region:
            with at("region"):
                values["region"] = belief_text.read_region(
                    state.widget(f"{key}:region"), scene.names, scene.ranges
                )
        return cast(Scene, submitted(editor, belief, key, values))

    with st.form(key, border=False):
        if kind == "interval":
            middle = dict(zip(scene.names, scene.input_scaling.to_user(0.0).tolist(), strict=True))
            for name, value in (now.get("at") or middle).items():
                label = "At" if len(middle) == 1 else ["At, across", "At, up"][scene.names.index(name)]
                st.number_input(
                    label,
                    help="In this input's own units.",
                    value=float(value),
                    format="%g",
                    key=f"{key}:at:{name}",
                )
        if kind == "near":
            st.text_input(
                "Curve",
                json.dumps(now["curve"]) if belief else "",
                help="Points of the curve, as pairs.",
                key=f"{key}:curve",
                placeholder="[[0, 0], [100, 40]]",
            )
        if not numbers and len(scene.names) == 2:
            st.selectbox(
                "Along",
                scene.names,
                scene.names.index(now.get("along") or scene.names[0]),
                help="The input along which it bends.",
                key=f"{key}:along",
            )
        with row():
            tip = "A chance from 0 to 1." if scene.classifies else "In the output's units."
            for name in numbers:
                optional_number(
                    _NUMBERS[name], now.get(name), f"{key}:{name}", tip, "open" if kind == "range" else ""
                )
        if has_region:
            region = belief_text.region_text(belief.region if belief else None)
            st.text_input("Region", region, key=f"{key}:region", help=REGION_HELP, placeholder="everywhere")
        closing_fields(key, scene, belief, now.get("probability"))
        refusal(editor, key)
        st.form_submit_button(
            "Change belief" if belief else "Add belief",
            help="The run starts again with it.",
            type="primary",
            on_click=lambda: editor.edit(submit, key),
        )
