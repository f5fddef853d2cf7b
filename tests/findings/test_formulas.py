"""What a run says of a formula: what it cannot do, its named priors, and how it compares."""

import json

import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.dashboard.export.formats import record_html
from tests.scenes import EMAX, THREE_INTERVALS, flat, formula, interval, line, rises, rows


def emax(*beliefs, **more):
    return priorpad.run(line(*beliefs, **{"model": EMAX} | more))


@pytest.fixture(scope="module")
def elicited():
    return emax(*THREE_INTERVALS)


def scipy_draws(named, correlation):
    """From the summary alone, by SciPy's own distributions."""
    levels = stats.norm.cdf(np.random.default_rng(0).multivariate_normal(np.zeros(3), correlation, 40_000))
    for own, column in zip(named["parameters"].values(), levels.T, strict=True):
        low = own.get("low", -np.inf)
        high = own.get("high", np.inf)
        if own["family"] == "uniform":
            yield low + (high - low) * column
            continue
        whole = stats.norm(own["mu"], own["sigma"])
        if own["family"] == "lognormal":
            whole = stats.lognorm(own["sigma"], scale=np.exp(own["mu"]))
        yield whole.ppf(whole.cdf(low) + column * (whole.cdf(high) - whole.cdf(low)))


def test_named_priors_meet_the_odds_and_say_what_independence_loses(elicited):
    named = elicited.summary["named_priors"]
    assert elicited.converged
    assert elicited.warnings == []
    for correlation, key in [(named["correlation"], "achieved"), (np.eye(3), "if_independent")]:
        base, top, half = scipy_draws(named, correlation)
        for belief, reported in zip(THREE_INTERVALS, named["beliefs"], strict=True):
            values = base + top * belief["at"]["x"] / (half + belief["at"]["x"])
            share = np.mean((belief["low"] < values) & (values < belief["high"]))
            assert share == pytest.approx(reported[key], abs=0.015)
            assert key != "achieved" or share == pytest.approx(belief["probability"], abs=0.03)
    assert named["beliefs"][1]["if_independent"] < 0.8
    assert named["parameters"]["top"]["text"] in record_html(elicited)


def test_without_beliefs_the_named_priors_are_the_declared_ones():
    named = emax().named_priors
    assert [each["text"] for each in named["parameters"].values()] == [
        "Normal(1, 1)",
        "Uniform(0, 15)",
        "Uniform(0.1, 10)",
    ]
    assert named["correlation"] == np.eye(3).tolist()


def test_differences_and_crossings_are_those_of_the_parameters(elicited):
    base, top, half = elicited.prior.parameters.to_numpy().T
    gain = top * 5 / (half + 5)
    found = elicited.ask("y at 5 minus y at 0")["prior"]["quantiles"]
    np.testing.assert_allclose(list(found.values()), np.percentile(gain, [5, 25, 50, 75, 95]), atol=1e-4)
    assert elicited.ask("y at 5 minus y at 0 above 4")["prior"]["probability"] == np.mean(gain > 4)
    for level in (1.2, 6):
        dose = half * (level - base) / (top - level + base)
        crosses = (dose > 0) & (dose < 10)
        found = elicited.ask(f"x where y is {level}")["prior"]
        assert found["never"] == pytest.approx(1 - crosses.mean(), abs=0.002)
        expected = np.percentile(dose[crosses], [5, 25, 50, 75, 95])
        np.testing.assert_allclose(list(found["quantiles"].values()), expected, rtol=2e-3)
    assert elicited.ask("x where y is 6 below 7")["prior"]["probability"] == np.mean(crosses & (dose < 7))
    assert elicited.ask("x where y is 90")["prior"] == {"quantiles": None, "never": 1, "held": {}}


def test_the_next_question_lies_where_least_is_known():
    found = emax(interval(0, 0.9, 1.1, 0.9), interval(0.5, 1.5, 2, 0.9)).summary["ask_next"]
    assert found["at"]["x"] >= 4
    assert f"At x {found['at']['x']:g}, between which two values does y lie" in found["question"]


@pytest.mark.long
@pytest.mark.parametrize(
    ("beliefs", "message"),
    [
        ([interval(2, 3, 5, 0.9), rises("-x", [6, 10])], "cannot meet belief 2 with any values"),
        ([interval(10, 40, 50, 0.5)], "cannot meet belief 1 with any values"),
        (
            [interval(0, 0, 1, 0.9), interval(5, 1, 2, 0.9), interval(10, 8, 9, 0.9)],
            "beliefs 2 and 3 together",
        ),
    ],
)
def test_what_no_parameter_value_can_meet_is_named(beliefs, message):
    result = emax(*beliefs)
    assert not result.converged
    assert any(message in text for text in result.warnings)


def test_a_belief_that_few_values_meet_is_not_named_and_its_parameter_is():
    result = emax(interval(0, 0, 1, 0.9), flat(span=[2, 10]), interval(2, 3, 3.5, 0.9))
    assert result.converged
    assert [text[:56] for text in result.warnings] == [
        "The beliefs press half against the lower end of its rang"
    ]


@pytest.mark.long
def test_data_press_a_parameter_only_if_it_touches_the_end():
    x = np.linspace(0, 10, 21)
    output = {"name": "y", "range": [0, 20], "noise": 0.05}
    for top, half, expected in [(18, 2, ["top against the upper end of its range, 15"]), (14, 0.3, [])]:
        data = rows(*zip(x, 1 + top * x / (half + x), strict=True))
        result = emax(data=data, output=output, inference={"compare": False})
        pressed = [text for text in result.warnings if "against the" in text]
        assert [text.split("press ")[1].split(", so")[0] for text in pressed] == expected


def test_a_pole_is_left_out_of_the_prior_and_said():
    result = emax(model=formula("top * x / (half + x)", top=[0, 10], half=[-2, 8]))
    assert result.prior.parameters.half.min() > 0
    share = float(result.warnings[0].split("undefined on ")[1].split("%")[0])
    assert share == pytest.approx(20, abs=4)
    assert "with half below 0" in result.warnings[0]


@pytest.mark.long
@pytest.mark.parametrize("bump", [0, 2])
def test_the_smooth_model_shows_where_a_formula_is_wrong_and_only_then(bump, tmp_path):
    x = np.linspace(0, 10, 60)
    y = (
        1
        + 7 * x / (2 + x)
        + bump * np.exp(-(((x - 6) / 0.8) ** 2))
        + np.random.default_rng(0).normal(0, 0.25, 60)
    )
    result = emax(data=rows(*zip(x, y, strict=True)))
    found = json.loads(json.dumps(result.summary, allow_nan=False))["comparison"]
    assert found["elpd_formula"] == pytest.approx(result.summary["fit"]["elpd_loo"])
    assert (found["better"] == "network") == bool(bump)
    assert any(part["x"][0] < 6 < part["x"][1] for part in found["parts"]) == bool(bump)
    assert any("smooth model" in text for text in result.warnings) == bool(bump)
    for plot in ("main", "parameters", "comparison"):
        picture = priorpad.figure(result, plot=plot)
        picture.save(tmp_path / "figure.svg")
        assert priorpad.load(tmp_path / "figure.svg").model == result.scene.model
        assert EMAX["formula"] in picture.caption


@pytest.mark.long
def test_each_expert_has_named_priors_of_their_own():
    beliefs = [interval(5, 2, 3, 0.9, expert="A"), interval(5, 7, 8, 0.9, expert="B")]
    result = emax(*beliefs, experts=[{"name": "A", "weight": 3}, {"name": "B"}])
    named = result.summary["named_priors"]
    assert [own["meets_odds"] for own in named["experts"].values()] == [True, True]
    assert "A, weight 75%" in named["text"]
    assert result.ask("y at 5 below 5")["prior"]["probability"] == pytest.approx(0.75, abs=0.03)
    assert len(result.prior.parameters) == len(result.prior.predict([1]))
