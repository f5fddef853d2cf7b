"""Questions on the page, without a browser."""

import numpy as np
import pytest

import priorpad
from priorpad import load
from priorpad.dashboard.plots.sketch import sketch_plot
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.server.jobs import Runner, final_result
from priorpad.dashboard.session.sketch_editor import SketchEditor
from priorpad.dashboard.views.sketch.live import SketchFrames
from tests.scenes import line

X = np.tile(np.linspace(0, 10, 10), 2)
GROUP = np.repeat(["a", "b"], 10)
Y = 1 + 0.5 * X + 2 * (GROUP == "b") + np.random.default_rng(0).normal(0, 0.3, 20)
TABLE = [{"x": x, "g": str(g), "y": y} for x, g, y in zip(X.tolist(), GROUP, Y.tolist(), strict=True)]


def test_asking_never_refits_and_each_answer_is_marked_where_it_lies():
    editor = SketchEditor(load(line(inputs=["x", "g"], data={"rows": TABLE})))
    runner = Runner()
    [before] = runner.follow(editor.subjects, lambda: None)
    before.wait()
    for question in ("y at x = 4", "ED50 at a", "why"):
        editor.ask(question)
    assert editor.notice.text.endswith("'.") and editor.scene.questions == ("y at x = 4", "ED50 at a")
    [job] = runner.follow(editor.subjects, lambda: None)
    assert job.succeeded and job.latest.posterior is before.latest.posterior
    assert before.latest.scene.questions is None and len(final_result(job).summary["answers"]) == 2

    lines = [line.text for line in SketchFrames(editor, LIGHT, [job]).parts()["texts"].build()["answers"]]
    assert (
        lines[0] == "A. y at x = 4"
        and lines[1].startswith("g a: posterior")
        and lines[2].startswith("g b: posterior")
    )
    [panel] = sketch_plot(editor.model, job.latest.distributions, editor.view, LIGHT).panels
    assert [str(label.words) for label in panel.labels] == ["A", "A", "B"]
    dots = [mark for mark in panel.marks if mark.layer == "answers" and len(mark.x) == 1]
    assert np.array([(dot.x[0], dot.y[0]) for dot in dots]) == pytest.approx(
        np.array([(4, 3), (4, 5), (5, 3.5)]), abs=0.6
    )
    assert "questions are (A) y at x = 4" in priorpad.figure(job.latest, plot="main").caption

    editor.take_remedy(["question", "y at x = 4"], [])
    assert editor.scene.questions == ("ED50 at a",)
