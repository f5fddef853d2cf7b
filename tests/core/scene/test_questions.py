"""Questions and numbers as people type them, and answers as they read them."""

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.editing.simulator_text import numbers
from priorpad.core.questions.answers import answer_lines
from priorpad.core.scene.quantities import Crossing, Difference, Question
from priorpad.core.scene.questions import read_question
from priorpad.core.wording import rounded
from tests.scenes import line, plane

WIDE = {"name": "x", "range": [0, 5_000]}
DAY = {"name": "day", "type": "date", "range": [2019, 2022]}
JUNE = 2020.414


@pytest.mark.parametrize(
    ("inputs", "text", "place"),
    [
        ([WIDE], "y at 1,500", [1500]),
        ([WIDE, WIDE | {"name": "w"}], "y at 1,500", [1, 500]),
        ([WIDE, WIDE | {"name": "w"}], "y at 1,500, 2,000.5", [1500, 2000.5]),
        ([DAY], "y at 2020-06-01", [JUNE]),
        ([DAY], "y at June 1, 2020", [JUNE]),
        ([DAY], "y at 2020.5", [2020.5]),
        ([WIDE, DAY], "y at day = June 1, 2020, x = 1,500", [1500, JUNE]),
    ],
)
def test_places_are_read(inputs, text, place):
    assert read_question(text, priorpad.load(line(inputs=inputs))).about == pytest.approx(place, abs=2e-3)


@pytest.mark.parametrize(
    ("axis", "text", "message"),
    [
        (WIDE, "y at 1,5", "'1,5' is not a number"),
        (DAY, "y at 01/06/2020", "two ways"),
        (DAY, "y at June", "not a date"),
    ],
)
def test_what_is_ambiguous_is_refused(axis, text, message):
    with pytest.raises(priorpad.InputError, match=message):
        read_question(text, priorpad.load(line(inputs=[axis])))


def test_a_list_of_numbers_may_group_its_thousands():
    assert numbers("0 1,000 10,000") == [0, 1_000, 10_000]
    assert [numbers("1,500", 1), numbers("1,500", 2), numbers("0, 1,500", 2)] == [[1500], [1, 500], [0, 1500]]
    assert numbers("10,100,1000") == [10, 100, 1_000]


def test_an_answer_outside_the_scene_says_so():
    result = priorpad.run(line())
    assert "note" not in result.ask("y at 10 above 12")["prior"]
    for question in ("y at 500", "y at 5 above y at -1", "y at 5 above 500"):
        assert "outside" in list(answer_lines(question, result.ask(question)))[-1]


def test_answers_have_the_digits_that_tell_them_apart():
    assert [rounded(value) for value in (1553.2, 1.55e6, 0.000012345, -0.0, 2e20)] == [
        *("1553", "1,550,000", "0.0000123", "0", "2e+20")
    ]
    levels = dict(zip(["5%", "25%", "50%", "75%", "95%"], 100 + np.arange(5) / 100, strict=True))
    [text] = answer_lines("q", {"prior": {"quantiles": levels}})
    assert text.endswith("median 100.02, half in 100.01 to 100.03, 90% in 100 to 100.04")


def test_points_with_labels_are_matched_by_them():
    prior = priorpad.run(plane(inference={"draws": 8})).prior
    point = {"y": 0.9, "x": -0.2}
    records = pd.DataFrame([point]).to_records(index=False)
    for given in (point, [point], pd.Series(point), [pd.Series(point)], {"y": [0.9], "x": [-0.2]}, records):
        np.testing.assert_array_equal(prior.predict(given), prior.predict([[-0.2, 0.9]]))


def test_differences_and_crossings_are_read_on_two_inputs_and_as_chances():
    scene = priorpad.load(plane(output={"name": "z", "type": "classification"}))
    difference = read_question("z at -1, 0 - z at y = 0, x = -0.5 above -10%", scene)
    assert difference == Question(Difference((-1, 0), (-0.5, 0)), low=-0.1)
    crossing = read_question("Y where the chance of z is 50% at x = 0.5 between -1 and 0", scene)
    assert crossing == Question(Crossing(1, 0.5, (0.5, -1)), -1, 0)
    assert read_question("x where z is 0.5", scene).about == Crossing(0, 0.5, (-1, 0))
    with pytest.raises(priorpad.InputError, match="no input 'w'"):
        read_question("w where z is 0.5", scene)
