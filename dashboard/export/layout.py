"""The layout of a printed figure: its size, each plot's grid of panels, and the axes that plots share."""

from collections import ChainMap, defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from priorpad.core.errors import InputError

from ..plots.description import Axis, Extent, Panel, Plot
from ..plots.marks import ColourScale, HeatMap, Mark, named_by_distribution
from ..session.figure_draft import PRESETS, Style
from .panels import FigurePanel

_MOST_PIXELS = 60_000_000
_TALLEST = 600  # mm
_LEGEND_MM = 14
_SIDE_BY_SIDE = 14  # mm for each point of the type: what a plot needs to have panels beside its main one
_MARGINALS = 0.23  # of the plot's height
_CLOSE = 0.055  # panels whose edges are nearer than this share a row or a column
_Letter: TypeAlias = Literal["x", "y"]


class Slot(NamedTuple):
    """Where a plot lies among the figure's rows and columns."""

    row: int
    columns: range


@dataclass(frozen=True)
class PageSize:
    """A style's sizes, with those that it leaves out taken from its preset and from what the plots need."""

    columns: int
    slots: list[Slot]
    row_heights: list[float]  # as multiples of a lone panel's
    width_mm: float
    height_mm: float
    font_size: float
    dpi: int

    @classmethod
    def of(cls, style: Style, plots: Sequence[Plot]) -> "PageSize":
        preset = PRESETS[style.preset]
        needs = [1 if len(grid_of(plot).widths) == 1 else 2 for plot in plots]
        usual = 2 if sum(needs) == 4 and needs.count(2) != 1 and preset.columns > 1 else preset.columns
        columns = min(sum(needs), style.columns or usual)
        slots = _slots(needs, columns)
        width = style.width_mm or preset.width_mm
        size = cls(columns, slots, [], width, 0, style.font_size or preset.font_size, style.dpi or preset.dpi)
        heights = [1.0] * (slots[-1].row + 1)
        for index, (plot, slot) in enumerate(zip(plots, slots, strict=True)):
            heights[slot.row] = max(heights[slot.row], _height_of(size.fitted(plot, index), plot))
        if style.preset == "slide":
            height = preset.height_mm
        elif len(plots) == 1:
            height = preset.height_mm * heights[0] ** 0.8
        else:
            height = min(_TALLEST, _LEGEND_MM + sum(heights) * 0.7 * preset.height_mm)
        size = replace(size, row_heights=heights, height_mm=style.height_mm or round(height))
        if width * size.height_mm * (size.dpi / 25.4) ** 2 > _MOST_PIXELS:
            raise InputError(f"that size and dpi make over {_MOST_PIXELS:,} pixels. Lower one of them.")
        return size

    def fitted(self, plot: Plot, index: int) -> Plot:
        """Where its place is too narrow for side panels, they go beneath its main one."""
        room = self.width_mm * len(self.slots[index].columns) / self.columns
        if not (plot.panels and plot.sides) or plot.stacked or room >= _SIDE_BY_SIDE * self.font_size:
            return plot
        sides = _in_a_row(plot) if plot.marginals else plot.sides
        top = _MARGINALS if plot.marginals else 0.5
        return replace(
            plot, panels=_within(plot.panels, Extent(bottom=top)), sides=_within(sides, Extent(top=top))
        )


def _slots(needs: Sequence[int], columns: int) -> list[Slot]:
    """Row by row. In a figure of unlike plots, a row's last takes a column that would stay empty."""
    slots: list[Slot] = []
    row = start = 0
    for need, following in zip(needs, [*needs[1:], columns], strict=True):
        end = start + min(need, columns)
        is_last = end + min(following, columns) > columns
        end += is_last and end < columns and max(needs) > 1
        slots.append(Slot(row, range(start, end)))
        row, start = (row + 1, 0) if is_last else (row, end)
    return slots


def _height_of(fitted: Plot, given: Plot) -> float:
    if fitted is not given:
        return 1.7 if fitted.marginals else 1.9
    return 1.0 if fitted.sides or fitted.stacked else len(grid_of(fitted).heights) ** 0.5


def _in_a_row(plot: Plot) -> list[Panel]:
    assert plot.sides is not None
    width = 1 / len(plot.marginals)
    return [
        replace(
            plot.sides[index],
            x=replace(plot.sides[index].x, title=title, tick_marks=True, tick_labels=True, most_ticks=3),
            extent=Extent(place * width, (place + 1) * width),
        )
        for place, (index, title) in enumerate(plot.marginals.items())
    ]


def _within(panels: Sequence[Panel], room: Extent) -> list[Panel]:
    """Stretched so that together they fill it."""
    edges = np.array([astuple(panel.extent) for panel in panels])
    across = np.interp(edges[:, :2], [edges[:, 0].min(), edges[:, 1].max()], [room.left, room.right])
    up = np.interp(edges[:, 2:], [edges[:, 2].min(), edges[:, 3].max()], [room.bottom, room.top])
    return [
        replace(panel, extent=Extent(*x, *y))
        for panel, x, y in zip(panels, across.tolist(), up.tolist(), strict=True)
    ]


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


def with_shared_axes(panels: Sequence[FigurePanel], slots: Sequence[Slot]) -> list[Plot]:
    """Each panel's plot with the author's labels, and with shared ranges and colour bars."""
    plots = [panel.plot for panel in panels]
    distributions = {mark.distribution for plot in plots for mark in plot.marks if mark.distribution}
    if len(distributions) > 1:
        plots = [plot.map_marks(named_by_distribution) for plot in plots]
    labels: dict[_Letter, list[str | None]] = {
        "x": [panel.pin.x_label for panel in panels],
        "y": [panel.pin.y_label for panel in panels],
    }
    for letter, own in labels.items():
        plots = _on_one_range(_relabelled(plots, letter, own), letter, slots)
    return _with_one_colour_bar_a_row(plots, slots)


def _axis(panel: Panel, letter: _Letter) -> Axis:
    return panel.x if letter == "x" else panel.y


def _with_axis(panel: Panel, letter: _Letter, axis: Axis) -> Panel:
    return replace(panel, x=axis) if letter == "x" else replace(panel, y=axis)


def _with_first_axis(plot: Plot, letter: _Letter, axis: Axis) -> Plot:
    first, *others = plot.panels
    return replace(plot, panels=[_with_axis(first, letter, axis), *others])


def _relabelled(plots: list[Plot], letter: _Letter, labels: Sequence[str | None]) -> list[Plot]:
    """A plot without a label takes that of the first with the same quantity."""

    def quantity_of(plot: Plot) -> str | None:
        # Of several panels, the last with a title speaks for a first without one.
        titles = (_axis(panel, letter).title for panel in [*plot.panels[:1], *reversed(plot.all_panels)])
        return next(filter(None, titles), None)

    def relabel(names: dict[str | None, str], panel: Panel) -> Panel:
        axis = _axis(panel, letter)
        return _with_axis(panel, letter, replace(axis, title=names.get(axis.title, axis.title)))

    own = [{quantity_of(plot): label} if label else {} for plot, label in zip(plots, labels, strict=True)]
    shared = dict(ChainMap(*own))
    return [
        _with_first_axis(plot, letter, replace(_axis(plot.panels[0], letter), title=names[None]))
        if None in names and plot.panels
        else plot.map_panels(partial(relabel, shared | names))
        for plot, names in zip(plots, own, strict=True)
    ]


def _on_one_range(plots: list[Plot], letter: _Letter, slots: Sequence[Slot]) -> list[Plot]:
    """One range for the plots that show one quantity. Of neighbours, only the outer keeps its labels."""
    alike: dict[object, dict[int, Axis]] = defaultdict(dict)
    for index, plot in enumerate(plots):
        axis = _axis(plot.panels[0], letter) if plot.panels else Axis()
        if axis.range is not None and axis.range[0] < axis.range[1]:
            alike[axis.title, axis.scale, axis.linear_below, axis.ticks and axis.ticks.labels][index] = axis
    shared = list(plots)
    for axes in [each for each in alike.values() if len(each) > 1]:
        ends = [end for axis in axes.values() for end in axis.range or ()]
        lone = [slots[index] for index in axes if plots[index].is_single_panel]
        for index, axis in axes.items():
            row, columns = slots[index]
            is_left = any(other.row == row and other.columns.stop == columns.start for other in lone)
            is_inner = slots[index] in lone and (is_left if letter == "y" else Slot(row + 1, columns) in lone)
            widened = replace(axis, range=(min(ends), max(ends)))
            widened = widened.unlabelled() if is_inner else widened
            shared[index] = plots[index].map_panels(partial(_with_range, letter, axis, widened))
    return shared


def _with_range(letter: _Letter, first: Axis, widened: Axis, panel: Panel) -> Panel:
    """For the plot's `first` axis, and those of its further panels that repeat it."""
    axis = _axis(panel, letter)
    if axis == first.unlabelled():
        return _with_axis(panel, letter, widened.unlabelled())
    return _with_axis(panel, letter, widened) if axis == first else panel


def _with_one_colour_bar_a_row(plots: list[Plot], slots: Sequence[Slot]) -> list[Plot]:
    """Only each row's last plot keeps its colour bar, if all have the same scale."""
    if len({_colour_bar_scale(plot) for plot in plots}) > 1:
        return plots
    last = {slot.row: index for index, slot in enumerate(slots)}.values()
    return [
        plot if index in last else plot.map_marks(_without_colour_bar) for index, plot in enumerate(plots)
    ]


def _colour_bar_scale(plot: Plot) -> ColourScale | None:
    return next((mark.scale for mark in plot.marks if isinstance(mark, HeatMap) and mark.colour_bar), None)


def _without_colour_bar(mark: Mark) -> Mark:
    return replace(mark, colour_bar=None) if isinstance(mark, HeatMap) else mark
