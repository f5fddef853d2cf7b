"""The sketch page: the pad, the line that says whether to trust it, and the panels beside it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from .. import pad, state
from ..figures.style import Palette
from ..sketching import events, shapes, tools
from ..sketching.live import Live
from ..sketching.workspace import Workspace
from ..warming import warm
from . import keeping
from .belief_form import belief_form
from .cards import cards
from .data_panel import data_panel
from .elicitation import experts_panel, feedback_panel, speaker_choice
from .header import header
from .settings import axes_panel, network_panel, sampler_panel
from .stage import columns, follow, pad_basics, run_status, take_events
from .widgets import drawer, slot


def page(links: Callable[[], None]) -> None:
    workspace = state.workspace()
    before = workspace.revision
    take_events(partial(events.handle, workspace), "pad")
    model, channel = workspace.model, state.channel()
    job, palette = follow(workspace), keeping.palette()
    job.focus = lambda: workspace.view.main
    last_draws = workspace.last_draws
    opened = [bool(state.widget(f"drawer:{name}")) for name in ("Diagnostics", "Feedback")]
    channel.publish(Live(model, workspace.revision, workspace.view, palette, job, last_draws, *opened).parts)
    if workspace.revision != before:
        channel.wait_for_answer()
    warm(model)

    header(workspace, links, job)
    main, side = columns()
    with main:
        pad.surface("pad", _pad_spec(workspace, palette))
        run_status(workspace, job)
        drawer("Feedback", partial(feedback_panel, workspace), "diagnostics")
        drawer("Diagnostics", _diagnostics, "diagnostics")
    with side:
        speaker_choice(workspace)
        cards(workspace, "Draw one on the plot, or type one below.")
        drawer("Add a belief by typing", partial(belief_form, workspace), "typing")
        drawer("Data", partial(data_panel, workspace), "data")
        drawer("Experts", partial(experts_panel, workspace))
        drawer("Axes", partial(axes_panel, workspace))
        drawer("Network", partial(network_panel, workspace), "network")
        drawer("Sampler", partial(sampler_panel, workspace), "sampler")


def _pad_spec(workspace: Workspace, palette: Palette) -> dict[str, Any]:
    scene = workspace.scene
    return pad_basics(workspace, tools.switches(workspace)) | {
        "label": f"Sketch pad: {scene.output_name} against {' and '.join(scene.names)}",
        "tools": tools.tools(scene, palette),
        "shapes": shapes.shapes(workspace.model),
        "points": shapes.data_points(workspace.model).tolist(),
        "selected": workspace.selected,
        "tables": workspace.tables_used,
    }


def _diagnostics() -> None:
    slot("details")
    pad.surface("traces", {"label": "Traces, acceptance and divergences", "height": 250})
