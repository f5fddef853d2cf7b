import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.evaluation.scores import gap_lines, group_rates
from priorpad.core.run import prepare


def table(output):
    """The three held-out rows are far apart in x, and the groups as a whole are not."""
    frame = pd.DataFrame({"x": np.repeat(np.arange(20.0), 2), "g": ["a", "b"] * 20})
    frame["y"] = 4 * frame.x + 6 * (frame.g == "a")
    frame["ill"] = np.tile([0, 0, 1, 1], 10)
    frame["kept"] = np.isin(frame.index, [1, 3, 38]).astype(int)
    evaluation = {"holdout": "kept > 0", "group": "g"}
    scene = {"inputs": ["x", "g"], "output": output, "data": {"rows": frame}, "evaluation": evaluation}
    return prepare(priorpad.load(scene)).data


def test_a_gap_in_mean_prediction_is_that_of_the_whole_table():
    found = group_rates(lambda x: 4 * x[:, 0] + 6 * x[:, 1], table({"name": "y"}), "g")
    assert found["gaps"] == {"mean_prediction": pytest.approx(6)}
    assert [group["rows"] for group in found["groups"]] == [20, 20]


def test_error_rates_do_not_rest_on_three_held_out_rows():
    data = table({"name": "ill", "type": "classification"})
    found = group_rates(lambda x: (x[:, 0] >= 10) * x[:, 1], data, "g")
    assert found["gaps"] == {"mean_prediction": 0.5, "false_positive": 0.5, "false_negative": -0.5}
    assert next(gap_lines({"network": found})).endswith("(errors on all rows)")


def test_error_rates_are_those_of_the_held_out_rows_where_these_are_enough():
    frame = pd.DataFrame({"x": np.arange(400.0), "g": ["a", "b"] * 200, "ill": [0, 0, 1, 1] * 100})
    scene = {"inputs": ["x", "g"], "output": {"name": "ill", "type": "classification"}}
    data = prepare(scene | {"data": {"rows": frame}, "evaluation": {"holdout": "x >= 200"}}).data
    found = group_rates(lambda x: (x[:, 0] >= 200) * x[:, 1], data, "g")
    assert found["gaps"] == {"mean_prediction": 0.5, "false_positive": 1, "false_negative": -1}
    assert found["errors_on"] == "held-out rows"
