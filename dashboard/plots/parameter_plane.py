"""A straight line has two parameters, so its draws and its loss can be shown on a plane beside it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.wording import rounded

from .map_beliefs import contours
from .style import Figure, Palette, Trace, axis, caption, dots, joined, line, tint
from .view import View

_END = 0.55
_START = 0.68


def has_plane(model: Model) -> bool:
    scene = model.scene
    return not (
        scene.network.hidden or scene.classifies or "log" in (scene.output.scale, scene.inputs[0].scale)
    )


def with_plane(
    figure: Figure, model: Model, draws: Mapping[str, Draws], view: View, palette: Palette
) -> Figure:
    scene = model.scene
    left, right = scene.ranges[0]
    low, high = scene.output_range
    middle = (left + right) / 2
    steepest = 1.5 * (high - low) / (right - left)
    ticks = [np.linspace(-steepest, steepest, 120), np.linspace(low, high, 120)]
    traces: list[Trace] = []
    if len(model.data):
        loss = _loss(model, middle, *np.meshgrid(*ticks))
        levels = loss.min() + np.ptp(loss) * 0.4 ** np.arange(1, 9)
        rings = [path for level in levels for path in contours(ticks, loss, level)]
        traces.append(line(*joined(rings), tint(palette.ink, 0.35), 1, "equal loss"))
    for name in [name for name in view.distributions if name in draws]:
        ends = draws[name].functions.subset(300).predict([left, right]).astype(float)
        colour = getattr(palette, name)
        size = 5 if len(ends) > 1 else 12
        marks = dots(
            np.diff(ends)[:, 0] / (right - left), ends.mean(axis=1), tint(colour, size / 12), size=size
        )
        traces.append(marks | {"meta": f"{name} parameters"})
    layout: dict[str, Any] = figure["layout"] | {
        "xaxis": figure["layout"]["xaxis"] | {"domain": [0, _END]},
        "xaxis2": axis(palette, "slope", (-steepest, steepest), domain=[_START, 1], anchor="y2"),
        "yaxis2": axis(palette, f"height at {rounded(middle, 6)}", (low, high), anchor="x2"),
    }
    layout["annotations"] = [
        *layout["annotations"],
        caption("<b>A dot is a line</b>", _START, yanchor="top", xshift=4),
    ]
    return {"data": figure["data"] + [t | {"xaxis": "x2", "yaxis": "y2"} for t in traces], "layout": layout}


def _loss(model: Model, middle: float, slope: Floats, height: Floats) -> Floats:
    """The mean squared error, from the data's moments."""
    rows = np.column_stack([model.data.x[:, 0] - middle, np.ones(len(model.data)), model.data.y])
    each = np.stack([slope, height, -np.ones_like(slope)], axis=-1)
    return np.asarray(np.einsum("abi,ij,abj->ab", each, rows.T @ rows / len(rows), each))
