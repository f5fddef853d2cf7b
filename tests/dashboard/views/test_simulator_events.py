"""Gestures on the Simulators page, without a browser."""

import priorpad
from priorpad.dashboard.session.simulator_editor import SimulatorEditor
from priorpad.dashboard.views.simulators.pad import handle, shapes
from tests.scenes import builtin, simulator


def on(scene):
    return SimulatorEditor(priorpad.load(scene))


def draw(editor, tool, *points, **more):
    handle(editor, {"type": "draw", "tool": tool, "points": points, **more})
    return editor.scene.to_dict().get("prior_region")


def test_a_drawn_part_of_the_prior_replaces_only_what_it_overlaps():
    editor = on(simulator("a + u"))
    draw(editor, "span", (-2, 0), (-1, 0))
    draw(editor, "span", (0, 0), (2, 0))
    assert draw(editor, "span", (1, 0), (0.5, 0)) == [{"box": {"a": [-2, -1]}}, {"box": {"a": [0.5, 1]}}]
    assert len(draw(editor, "span", (0.8, 0), (1.5, 0), shift=True)) == 3
    handle(editor, {"type": "delete", "part": 0})
    handle(editor, {"type": "reshape", "part": 0, "from": [[0.5, 0], [1, 1]], "to": [[0, 0], [0.2, 1]]})
    before = draw(editor, "span", (0, 0))
    assert before == [{"box": {"a": [0, 0.2]}}, {"box": {"a": [0.8, 1.5]}}]
    assert "needs some width" in editor.notice.text


def test_shapes_belong_to_the_pair_that_they_were_drawn_on():
    editor = on(simulator("a + b + c + u", parameters="abc"))
    draw(editor, "box", (0, 0), (1, 1))
    editor.look(pair=(2, 1))
    assert draw(editor, "box", (-1, 0), (0, 2)) == {"box": {"a": [0, 1], "b": [0, 2], "c": [-1, 0]}}
    assert draw(editor, "lasso", (-1, 0), (1, 0), (1, 1.5))["axes"] == ["c", "b"]
    editor.look(pair=(1, 2))
    assert shapes(editor)[0]["paths"][0][0] == [0, -1]
    editor.look(pair=(0, 1))
    assert shapes(editor) == []


def test_one_drag_of_a_dial_is_one_undo_step():
    editor = on(builtin("gaussian_2d"))
    for power, drag in [(-2, 1), (-1.5, 1), (-1, 1), (0, 2)]:
        handle(editor, {"type": "dial", "dial": "epsilon", "at": [power, 0], "drag": drag})
    handle(editor, {"type": "dial", "dial": "observation", "at": [0.8, -1.2], "drag": 3})
    assert editor.scene.observed[0] == -0.5 and editor.scene.observed[1] > 2
    seen = []
    while editor.can_undo:
        editor.undo()
        seen.append(editor.scene.inference.epsilon)
    assert seen == [1, 0.1, None]
