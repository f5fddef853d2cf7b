"""Beliefs, questions and formulas on tables with groups and many inputs."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import priorpad
from priorpad.core.beliefs.words import describe
from priorpad.core.checks.nearness import far_from_rows
from priorpad.core.run import prepare
from priorpad.core.scene.places import Slice
from priorpad.core.scene.questions import read_question
from priorpad.core.scene.schema import Look
from tests.monte_carlo import SIGMAS

long = pytest.mark.long
INPUTS = [
    {"name": "dose", "range": [0, 100]},
    {"name": "sex", "categories": ["female", "male"]},
    {"name": "age", "range": [20, 80]},
]


def trial(*beliefs, **parts):
    scene = {"inputs": INPUTS, "output": {"name": "response", "range": [0, 100]}, "beliefs": list(beliefs)}
    return scene | parts


def rows(count=60):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"dose": rng.uniform(0, 100, count).round(), "age": rng.normal(45, 5, count).round()}
    )
    frame["sex"] = np.where(np.arange(count) % 3, "male", "female")
    frame["response"] = 20 + 0.4 * frame.dose + 15 * (frame.sex == "male") + rng.normal(0, 5, count)
    return frame


def curves(draws, sex, ages=(20, 37, 58, 80), doses=np.linspace(0, 100, 21)):  # noqa: B008
    """(draws, ages, doses)."""
    grid = pd.DataFrame([{"dose": dose, "sex": sex, "age": age} for age in ages for dose in doses])
    return draws.predict(grid).reshape(-1, len(ages), len(doses))


def rises(values):
    return np.mean((np.maximum.accumulate(values, axis=2) - values).max(axis=(1, 2)) < 1)


RISES = {"type": "monotone", "guide": "dose", "axes": ["dose"]}
ORDER = {"type": "order", "by": "sex", "labels": ["female", "male"]}


@pytest.mark.long
def test_a_direction_holds_whatever_the_other_inputs_until_it_is_narrowed():
    everyone = priorpad.run(trial(RISES))
    assert everyone.converged and min(rises(curves(everyone.prior, sex)) for sex in ("female", "male")) > 0.85
    women = priorpad.run(trial(RISES | {"only": {"sex": "Female"}}))
    assert rises(curves(women.prior, "female")) > 0.85 and rises(curves(women.prior, "male")) < 0.8
    assert [result.summary["beliefs"][0]["words"] for result in (everyone, women)] == [
        "response rises with dose, whatever the sex and age",
        "response rises with dose, only for sex female",
    ]


def test_a_scorecard_looks_over_the_whole_region():
    here = RISES | {"only": {"sex": "male", "age": 50}}
    result = priorpad.run(trial(here, RISES | {"enabled": False}))
    in_the_slice, everywhere = (belief["holds"]["prior"] for belief in result.summary["beliefs"])
    assert in_the_slice > 0.9 and rises(curves(result.prior, "male", [50])) > 0.9
    assert (
        everywhere
        == pytest.approx(rises(np.hstack([curves(result.prior, s) for s in ("female", "male")])), abs=0.1)
        and everywhere < 0.7
    )


@pytest.mark.long
def test_groups_keep_their_order_and_odds_are_met():
    sure = {
        "type": "interval",
        "at": {"dose": 50, "sex": "female"},
        "low": 30,
        "high": 45,
        "probability": 0.8,
    }
    result = priorpad.run(trial(ORDER, sure, smooth={}))
    gaps = curves(result.prior, "male") - curves(result.prior, "female")
    assert result.converged and np.mean(gaps.min(axis=(1, 2)) > -1) > 0.85
    assert result.scene.beliefs[1].at == {"dose": 50, "sex": "female", "age": 50}
    stated = curves(result.prior, "female", [50], [50])
    assert np.mean((stated > 30) & (stated < 45)) == pytest.approx(0.8, abs=SIGMAS * 0.02)
    asked = result.ask("response at dose = 50, sex = male minus response at dose = 50, sex = female")["prior"]
    assert asked["quantiles"]["50%"] == pytest.approx(
        np.median(curves(result.prior, "male", [50], [50]) - stated)
    )


@long
def test_values_bends_and_sameness_hold_on_a_table():
    beliefs = [
        {"type": "range", "high": 70, "region": {"box": {"dose": [0, 100], "sex": "male"}}},
        {"type": "concave", "along": "dose", "only": {"sex": "female", "age": 40}},
        {"type": "same", "by": "sex", "labels": ["male", "female"], "only": {"dose": 0, "age": 20}},
    ]
    result = priorpad.run(trial(*beliefs, network={"hidden": [12]}))
    men, women = (curves(result.prior, sex) for sex in ("male", "female"))
    assert result.converged and np.mean(men.max(axis=(1, 2)) < 71) > 0.85 and np.any(women > 75)
    assert np.mean(np.abs(men - women)[:, 0, 0] < 2) > 0.85 < np.std(men - women, axis=0)[0, -1]
    assert np.mean(np.diff(curves(result.prior, "female", [40]), 2).max(axis=(1, 2)) < 0.5) > 0.9


@long
def test_the_data_judge_each_kind_and_experts_are_pooled():
    wrong = ORDER | {"labels": ["male", "female"]}
    near = {
        "type": "near",
        "axes": ["dose"],
        "curve": [[0, 35], [100, 75]],
        "tolerance": 8,
        "only": {"sex": "male", "age": 45},
    }
    result = priorpad.run(trial(wrong, data={"rows": rows()}))
    assert result.summary["method"] == "hmc" and result.summary["beliefs"][0]["verdict"] == "contradicted"
    pooled = priorpad.run(trial(near | {"expert": "A"}, experts=[{"name": "A"}, {"name": "B"}]))
    own = curves(pooled.experts["A"].prior, "male", [45])[:, 0]
    assert pooled.converged and np.abs(np.median(own, axis=0) - np.linspace(35, 75, 21)).max() < 8


def test_conflicts_are_found_among_groups():
    def interval(sex, low):
        return {
            "type": "interval",
            "at": {"dose": 10, "sex": sex},
            "low": low,
            "high": low + 10,
            "probability": 0.9,
        }

    assert (
        "Beliefs 1, 2 and 3 conflict"
        in prepare(trial(ORDER, interval("female", 60), interval("male", 20))).warnings[0]
    )
    assert not prepare(trial(ORDER, interval("female", 20), interval("male", 60), RISES)).warnings


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("response at dose = 1,500", (1500, 0, 1, 45)),
        ("response at sex = FEMALE and dose = 5", (5, 1, 0, 45)),
        ("response at 5, female, 30", (5, 1, 0, 30)),
        ("response at dose = 5, female", (5, 1, 0, 45)),
    ],
)
def test_what_a_question_leaves_out_is_held_at_the_median_or_the_commonest_label(text, place):
    scene = priorpad.load(trial(data={"rows": rows()}, questions=[text]))
    assert [axis.usual for axis in scene.inputs] == [rows().dose.median(), "male", rows().age.median()]
    assert read_question(text, scene).about == (
        *place[:3],
        rows().age.median() if place[3] == 45 else place[3],
    )
    assert priorpad.load(scene.to_dict()) == scene


PUROMYCIN = pd.DataFrame(
    {
        "conc": np.repeat([0.02, 0.06, 0.11, 0.22, 0.56, 1.1] * 2, 2)[:-1],
        "rate": [76, 47, 97, 107, 123, 139, 159, 152, 191, 201, 207, 200,
                 67, 51, 84, 86, 98, 115, 131, 124, 144, 158, 160],
        "state": ["treated"] * 12 + ["untreated"] * 11,
    }
)  # fmt: skip


@long
@pytest.mark.parametrize("coded", [False, True])
def test_a_maximum_rate_for_each_state_matches_least_squares(coded):
    parameters = [{"name": "top", "range": [0, 400], "by": "state"}, {"name": "half", "range": [0, 1]}]
    formula = (
        (lambda conc, top, half, **_: top * conc / (half + conc)) if coded else "top * conc / (half + conc)"
    )
    scene = {"inputs": ["conc", "state"], "output": {"name": "rate"}, "data": {"rows": PUROMYCIN}}
    model = {"formula": formula, "parameters": parameters}
    result = priorpad.run(scene | {"model": model, "inference": {"compare": False}})
    treated = (PUROMYCIN.state == "treated").to_numpy()
    best, covariance = optimize.curve_fit(
        lambda x, one, other, half: np.where(treated, one, other) * x / (half + x),
        PUROMYCIN.conc.to_numpy(),
        PUROMYCIN.rate,
        [200, 150, 0.1],
    )
    found = result.posterior.parameters
    errors = np.sqrt(np.diag(covariance))
    assert result.converged and list(found) == ["top[treated]", "top[untreated]", "half"]
    assert np.all(np.abs(found.median() - best) < 0.3 * errors)
    np.testing.assert_allclose(found.std(), errors, rtol=0.25)


def test_a_slice_far_from_any_row_says_so():
    model = prepare(trial(data={"rows": rows()}))
    assert not far_from_rows(model, Slice.of(model.scene))
    said = far_from_rows(model, Slice.of(model.scene, Look(along=["dose"], at={"age": 79})))
    assert "No row lies near sex male and age 79" in said[0].text
    assert describe(priorpad.load(trial(ORDER)).beliefs[0], model.scene).startswith(
        "response for sex male is never below female"
    )


BY_TOWN = {"range": [0, 1], "by": "town"}
MANY = {"inputs": [INPUTS[0], {"name": "town", "categories": [f"t{n}" for n in range(40)]}]}


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (trial(view={"at": {"sex": "femal"}}), "view.at: 'sex' has no label 'femal'.*'female'"),
        (trial(view={"along": ["sex"]}), "an axis needs numbers"),
        (trial(view={"by": "age"}), "has numbers, not labels"),
        (trial(view={"at": {"age": 200}}), "outside the range of 'age'"),
        (trial(view={"by": "town"}) | MANY, "40 labels, and at most 8"),
        (trial(RISES | {"only": {"sex": "other"}}), r"beliefs.0..only: 'sex' has no label"),
        (trial(RISES | {"guide": "age"}), "not among its axes"),
        (trial(ORDER | {"labels": ["male", "Male"]}), "compared with itself"),
        (trial({"type": "range", "low": 1, "region": {"box": {"dose": "high"}}}), "one number for 'dose'"),
        (trial({"type": "near", "curve": [[0, 1], [9, 2]], "tolerance": 1}), "needs the value along it"),
        (trial(questions=["response at sex = cat"]), "has no label 'cat'"),
        (trial(questions=["response at 5"]), "cannot read the place"),
        (trial(questions=["sex where response is 5"]), "is a category"),
        (
            trial(model={"formula": "a + b * dose^c", "parameters": [BY_TOWN | {"name": n} for n in "abc"]})
            | MANY,
            "120 parameters",
        ),
    ],
)
def test_what_cannot_be_used_is_refused_by_its_cause(scene, message):
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.load(scene)
