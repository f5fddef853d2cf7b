"""Figures of several panels."""

import re

import priorpad
from priorpad.dashboard.export.caption import caption
from priorpad.dashboard.export.layout import with_shared_axes
from priorpad.dashboard.export.panels import figure_panels
from priorpad.dashboard.session.figure_draft import Draft, Pin, Style
from tests.scenes import line


def test_pinned_views_share_their_axes_and_are_lettered():
    scenes = [priorpad.load(line(output={"name": "y", "range": span})) for span in ([0, 10], [-5, 5])]
    panels = figure_panels(Draft(pins=tuple(map(Pin, scenes, ["wide", None]))), [*map(priorpad.run, scenes)])
    left, right = (each.panels[0].y for each in with_shared_axes(panels, Style(), 2))
    assert left.range == right.range == (-5, 10)
    assert left.tick_labels and not right.tick_labels
    assert re.match(r"\(a\) wide\. \(b\) In all panels: Prior of y against x\.", caption(panels))


def test_a_label_goes_only_to_the_panels_with_that_axis():
    scenes = [
        line(),
        line(inputs=[{"name": "age", "range": [0, 1]}]),
        line(view={"plot": "simulated"}),
        line(),
    ]
    results = [priorpad.run(scene) for scene in scenes]
    draft = Draft(pins=tuple(Pin(result.scene) for result in results)).restyled(x_label="dose")
    titles = [
        each.panels[0].x.title for each in with_shared_axes(figure_panels(draft, results), draft.style, 4)
    ]
    assert (titles[0], titles[1], titles[3]) == ("dose", "age", "dose")
