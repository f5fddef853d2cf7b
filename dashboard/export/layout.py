"""The layout of a printed figure: its size, each plot's grid of panels, and the axes that plots share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Literal, TypeAlias

import numpy as np

from priorpad.core.errors import InputError

from ..plots.description import Axis, Panel, Plot
from ..plots.marks import ColourScale, HeatMap, Mark, named_by_distribution
from ..session.figure_draft import PRESETS, Style
from .panels import FigurePanel

_MOST_PIXELS = 60_000_000
_CLOSE = 0.055  # panels whose edges are nearer than this share a row or a column
_Letter: TypeAlias = Literal["x", "y"]


@dataclass(frozen=True)
class PageSize:
    """A style's sizes, with those that it leaves out taken from its preset."""

    columns: int
    rows: int
    width_mm: float
    height_mm: float
    font_size: float
    dpi: int

    @classmethod
    def of(cls, style: Style, panels: int) -> "PageSize":
        preset = PRESETS[style.preset]
        columns = min(panels, style.columns or (2 if panels == 4 and preset.columns > 1 else preset.columns))
        rows = ceil(panels / columns)
        height = preset.height_mm
        if panels > 1 and style.preset != "slide":
            height = min(600, 12 + rows * (0.7 * preset.height_mm))
        height = style.height_mm or height
        width = style.width_mm or preset.width_mm
        dpi = style.dpi or preset.dpi
        if width * height * (dpi / 25.4) ** 2 > _MOST_PIXELS:
            raise InputError(f"that size and dpi make over {_MOST_PIXELS:,} pixels. Lower one of them.")
        return cls(columns, rows, width, height, style.font_size or preset.font_size, dpi)


@dataclass(frozen=True)
class GridCell:
    panel: Panel
    rows: slice
    columns: slice


@dataclass(frozen=True)
class PanelGrid:
    """A plot's panels as cells of a grid, so that Matplotlib can make room for their labels."""

    cells: list[GridCell]
    widths: list[float]
    heights: list[float]
    backdrop: Sequence[Mark]  # behind every cell, with y from 0 to 1 over its height

    def shares(self, cell: GridCell) -> tuple[float, float]:
        """How much of the grid's width, and of its height, a cell takes."""
        across = sum(self.widths[cell.columns]) / sum(self.widths)
        up = sum(self.heights[cell.rows]) / sum(self.heights)
        return across, up


def grid_of(plot: Plot) -> PanelGrid:
    panels = plot.all_panels
    backdrop: Sequence[Mark] = ()
    if plot.stacked:  # the panel that the others lie over gets no cell, so its marks go behind each
        behind, *upper, lowest = panels
        backdrop = behind.marks
        panels = [*(replace(panel, x=behind.x.unlabelled()) for panel in upper), replace(lowest, x=behind.x)]
    widths, columns = _tracks([(panel.extent.left, panel.extent.right) for panel in panels])
    heights, rows = _tracks([(-panel.extent.top, -panel.extent.bottom) for panel in panels])
    cells = [GridCell(*cell) for cell in zip(panels, rows, columns, strict=True)]
    return PanelGrid(cells, widths, heights, backdrop)


def _tracks(spans: list[tuple[float, float]]) -> tuple[list[float], list[slice]]:
    """The sizes of the grid's rows or columns, and which of them each span covers."""
    starts: list[float] = []
    for start, _ in sorted(spans):
        if not starts or start - starts[-1] > _CLOSE:
            starts.append(start)
    covered = [
        slice(int(np.searchsorted(starts, start, "right")) - 1, int(np.searchsorted(starts, end - 1e-6)))
        for start, end in spans
    ]
    ends = [
        min(e for (_, e), own in zip(spans, covered, strict=True) if own.stop > i >= own.start)
        for i in range(len(starts))
    ]
    return [end - start for start, end in zip(starts, ends, strict=True)], covered


def with_shared_axes(panels: Sequence[FigurePanel], style: Style, columns: int) -> list[Plot]:
    """Each panel's plot with the author's labels, and with shared ranges and colour bars."""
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
    """Gives the label to the first plot's axis, and to every other of the same quantity."""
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
    """One range for all plots, if they show one quantity. Only the outer ones keep its labels."""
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
    """Only each row's last plot keeps its colour bar, if all have the same scale."""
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
