"""Several experts on one pad."""

import numpy as np
import pytest

import priorpad
from priorpad import load
from priorpad.core.editing import edits
from priorpad.dashboard.plots.sketch import sketch_plot
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.server.jobs import Runner
from priorpad.dashboard.session.controls import cards_of
from priorpad.dashboard.session.links import Links
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.session.visit import Visit
from priorpad.dashboard.views.sketch.gestures import handle
from priorpad.dashboard.views.sketch.live import SketchFrames
from tests.scenes import interval, line, plane, rises, rows

TWO = [{"name": "Dr A"}, {"name": "Dr B"}]
AT_ONE_PLACE = line(
    interval(5, 2, 5, 0.9, expert="Dr A"), interval(5, 4, 8, 0.9, expert="Dr B"), experts=TWO, smooth={}
)


def crowd(count, **more):
    beliefs = [
        {"type": "near", "curve": [[0, n], [10, n]], "tolerance": 1, "expert": f"E{n}"}
        for n in range(1, count + 1)
    ]
    return line(*beliefs, experts=[{"name": each["expert"]} for each in beliefs], smooth={}, **more)


def test_a_stroke_or_a_box_never_goes_into_another_experts_belief():
    editor = SketchEditor(load(plane(experts=TWO)))
    for name in ("Dr A", "Dr B"):
        editor.listen_to(name)
        editor.selected = editor.scene.beliefs[0].id if editor.scene.beliefs else None
        handle(editor, {"type": "draw", "tool": "arrow", "points": [(-0.5, 0), (0.5, 0)]})
    editor.listen_to("Dr A")
    handle(editor, {"type": "draw", "tool": "box", "points": [(-0.5, -0.5), (0.5, 0.5)]})
    assert [(b.expert, len(b.strokes), bool(b.region)) for b in editor.scene.beliefs] == [
        ("Dr A", 1, True),
        ("Dr B", 1, False),
    ]


def test_the_first_added_expert_is_not_bound_by_what_was_said_before():
    scene = edits.add_expert(load(line(rises())))
    assert [each.name for each in scene.experts] == ["Expert A", "Expert B"] and scene.beliefs[
        0
    ].expert == "Expert A"
    assert len(edits.add_expert(load(line())).experts) == 1


def test_two_intervals_at_one_place_stand_apart_with_their_names():
    editor = SketchEditor(load(AT_ONE_PLACE))
    [panel] = sketch_plot(editor.model, {}, editor.view, LIGHT).panels
    first, second = panel.marks
    assert 4.9 < first.x[0] < second.x[0] - 0.1 < 5 and first.colour != second.colour
    assert [str(label.words) for label in panel.labels] == ["1: Dr A, 90% sure", "2: Dr B, 90% sure"]


def test_a_reload_keeps_the_speaker():
    visit, again = Visit(), Visit()
    visit.open(load(AT_ONE_PLACE))
    visit.editor("sketch").listen_to("Dr B")
    Links(again).restore(Links(visit).query("sketch"), Links(visit).work()[0])
    assert again.editor("sketch").speaker == "Dr B"


def test_in_a_crowd_the_page_has_the_speakers_beliefs_and_says_whose_prior_it_means():
    editor = SketchEditor(load(crowd(8, questions=["y at 5"])))
    assert cards_of(editor) == []
    editor.listen_to("E3")
    [job] = Runner().follow(editor.subjects, lambda: None)
    job.wait()
    texts = SketchFrames(editor, LIGHT, [job]).parts()["texts"].build()
    assert [card.number for card in cards_of(editor)] == [3]
    assert "of E3's draws" in texts["holds-2"][0].text and "pooled prior median" in texts["answers"][1].text
    [panel] = sketch_plot(editor.model, job.latest.distributions, editor.view, LIGHT).panels
    assert {"each expert's median", "E3"} < {mark.name for mark in panel.marks} and len(panel.labels) == 2
    assert np.mean(job.latest.prior.predict([5])) == pytest.approx(4.5, abs=0.15)


@pytest.mark.long
def test_a_crowds_weights_given_the_rows_are_its_evidences_and_every_export_has_all_of_it():
    output = {"name": "y", "range": [0, 10], "noise": 1}
    result = priorpad.run(crowd(7, data=rows((3, 4.2), (7, 3.6)), output=output))
    evidences = [
        np.mean(np.exp(-np.sum((own.prior.predict([3, 7]) - [4.2, 3.6]) ** 2, axis=1) / 2))
        for own in result.experts.values()
    ]
    assert result.converged
    np.testing.assert_allclose(list(result.weights.shares.values()), evidences / np.sum(evidences), atol=0.05)
    for form in ("numpyro", "pymc-full", "stan", "record"):
        assert all(name in priorpad.export(result, form) for name in result.experts)
    assert "7 statements by 7 experts" in priorpad.figure(result).caption
