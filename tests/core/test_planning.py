"""Assurance against exact values and brute force, and suggested places against known optimal designs."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

import priorpad
from priorpad import InputError, load
from priorpad.core.editing import edits, formulas
from priorpad.core.editing.rows import set_axes
from tests.monte_carlo import SIGMAS
from tests.scenes import formula, interval, line, rows

GAIN = "y at 1 minus y at 0 above 0"
ARMS = {"inputs": [{"name": "x", "range": [0, 1]}]}
DOSES = {
    "inputs": [{"name": "x", "range": [0, 150]}],
    "output": {"name": "y", "range": [0, 100], "noise": 15},
}
EMAX = "base + top * x / (half + x)"


def agrees(table, exact, column="assurance", error=0):
    """Within its Monte Carlo error, and that of the truth."""
    errors = np.hypot(np.sqrt(exact * (1 - exact) / 2_000) if column != "assurance" else table["se"], error)
    return np.all(np.abs(table[column] - exact) <= SIGMAS * np.maximum(errors, 0.001))


def test_two_arms_have_their_exact_assurance_and_false_success():
    model = formula("a + b * x", a={"normal": [0, 100]}, b={"normal": [0.2, 0.3]})
    sizes = np.array([50, 200, 1_000])
    table = priorpad.run(line(**ARMS, model=model)).plan([0, 1], sizes, GAIN, noise=2)
    variance = 4 * 2**2 / sizes
    needed = variance * (stats.norm.ppf(0.975) * np.sqrt(1 / variance + 1 / 0.09) - 0.2 / 0.09)
    assert list(table) == ["size", "assurance", "se", "false_success"] and table["se"].max() < 0.012
    assert agrees(table, stats.norm.sf(needed, 0.2, np.sqrt(variance + 0.09)))
    assert agrees(table, stats.norm.sf(needed, 0, np.sqrt(variance)), "false_success")


@pytest.mark.long
def test_from_a_posterior_with_an_unknown_noise_the_smooth_model_is_students_test():
    rng = np.random.default_rng(0)
    table = [{"arm": arm, "y": float(rng.normal(0.8 * (arm == "new")))} for arm in ["control", "new"] * 100]
    output = {"name": "y", "range": [-300, 300], "heavy_tails": False, "noise_varies": False}
    result = priorpad.run({"inputs": ["arm"], "output": output, "data": {"rows": table}})
    at = {"arm": ["control", "new"]}
    found = result.plan(at, [8, 40], "y at new minus y at control above 0")
    effects = np.diff(result.posterior.predict(at))[:, 0] / result.summary["noise"]["median"]
    exact = [stats.nct.sf(stats.t.ppf(0.975, n - 2), n - 2, effects * n**0.5 / 2).mean() for n in (8, 40)]
    assert agrees(found, np.array(exact), error=0.008) and agrees(found, np.full(2, 0.025), "false_success")


@pytest.mark.long
@pytest.mark.parametrize(("kind", "text"), [("proportion", "a + b * x"), ("count", "exp(a + b * x)")])
def test_few_events_are_judged_by_their_exact_likelihood(kind, text):
    model = formula(text, a=[-2.5, -0.5], b=[-2, 3])
    table = priorpad.run(line(**ARMS, output={"name": "y", "type": kind}, model=model)).plan(
        [0, 1], [40], GAIN
    )
    a, b = (
        each.ravel() for each in np.meshgrid(np.linspace(-2.49, -0.51, 100), np.linspace(-1.99, 2.99, 250))
    )
    events = np.arange(21 if kind == "proportion" else 330)[:, None]
    first, second = (
        stats.binom.pmf(events, 20, expit(linear))
        if kind == "proportion"
        else stats.poisson.pmf(events, 20 * np.exp(linear))
        for linear in (a, a + b)
    )
    joint = first[:50] @ second.T
    passes = (first[:50] * (b > 0)) @ second.T >= 0.975 * joint
    assert agrees(table, np.array([joint[passes].sum() / len(a)]))


@pytest.mark.long
@pytest.mark.parametrize(
    ("at", "success"),
    [
        ([0, 10, 30, 150], "y at 100 minus y at 0 above 25"),
        ([0, 10, 30, 150], "ED50 below 35"),
        ([0, 40], "top above 25"),
    ],
)
def test_an_emax_study_succeeds_as_often_as_when_each_is_fitted_on_a_grid(at, success):
    model = formula(EMAX, base=[0, 30], top=[0, 100], half=[1, 150])
    result = priorpad.run(line(interval(30, 30, 45, 0.9), **DOSES, model=model, inference={"draws": 4_000}))
    table = result.plan(at, [24, 200], success)

    def curves(base, top, half, x):
        return base[:, None] + top[:, None] * np.array(x) / (half[:, None] + x)

    base, top, half = (stats.qmc.Sobol(3, rng=0).random(2**16) * [30, 100, 149] + [0, 0, 1]).T
    holds = {"y": top * 100 / (half + 100) > 25, "E": 75 * half / (half + 75) < 35, "t": top > 25}[success[0]]
    grid = curves(base, top, half, at)
    truths = curves(*result.prior.parameters.to_numpy().T, at)
    exact = []
    for variance in 15**2 * len(at) / table["size"]:
        means = np.random.default_rng(0).normal(truths, variance**0.5)
        passed = []
        for some in np.split(means, 40):
            logs = (some @ grid.T - np.sum(grid**2, axis=1) / 2) / variance
            weights = np.exp((logs - logs.max(axis=1, keepdims=True)).astype(np.float32))
            passed += list(weights @ holds >= 0.975 * weights.sum(axis=1))
        exact.append(np.mean(passed))
    assert np.abs(table["assurance"] - exact).max() < 0.02


@pytest.mark.long
def test_a_networks_study_succeeds_as_often_as_by_weighting_its_free_draws():
    scene = line(output={"name": "y", "range": [0, 10], "noise": 6}, inference={"draws": 40_000})
    result = priorpad.run(scene)
    table = result.plan([0, 4, 10], [30], "y at 7 above y at 1")
    values = result.prior.predict([0, 4, 10, 7, 1])
    means = np.random.default_rng(0).normal(values[:2_000, :3], 6 / 10**0.5)
    passed = []
    for some in np.split(means, 20):
        logs = (some @ values[:, :3].T - np.sum(values[:, :3] ** 2, axis=1) / 2) / 3.6
        passed += list(
            logsumexp(logs[:, values[:, 3] > values[:, 4]], axis=1) - logsumexp(logs, axis=1) > np.log(0.975)
        )
    assert agrees(table, np.array([np.mean(passed)]), error=0.007)


@pytest.mark.long
def test_each_expert_has_a_curve_and_the_pool_weighs_them():
    beliefs = interval(1, 2.9, 3.1, 0.99, expert="A"), interval(1, -0.1, 0.1, 0.99, expert="B")
    experts = [{"name": "A", "weight": 3}, {"name": "B"}]
    plan = {"at": [1], "sizes": [10], "success": "b above 1", "noise": 2}
    result = priorpad.run(
        line(*beliefs, **ARMS, model=formula("b * x", b=[-10, 10]), experts=experts, plan=plan)
    )
    [row] = result.plan().to_dict("records")
    assert row["assurance: A"] == pytest.approx(stats.norm.cdf(2 / 0.4**0.5 - 1.96), abs=0.03)
    assert row["assurance: B"] < 0.015
    assert row["assurance"] == pytest.approx(0.75 * row["assurance: A"] + 0.25 * row["assurance: B"])
    assert "Assurance" in priorpad.figure(result, plot="plan").caption
    assert "The next study" in priorpad.export(result, "record")


def test_suggested_doses_are_as_efficient_as_the_known_optimal_ones():
    """For Emax on doses up to D, both have 0, D, and half · D / (2 half + D)."""
    result = priorpad.run(line(**DOSES, model=formula(EMAX, base=[9, 11], top=[49, 51], half=[24.5, 25.5])))

    def variances(x, shares):
        x = np.array(x)
        slopes = np.column_stack([np.ones(len(x)), x / (25 + x), -50 * x / (25 + x) ** 2])
        covariance = np.linalg.inv(slopes.T * np.array(shares) @ slopes)
        return {
            None: np.linalg.det(covariance) ** (1 / 3),
            "ED50": covariance[2, 2],
            "half": covariance[2, 2],
        }

    for question, shares in [(None, [1 / 3] * 3), ("ED50", [0.25, 0.5, 0.25]), ("half", [0.25, 0.5, 0.25])]:
        found = result.suggest_places(question)
        own = variances(found["x"], found["share"] / found["share"].sum())[question]
        assert variances([0, 18.75, 150], shares)[question] / own > 0.97
        even = variances(np.linspace(0, 150, 5), [0.2] * 5)[question]
        assert found.attrs["narrowing"] == pytest.approx(1 - (own / even) ** 0.5, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_no_two_suggested_doses_split_the_share_of_one(seed):
    """Under a wide prior the optimum is flat, and its places come out as clusters."""
    model = formula(EMAX, base=[0, 30], top=[20, 100], half=[5, 80])
    result = priorpad.run(line(**DOSES, model=model, seed=seed))
    for question in ["ED50", "y at 75 minus y at 0"]:
        doses = np.sort(result.suggest_places(question, noise=20)["x"])
        assert (doses[1:] > 1.25 * doses[:-1]).all()


def test_a_difference_between_groups_of_unequal_rates_gets_neymans_shares():
    inputs = [{"name": "arm", "categories": ["old", "new"]}]
    model = formula("1 + 8 * `arm=new` + a + b * `arm=new`", a=[-0.01, 0.01], b=[-0.01, 0.01])
    result = priorpad.run({"inputs": inputs, "output": {"name": "y", "type": "count"}, "model": model})
    found = result.suggest_places("y at new minus y at old")
    assert dict(zip(found["arm"], found["share"], strict=True)) == {"old": 0.25, "new": 0.75}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"noise": None}, "noise: a study's outcome depends on the scatter"),
        ({"success": "y at 3"}, "neither true nor false"),
        ({"at": [0, 12]}, "12 lies outside the range of 'x'"),
        ({"sizes": [1]}, "1 rows are too few for 2 places"),
        ({"sizes": [10.5]}, "expected a whole number"),
        ({"shares": [1]}, "2 places, but 1 shares"),
        ({"given": "posterior"}, "no posterior"),
        ({"nois": 3}, "Did you mean 'noise'"),
    ],
)
def test_a_bad_plan_is_refused_with_its_cause(changes, cause):
    with pytest.raises(InputError, match=cause):
        priorpad.run(line(smooth={})).plan(
            **{"at": [0, 1], "sizes": [10], "success": GAIN, "noise": 1} | changes
        )


def test_a_plan_and_its_questions_follow_renamed_axes_and_outlive_their_formula():
    plan = {"at": [{"x": 0}, 5], "success": "Y at 5 above 3"}
    scene = load(
        line(model=formula("a * x", a=[0, 1]), plan=plan, questions=["A?", "ed50 of X"], data=rows((1, 1)))
    )
    scene = set_axes(scene, [{"name": "dose", "range": [0, 4]}], {"name": "effect"})
    assert (scene.plan.at, scene.plan.success) == (({"dose": 0}, 5), "effect at 5 above 3")
    for other in (edits.change(scene, smooth={}), formulas.with_formula(scene, "b * dose")):
        assert other.questions == ("ed50 of dose",) and other.plan == scene.plan
