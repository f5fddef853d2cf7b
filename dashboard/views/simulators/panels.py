"""The controls beside a simulator's pad: its formulas, the sampler, questions, and the checks of a fit."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.editing import belief_text, edits, simulator_text
from priorpad.core.errors import InputError, at
from priorpad.core.romc.baselines import suits_hmc
from priorpad.core.romc.calibration import USUAL_RUNS
from priorpad.core.scene import SimulatorScene
from priorpad.core.scene.simulator import Quantile

from ...plots.romc.small_plots import MOST_PANELS
from ...plots.romc.view import BASELINE_NAMES, METHOD_NAMES
from ...session.simulator_editor import SimulatorEditor
from ...widgets import state, surface
from ...widgets.basics import count_input, fingerprint, refusal, row, say, seed_input, setting, slot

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


def trust_panel(editor: SimulatorEditor) -> None:
    say("Simulated from the posterior, the share that lies below each observed value:", "aside")
    slot("check")
    going = editor.calibration is not None
    st.button(
        "Close the calibration" if going else "Calibrate",
        help=f"Fit {USUAL_RUNS} observations simulated from the prior, and see where the true values fall.",
        on_click=editor.toggle_calibration,
    )
    if going:
        slot("calibration")
        height = 50 + 110 * min(len(editor.scene.parameters), MOST_PANELS)
        surface.surface(
            "ranks", {"label": "The true values' ranks in their own posteriors", "height": height}
        )
        say("Even bars within the grey band are right. A U means too narrow, and a hill too wide.", "aside")
