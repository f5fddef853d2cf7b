"""A visitor's history, what the tab keeps, and that a result stays with its scene."""

import json

import pytest

import priorpad
from priorpad.core.editing import edits
from priorpad.core.loading.files import parse_json
from priorpad.dashboard.server.channel import Channel, FramePart
from priorpad.dashboard.server.model_cache import model_of
from priorpad.dashboard.session.figure_draft import Draft, Pin
from priorpad.dashboard.session.lessons import builtin_lesson, lesson_names, read_lesson
from priorpad.dashboard.session.links import Links
from priorpad.dashboard.session.mode import Mode
from priorpad.dashboard.session.text_lines import in_words
from priorpad.dashboard.session.visit import Place, Visit, read_file
from tests.scenes import line, rises, rows, simulator

MINE = line(rises(), title="Mine", data=rows((1, 2)), view={"show": "both", "band": "data"})


def visiting(scene=MINE):
    visit = Visit()
    visit.open(priorpad.load(scene))
    return visit, visit.editor(visit.page)


def test_undo_brings_back_the_view_of_another_scene_but_leaves_it_after_an_edit():
    visit, editor = visiting()
    mine = editor.document
    visit.open(priorpad.load("penguins"), example=True)
    editor.show = "prior"
    editor.edit(lambda scene: edits.change(scene, seed=1))
    editor.show = "posterior"
    editor.undo()
    assert editor.show == "posterior"
    editor.undo()
    assert editor.document == mine
    editor.redo()
    assert (editor.scene.names[0], editor.show) == ("bill_length", "posterior")


def test_undo_in_a_lesson_moves_the_card_with_the_picture():
    visit, editor = visiting()
    lesson = builtin_lesson("posterior")
    for step in range(4):
        visit.go_to(Place(lesson, step))
    for step in (2, 1, 0):
        editor.undo()
        assert visit.place.step == step and editor.document == edits.self_contained(lesson.scenes[step])
    editor.undo()
    assert (visit.place, editor.scene.title) == (None, "Mine")


def reloaded(visit):
    before = Links(visit)
    after = Links(again := Visit())
    after.follow(before.query("sketch"))
    after.restore(before.query("sketch"), before.work()[0])
    return again


@pytest.mark.parametrize("times", [1, 2])
@pytest.mark.parametrize("over", ["lesson", "examples"])
def test_a_scene_that_others_were_opened_over_outlasts_a_reload(over, times):
    visit, editor = visiting()
    mine = editor.document
    for step, name in enumerate(["penguins", "dose", "enzyme", "valley"]):
        if over == "lesson":
            visit.go_to(Place(builtin_lesson("priors"), step))
        else:
            visit.open(priorpad.load(name), example=True)
    for _ in range(times):
        visit = reloaded(visit)
    assert (visit.place is not None) == (over == "lesson")
    visit.editor("sketch").undo()
    assert visit.editor("sketch").document == mine and visit.place is None


@pytest.mark.parametrize("name", lesson_names())
def test_presenting_keeps_the_controls_that_a_task_names(name):
    visit = Visit()
    lesson = builtin_lesson(name)
    visit.mode = Mode("present")
    for step, written in enumerate(lesson.written.steps):
        visit.go_to(Place(lesson, step))
        for words, control in [
            ("Network", "network"),
            ("Diagnostics", "diagnostics"),
            ("New seed", "sampler"),
        ]:
            assert visit.shows(control) == (words in written.task)


def test_a_lesson_is_written_as_a_file_that_opens():
    lesson = builtin_lesson("samplers")
    assert read_lesson(parse_json(lesson.text.encode())).scenes == lesson.scenes


def test_two_lambdas_are_two_models():
    up, down = (priorpad.load(line(rises(guide))) for guide in (lambda x: x[0], lambda x: -x[0]))
    models = [model_of(scene) for scene in (up, down, up)]
    assert [model.fields[0].demand(4).directions[0, 0] for model in models] == [1, -1, 1]
    assert models[0] is models[2]


def test_a_seed_that_is_not_there_is_refused():
    _, bench = visiting(simulator("a + u"))
    bench.look_at_seed(999_999)
    assert "can be looked at" in bench.notice.text and bench.document.view is None


@pytest.mark.parametrize(
    ("message", "start"),
    [
        ("beliefs[1]: no.", "Belief 2: no"),
        ("beliefs[0].region: no.", "Belief 1, region: no"),
        ("inputs[0].range: no.", "Input 1, range: no"),
        ("prior_region: no.", "Prior region: no"),
        ("questions[2]: no.", "Question 3: no"),
        ("network.hidden[1]: no.", "Units in each hidden layer: no"),
        ("inference.samples_per_region: no.", "Samples per region: no"),
        ("inference.epsilon: no.", "ε: no"),
        ("data: rows[3], column 'a_b': no.", "Data: row 4, column 'a_b': no"),
        ("'a_b[1]' is no name: really.", "'a_b[1]' is no name"),
    ],
)
def test_messages_name_their_place_in_the_pages_words(message, start):
    assert in_words(message).startswith(start)


@pytest.mark.parametrize("content", [b"x,y\n1,2\n", b"Title\nx;y\n1;2\n", b"PK\x03\x04"])
def test_a_table_in_place_of_a_scene_is_told_where_to_go(content):
    with pytest.raises(priorpad.InputError, match="a table, not a scene"):
        read_file(content)


def test_one_figure_that_fails_costs_no_other():
    channel = Channel()
    parts = {
        "bad": FramePart(1, lambda: 1 / 0),
        "nan": FramePart(1, lambda: float("nan")),
        "good": FramePart(1, lambda: 3),
    }
    channel.publish(lambda: parts)
    message = json.loads(channel._message({}, False)[1])
    assert message["good"] == 3 and "could not be drawn" in message["bad"]["fault"] + message["nan"]["fault"]
    channel.publish(lambda: 1 / 0)
    assert "could not be drawn" in json.loads(channel._message({}, False)[1])["texts"]["status"][0][0]


def test_pins_and_their_words_outlast_other_figures():
    one, other = (priorpad.load(name) for name in ("cars", "dose"))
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
