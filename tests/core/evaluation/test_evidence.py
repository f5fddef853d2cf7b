"""A verdict needs evidence."""

import io

import numpy as np
import pandas as pd
import pytest

import priorpad
from priorpad.core.checks.verdicts import why_silent
from priorpad.core.evaluation.predictions import predictions_csv
from priorpad.core.run import prepare
from tests.scenes import flat, rises

INPUTS = ["a", "b", {"name": "c", "range": [0, 10]}]


def rows(count=600, **columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.uniform(0, 10, (count, 3)), columns=[*"abc"])
    return frame.assign(noise=rng.normal(0, 0.1, count), y=lambda t: t.a + t.noise).assign(**columns)


def scene(frame, *beliefs, inputs=INPUTS):
    parts = {"output": {"name": "y"}, "data": {"rows": frame}, "inference": {"method": "map"}}
    return {"inputs": inputs, "beliefs": list(beliefs), **parts}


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
def test_a_fit_that_missed_the_shape_says_so_and_gives_no_verdict(missed, along):
    result = priorpad.run(scene(rows(2_000, y=lambda t: 5 * t.a + missed(t) + t.noise), rises("a")))
    assert result.summary["beliefs"][0]["verdict"] == "unknown"
    assert f"misses a pattern along {along}" in result.warnings[0]


def test_predictions_come_beside_every_row_and_column():
    frame = rows(150, id=[f"{n:05}" for n in range(150)]).assign(low="kept")
    frame.loc[3, "b"] = np.nan
    frame.loc[4, "y"] = np.nan
    result = priorpad.run(scene(frame) | {"data": {"csv": frame.to_csv(index=False)}})
    table = pd.read_csv(io.StringIO(predictions_csv(result.posterior)), dtype={"id": str})
    assert table.id.tolist() == frame.id.tolist() and set(table["low (data)"]) == {"kept"}
    assert table.use[2:5].tolist() == ["fitted", "no b", "unlabelled"]
    assert table["predicted y"].isna().tolist() == frame.b.isna().tolist()
    assert table["low to high: interval for the mean"][0] == "90%"
