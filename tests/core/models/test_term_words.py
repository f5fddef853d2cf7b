"""What the smooth model says that the rows chose."""

import numpy as np
import pandas as pd
import pytest

from priorpad.core.run import prepare

rng = np.random.default_rng(0)
ROWS = pd.DataFrame({name: rng.random(300) for name in "abcd"} | {"g": rng.choice(list("uvw"), 300)})
NOISE = rng.normal(0, 0.1, 300)


def terms(truth, inputs, **more):
    scene = {"inputs": list(inputs), "output": {"name": "y"}, **more}
    model = prepare(scene | {"data": {"rows": ROWS.assign(y=ROWS.eval(truth) + NOISE)}})
    return model.family.chosen_terms(model.scene)


@pytest.mark.parametrize(
    ("truth", "shape"), [("0 * a", "none"), ("a", "line"), ("sin(3 * a)", "coarse"), ("sin(60 * a)", "fine")]
)
def test_a_curve_is_named_by_its_shape(truth, shape):
    assert terms(truth, "a")["effects"] == {"a": shape}


def test_only_the_interactions_that_there_are_are_named():
    found = terms("3 * a * b + c + (g == 'u')", "abcdg")
    assert found["interactions"] == [["a", "b"]]
    assert [found["effects"][name] for name in "cdg"] == ["line", "none", "labels"]
    assert "an interaction of a with b" in found["text"]
    assert terms("3 * a * b", "ab", smooth={"interactions": False})["interactions"] == []
