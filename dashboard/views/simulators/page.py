"""The Simulators page: the regions, the two dials that move them, and the panels beside them."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from priorpad.core.editing import edits

from ...plots.romc.small_plots import MOST_ROWS
from ...session.simulator_editor import SimulatorEditor
from ...widgets import state, surface, theme
from ...widgets.basics import drawer, heading, row, shows, slot
from ...widgets.belief_form import belief_form
from ...widgets.cards import cards
from ...widgets.header import header
from ...widgets.plot_page import columns, pad_basics, run_status, take_events
from ...widgets.title_fields import title_fields
from . import pad
from .live import SimulatorFrames
from .panels import (
    looking_controls,
    method_controls,
    questions_panel,
    romc_panel,
    simulator_panel,
    trust_panel,
)


def page(links: Callable[[], None]) -> None:
    editor = state.simulator_editor()
    before = editor.revision
    take_events(partial(pad.handle, editor), "regions", "epsilon", "observation")
    problem = editor.model
    channel = state.channel()
    job, *calibrating = state.runner().follow(
        list(filter(None, [problem, editor.calibration])), channel.notify
    )
    palette = theme.palette()
    channel.publish(
        SimulatorFrames(editor, problem, editor.revision, editor.view, palette, job, *calibrating).parts
    )
    if editor.revision != before:
        channel.wait_for_answer()

    header(editor, links, job)
    main, side = columns()
    with main:
        if editor.shows_graph and editor.has_graph:
            surface.surface("graph", {"label": "What each of the simulator's variables is computed from"})
        else:
            surface.surface(
                "regions", pad_basics(editor, pad.switches(editor)) | pad.pad_contents(editor, palette)
            )
        run_status(editor, job)
        drawer("Simulator, prior and observation", partial(simulator_panel, editor), "typing")
    with side:
        if editor.has_graph and shows("views"):
            shown = state.bind("shows_graph", editor.shows_graph, partial(setattr, editor, "shows_graph"))
            st.toggle("Show the model's graph", help="What each variable is computed from.", **shown)
        _dials(editor)
        heading("Posterior")
        slot("estimates")
        slot("answers")
        if shows("views"):
            looking_controls(editor)
        if editor.scene.inputs and len(editor.scene.output_names) == 1:
            cards(editor, "Type one below, about how the output responds to an input.")
            drawer("Add a belief by typing", partial(belief_form, editor), "typing")
        if shows("sampler"):
            method_controls(editor)
        drawer("Can I trust it?", partial(trust_panel, editor))
        drawer("Expectations and predictions", partial(questions_panel, editor))
        drawer("Sampler", partial(romc_panel, editor), "sampler")
        drawer("Title", partial(title_fields, editor))


def _dials(editor: SimulatorEditor) -> None:
    with row():
        heading("How close is close enough")
        st.button(
            "Auto",
            type="tertiary",
            help="Choose ε from the solved distances and the simulator's noise.",
            disabled=editor.scene.inference.epsilon is None,
            on_click=lambda: editor.edit(lambda scene: edits.update(scene, "inference", epsilon=None)),
        )
    surface.surface("epsilon", pad.EPSILON_DIAL)
    slot("epsilon")
    rows = min(editor.model.observed.size, MOST_ROWS)
    heading("Observation, on what the prior gives")
    surface.surface("observation", {"label": "The observed values", "height": 6 + 32 * rows, "dial": True})
