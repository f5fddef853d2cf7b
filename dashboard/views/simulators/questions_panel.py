"""Expectations and predictions to ask of a simulator's posterior."""

import streamlit as st

from priorpad.core.editing import edits, simulator_text
from priorpad.core.errors import InputError, at
from priorpad.core.scene import SimulatorScene

from ...session.simulator_editor import SimulatorEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, say


def questions_panel(editor: SimulatorEditor) -> None:
    scene = editor.scene
    key = f"questions:{fingerprint(scene.expectations, scene.predict_at, scene.names)}"

    def lines(name: str) -> list[str]:
        return [line.strip() for line in (state.widget(f"{key}:{name}") or "").splitlines() if line.strip()]

    def submit(current: SimulatorScene) -> SimulatorScene:
        with at("predict at"):
            rows = [simulator_text.numbers(line, len(current.names)) for line in lines("places")]
            if any(len(row) != len(current.names) for row in rows):
                raise InputError(f"each line needs a value for each of {', '.join(current.names)}.")
        places = [dict(zip(current.names, row, strict=True)) for row in rows]
        fresh: list[dict[str, float]] = [{}] if state.widget(f"{key}:fresh") else []
        return edits.change(
            current, expectations=lines("formulas"), predict_at=places if current.names else fresh
        )

    with st.form(key, border=False):
        st.text_area(
            "Posterior mean of",
            "\n".join(scene.expectations),
            key=f"{key}:formulas",
            help="A formula of the parameters on each line. A condition gives its probability.",
        )
        if scene.names:
            say(f"A line for each place, with {', '.join(scene.names)}.", "aside")
            rows = [", ".join(f"{place[name]:.15g}" for name in scene.names) for place in scene.predict_at]
            st.text_area(
                "Predict at",
                "\n".join(rows),
                help="One line of inputs for each prediction.",
                key=f"{key}:places",
            )
        else:
            st.checkbox(
                "Predict a new observation",
                bool(scene.predict_at),
                help="Simulate from the posterior with fresh noise.",
                key=f"{key}:fresh",
            )
        refusal(editor, key)
        st.form_submit_button(
            "Ask",
            help="Answer these from the posterior.",
            type="primary",
            on_click=lambda: editor.edit(submit, key),
        )
