"""The plots of ROMC's steps."""

import json

import numpy as np
import pytest
from scipy.spatial import ConvexHull

import priorpad
from priorpad.core.romc.regions import Boxes
from priorpad.core.run import stream
from priorpad.core.scene import Scaling
from priorpad.dashboard.plots.renderers.plotly_figure import encode
from priorpad.dashboard.plots.romc.side_panels import outlines
from priorpad.dashboard.plots.romc.view import STEPS
from priorpad.dashboard.plots.style import LIGHT
from priorpad.dashboard.server.jobs import Job
from priorpad.dashboard.session.simulator_editor import SimulatorEditor
from priorpad.dashboard.views.simulators.live import SimulatorFrames
from priorpad.dashboard.views.simulators.pad import handle
from tests.scenes import builtin, simulator


def test_a_box_is_drawn_as_the_hull_of_its_corners():
    rng = np.random.default_rng(0)
    axes = np.linalg.qr(rng.normal(size=(1, 4, 4)))[0]
    half = rng.random((1, 4))
    centre = rng.normal(size=(1, 4))
    (outline,) = outlines(
        Boxes(np.zeros(1), centre, centre, axes, half, half, np.ones(1), np.zeros(1, bool)),
        Scaling.of([(-1, 1)] * 4),
        [3, 1],
    )
    signs = np.array(np.meshgrid(*[[-1, 1]] * 4)).reshape(4, -1).T
    corners = (centre + (signs * half) @ axes[0])[:, [3, 1]]
    hull = corners[ConvexHull(corners).vertices]
    np.testing.assert_allclose(np.sort(outline[:-1], axis=0), np.sort(hull, axis=0))


@pytest.mark.long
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
    editor = SimulatorEditor(priorpad.load(scene))
    for snapshot in [None, *stream(editor.model)]:
        job = Job(object(), lambda run, snapshot=snapshot: [snapshot], lambda: None)
        job.wait()
        for index, step in enumerate([*STEPS, "all"]):
            editor.look(step=step, seed=None, zoomed=index % 2 == 1)
            if index % 3 == 1:
                handle(editor, {"type": "draw", "tool": "seed", "points": [(0.1, 0.1 * index)]})
            parts = SimulatorFrames(editor, LIGHT, [job]).parts()
            frames = json.loads(encode({key: part.build() for key, part in parts.items()}))
            assert frames["regions"]["figure"]["data"]
    assert set(parts) == {"regions", "texts", "epsilon", "observation"}
    assert 0 <= editor.view.seed < 40
