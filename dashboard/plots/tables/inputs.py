"""Each input in turn: its partial dependence, its permutation importance, and the prior along it."""

from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
from scipy.special import expit

from priorpad.core.arrays import Floats
from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.scores import MODELS
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.scene.scaling import Scaling
from priorpad.core.scene.schema import NetworkInput

from ..axes import axis_title, category_axis, prediction_title, variable_axis
from ..description import Axis, Margins, Panel, Plot, grid_plot
from ..marks import Bars, Curve, Filled, Heading, Mark, Marker, Points, Words, band_outline, joined
from ..style import DASHES, HATCHINGS, SYMBOLS, Palette, colour_of, tint

INPUTS_AT_ONCE = 8
_MOST_BARS = 20
_GRID = 48
_CURVES = 12


def by_importance(report: Report) -> list[str]:
    found = report.importances
    return sorted(found["network"], key=lambda name: -max(each[name] for each in found.values()))


def columns_for(panels: int) -> int:
    """Up to three panels stand in one row, and more in two."""
    return panels if panels < 4 else ceil(panels / 2)


def effects_plot(model: Model, report: Report, palette: Palette, first: int = 0) -> Plot:
    """Partial dependence on `INPUTS_AT_ONCE` inputs in order of importance, on one vertical scale."""
    scene = model.scene
    names = by_importance(report)[first : first + INPUTS_AT_ONCE]
    inputs = {each.name: each for each in scene.inputs}
    values = [
        v for name in names for key, curve in report.effects[name].items() if key != "at" for v in curve
    ]
    margin = 0.04 * np.ptp(values) or 1.0
    span = (min(values) - margin, max(values) + margin)
    y_axis = Axis(prediction_title(scene), span)
    columns = columns_for(len(names))
    panels = [
        _effect(
            inputs[name], report.effects[name], y_axis.unlabelled() if index % columns else y_axis, palette
        )
        for index, name in enumerate(names)
    ]
    return grid_plot(panels, columns, palette, gaps=(0.03, 0.25), margins=Margins(top=62, bottom=72))


def _effect(given: NetworkInput, effect: dict[str, Any], y_axis: Axis, palette: Palette) -> Panel:
    heading = Heading(Words(bold=axis_title(given.name, given.unit)))
    models = [name for name in MODELS if name in effect]
    low, high, middle = (np.array(effect[key]) for key in ("low", "high", "network"))
    marks: list[Mark] = []
    if given.categories is None:
        x = np.array(effect["at"])
        wash = tint(palette.posterior, 0.2)
        marks.append(Filled(*band_outline(x, low, high), wash, palette.posterior, name="middle 90%"))
        for name in models:
            marks.append(
                Curve(x, effect[name], colour_of(name, palette), 2.5, DASHES[name], name=MODELS[name])
            )
        x_axis = replace(variable_axis(given), title="") if given.scale == "log" else Axis()
        return Panel(x_axis, y_axis, marks, heading)
    places = list(range(len(middle)))
    for name in models:
        marker = Marker(colour_of(name, palette), 8, SYMBOLS[name])
        error_bars = (middle - low, high - middle) if name == "network" else None
        marks.append(Points(places, effect[name], marker, error_bars, name=MODELS[name]))
    x_axis = category_axis("", (-0.6, len(places) - 0.4), effect["at"], longest=13)
    x_axis = replace(x_axis, tick_size=11, tick_angle=-50 if len(places) > 2 else 0)
    return Panel(x_axis, y_axis, marks, heading)


def importance_plot(model: Model, report: Report, palette: Palette) -> Plot:
    """Each input's permutation importance, for each model."""
    names = by_importance(report)[:_MOST_BARS]
    scene = model.scene
    bars = [
        Bars(
            [found[name] for name in names],
            list(range(len(names))),
            colour_of(which, palette),
            HATCHINGS[which],
            horizontal=True,
            name=MODELS[which],
            role=which,
        )
        for which, found in report.importances.items()
    ]
    quantity = scene.subject if scene.predicts_chance else axis_title(scene.quantity, scene.output.unit)
    x_axis = Axis(f"typical change in {quantity} when the input is shuffled")
    y_axis = category_axis("", (len(names) - 0.5, -0.5), names)
    cut_short = f" (the first {_MOST_BARS})" if len(scene.inputs) > _MOST_BARS else ""
    heading = Heading(Words(bold="How much each input matters", plain=cut_short))
    return grid_plot([Panel(x_axis, y_axis, bars, heading)], 1, palette, margins=Margins(left=160, top=62))


def slices_plot(prior: Draws, palette: Palette, first: int = 0) -> Plot:
    """The prior along each input, with the others mid-range or at their first label."""
    scene = prior.model.scene
    encoding = prior.model.data.encoding
    middle = np.array([0 if each.range is None else _along(each, np.zeros(1))[0] for each in scene.inputs])
    shown = list(enumerate(scene.inputs))[first : first + INPUTS_AT_ONCE] or [(0, scene.inputs[0])]
    columns = columns_for(len(shown))
    span = (0, 1) if scene.predicts_chance else scene.output_range
    y_axis = Axis(prediction_title(scene), span, scene.output.scale or "linear")
    panels = []
    for place, (index, given) in enumerate(shown):
        feature = encoding.blocks[index].start
        ticks = prior.model.units.warp.ticks(feature, prior.model.family.tick_count(feature, _GRID))
        grid = np.arange(len(given.categories)) if given.categories else _along(given, ticks)
        points = np.tile(middle, (len(grid), 1))
        points[:, index] = grid
        values = prior.functions.subset(800).values(encoding.expand(points))
        if scene.predicts_chance:
            values = expit(values)
        panels.append(
            _slice(given, grid, values, y_axis.unlabelled() if place % columns else y_axis, palette)
        )
    return grid_plot(panels, columns, palette, gaps=(0.03, 0.2))


def _along(given: NetworkInput, scaled: Floats) -> Floats:
    """A numeric input's values at these places on its axis, whose ends are −1 and 1."""
    assert given.range is not None
    scaling = Scaling.of([given.range], [given.scale == "log"], [given.linear_below or 0.0])
    return scaling.to_user(scaled[:, None])[:, 0]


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
    return Panel(variable_axis(given), y_axis, marks)
