"""A network's Sampler drawer: the method and its settings."""

import streamlit as st

from priorpad.core.editing import edits

from ..session.editor import AnyEditor
from . import state
from .basics import count_input, refusal, seed_input, setting


def sampler_panel(editor: AnyEditor) -> None:
    refusal(editor, "inference")
    st.segmented_control(
        "Method",
        ["auto", "hmc", "vi", "map"],
        format_func=lambda method: method if method == "auto" else method.upper(),
        required=True,
        help="HMC is exact once it has converged. VI is a quick approximation, and MAP one best fit. "
        "Auto takes HMC unless the data are too many.",
        **setting(editor, "inference", "method"),
    )
    count_input(editor, "Draws to keep", "draws", "After thinning, over all chains.")
    if editor.model.method != "hmc":
        count_input(
            editor, "Budget of steps", "max_iterations", "Of Adam, each on a minibatch.", automatic=True
        )
        st.number_input(
            "Learning rate",
            format="%g",
            help="Where Adam starts. It is cut each time the objective stops improving.",
            value=None,
            placeholder="automatic",
            **setting(editor, "inference", "learning_rate"),
        )
        seed_input(editor)
        return
    count_input(editor, "Chains", "chains", "Each starts from its own draw of the prior.")
    count_input(
        editor, "Budget of iterations", "max_iterations", "For each chain, after warm-up.", automatic=True
    )
    _recipe_toggle(editor)
    count_input(
        editor, "Leapfrog steps", "leapfrog_steps", "In each trajectory. The paper uses 10.", automatic=True
    )
    st.slider(
        "Target acceptance",
        0.5,
        0.99,
        help="Higher takes smaller, safer steps. The paper uses 0.7.",
        **setting(editor, "inference", "target_acceptance"),
    )
    seed_input(editor)


def _recipe_toggle(editor: AnyEditor) -> None:
    def set_recipe(paper: bool) -> None:
        keys = {"recipe": "paper" if paper else None, "target_acceptance": None}
        editor.edit(lambda scene: edits.update(scene, "inference", **keys), "inference")

    st.toggle(
        "The paper's recipe",
        help="Plain HMC with ten steps, unit mass and no shortcuts. It seldom settles under a firm belief.",
        **state.bind("recipe", editor.model.scene.inference.recipe == "paper", set_recipe),
    )
