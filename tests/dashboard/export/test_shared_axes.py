"""Figures of several panels."""

import re
from itertools import combinations

import pytest

import priorpad
from priorpad.dashboard.export.caption import caption
from priorpad.dashboard.export.crowding import shown_ticks
from priorpad.dashboard.export.files import numbers_csv
from priorpad.dashboard.export.images import laid_out
from priorpad.dashboard.export.layout import PageSize, with_shared_axes
from priorpad.dashboard.export.panels import figure_panels
from priorpad.dashboard.plots.description import Axis, Panel
from priorpad.dashboard.plots.renderers.ticks import with_clean_ticks
from priorpad.dashboard.session.figure_draft import Draft, Pin, Style
from tests.scenes import line

AGE = [{"name": "age", "range": [0, 1]}]


def shared(draft):
    panels = figure_panels(draft, [priorpad.run(pin.scene) for pin in draft.panels])
    return with_shared_axes(panels, PageSize.of(draft.style, [panel.plot for panel in panels]).slots), panels


def test_axes_of_one_name_are_shared_in_a_mixed_figure():
    outputs = [
        {"name": "y", "range": [0, 10]},
        {"name": "y", "range": [-5, 5]},
        {"name": "z", "range": [0, 1]},
    ]
    plots, panels = shared(
        Draft(pins=tuple(Pin(priorpad.load(line(output=each)), "wide") for each in outputs))
    )
    left, middle, right = (each.panels[0].y for each in plots)
    assert left.range == middle.range == (-5, 10) and right.range == (0, 1)
    assert left.tick_labels and right.tick_labels and not middle.tick_labels
    assert re.match(r"\(a\) wide\. Prior of y against x\. \(b\) .* all panels\. No beliefs", caption(panels))


def test_a_label_stays_with_its_panel_and_goes_to_others_with_that_axis_and_none_of_their_own():
    pins = [Pin(priorpad.load(scene)) for scene in (line(inputs=AGE), line(), line(), line())]
    pins[1], pins[3] = pins[1].labelled(x_label="dose"), pins[3].labelled(x_label="time")
    plots, _ = shared(Draft(Style(columns=4), tuple(pins)))
    assert [each.panels[0].x.title for each in plots] == ["age", "dose", "dose", "time"]


@pytest.mark.parametrize(
    ("axis", "labels"),
    [
        (Axis("", (0.07, 120), "log"), "0.1|0.3|1|3|10|30|100"),
        (Axis("", (1e-9, 1e-4), "log"), "10⁻⁹|10⁻⁸|10⁻⁷|10⁻⁶|10⁻⁵|10⁻⁴"),
        (Axis("", (7.55, 7.95), "log"), "7.6|7.7|7.8|7.9"),
        (Axis("", (1999.3, 2002.9), is_date=True), "2000|2001|2002"),
        (Axis("", (2020.05, 2020.36), is_date=True), "Feb 2020|Mar 2020|Apr 2020|May 2020"),
        (Axis("", (2020.001, 2020.0105), is_date=True), "2 Jan 2020|3 Jan 2020|4 Jan 2020"),
    ],
)
def test_log_axes_and_dates_have_clean_ticks(axis, labels):
    assert "|".join(with_clean_ticks(Panel(axis, axis)).x.ticks.labels) == labels


@pytest.mark.long
def test_three_unlike_views_make_a_figure_for_a_column_or_a_page():
    results = [priorpad.run(name) for name in ("cars", "emax", "bills")]
    pins = tuple(
        Pin(result.scene.model_copy(update={"view": priorpad.load(line(view={"plot": "main"})).view}))
        for result in results
    )
    panels = figure_panels(Draft(pins=pins), results)
    assert not re.search(r"\d\.\d*(9{9}|0{9}\d)", caption(panels) + numbers_csv(panels))
    for preset in ("column", "page"):
        with laid_out(panels, Style(preset=preset)) as figure:
            figure.draw_without_rendering()
            [legend] = figure.legends
            names = [text.get_text() for text in legend.texts]
            assert len(set(names)) == len(names) <= 10
            sizes = [axes.get_window_extent().size * 25.4 / figure.dpi for axes in figure.axes]
            assert min(min(size) for size in sizes) > 8 and sum(min(size) > 34 for size in sizes) == 3
            assert figure.get_figheight() * 25.4 < 230
            texts = list(legend.texts)
            for axes in figure.axes:
                texts += [*axes.texts, axes._left_title, axes.xaxis.label, axes.yaxis.label]
                texts += [*shown_ticks(axes.xaxis), *shown_ticks(axes.yaxis)]
            boxes = {text: text.get_window_extent().padded(-1) for text in texts if text.get_text()}
            assert [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])] == []
