"""Subjects, bounds and known errors together, with every call on the result and on the page's scene."""

import json

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.editing.opening import rows_in_words
from priorpad.dashboard.export.formats import FORMATS, missing, suits
from priorpad.dashboard.export.panels import named_plot, plots_of
from priorpad.dashboard.plots.renderers.plotly_figure import to_plotly
from priorpad.dashboard.plots.sketch import sketch_plot
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.session.visit import Visit, editor_for
from priorpad.dashboard.views.sketch.gestures import handle
from priorpad.terminal import report
from tests.dashboard.session.test_dropping import drop
from tests.scenes import interval, rises
from tests.studies import DATA, decay, study, visits

ROWS = visits(9, 5).assign(arm=np.repeat(["a", "b", "a"], 15), se=np.resize([0.2, 0.4], 45))
ROWS["patient"] = "Secret " + ROWS.patient
ROWS["y"] = [f"{value:.6f}" if value > -0.5 else "<-0.5" for value in ROWS.y]
SCENE = study(
    ROWS,
    {"noise": "se", "range": [-3, 4]},
    inputs=["x", "arm"],
    subjects={"column": "patient", "vary": ["x"]},
    beliefs=[rises(span=[0, 4]), interval(4, 0, 2, 0.8) | {"at": {"x": 4, "arm": "a"}}],
    questions=["y at x = 8, arm = a for a new patient"],
    evaluation={"holdout": 0.25},
    view={"along": ["x"], "by": "arm", "band": "subject"},
)


@pytest.fixture(scope="module")
def result():
    return priorpad.run(SCENE)


@pytest.mark.long
def test_the_summary_is_json_and_reads_as_text(result):
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert summary["converged"] and summary["subjects"]["patient"]["vary"] == ["x"]
    assert "subjects by patient, level has a standard deviation" in report(summary)
    assert priorpad.load(summary["scene"]).subjects == result.scene.subjects


@pytest.mark.long
def test_every_plot_draws_and_a_figure_names_nobody(result, tmp_path):
    editor = editor_for(result.scene, result)
    for name in set(plots_of(editor)) - {"sweep", "groups", "comparison"}:
        assert to_plotly(named_plot(editor, name, result, LIGHT))["data"], name
    priorpad.figure(result).save(path := tmp_path / "figure.svg")
    assert "Secret" not in path.read_text(encoding="utf-8") + str(priorpad.load(path).to_dict())


@pytest.mark.long
def test_every_export_is_written(result):
    for name in [name for name in FORMATS if suits(name, result.scene) and not missing(name)]:
        assert len(priorpad.export(result, name)) > 500, name


@pytest.mark.long
@pytest.mark.parametrize("subjects", [None, "patient"])
def test_hidden_rows_show_none_of_their_subjects(subjects):
    scene = study(ROWS, {"noise": "se", "range": [-3, 4]}, subjects=subjects)
    result = priorpad.run(scene | {"data": scene["data"] | {"hidden": True}})
    texts = [json.dumps(result.summary), priorpad.export(result, "record"), str(result.to_arviz())]
    assert not any("Secret" in text or "9 subjects" in text for text in texts)


def marks(editor):
    [panel] = sketch_plot(editor.model, {}, editor.view, LIGHT).panels
    return {mark.name: mark for mark in panel.marks if mark.name}


@pytest.mark.parametrize(
    ("name", "words", "mark", "scale"),
    [
        ("sleep", "180 rows: reaction against days · 18 subjects", "rows of one subject", None),
        ("orange", "35 rows: circumference against age · 5 subjects by tree", "rows of one tree", None),
        ("motors", "40 rows: hours against temperature · 23 censored (column failed)", "above this", "log"),
    ],
)
def test_a_dropped_table_opens_as_the_study_that_it_is(name, words, mark, scale):
    editor = drop(Visit(), (DATA / f"{name}.csv").read_text())
    assert (rows_in_words(editor.scene), editor.scene.output.scale) == (words, scale)
    assert mark in marks(editor)


def test_values_below_a_limit_open_on_a_log_axis_and_stay_bounds_when_moved():
    x, y, reported = decay()
    editor = drop(Visit(), pd.DataFrame({"time": x, "conc": reported}).to_csv(index=False))
    assert editor.scene.output.scale == "log" and len(marks(editor)["below this"].x) == np.sum(y < 1)
    assert priorpad.load(editor.scene.to_dict()) == editor.scene


def test_a_table_of_means_proposes_its_standard_errors_and_a_new_row_gets_a_usual_one():
    editor = drop(Visit(), "dose,mean,se\n0,0.1,0.2\n5,3.5,0.3\n10,6.6,0.9\n")
    assert editor.scene.output.noise == "se" and "data ± se" in marks(editor)
    handle(editor, {"type": "draw", "tool": "point", "points": [[7, 5]]})
    assert editor.model.data.error.tolist() == [0.2, 0.3, 0.9, 0.3]
