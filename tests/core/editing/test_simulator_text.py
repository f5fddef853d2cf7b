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
