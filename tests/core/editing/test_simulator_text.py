"""Simulators as lines of text."""

import pytest

import priorpad
from priorpad.core.editing import edits, simulator_text


@pytest.mark.parametrize("name", ["flat-1d", "ma2", "ring", "exam-grade"])
def test_a_simulator_survives_being_written_as_text(name):
    scene = priorpad.load(name)
    texts = simulator_text.texts(scene)
    again = edits.change(scene, **simulator_text.read(scene, texts))
    assert (again.simulator, again.parameters) == (scene.simulator, scene.parameters)
    assert simulator_text.texts(again) == texts


@pytest.mark.parametrize(
    ("part", "text", "message"),
    [
        ("parameters", "a uniform", "like a ~ uniform"),
        ("parameters", "a ~ normal(0, wide)", "'wide' is not a number"),
        ("noise", "u ~ normal\nu ~ uniform", "used twice"),
        ("observed", " ", "cannot be empty"),
    ],
)
def test_text_that_cannot_be_read_is_refused(part, text, message):
    scene = priorpad.load("ring")
    with pytest.raises(priorpad.InputError, match=message):
        simulator_text.read(scene, simulator_text.texts(scene) | {part: text})


def test_new_formulas_drop_an_examples_words_and_epsilon_but_not_the_users_own_title():
    scene = edits.change(priorpad.load("flat-1d"), title="My trial", inference={"epsilon": 0.5})
    typed = simulator_text.texts(scene) | {"region": "theta > 0"}
    same = simulator_text.retyped(scene, typed)
    assert scene.note and (same.title, same.note, same.inference.epsilon) == ("My trial", scene.note, 0.5)
    new = simulator_text.retyped(scene, typed | {"outputs": "y = 100 * (theta + u)"})
    assert (new.title, new.note, new.inference.epsilon) == ("My trial", None, None)
    assert new.prior_region.box["theta"][0] == 0
