"""Dragging a handle changes the sides that were dragged, and no typed number besides."""

import pytest

from priorpad import load
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.views.sketch.gestures import handle
from priorpad.dashboard.views.sketch.shapes import shapes
from tests.scenes import interval, line, rises


def dragged(belief, corner, shift):
    editor = SketchEditor(load(line(belief)))
    [shape] = shapes(editor.scene)
    before = shape["paths"][0]
    after = [list(each) for each in before]
    after[corner] = [value + by for value, by in zip(after[corner], shift, strict=True)]
    handle(editor, {"type": "reshape", "belief": "b1", "part": shape["part"], "from": before, "to": after})
    assert editor.notice is None
    return editor.scene.beliefs[0]


@pytest.mark.parametrize("floor", [0, -3, 1.23456, None])
def test_a_ranges_floor_outlasts_a_drag_of_its_top_and_of_its_side(floor):
    stated = {"type": "range", "low": floor, "high": 8}
    lowered = dragged(stated, 1, (0.01, -2))
    assert (lowered.low, lowered.high, lowered.region) == (floor, 6, None)
    narrowed = dragged(stated, 0, (3, 0.02))
    assert (narrowed.low, narrowed.high, narrowed.region.box) == (floor, 8, {"x": (3, 10)})


def test_a_range_that_fills_the_plot_can_be_narrowed_and_a_side_dragged_to_the_edge_opens():
    narrowed = dragged({"type": "range", "low": 0, "high": 10}, 1, (-4, 0))
    assert (narrowed.low, narrowed.high, narrowed.region.box) == (0, 10, {"x": (0, 6)})
    assert dragged({"type": "range", "low": 2, "high": 8}, 0, (0, -2)).low is None


def test_the_other_end_of_an_interval_or_a_span_stays_as_typed():
    raised = dragged(interval(3.14159, 1.23456, 5, 0.9), 1, (0, 2))
    assert (raised.at, raised.low, raised.high) == ({"x": 3.14159}, 1.23456, 7)
    assert dragged(rises(span=[-5, 4]), 1, (2, 0)).region.box == {"x": (-5, 6)}
