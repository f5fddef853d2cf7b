"""Gestures on the Sketch page, without a browser."""

import numpy as np
import pytest

from priorpad import load
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.views.sketch.gestures import handle
from tests.scenes import line, plane, rises, rows


def draw(editor, tool, *points, **more):
    handle(editor, {"type": "draw", "tool": tool, "points": points, "reach": [0.2, 0.2], **more})
    return editor.scene.to_dict()


def on(scene):
    return SketchEditor(load(scene))


def test_spans_become_beliefs_and_snap_to_their_neighbours():
    editor = on(line())
    draw(editor, "falls", (4.004, 1), (0.1, 9))
    draw(editor, "flat", (4.1, 1), (7, 1))
    beliefs = draw(editor, "rises", (6.9, 1), (14, 1))["beliefs"]
    assert [(b["type"], b["guide"], b["region"]["box"]["x"]) for b in beliefs] == [
        ("monotone", "-x", [0, 4]),
        ("invariant", "x", [4, 7]),
        ("monotone", "x", [7, 10]),
    ]
    assert (editor.selected, editor.model.warnings) == ("b3", [])


def test_a_shaky_level_line_is_flat():
    editor = on(line())
    x = np.linspace(9, 1, 90)
    draw(editor, "curve", *zip(x, 5 + 0.1 * np.sin(3 * x), strict=True))
    assert editor.model.fields[0].demand(32).level.all()


@pytest.mark.parametrize(
    ("scene", "tool", "points", "message"),
    [
        (line(), "rises", [(3, 3)], "needs some width"),
        (line(), "curve", [(3, 3), (3.1, 9)], "needs some width"),
        (line(), "curve", [(1, 1), (9, 3), (2, 9)], "without turning back"),
        (line(), "erase", [(3, 3)], "no point or line"),
        (line(), "rises", [(None, 3), (5, 5)], "did not arrive whole"),
        (line(), "lasso", [(1, 1), (5, 5)], "another kind of scene"),
        (line(*[rises()] * 16), "rises", [(1, 1), (5, 5)], "limit is 16"),
        (plane(), "arrow", [(0, 0)], "needs a direction"),
        (plane(), "box", [(0, 0), (1, 1)], "type a guide first"),
        (plane(), "point", [(0, 0)], "value"),
        (plane(rises()), "box", [(0, 0), (1, 0)], "width and height"),
        (plane(rises()), "lasso", [(0, 0), (0.5, 0.5), (1, 1)], "enclose an area"),
        (plane(rises("log(x)", [0, 1])), "box", [(-1, 0), (1, 1)], "Belief 1, guide: 'log(x)' is undefined"),
    ],
)
def test_a_stray_gesture_gets_a_message_and_changes_nothing(scene, tool, points, message):
    editor = on(scene)
    before = editor.scene.to_dict()
    assert draw(editor, tool, *points) == before
    assert message in editor.notice.text
    assert not editor.can_undo


def test_strokes_join_the_selected_belief_until_it_is_deselected():
    editor = on(plane())
    draw(editor, "level", (-0.5, 0), (0.5, 0))
    draw(editor, "level", (-0.5, 0.5), (0.5, 0.5))
    handle(editor, {"type": "select", "belief": None})
    draw(editor, "level", (-0.5, -0.5), (0.5, -0.5))
    assert [len(belief.strokes) for belief in editor.scene.beliefs] == [2, 1]
    draw(editor, "erase", (0, -0.9), (0, 0.1))
    assert [len(belief.strokes) for belief in editor.scene.beliefs] == [1]


def test_regions_replace_add_move_and_delete():
    editor = on(plane(rises()))
    draw(editor, "box", (0.5, 0.5), (0, 0))
    assert (
        len(draw(editor, "lasso", (-1, -1), (-0.2, -1), (-1, -0.2), shift=True)["beliefs"][0]["region"]) == 2
    )
    handle(editor, {"type": "delete", "belief": "b1", "part": 1})
    corners = {"from": [[0, 0.5], [0.5, 0]], "to": [[-0.5, 1], [0.5, 0.2]]}
    handle(editor, {"type": "reshape", "belief": "b1", "part": 0, **corners})
    assert editor.scene.beliefs[0].region.box == {"x": (-0.5, 0.5), "y": (0.2, 1)}


def test_points_are_added_moved_and_erased():
    editor = on(line(data=rows((1, 1), (2, 2))))
    draw(editor, "point", (5.123456, 6))
    handle(editor, {"type": "move_point", "from": [2, 2], "to": [3, 8]})
    assert draw(editor, "erase", (0, 0), (1.5, 1.5))["data"] == rows((3, 8), (5.12, 6))


def test_undo_and_redo_walk_the_history_and_an_edit_ends_the_future():
    editor = on(line())
    states = [
        editor.scene.to_dict(),
        draw(editor, "point", (1, 1)),
        draw(editor, "rises", (1, 1), (4, 1)),
    ]
    for step, index in [("undo", 1), ("undo", 0), ("undo", 0), ("redo", 1)]:
        handle(editor, {"type": step})
        assert editor.scene.to_dict() == states[index]
    draw(editor, "point", (2, 2))
    assert not editor.can_redo
