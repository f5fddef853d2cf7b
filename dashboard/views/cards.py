"""A card for each belief: in words, with its switch, its strength and how often it holds."""

from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from priorpad.core.beliefs import holds
from priorpad.core.bnn.result import Result
from priorpad.core.scene import Belief, edits
from priorpad.core.scene.resolve import firm_strength
from priorpad.core.scene.words import describe

from .. import state
from ..workspace import Workspace
from .belief_form import belief_form
from .widgets import fingerprint, row, say, words

# As multiples of the default strength.
_STEPS = {
    0.003: "faint",
    0.01: "gentle",
    0.03: "gentle",
    0.1: "moderate",
    0.3: "moderate",
    1: "firm",
    3: "rigid",
}
_MEANING = {
    1: f"A draw holds if it moves the wrong way by under {holds.SETBACK:.0%} of the output's range, "
    f"and drifts by under {holds.DRIFT:.0%} where it should be flat.",
    2: f"A draw holds if its mean squared cosine with the guide is under {holds.ALONG} (constant), "
    f"or that of the wrong way is under {holds.AGAINST} (rises).",
}


def cards(workspace: Workspace) -> list[DeltaGenerator]:
    """Draw the cards, and give for each the slot that `fill` writes to while a run goes on."""
    st.html('<h2 class="pp-heading">Beliefs</h2>')
    if not workspace.scene.beliefs:
        say("None yet. Draw one on the plot, or type one below.", "aside")
    return [
        _card(workspace, belief, number) for number, belief in enumerate(workspace.scene.beliefs, start=1)
    ]


def fill(slots: list[DeltaGenerator], workspace: Workspace, result: Result | None) -> None:
    name = workspace.view.main
    for index, (slot, belief) in enumerate(zip(slots, workspace.scene.beliefs, strict=False)):
        text = "counting…"
        if result is not None and (share := result.share(name, index)) is not None:
            without = result.share(f"{name}_without_beliefs", index)
            text = f"holds in {share:.0%} of draws"
            if not belief.imposed:
                text += ", though not imposed"
            elif without is not None:
                text += f" ({without:.0%} without beliefs)"
        slot.html(words(text, "holds", _MEANING[len(workspace.scene.inputs)]))


def _card(workspace: Workspace, belief: Belief, number: int) -> DeltaGenerator:
    belief_id = belief.id or ""
    key = fingerprint(belief_id)

    def set_value(name: str, value: Any) -> None:
        workspace.edit(lambda scene: edits.update_belief(scene, belief_id, **{name: value}))

    with st.container(border=True, key=f"card-{key}", gap="xxsmall"):
        selected = "claim pp-selected" if workspace.selected == belief_id else "claim"
        say(f"{number}. {describe(belief, workspace.scene)}", selected)
        if belief.note:
            say(belief.note, "aside")
        slot = st.container(key=f"holds-{key}")
        with row(vertical_alignment="bottom"):
            names = _strength_names(belief, len(workspace.scene.inputs))
            st.select_slider(
                f"Strength of belief {number}",
                list(names),
                format_func=names.__getitem__,
                label_visibility="collapsed",
                disabled=not belief.enabled,
                **state.bind(f"strength-{key}", belief.strength, partial(set_value, "strength")),
            )
            st.toggle(
                f"Belief {number} is on",
                label_visibility="collapsed",
                **state.bind(f"enabled-{key}", belief.enabled, partial(set_value, "enabled")),
            )
            editor = st.popover("Edit", type="tertiary", key=f"edit-{key}", on_change="rerun")
            if editor.open:
                with editor:
                    belief_form(workspace, belief)
            st.button(
                "",
                icon=":material/delete:",
                type="tertiary",
                help=f"Delete belief {number}",
                key=f"delete-{key}",
                on_click=lambda: workspace.edit(lambda scene: edits.remove_belief(scene, belief_id)),
            )
    return slot


def _strength_names(belief: Belief, inputs: int) -> dict[float, str]:
    firm = firm_strength(belief.type, inputs)
    names = {round(firm * step, 6): word for step, word in _STEPS.items()}
    names.setdefault(belief.strength or 0.0, "own")
    return {strength: f"{word} (λ {strength:,g})" for strength, word in sorted(names.items())}
