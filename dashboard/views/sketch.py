"""The sketch page: the pad, the line that says whether to trust it, and the panels beside it."""

from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.bnn.draws import Draws
from priorpad.core.run import stream
from priorpad.core.scene import edits

from .. import pad, state
from ..figures.style import DARK, LIGHT, Palette
from ..jobs import Job
from ..sketching import events, shapes, tools
from ..sketching.live import Live
from ..workspace import Workspace
from .belief_form import belief_form
from .cards import cards
from .data_panel import data_panel
from .header import header
from .settings import axes_panel, network_panel, sampler_panel
from .widgets import drawer, row, slot


def page() -> None:
    workspace = state.workspace()
    theme = state.kept("theme", lambda: {"dark": st.context.theme.type == "dark"})
    for event in pad.events("pad"):
        if event["type"] == "theme":
            theme["dark"] = bool(event["dark"])
        else:
            events.handle(workspace, event)
    palette = DARK if theme["dark"] else LIGHT
    model, channel = workspace.model, state.channel()
    job = state.runner().follow(model, lambda: stream(model, lambda: workspace.view.main), channel.notify)
    last_draws: dict[str, Draws] = state.kept("last_draws", dict)
    with_traces = bool(state.widget("drawer:Diagnostics"))
    channel.publish(
        Live(model, workspace.revision, workspace.view, palette, job, last_draws, with_traces).parts
    )

    header(workspace)
    main, side = st.columns([0.73, 0.27], gap="medium")
    with main:
        pad.surface("pad", _pad_spec(workspace, palette))
        with row(key="status-row"):
            slot("status")
            _run_buttons(workspace, job)
        slot("warnings")
        drawer("Diagnostics", _diagnostics)
    with side, st.container(gap="xsmall"):
        cards(workspace)
        drawer("Add a belief by typing", partial(belief_form, workspace))
        drawer("Data", partial(data_panel, workspace))
        drawer("Axes", partial(axes_panel, workspace))
        drawer("Network", partial(network_panel, workspace))
        drawer("Sampler", partial(sampler_panel, workspace))


def _pad_spec(workspace: Workspace, palette: Palette) -> dict[str, Any]:
    scene, notice = workspace.scene, workspace.notice
    return {
        "label": f"Sketch pad: {scene.output_name} against {' and '.join(scene.names)}",
        "revision": workspace.revision,
        "dark": palette is DARK,
        "tools": tools.tools(scene, palette),
        "switches": tools.switches(workspace),
        "shapes": shapes.shapes(workspace.model),
        "points": shapes.data_points(workspace.model).tolist(),
        "selected": workspace.selected,
        "notice": notice.text if notice and notice.origin == "pad" else None,
    }


def _run_buttons(workspace: Workspace, job: Job[Any]) -> None:
    st.button(
        "Resume" if job.paused else "Pause",
        icon=":material/play_arrow:" if job.paused else ":material/pause:",
        type="tertiary",
        key="pause",
        on_click=job.toggle_pause,
    )
    st.button(
        "New seed",
        icon=":material/casino:",
        type="tertiary",
        on_click=lambda: workspace.edit(lambda scene: edits.change(scene, seed=(scene.seed + 1) % 2**32)),
    )


def _diagnostics() -> None:
    slot("details")
    pad.surface("traces", {"label": "Traces, acceptance and divergences", "height": 250})
