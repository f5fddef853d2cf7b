"""Pins, and the figures that go before them."""

import priorpad
from priorpad.core.editing import edits
from priorpad.dashboard.session.figure_draft import Draft, Pin


def test_pins_and_their_words_outlast_other_figures():
    one = priorpad.load("cars")
    other = priorpad.load("dose")
    pinned = Draft().pinned(one).pinned(other).restyled(title="Both", x_label="v", preset="column")
    dropped = pinned.joined(Draft(pins=(Pin(other), Pin(other))))
    single = pinned.of_view(other)
    assert dropped.panels == (Pin(other), Pin(other))
    assert (single.style.x_label, single.style.title, single.style.preset) == (None, None, "column")
    for draft in (dropped, single, dropped.of_view(one)):
        assert Draft.read(draft.to_dict()) == draft and draft.of_pins() == pinned
    labelled = single.restyled(x_label="mg")
    assert labelled.of_view(edits.change(other, seed=1)).style.x_label == "mg"
    assert labelled.of_view(one).style.x_label is None


def test_a_pins_words_outlast_a_reload_behind_a_figure_of_the_same_view():
    scene = priorpad.load("cars")
    pinned = Draft().pinned(scene).restyled(title="Mine")
    for draft in (pinned, pinned.of_view(scene)):
        assert Draft.read(draft.to_dict()) == draft and draft.of_pins() == pinned
