"""Typing a simulator with its prior and observation, and questions to put to its posterior."""

import streamlit as st

from priorpad.core.editing import belief_text, edits, simulator_text
from priorpad.core.errors import InputError, at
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
        keys = simulator_text.read(current, {part: state.widget(fields[part]) for part in texts})
        if "simulator" in keys and current.simulator.builtin:  # its title and note no longer fit
            keys |= {"title": None, "note": None}
        if "simulator" in keys and isinstance(current.inference.epsilon, float):  # in the old outputs' units
            keys["inference"] = current.inference.model_dump() | {"epsilon": None}
        changed = edits.change(current, **keys, prior_region=None)
        with at("prior region"):
            spans = [parameter.span() for parameter in changed.parameters]
            wanted = belief_text.read_region(state.widget(fields["region"]), changed.parameter_names, spans)
        return edits.change(changed, prior_region=wanted)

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
