"""The sketch page: the pad, the line that says whether to trust it, and the panels beside it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from priorpad.core.scene import edits

from .. import pad, state
from ..figures.curves import curves_figure
from ..figures.maps import maps_figure
from ..figures.style import DARK, LIGHT, Palette
from ..figures.traces import traces_figure
from ..jobs import Job
from ..sketching import events, shapes, tools
from ..workspace import Workspace
from . import cards, status
from .belief_form import belief_form
from .data_panel import data_panel
from .header import header
from .settings import axes_panel, network_panel, sampler_panel
from .widgets import drawer, row, words

_FRAME_SECONDS = 0.1


def page() -> None:
    workspace = state.workspace()
    theme = state.kept("theme", lambda: {"dark": st.context.theme.type == "dark"})
    for event in pad.events("pad"):
        if event["type"] == "theme":
            theme["dark"] = bool(event["dark"])
        else:
            events.handle(workspace, event)
    palette = DARK if theme["dark"] else LIGHT
    job = state.runner().follow(workspace.model, lambda: workspace.view.main)
    # Read once, before any frame: a run that ends from here on still gets one more tick.
    running = job.running

    header(workspace)
    main, side = st.columns([0.73, 0.27], gap="medium")
    with main:
        pad.surface("pad", _pad_spec(workspace, palette))
        with row(key="status-row"):
            status_slot = st.container(key="status")
            _run_buttons(workspace, job)
        warning_slot = st.container(key="warnings")
        detail_slots: list[Any] = []
        drawer("Diagnostics", partial(_diagnostics, detail_slots))
    with side, st.container(key="side", gap="xsmall"):
        card_slots = cards.cards(workspace)
        drawer("Add a belief by typing", partial(belief_form, workspace))
        drawer("Data", partial(data_panel, workspace))
        drawer("Axes", partial(axes_panel, workspace))
        drawer("Network", partial(network_panel, workspace))
        drawer("Sampler", partial(sampler_panel, workspace))

    @st.fragment(run_every=_FRAME_SECONDS if running else None)
    def live() -> None:
        if job.model is not workspace.model or (running and not job.running):
            st.rerun()  # the only way to stop the timer
        result = job.latest
        pad.feed(_frames(workspace, palette, with_traces=bool(detail_slots)))
        status_slot.html(status.status_line(job, result, workspace.view.main))
        warnings = result.warnings if result else workspace.model.warnings
        warning_slot.html("".join(words(text, "warning") for text in warnings) or "<span></span>")
        cards.fill(card_slots, workspace, result)
        for slot in detail_slots:
            slot.html(status.details(result) or "<span></span>")

    with st.container(key="hidden"):
        live()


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


def _run_buttons(workspace: Workspace, job: Job) -> None:
    st.button(
        "Resume" if job.paused else "Pause",
        icon=":material/play_arrow:" if job.paused else ":material/pause:",
        type="tertiary",
        key="pause",
        disabled=not job.alive,
        on_click=job.toggle_pause,
    )
    st.button(
        "New seed",
        icon=":material/casino:",
        type="tertiary",
        on_click=lambda: workspace.edit(lambda scene: edits.change(scene, seed=(scene.seed + 1) % 2**32)),
    )


def _diagnostics(slots: list[Any]) -> None:
    slots.append(st.container(key="details"))
    pad.surface("traces", {"label": "Traces, acceptance and divergences", "height": 250})


def _frames(workspace: Workspace, palette: Palette, *, with_traces: bool) -> dict[str, str]:
    model, view = workspace.model, workspace.view
    draws = {name: each for name, each in state.runner().draws().items() if name in view.distributions}
    main = draws.get(view.main)
    build = curves_figure if len(model.scene.inputs) == 1 else maps_figure
    marks = {
        "revision": workspace.revision,
        "samples": main.phase if main and main.model is model else "stale",
    }
    frames = {
        "pad": _remembered(
            "pad",
            (model, draws, view, palette),
            lambda: pad.frame(build(model, draws, view, palette), **marks),
        )
    }
    if with_traces and main is not None:
        frames["traces"] = _remembered(
            "traces", (main, palette), lambda: pad.frame(traces_figure(main, palette))
        )
    return frames


def _remembered(key: str, inputs: object, build: Callable[[], str]) -> str:
    """Build a frame only when what it shows has changed."""
    last: dict[str, Any] = state.kept(f"frame:{key}", dict)
    if last.get("inputs") != inputs:
        last.update(frame=build(), inputs=inputs)
    return str(last["frame"])
