"""Gestures, pages and figures of slices, without a browser."""

import numpy as np
import pytest

import priorpad
from priorpad.core.editing.tables import Columns, for_pad
from priorpad.core.fitting.workers import free_draws
from priorpad.core.scene.data import Data
from priorpad.core.scene.schema import Look
from priorpad.dashboard.plots.sketch import simulated_plot, sketch_plot
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.views.sketch import gestures
from tests.core.test_slices import INPUTS, ORDER, RISES, rows, trial

ARC = [[10, 20], [30, 50], [50, 60], [70, 50], [90, 20]]


def drawn(editor, tool, points):
    gestures.handle(editor, {"type": "draw", "tool": tool, "points": points})
    assert editor.notice is None
    return editor.scene.beliefs[-1]


@pytest.fixture
def editor():
    return SketchEditor(priorpad.load(trial(data={"rows": rows()})))


def test_directions_hold_for_all_and_heights_for_the_slice(editor):
    editor.move_slice(at={"sex": "female", "age": 40})
    held = {"sex": "female", "age": 40}
    for tool, points in [("rises", ARC), ("curve", ARC), ("concave", ARC), ("range", [[10, 5], [50, 70]])]:
        assert drawn(editor, tool, points).only is None
    assert drawn(editor, "near", ARC).only == held
    interval = drawn(editor, "interval", [[50, 40], [50, 70]])
    assert interval.at == {"dose": 50, **held}
    move = {"from": [[50, 40], [50, 70]], "to": [[60, 40], [60, 70]]}
    gestures.handle(editor, {"type": "reshape", "belief": interval.id, "part": "guide", **move})
    assert editor.scene.beliefs[-1].at == {"dose": 60, **held}
    labels = sketch_plot(editor.model, {}, editor.view, LIGHT).panels[0].labels
    assert {label.words.bold for label in labels} >= set("123456")

    editor.move_slice(along=("age",))
    assert [shape["belief"] for shape in gestures.pad_contents(editor, LIGHT)["shapes"]] == []
    editor.look_at(editor.cut.towards(editor.scene.beliefs[4], editor.scene))
    assert editor.cut.along == ("dose",) and editor.cut.held == held and editor.revision == 7


def test_strokes_and_lassos_on_a_map_name_their_axes(editor):
    editor.move_slice(along=("age", "dose"))
    assert drawn(editor, "arrow", [[30, 10], [40, 50], [50, 90]]).axes == ("age", "dose")
    assert drawn(editor, "lasso", [[25, 5], [60, 5], [60, 95], [25, 95]]).region.axes == ("age", "dose")
    assert drawn(editor, "near", [[30, 10], [50, 90]]).only == {"sex": "male"}
    assert drawn(editor, "convex", [[30, 10], [35, 90]]).along == "dose"
    directions, _ = editor.model.fields[0].read(editor.model.fields[0].area.spread(8, 8)[0])
    assert (directions[:, [0, 3]] > 0).all() and not directions[:, 1:3].any()
    assert len(sketch_plot(editor.model, {}, editor.view, LIGHT).panels[0].labels) == 3
    gestures.handle(editor, {"type": "delete", "belief": "b1", "part": "guide"})
    assert [belief.type for belief in editor.scene.beliefs] == ["near", "convex"]


def test_an_unknown_label_leaves_the_slice_as_it_was(editor):
    editor.look_at(Look(at={"sex": "other"}))
    assert "has no label 'other'" in editor.notice.text and editor.cut.by == "sex"


@pytest.mark.long
def test_a_slice_is_a_figure_with_a_panel_for_each_group_if_wanted(tmp_path):
    result = priorpad.run(trial(RISES, ORDER, data={"rows": rows()}))
    together = priorpad.figure(result, along=["dose"], by="sex", at={"age": 42})
    assert "against dose for each sex, at age 42" in together.caption
    priorpad.figure(result, plot="panels").save(tmp_path / "panels.svg")
    assert all(f"sex: {label}" in (tmp_path / "panels.svg").read_text() for label in ("female", "male"))


def test_a_group_can_be_named_beside_a_log_axis_that_holds_zero():
    inputs = [INPUTS[0] | {"scale": "log"}, *INPUTS[1:]]
    editor = SketchEditor(priorpad.load(trial(RISES | {"only": {"sex": "male"}}, inputs=inputs)))
    points = editor.model.fields[0].area.spread(64, 64)[0]
    assert (points[:, 2] == 1).all() and np.ptp(points[:, [0, 3]], axis=0).min() > 1.8


def test_classes_are_simulated_from_the_prior():
    editor = SketchEditor(priorpad.load(trial(output={"name": "ill", "type": "classification"})))
    plot = simulated_plot(free_draws(editor.model), LIGHT, editor.cut)
    assert {value for mark in plot.marks for value in mark.y} == {0, 1}


def test_other_labels_take_only_the_beliefs_that_name_the_old_ones():
    scene = priorpad.load(trial(RISES, ORDER, data={"rows": rows()}))
    other = Data(csv=rows().replace({"female": "f", "male": "m"}).to_csv(index=False))
    replaced = for_pad(scene, other, Columns(scene.names, "response"))
    assert "belief 2" in replaced.consequences[0] and len(replaced.scene().beliefs) == 1
