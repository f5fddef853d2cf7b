"""A fit to a made-up table whose truth is known."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.linear_model import LinearRegression

import priorpad
from priorpad.core.evaluation.report import _partial_dependence
from priorpad.core.evaluation.scores import predictions_csv
from priorpad.core.run import prepare
from tests.findings.made_up import X, fitted, straight
from tests.scenes import flat, rises

NOISE = 0.5
BY_MAP = {"method": "map"}


def truth(frame):
    return 3 * frame.dose - frame.age / 20 + 2 * (frame.site == "=north")


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"dose": rng.uniform(0, 2, 1_500), "age": rng.uniform(20, 80, 1_500)})
    frame["site"], frame["twin"] = (
        rng.choice(["=north", "south"], 1_500, p=[0.7, 0.3]),
        frame.dose + rng.normal(0, 0.01, 1_500),
    )
    frame["y"] = truth(frame) + rng.normal(0, NOISE, 1_500)
    frame["ill"] = rng.random(1_500) < expit(truth(frame) - 2)
    return frame


def scene(frame, *beliefs, **more):
    columns = {"inputs": ["dose", "age", "site", "twin"], "output": {"name": "y"}, "data": {"rows": frame}}
    return columns | {"beliefs": list(beliefs), "evaluation": {"holdout": 0.3}, "inference": BY_MAP} | more


@pytest.fixture(scope="module")
def result(frame):
    return priorpad.run(scene(frame, rises("-age"), flat("twin")))


def test_the_fit_says_its_method_and_is_scored_on_the_held_out_rows(frame, result):
    summary = result.summary
    held = frame.iloc[result.model.data.held_out.index]
    json.dumps(summary, allow_nan=False)
    assert (summary["method"], summary["converged"], summary["rows"], len(held)) == ("map", True, 1_050, 450)
    predicted = result.posterior.predict(held)
    assert predicted.shape == (1, 450)
    scores = {name: found["held_out"]["rmse"] for name, found in summary["metrics"].items()}
    assert scores["network"] == pytest.approx(np.sqrt(np.mean((predicted[0] - held.y) ** 2)), rel=1e-5)
    assert scores["network"] == pytest.approx(NOISE, rel=4 / np.sqrt(2 * 450))
    x = pd.get_dummies(frame[["dose", "age", "site", "twin"]])
    linear = LinearRegression().fit(x.drop(held.index), frame.y.drop(held.index)).predict(x.loc[held.index])
    assert scores["linear"] == pytest.approx(np.sqrt(np.mean((linear - held.y) ** 2)), rel=1e-3)


def test_effects_and_importances_find_the_truth_once_the_twin_is_ruled_out(result):
    effects = result.summary["effects"]
    mattering = result.summary["importances"]
    assert np.polyfit(effects["dose"]["at"], effects["dose"]["network"], 1)[0] == pytest.approx(3, abs=0.15)
    assert np.diff(effects["site"]["network"]) == pytest.approx(-2, abs=0.15)
    assert mattering["network"]["twin"] < 0.1 < 0.5 < mattering["without_beliefs"]["twin"]
    assert mattering["network"]["age"] == pytest.approx(np.sqrt(2) * 60 / np.sqrt(12) / 20, rel=0.1)
    assert [belief["verdict"] for belief in result.summary["beliefs"]] == ["agrees", "adds"]


def test_an_effect_is_evenly_spaced_along_a_log_axis_that_holds_zero():
    table = pd.DataFrame({"dose": [0, *np.geomspace(0.01, 100, 19)], "y": np.arange(20.0)})
    inputs = [{"name": "dose", "range": [0, 100], "scale": "log"}]
    model = prepare({"inputs": inputs, "output": {"name": "y"}, "data": {"rows": table}})
    at = np.array(_partial_dependence(model, 0, model.data, np.transpose, {})["at"])
    assert at[[0, -1]] == pytest.approx([0, 100])
    assert set(np.floor(np.log10(at[1:-1]))) >= {-2, -1, 0, 1}
    assert np.diff(np.log(at[at > 0.01]), 2) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(("strength", "more"), [(2_000, {"network": {}}), (None, {"inference": {}})])
@pytest.mark.long
def test_the_one_belief_that_the_data_contradict_is_named(frame, strength, more):
    summary = priorpad.run(scene(frame, flat("twin"), rises("age", strength=strength), **more)).summary
    assert [belief["verdict"] for belief in summary["beliefs"]] == ["adds", "contradicted"]
    [warning] = summary["warnings"]
    assert warning.startswith("The data contradict belief 2")


def test_predictions_cover_the_truth_and_stay_text(frame, result):
    table = pd.read_csv(io.StringIO(predictions_csv(result.posterior)))
    assert table.row.tolist() == list(range(1, 1_501)) and (table.use == "held out").sum() == 450
    assert set(table.site) == {"'=north", "south"}
    np.testing.assert_allclose(table["predicted y"], result.posterior.predict(frame)[0], atol=1e-4)
    assert np.mean((table.low < truth(frame)) & (truth(frame) < table.high)) > 0.7
    assert (table.high - table.low).median() < NOISE


def test_predictions_come_beside_every_row_and_column():
    frame = pd.DataFrame({"x": X, "y": X, "id": [f"{n:05}" for n in range(len(X))], "low": "kept"})
    frame.loc[3, "x"] = np.nan
    frame.loc[4, "y"] = np.nan
    result = fitted(straight(lambda x: x, data={"csv": frame.to_csv(index=False)}), ())
    table = pd.read_csv(io.StringIO(predictions_csv(result.posterior)), dtype={"id": str})
    assert table.id.tolist() == frame.id.tolist() and set(table["low (data)"]) == {"kept"}
    assert table.use[2:5].tolist() == ["fitted", "no x", "unlabelled"]
    assert table["predicted y"].isna().tolist() == frame.x.isna().tolist()
    assert table["low to high: interval for the mean"][0] == "90%"


def test_a_tables_prior_is_there_for_whoever_asks(frame, result):
    assert result.summary["prior"] is None
    older = result.prior.predict(frame[:50].assign(age=70)) - result.prior.predict(frame[:50].assign(age=30))
    assert np.mean(older < 0) > 0.9


@pytest.mark.long
def test_group_gaps_and_a_sweep(frame):
    evaluation = {"holdout": "age > 60", "group": "site", "sweep": {"strengths": [0, 1e5], "restarts": 2}}
    belief = flat("`site=south` - `site==north`")
    output = {"name": "ill", "type": "classification"}
    result = priorpad.run(scene(frame, belief, network={}, output=output, evaluation=evaluation))
    whole = frame.assign(
        chance=expit(result.posterior.predict(frame)[0]), said=lambda rows: rows.chance > 0.5
    )
    assert result.summary["groups"]["network"]["errors_on"] == "all rows"  # few of the old are well
    rates = [
        whole.groupby("site").chance.mean(),
        whole[~whole.ill].groupby("site").said.mean(),
        1 - whole[whole.ill].groupby("site").said.mean(),
    ]
    gaps = result.summary["groups"]["network"]["gaps"]
    assert list(gaps.values()) == pytest.approx([each["=north"] - each["south"] for each in rates], abs=1e-5)
    sweep = pd.json_normalize(result.summary["sweep"])
    assert sweep.log_loss.nunique() == 4
    assert (
        sweep["gaps.mean_prediction"][:2].min() > 0.2 > 0.08 > sweep["gaps.mean_prediction"][2:].abs().max()
    )


@pytest.mark.parametrize("method", ["hmc", "vi"])
@pytest.mark.long
def test_a_small_table_with_dates_gets_many_draws(method):
    days = pd.date_range("2020-01-01", periods=24, freq="30D")
    frame = pd.DataFrame({"day": days, "kind": ["a", "b"] * 12, "y": np.linspace(0, 10, 24)})
    settings = {
        "output": {"name": "y", "noise": 1},
        "network": {"hidden": [10]},
        "inference": {"method": method},
    }
    result = priorpad.run({"inputs": ["day", "kind"], "data": {"rows": frame}, **settings})
    drawn = result.posterior.predict(frame)
    assert result.converged and drawn.shape == (800, 24)
    assert np.abs(drawn.mean(axis=0) - frame.y).max() < 1 and 0.1 < drawn.std(axis=0).mean() < 1
    with pytest.raises(priorpad.InputError, match="'c' is not one of its labels"):
        result.posterior.predict([["2020-05-01", "c"]])


def test_a_spent_budget_is_said_aloud_and_a_seed_fixes_the_numbers(frame):
    first, second = (
        priorpad.run(scene(frame, inference=BY_MAP | {"max_iterations": 200})).summary for _ in range(2)
    )
    assert not first["converged"] and "still improving after 200 steps" in first["warnings"][0]
    assert first | {"timing": None} == second | {"timing": None}
