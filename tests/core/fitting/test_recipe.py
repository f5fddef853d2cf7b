"""The paper's recipe is asked for by name, and no other setting brings it."""

import numpy as np
import pytest

import priorpad
from priorpad.core.editing import edits
from priorpad.core.run import prepare
from tests.scenes import line, rises


@pytest.mark.parametrize(
    ("version", "inference", "plain", "steps", "acceptance"),
    [
        (2, {"recipe": "paper"}, True, 10, 0.7),
        (2, {"recipe": "paper", "leapfrog_steps": 30, "target_acceptance": 0.9}, True, 30, 0.9),
        (2, {"leapfrog_steps": 10}, False, 10, 0.8),
        (1, {"leapfrog_steps": 20}, True, 20, 0.8),
        (1, {}, False, None, 0.8),
    ],
)
def test_what_the_settings_give(version, inference, plain, steps, acceptance):
    model = prepare(line(rises(), inference=inference) | {"priorpad": version})
    target = model.target(beliefs=True, data=False)
    assert (target.walls is None, np.max(target.mass) == 1) == (plain, plain)
    assert (model.scene.inference.fixed_steps, model.scene.inference.target_acceptance) == (steps, acceptance)


def test_the_recipe_can_be_taken_and_given_up():
    scene = priorpad.load(line(rises()))
    paper = edits.update(scene, "inference", recipe="paper", target_acceptance=None)
    assert paper.inference.target_acceptance == 0.7
    assert edits.update(paper, "inference", recipe=None, target_acceptance=None) == scene
