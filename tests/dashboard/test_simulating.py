"""Gestures and typing on the Simulators page, without a browser."""

import pytest

import priorpad
from priorpad.core.editing import edits, simulator_text
from priorpad.dashboard.session.simulator_editor import SimulatorEditor
from priorpad.dashboard.views.simulators.events import handle
from priorpad.dashboard.views.simulators.prior_shapes import shapes
from tests.scenes import builtin, simulator


def on(scene):
    return SimulatorEditor(priorpad.load(scene))


def draw(bench, tool, *points, **more):
    handle(bench, {"type": "draw", "tool": tool, "points": points, **more})
    return bench.scene.to_dict().get("prior_region")


def test_a_drawn_part_of_the_prior_replaces_only_what_it_overlaps():
    bench = on(simulator("a + u"))
    draw(bench, "span", (-2, 0), (-1, 0))
    draw(bench, "span", (0, 0), (2, 0))
    assert draw(bench, "span", (1, 0), (0.5, 0)) == [{"box": {"a": [-2, -1]}}, {"box": {"a": [0.5, 1]}}]
    assert len(draw(bench, "span", (0.8, 0), (1.5, 0), shift=True)) == 3
    handle(bench, {"type": "delete", "part": 0})
    handle(bench, {"type": "reshape", "part": 0, "from": [[0.5, 0], [1, 1]], "to": [[0, 0], [0.2, 1]]})
    before = draw(bench, "span", (0, 0))
    assert before == [{"box": {"a": [0, 0.2]}}, {"box": {"a": [0.8, 1.5]}}]
    assert "needs some width" in bench.notice.text


def test_shapes_belong_to_the_pair_that_they_were_drawn_on():
    bench = on(simulator("a + b + c + u", parameters="abc"))
    draw(bench, "box", (0, 0), (1, 1))
    bench.look(pair=(2, 1))
    assert draw(bench, "box", (-1, 0), (0, 2)) == {"box": {"a": [0, 1], "b": [0, 2], "c": [-1, 0]}}
    assert draw(bench, "lasso", (-1, 0), (1, 0), (1, 1.5))["axes"] == ["c", "b"]
    bench.look(pair=(1, 2))
    assert shapes(bench)[0]["paths"][0][0] == [0, -1]
    bench.look(pair=(0, 1))
    assert shapes(bench) == []


def test_one_drag_of_a_dial_is_one_undo_step():
    bench = on(builtin("gaussian_2d"))
    for power, drag in [(-2, 1), (-1.5, 1), (-1, 1), (0, 2)]:
        handle(bench, {"type": "dial", "dial": "epsilon", "at": [power, 0], "drag": drag})
    handle(bench, {"type": "dial", "dial": "observation", "at": [0.8, -1.2], "drag": 3})
    assert bench.scene.observed[0] == -0.5 and bench.scene.observed[1] > 2
    seen = []
    while bench.can_undo:
        bench.undo()
        seen.append(bench.scene.inference.epsilon)
    assert seen == [1, 0.1, None]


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
