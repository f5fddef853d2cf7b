"""Pins, and the figures that go before them."""

import priorpad
from priorpad.core.editing import edits
from priorpad.dashboard.session.figure_draft import Draft, Pin
from priorpad.dashboard.session.visit import Visit


def test_pins_and_their_words_outlast_other_figures():
    one = priorpad.load("cars")
    other = priorpad.load("dose")
    pinned = Draft().pinned(one).pinned(other).restyled(title="Both", x_label="v", preset="column")
    dropped = pinned.joined(Draft(pins=(Pin(other), Pin(other))))
    single = pinned.of_view(other)
    assert dropped.panels == (Pin(other), Pin(other))
    assert (single.single.x_label, single.style.title, single.style.preset) == (None, None, "column")
    for draft in (dropped, single, dropped.of_view(one)):
        assert Draft.read(draft.to_dict()) == draft and draft.of_pins() == pinned
    labelled = single.restyled(x_label="mg")
    assert labelled.of_view(edits.change(other, seed=1)).single.x_label == "mg"
    assert labelled.of_view(one).single.x_label is None


def test_a_pins_words_outlast_a_reload_behind_a_figure_of_the_same_view():
    scene = priorpad.load("cars")
    pinned = Draft().pinned(scene).restyled(title="Mine")
    for draft in (pinned, pinned.of_view(scene)):
        assert Draft.read(draft.to_dict()) == draft and draft.of_pins() == pinned


def test_pinning_erases_no_title():
    one = priorpad.load("cars")
    other = priorpad.load("dose")
    titled = Draft().of_view(one).restyled(title="Braking", x_label="v").with_panels([Pin(one, "Before")])
    pinned = titled.pinned(one)
    assert (pinned.shows_pins, pinned.style, pinned.pins) == (True, titled.style, (Pin(one, "Before"),))
    behind = titled.pinned(other)
    assert (behind.style, behind.panels, behind.pins) == (titled.style, titled.panels, (Pin(other),))
    both = pinned.of_view(one).restyled(title="Another").pinned(one)
    assert (both.style.title, both.of_pins().style.title, len(both.pins)) == ("Another", "Braking", 2)


def test_a_panel_is_edited_in_place_and_keeps_its_words():
    visit = Visit()
    second = Pin(priorpad.load("dose"), "B", x_label="mg")
    visit.draft = Draft(pins=(Pin(priorpad.load("cars")), second))
    visit.edit_panel(second, "simulated")
    visit.editor("sketch").edit(lambda scene: edits.change(scene, seed=3))
    assert visit.edited_panel == 1
    visit.leave_panel(updating=True)
    _, pin = visit.draft.panels
    assert (pin.scene.seed, pin.scene.view.plot, pin.words, visit.destination) == (
        3,
        "simulated",
        ["B", "mg"],
        "figure",
    )
    visit.edit_panel(pin, "main")
    visit.open(priorpad.load("emax"))
    assert visit.edited_panel is None


def test_an_old_figures_labels_go_to_its_first_panel():
    panels = [{"title": None, "scene": priorpad.load(name).to_dict()} for name in ("cars", "dose")]
    draft = Draft.read({"priorpad": 1, "style": {"x_label": "v"}, "panels": panels})
    assert [pin.x_label for pin in draft.panels] == ["v", None] and draft.shows_pins


def test_leave_to_carry_all_rows_does_not_pass_to_the_next_figure():
    first = Draft().of_view(priorpad.load("cars")).restyled(carry="all")
    assert first.of_view(priorpad.load("dose")).style.carry == "shown"


def test_the_figure_has_an_undo_of_its_own():
    visit = Visit()
    visit.draft = visit.draft.pinned(priorpad.load("cars")).restyled(title="Mine")
    before = visit.draft
    assert not visit.history("figure").can_undo
    visit.draft = visit.draft.with_panels([])
    visit.history("figure").undo()
    assert visit.draft == before
    visit.history("figure").redo()
    assert visit.draft.panels == ()
