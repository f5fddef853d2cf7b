"""Where nobody named a model, the network takes the smooth model's place if it predicts clearly better."""

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.checks import model_choice
from priorpad.core.editing.edits import apply_remedy
from priorpad.core.run import prepare, stream
from tests.scenes import rises


def table(truth, inputs, rows, **more):
    rng = np.random.default_rng(0)
    x = rng.random((rows, inputs))
    names = [f"x{index}" for index in range(inputs)]
    frame = pd.DataFrame(x, columns=names).assign(y=truth(x) + rng.normal(0, 0.2, rows))
    return {"inputs": names, "output": {"name": "y"}, "data": {"rows": frame}} | more


def ridge(x):
    return np.sin(3 * x.sum(axis=1))


@pytest.mark.parametrize(
    ("inputs", "more", "may"),
    [
        (3, {}, True),
        (2, {}, False),
        (3, {"smooth": {}}, False),
        (3, {"smooth": {"or_network": True}}, True),
        (3, {"smooth": {"or_network": True, "interactions": False}}, False),
    ],
)
def test_only_a_model_that_nobody_named_gives_way(inputs, more, may):
    scene = priorpad.load(table(ridge, inputs, 20, **more))
    assert (scene.model.alternative(scene) is not None) == may
    assert priorpad.load(scene.to_dict()).model == scene.model


@pytest.mark.long
def test_an_ordinary_table_is_not_fitted_twice(monkeypatch):
    monkeypatch.setattr(model_choice, "_held_out_scores", None)
    model = prepare(table(lambda x: np.sin(3 * x[:, 0] * x[:, 1]) + x[:, 2], 5, 500))
    assert model_choice.is_undecided(model)
    next(each for each in stream(model) if each.posterior.phase == "sampling")
    assert not model_choice.is_undecided(model) and model_choice.chosen(model) is None


@pytest.mark.long
def test_a_ridge_across_five_inputs_gets_the_network_whatever_the_beliefs():
    scene = table(ridge, 5, 600)
    model = prepare(scene)
    *_, result = stream(model, evaluate=False)
    [note] = [each for each in result.findings if each.code == "network_chosen"]
    assert (result.summary["model"], result.summary["method"]) == ("network", "laplace")
    assert result.converged and result.posterior.model.stands_for(model) and result.summary["fit"]
    assert result.summary["fit"]["adopted"] == {}
    new = np.random.default_rng(1).random((500, 5))
    low, high = np.quantile(result.posterior.predict(new), [0.05, 0.95], axis=0)
    assert np.mean((low < ridge(new)) & (ridge(new) < high)) > 0.8
    assert model_choice.chosen(prepare(scene | {"beliefs": [rises("x0")]})).note == note
    for stated in (model.scene, result.scene):
        kept = apply_remedy(stated, note.remedy)
        assert kept.model.name == "smooth" and kept.model.alternative(kept) is None
