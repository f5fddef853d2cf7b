"""A Plotly figure's axes as cells of a grid, so that Matplotlib can make room for their labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..plots.style import Figure, Trace

_CLOSE = 0.055


@dataclass
class Cell:
    x: dict[str, Any]
    y: dict[str, Any]
    traces: list[Trace] = field(default_factory=list)
    backdrop: list[Trace] = field(default_factory=list)  # from 0 to 1 upwards
    shapes: list[dict[str, Any]] = field(default_factory=list)
    notes: list[dict[str, Any]] = field(default_factory=list)
    heading: str = ""
    rows: slice = field(default_factory=lambda: slice(0, 1))
    columns: slice = field(default_factory=lambda: slice(0, 1))

    @property
    def box(self) -> tuple[float, float, float, float]:
        left, right = self.x.get("domain", (0, 1))
        bottom, top = self.y.get("domain", (0, 1))
        return left, right, bottom, top


@dataclass
class CellGrid:
    cells: list[Cell]
    widths: list[float]
    heights: list[float]


def grid_of(figure: Figure) -> CellGrid:
    layout = figure["layout"]
    cells = {}
    for key in [key for key in layout if key.startswith("yaxis")]:
        suffix = key.removeprefix("yaxis")
        cells[f"y{suffix}"] = Cell(dict(layout.get(f"xaxis{suffix}") or layout["xaxis"]), dict(layout[key]))
    for trace in figure["data"]:
        cells[trace.get("yaxis", "y")].traces.append(trace)
    for shape in layout.get("shapes", ()):
        if shape.get("xref") != "paper":
            cells["y" + shape.get("xref", "x")[1:]].shapes.append(shape)
    # Panels stacked on one x axis lie over the pad's own axes, whose traces then go behind each.
    if stacked := [cell for name, cell in cells.items() if f"xaxis{name[1:]}" not in layout]:
        behind = cells.pop("y").traces
        for cell in stacked:
            cell.backdrop = behind
            cell.x |= {} if cell is stacked[-1] else {"title": {"text": ""}, "showticklabels": False}
    listed = list(cells.values())
    for note in layout.get("annotations", ()):
        _attach(note, listed)
    widths, columns = _tracks([cell.box[:2] for cell in listed])
    heights, rows = _tracks([(-cell.box[3], -cell.box[2]) for cell in listed])
    for cell, across, down in zip(listed, columns, rows, strict=True):
        cell.columns = across
        cell.rows = down
    return CellGrid(listed, widths, heights)


def _attach(note: dict[str, Any], cells: list[Cell]) -> None:
    if note["xref"] != "paper" or note["yref"] != "paper" or note["y"] == 0:
        cells[0].notes.append(note)
        return
    side = int(note["xanchor"] == "right")
    min(cells, key=lambda c: abs(c.box[side] - note["x"]) + abs(c.box[3] - note["y"])).heading = note["text"]


def _tracks(spans: list[tuple[float, float]]) -> tuple[list[float], list[slice]]:
    """The sizes of the grid's rows or columns, and which of them each span covers."""
    starts: list[float] = []
    for start, _ in sorted(spans):
        starts += [start] * (not starts or start - starts[-1] > _CLOSE)
    covered = [
        slice(int(np.searchsorted(starts, start, "right")) - 1, int(np.searchsorted(starts, end - 1e-6)))
        for start, end in spans
    ]
    ends = [
        min(e for (_, e), own in zip(spans, covered, strict=True) if own.stop > i >= own.start)
        for i in range(len(starts))
    ]
    return [end - start for start, end in zip(starts, ends, strict=True)], covered
