"""The one rule by which the data contradict a belief, and the evidence that any verdict needs."""

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.checks.comparison import Comparison
from priorpad.core.checks.verdicts import why_silent
from priorpad.core.results import stream
from priorpad.core.run import prepare
from tests.findings.made_up import fitted, straight
from tests.scenes import flat, formula, interval, rises

POWERS = " + ".join(f"{name} * (x/5 - 1)^{power}" for power, name in enumerate("bcdgh", start=1))
QUINTIC = formula(f"a + {POWERS}", **{name: {"normal": [0, 5]} for name in "abcdgh"})
INPUTS = ["a", "b", {"name": "c", "range": [0, 10]}]


def rows(count=600, **columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (count, 3)), columns=[*"abc"])
    return frame.assign(noise=rng.normal(0, 0.1, count), y=lambda t: t.a + t.noise).assign(**columns)


def scene(frame, *beliefs, inputs=INPUTS):
    return {"inputs": inputs, "output": {"name": "y"}, "data": {"rows": frame}, "beliefs": list(beliefs)}


def judged(truth, belief, **more):
    return fitted(straight(truth, belief, model=QUINTIC, **more), [stream._judged])


@pytest.mark.parametrize(
    ("differences", "clear"),
    [
        (np.full(10, 0.39), False),
        (np.full(10, -0.41), True),
        (np.resize([0.5, -0.3], 100), True),  # 10 ± 4
        (np.resize([0.7, -0.5], 100), False),  # 10 ± 6
        (np.r_[20, np.zeros(19)], True),  # 20 ± 19.5, from one row
        (np.full(10_000, 0.009), False),
    ],
)
def test_a_lead_is_clear_unless_it_is_slight_or_chance(differences, clear):
    found = Comparison(differences - 1, np.full(len(differences), -1.0))
    assert found.is_clear == clear and found.favours_first == (clear and differences.sum() > 0)


@pytest.mark.parametrize(("belief", "count"), [(flat(), 12), (flat(), 48), (rises(), 48)])
def test_a_true_belief_is_seldom_contradicted_though_free_draws_break_it(belief, count):
    """A level truth is the hardest for both. More than 2 of 20 would be rare at a rate of 3%."""
    runs = [judged(lambda x: 5 + 0 * x, belief, x=np.linspace(0, 10, count), seed=seed) for seed in range(20)]
    assert np.median([run.data_alone.holding[0] for run in runs]) < 0.05
    assert sum(bool(run.findings) for run in runs) <= 2


@pytest.mark.parametrize(
    ("belief", "slope"), [(flat(), 0.12), (rises("-x"), 0.12), ({"type": "range", "high": 5.3}, 0.3)]
)
def test_a_false_belief_is_contradicted(belief, slope):
    """The truth breaks each by four times the noise."""
    runs = [judged(lambda x: 5 + slope * (x - 5), belief, seed=seed) for seed in range(5)]
    assert [run.verdicts[0].name for run in runs] == ["contradicted"] * 5


def test_odds_that_the_rows_take_away_are_contradicted():
    names = [judged(lambda x: x, interval(5, low, low + 1, 0.8)).verdicts[0].name for low in (4.5, 7)]
    assert names == ["agrees", "contradicted"]


def test_evaluation_changes_no_verdict_and_any_fit_to_rows_can_be_reported_on():
    plain, asking = (fitted(straight(lambda x: x, flat(), **more)) for more in ({}, {"evaluation": {}}))
    assert plain.verdicts == asking.verdicts and plain.findings == asking.findings != []
    assert plain.report is None and plain.evaluated() is plain.evaluated()
    found = plain.evaluated().report
    assert found.metrics["without_beliefs"]["fitted"]["rmse"] == pytest.approx(0.3, rel=0.3)
    assert np.polyfit(found.effects["x"]["at"], found.effects["x"]["without_beliefs"], 1)[0] == pytest.approx(
        1, abs=0.05
    )


@pytest.mark.long
def test_a_gentle_belief_that_the_rows_outvote_is_judged_as_if_it_were_firm():
    result = priorpad.run(straight(lambda x: x, rises("-x", strength=1), inference={"method": "map"}))
    assert result.posterior.holding[0] == 0 and result.verdicts[0].name == "contradicted"
    trials = result.evaluated(sweep={"strengths": [0, 1], "restarts": 1}).summary["sweep"]
    assert [trial["strength"] for trial in trials] == [0, 1]


@pytest.mark.parametrize(
    ("columns", "belief", "cause"),
    [
        ({"c": 1.0}, rises("c"), "do not vary"),
        ({"c": 1.0}, flat("a + c"), "do not vary"),
        ({"c": lambda t: (t.a + t.b) / 2}, rises("c"), "do not vary"),
        ({"c": lambda t: t.c * (t.a < 5)}, rises("c", region={"data": "a > 5"}), "do not vary"),
        ({"c": lambda t: t.c / 2}, rises("a", region={"box": {"c": [6, 10]}}), "too few rows"),
        ({"c": 1.0}, rises("a"), None),
        ({"c": lambda t: t.c / 1000}, rises("c"), None),
        ({"b": lambda t: np.where(t.b > 1, "u", "v")}, flat("`b=v`"), None),
    ],
)
def test_rows_speak_only_where_they_vary(columns, belief, cause):
    model = prepare(scene(rows(**columns), belief))
    found = why_silent(model, model.fields[0])
    assert found is None if cause is None else cause in found


def test_rows_speak_along_a_log_axis_whatever_its_units():
    table = rows(a=np.geomspace(1, 100_000, 600))
    inputs = [{"name": "a", "range": [1, 100_000], "scale": "log"}]
    model = prepare(
        {"inputs": inputs, "output": {"name": "y"}, "data": {"rows": table}, "beliefs": [rises("a")]}
    )
    assert why_silent(model, model.fields[0]) is None


@pytest.mark.long
def test_a_constant_column_gets_no_agreement_in_either_direction():
    beliefs = [rises("c"), rises("-c", enabled=False), flat("c", enabled=False), rises("a")]
    *silent, evident = priorpad.run(scene(rows(c=1.0), *beliefs)).summary["beliefs"]
    assert all(each["verdict"] in ("unknown", "adds") and each["no_evidence"] for each in silent)
    assert (evident["verdict"], evident["no_evidence"]) == ("agrees", None)


@pytest.mark.parametrize(
    ("missed", "along"),
    [
        (lambda t: 3 * np.sin(5 * t.a), "'a':"),
        (lambda t: 3 * np.sin(4 * t.a) * np.sin(4 * t.b), "'a' and 'b':"),
    ],
)
@pytest.mark.long
def test_a_fit_that_missed_the_shape_says_so_and_gives_no_verdict(missed, along):
    frame = rows(2_000, y=lambda t: 5 * t.a + missed(t) + t.noise)
    result = priorpad.run(scene(frame, rises("a")) | {"network": {}, "inference": {"method": "map"}})
    assert result.summary["beliefs"][0]["verdict"] == "unknown"
    assert f"misses a pattern along {along}" in result.warnings[0]
