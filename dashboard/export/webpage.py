"""Panels as an HTML file, in which the reader can zoom."""

from collections.abc import Sequence
from html import escape
from typing import Any

from ..session.figure_draft import Style
from .caption import caption
from .composing import PageSize, composed, heading_of
from .offline_html import figure_html, page_html
from .text import for_plotly
from .views import Shown

_FAMILIES = {"sans": "Arial, sans-serif", "serif": "Times New Roman, serif", "mono": "monospace"}


def webpage(panels: Sequence[Shown], style: Style, stamp: str) -> bytes:
    """It fills the reader's window, so the style's sizes do not apply."""
    # A plot with side panels needs a row of its own.
    columns = (
        1 if any("yaxis2" in p.figure["layout"] for p in panels) else PageSize.of(style, len(panels)).columns
    )
    cells = []
    for panel, figure in zip(panels, composed(panels, style, columns), strict=True):
        layout = figure["layout"]
        layout |= {key: axis | {"fixedrange": False} for key, axis in layout.items() if key[1:5] == "axis"}
        layout["font"] = layout["font"] | {"family": _FAMILIES[style.font]}
        layout["showlegend"] &= style.legend != "none"
        layout["margin"] = layout["margin"] | {"autoexpand": True}
        if style.legend == "right" or "yaxis2" not in layout:
            beneath = {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
            layout["legend"] = beneath if style.legend == "below" else {"x": 1.1}
        heading = for_plotly(escape(heading_of(panel), quote=False))
        cells.append(f"<div><b>{heading}</b>{figure_html(_typeset(figure))}</div>")
    title = f"<h1>{for_plotly(escape(style.title, quote=False))}</h1>" if style.title else ""
    grid = f'<div class="panels" style="--columns: {columns}">{"".join(cells)}</div>'
    words = for_plotly(escape(caption(panels), quote=False))
    body = f'<main style="font-family: {_FAMILIES[style.font]}">{title}{grid}<p>{words}</p></main>'
    carried = f'<meta name="priorpad" content="{stamp}">' * bool(stamp)
    return page_html(style.title or "Figure", body, carried).encode()


def _typeset(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _typeset(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_typeset(each, key) for each in value]
    return for_plotly(value) if isinstance(value, str) and key in ("text", "name", "ticktext") else value
