"""Choosing the method, what to look at, and the sampler's settings."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.editing import edits
from priorpad.core.romc.exact_posterior import suits_hmc
from priorpad.core.scene.simulator import Quantile

from ...plots.romc.layers import BASELINE_NAMES, METHOD_NAMES
from ...session.simulator_editor import SimulatorEditor
from ...widgets import state
from ...widgets.basics import count_input, fingerprint, refusal, row, seed_input, setting


def method_controls(editor: SimulatorEditor) -> None:
    def compare(chosen: list[str]) -> None:
        editor.edit(lambda scene: edits.update(scene, "inference", compare=chosen))

    st.segmented_control(
        "Method",
        list(METHOD_NAMES),
        format_func=METHOD_NAMES.__getitem__,
        required=True,
        help="ROMC hands over to SMC where it cannot serve. The other two are here to show how they fail.",
        **setting(editor, "inference", "method"),
    )
    offered = [name for name in BASELINE_NAMES if name != "hmc" or suits_hmc(editor.model)]
    st.pills(
        "Compare with",
        offered,
        selection_mode="multi",
        format_func=BASELINE_NAMES.__getitem__,
        help="Rejection ABC gets the same ε and as many simulator calls. HMC needs a known likelihood.",
        **state.bind(
            "compare", [name for name in offered if name in editor.scene.inference.compare], compare
        ),
    )


def looking_controls(editor: SimulatorEditor) -> None:
    view = editor.view
    names = editor.scene.parameter_names

    def choose(side: int, index: int) -> None:
        other = view.pair[1 - side] if view.pair[1 - side] != index else view.pair[side]
        editor.look(pair=(index, other) if side == 0 else (other, index), near=None)

    with row():
        for side, label in enumerate(["Across", "Up"] if len(names) > 2 else []):
            bound = state.bind(f"pair:{side}:{fingerprint(names)}", view.pair[side], partial(choose, side))
            st.selectbox(
                label,
                range(len(names)),
                help="The parameter on this axis.",
                format_func=names.__getitem__,
                **bound,
            )
    st.number_input(
        "Look at a seed",
        help="Its distance, its optimiser's path and its region.",
        min_value=1,
        value=None,
        placeholder="look at a seed by its number",
        label_visibility="collapsed",
        **state.bind(
            "shown_seed",
            None if view.seed is None else view.seed + 1,
            editor.look_at_seed,
        ),
    )

    refusal(editor, "seed")


def romc_panel(editor: SimulatorEditor) -> None:
    def set_epsilon(value: Any) -> None:
        editor.edit(lambda scene: edits.update(scene, "inference", epsilon=value), "inference")

    def set_scaled(on: bool) -> None:
        changes = {"scale": "auto" if on else "none", "epsilon": None}
        editor.edit(lambda scene: edits.update(scene, "inference", **changes), "inference")

    refusal(editor, "inference")
    asked = editor.scene.inference.epsilon
    optional: dict[str, Any] = {"value": None, "placeholder": "automatic"}
    with row():
        st.number_input(
            "ε as a distance",
            format="%g",
            help="Euclidean, over the outputs divided by their scales.",
            **optional,
            **state.bind("epsilon:distance", asked if isinstance(asked, float) else None, set_epsilon),
        )
        st.number_input(
            "or as a quantile",
            format="%g",
            help="The share of the seeds to keep, such as 0.1.",
            **optional,
            **state.bind(
                "epsilon:quantile",
                asked.quantile if isinstance(asked, Quantile) else None,
                lambda share: set_epsilon(None if share is None else {"quantile": share}),
            ),
        )
    st.toggle(
        "Scale the outputs",
        help="Divide each by its spread under the noise, so that none hides another. It chooses ε anew.",
        **state.bind("scaled", editor.scene.inference.is_scaled, set_scaled),
    )
    count_input(
        editor,
        "Seeds",
        "seeds",
        "Left empty, they grow until there are enough effective samples.",
        automatic=True,
    )
    count_input(editor, "Samples per region", "samples_per_region", "Points drawn for each kept seed.")
    count_input(editor, "Starts per seed", "starts", "More starts find more pieces of a split region.")
    seed_input(editor)
