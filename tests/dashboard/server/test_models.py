"""Which scenes share a model."""

import priorpad
from priorpad.dashboard.server.models import model_of
from tests.scenes import line, rises


def test_two_lambdas_are_two_models():
    up = priorpad.load(line(rises(lambda x: x[0])))
    down = priorpad.load(line(rises(lambda x: -x[0])))
    models = [model_of(scene) for scene in (up, down, up)]
    assert [model.fields[0].demand(4).directions[0, 0] for model in models] == [1, -1, 1]


def test_equal_scenes_share_one():
    first, second = (model_of(priorpad.load(line(rises()))) for _ in range(2))
    assert first is second


def test_a_function_is_taken_as_it_stands():
    state = {"sign": 1}
    scene = priorpad.load(line(rises(lambda x: state["sign"] * x[0])))
    before = model_of(scene)
    state["sign"] = -1
    after = model_of(scene)
    assert after is not before and after.fields[0].demand(4).directions[0, 0] == -1
