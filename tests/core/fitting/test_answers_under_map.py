"""One best fit cannot answer a question, so the answers come from draws."""

import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.run import prepare, stream
from tests.scenes import formula, line, rises, rows

BY_MAP = {"method": "map"}


def slope_scene(*beliefs, **more):
    """The rows put the slope at −0.1 ± 0.2, and its prior is wide."""
    output = {"name": "y", "range": [0, 10], "noise": 2}
    model = formula("5 + b * x", b={"normal": [0, 5]})
    return line(*beliefs, model=model, output=output, data=rows((0, 5), (10, 4)), inference=BY_MAP, **more)


@pytest.mark.long
def test_a_belief_holds_in_the_draws_and_cuts_the_posterior_off():
    found = priorpad.run(slope_scene(rises(strength=1e6))).ask("y at 10 minus y at 0")["posterior"]
    exact = stats.truncnorm(0.5, np.inf, -1, 2)
    assert "note" not in found
    # Four standard errors for 400 effective draws.
    for level, quantile in zip([0.05, 0.25, 0.5, 0.75, 0.95], found["quantiles"].values(), strict=True):
        assert exact.cdf(quantile) == pytest.approx(level, abs=4 * np.sqrt(level * (1 - level) / 400))


def test_a_run_makes_the_draws_for_its_questions_and_no_snapshot_waits_for_them():
    question = "y at 10 above 5"
    seen = [each.answers_so_far(question) for each in stream(prepare(slope_scene(questions=[question])))]
    *before, last = [each["posterior"]["probability"] for each in seen if "posterior" in each]
    assert set(before) <= {last} and last == pytest.approx(stats.norm.cdf(-0.5), abs=0.09)
