"""A parametric model's posterior beside the free network's, and where they part."""

import numpy as np

from priorpad.core.fitting.checks.comparison import Comparison
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.feedback import as_stated
from priorpad.core.fitting.result import Result

from .annotations import ShadedSpan
from .axes import output_axis, prediction_title, variable_axis
from .description import Axis, Panel, Plot
from .marks import Curve, Dash, Filled, Mark, Marker, Points, band_outline, legend_swatch
from .rows import row_marks
from .section import Section
from .style import Palette, tint

_DRAWS = 800


def comparison_plot(result: Result | None, palette: Palette) -> Plot | str:
    """Or the words to show in its place."""
    comparison = result.check.comparison if result and result.check else None
    if result is None or result.posterior is None or comparison is None:
        return "The comparison with the free network comes last."
    panel = _along_the_input if comparison.places.shape[1] == 1 else _at_the_rows
    return Plot(palette, [panel(result.posterior, comparison, palette)])


def _along_the_input(posterior: Draws, comparison: Comparison, palette: Palette) -> Panel:
    scene = posterior.model.scene
    x = comparison.places[:, 0]
    marks: list[Mark] = []
    fits: list[tuple[str, Draws, str, Dash]] = [
        ("free network", comparison.network, palette.prior, "dash"),
        (comparison.name, posterior, palette.posterior, "solid"),
    ]
    for name, draws, colour, dash in fits:
        low, median, high = np.quantile(as_stated(draws, x[:, None], _DRAWS), [0.05, 0.5, 0.95], axis=0)
        marks.append(Filled(*band_outline(x, low, high), tint(colour, 0.15), colour, layer=name))
        marks.append(Curve(x, median, colour, 2.5, dash, name=f"{name}, with its 90% band", layer=name))
    marks += row_marks(Section.of(posterior.model), palette)
    wash = tint(palette.value, 0.1)
    spans = [ShadedSpan(each.min(), each.max(), wash, palette.value, "dot") for each in comparison.stretches]
    if spans:
        marks.append(legend_swatch("where they part", tint(palette.value, 0.25)))
    return Panel(variable_axis(scene.inputs[0]), output_axis(scene), marks, shapes=spans)


def _at_the_rows(posterior: Draws, comparison: Comparison, palette: Palette) -> Panel:
    """On the plane of two inputs, and with more as one prediction against the other."""
    scene = posterior.model.scene
    x, y = comparison.places.T[:2]
    if scene.sketchable:
        x_axis, y_axis = map(variable_axis, scene.inputs)
    else:
        x, y = (
            as_stated(each, comparison.places, _DRAWS).mean(axis=0)
            for each in (posterior, comparison.network)
        )
        models = comparison.name, "network"
        x_axis, y_axis = (Axis(f"{prediction_title(scene)}, by the {who}") for who in models)
    parted = comparison.parted
    marks = [
        Points(x[~parted], y[~parted], Marker(tint(palette.ink, 0.5), 6), name="rows where they agree"),
        Points(x[parted], y[parted], Marker(palette.value, 10, "diamond"), name="rows where they part"),
    ]
    return Panel(x_axis, y_axis, marks)
