"""A prior on many inputs, which has no data to be judged on: its draws along one input at a time."""

import numpy as np
from scipy.special import expit

from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.scene.schema import NetworkInput

from ..panels import Panel, panels_figure
from ..style import Figure, Palette, axis, axis_title, joined, line, plain, tint
from .inputs import AT_ONCE
from .models import named_ticks

_GRID = 48
_CURVES = 12


def slices_figure(prior: Draws, palette: Palette, first: int = 0) -> Figure:
    """The other inputs are at the middle of their ranges, or at their first label."""
    scene = prior.model.scene
    encoding = prior.model.data.encoding
    middle = np.array([0 if each.range is None else np.mean(each.range) for each in scene.inputs])
    shown = list(enumerate(scene.inputs))[first : first + AT_ONCE] or [(0, scene.inputs[0])]
    columns = len(shown) if len(shown) < 4 else -(-len(shown) // 2)
    title = (
        plain(f"chance of {scene.event}")
        if scene.classifies
        else axis_title(scene.output_name, scene.output.unit)
    )
    span = (0, 1) if scene.classifies else scene.output_range
    panels = []
    for place, (index, given) in enumerate(shown):
        grid = np.linspace(*given.range, _GRID) if given.range else np.arange(len(given.categories or ()))
        points = np.tile(middle, (len(grid), 1))
        points[:, index] = grid
        values = prior.functions.subset(800).values(encoding.expand(points))
        leftmost = place % columns == 0
        y = axis(palette, title if leftmost else "", span, showticklabels=leftmost)
        panels.append(_slice(given, grid, expit(values) if scene.classifies else values, y, palette))
    return panels_figure(panels, columns, palette, gaps=(0.03, 0.2))


def _slice(given: NetworkInput, grid: Floats, values: Floats, y: Figure, palette: Palette) -> Panel:
    low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=0)
    some = values[np.linspace(0, len(values) - 1, _CURVES).astype(int)]
    outline = (np.r_[grid, grid[::-1]], np.r_[low, high[::-1]])
    wash = tint(palette.prior, 0.12)
    traces = [
        line(
            *joined(np.column_stack([grid, curve]) for curve in some),
            tint(palette.prior, 0.5),
            1.2,
            "prior draws",
        ),
        line(*outline, palette.prior, 0, "middle 90%", fill="toself", fillcolor=wash, of="prior"),
        line(grid, median, palette.prior, 3.2, "median", dash="dash", of="prior"),
    ]
    ticks = named_ticks(given.categories, 13) if given.categories else {}
    return Panel("", axis(palette, axis_title(given.name, given.unit), given.range, **ticks), y, traces)
