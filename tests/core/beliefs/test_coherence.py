import pytest

import priorpad
from priorpad.core.run import prepare
from tests.scenes import interval, line, plane, rises

NESTED = [interval(5, 4, 6, 0.9), interval(5, 3, 7, 0.5)]


def bounded(low, high, **more):
    return {"type": "range", "low": low, "high": high, **more}


@pytest.mark.parametrize(
    ("beliefs", "named"),
    [
        ([interval(1, 0, 9, 0.8), *NESTED], "2 and 3"),
        ([interval(5, 1, 3, 0.4), interval(5, 3, 5, 0.4), interval(5, 6, 7, 0.4)], "1, 2 and 3"),
        ([interval(5, 2, 3, 0.3), interval(5, 4, 5, 0.3), interval(5, 1, 6, 0.5)], "1, 2 and 3"),
        ([interval(5, 2, 4, 0.2), interval(5, 4, 6, 0.2), interval(5, 2, 6, 0.9)], "1, 2 and 3"),
        ([bounded(4, 6), interval(5, 3, 7, 0.5)], "1 and 2"),
        ([bounded(4, 6, probability=0.9), interval(5, 3, 7, 0.5)], "1 and 2"),
        ([bounded(4, 6, probability=0.9), bounded(2, 8, probability=0.6)], "1 and 2"),
        ([rises(probability=0.9), rises(span=[2, 4], probability=0.5)], "1 and 2"),
        ([rises(), rises(probability=0.7)], "1 and 2"),
        ([rises(), interval(2, 7, 8, 0.4), interval(5, 4, 5, 0.4), interval(8, 1, 2, 0.4)], "1, 2, 3 and 4"),
    ],
)
def test_odds_that_cannot_all_hold_are_named_before_sampling(beliefs, named):
    [warning] = prepare(line(*beliefs)).warnings
    assert warning.startswith(f"Beliefs {named} conflict")


@pytest.mark.parametrize(
    "beliefs",
    [
        [interval(5, 4, 6, 0.5), interval(5, 3, 7, 0.9), interval(5, 1, 9, 0.99)],
        [interval(5, 1, 3, 0.3), interval(5, 3, 5, 0.3), interval(5, 5, 7, 0.3)],
        [interval(5, 4, 6, 0.9), interval(6, 3, 7, 0.5)],
        [interval(5, 3, 6, 0.8), interval(5, 4, 7, 0.8)],
        [bounded(4, 6, strength=1), interval(5, 3, 7, 0.8)],
        [rises(probability=0.5), rises(span=[2, 4], probability=0.9)],
        [rises(), *(interval(x / 2, x / 4, x / 4 + 5, 0.8) for x in range(15))],
    ],
)
def test_odds_that_can_hold_pass(beliefs):
    assert prepare(line(*beliefs)).warnings == []


def test_nested_intervals_on_two_inputs():
    at = {"type": "interval", "at": {"x": 0.1, "y": 0.3}}
    beliefs = [at | {"low": -end, "high": end, "probability": odds} for end, odds in [(0.2, 0.9), (0.5, 0.5)]]
    assert "conflict" in prepare(plane(*beliefs)).warnings[0]


@pytest.mark.long
@pytest.mark.parametrize("owners", [[None, None], ["A", "A"], [None, "B"], ["A", "B"]], ids=str)
def test_such_a_run_is_not_called_settled_but_experts_may_disagree(owners):
    beliefs = [belief | {"expert": owner} for belief, owner in zip(NESTED, owners, strict=True)]
    experts = [{"name": "A"}, {"name": "B"}] if any(owners) else None
    result = priorpad.run(line(*beliefs, experts=experts))
    coherent = owners == ["A", "B"]
    assert result.summary["converged"] == coherent
    assert any("conflict" in text for text in result.warnings) != coherent
    assert ("note" in result.ask("y at 5")["prior"]) != coherent
