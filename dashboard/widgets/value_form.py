"""Typing a belief that has no guide. The form has a field for each key that the belief's kind takes."""

import json
from typing import Any, cast

import streamlit as st

from priorpad.core.beliefs.kind import BeliefKind
from priorpad.core.editing import belief_text
from priorpad.core.errors import InputError, at
from priorpad.core.scene import Belief, Scene
from priorpad.core.scene.slices import Slice

from ..session.editor import AnyEditor
from ..session.sketch_editor import SketchEditor
from . import state
from .basics import fingerprint, plain_label, refusal, row
from .belief_fields import REGION_HELP, closing_fields, optional_number, submitted

_VALUE_TIPS = {
    "identity": "In the output's units.",
    "logit": "A chance from 0 to 1.",
    "log": "A rate, above 0.",
}
_NUMBER_LABELS = {"low": "At least", "high": "At most", "value": "Value", "tolerance": "Give or take"}


def value_form(editor: AnyEditor, kind: BeliefKind, belief: Belief | None = None) -> None:
    """Adds a belief of this kind, or changes `belief`."""
    scene: Scene = editor.scene
    cut = editor.cut if isinstance(editor, SketchEditor) else Slice.of(scene) if scene.numeric_names else None
    starts = kind.starting_values(cut.flat(scene) if cut else scene)
    if belief is not None and "value" in starts:
        starts["value"] = belief.value
    current: dict[str, Any] = starts | belief.model_dump() if belief else starts
    key = f"value_form:{fingerprint(kind.name, belief, scene.inputs, scene.output)}"
    keys = kind.needs | kind.takes
    numbers = [name for name in starts if name in _NUMBER_LABELS and starts[name] is not None]
    numbers += kind.own_keys.model_fields

    def submit(_: Scene) -> Scene:
        values = {name: state.widget(f"{key}:{name}") for name in [*numbers, "along"]}
        values |= _typed_places(kind, scene, key)
        if "curve" in keys and belief is None and cut and not cut.is_whole:
            values |= {"axes": cut.along, "only": cut.held or None}
        if "probability" in kind.needs and state.widget(f"{key}:sure") is None:
            raise InputError(f"{kind.label} needs its odds. Say how sure you are.")
        return cast(Scene, submitted(editor, belief, key, {"type": kind.name} | values))

    with st.form(key, border=False):
        if "at" in keys:
            _place_fields(scene, current.get("at") or (cut.held if cut else {}), key)
        if "curve" in keys:
            st.text_input(
                "Curve",
                json.dumps(current["curve"]) if belief else "",
                help="Points of the curve, as pairs.",
                key=f"{key}:curve",
                placeholder="[[0, 0], [100, 40]]",
            )
        if "along" in keys and len(scene.names) > 1:
            st.selectbox(
                "Along",
                scene.numeric_names,
                scene.numeric_names.index(current.get("along") or scene.numeric_names[0]),
                help="The input along which it holds.",
                key=f"{key}:along",
            )
        with row():
            for name in numbers:
                _number_field(kind, scene, name, current.get(name), f"{key}:{name}")
        if "region" in keys:
            region = belief_text.region_text(belief.region if belief else None)
            st.text_input("Region", region, key=f"{key}:region", help=REGION_HELP, placeholder="everywhere")
        closing_fields(key, scene, belief, current.get("probability"))
        refusal(editor, key)
        st.form_submit_button(
            "Change belief" if belief else "Add belief",
            help="The run starts again with it.",
            type="primary",
            on_click=lambda: editor.edit(submit, key),
        )


def _place_fields(scene: Scene, place: dict[str, Any], key: str) -> None:
    middle = dict(zip(scene.features, scene.input_scaling.to_user(0.0).tolist(), strict=True))
    labels = [f"At {plain_label(name)}" for name in scene.names]
    if scene.sketchable:
        labels = ["At"] if len(middle) == 1 else ["At, across", "At, up"]
    for label, axis in zip(labels, scene.inputs, strict=True):
        own = f"{key}:at:{axis.name}"
        if axis.categories is not None:
            first = axis.categories.index(place.get(axis.name, axis.categories[0]))
            st.selectbox(label, axis.categories, first, help="The group that it is about.", key=own)
        else:
            value = float(place.get(axis.name, middle[axis.name]))
            st.number_input(label, help="In this input's own units.", value=value, format="%g", key=own)


def _number_field(kind: BeliefKind, scene: Scene, name: str, start: float | None, key: str) -> None:
    if own := kind.own_keys.model_fields.get(name):
        optional_number(own.title or name, start, key, own.description or "", "")
        return
    tip = _VALUE_TIPS[scene.link]
    may_be_open = name in ("low", "high") and name not in kind.needs
    optional_number(_NUMBER_LABELS[name], start, key, tip, "open" if may_be_open else "")


def _typed_places(kind: BeliefKind, scene: Scene, key: str) -> dict[str, Any]:
    """The keys that say where the belief applies, read from the form."""
    keys = kind.needs | kind.takes
    values: dict[str, Any] = {}
    if "at" in keys:
        values["at"] = {name: state.widget(f"{key}:at:{name}") for name in scene.names}
    if "curve" in keys:
        with at("curve"):
            values["curve"] = belief_text.read_points(state.widget(f"{key}:curve"))
    if "region" in keys:
        with at("region"):
            typed = state.widget(f"{key}:region")
            values["region"] = belief_text.read_region(typed, scene.features, scene.ranges)
    return values
