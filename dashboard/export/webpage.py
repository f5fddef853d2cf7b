"""Panels as an HTML file, in which the reader can zoom."""

from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from ..plots.description import LegendPlace, Plot
from ..plots.renderers.mathematics import for_plotly
from ..plots.renderers.plotly_figure import escaped, to_plotly
from ..session.figure_draft import Style
from .caption import caption
from .figure_panels import FigurePanel
from .offline_html import render_page
from .page_size import PageSize
from .shared_axes import with_shared_axes

_FAMILIES = {"sans": "Arial, sans-serif", "serif": "Times New Roman, serif", "mono": "monospace"}
_LEGEND_BELOW = LegendPlace(y=0, y_includes_margins=True, size=15)
_LEGEND_RIGHT = LegendPlace(1.1, 1, "top", horizontal=False, size=15)


def webpage(panels: Sequence[FigurePanel], style: Style, stamp: str) -> bytes:
    """It fills the reader's window, so the style's sizes do not apply. `stamp` is the packed scene."""
    if all(panel.plot.is_single_panel for panel in panels):
        columns = PageSize.of(style, len(panels)).columns
    else:  # a plot of several panels needs a row of its own
        columns = 1
    font = _FAMILIES[style.font]
    figures = [
        to_plotly(_for_reader(plot, style), zoomable=True, font=font, markup=_typeset)
        for plot in with_shared_axes(panels, style, columns)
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
