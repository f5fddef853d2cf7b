"""The Streamlit widgets, without a browser."""

import ast
from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

from priorpad.dashboard.server.runs import Runs

APP = Path(__file__).parents[2] / "dashboard" / "app.py"


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr("priorpad.dashboard.server.jobs.stream", lambda model, focus: [])
    monkeypatch.setattr("priorpad.dashboard.views.sketch.page.drawer", lambda label, fill, *_: fill())
    monkeypatch.setattr("priorpad.dashboard.server.jobs._SERVER", Runs())
    app = AppTest.from_file(APP, default_timeout=60).run()
    yield app
    assert not app.exception


def control(controls, label):
    return next(each for each in controls if each.label == label)


def workspace(page):
    return page.session_state["visit"].editor("sketch")


def scene(page):
    return workspace(page).scene


def test_a_typed_belief_is_added_and_a_bad_one_keeps_its_text(page):
    control(page.selectbox, "The function").select("falls with")
    control(page.text_input, "Region").set_value("speed > 25")
    control(page.text_input, "Guide").set_value("sped^2")
    control(page.button, "Add belief").click().run()
    assert "Did you mean 'speed'" in workspace(page).notice.text
    assert (len(scene(page).beliefs), control(page.text_input, "Guide").value) == (1, "sped^2")
    control(page.text_input, "Guide").set_value("speed^2")
    control(page.button, "Add belief").click().run()
    assert (scene(page).beliefs[1].guide, scene(page).beliefs[1].region.box) == (
        "-(speed^2)",
        {"speed": (25, 35)},
    )


def test_a_card_changes_its_belief_and_follows_an_undo(page):
    page.select_slider[0].set_value(30.0).run()
    control(page.toggle, "Belief 1 is on").set_value(False).run()
    assert (scene(page).beliefs[0].strength, scene(page).beliefs[0].enabled) == (30, False)
    control(page.button, "Undo").click().run()
    control(page.button, "Undo").click().run()
    assert (page.select_slider[0].value, control(page.toggle, "Belief 1 is on").value) == (1_000, True)


def test_settings_reach_the_scene_and_a_refused_one_does_not(page):
    control(page.text_input, "Units in each hidden layer").set_value("20, 10").run()
    control(page.text_input, "Units in each hidden layer").set_value("999").run()
    control(page.number_input, "Noise (standard deviation)").set_value(12.0).run()
    control(page.text_input, "Input name").set_value("pace")
    control(page.number_input, "Input to").set_value(50.0)
    control(page.button, "Apply axes").click().run()
    control(page.button, "New seed").click().run()
    now = scene(page)
    assert (now.network.hidden, now.output.noise, now.seed) == ((20, 10), 12, 1)
    assert (now.beliefs[0].guide, now.ranges) == ("pace", ((0, 50),))


def test_an_interval_is_typed_and_certainty_is_explained(page):
    control(page.selectbox, "Kind of belief").select("interval").run()
    control(page.number_input, "At").set_value(30.0)
    control(page.number_input, "How sure (%)").set_value(100.0)
    control(page.button, "Add belief").click().run()
    assert "How sure: give a percentage above 0 and below 100" in workspace(page).notice.text
    control(page.number_input, "How sure (%)").set_value(80.0)
    control(page.button, "Add belief").click().run()
    page.select_slider[1].set_value(0.5).run()
    assert (scene(page).beliefs[1].at, scene(page).beliefs[1].probability) == ({"speed": 30}, 0.5)


def test_data_can_be_hidden_and_come_back_whole(page):
    control(page.toggle, "Hide the data until the prior is agreed").set_value(True).run()
    assert len(workspace(page).model.data) == 0
    control(page.text_input, "Input name").set_value("pace")
    control(page.button, "Apply axes").click().run()
    control(page.toggle, "Hide the data until the prior is agreed").set_value(False).run()
    assert len(workspace(page).model.data) == 50 and scene(page).names == ("pace",)


def test_rows_can_be_reapplied_and_removed(page):
    control(page.button, "Apply rows").click().run()
    assert len(workspace(page).model.data) == 50
    control(page.button, "Remove all").click().run()
    assert scene(page).data is None


def test_a_renamed_expert_keeps_their_beliefs_and_gets_the_next(page):
    control(page.button, "Add an expert").click().run()
    control(page.button, "Add belief").click().run()
    control(page.text_input, "Expert 1").set_value("Ann").run()
    control(page.text_input, "Guide").set_value("speed^2")
    control(page.button, "Add belief").click().run()
    control(page.text_input, "Expert 1").set_value("Anna")
    control(page.button, "Add an expert").click().run()
    assert [belief.expert for belief in scene(page).beliefs] == [None, "Anna", "Anna"]
    assert [expert.name for expert in scene(page).experts] == ["Anna", "Expert A"]


def test_the_same_belief_is_not_added_twice(page):
    for _ in range(2):
        control(page.button, "Add belief").click().run()
    assert len(scene(page).beliefs) == 2 and workspace(page).notice.text == "That is belief 2 already."


def test_a_title_can_be_typed(page):
    control(page.text_input, "Title").set_value("Braking").run()
    assert scene(page).title == "Braking"


def test_every_control_has_help():
    controls = """button download_button form_submit_button menu_button popover page_link selectbox
        multiselect slider select_slider toggle checkbox radio pills segmented_control text_input
        text_area number_input file_uploader"""
    calls = [
        (path.name, node)
        for path in APP.parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "attr", "") in controls.split()
    ]
    helped = [
        (
            name,
            call.lineno,
            "help" in [k.arg for k in call.keywords] or (call.func.attr == "button" and len(call.args) > 2),
        )
        for name, call in calls
    ]
    assert len(helped) > 100 and [each for each in helped if not each[2]] == []
