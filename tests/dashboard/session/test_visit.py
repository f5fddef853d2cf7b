"""What a visitor opens, their history, and what of it outlasts a reload."""

import pytest

import priorpad
from priorpad.core.editing import edits
from priorpad.dashboard.session.lessons import LessonPlace, builtin_lesson
from priorpad.dashboard.session.links import Links
from priorpad.dashboard.session.visit import Visit, read_file
from tests.scenes import line, rises, rows, simulator

MINE = line(rises(), title="Mine", data=rows((1, 2)), view={"show": "both", "band": "data"})


def visiting(scene=MINE):
    visit = Visit()
    visit.open(priorpad.load(scene))
    return visit, visit.editor(visit.page)


def test_undo_brings_back_the_view_of_another_scene_but_leaves_it_after_an_edit():
    visit, editor = visiting()
    mine = editor.document
    visit.open(priorpad.load("penguins"), example=True)
    editor.show = "prior"
    editor.edit(lambda scene: edits.change(scene, seed=1))
    editor.show = "posterior"
    editor.undo()
    assert editor.show == "posterior"
    editor.undo()
    assert editor.document == mine
    editor.redo()
    assert (editor.scene.names[0], editor.show) == ("bill_length", "posterior")


def test_undo_in_a_lesson_moves_the_card_with_the_picture():
    visit, editor = visiting()
    lesson = builtin_lesson("posterior")
    for step in range(4):
        visit.go_to(LessonPlace(lesson, step))
    for step in (2, 1, 0):
        editor.undo()
        assert visit.place.step == step and editor.document == edits.self_contained(lesson.scenes[step])
    editor.undo()
    assert (visit.place, editor.scene.title) == (None, "Mine")


def reloaded(visit):
    before = Links(visit)
    again = Visit()
    after = Links(again)
    after.follow(before.query("sketch"))
    after.restore(before.query("sketch"), before.work()[0])
    return again


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("over", ["lesson", "examples"])
def test_a_scene_that_others_were_opened_over_outlasts_a_reload(over, times):
    visit, editor = visiting()
    mine = editor.document
    for step, name in enumerate(["penguins", "dose", "enzyme", "valley"]):
        if over == "lesson":
            visit.go_to(LessonPlace(builtin_lesson("priors"), step))
        else:
            visit.open(priorpad.load(name), example=True)
    for _ in range(times):
        visit = reloaded(visit)
    assert (visit.place is not None) == (over == "lesson")
    visit.editor("sketch").undo()
    assert visit.editor("sketch").document == mine and visit.place is None


def test_a_seed_that_is_not_there_is_refused():
    _, editor = visiting(simulator("a + u"))
    editor.look_at_seed(999_999)
    assert "can be looked at" in editor.notice.text and editor.document.view is None


@pytest.mark.parametrize("content", [b"x,y\n1,2\n", b"Title\nx;y\n1;2\n", b"PK\x03\x04"])
def test_a_table_in_place_of_a_scene_is_told_where_to_go(content):
    with pytest.raises(priorpad.InputError, match="a table, not a scene"):
        read_file(content)
