"""The Feedback drawer: what the prior implies, for an expert to check."""

import streamlit as st

from priorpad.core.editing import edits
from priorpad.core.scene import Scene
from priorpad.core.scene.questions import example

from ...session.sketch_editor import SketchEditor
from ...widgets import state, surface
from ...widgets.basics import fingerprint, refusal, row, slot


def feedback_panel(editor: SketchEditor) -> None:
    scene = editor.scene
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

        editor.edit(changed, "feedback")

    def weigh(wanted: bool) -> None:
        editor.edit(lambda current: edits.update(current, "inference", influence=wanted), "feedback")

    asking, answers = st.columns(2)
    with asking, st.form(f"{key}:form", border=False):
        tip = (
            "One on each line: `y at 2`, `y at 2 minus y at 0`, or `x where y is 5`. Each gives quantiles; "
            "add above, below or between for a probability."
        )
        st.text_area(
            "Ask the prior", "\n".join(scene.questions or ()), key=key, help=tip, placeholder=example(scene)
        )
        refusal(editor, key)
        st.form_submit_button(
            "Ask",
            help="Answer these from the draws.",
            type="primary",
            on_click=lambda: editor.edit(ask, key),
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
            asked = editor.model.elicits if scene.inference.influence is None else scene.inference.influence
            tip = "Fits once more without each belief. Its card then says how far it moves the posterior."
            if not scene.tabular:
                st.toggle(
                    "Weigh each belief against the data", help=tip, **state.bind("influence", asked, weigh)
                )
        refusal(editor, "feedback")
    surface.surface("simulated", {"label": "Data sets simulated from the prior", "height": 230})
