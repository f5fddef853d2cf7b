"""The formula's own editor: picking or typing it, and its parameters' priors."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.core import formula
from priorpad.core.editing import formulas
from priorpad.core.editing.simulator_text import prior_text
from priorpad.core.editing.usual_formulas import USUAL
from priorpad.core.scene import Scene
from priorpad.core.scene.parameters import ModelParameter

from ..session.editor import AnyEditor
from . import state
from .basics import fingerprint, refusal, row, say

_ORIGIN = "formula"
_GIVES = ("chance", "log-odds")
_FIELDS = {"range": ("from", "to"), "normal": ("mean", "deviation")}


def formula_panel(editor: AnyEditor) -> None:
    scene: Scene = editor.scene
    model = formulas.formula_of(scene)

    def pick() -> None:
        editor.edit(lambda current: formulas.with_usual_formula(current, state.widget("usual")), _ORIGIN)

    def retype(text: str) -> None:
        editor.edit(lambda current: formulas.with_formula(current, text), _ORIGIN)

    def set_gives(gives: str) -> None:
        editor.edit(lambda current: formulas.with_gives(current, gives), _ORIGIN)

    st.menu_button(
        "Pick a curve",
        list(USUAL),
        key="usual",
        help="It takes the place of the present model. Beliefs and data stay.",
        on_click=pick,
    )
    gives = "chance or its log-odds" if scene.predicts_chance else "rate" if scene.link == "log" else "output"
    st.text_input(
        "Formula",
        placeholder=f"a + b * {formula.spell((scene.numeric_names or scene.features)[0])}",
        help=f"It gives the {gives}. Each name that is no input is a parameter, with a guessed range.",
        **state.bind_typed("formula", (model and model.formula) or "", retype),
    )
    refusal(editor, _ORIGIN)
    if model is None:
        return
    if model.formula is None:
        say(f"The model is {model.words}.", "aside")
    if model.gives is not None:
        st.radio(
            "It gives",
            _GIVES,
            format_func=lambda given: f"the {given}",
            help="A chance lies between 0 and 1. Log-odds can be any number.",
            horizontal=True,
            **state.bind("formula:gives", model.gives, set_gives),
        )
    if any(parameter.is_guessed for parameter in model.parameters):
        say("A guessed range follows the axes, the statements and the rows, until you type over it.", "aside")
    for number, parameter in enumerate(model.parameters, start=1):
        _prior_fields(editor, parameter, number)


def _prior_fields(editor: AnyEditor, parameter: ModelParameter, number: int) -> None:
    key = f"prior:{fingerprint(parameter.name)}"
    kind = "normal" if parameter.normal else "range"
    values = parameter.normal or parameter.span(deviations=2)

    def set_prior(prior: dict[str, Any]) -> None:
        editor.edit(lambda scene: formulas.with_prior(scene, parameter.name, prior), key)

    def set_kind(normal: bool) -> None:
        low, high = parameter.span(deviations=2)
        set_prior({"normal": [(low + high) / 2, (high - low) / 4]} if normal else {"range": [low, high]})

    def set_number(index: int, value: float) -> None:
        """With the other as it is typed, so that a range can move past its own end in two steps."""
        typed[index] = value
        set_prior({kind: list(typed)})

    with row():
        say(parameter.name, "claim")
        if parameter.is_guessed:
            say("guessed", "aside")
        st.toggle(
            "normal",
            help="A normal prior in place of an even one over a range.",
            **state.bind(f"{key}:normal", kind == "normal", set_kind),
        )
    if groups := [axis.name for axis in editor.scene.inputs if axis.categories]:
        options = [None, *groups]
        st.selectbox(
            f"Parameter {number} is",
            range(len(options)),
            format_func=lambda index: (
                f"different for each {options[index]}" if index else "shared by all groups"
            ),
            help="One value for all groups, or one for each label.",
            label_visibility="collapsed",
            filter_mode=None,
            **state.bind(
                f"{key}:by:{fingerprint(groups)}",
                options.index(parameter.by),
                lambda i: set_prior({"by": options[i]}),
            ),
        )
    if parameter.distribution is not None:
        say(f"Its prior is {prior_text(parameter)}. Changing a number below makes it a range.", "aside")
    typed = state.kept(f"{key}:typed", list[float])
    if (
        not typed or editor.notice is None or editor.notice.origin != key
    ):  # a refused number stays in its field
        typed[:] = values
    with row():
        for index, field in enumerate(_FIELDS[kind]):
            st.number_input(
                f"Parameter {number} {field}",
                format="%g",
                help="Before any belief.",
                label_visibility="collapsed",
                **state.bind_typed(f"{key}:{field}", float(typed[index]), partial(set_number, index)),
            )
            if index == 0:
                say("±" if kind == "normal" else "to", "aside between")
    if not parameter.is_guessed and editor.scene.model.formula is not None:
        st.button(
            "Guess its range",
            key=f"{key}:guess",
            type="tertiary",
            help="It then follows the axes, the statements and the rows.",
            on_click=lambda: set_prior({}),
        )
    refusal(editor, key)
