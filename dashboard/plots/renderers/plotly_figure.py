"""A plot as Plotly's figure, in plain dicts: building `go.Figure` objects would cost more than a frame.

`assets/pad/` relies on four things: the first panel has `xaxis` and `yaxis` and its traces name neither,
`layout.meta.sides` says that the others may be left out, `layout.meta.linearBelow` has the first panel's
breaks, and `layout.annotations` is always there.
"""

import html
import math
from collections.abc import Iterator

from ..description import Axis, Extent, LegendPlace, Panel, Plot
from ..marks import GraphEdge, Heading, Label, ShadedSpan, VerticalLine, Words
from ..style import Palette, tint
from .broken_axes import unbroken
from .plotly_marks import Markup, PlotlyDict, given, tick_keys, trace

_PAGE_FONT = '"Source Sans", "Source Sans Pro", sans-serif'


def escaped(text: str) -> str:
    """Plotly would read some of a user's words as markup."""
    return html.escape(text, quote=False)


def to_plotly(
    plot: Plot, *, zoomable: bool = False, font: str = _PAGE_FONT, markup: Markup = escaped
) -> PlotlyDict:
    """Plotly's `data` and `layout`. They hold NumPy arrays, which `plotly_json.encode` can write.

    Args:
        zoomable: Whether the reader may change the axes' ranges.
        font: A CSS font family.
        markup: Turns each plain text into Plotly's HTML, and so has to escape it.
    """
    breaks = [axis.linear_below for panel in plot.panels[:1] for axis in (panel.x, panel.y)]
    plot = plot.map_panels(unbroken)
    panels = plot.all_panels
    traces = []
    for index, mark in plot.marks_with_panels():
        found = trace(mark, panels[index], plot.palette, markup)
        if index > 0:
            found["xaxis"], found["yaxis"] = _axis_names(plot, index)
        if panels[index].own_legend is not None:
            found["legend"] = f"legend{index + 1}"
        traces.append(found)
    layout = _frame(plot, font)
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


def _frame(plot: Plot, font: str) -> PlotlyDict:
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
        layout["meta"] = {"sides": True}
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
    found |= given(zerolinecolor=axis.zero_line, nticks=axis.most_ticks, tickangle=axis.tick_angle)
    found |= tick_keys(axis.ticks, markup)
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
    return given(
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
        font=given(size=label.size, color=label.colour),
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
