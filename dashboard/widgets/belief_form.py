"""Typing a belief, to add or change it. There is a form for guides, for groups, and for any other kind."""

import json
from collections.abc import Callable
from typing import Any

import streamlit as st

from priorpad.core import formula
from priorpad.core.beliefs.kind import BeliefKind
from priorpad.core.beliefs.kinds import KINDS
from priorpad.core.beliefs.kinds.direction import along_axis
from priorpad.core.editing import belief_text, edits
from priorpad.core.errors import InputError, at
from priorpad.core.scene import AnyScene, Belief, Scene
from priorpad.core.scene.dataset import variables_of
from priorpad.core.scene.places import find_input, labels_of

from ..session.controls import VALUE_LABELS, fingerprint
from ..session.editor import AnyEditor
from ..session.sketch_editor import SketchEditor
from . import state
from .basics import plain_label, row, submit_button

_RISES, _FALLS, _CONSTANT = _CLAIMS = ("rises with", "falls with", "does not change with")
_GUIDE_HELP = (
    "An input or a formula of the inputs, such as `log(x) - y/2`. Only the way it grows counts. "
    "Or points, such as `[[0, 1], [2, 5]]`: a curve for one input, a stroke for two. "
    "Or `learned: column`, for whatever in the inputs predicts another column of the data."
)
# Kinds with one label share a form.
_KINDS: dict[Any, str] = {name: kind.label for name, kind in KINDS.items() if name != "invariant"}
_FORMS = {"cosine": "angle", "slope": "slope", "push": "push", "hint": "straight step"}
_FORM_HELP = (
    "**angle** compares the function's gradient with the guide's. **slope** is how much the function changes "
    "along the guide. **push** moves each point up the guide by at most ε, and compares the function's two "
    "values. **straight step** does so with one step of ε."
)
_VALUE_TIPS = {
    "identity": "In the output's units.",
    "logit": "A chance from 0 to 1.",
    "log": "A rate, above 0.",
}
_REGION_HELP = (
    "Empty for everywhere. A condition, such as `2 < x < 5` or `x^2 + y^2 < 1`; "
    "`data` for the data's rows, `data: age > 40` for some of them, `unlabelled` for those with no output; "
    "or a lasso's corners, such as `[[0, 0], [4, 0], [2, 3]]`."
)


def belief_form(editor: AnyEditor, belief: Belief | None = None) -> None:
    """Adds a belief, or changes `belief`."""
    scene = editor.scene
    name = belief.type if belief else "monotone"
    if belief is None and isinstance(scene, Scene):
        offered = [name for name in _KINDS if KINDS[name].suits(scene)]
        tip = "About which way the function goes, about its values, or about how it bends."
        name = st.selectbox(
            "Kind of belief", offered, 0, _KINDS.__getitem__, "belief_kind", help=tip, filter_mode=None
        )
    if "labels" in KINDS[name].own_keys.model_fields:
        _group_form(editor, KINDS[name], belief)
    elif "guide" in KINDS[name].needs:
        _guide_form(editor, belief)
    else:
        _value_form(editor, KINDS[name], belief)


def _guide_form(editor: AnyEditor, belief: Belief | None) -> None:
    scene = editor.scene
    claim, guide = (_RISES, formula.spell(scene.features[0])) if belief is None else _shown(belief, scene)
    key = f"belief_form:{fingerprint(belief, scene.features)}"
    few = len(scene.features) <= 2
    with st.form(key, border=False):
        tip = "What the function does as the guide grows."
        st.selectbox(
            "The function", _CLAIMS, _CLAIMS.index(claim), help=tip, key=f"{key}:claim", filter_mode=None
        )
        if isinstance(scene, Scene) and scene.tabular:
            offered = list(dict.fromkeys([guide, *_guides(scene)]))
            label = "Guide (pick, or type a formula)"
            st.selectbox(label, offered, key=f"{key}:guide", help=_GUIDE_HELP, accept_new_options=True)
        else:
            st.text_input("Guide", guide, key=f"{key}:guide", help=_GUIDE_HELP)
        _region_field(
            key, belief, "everywhere" if few or (belief and (belief.axes or belief.only)) else "at the data"
        )
        if isinstance(scene, Scene) and belief is not None:
            with row():
                chosen = list(_FORMS).index(belief.form)
                st.selectbox(
                    "Form of its penalty",
                    _FORMS,
                    chosen,
                    _FORMS.__getitem__,
                    f"{key}:form",
                    help=_FORM_HELP,
                    filter_mode=None,
                )
                tip = "Of a push or a step, in half axes, or for a table in standard deviations."
                _optional_number("Reach ε", belief.epsilon, f"{key}:reach", tip, "usual")
        _end_form(
            editor, belief, key, belief.probability if belief else None, lambda now: _values(now, key, belief)
        )


def _guides(scene: Scene) -> list[str]:
    columns = variables_of(scene.data.table) if scene.data else {}
    others = dict.fromkeys(column for column, _ in columns.values() if column != scene.output_name)
    return [*map(formula.spell, scene.features), *(belief_text.LEARNED + column for column in others)]


def _shown(belief: Belief, scene: AnyScene) -> tuple[str, str]:
    """A belief about a direction as the form shows it: its claim and its guide."""
    name, sign = along_axis(belief, scene) or ("", 1)
    if belief.type == "monotone" and sign < 0:
        return _FALLS, formula.spell(name)
    return _RISES if belief.type == "monotone" else _CONSTANT, belief_text.guide_text(belief)


def _values(scene: AnyScene, key: str, belief: Belief | None) -> dict[str, Any]:
    claim, guide_text = (state.widget(f"{key}:{name}") for name in ("claim", "guide"))
    with at("guide"):
        axes = belief.axes if belief else None
        numeric = scene.numeric_names if isinstance(scene, Scene) else scene.features
        guide = belief_text.read_guide(guide_text or "", len(axes or numeric))
        if isinstance(guide, str):
            tree = formula.parse(guide, scene.features)
            bare = isinstance(tree, str)
            axes = axes if formula.variables(tree) <= set(axes or ()) else None
            guide = guide if claim != _FALLS else f"-{guide}" if bare else f"-({guide})"
        elif claim == _FALLS and "learned" in guide:
            raise InputError("a learned guide cannot be reversed. For a category, learn the other label.")
        elif claim == _FALLS:
            raise InputError(
                f'points carry their own direction. Choose "{_RISES}", and list them the way it rises.'
            )
    belief_type = "invariant" if claim == _CONSTANT else "monotone"
    values: dict[str, Any] = {"type": belief_type, "guide": guide, "region": _typed_region(key, scene)}
    values["axes"] = None if isinstance(guide, dict) and "learned" in guide else axes
    # With many inputs a fit can meet a cosine by growing steep in other directions.
    usual = "slope" if isinstance(scene, Scene) and len(scene.features) > 2 else "cosine"
    form = state.widget(f"{key}:form") or usual
    return values | {
        "form": form,
        "epsilon": state.widget(f"{key}:reach") if form in ("push", "hint") else None,
    }


def _value_form(editor: AnyEditor, kind: BeliefKind, belief: Belief | None = None) -> None:
    """The form for any other kind of belief, with a field for each key that the kind takes."""
    scene: Scene = editor.scene
    cut = editor.cut if isinstance(editor, SketchEditor) and editor.has_pad else None
    starts = kind.starting_values(cut.flat(scene) if cut else scene)
    if belief is not None and "value" in starts:
        starts["value"] = belief.value
    current: dict[str, Any] = starts | belief.model_dump() if belief else starts
    key = f"value_form:{fingerprint(kind.name, belief, scene.inputs, scene.output)}"
    keys = kind.needs | kind.takes
    numbers = [name for name in starts if name in VALUE_LABELS and starts[name] is not None]
    numbers += kind.own_keys.model_fields

    def typed(_: Scene) -> dict[str, Any]:
        values = {name: state.widget(f"{key}:{name}") for name in [*numbers, "along"]}
        values |= _typed_places(kind, scene, key)
        if "curve" in keys and belief is None and cut and not cut.is_whole:
            values |= {"axes": cut.along, "only": cut.held or None}
        if "probability" in kind.needs and state.widget(f"{key}:sure") is None:
            raise InputError(f"{kind.label} needs its odds. Say how sure you are.")
        return {"type": kind.name} | values

    with st.form(key, border=False):
        if "at" in keys:
            _place_fields(scene, current.get("at") or (cut.held if cut else {}), key)
        if "curve" in keys:
            points = json.dumps(current["curve"]) if belief else ""
            tip = "Points of the curve, as pairs."
            st.text_input("Curve", points, help=tip, key=f"{key}:curve", placeholder="[[0, 0], [100, 40]]")
        if "along" in keys and len(scene.names) > 1:
            numeric = scene.numeric_names
            first = numeric.index(current.get("along") or numeric[0])
            st.selectbox("Along", numeric, first, help="The input along which it holds.", key=f"{key}:along")
        with row():
            for name in numbers:
                _number_field(kind, scene, name, current.get(name), f"{key}:{name}")
        if "region" in keys:
            _region_field(key, belief)
        _end_form(editor, belief, key, current.get("probability"), typed)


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
        _optional_number(own.title or name, start, key, own.description or "", "")
        return
    tip = _VALUE_TIPS[scene.link]
    may_be_open = name in ("low", "high") and name not in kind.needs
    _optional_number(VALUE_LABELS[name], start, key, tip, "open" if may_be_open else "")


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
        values["region"] = _typed_region(key, scene)
    return values


def _group_form(editor: AnyEditor, kind: BeliefKind, belief: Belief | None = None) -> None:
    """The form for the order of some groups, or for their being the same."""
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

    def typed(_: Scene) -> dict[str, Any]:
        if len(picked := state.widget(f"{fields}:labels")) < 2:
            raise InputError("choose at least two groups.")
        return {"type": kind.name, "by": by, "labels": picked, "region": _typed_region(fields, scene)}

    with st.form(fields, border=False):
        title = "From the lowest to the highest" if kind.name == "order" else "The same for"
        st.multiselect(title, labels, chosen, help="Two labels or more.", key=f"{fields}:labels")
        _region_field(fields, belief)
        _end_form(editor, belief, fields, belief.probability if belief else None, typed)


def _optional_number(label: str, start: float | None, key: str, tip: str, placeholder: str) -> None:
    """Streamlit lets a number be cleared only if its default is empty, so it starts from the state."""
    state.kept(key, lambda: None if start is None else float(start))
    st.number_input(label, value=None, format="%g", key=key, help=tip, placeholder=placeholder)


def _region_field(key: str, belief: Belief | None, usual: str = "everywhere") -> None:
    region = belief_text.region_text(belief.region if belief else None)
    st.text_input("Region", region, key=f"{key}:region", help=_REGION_HELP, placeholder=usual)


def _typed_region(key: str, scene: AnyScene) -> Any:
    with at("region"):
        return belief_text.read_region(state.widget(f"{key}:region"), scene.features, scene.ranges)


def _end_form(
    editor: AnyEditor,
    belief: Belief | None,
    key: str,
    probability: float | None,
    typed: Callable[[Any], dict[str, Any]],
) -> None:
    """The fields that all kinds share, and the button. `typed` reads the others, given the scene."""
    scene = editor.scene
    if isinstance(scene, Scene):
        tip = "The share of the prior's draws in which it is to hold. Left empty, it has a strength instead."
        _optional_number(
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
    note = (belief and belief.note) or ""
    tip = "Your reason. It stays with the belief, and goes into the record."
    st.text_input("Note", note, help=tip, key=f"{key}:note", placeholder="why you believe it")
    label = "Change belief" if belief else "Add belief"
    tip = "The run starts again with it."
    submit_button(editor, key, label, tip, lambda now: _submitted(editor, belief, key, typed(now)))


def _submitted(editor: AnyEditor, belief: Belief | None, key: str, values: dict[str, Any]) -> AnyScene:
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
