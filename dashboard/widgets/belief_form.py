"""Typing a belief: to add one, or to change one."""

from typing import Any

import streamlit as st

from priorpad.core import formula
from priorpad.core.beliefs.kinds import KINDS
from priorpad.core.beliefs.kinds.direction import along_axis
from priorpad.core.editing import belief_text
from priorpad.core.errors import InputError, at
from priorpad.core.scene import AnyScene, Belief, Scene
from priorpad.core.scene.variables import variables_of

from ..session.editor import AnyEditor
from . import state
from .basics import fingerprint, refusal, row
from .belief_fields import REGION_HELP, closing_fields, submitted
from .group_form import group_form
from .value_form import value_form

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


def belief_form(editor: AnyEditor, belief: Belief | None = None) -> None:
    scene = editor.scene
    kind = belief.type if belief else "monotone"
    if belief is None and isinstance(scene, Scene):
        kind = st.selectbox(
            "Kind of belief",
            [name for name in _KINDS if KINDS[name].suits(scene)],
            help="About which way the function goes, about its values, or about how it bends.",
            format_func=_KINDS.__getitem__,
            key="belief_kind",
            filter_mode=None,
        )
    if "labels" in KINDS[kind].own_keys.model_fields:
        group_form(editor, KINDS[kind], belief)
        return
    if "guide" not in KINDS[kind].needs:
        value_form(editor, KINDS[kind], belief)
        return
    claim, guide, region = (
        (_RISES, formula.spell(scene.features[0]), "") if belief is None else _shown(belief, scene)
    )
    key = f"belief_form:{fingerprint(belief, scene.features)}"
    with st.form(key, border=False):
        st.selectbox(
            "The function",
            _CLAIMS,
            _CLAIMS.index(claim),
            help="What the function does as the guide grows.",
            key=f"{key}:claim",
            filter_mode=None,
        )
        if isinstance(scene, Scene) and scene.tabular:
            offered = list(dict.fromkeys([guide, *_guides(scene)]))
            st.selectbox(
                "Guide (pick, or type a formula)",
                offered,
                key=f"{key}:guide",
                help=_GUIDE_HELP,
                accept_new_options=True,
            )
        else:
            st.text_input("Guide", guide, key=f"{key}:guide", help=_GUIDE_HELP)
        usual = (
            "everywhere"
            if len(scene.features) <= 2 or (belief and (belief.axes or belief.only))
            else "at the data"
        )
        st.text_input("Region", region, key=f"{key}:region", help=REGION_HELP, placeholder=usual)
        if isinstance(scene, Scene):
            with row():
                # With many inputs a fit can meet a cosine by growing steep in other directions.
                chosen = list(_FORMS).index(
                    belief.form if belief else "cosine" if len(scene.features) <= 2 else "slope"
                )
                st.selectbox(
                    "Judged by",
                    _FORMS,
                    chosen,
                    _FORMS.__getitem__,
                    f"{key}:form",
                    help=_FORM_HELP,
                    filter_mode=None,
                )
                st.number_input(
                    "Reach ε",
                    value=belief.epsilon if belief else None,
                    format="%g",
                    key=f"{key}:reach",
                    placeholder="usual",
                    help="Of a push or a step, in half axes, or for a table in standard deviations.",
                )
        closing_fields(key, scene, belief, belief.probability if belief else None)
        refusal(editor, key)
        st.form_submit_button(
            "Add belief" if belief is None else "Change belief",
            help="The run starts again with it.",
            type="primary",
            on_click=lambda: editor.edit(
                lambda current: submitted(editor, belief, key, _values(current, key, belief)), key
            ),
        )


def _guides(scene: Scene) -> list[str]:
    columns = variables_of(scene.data.table) if scene.data else {}
    others = dict.fromkeys(column for column, _ in columns.values() if column != scene.output_name)
    return [*map(formula.spell, scene.features), *(belief_text.LEARNED + column for column in others)]


def _shown(belief: Belief, scene: AnyScene) -> tuple[str, str, str]:
    name, sign = along_axis(belief, scene) or ("", 1)
    if belief.type == "monotone" and sign < 0:
        return _FALLS, formula.spell(name), belief_text.region_text(belief.region)
    return (
        _RISES if belief.type == "monotone" else _CONSTANT,
        belief_text.guide_text(belief),
        belief_text.region_text(belief.region),
    )


def _values(scene: AnyScene, key: str, belief: Belief | None) -> dict[str, Any]:
    claim, guide_text, region_text = (state.widget(f"{key}:{f}") for f in ("claim", "guide", "region"))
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
    with at("region"):
        region = belief_text.read_region(region_text, scene.features, scene.ranges)
    belief_type = "invariant" if claim == _CONSTANT else "monotone"
    values: dict[str, Any] = {"type": belief_type, "guide": guide, "region": region}
    values["axes"] = None if isinstance(guide, dict) and "learned" in guide else axes
    form = state.widget(f"{key}:form") or "cosine"
    return values | {
        "form": form,
        "epsilon": state.widget(f"{key}:reach") if form in ("push", "hint") else None,
    }
