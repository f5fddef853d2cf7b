"""A straight line has two parameters, so its draws and its loss can be shown on a plane beside it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.wording import rounded

from .annotations import Heading, Words
from .contours import contours
from .description import Axis, Extent, Panel, Plot
from .marks import Curve, Mark, Marker, Points, joined
from .style import tint
from .view import View


def has_parameter_plane(model: Model) -> bool:
    return model.kind.is_affine and model.scene.link == "identity" and not model.scene.has_log_axis


def with_parameter_plane(curves: Plot, model: Model, draws: Mapping[str, Draws], view: View) -> Plot:
    """The plot of the curves, narrowed, and beside it each draw as a point of slope and height."""
    palette = curves.palette
    scene = model.scene
    left, right = scene.ranges[0]
    low, high = scene.output_range
    middle = (left + right) / 2
    steepest = 1.5 * (high - low) / (right - left)
    ticks = [np.linspace(-steepest, steepest, 120), np.linspace(low, high, 120)]
    marks: list[Mark] = []
    if len(model.data):
        loss = _loss(model, middle, *np.meshgrid(*ticks))
        levels = loss.min() + np.ptp(loss) * 0.4 ** np.arange(1, 9)
        rings = [path for level in levels for path in contours(ticks, loss, level)]
        marks.append(Curve(*joined(rings), tint(palette.ink, 0.35), 1, name="equal loss"))
    for name in [name for name in view.distributions if name in draws]:
        ends = draws[name].functions.subset(300).predict([left, right]).astype(float)
        slopes = np.diff(ends)[:, 0] / (right - left)
        size = 5 if len(ends) > 1 else 12
        marker = Marker(tint(palette.of_distribution(name), size / 12), size)
        marks.append(Points(slopes, ends.mean(axis=1), marker, role=f"{name} parameters"))
    plane = Panel(
        Axis("slope", (-steepest, steepest)),
        Axis(f"height at {rounded(middle, 6)}", (low, high)),
        marks,
        Heading(Words(bold="A dot is a line"), inside=True),
        extent=Extent(left=0.68),
    )
    return replace(curves, panels=[replace(curves.panels[0], extent=Extent(right=0.55)), plane])


def _loss(model: Model, middle: float, slope: Floats, height: Floats) -> Floats:
    """The mean squared error, from the data's moments."""
    rows = np.column_stack([model.data.x[:, 0] - middle, np.ones(len(model.data)), model.data.y])
    each = np.stack([slope, height, -np.ones_like(slope)], axis=-1)
    return np.asarray(np.einsum("abi,ij,abj->ab", each, rows.T @ rows / len(rows), each))
