"""The Feedback and Experts drawers."""

from functools import partial

import streamlit as st

from priorpad.core import limits
from priorpad.core.scene import Scene, edits
from priorpad.core.scene.questions import example

from .. import pad, state
from ..sketching.workspace import Workspace
from .widgets import fingerprint, refusal, row, say, slot


def feedback_panel(workspace: Workspace) -> None:
    scene = workspace.scene
    key = f"questions:{fingerprint(scene.questions)}"

    def ask(current: Scene) -> Scene:
        return edits.change(
            current, questions=[q.strip() for q in state.widget(key).splitlines() if q.strip()] or None
        )

    def hide(hidden: bool) -> None:
        def changed(current: Scene) -> Scene:
            return edits.update(
                edits.update(current, "data", hidden=hidden or None), "inference", influence=True
            )

        workspace.edit(changed, "feedback")

    def weigh(wanted: bool) -> None:
        workspace.edit(lambda current: edits.update(current, "inference", influence=wanted), "feedback")

    asking, answers = st.columns(2)
    with asking, st.form(f"{key}:form", border=False):
        tip = (
            "One on each line. A place alone gives quantiles; add above, below or between for a probability."
        )
        st.text_area(
            "Ask the prior", "\n".join(scene.questions or ()), key=key, help=tip, placeholder=example(scene)
        )
        refusal(workspace, key)
        st.form_submit_button(
            "Ask",
            help="Answer these from the draws.",
            type="primary",
            on_click=lambda: workspace.edit(ask, key),
        )
    with answers:
        slot("answers")
    if scene.data is not None:
        with row(wrap=True):
            st.toggle(
                "Hide the data until the prior is agreed",
                help="So that the expert is not led by them. They stay in the scene.",
                **state.bind("hidden_data", scene.hides_data, hide),
            )
            asked = (
                workspace.model.elicits if scene.inference.influence is None else scene.inference.influence
            )
            tip = "Fits once more without each belief. Its card then says how far it moves the posterior."
            st.toggle("Weigh each belief against the data", help=tip, **state.bind("influence", asked, weigh))
        refusal(workspace, "feedback")
    pad.surface("simulated", {"label": "Data sets simulated from the prior", "height": 230})


def experts_panel(workspace: Workspace) -> None:
    experts = workspace.scene.experts or ()

    # Several of these can run in one go, as when a name is typed and a button pressed straight after.
    def change(index: int, key: str, value: str | float) -> None:
        workspace.edit(lambda scene: edits.update_expert(scene, index, **{key: value}), "experts")

    def remove(index: int) -> None:
        workspace.edit(lambda scene: edits.remove_expert(scene, index), "experts")

    def add() -> None:
        workspace.edit(edits.add_expert, "experts")
        if workspace.notice is None and workspace.scene.experts:
            workspace.listen_to(workspace.scene.experts[-1].name)

    say(
        "Each expert has beliefs of their own, beside those that all share. The plot shows their pool.",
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
            own = sum(belief.expert == expert.name for belief in workspace.scene.beliefs)
            tip = f"Remove expert {index + 1} and their {own} belief(s)"
            st.button(
                "",
                f"leave:{index}:{len(experts)}",
                tip,
                partial(remove, index),
                icon=":material/delete:",
                type="tertiary",
            )
    refusal(workspace, "experts")
    st.button(
        "Add an expert",
        f"add-expert:{len(experts)}",
        help="Each has beliefs of their own, and the priors are pooled.",
        on_click=add,
        disabled=len(experts) >= limits.EXPERTS,
    )


def speaker_choice(workspace: Workspace) -> None:
    if names := [expert.name for expert in workspace.scene.experts or ()]:
        bound = state.bind(f"speaker:{fingerprint(names)}", workspace.speaker, workspace.listen_to)
        st.selectbox(
            "New beliefs belong to",
            names,
            None,
            help="Whose prior the next belief goes into.",
            placeholder="all experts",
            filter_mode=None,
            **bound,
        )
