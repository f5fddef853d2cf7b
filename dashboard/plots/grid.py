"""Several panels as one plot, in rows and columns."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from .description import Extent, LegendPlace, Margins, Panel, Plot
from .style import Palette

# Room for the legend, above the first row's headings.
_MARGINS = Margins(top=62)
_LEGEND = LegendPlace(y=1, anchor_y="top", y_includes_margins=True)


def grid_plot(
    panels: Sequence[Panel],
    columns: int,
    palette: Palette,
    gaps: tuple[float, float] = (0.08, 0.2),
    margins: Margins = _MARGINS,
) -> Plot:
    """Fills the grid row by row. A name stands in the legend once, however many panels have it.

    `gaps` lie between columns and between rows, in shares of the plot.
    """
    rows = max(1, ceil(len(panels) / columns))
    gap_x = gaps[0]
    gap_y = min(gaps[1], 0.55 / rows)
    width = (1 + gap_x) / columns - gap_x
    height = (1 + gap_y) / rows - gap_y
    placed = []
    explained: set[str] = set()
    for index, panel in enumerate(panels):
        row, column = divmod(index, columns)
        left = column * (width + gap_x)
        top = 1 - row * (height + gap_y)
        marks = []
        for mark in panel.marks:
            marks.append(replace(mark, in_legend=mark.name not in explained))
            explained.add(mark.name)
        extent = Extent(left, min(1, left + width), max(0, top - height), top)
        placed.append(replace(panel, marks=marks, extent=extent))
    return Plot(palette, placed, legend=_LEGEND, margins=margins)
