"""The plotted numbers as CSV: a row for each point of each curve, marker, bar or map."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import isnan
from typing import Any

import numpy as np

from priorpad.core.tables import csv_text

from ..plots.description import Axis, Panel
from ..plots.marks import ColourByValue, HeatMap, Mark, Points
from .figure_panels import FigurePanel
from .panel_grid import grid_of

_COLUMNS = ("panel", "axes", "layer", "piece", "x", "y", "value")


def numbers_csv(panels: Sequence[FigurePanel]) -> str:
    rows = (
        [panel.letter or "a", number, *row]
        for panel in panels
        for number, cell in enumerate(grid_of(panel.plot).cells, start=1)
        for row in _rows(cell.panel)
    )
    return csv_text(_COLUMNS, rows)


def _rows(panel: Panel) -> Iterator[list[Any]]:
    """Each mark of a layer, and each gap within a mark, begins the layer's next piece."""
    pieces: Counter[str] = Counter()
    for mark in panel.marks:
        layer = mark.layer_name or "other"
        pieces[layer] += 1
        after_gap = False
        for x, y, value in _points(mark):
            if x is None or _is_nan(x) or _is_nan(y):
                after_gap = True
                continue
            if after_gap:
                pieces[layer] += 1
            after_gap = False
            yield [layer, pieces[layer], _as_read(panel.x, x), _as_read(panel.y, y), value]


def _is_nan(value: object) -> bool:
    return isinstance(value, float) and isnan(value)


def _as_read(axis: Axis, value: Any) -> Any:
    """Where an axis counts categories, their names."""
    if axis.counts_categories and axis.ticks is not None and value in axis.ticks.values:
        return axis.ticks.labels[int(value)]
    return value


def _points(mark: Mark) -> Iterator[tuple[Any, Any, Any]]:
    """x, y, and the value that colours the point, if any does."""
    if isinstance(mark, HeatMap):
        grids = (*np.meshgrid(*mark.centres), mark.values)
        shown = np.isfinite(mark.values)
        return zip(*(grid[shown].tolist() for grid in grids), strict=True)
    x = np.asarray(mark.x).tolist()
    y = np.asarray(mark.y).tolist()
    values = [None] * len(x)
    if isinstance(mark, Points) and isinstance(mark.marker.colour, ColourByValue):
        values = mark.marker.colour.values.tolist()
    return zip(x, y, values, strict=True)
