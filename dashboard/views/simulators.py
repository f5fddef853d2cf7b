"""The Simulators page: the regions, the two dials that move them, and the panels beside them."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.scene import edits

from .. import pad, state
from ..figures.romc.dials import MOST_ROWS
from ..figures.style import Palette
from ..simulating import events, prior_shapes, tools
from ..simulating.bench import Bench
from ..simulating.live import Live
from . import keeping
from .belief_form import belief_form
from .cards import cards
from .header import header
from .settings import title_fields
from .simulator_form import questions_panel, simulator_panel
from .simulator_settings import looking_controls, method_controls, romc_panel
from .stage import columns, follow, pad_basics, run_status, take_events
from .widgets import drawer, heading, row, shows, slot


def page(links: Callable[[], None]) -> None:
    bench = state.bench()
    take_events(partial(events.handle, bench), "regions", "epsilon", "observation")
    problem, channel = bench.model, state.channel()
    job, palette = follow(bench), keeping.palette()
    channel.publish(Live(bench, problem, bench.revision, bench.view, palette, job).parts)

    header(bench, links, job)
    main, side = columns()
    with main:
        if bench.shows_graph and bench.has_graph:
            pad.surface("graph", {"label": "What each of the simulator's variables is computed from"})
        else:
            pad.surface("regions", _pad_spec(bench, palette))
        run_status(bench, job)
        drawer("Simulator, prior and observation", partial(simulator_panel, bench), "typing")
    with side:
        if bench.has_graph and shows("views"):
            shown = state.bind("shows_graph", bench.shows_graph, partial(setattr, bench, "shows_graph"))
            st.toggle("Show the model's graph", help="What each variable is computed from.", **shown)
        _dials(bench)
        heading("Posterior")
        slot("estimates")
        slot("answers")
        if shows("views"):
            looking_controls(bench)
        if bench.scene.inputs and len(bench.scene.output_names) == 1:
            cards(bench, "Type one below, about how the output responds to an input.")
            drawer("Add a belief by typing", partial(belief_form, bench), "typing")
        if shows("sampler"):
            method_controls(bench)
        drawer("Expectations and predictions", partial(questions_panel, bench))
        drawer("Sampler", partial(romc_panel, bench), "sampler")
        drawer("Title", partial(title_fields, bench))


def _pad_spec(bench: Bench, palette: Palette) -> dict[str, Any]:
    shapes = prior_shapes.shapes(bench)
    return pad_basics(bench, tools.switches(bench)) | {
        "label": f"Acceptance regions and posterior of {' and '.join(bench.axis_names)}",
        "tools": tools.tools(bench, palette),
        "sentence": tools.sentence(bench),
        "shapes": shapes,
        "points": [],
        "selected": prior_shapes.PRIOR if bench.prior_selected and shapes else None,
        "escapable": bench.view.seed is not None,
    }


def _dials(bench: Bench) -> None:
    with row():
        heading("How close is close enough")
        st.button(
            "Auto",
            type="tertiary",
            help="Choose ε from the solved distances and the simulator's noise.",
            disabled=bench.scene.inference.epsilon is None,
            on_click=lambda: bench.edit(lambda scene: edits.update(scene, "inference", epsilon=None)),
        )
    pad.surface(
        "epsilon", {"label": "ε, on a histogram of the seeds' least distances", "height": 88, "dial": True}
    )
    slot("epsilon")
    rows = min(bench.model.observed.size, MOST_ROWS)
    heading("Observation, on what the prior gives")
    pad.surface("observation", {"label": "The observed values", "height": 6 + 32 * rows, "dial": True})
