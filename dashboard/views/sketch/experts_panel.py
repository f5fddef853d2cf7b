"""The Experts drawer, and the choice of whose belief comes next."""

from functools import partial

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing import edits

from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, row, say, slot


def experts_panel(editor: SketchEditor) -> None:
    experts = editor.scene.experts or ()

    # Several of these can run in one go, as when a name is typed and a button pressed straight after.
    def change(index: int, key: str, value: str | float) -> None:
        editor.edit(lambda scene: edits.update_expert(scene, index, **{key: value}), "experts")

    def remove(index: int) -> None:
        editor.edit(lambda scene: edits.remove_expert(scene, index), "experts")

    def add() -> None:
        editor.edit(edits.add_expert, "experts")
        if editor.notice is None and editor.scene.experts:
            editor.listen_to(editor.scene.experts[-1].name)

    say(
        "Each expert has beliefs of their own, beside those that all share. The plot shows their pool. "
        "Data raise the weight of those who foresaw them.",
        "aside",
    )
    for index, expert in enumerate(experts):
        with row(vertical_alignment="bottom"):
            st.text_input(
                f"Expert {index + 1}",
                help="A name for the cards and the record.",
                **state.bind_typed(f"expert:{index}", expert.name, partial(change, index, "name")),
            )
            weight = state.bind_typed(f"weight:{index}", expert.weight, partial(change, index, "weight"))
            st.number_input(
                f"Weight {index + 1}",
                help="Their share of the pool, relative to the others.",
                format="%g",
                step=1.0,
                width=80,
                **weight,
            )
            own = sum(belief.expert == expert.name for belief in editor.scene.beliefs)
            tip = f"Remove expert {index + 1} and their {own} belief(s)"
            st.button(
                "",
                f"leave:{index}:{len(experts)}",
                tip,
                partial(remove, index),
                icon=":material/delete:",
                type="tertiary",
            )
    slot("experts")
    refusal(editor, "experts")
    st.button(
        "Add an expert",
        f"add-expert:{len(experts)}",
        help="Each has beliefs of their own, and the priors are pooled.",
        on_click=add,
        disabled=len(experts) >= limits.EXPERTS,
    )


def speaker_choice(editor: SketchEditor) -> None:
    if names := [expert.name for expert in editor.scene.experts or ()]:
        bound = state.bind(f"speaker:{fingerprint(names)}", editor.speaker, editor.listen_to)
        st.selectbox(
            "New beliefs belong to",
            names,
            None,
            help="Whose prior the next belief goes into.",
            placeholder="all experts",
            filter_mode=None,
            **bound,
        )
