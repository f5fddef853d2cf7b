"""Lesson files, and the controls that their tasks bring."""

import re

import pytest

from priorpad import InputError
from priorpad.core.loading.files import parse_json
from priorpad.dashboard.session.lessons import (
    FOLDER,
    LessonPlace,
    Mode,
    builtin_lesson,
    lesson_names,
    read_lesson,
)
from priorpad.dashboard.session.links import Links
from priorpad.dashboard.session.visit import Visit
from priorpad.dashboard.views.sketch.gestures import handle
from tests.scenes import flat, line, rises


def test_each_lesson_has_a_picture_and_something_to_try():
    assert len(lesson_names()) == 14
    for name in lesson_names():
        assert (FOLDER / f"{name}.png").is_file()
        assert builtin_lesson(name).written.recap
        assert all(step.task for step in builtin_lesson(name).written.steps)


@pytest.mark.parametrize("name", lesson_names())
def test_presenting_keeps_the_controls_that_a_task_names(name):
    visit = Visit()
    lesson = builtin_lesson(name)
    visit.mode = Mode("present")
    for step, written in enumerate(lesson.written.steps):
        visit.go_to(LessonPlace(lesson, step))
        for words, control in [
            ("Model", "network"),
            ("Diagnostics|Check of the fit|Named priors|Sensitivity|Plan a study", "diagnostics"),
            ("New seed", "sampler"),
        ]:
            assert visit.shows(control) == bool(re.search(words, written.task))


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"text": 3}, "step 2, text: expected text"),
        ({"change": {"beliefs": [rises("sqrt(x - 20)")]}}, "step 2: .* is undefined"),
    ],
)
def test_a_bad_step_is_refused_on_upload_by_its_number(bad, cause):
    first = {"title": "A", "text": "", "scene": line()}
    with pytest.raises(InputError, match=cause):
        read_lesson({"title": "T", "steps": [first, {"title": "B", "text": ""} | bad]})


def test_a_lesson_is_written_as_a_file_that_opens():
    lesson = builtin_lesson("samplers")
    assert read_lesson(parse_json(lesson.text.encode())).scenes == lesson.scenes


def test_a_step_keeps_the_drawing_forwards_back_and_through_a_reset_and_a_reload():
    visit, again = Visit(), Visit()
    lesson = builtin_lesson(lesson_names()[0])
    visit.open(lesson)
    editor = visit.editor("sketch")
    handle(editor, {"type": "draw", "tool": "curve", "points": [[0, 0], [30, 90]]})
    [guess] = editor.scene.beliefs
    for step in (1, 0, 1):
        visit.go_to(LessonPlace(lesson, step))
        assert editor.scene.beliefs == (guess,) and len(editor.model.data) == 50 * step
    handle(editor, {"type": "draw", "tool": "curve", "points": [[0, 0], [30, 190]]})
    visit.go_to(LessonPlace(lesson, 1))
    Links(again).follow(Links(visit).query("sketch"))
    again.go_to(LessonPlace(lesson, 2))
    assert again.editor("sketch").scene.beliefs == (guess,)


def test_only_a_step_that_says_so_keeps_the_students_beliefs_and_points():
    steps = [{"title": "A", "text": "", "scene": line(rises(span=[0, 2]))}]
    steps += [
        {"title": "B", "text": "", "keep": True, "change": {"beliefs": [flat(span=[8, 10])]}},
        {"title": "C", "text": ""},
    ]
    lesson = read_lesson({"title": "T", "steps": steps})
    visit = Visit()
    visit.open(lesson)
    editor = visit.editor("sketch")
    for tool in ("falls", "point"):
        handle(editor, {"type": "draw", "tool": tool, "points": [[4, 5], [6, 5]]})
    visit.go_to(LessonPlace(lesson, 1))
    assert [b.guide for b in editor.scene.beliefs] == ["x", "-x"] and len(editor.model.data) == 1
    visit.go_to(LessonPlace(lesson, 2))
    assert len(editor.scene.beliefs) == 1 and editor.scene.data is None
    with pytest.raises(InputError, match="keep: that needs a step before it, with the same"):
        read_lesson({"title": "T", "steps": [steps[0], steps[1] | {"scene": "dose", "change": {}}]})
