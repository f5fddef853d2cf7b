"""Marks as Plotly's traces."""

from collections.abc import Callable
from typing import Any, TypeAlias, assert_never

from ..description import Panel
from ..marks import (
    Arrow,
    Bars,
    ColourByValue,
    ColourScale,
    Curve,
    Filled,
    Hatching,
    HeatMap,
    Mark,
    Marker,
    Points,
    Symbol,
    Ticks,
)
from ..style import Palette

PlotlyDict: TypeAlias = dict[str, Any]
Markup: TypeAlias = Callable[[str], str]  # from plain text to what Plotly may read as HTML

_SYMBOLS: dict[Symbol, str] = {
    "circle": "circle",
    "open circle": "circle-open",
    "square": "square",
    "diamond": "diamond",
    "open diamond": "diamond-open",
    "triangle": "triangle-up",
    "cross": "x",
    "thin cross": "x-thin",
    "thin plus": "cross-thin",
    "thin dash": "line-ew",
}
_PATTERNS: dict[Hatching, str] = {"none": "", "stripes": "/", "dots": "."}
_COLOUR_BAR_GAP = 0.008


def trace(mark: Mark, panel: Panel, palette: Palette, markup: Markup) -> PlotlyDict:
    """The mark's trace, but for the names of its axes. `live` is no key of Plotly's: the pad reads it."""
    match mark:
        case Curve():
            found = _curve(mark)
        case Filled():
            found = _filled(mark)
        case Points():
            found = _points(mark)
        case Arrow():
            found = _arrow(mark)
        case Bars():
            found = _bars(mark, palette, markup)
        case HeatMap():
            found = _heat_map(mark, panel, markup)
        case _:
            assert_never(mark)
    found["name"] = markup(mark.name)
    found["showlegend"] = mark.has_legend_entry
    found["opacity"] = mark.opacity
    if mark.role:
        found["meta"] = mark.role
    if mark.live:
        found["live"] = True
    return found


def given(**values: Any) -> PlotlyDict:
    """Those that are not None. Plotly chooses the others."""
    return {key: value for key, value in values.items() if value is not None}


def tick_keys(ticks: Ticks | None, markup: Markup) -> PlotlyDict:
    if ticks is None:
        return {}
    return {"tickmode": "array", "tickvals": list(ticks.values), "ticktext": list(map(markup, ticks.labels))}


def _line(mark: Curve | Filled | Arrow, dash: str) -> PlotlyDict:
    line = {"color": mark.colour, "width": mark.width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": mark.x, "y": mark.y, "line": line, "hoverinfo": "skip"}


def _curve(curve: Curve) -> PlotlyDict:
    found = _line(curve, curve.dash)
    if curve.marker is not None:
        found |= {"mode": "lines+markers", "marker": _marker(curve.marker)}
    return found


def _filled(area: Filled) -> PlotlyDict:
    return _line(area, area.dash) | {"fill": "tozeroy" if area.on_zero else "toself", "fillcolor": area.fill}


def _arrow(arrow: Arrow) -> PlotlyDict:
    ends = {"size": [11, 15], "symbol": ["circle", "arrow"], "angleref": "previous", "color": arrow.colour}
    return _line(arrow, "solid") | {"mode": "lines+markers", "marker": ends}


def _points(points: Points) -> PlotlyDict:
    marker = _marker(points.marker)
    found = {"type": "scatter", "mode": "markers", "x": points.x, "y": points.y, "marker": marker}
    if points.error_bars is not None:
        below, above = points.error_bars
        found["error_y"] = {"array": above, "arrayminus": below, "width": 0, "color": marker["color"]}
    return found


def _marker(marker: Marker) -> PlotlyDict:
    found: PlotlyDict = {"size": marker.size}
    if isinstance(marker.colour, ColourByValue):
        scale = marker.colour.scale
        found |= given(color=marker.colour.values, colorscale=stops(scale), cmin=scale.low, cmax=scale.high)
    else:
        found["color"] = marker.colour
    if isinstance(marker.symbol, tuple):
        found["symbol"] = [_SYMBOLS[symbol] for symbol in marker.symbol]
    else:
        found["symbol"] = _SYMBOLS[marker.symbol]
    if marker.outline_width is not None:
        found["line"] = given(color=marker.outline_colour, width=marker.outline_width)
    return found


def stops(scale: ColourScale) -> list[list[Any]]:
    return [[index / (len(scale.colours) - 1), colour] for index, colour in enumerate(scale.colours)]


def _bars(bars: Bars, palette: Palette, markup: Markup) -> PlotlyDict:
    pattern = {
        "shape": _PATTERNS[bars.hatching],
        "solidity": 0.25,
        "fgcolor": palette.paper,
        "fillmode": "overlay",
    }
    x = [markup(each) if isinstance(each, str) else each for each in bars.x]
    found: PlotlyDict = {
        "type": "bar",
        "x": x,
        "y": bars.y,
        "marker": {"color": bars.colour, "pattern": pattern},
    }
    if bars.horizontal:
        found["orientation"] = "h"
    if bars.labels:
        found |= {"text": list(map(markup, bars.labels)), "textposition": "outside", "cliponaxis": False}
    return found


def _heat_map(heat: HeatMap, panel: Panel, markup: Markup) -> PlotlyDict:
    found = {"type": "heatmap", "z": heat.values, "zsmooth": "fast", "colorscale": stops(heat.scale)}
    found |= given(x=heat.x, y=heat.y, zmin=heat.scale.low, zmax=heat.scale.high)
    if not heat.values_on_hover:
        found["hoverinfo"] = "skip"
    if heat.colour_bar is None:
        return found | {"showscale": False}
    bar = {
        "x": panel.extent.right + _COLOUR_BAR_GAP,
        "thickness": 12,
        "xpad": 0,
        "ypad": 0,
        "outlinewidth": 0,
        "exponentformat": "SI",
    }
    return found | {"colorbar": bar | tick_keys(heat.colour_bar.ticks, markup)}
