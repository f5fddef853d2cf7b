"""Lesson files, and the controls that their tasks bring."""

import re

import pytest

from priorpad.core.loading.files import parse_json
from priorpad.dashboard.session.lessons import (
    FOLDER,
    LessonPlace,
    Mode,
    builtin_lesson,
    lesson_names,
    read_lesson,
)
from priorpad.dashboard.session.visit import Visit


def test_each_lesson_has_a_picture_and_something_to_try():
    assert len(lesson_names()) == 12
    for name in lesson_names():
        assert (FOLDER / f"{name}.png").is_file()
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
            ("Diagnostics|Check of the fit|Named priors", "diagnostics"),
            ("New seed", "sampler"),
        ]:
            assert visit.shows(control) == bool(re.search(words, written.task))


def test_a_lesson_is_written_as_a_file_that_opens():
    lesson = builtin_lesson("samplers")
    assert read_lesson(parse_json(lesson.text.encode())).scenes == lesson.scenes
