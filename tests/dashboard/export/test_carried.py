"""Which rows leave with a figure, a record, a result's files and a pad's code."""

import json
from functools import cache

import pytest

import priorpad
from priorpad.core.loading.files import stamped
from priorpad.core.scene import load_dataset
from priorpad.core.scene.data import Data
from priorpad.core.scene.passing_on import as_passed_on
from priorpad.dashboard.export.carried import carried_draft
from priorpad.dashboard.export.panels import figure_panels
from priorpad.dashboard.session.figure_draft import Draft, Pin, Style
from priorpad.dashboard.session.visit import Visit
from priorpad.notebook_pad import as_python
from tests.scenes import line, rises, simulator

CSV = "name,x,w,arm,y\n" + "".join(f"Secret {n},{n},{n % 3},{'ab'[n % 2]},{n}.62519437\n" for n in range(8))
QUICK = {"data": {"csv": CSV + "Secret 9,,1,a,8.875\n"}, "inference": {"method": "map", "max_iterations": 20}}
SCENES = {
    "line": line(rises(), **QUICK),
    "groups": line(inputs=["x", "arm"], **QUICK),
    "map": line(inputs=["x", "w"], **QUICK),
    "slice": line(inputs=["x", "w", "arm"], **QUICK),
    "cut off": line(output={"name": "y", "range": [0, 5]}, **QUICK),
    "held out": line(evaluation={"holdout": 0.25}, **QUICK),
    "another column": line(rises(region={"data": "w > 0"}), **QUICK),
    "hidden": line(data={"csv": CSV, "hidden": True}),
    "hidden groups": line(inputs=["x", "arm"], data={"csv": CSV, "hidden": True}),
}


@cache
def computed(name):
    return priorpad.run(SCENES[name])


def carried(name, *views, **style):
    pins = tuple(Pin(priorpad.load(SCENES[name] | {"view": view})) for view in views)
    draft = Draft(Style(**style), pins)
    return Draft.read(carried_draft(draft, figure_panels(draft, [computed(name)] * len(pins)))[0].to_dict())


@pytest.mark.parametrize(
    ("name", "views"),
    [
        ("line", [{}]),
        ("line", [{}, {"plot": "convergence"}]),
        ("groups", [{"plot": "panels"}]),
        pytest.param("map", [{}], marks=pytest.mark.long),
    ],
)
def test_rows_that_are_shown_in_full_are_carried_and_no_others(name, views):
    draft = carried(name, *views)
    text = json.dumps(draft.to_dict())
    assert "Secret" not in text and "8.875" not in text and draft.missing_rows is None
    for pin in draft.panels:
        assert load_dataset(pin.scene).y.tolist() == computed(name).model.data.y.tolist()


@pytest.mark.parametrize(
    ("name", "view", "style"),
    [
        ("line", {}, {"hide": ["data"]}),
        ("line", {}, {"carry": "no-data"}),
        ("line", {"plot": "convergence"}, {}),
        ("cut off", {}, {}),
        ("another column", {}, {}),
        ("held out", {"along": ["x"]}, {}),
        ("held out", {"plot": "fit"}, {}),
        pytest.param("map", {"plot": "simulated"}, {}, marks=pytest.mark.long),
        pytest.param("slice", {"along": ["x"], "by": "arm"}, {}, marks=pytest.mark.long),
    ],
)
def test_any_other_figure_has_no_rows_and_says_so_when_it_is_reopened(name, view, style):
    draft = carried(name, view, **style)
    assert draft.panels[0].scene.data is None
    visit = Visit()
    visit.open(draft)
    assert (
        "without its rows" in visit.notice
        and visit.editor(visit.page).scene.names == computed(name).scene.names
    )


def test_all_rows_in_use_are_carried_when_asked_for():
    text = json.dumps(carried("line", {"plot": "convergence"}, carry="all").to_dict())
    assert "3.62519437" in text and "Secret" not in text


@pytest.mark.parametrize("name", ["hidden", "hidden groups"])
def test_hidden_rows_leave_with_nothing(name, tmp_path):
    result = computed(name)
    texts = [priorpad.export(result, "record"), as_python(result.scene)]
    for kind in ("svg", "html"):
        priorpad.figure(result, carry="all").save(path := tmp_path / f"prior.{kind}")
        texts += [path.read_text(encoding="utf-8"), stamped(path.read_bytes()).decode()]
        assert priorpad.load(path).inputs == result.scene.inputs
    assert not any("3.62519437" in text or "Secret " in text for text in texts)


def test_code_has_the_columns_in_use_and_rows_that_go_by_name_stay_hidden(tmp_path, monkeypatch):
    code = as_python(priorpad.load(SCENES["line"]))
    assert "3.62519437" in code and "Secret" not in code
    (path := tmp_path / "trial.csv").write_text(CSV)
    monkeypatch.setattr("priorpad.widget.Pad", lambda scene, _: scene)  # a pad would start a run
    pasted = {}
    exec(as_python(priorpad.load(SCENES["hidden"]), path, Data(csv=CSV)), pasted)
    assert pasted["pad"].hides_data and pasted["scene"]["data"] == {"hidden": True}


def test_a_simulators_own_rows_are_carried_only_where_they_are_drawn():
    result = priorpad.run(simulator("a + u", "a + w", observed=[0.25, 0.5], inference={"seeds": 64}))
    for plot, is_carried in (("main", False), ("observation", True)):
        draft = Draft(single=Pin(priorpad.load(result.scene.to_dict() | {"view": {"plot": plot}})))
        assert (carried_draft(draft, figure_panels(draft, [result]))[0] is not None) == is_carried


def test_a_row_with_no_cell_in_use_keeps_its_place():
    scene = priorpad.load(line(data={"csv": "name,x,y\nAl,1,2\nBo,,\nCy,3,4\n"}))
    assert load_dataset(priorpad.load(as_passed_on(scene).to_dict())).index.tolist() == [0, 2]
