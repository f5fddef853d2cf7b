"""A plot as a Plotly figure of plain dicts, and its JSON. `go.Figure` objects would cost more than a frame.

`assets/pad/` relies on four things: the first panel has `xaxis` and `yaxis` and its traces name neither,
`layout.meta.sides` says that the others may be left out but for the `marginals`, `layout.meta.linearBelow`
has the first panel's breaks, and `layout.annotations` is always there.
"""

import html
import json
import math
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, assert_never

import numpy as np

from ..description import Axis, Extent, LegendPlace, Panel, Plot
from ..marks import (
    Arrow,
    Bars,
    ColourByValue,
    ColourScale,
    Curve,
    Filled,
    GraphEdge,
    Hatching,
    Heading,
    HeatMap,
    Label,
    Mark,
    Marker,
    Points,
    ShadedSpan,
    Symbol,
    Ticks,
    VerticalLine,
    Words,
)
from ..style import Palette, tint
from .broken_axes import unbroken
from .ticks import with_clean_ticks

_PAGE_FONT = '"Source Sans", "Source Sans Pro", sans-serif'
PlotlyDict: TypeAlias = dict[str, Any]
Markup: TypeAlias = Callable[[str], str]  # from plain text to what Plotly may read as HTML
_SYMBOLS: dict[Symbol, str] = {
    "circle": "circle",
    "open circle": "circle-open",
    "square": "square",
    "diamond": "diamond",
    "open diamond": "diamond-open",
    "triangle": "triangle-up",
    "triangle down": "triangle-down",
    "cross": "x",
    "thin cross": "x-thin",
    "thin plus": "cross-thin",
    "thin dash": "line-ew",
}
_PATTERNS: dict[Hatching, str] = {"none": "", "stripes": "/", "dots": "."}
_COLOUR_BAR_GAP = 0.008


def escaped(text: str) -> str:
    """Text as HTML, since Plotly would read some of a user's words as markup."""
    return html.escape(text, quote=False)


def to_plotly(
    plot: Plot, *, zoomable: bool = False, font: str = _PAGE_FONT, markup: Markup = escaped
) -> PlotlyDict:
    """Plotly's `data` and `layout`. They hold NumPy arrays, which `encode` can write.

    Args:
        zoomable: Whether the reader may change the axes' ranges.
        font: A CSS font family.
        markup: Turns each plain text into Plotly's HTML, and so has to escape it.
    """
    breaks = [axis.linear_below for panel in plot.panels[:1] for axis in (panel.x, panel.y)]
    plot = plot.map_panels(unbroken).map_panels(with_clean_ticks)
    panels = plot.all_panels
    traces = []
    for index, mark in plot.marks_with_panels():
        found = _trace(mark, panels[index], plot.palette, markup)
        if index > 0:
            found["xaxis"], found["yaxis"] = _axis_names(plot, index)
        if panels[index].own_legend is not None:
            found["legend"] = f"legend{index + 1}"
        traces.append(found)
    layout = _frame(plot, font, markup)
    if any(breaks):
        layout["meta"] = layout.get("meta", {}) | {"linearBelow": breaks}
    for index, panel in enumerate(panels):
        for name, axis in _axes(plot, index, panel, markup):
            layout[name] = axis | {"fixedrange": not zoomable}
        x, y = _axis_names(plot, index)
        layout["shapes"] += _shapes(panel, x, y)
        layout["annotations"] += _annotations(panel, x, y, markup)
        if panel.own_legend is not None:
            layout[f"legend{index + 1}"] = _legend(panel.own_legend)
    return {"data": traces, "layout": layout}


def _frame(plot: Plot, font: str, markup: Markup) -> PlotlyDict:
    margins = plot.margins
    layout: PlotlyDict = {
        "template": {"layout": {}},  # importing Streamlit changes Plotly's default
        "font": {"family": font, "size": 15, "color": plot.palette.ink},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {
            "l": margins.left,
            "r": margins.right,
            "t": margins.top,
            "b": margins.bottom,
            "autoexpand": margins.grow,
        },
        "showlegend": plot.legend is not None,
        "shapes": [_divider(height, plot.palette) for height in plot.dividers],
        "annotations": [],
    }
    if plot.legend is not None:
        layout["legend"] = _legend(plot.legend)
    if plot.sides is not None:
        layout["meta"] = {
            "sides": True,
            "marginals": [
                [len(plot.panels) + index + 1, markup(title)]
                for index, title in plot.marginals.items()
                if plot.sides
            ],
        }
    return layout


def _legend(place: LegendPlace) -> PlotlyDict:
    return {
        "orientation": "h" if place.horizontal else "v",
        "x": place.x,
        "y": place.y,
        "yref": "container" if place.y_includes_margins else "paper",
        "yanchor": place.anchor_y,
        "font": {"size": place.size},
    }


def _axis_names(plot: Plot, index: int) -> tuple[str, str]:
    if index == 0:
        return "x", "y"
    return "x" if plot.stacked else f"x{index + 1}", f"y{index + 1}"


def _axes(plot: Plot, index: int, panel: Panel, markup: Markup) -> Iterator[tuple[str, PlotlyDict]]:
    x, y = _axis_names(plot, index)
    extent = panel.extent
    if index == 0 or not plot.stacked:
        across = {"domain": [extent.left, extent.right], "anchor": y}
        yield x.replace("x", "xaxis"), _axis(panel.x, plot.palette, markup) | across
    up = {"domain": [extent.bottom, extent.top], "anchor": x}
    yield y.replace("y", "yaxis"), _axis(panel.y, plot.palette, markup) | up


def _axis(axis: Axis, palette: Palette, markup: Markup) -> PlotlyDict:
    faint = tint(palette.ink, 0.35)
    found: PlotlyDict = {
        "title": {"text": markup(axis.title), "standoff": 8},
        "type": axis.scale,
        "visible": axis.visible,
        "showline": True,
        "mirror": axis.opposite_line,
        "linecolor": faint,
        "showgrid": axis.grid,
        "gridcolor": palette.grid,
        "zeroline": axis.zero_line is not None,
        "ticks": "outside" if axis.tick_marks else "",
        "ticklen": 4,
        "tickcolor": faint,
        "showticklabels": axis.tick_labels,
        "exponentformat": axis.exponents,
    }
    if axis.small_title:
        found["title"]["font"] = {"size": 12}
    found |= _given(zerolinecolor=axis.zero_line, nticks=axis.most_ticks, tickangle=axis.tick_angle)
    found |= _tick_keys(axis.ticks, markup)
    if axis.range is None:
        found["autorange"] = True
    else:
        found["range"] = [_position(axis, end) for end in axis.range]
    if axis.from_zero:
        found["rangemode"] = "tozero"
    if axis.whole_ticks:
        found["dtick"] = 1
    if axis.tick_size is not None:
        found["tickfont"] = {"size": axis.tick_size}
    return found


def _position(axis: Axis, value: float) -> float:
    """On a log axis Plotly takes ranges and the places of words, though nothing else, as logarithms."""
    return math.log10(value) if axis.scale == "log" else value


def _divider(height: float, palette: Palette) -> PlotlyDict:
    ends = {"xref": "paper", "yref": "paper", "x0": 0, "x1": 1, "y0": height, "y1": height}
    return {"type": "line", "line": {"color": tint(palette.ink, 0.25), "width": 1}, **ends}


def _shapes(panel: Panel, x: str, y: str) -> Iterator[PlotlyDict]:
    for shape in panel.shapes:
        if isinstance(shape, GraphEdge):  # Plotly's arrows are annotations
            continue
        line = {"color": shape.colour, "width": 1, "dash": shape.dash}
        found = {"xref": x, "yref": f"{y} domain", "y0": 0, "y1": 1, "line": line}
        match shape:
            case VerticalLine():
                yield found | {"type": "line", "x0": shape.x, "x1": shape.x}
            case ShadedSpan():
                ends = {"x0": shape.left, "x1": shape.right}
                yield found | ends | {"type": "rect", "fillcolor": shape.fill, "layer": "below"}


def _annotations(panel: Panel, x: str, y: str, markup: Markup) -> Iterator[PlotlyDict]:
    if panel.heading is not None:
        yield _label(_heading_as_label(panel.heading, panel.extent), panel, x, y, markup)
    for shape in panel.shapes:
        if isinstance(shape, GraphEdge):
            tail = {"ax": shape.start[0], "ay": shape.start[1], "axref": x, "ayref": y}
            head = {"x": shape.end[0], "y": shape.end[1], "xref": x, "yref": y}
            look = {"showarrow": True, "arrowhead": 2, "arrowcolor": shape.colour, "arrowwidth": 1.5}
            yield {"text": "", "xanchor": "left", "yanchor": "bottom", **tail, **head, **look}
    for label in panel.labels:
        yield _label(label, panel, x, y, markup)


def _heading_as_label(heading: Heading, extent: Extent) -> Label:
    corner = extent.left if heading.corner == "left" else extent.right
    return Label(
        heading.words,
        corner + heading.offset[0],
        extent.top + heading.offset[1],
        x_is_share=True,
        y_is_share=True,
        anchor_x=heading.corner,
        anchor_y="top" if heading.inside else "bottom",
        shift=(4, 0) if heading.inside else (0, 0),
        background=heading.background,
    )


def _label(label: Label, panel: Panel, x: str, y: str, markup: Markup) -> PlotlyDict:
    return _given(
        text=_words(label.words, markup),
        showarrow=False,
        x=label.x if label.x_is_share else _position(panel.x, label.x),
        y=label.y if label.y_is_share else _position(panel.y, label.y),
        xref="paper" if label.x_is_share else x,
        yref="paper" if label.y_is_share else y,
        xanchor=label.anchor_x,
        yanchor=label.anchor_y,
        xshift=label.shift[0],
        yshift=label.shift[1],
        align="left",
        font=_given(size=label.size, color=label.colour),
        bgcolor=label.background,
        bordercolor=label.border,
        borderpad=label.padding,
    )


def _words(words: Words, markup: Markup) -> str:
    text = markup(words.plain)
    if words.bold:
        text = f"<b>{markup(words.bold)}</b>{text}"
    if words.second_line:
        text += f"<br>{markup(words.second_line)}"
    return text


def _trace(mark: Mark, panel: Panel, palette: Palette, markup: Markup) -> PlotlyDict:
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


def _given(**values: Any) -> PlotlyDict:
    """The keywords that are not None, so that Plotly uses its defaults for the others."""
    return {key: value for key, value in values.items() if value is not None}


def _tick_keys(ticks: Ticks | None, markup: Markup) -> PlotlyDict:
    if ticks is None:
        return {}
    return {"tickmode": "array", "tickvals": list(ticks.values), "ticktext": list(map(markup, ticks.labels))}


def _line(mark: Curve | Filled | Arrow, dash: str) -> PlotlyDict:
    line = {"color": mark.colour, "width": mark.width, "dash": dash}
    return {"type": "scatter", "mode": "lines", "x": mark.x, "y": mark.y, "line": line, "hoverinfo": "skip"}


def _curve(curve: Curve) -> PlotlyDict:
    found = _line(curve, curve.dash)
    if curve.marker is not None:
        found |= {"mode": "lines+markers", "marker": _marker(curve.marker), "cliponaxis": False}
    return found


def _filled(area: Filled) -> PlotlyDict:
    return _line(area, area.dash) | {"fill": "tozeroy" if area.on_zero else "toself", "fillcolor": area.fill}


def _arrow(arrow: Arrow) -> PlotlyDict:
    ends = {"size": [11, 15], "symbol": ["circle", "arrow"], "angleref": "previous", "color": arrow.colour}
    return _line(arrow, "solid") | {"mode": "lines+markers", "marker": ends}


def _points(points: Points) -> PlotlyDict:
    marker = _marker(points.marker)
    found: PlotlyDict = {"type": "scatter", "mode": "markers", "x": points.x, "y": points.y, "marker": marker}
    found["cliponaxis"] = points.live  # so that a point at an axis's end is whole
    if points.error_bars is not None:
        below, above = points.error_bars
        found["error_y"] = {"array": above, "arrayminus": below, "width": 0, "color": marker["color"]}
    return found


def _marker(marker: Marker) -> PlotlyDict:
    found: PlotlyDict = {"size": marker.size}
    if isinstance(marker.colour, ColourByValue):
        scale = marker.colour.scale
        found |= _given(color=marker.colour.values, colorscale=stops(scale), cmin=scale.low, cmax=scale.high)
    else:
        found["color"] = marker.colour
    if isinstance(marker.symbol, tuple):
        found["symbol"] = [_SYMBOLS[symbol] for symbol in marker.symbol]
    else:
        found["symbol"] = _SYMBOLS[marker.symbol]
    if marker.outline_width is not None:
        found["line"] = _given(color=marker.outline_colour, width=marker.outline_width)
    return found


def stops(scale: ColourScale) -> list[list[Any]]:
    """The scale as Plotly's `colorscale`: pairs of a position from 0 to 1 and a colour."""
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
    found |= _given(x=heat.x, y=heat.y, zmin=heat.scale.low, zmax=heat.scale.high)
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
    return found | {"colorbar": bar | _tick_keys(heat.colour_bar.ticks, markup)}


def encode(value: Any) -> str:
    """JSON, with arrays in Plotly's binary form, which can hold the NaN that separates curves."""
    return json.dumps(value, default=_typed_array, allow_nan=False)


def _typed_array(array: Any) -> dict[str, str]:
    with np.errstate(all="ignore"):
        numbers = np.ascontiguousarray(array, dtype="<f8")
        finite = numbers[np.isfinite(numbers)]
        # Half the bytes, unless the values differ only in late digits.
        short = finite.size > 256 and np.abs(finite.astype("f4") - finite).max() <= 1e-6 * np.ptp(finite)
    dtype = "f4" if short else "f8"
    content = b64encode(numbers.astype(f"<{dtype}").tobytes()).decode()
    return {"dtype": dtype, "bdata": content, "shape": ",".join(map(str, array.shape))}
