"""The user's own model, against integration on a grid and against least squares."""

import json
from pathlib import Path

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import priorpad
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean
from tests.scenes import formula, line, rises, rows

SATURATING = "top * x / (half + x)"
DATA = np.array([(0, 0.3), (1, 2.6), (3, 3.9), (8, 6.4)])
ALONE = {"compare": False, "draws": 1_600}
DNASE = Path(__file__).parents[2] / "data" / "dnase.csv"


def midpoints(low, high, count=500):
    return low + (high - low) * (np.arange(count) + 0.5) / count


def check_against_grid(result, axes, log_density):
    """The first two moments of each parameter, and their product's mean."""
    assert result.converged
    grid = np.meshgrid(*axes, indexing="ij")
    weights = special.softmax(log_density(*grid))
    means = [np.sum(weights * each) for each in grid]
    deviations = [np.sum(weights * (each - mean) ** 2) ** 0.5 for each, mean in zip(grid, means, strict=True)]
    standard = (np.stack(grid, axis=-1) - means) / deviations
    correlation = np.sum(weights * standard.prod(axis=-1))
    drawn = (result.posterior.parameters.to_numpy() - means) / deviations
    estimate, error = chain_mean(np.column_stack([drawn, drawn**2 - 1, drawn.prod(axis=1) - correlation]), 8)
    assert np.all(np.abs(estimate) < SIGMAS * error)


def saturating(**more):
    model = formula(SATURATING, top={"normal": [6, 3]}, half=[0.1, 10])
    settings = {"output": {"name": "y", "range": [0, 10], "noise": 0.7}, "inference": ALONE}
    return line(**{"model": model, "data": rows(*DATA.tolist())} | settings | more)


def saturating_density(top, half):
    return stats.norm.logpdf(top, 6, 3) + sum(
        stats.norm.logpdf(y, top * x / (half + x), 0.7) for x, y in DATA
    )


@pytest.mark.long
def test_the_posterior_is_the_grids_and_the_parameters_give_the_curves():
    result = priorpad.run(saturating())
    check_against_grid(result, [midpoints(-5, 25), midpoints(0.1, 10)], saturating_density)
    for draws in (result.prior, result.posterior):
        drawn = draws.parameters
        np.testing.assert_allclose(draws.predict([2])[:, 0], drawn.top * 2 / (drawn.half + 2), atol=1e-4)
    assert stats.kstest(result.prior.parameters.half, "uniform", (0.1, 9.9)).pvalue > 1e-4
    assert json.loads(json.dumps(result.summary, allow_nan=False))["comparison"] is None


def test_a_firm_belief_cuts_the_grid():
    scene = saturating(beliefs=[{"type": "range", "high": 5.5, "strength": 1e6}])

    def cut(top, half):  # the wall starts a two-hundredth of the range inside, and is a little soft
        return np.where(top * 10 / (half + 10) < 5.47, saturating_density(top, half), -np.inf)

    check_against_grid(priorpad.run(scene), [midpoints(0, 12), midpoints(0.1, 10)], cut)


def test_other_ranges_compile_nothing_and_are_obeyed():
    other = saturating(model=formula(SATURATING, top={"normal": [60, 1]}, half=[100, 200]))
    assert prepare(other).density == prepare(saturating()).density
    drawn = priorpad.run(other | {"data": None}).prior
    assert np.median(drawn.predict([10])) == pytest.approx(60 * 10 / 160, rel=0.05)


@pytest.mark.long
def test_counts_and_a_scipy_prior():
    counts = [(0, 0), (1, 2), (4, 9), (9, 14)]
    gamma = {"distribution": {"scipy": "gamma", "shapes": [2]}}
    scene = line(
        model=formula("a * x^b", a=gamma, b=[0.2, 2]),
        output={"name": "y", "type": "count", "range": [0.1, 30]},
        data=rows(*counts),
        inference=ALONE,
    )

    def density(a, b):
        return stats.gamma.logpdf(a, 2) + sum(stats.poisson.logpmf(y, a * x**b) for x, y in counts)

    check_against_grid(priorpad.run(scene), [midpoints(0, 15), midpoints(0.2, 2)], density)


@pytest.mark.long
def test_a_logistic_regression_on_years():
    x = np.linspace(2000, 2020, 30)
    y = (np.random.default_rng(0).logistic(size=30) < 0.3 * (x - 2012)).astype(int)
    scene = line(
        inputs=[{"name": "x", "range": [2000, 2020]}],
        model=formula("slope * (x - middle)", slope=[0, 2], middle=[2000, 2020]),
        output={"name": "y", "type": "classification"},
        data=rows(*zip(x.tolist(), y.tolist(), strict=True)),
        inference=ALONE,
    )

    def density(slope, middle):
        return sum(special.log_expit((2 * b - 1) * slope * (a - middle)) for a, b in zip(x, y, strict=True))

    check_against_grid(priorpad.run(scene), [midpoints(0, 2), midpoints(2000, 2020)], density)


@pytest.mark.long
def test_separate_modes_get_their_weights_from_a_jax_function():
    def wave(x, height, speed):
        return 5 + height * jnp.sin(speed * x)

    pairs = [(x, 5 + 3 * np.sin(0.9 * x)) for x in (2.0, 4.0, 6.0, 8.1)]
    model = formula(wave, height=[-4, 4], speed=[0, 5])
    output = {"name": "y", "range": [0, 10], "noise": 0.4}
    result = priorpad.run(line(model=model, output=output, data=rows(*pairs), inference=ALONE))

    def density(height, speed):
        return sum(stats.norm.logpdf(y, 5 + height * np.sin(speed * x), 0.4) for x, y in pairs)

    assert 0.1 < np.mean(result.posterior.parameters.height < 0) < 0.9
    check_against_grid(result, [midpoints(-4, 4), midpoints(0, 5, 3_000)], density)


def test_a_function_whose_globals_have_changed_is_another_model():
    offsets = [np.array([0.0, 1.0])]
    scene = line(model=formula(lambda x, a: a + x + jnp.sum(offsets[0]), a=[0, 1]))
    before = priorpad.run(scene).prior.predict([0])
    offsets[0] = np.array([0.0, 3.0])
    np.testing.assert_allclose(priorpad.run(scene).prior.predict([0]), before + 2, atol=1e-4)


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "method"), [("puromycin", "hmc"), ("dnase", "hmc"), ("dnase", "map"), ("puromycin", "vi")]
)
def test_real_data_agree_with_least_squares(name, method):
    if name == "puromycin":
        model = formula("top * concentration / (half + concentration)", top=[0, 1_000], half=[0, 5])
        scene = {"output": {"name": "rate"}, "data": {"builtin": "puromycin"}}
        curve, start = (lambda x, top, half: top * x / (half + x)), [200, 0.1]
    else:
        text = "a + (b - a) / (1 + (c / concentration)^d)"
        model = formula(text, a=[-5, 5], b=[0, 50], c=[0, 100], d=[0.1, 5])
        output = {"name": "density", "noise_varies": False, "heavy_tails": False}  # as least squares has it
        scene = {"output": output, "data": {"file": str(DNASE)}}
        curve, start = (lambda x, a, b, c, d: a + (b - a) / (1 + (c / x) ** d)), [0, 2, 4, 1]
    inference = {"compare": False, "method": method}
    result = priorpad.run(scene | {"inputs": ["concentration"], "model": model, "inference": inference})
    data = result.model.data
    best, covariance = optimize.curve_fit(curve, data.x[:, 0], data.y, start)
    errors = np.diag(covariance) ** 0.5
    drawn = result.posterior.parameters
    assert result.converged
    # The posterior is a little skewed, and with 12 rows has Student's tails.
    assert np.all(np.abs(drawn.median() - best) < (0.05 if method == "map" else 0.35) * errors)
    if method != "map":
        np.testing.assert_allclose(drawn.std(), errors, rtol=0.3)


@pytest.mark.long
def test_a_table_with_a_category_is_fitted_and_reported_on():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"u": rng.random(150), "v": rng.random(150), "group": rng.choice(["p", "q"], 150)})
    design = np.column_stack([np.ones(150), table.u, table.v, table.group == "q"])
    table["y"] = design @ [1, 2, -1, 0.5] + rng.normal(0, 0.2, 150)
    model = formula("a + b*u + c*v + d*`group=q`", **dict.fromkeys("abcd", (-20, 20)))
    scene = {"inputs": ["u", "v", "group"], "output": {"name": "y", "noise": 0.2}, "model": model}
    data = {"csv": table.to_csv(index=False)}
    result = priorpad.run(scene | {"data": data, "beliefs": [rises("u")], "inference": {"compare": False}})
    mean, error = chain_mean(result.posterior.parameters.to_numpy(), 8)
    assert np.all(np.abs(mean - np.linalg.lstsq(design, table.y)[0]) < SIGMAS * error)
    assert result.summary["metrics"]["network"]["fitted"]["rmse"] == pytest.approx(0.2, rel=0.2)


def test_doses_near_zero_keep_their_digits_on_a_wide_linear_axis():
    scene = line(
        inputs=[{"name": "x", "range": [0, 1]}], model=formula(SATURATING, top=[5, 9], half=[1e-9, 2e-9])
    )
    prior = priorpad.run(scene).prior
    drawn = prior.parameters
    np.testing.assert_allclose(prior.predict([1e-9])[:, 0], drawn.top / (drawn.half * 1e9 + 1), rtol=1e-4)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (formula("a * z", a=[0, 1]), "model.formula: unknown name 'z'"),
        (formula("a * x", a=[0, 1], b=[0, 1]), "does not use the parameter.* 'b'"),
        (formula("x * x", x=[0, 1]), "'x' is used twice"),
        (formula("a * log(x)", a=[0, 1]), "undefined where x is 0 for nearly all"),
        (formula("sqrt(-a) * x", a=[1, 2]), "undefined where x is between 0 and 10"),
        (formula("a * x", a={"normal": [0, 1e100]}), "too large or too narrow"),
        (formula(lambda x, theta: x, a=[0, 1]), "take 'x' and 'a' as arguments by name"),
        (formula(lambda x, a: np.exp(a * x), a=[0, 1]), "operations that JAX can differentiate"),
        ({"parameters": [{"name": "a", "range": [0, 1]}]}, "either a 'formula' or a 'function'"),
    ],
)
def test_a_bad_model_is_refused_by_cause(model, message):
    with pytest.raises(priorpad.InputError, match=message):
        prepare(line(model=model))


def test_a_model_excludes_a_network_and_a_stranger_cannot_name_code():
    model = formula("a * x", a=[0, 1])
    with pytest.raises(priorpad.InputError, match="in place of 'network'"):
        prepare(line(model=model, network={"hidden": [3]}))
    with pytest.raises(priorpad.InputError, match="cannot name Python code"):
        priorpad.core.loading.load_untrusted(line(model=model | {"formula": None, "function": "os:getcwd"}))
    with pytest.raises(priorpad.InputError, match="undefined at the data's rows where x is -1"):
        prepare(line(model=formula("a * sqrt(x)", a=[0, 1]), data=rows((-1, 1), (2, 2))))
    written = priorpad.load(line(model=model, output={"name": "y"})).to_dict()
    assert "network" not in written
    assert 0 <= written["output"]["range"][0] < 1 < 7 < written["output"]["range"][1] <= 10
