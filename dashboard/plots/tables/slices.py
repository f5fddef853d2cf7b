"""A prior on many inputs, which has no data to be judged on: its draws along one input at a time."""

import numpy as np
from scipy.special import expit

from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.scene.schema import NetworkInput

from ..axes import axis_title, category_axis, prediction_title
from ..description import Axis, Panel, Plot
from ..grid import grid_plot
from ..marks import Curve, Filled, Mark, band_outline, joined
from ..style import Palette, tint
from .inputs import AT_ONCE, columns_for

_GRID = 48
_CURVES = 12


def slices_plot(prior: Draws, palette: Palette, first: int = 0) -> Plot:
    """The other inputs are at the middle of their ranges, or at their first label."""
    scene = prior.model.scene
    encoding = prior.model.data.encoding
    middle = np.array([0 if each.range is None else np.mean(each.range) for each in scene.inputs])
    shown = list(enumerate(scene.inputs))[first : first + AT_ONCE] or [(0, scene.inputs[0])]
    columns = columns_for(len(shown))
    y_axis = Axis(prediction_title(scene), (0, 1) if scene.predicts_chance else scene.output_range)
    panels = []
    for place, (index, given) in enumerate(shown):
        grid = np.linspace(*given.range, _GRID) if given.range else np.arange(len(given.categories or ()))
        points = np.tile(middle, (len(grid), 1))
        points[:, index] = grid
        values = prior.functions.subset(800).values(encoding.expand(points))
        if scene.predicts_chance:
            values = expit(values)
        panels.append(
            _slice(given, grid, values, y_axis.unlabelled() if place % columns else y_axis, palette)
        )
    return grid_plot(panels, columns, palette, gaps=(0.03, 0.2))


def _slice(given: NetworkInput, grid: Floats, values: Floats, y_axis: Axis, palette: Palette) -> Panel:
    low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=0)
    some = values[np.linspace(0, len(values) - 1, _CURVES).astype(int)]
    curves = joined(np.column_stack([grid, curve]) for curve in some)
    colour = palette.prior
    marks: list[Mark] = [
        Curve(*curves, tint(colour, 0.5), 1.2, name="prior draws"),
        Filled(
            *band_outline(grid, low, high),
            tint(colour, 0.12),
            colour,
            name="middle 90%",
            distribution="prior",
        ),
        Curve(grid, median, colour, 3.2, "dash", name="median", distribution="prior"),
    ]
    title = axis_title(given.name, given.unit)
    if given.categories:
        return Panel(category_axis(title, given.range, given.categories, longest=13), y_axis, marks)
    return Panel(Axis(title, given.range), y_axis, marks)
