"""Which scene a dropped table goes into."""

import pytest

from priorpad import load
from priorpad.core.editing import edits
from priorpad.dashboard.plots.sketch import sketch_plot
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.session.lessons import read_lesson
from priorpad.dashboard.session.model_controls import model_panel
from priorpad.dashboard.session.table_file import TableFile
from priorpad.dashboard.session.visit import Visit
from priorpad.dashboard.views.sketch.gestures import handle
from tests.dashboard.controls import control, editor
from tests.scenes import line, rises

DOSES = [0, 1, 3, 10, 30, 100]
LOGS = "dose,response\n" + "".join(f"{dose},{100 * dose / (dose + 5):.1f}\n" for dose in DOSES)
EVEN = "dose,response\n" + "".join(f"{dose},{dose**2}.5\n" for dose in range(6))
DRUGS = "dose,response,drug\n" + "".join(f"{x},{x + n}.5,{'AB'[n]}\n" for n in (0, 1) for x in DOSES)
WIDE = "dose,rep1,rep2\n" + "".join(f"{dose},{dose}.25,{dose}.5\n" for dose in DOSES)
IMPOSSIBLE = "dose,deaths,trials\n1,2,20\n2,31,20\n3,12,20\n4,19,20\n"


def drop(visit, text):
    visit.drop(TableFile(text.encode(), "t.csv"))
    return visit.editor("sketch")


def test_a_second_table_owes_nothing_to_a_first_that_was_only_looked_at():
    visit = Visit()
    assert drop(visit, LOGS).scene.inputs[0].scale == "log"
    assert drop(visit, EVEN).scene.inputs[0].scale is None


def test_a_belief_outlasts_new_rows_with_a_group_or_with_replicates():
    for text, names, count in ((DRUGS, ("dose", "drug"), 12), (WIDE, ("dose",), 12)):
        visit = Visit()
        drop(visit, LOGS).edit(lambda scene: edits.add_belief(scene, rises("dose")))
        after = drop(visit, text)
        assert (after.scene.names, len(after.scene.beliefs), len(after.model.data)) == (names, 1, count)


def test_a_drawn_span_keeps_its_width_when_the_rows_gain_a_group():
    visit = Visit()
    handle(drop(visit, LOGS), {"type": "draw", "tool": "rises", "points": [[2, 50], [80, 50]]})
    after = drop(visit, DRUGS)
    (span,) = sketch_plot(after.model, {}, after.view, LIGHT).panels[0].shapes
    assert (span.left, span.right) == pytest.approx((2, 80), rel=0.02)


@pytest.mark.parametrize("text", [LOGS, EVEN])
def test_the_top_dose_lies_inside_the_frame(text):
    dropped = drop(Visit(), text)
    _, high = sketch_plot(dropped.model, {}, dropped.view, LIGHT).panels[0].x.range
    assert 1 < high / dropped.model.data.x.max() < 1.1


AXES = {"inputs": [{"name": "dose", "range": [0, 100]}], "output": {"name": "response", "range": [0, 100]}}


@pytest.mark.parametrize("name", ["blank", "blank-2d", "cars", "dose", "concrete"])
def test_rows_on_a_blank_pad_or_an_example_get_the_smooth_model(name):
    visit = Visit()
    visit.open(load(name), example=True)
    assert drop(visit, LOGS).scene.model.key == "smooth"


def test_rows_for_a_drawing_get_the_smooth_model_and_that_is_said():
    visit = Visit()
    visit.open(load(line(rises("dose"), **AXES)))
    scene = drop(visit, LOGS).scene
    assert (scene.model.key, len(scene.beliefs)) == ("smooth", 1) and "the smooth model" in visit.notice


@pytest.mark.parametrize("text", [EVEN, "a,b\n1,2\n2,5\n3,6\n"])
def test_a_network_that_was_picked_or_tuned_or_is_a_lessons_stays(text):
    picked, tuned, taught = Visit(), Visit(), Visit()
    drop(picked, LOGS).edit(lambda scene: edits.change(scene, network={}))
    tuned.open(load(line(network={"hidden": [7]}, **AXES)))
    taught.open(read_lesson({"title": "", "steps": [{"title": "", "text": "", "scene": line(**AXES)}]}))
    models = [drop(visit, text).scene.model for visit in (picked, tuned, taught)]
    assert [(model.key, model.hidden) for model in models] == [("network", (n,)) for n in (50, 7, 50)]


def test_a_point_brings_the_smooth_model_in_one_step_unless_the_network_was_picked_or_is_a_lessons():
    blank, picked, taught = Visit(), Visit(), Visit()
    for visit in (blank, picked):
        drop(visit, LOGS)
        visit.open(load("blank"), example=True)
    for key in ("smooth", "network"):
        next(model_panel(picked.editor("sketch"))).act(key)
    taught.open(read_lesson({"title": "", "steps": [{"title": "", "text": "", "scene": "blank"}]}))
    editors = [visit.editor("sketch") for visit in (blank, picked, taught)]
    for each in editors:
        handle(each, {"type": "draw", "tool": "point", "points": [[2, 5]]})
    assert [each.scene.model.key for each in editors] == ["smooth", "network", "network"]
    assert ["the smooth model" in (each.remark or "") for each in editors] == [True, False, False]
    editors[0].undo()
    assert editors[0].scene == load("blank") and editors[0].remark is None


def test_a_formula_stays():
    visit = Visit()
    visit.open(load("emax"), example=True)
    formula = visit.editor("sketch").scene.model.formula
    assert drop(visit, LOGS).scene.model.formula == formula


def test_a_refused_file_leaves_the_scene_and_opens_as_the_user_then_chooses(page):
    before = editor(page).scene
    refusing = drop(page.session_state["visit"], IMPOSSIBLE)
    assert refusing.scene == before and refusing.refused_table[1].startswith("line 3, column 'deaths'")

    def run():
        page.session_state["columns"] = True  # the menu is open
        page.run()

    run()
    next(box for box in page.selectbox if box.value == "proportion").set_value("count")
    run()
    control(page.button, "Use these 4 rows").click()
    run()
    after = editor(page)
    assert (after.scene.output.type, len(after.model.data), after.refused_table) == ("count", 4, None)


def test_only_rows_that_the_visitor_brought_get_the_line():
    visit = Visit()
    assert not visit.editor("sketch").opened_on_rows and drop(visit, LOGS).opened_on_rows
    visit.open(load("menarche"), example=True)
    assert not visit.editor("sketch").opened_on_rows
