"""The Streamlit widgets, without a browser."""

from priorpad import load
from priorpad.core.models.kinds import KINDS
from priorpad.core.scene.data import Data
from priorpad.dashboard.session.model_controls import model_panel
from tests.core.models.cosines import Cosines
from tests.dashboard.controls import control, editor, scene


def test_a_typed_belief_is_added_and_a_bad_one_keeps_its_text(page):
    control(page.selectbox, "The function").select("falls with")
    control(page.text_input, "Region").set_value("speed > 25")
    control(page.text_input, "Guide").set_value("sped^2")
    control(page.button, "Add belief").click().run()
    assert "Did you mean 'speed'" in editor(page).notice.text
    assert (len(scene(page).beliefs), control(page.text_input, "Guide").value) == (1, "sped^2")
    control(page.text_input, "Guide").set_value("speed^2")
    control(page.button, "Add belief").click().run()
    assert (scene(page).beliefs[1].guide, scene(page).beliefs[1].region.box) == (
        "-(speed^2)",
        {"speed": (25, 35)},
    )


def test_a_card_changes_its_belief_and_follows_an_undo(page):
    page.select_slider[0].set_value("gentle").run()
    control(page.toggle, "Belief 1 is on").set_value(False).run()
    assert (scene(page).beliefs[0].strength, scene(page).beliefs[0].enabled) == (30, False)
    control(page.button, "Undo").click().run()
    control(page.button, "Undo").click().run()
    assert (page.select_slider[0].value, control(page.toggle, "Belief 1 is on").value) == (
        "firm",
        True,
    )


def choose(page, label):
    control(page.radio, "The function is").set_value(label).run()


def test_settings_reach_the_scene_and_a_refused_one_does_not(page):
    choose(page, "Network")
    control(page.text_input, "Units in each hidden layer").set_value("20, 10").run()
    control(page.text_input, "Units in each hidden layer").set_value("999").run()
    control(page.number_input, "Noise (standard deviation)").set_value(12.0).run()
    control(page.text_input, "Input name").set_value("pace")
    control(page.number_input, "Input to").set_value(50.0)
    control(page.button, "Apply axes").click().run()
    control(page.button, "New seed").click().run()
    now = scene(page)
    assert (now.model.hidden, now.output.noise, now.seed) == ((20, 10), 12, 1)
    assert (now.beliefs[0].guide, now.ranges) == ("pace", ((0, 50),))


def test_an_interval_is_typed_and_certainty_is_explained(page):
    control(page.selectbox, "Kind of belief").select("interval").run()
    control(page.number_input, "At").set_value(30.0)
    control(page.number_input, "How sure (%)").set_value(100.0)
    control(page.button, "Add belief").click().run()
    assert "How sure: give a percentage above 0 and below 100" in editor(page).notice.text
    control(page.number_input, "How sure (%)").set_value(80.0)
    control(page.button, "Add belief").click().run()
    page.select_slider[1].set_value("50% sure").run()
    assert (scene(page).beliefs[1].at, scene(page).beliefs[1].probability) == ({"speed": 30}, 0.5)


def test_the_same_belief_is_not_added_twice(page):
    for _ in range(2):
        control(page.button, "Add belief").click().run()
    assert len(scene(page).beliefs) == 2 and editor(page).notice.text == "That is belief 2 already."


def test_a_title_can_be_typed(page):
    control(page.text_input, "Title").set_value("Braking").run()
    assert scene(page).title == "Braking"


def test_a_range_can_move_past_its_own_end_in_two_steps(page):
    control(page.radio, "The function is").set_value("My own formula").run()
    assert scene(page).model.name == "smooth"
    control(page.text_input, "Formula").set_value("a * speed").run()
    low, high = scene(page).model.parameters[0].range
    control(page.number_input, "Parameter 1 from").set_value(high + 1).run()
    assert "is empty" in editor(page).notice.text
    assert scene(page).model.parameters[0].range == (low, high)
    control(page.number_input, "Parameter 1 to").set_value(high + 5).run()
    assert scene(page).model.parameters[0].range == (high + 1, high + 5)
    control(page.toggle, "normal").set_value(True).run()
    assert scene(page).model.parameters[0].normal == (high + 3, 1)
    control(page.radio, "The function is").set_value("Network").run()
    assert scene(page).model.name == "network" and len(scene(page).beliefs) == 1


def test_a_model_that_is_chosen_again_is_as_it_was_left(page):
    choose(page, "Network")
    control(page.text_input, "Units in each hidden layer").set_value("7").run()
    choose(page, "My own formula")
    control(page.text_input, "Formula").set_value("a * speed").run()
    control(page.number_input, "Parameter 1 to").set_value(99.0).run()
    formula = scene(page).model
    choose(page, "Smooth")
    choose(page, "Network")
    assert scene(page).model.hidden == (7,)
    control(page.button, "New seed").click().run()
    choose(page, "My own formula")
    assert scene(page).model == formula and scene(page).seed == 1
    choose(page, "Smooth")
    control(page.text_input, "Input name").set_value("pace")
    control(page.button, "Apply axes").click().run()
    page.session_state["visit"].take_table(Data(csv="pace,distance\n1,2\n5,9\n9,30\n"))
    choose(page.run(), "My own formula")
    assert (scene(page).model.formula, scene(page).model.parameters) == ("a * pace", formula.parameters)
    assert (len(editor(page).model.data), len(scene(page).beliefs)) == (3, 1)
    page.session_state["visit"].open(load("enzyme"))
    assert not editor(page).left_models


def test_a_period_brings_the_smooth_model_and_returns_with_it(page):
    page.session_state["visit"].open(load("blank"))
    control(page.run().text_input, "Input repeats every").set_value("2.5")
    control(page.button, "Apply axes").click().run()
    assert (scene(page).model.name, scene(page).inputs[0].period) == ("smooth", 2.5)
    choose(page, "Network")
    assert (scene(page).model.name, scene(page).inputs[0].period) == ("network", None)
    assert any("period of x is set aside" in getattr(each, "text", "") for each in model_panel(editor(page)))
    control(page.text_input, "Input repeats every").set_value("4")
    control(page.button, "Apply axes").click().run()
    assert "Choose the smooth model" in editor(page).notice.text
    choose(page, "Smooth")
    assert scene(page).inputs[0].period == 2.5


def test_interactions_are_offered_among_several_inputs(page):
    assert "Interactions" not in [each.label for each in page.toggle]
    page.session_state["visit"].open(load("bills"))
    control(page.run().toggle, "Interactions").set_value(False).run()
    assert scene(page).model.interactions is False


def test_a_model_with_no_editor_of_its_own_gets_a_form_from_its_schema(page, monkeypatch):
    monkeypatch.setitem(KINDS, Cosines.key, Cosines)
    control(page.run().radio, "The function is").set_value(Cosines.label).run()
    control(page.number_input, "Terms").set_value(5).run()
    control(page.number_input, "Terms").set_value(500).run()
    assert "terms: 500 is outside" in editor(page).notice.text
    assert scene(page).to_dict()["cosines"] == {"terms": 5, "smoothing": 0.2}
