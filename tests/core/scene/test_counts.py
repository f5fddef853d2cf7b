"""Counts and proportions in a scene: what is refused, by which row, and what beliefs and draws mean."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import priorpad
from priorpad.core.scene import load_dataset
from priorpad.core.scene.passing_on import without_unused_columns
from tests.scenes import interval, line

PROPORTION = {"name": "y", "type": "proportion", "trials": "n"}
COUNT = {"name": "y", "type": "count", "exposure": "n"}


def with_row(output, row, *beliefs):
    return line(*beliefs, output=output, data={"csv": f"x,y,n,who\n1,2,10,a\n{row},b\n9,8,10,c\n"})


@pytest.mark.parametrize(
    ("output", "row", "message"),
    [
        (PROPORTION, "5,12,10", "line 3, column 'y' has more successes than trials: 12 out of 10"),
        (PROPORTION, "5,-1,10", "line 3, column 'y' has -1, but a count cannot be negative"),
        (PROPORTION, "5,3,10.5", "line 3, column 'n' has 10.5, but trials are a whole number"),
        (COUNT, "5,2.5,10", "line 3, column 'y' has 2.5, but a count is a whole number"),
        (COUNT, "5,3,0", r"line 3, column 'y' has a count of 3 at an exposure of 0"),
        (COUNT, "5,3,-2", "line 3, column 'n' has -2, but an exposure cannot be negative"),
        (PROPORTION | {"trials": None}, "5,3,10", "output.trials: name the column"),
        (PROPORTION | {"trials": "Y"}, "5,3,10", "is the output itself"),
        (COUNT | {"exposure": "nn"}, "5,3,10", "no column 'nn'"),
    ],
)
def test_an_impossible_count_is_refused_by_its_row(output, row, message):
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.load(with_row(output, row))


def test_shares_in_place_of_successes_are_told_so():
    rows = [{"x": 1, "y": 0.2, "n": 10}, {"x": 2, "y": 0.5, "n": 10}]
    with pytest.raises(priorpad.InputError, match=r"rows\[0].*not their share.*1 more"):
        priorpad.load(line(output=PROPORTION, data={"rows": rows}))


@pytest.mark.parametrize(("row", "note"), [("5,0,0", "1 data row with 0 in 'n'"), ("5,3,", "1 in 'n'")])
@pytest.mark.parametrize("output", [PROPORTION, COUNT])
def test_a_row_without_a_size_is_left_out_with_a_note(output, row, note):
    data = load_dataset(priorpad.load(with_row(output, row)))
    assert (data.y.tolist(), data.size.tolist(), data.dropped) == ([2, 8], [10, 10], 1)
    assert note in " ".join(data.notes)


def test_a_scene_that_is_passed_on_keeps_its_sizes():
    passed_on = without_unused_columns(priorpad.load(with_row(COUNT, "5,3,2.5")))
    assert "who" not in passed_on.data.table.columns
    assert load_dataset(passed_on).size.tolist() == [10, 2.5, 10]


def test_a_rate_is_positive_and_its_range_may_start_at_zero():
    scene = line(output=COUNT | {"range": [0, 50]})
    assert priorpad.load(scene).to_dict()["output"]["range"] == [0, 50]
    assert priorpad.run(scene).prior.predict([0, 5, 10]).min() > 0
    with pytest.raises(priorpad.InputError, match="rates above zero"):
        priorpad.load(scene | {"beliefs": [interval(5, -1, 3, 0.9)]})


def test_draws_give_chances_and_counts_of_any_size():
    prior = priorpad.run(line(output=PROPORTION)).prior
    np.testing.assert_allclose(prior.expected([2, 7]), expit(prior.predict([2, 7])))
    new = prior.simulate([2, 7], size=[1, 1_000_000])
    assert set(new[:, 0]) == {0, 1}
    np.testing.assert_allclose(new[:, 1] / 1e6, prior.expected([7])[:, 0], atol=0.003)
    np.testing.assert_array_equal(prior.simulate(pd.DataFrame({"x": [2, 7], "n": [1, 1_000_000]})), new)
    for size in ([1, 2, 3], -1, 2.5, "many"):
        with pytest.raises(priorpad.InputError, match="size: "):
            prior.simulate([2, 7], size=size)
    with pytest.raises(priorpad.InputError, match="only a proportion or a count"):
        priorpad.run(line()).prior.simulate([2], size=3)
