"""Which scenes share a model."""

import priorpad
from priorpad.dashboard.server.model_cache import model_of
from tests.scenes import line, rises


def test_two_lambdas_are_two_models():
    up = priorpad.load(line(rises(lambda x: x[0])))
    down = priorpad.load(line(rises(lambda x: -x[0])))
    models = [model_of(scene) for scene in (up, down, up)]
    assert [model.fields[0].demand(4).directions[0, 0] for model in models] == [1, -1, 1]
    assert models[0] is models[2]
