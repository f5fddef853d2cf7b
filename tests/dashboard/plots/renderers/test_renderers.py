"""Plotly and Matplotlib each draw all that a description can hold."""

import json
from dataclasses import replace
from typing import get_args

import numpy as np
import plotly.graph_objects as go
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from priorpad.dashboard.plots.axes import category_axis
from priorpad.dashboard.plots.description import Axis, Extent, Panel, Plot
from priorpad.dashboard.plots.marks import (
    Arrow,
    Bars,
    ColourScale,
    Curve,
    Dash,
    Filled,
    GraphEdge,
    Hatching,
    Heading,
    HeatMap,
    Label,
    Mark,
    Marker,
    PanelShape,
    Points,
    ShadedSpan,
    Symbol,
    VerticalLine,
    Words,
    band_outline,
)
from priorpad.dashboard.plots.renderers.matplotlib_panel import draw_panel
from priorpad.dashboard.plots.renderers.plotly_figure import encode, to_plotly
from priorpad.dashboard.plots.style import LIGHT

RED = "#ff0000"
X = np.array([1.0, 3.0])
Y = np.array([1.0, 2.0])
EMPTY = Panel(Axis(range=(0, 4)), Axis(range=(0, 4)))
# Each with the type of its Plotly trace, and a place that it covers.
MARKS = {
    Curve: (Curve(X, Y, RED, 5), "scatter", (2, 1.5)),
    Filled: (Filled(*band_outline(X, Y, Y + 1), RED, RED), "scatter", (2, 2)),
    Points: (Points(X, Y, Marker(RED, 12)), "scatter", (3, 2)),
    Arrow: (Arrow(X, Y, RED, 5), "scatter", (2, 1.5)),
    Bars: (Bars([3], [1], RED, horizontal=True), "bar", (2.5, 1.2)),
    HeatMap: (
        HeatMap(np.array([[0, 1], [0, 0]]), ColourScale(("#ffffff", RED)), X, Y),
        "heatmap",
        (3.5, 0.8),
    ),
}
SHAPES = {
    ShadedSpan: ShadedSpan(1, 3, RED, RED),
    VerticalLine: VerticalLine(2, RED, "solid"),
    GraphEdge: GraphEdge((1, 2), (3, 2), RED),
}


def in_plotly(panel):
    """`go.Figure` refuses any key or value that Plotly does not know."""
    return go.Figure(to_plotly(Plot(LIGHT, [panel])))


def in_matplotlib(panel):
    canvas = FigureCanvasAgg(Figure((3, 3), dpi=100))
    axes = canvas.figure.add_subplot()
    draw_panel(axes, panel, 2, (40, 40))
    canvas.draw()
    return axes, np.asarray(canvas.buffer_rgba())


def is_red(panel, place):
    axes, pixels = in_matplotlib(panel)
    column, row = axes.transData.transform(place).astype(int)
    return pixels[-1 - row, column, :3].tolist() == pytest.approx([255, 0, 0], abs=40)


@pytest.mark.parametrize("kind", get_args(Mark))
def test_both_draw_every_kind_of_mark(kind):
    mark, trace_type, covered = MARKS[kind]
    panel = replace(EMPTY, marks=[mark])
    [trace] = in_plotly(panel).data
    assert trace.type == trace_type and RED in trace.to_json()
    assert (list(trace.x), list(trace.y)) == (list(mark.x), list(mark.y))
    assert is_red(panel, covered) and not is_red(panel, (0.5, 3.5))


@pytest.mark.parametrize("kind", get_args(PanelShape))
def test_both_draw_every_kind_of_shape(kind):
    panel = replace(EMPTY, shapes=[SHAPES[kind]])
    layout = in_plotly(panel).layout
    [drawn] = [*layout.shapes, *layout.annotations]
    assert RED in drawn.to_json()
    assert is_red(panel, (2, 2)) and not is_red(panel, (0.5, 3.5))


@pytest.mark.parametrize(
    "marks",
    [
        [Curve(X, Y, RED, 2, dash) for dash in get_args(Dash)],
        [Points(X, Y, Marker(RED, 12, symbol)) for symbol in get_args(Symbol)],
        [Bars([3], [1], RED, hatching, horizontal=True) for hatching in get_args(Hatching)],
    ],
)
def test_both_tell_all_dashes_symbols_and_hatchings_apart(marks):
    panels = [replace(EMPTY, marks=[mark]) for mark in marks]
    assert len({in_plotly(panel).data[0].to_json() for panel in panels}) == len(marks)
    assert len({in_matplotlib(panel)[1].tobytes() for panel in panels}) == len(marks)


def test_ranges_and_labels_on_a_log_axis_are_given_in_the_users_units():
    panel = Panel(Axis(range=(10, 1_000), scale="log"), EMPTY.y, labels=[Label(Words("here"), 100, 2)])
    layout = in_plotly(panel).layout
    assert layout.xaxis.range == (1, 3) and layout.annotations[0].x == 2
    axes, _ = in_matplotlib(panel)
    assert axes.get_xlim() == (10, 1_000) and axes.texts[0].xy == (100, 2)


def test_words_are_plain_text_to_both():
    text = "<b>a</b> & b"
    words = Words(text, bold=text, second_line=text)
    marks = [Bars([text], [1], RED, labels=(text,), name=text)]
    y_axis = category_axis(text, (0, 4), [text])
    panel = Panel(Axis(text, scale="category"), y_axis, marks, Heading(words), labels=[Label(words, 0, 1)])
    source = encode(to_plotly(Plot(LIGHT, [panel])))
    assert text not in source and source.count("&lt;b&gt;a&lt;/b&gt; &amp; b") == 12
    axes, _ = in_matplotlib(panel)
    assert axes.get_xlabel() == axes.get_yticklabels()[0].get_text() == text
    assert [each.get_text() for each in axes.texts] == [text, f"{text}{text}\n{text}"]


def test_the_pad_finds_the_draws_and_the_side_panels():
    draws = Curve(X, Y, RED, 1, role="prior draws", live=True, opacity=0.3)
    main = replace(EMPTY, marks=[replace(draws, live=False, foreground=True)], extent=Extent(right=0.5))
    side = replace(EMPTY, marks=[draws], extent=Extent(left=0.6))
    figure = json.loads(encode(to_plotly(Plot(LIGHT, [main], sides=[side]))))
    beside, in_front = figure["data"]
    assert [beside[key] for key in ("live", "meta", "opacity", "xaxis")] == [True, "prior draws", 0.3, "x2"]
    assert not {"live", "xaxis"} & set(in_front)
    layout = figure["layout"]
    assert layout["meta"] == {"sides": True, "marginals": []} and layout["annotations"] == []
    assert layout["xaxis"]["domain"] == [0, 0.5]
