"""A plot's panels as cells of a grid, so that Matplotlib can make room for their labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..plots.description import Panel, Plot
from ..plots.marks import Mark

_CLOSE = 0.055  # panels whose edges are nearer than this share a row or a column


@dataclass(frozen=True)
class GridCell:
    panel: Panel
    rows: slice
    columns: slice


@dataclass(frozen=True)
class PanelGrid:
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
