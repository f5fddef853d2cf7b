"""The Simulators page: the regions, the two dials that move them, and the panels beside them."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import streamlit as st

from priorpad.core.editing import belief_text, edits, simulator_text
from priorpad.core.errors import InputError, at
from priorpad.core.romc.baselines import suits_hmc
from priorpad.core.romc.calibration import USUAL_RUNS
from priorpad.core.scene import SimulatorScene
from priorpad.core.scene.simulator import Quantile

from ...plots.romc.small_plots import MOST_PANELS, MOST_ROWS
from ...plots.romc.view import BASELINE_NAMES, METHOD_NAMES
from ...session.controls import Control, Panel, button, fingerprint, refused, setting
from ...session.simulator_editor import SimulatorEditor
from ...widgets import state, surface
from ...widgets.basics import drawer, heading, row, say, show, shows, slot, submit_button
from ...widgets.belief_form import belief_form
from ...widgets.header import header
from ...widgets.plot_page import cards, columns, pad, run_status, seed_field, take_events, title_fields
from .live import SimulatorFrames
from .pad import EPSILON_DIAL, handle, pad_contents

_PRIORS = (
    "As in Stan: `a ~ uniform(-2, 2)`, `b ~ normal(0, 0.5)`, `c ~ gamma(2, 1)` with a rate, "
    "`n ~ poisson(3)`. Or any of SciPy's, with its shapes, loc and scale."
)
# Label, placeholder and help for each text, in two columns.
_COLUMNS = [
    {
        "parameters": ("Parameters", "a ~ uniform(-2, 2)", _PRIORS),
        "noise": ("Noise", "u ~ normal", "`u ~ normal`, or `w ~ uniform` on 0 to 1. Drawn once a seed."),
        "inputs": ("Inputs", "none", "What each observation was made at, such as `dose in [0, 400] mg`."),
    },
    {
        "latents": ("Latent quantities", "none", "Steps on the way, such as `rate = exp(a + 0.1u)`."),
        "outputs": ("Outputs", "y = a^2 + 0.3u", "Formulas of all the names above."),
        "observed": ("Observed", "1.5", "A line for each observation: its inputs, then its outputs."),
    },
]


def page(links: Callable[[], None]) -> None:
    editor = cast(SimulatorEditor, state.visit().editor("simulators"))
    before = editor.revision
    take_events(partial(handle, editor), "regions", "epsilon", "observation")
    channel = state.channel()
    jobs = state.runner().follow(editor.subjects, channel.notify)
    palette = state.palette()
    channel.publish(SimulatorFrames(editor, palette, jobs).parts)
    if editor.revision != before:
        channel.wait_for_answer()

    header(editor, links, jobs[0])
    main, side = columns()
    with main:
        if editor.shows_graph and editor.has_graph:
            surface.surface("graph", {"label": "What each of the simulator's variables is computed from"})
        else:
            pad("regions", editor, pad_contents(editor, palette))
        run_status(editor, jobs[:1])
        drawer("Simulator, prior and observation", partial(_simulator_panel, editor), "typing", is_form=True)
    with side:
        if editor.has_graph and shows("views"):
            tip = "What each variable is computed from."
            act = partial(setattr, editor, "shows_graph")
            show([Control("toggle", "Show the model's graph", tip, act, editor.shows_graph)])
        _dials(editor)
        heading("Posterior")
        slot("estimates")
        slot("answers")
        if shows("views"):
            show(_looking(editor))
        if editor.scene.inputs and len(editor.scene.output_names) == 1:
            cards(editor, "Type one below, about how the output responds to an input.")
            drawer("Add a belief by typing", partial(belief_form, editor), "typing", is_form=True)
        if shows("sampler"):
            show(_methods(editor))
        drawer("Can I trust it?", partial(_trust_panel, editor))
        drawer("Expectations and predictions", partial(_questions_panel, editor), is_form=True)
        drawer("Sampler", partial(_sampler_panel, editor), "sampler")
        drawer("Title", partial(title_fields, editor))


def _dials(editor: SimulatorEditor) -> None:
    def automatic() -> None:
        editor.edit(lambda scene: edits.update(scene, "inference", epsilon=None))

    with row():
        heading("How close is close enough")
        tip = "Choose ε from the solved distances and the simulator's noise."
        show(
            [button("Auto", tip, automatic, kind="tertiary", disabled=editor.scene.inference.epsilon is None)]
        )
    surface.surface("epsilon", EPSILON_DIAL)
    slot("epsilon")
    rows = min(editor.model.observed.size, MOST_ROWS)
    heading("Observation, on what the prior gives")
    surface.surface("observation", {"label": "The observed values", "height": 6 + 32 * rows, "dial": True})


def _looking(editor: SimulatorEditor) -> Panel:
    view = editor.view
    names = {name: index for index, name in enumerate(editor.scene.parameter_names)}

    def choose(side: int, index: int) -> None:
        other = view.pair[1 - side] if view.pair[1 - side] != index else view.pair[side]
        editor.look(pair=(index, other) if side == 0 else (other, index), near=None)

    if len(names) > 2:
        yield [
            Control(
                "menu", label, "The parameter on this axis.", partial(choose, side), view.pair[side], names
            )
            for side, label in enumerate(["Across", "Up"])
        ]
    tip = "Its distance, its optimiser's path and its region."
    number = None if view.seed is None else view.seed + 1
    more: dict[str, Any] = {"empty": "look at a seed by its number", "short": "", "look": {"min_value": 1}}
    yield Control("count", "Look at a seed", tip, editor.look_at_seed, number, **more)
    yield from refused(editor, "shown seed")


def _methods(editor: SimulatorEditor) -> Panel:
    tip = "ROMC hands over to SMC where it cannot serve. The other two are here to show how they fail."
    methods = {label: name for name, label in METHOD_NAMES.items()}
    yield setting(editor, "inference.method", "segments", "Method", tip, options=methods)
    offered = {
        label: name for name, label in BASELINE_NAMES.items() if name != "hmc" or suits_hmc(editor.model)
    }
    tip = "Rejection ABC gets the same ε and as many simulator calls. HMC needs a known likelihood."
    yield setting(editor, "inference.compare", "some pills", "Compare with", tip, options=offered)
    if not state.widget("drawer:Sampler"):
        yield from refused(editor, "inference")


def _sampler_panel(editor: SimulatorEditor) -> Panel:
    def own(name: str, *described: Any, **more: Any) -> Control:
        return setting(editor, f"inference.{name}", *described, **more)

    def as_quantile(share: float | None) -> dict[str, float] | None:
        return None if share is None else {"quantile": share}

    yield from refused(editor, "inference")
    asked = editor.scene.inference.epsilon
    epsilon = partial(own, "epsilon", "number", empty="automatic")
    tip = "Euclidean, over the outputs divided by their scales."
    distance = epsilon("ε as a distance", tip, value=asked if isinstance(asked, float) else None)
    tip = "The share of the seeds to keep, such as 0.1."
    share = asked.quantile if isinstance(asked, Quantile) else None
    yield [distance, epsilon("or as a quantile", tip, as_quantile, value=share)]
    tip = "Undo the widening by a large ε: sample within less, and regress on what is left."
    yield own("adjust", "toggle", "Correct a large ε", tip)
    tip = "Divide each by its spread under the noise, so that none hides another. It chooses ε anew."
    scaled: dict[str, Any] = {"also": {"epsilon": None}, "value": editor.scene.inference.is_scaled}
    yield own("scale", "toggle", "Scale the outputs", tip, lambda on: "auto" if on else "none", **scaled)
    tip = "Left empty, they grow until there are enough effective samples."
    yield own("seeds", "count", "Seeds", tip, empty="automatic")
    tip = "Points drawn for each kept seed. Left empty, one for a straight region and a few for a bent one."
    yield own("samples_per_region", "count", "Samples per region", tip, empty="automatic")
    yield own(
        "starts", "count", "Starts per seed", "Of the first seeds. More find more pieces of a split region."
    )
    tip = "The run plans for so many, and makes no more. Left empty, it stops once it has enough."
    yield own("max_calls", "count", "Simulator calls", tip, empty="automatic")
    yield from seed_field(editor)


def _simulator_panel(editor: SimulatorEditor) -> None:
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
        submit_button(editor, key, "Apply", "Check all of it, and run again.", submit)


def _questions_panel(editor: SimulatorEditor) -> None:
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
        submit_button(editor, key, "Ask", "Answer these from the posterior.", submit)


def _trust_panel(editor: SimulatorEditor) -> None:
    say("Simulated from the posterior, the share that lies below each observed value:", "aside")
    slot("check")
    going = editor.calibration is not None
    tip = f"Fit {USUAL_RUNS} observations simulated from the prior, and see where the true values fall."
    show([button("Close the calibration" if going else "Calibrate", tip, editor.toggle_calibration)])
    if going:
        slot("calibration")
        height = 50 + 110 * min(len(editor.scene.parameters) + 1, MOST_PANELS)
        surface.surface(
            "ranks", {"label": "The true values' ranks in their own posteriors", "height": height}
        )
        say("Even bars within the grey band are right. A U means too narrow, and a hill too wide.", "aside")
