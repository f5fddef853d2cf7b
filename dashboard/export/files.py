"""A figure's files: an image or a zoomable HTML page, which carry its scene, and the plotted numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import Any

import numpy as np
from markupsafe import Markup

from priorpad.core.errors import InputError, quote
from priorpad.core.loading.files import stamp
from priorpad.core.tables import csv_text

from ..plots.description import Axis, LegendPlace, Panel, Plot
from ..plots.marks import ColourByValue, HeatMap, Mark, Points
from ..plots.renderers.mathematics import for_plotly
from ..plots.renderers.plotly_figure import escaped, to_plotly
from ..session.figure_draft import Draft, Style
from .caption import caption
from .carried import carried_draft
from .images import image_file
from .layout import PageSize, Slot, grid_of, with_shared_axes
from .offline_html import render_page
from .panels import FigurePanel

KINDS = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png", "html": "text/html"}
_FAMILIES = {"sans": "Arial, sans-serif", "serif": "Times New Roman, serif", "mono": "monospace"}
_LEGEND_BELOW = LegendPlace(y=0, y_includes_margins=True, size=15)
_LEGEND_RIGHT = LegendPlace(1.1, 1, "top", horizontal=False, size=15)
_COLUMNS = ("panel", "axes", "layer", "piece", "x", "y", "value")


def kind_of(path: Path) -> str:
    """The key of `KINDS` that the path's suffix names. Any other raises InputError."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in KINDS:
        raise InputError(f"{quote(path.name)} must end in .svg, .pdf, .png or .html.")
    return kind


def figure_file(draft: Draft, panels: Sequence[FigurePanel], kind: str) -> tuple[bytes, list[str]]:
    """The figure as a file.

    Args:
        kind: A key of `KINDS`.

    Returns:
        The content, and notes for the author. The last note says what the file carries.
    """
    carried, sentence = carried_draft(draft, panels)
    word = stamp(carried.to_dict()) if carried else ""
    if kind == "html":
        return _html_page(panels, draft.style, word), [sentence]
    content, notes = image_file(panels, draft.style, kind, word)
    return content, [*notes, sentence]


def _html_page(panels: Sequence[FigurePanel], style: Style, stamp: str) -> bytes:
    """A page that fills the reader's window, whatever the style's sizes. `stamp` is the packed scene."""
    if all(panel.plot.is_single_panel for panel in panels):
        columns = PageSize.of(style, [panel.plot for panel in panels]).columns
    else:  # a plot of several panels needs a row of its own
        columns = 1
    slots = [
        Slot(index // columns, range(index % columns, index % columns + 1)) for index in range(len(panels))
    ]
    font = _FAMILIES[style.font]
    figures = [
        to_plotly(_for_reader(plot, style), zoomable=True, font=font, markup=_typeset)
        for plot in with_shared_axes(panels, slots)
    ]
    headings = [Markup(_typeset(panel.heading)) for panel in panels]
    page = render_page(
        "figure",
        style.title or "Figure",
        stamp=stamp,
        font=font,
        heading=Markup(_typeset(style.title or "")),
        columns=columns,
        panels=zip(headings, figures, strict=True),
        caption=Markup(_typeset(caption(panels))),
    )
    return page.encode()


def _for_reader(plot: Plot, style: Style) -> Plot:
    legend = plot.legend
    if legend is None or style.legend == "none":
        legend = None
    elif style.legend == "right":
        legend = _LEGEND_RIGHT
    elif plot.is_single_panel:
        legend = _LEGEND_BELOW
    return replace(plot, legend=legend, margins=replace(plot.margins, grow=True))


def _typeset(text: str) -> str:
    return for_plotly(escaped(text))


def numbers_csv(panels: Sequence[FigurePanel]) -> str:
    """The plotted numbers as CSV: a row for each point of each curve, marker, bar or map."""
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
    """The value, or on an axis of categories its label."""
    if axis.counts_categories and axis.ticks is not None and value in axis.ticks.values:
        return axis.ticks.labels[int(value)]
    return float(f"{value:.13g}") if isinstance(value, float) else value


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
