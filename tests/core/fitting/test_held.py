import json

import pytest

import priorpad
from priorpad.core.questions.answers import answer_lines
from priorpad.core.scene.questions import held_inputs
from priorpad.terminal import report
from tests.scenes import line

INPUTS = [{"name": "dose", "range": [0, 100]}, {"name": "sex", "categories": ["female", "male"]}]


@pytest.mark.parametrize(
    ("question", "held"),
    [
        ("y at dose = 10", {"sex": "female"}),
        ("y at male minus y at female", {"dose": 50}),
        ("y at 10, male above y at dose = 20", {"sex": "female"}),
        ("dose where y is 5", {"sex": "female"}),
        ("dose where y is 5 at sex = male", {}),
        ("y at 10, male", {}),
    ],
)
def test_the_inputs_that_a_question_leaves_out_are_known(question, held):
    assert held_inputs(question, priorpad.load(line(inputs=INPUTS))) == held


def test_an_answer_says_where_it_was_held():
    result = priorpad.run(line(inputs=INPUTS, questions=["y at dose = 10"], inference={"draws": 8}))
    assert json.loads(json.dumps(result.summary))["answers"][0]["prior"]["held"] == {"sex": "female"}
    assert all(
        f"y at dose = 10: sex {label}: prior median" in report(result.summary) for label in ("female", "male")
    )
    [text] = answer_lines("q", result.ask("y at male minus y at female above 0"))
    assert text.endswith("in the prior, with dose held at 50")
