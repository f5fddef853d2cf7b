"""Plots side by side: the axes and colour bars that they share, and the author's labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypeAlias

from ..plots.description import Axis, Panel, Plot
from ..plots.marks import ColourScale, HeatMap, Mark, named_by_distribution
from ..session.figure_draft import Style
from .figure_panels import FigurePanel

_Letter: TypeAlias = Literal["x", "y"]


def with_shared_axes(panels: Sequence[FigurePanel], style: Style, columns: int) -> list[Plot]:
    """Each panel's plot, as it is to be drawn in a figure of that many columns."""
    plots = [panel.plot for panel in panels]
    distributions = {mark.distribution for plot in plots for mark in plot.marks if mark.distribution}
    if len(distributions) > 1:
        plots = [plot.map_marks(named_by_distribution) for plot in plots]
    labels: dict[_Letter, str | None] = {"x": style.x_label, "y": style.y_label}
    for letter, label in labels.items():
        if label:
            plots = _relabelled(plots, letter, label)
        plots = _on_one_range(plots, letter, columns)
    return _with_one_colour_bar_a_row(plots, columns)


def _axis(panel: Panel, letter: _Letter) -> Axis:
    return panel.x if letter == "x" else panel.y


def _with_axis(panel: Panel, letter: _Letter, axis: Axis) -> Panel:
    return replace(panel, x=axis) if letter == "x" else replace(panel, y=axis)


def _with_first_axis(plot: Plot, letter: _Letter, axis: Axis) -> Plot:
    first, *others = plot.panels
    return replace(plot, panels=[_with_axis(first, letter, axis), *others])


def _relabelled(plots: list[Plot], letter: _Letter, label: str) -> list[Plot]:
    """The first plot's axis, and every other that shows the same quantity."""
    first = plots[0]
    # Of several panels, the last with a title speaks for a first without one.
    titles = [_axis(panel, letter).title for panel in [*first.panels[:1], *reversed(first.all_panels)]]
    quantity = next(filter(None, titles), None)
    if quantity is None and first.panels:
        axis = replace(_axis(first.panels[0], letter), title=label)
        return [_with_first_axis(first, letter, axis), *plots[1:]]

    def relabel(panel: Panel) -> Panel:
        axis = _axis(panel, letter)
        return _with_axis(panel, letter, replace(axis, title=label)) if axis.title == quantity else panel

    return [plot.map_panels(relabel) for plot in plots]


def _on_one_range(plots: list[Plot], letter: _Letter, columns: int) -> list[Plot]:
    """If all show the same quantity. Only the outer plots then keep the axis's labels."""
    axes = [_axis(plot.panels[0], letter) for plot in plots if plot.panels]
    ranges = [axis.range for axis in axes if axis.range is not None and axis.range[0] < axis.range[1]]
    quantities = {
        (axis.title, axis.scale, axis.linear_below, axis.ticks and axis.ticks.labels) for axis in axes
    }
    if len(plots) == 1 or len(ranges) < len(plots) or len(quantities) > 1:
        return plots
    widest = min(span[0] for span in ranges), max(span[1] for span in ranges)
    shared = []
    for index, (plot, own) in enumerate(zip(plots, axes, strict=True)):
        axis = replace(own, range=widest)
        inner = index % columns > 0 if letter == "y" else index + columns < len(plots)
        if inner and plot.is_single_panel:
            axis = axis.unlabelled()
        shared.append(_with_first_axis(plot, letter, axis))
    return shared


def _with_one_colour_bar_a_row(plots: list[Plot], columns: int) -> list[Plot]:
    """If all have one scale."""
    if len({_colour_bar_scale(plot) for plot in plots}) > 1:
        return plots
    return [
        plot if number % columns == 0 or number == len(plots) else plot.map_marks(_without_colour_bar)
        for number, plot in enumerate(plots, start=1)
    ]


def _colour_bar_scale(plot: Plot) -> ColourScale | None:
    return next((mark.scale for mark in plot.marks if isinstance(mark, HeatMap) and mark.colour_bar), None)


def _without_colour_bar(mark: Mark) -> Mark:
    return replace(mark, colour_bar=None) if isinstance(mark, HeatMap) else mark
