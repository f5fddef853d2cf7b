"""The tools, the switches and the step-through's sentences."""

from typing import Any

from priorpad.core.scene.look import Step

from ...plots.romc.view import STEPS
from ...plots.style import Palette
from ...session.simulator_editor import SimulatorEditor
from ...widgets.pad_tool import tool
from . import prior_shapes

_SENTENCES: dict[Step, str] = {
    "noise": "Fix the noise for each seed, and its distance from the observation is an ordinary function.",
    "optimise": "Minimise each seed's distance by following its gradient, from several starts.",
    "filter": "Drop the seeds that never come within ε of the observation.",
    "bound": "Around each optimum, search outwards for a box that holds the parameters within ε.",
    "sample": "Draw points in and around the boxes, and keep those that are within ε for some seed.",
    "weight": "Weight each point by its prior and the seeds it suits, divided by its chance of being drawn.",
}
# Where the other methods do something else.
_OTHERWISE: dict[tuple[str, Step], str] = {
    ("classic", "bound"): "Around each seed's first optimum alone, search outwards for a box.",
    ("classic", "sample"): "Draw points in each box, and keep those that are within ε for its own seed.",
    ("classic", "weight"): "Weight each point by its prior times the volume of its box.",
    ("omc", "bound"): "Plain OMC uses no box: it judges a region's size from the slope at the optimum.",
    ("omc", "sample"): "Each seed's optimum is its only sample.",
    (
        "omc",
        "weight",
    ): "Weight each optimum by its prior over the slope there, so a flat spot takes nearly all.",
}


EPSILON_DIAL = {"label": "ε, on a histogram of the seeds' least distances", "height": 88, "dial": True}


def pad_contents(editor: SimulatorEditor, palette: Palette) -> dict[str, Any]:
    """What assets/pad/pad.js needs of a simulator's regions."""
    shapes = prior_shapes.shapes(editor)
    return {
        "label": f"Acceptance regions and posterior of {' and '.join(editor.axis_names)}",
        "tools": tools(editor, palette),
        "sentence": sentence(editor),
        "shapes": shapes,
        "points": [],
        "selected": prior_shapes.PRIOR if editor.prior_selected and shapes else None,
        "escapable": editor.view.seed is not None,
    }


def tools(editor: SimulatorEditor, palette: Palette) -> list[dict[str, Any]]:
    ink = palette.ink
    confines = "to confine the prior to it. It replaces what it overlaps, unless you hold Shift."
    found = [
        tool(
            "select",
            "select",
            "v",
            "select",
            ink,
            "Click a part of the prior. Drag it or its handles; Delete removes it.",
        ),
        tool(
            "seed",
            "seed",
            "s",
            "point",
            ink,
            "Drag ε, on the right. Where regions are drawn, click one for its seed, and Esc to stop.",
        ),
    ]
    if len(editor.view.pair) == 1:
        return [*found, tool("span", "prior", "p", "span", ink, f"Drag over an interval {confines}")]
    return [
        *found,
        tool("box", "prior box", "b", "box", ink, f"Drag a box {confines}"),
        tool("lasso", "prior lasso", "l", "lasso", ink, f"Draw around an area {confines}"),
    ]


def switches(editor: SimulatorEditor) -> list[dict[str, Any]]:
    view = editor.view
    zooms = ["whole prior", "zoom in"]
    return [
        {
            "name": "step",
            "label": "Step through the method",
            "value": view.step,
            "options": STEPS,
            "tip": "See ROMC one step at a time.",
        },
        {
            "name": "zoom",
            "label": "Axes",
            "value": zooms[view.zoomed],
            "options": zooms,
            "corner": True,
            "tip": "Show all of the prior, or only where the optima lie.",
        },
    ]


def sentence(editor: SimulatorEditor) -> str | None:
    step = editor.view.step
    text = _OTHERWISE.get((editor.scene.inference.method, step)) or _SENTENCES.get(step)
    return text and f"{STEPS.index(step) + 1}. {text}"
