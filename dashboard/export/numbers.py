"""The plotted numbers as CSV: a row for each point of each line, marker, bar or map."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from priorpad.core.tables.writing import csv_text

from ..plots.style import Trace
from .cells import grid_of
from .text import unmarked
from .views import Shown, layer_of

_COLUMNS = ("panel", "axes", "layer", "piece", "x", "y", "value")


def numbers_csv(panels: Sequence[Shown]) -> str:
    return csv_text(_COLUMNS, (row for panel in panels for row in _rows(panel)))


def _rows(panel: Shown) -> Iterator[list[Any]]:
    for number, cell in enumerate(grid_of(panel.figure).cells, start=1):
        pieces: dict[str, int] = {}
        for trace in cell.traces:
            layer = layer_of(trace) or "other"
            pieces[layer] = pieces.get(layer, 0) + 1
            gap = False
            for x, y, value in _points(trace):
                if x is None or x != x or y != y:
                    gap = True
                    continue
                pieces[layer] = pieces[layer] + gap
                gap = False
                place = [_tick(cell.x, x), _tick(cell.y, y)]
                yield [panel.letter or "a", number, layer, pieces[layer], *place, value]


def _tick(axis: dict[str, Any], value: Any) -> Any:
    """Where an axis counts categories, their names."""
    counted = axis.get("tickmode") == "array" and value in axis["tickvals"]
    return unmarked(axis["ticktext"][int(value)]) if counted else value


def _points(trace: Trace) -> Iterator[tuple[Any, Any, Any]]:
    if trace["type"] == "heatmap":
        z = np.asarray(trace["z"])
        x, y = np.meshgrid(
            *(trace.get(name, np.arange(n)) for name, n in zip("xy", z.shape[::-1], strict=True))
        )
        yield from zip(*(each[np.isfinite(z)].tolist() for each in (x, y, z)), strict=True)
        return
    shade = trace.get("marker", {}).get("color", "")
    x, y = (np.asarray(trace[name]).tolist() for name in "xy")
    yield from zip(x, y, [None] * len(x) if isinstance(shade, str) else shade.tolist(), strict=True)
