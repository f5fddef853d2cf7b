"""Typing a simulator with its prior and observation."""

import streamlit as st

from priorpad.core.editing import belief_text, simulator_text
from priorpad.core.scene import SimulatorScene

from ...session.simulator_editor import SimulatorEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, say

# Label, placeholder and help for each text, in two columns.
_COLUMNS = [
    {
        "parameters": (
            "Parameters",
            "a ~ uniform(-2, 2)",
            "`a ~ uniform(-2, 2)`, `b ~ normal(0, 0.5)`, "
            "or SciPy's with shapes, loc and scale: `c ~ gamma(2, 0, 1)`.",
        ),
        "noise": (
            "Noise",
            "u ~ normal",
            "`u ~ normal`, or `w ~ uniform` on 0 to 1. Drawn once for each seed.",
        ),
        "inputs": ("Inputs", "none", "What each observation was made at, such as `dose in [0, 400] mg`."),
    },
    {
        "latents": ("Latent quantities", "none", "Steps on the way, such as `rate = exp(a + 0.1u)`."),
        "outputs": ("Outputs", "y = a^2 + 0.3u", "Formulas of all the names above."),
        "observed": ("Observed", "1.5", "A line for each observation: its inputs, then its outputs."),
    },
]


def simulator_panel(editor: SimulatorEditor) -> None:
    scene = editor.scene
    texts = simulator_text.texts(scene)
    region = belief_text.region_text(scene.prior_region)
    key = f"simulator:{editor.openings}"
    # Each field starts afresh only when its own part has changed, so a dial wipes nothing else.
    fields = {
        part: f"{key}:{part}:{fingerprint(text)}" for part, text in (texts | {"region": region}).items()
    }

    def submit(current: SimulatorScene) -> SimulatorScene:
        return simulator_text.retyped(current, {part: state.widget(field) for part, field in fields.items()})

    with st.form(key, border=False):
        if not texts["outputs"]:
            say(
                "This simulator is written in code. Type formulas to put one of your own in its place.",
                "aside",
            )
        for column, parts in zip(st.columns([0.36, 0.64]), _COLUMNS, strict=True):
            for part, (label, example, tip) in parts.items():
                column.text_area(
                    label, texts[part], "content", key=fields[part], help=tip, placeholder=example
                )
        st.text_input(
            "Prior region",
            region,
            key=fields["region"],
            placeholder="everywhere",
            help="A condition on the parameters, such as `0 < a < 1` or `a > b`.",
        )
        if isinstance(scene.inference.epsilon, float):
            say("New formulas return ε to automatic, as it is in the outputs' units.", "aside")
        refusal(editor, key)
        st.form_submit_button(
            "Apply",
            help="Check all of it, and run again.",
            type="primary",
            on_click=lambda: editor.edit(submit, key),
        )
