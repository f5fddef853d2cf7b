"""Gestures, typing and figures of the Simulators page, without a browser."""

import json

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import priorpad
from priorpad.core.editing import edits, simulator_text
from priorpad.core.romc.boxes import Boxes
from priorpad.core.run import stream
from priorpad.core.scene import Scaling
from priorpad.dashboard.plots.romc.one_seed import outlines
from priorpad.dashboard.plots.romc.view import STEPS
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.server.channel import encode
from priorpad.dashboard.server.jobs import Job
from priorpad.dashboard.session.simulator_editor import SimulatorEditor
from priorpad.dashboard.views.simulators.events import handle
from priorpad.dashboard.views.simulators.live import SimulatorFrames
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


def test_a_box_is_drawn_as_the_hull_of_its_corners():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(1, 4, 4)))[0]
    half = rng.random((1, 4))
    centre = rng.normal(size=(1, 4))
    (outline,) = outlines(
        Boxes(np.zeros(1), centre, centre, axes, half, half), Scaling.of([(-1, 1)] * 4), [3, 1]
    )
    signs = np.array(np.meshgrid(*[[-1, 1]] * 4)).reshape(4, -1).T
    corners = (centre + (signs * half) @ axes[0])[:, [3, 1]]
    hull = corners[ConvexHull(corners).vertices]
    np.testing.assert_allclose(np.sort(outline[:-1], axis=0), np.sort(hull, axis=0))


@pytest.mark.parametrize(
    "scene",
    [
        builtin("flat_1d", seeds=40, method="omc", compare=["rejection"]),
        builtin("ma2", seeds=1, method="classic"),
        simulator(
            "a + b + c + u", parameters="abc", prior_region={"where": "a > b"}, inference={"seeds": 40}
        ),
        simulator("a + 0.1u", observed=[9], inference={"seeds": 40, "epsilon": 0.1}),
        simulator("log(-1 - a^2) + b + u", parameters="ab", inference={"seeds": 40}),
    ],
)
def test_every_step_of_every_snapshot_can_be_drawn_and_clicked(scene):
    bench = on(scene)
    for snapshot in [None, *stream(bench.model)]:
        job = Job(object(), lambda run, snapshot=snapshot: [snapshot], lambda: None)
        job.wait()
        for index, step in enumerate([*STEPS, "all"]):
            bench.look(step=step, seed=None, zoomed=index % 2 == 1)
            if index % 3 == 1:
                draw(bench, "seed", (0.1, 0.1 * index))
            parts = SimulatorFrames(bench, bench.model, 0, bench.view, LIGHT, job).parts()
            frames = json.loads(encode({key: part.build() for key, part in parts.items()}))
            assert frames["regions"]["figure"]["data"]
    assert set(parts) == {"regions", "texts", "epsilon", "observation"}
    assert 0 <= bench.view.seed < 40
