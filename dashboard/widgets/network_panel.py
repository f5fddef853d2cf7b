"""The network's own editor: its shape, and the prior on its weights."""

import re

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.errors import InputError

from ..session.editor import AnyEditor
from . import state
from .basics import refusal, setting


def network_panel(editor: AnyEditor) -> None:
    hidden = ", ".join(map(str, editor.scene.model.hidden))

    def set_hidden(text: str) -> None:
        editor.edit(lambda scene: edits.update(scene, "network", hidden=_widths(text)), "network")

    refusal(editor, "network")
    st.segmented_control(
        "Activation",
        ["tanh", "rbf", "softplus"],
        required=True,
        help="tanh makes steps, RBF makes bumps, softplus makes bends.",
        **setting(editor, "network", "activation"),
    )
    _wiggle(editor)
    st.number_input(
        "Spread",
        value=None,
        format="%g",
        placeholder="1",
        help="How far draws reach, as a multiple of the output's range.",
        **setting(editor, "network", "spread"),
    )
    st.text_input(
        "Units in each hidden layer",
        help=f"Up to {limits.LAYERS} numbers, such as `50` or `20, 20`, or none for a straight line. "
        "A new shape compiles first.",
        **state.bind_typed("hidden", hidden, set_hidden),
    )
    st.number_input(
        "Smoothing δ",
        format="%g",
        step=0.01,
        help="Slopes well below δ count as no slope. Smaller is stricter, and slower to sample.",
        **setting(editor, "network", "smoothing", state.bind_typed),
    )
    st.number_input(
        "One σ for all weights",
        value=None,
        format="%g",
        placeholder="scaled to the output's range",
        help="The paper's prior. It takes the place of Wiggle.",
        **setting(editor, "network", "weight_sd"),
    )
    st.segmented_control(
        "The network's units",
        ["scaled", "standard", "raw"],
        format_func=str,
        required=True,
        help="Scaled maps each range to [−1, 1], so that units do not matter. "
        "Standard uses the data's mean and deviation. The paper uses raw.",
        **setting(editor, "network", "units"),
    )


def _wiggle(editor: AnyEditor) -> None:
    inferred = editor.scene.model.wiggle == "inferred"

    def infer(on: bool) -> None:
        editor.edit(lambda scene: edits.update(scene, "network", wiggle="inferred" if on else 1.0), "network")

    tip = "The rows decide how quickly draws vary. MAP cannot, and keeps it at 1."
    st.toggle("Infer the wiggle", help=tip, **state.bind("infers_wiggle", inferred, infer))
    if not inferred:
        st.slider(
            "Wiggle",
            0.1,
            5.0,
            step=0.1,
            help="How quickly draws vary.",
            **setting(editor, "network", "wiggle"),
        )


def _widths(text: str) -> list[int]:
    if not re.fullmatch(r"\s*([0-9]{1,9}([\s,]+[0-9]{1,9})*\s*)?", text):
        raise InputError("Write the layers' sizes as whole numbers, such as 50 or 20, 20.")
    return [int(width) for width in re.findall("[0-9]+", text)]
