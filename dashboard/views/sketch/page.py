"""The sketch page: the pad, the line that says whether to trust it, and the panels beside it."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from priorpad.core.checks.free_network import is_compared
from priorpad.core.scene.look import Look

from ...server.models import precompile
from ...session.sketch_editor import SketchEditor
from ...widgets import state, surface, theme
from ...widgets.basics import drawer, shows, slot
from ...widgets.belief_form import belief_form
from ...widgets.cards import cards
from ...widgets.header import header
from ...widgets.model_panel import model_drawer
from ...widgets.plot_page import columns, follow, other_page_button, pad_basics, run_status, take_events
from ...widgets.sampler_panel import sampler_panel
from . import events, tools
from .axes_panel import axes_panel
from .data_panel import data_panel
from .experts_panel import experts_panel, speaker_choice
from .feedback_panel import feedback_panel
from .live import SketchFrames
from .slice_panel import belief_scope, slice_strip

_CHECK = "Check of the fit"
_NAMED = "Named priors"
# What each drawer needs of the channel while it is open.
_PARTS = {"Diagnostics": "traces", "Feedback": "simulated", _CHECK: "check", _NAMED: "named-priors"}


def page(links: Callable[[], None]) -> None:
    editor = state.sketch_editor()
    before = editor.revision
    cut_before = state.kept("cut", lambda: [editor.cut])
    take_events(partial(events.handle, editor), "pad")
    model = editor.model
    channel = state.channel()
    job = follow(editor)
    palette = theme.palette()
    job.focus = lambda: editor.view.main
    last_draws = editor.last_draws
    opened = frozenset(part for name, part in _PARTS.items() if state.widget(f"drawer:{name}"))
    asks = shows("tools") and ("simulated" in opened or any(belief.at for belief in editor.scene.beliefs))
    frames = SketchFrames(
        model, editor.revision, editor.view, palette, job, last_draws, opened, asks, editor.speaker
    )
    channel.publish(frames.parts)
    if editor.revision != before or editor.cut != cut_before[0]:
        cut_before[0] = editor.cut
        channel.wait_for_answer()
    precompile(model)

    header(editor, links, job)
    main, side = columns()
    with main:
        slice_strip(editor)
        surface.surface(
            "pad", pad_basics(editor, tools.switches(editor)) | tools.pad_contents(editor, palette)
        )
        run_status(editor, job)
        slot("ask-next")
        if model.family.priors:
            drawer(_NAMED, partial(slot, "named-priors"), "diagnostics")
        drawer("Feedback", partial(feedback_panel, editor), "diagnostics")
        if len(model.data):
            drawer(_CHECK, partial(_check, editor), "diagnostics")
        drawer("Diagnostics", _diagnostics, "diagnostics")
    with side:
        speaker_choice(editor)
        cards(editor, "Draw one on the plot, or type one below.", partial(belief_scope, editor))
        drawer("Add a belief by typing", partial(belief_form, editor), "typing")
        drawer("Data", partial(data_panel, editor), "data")
        drawer("Experts", partial(experts_panel, editor))
        drawer("Axes", partial(axes_panel, editor))
        model_drawer(editor)
        drawer("Sampler", partial(sampler_panel, editor), "sampler")
        if len(model.data) and shows("") and (editor.scene.tabular or not editor.edits_rows):
            other_page_button("tables")


def _check(editor: SketchEditor) -> None:
    def make_figure() -> None:
        visit = state.visit()
        visit.draft = visit.draft.of_view(editor.scene.model_copy(update={"view": Look(plot="check")}))
        visit.destination = "figure"

    slot("check")
    surface.surface(
        "check", {"label": "Residuals, and data sets simulated from the posterior", "height": 330}
    )
    if is_compared(editor.model):
        surface.surface("comparison", {"label": "The model beside the free network", "height": 330})
    if editor.model.method == "hmc" and shows(""):
        st.button(
            "A figure of this check", help="SVG, PDF, PNG or HTML, with a caption.", on_click=make_figure
        )


def _diagnostics() -> None:
    slot("details")
    surface.surface("traces", {"label": "Traces, acceptance and divergences", "height": 250})
