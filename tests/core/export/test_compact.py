"""Compact priors, run in the libraries themselves: forwards, and by NUTS with data."""

import json
import os
import subprocess
import sys
from functools import cache

import jax
import numpy as np
import pytest
from numpyro.infer import MCMC, NUTS, Predictive
from numpyro.infer.util import log_density

import priorpad
from priorpad.core.compact.linear import linear_prior
from priorpad.core.export.code import compact_code, prior_code, stan_code
from priorpad.core.fitting.residuals import fit_of
from priorpad.core.run import prepare, stream
from tests.core.likelihoods.test_likelihoods import scene_of
from tests.programs import require
from tests.scenes import EMAX, THREE_INTERVALS, flat, formula, interval, line, plane, rises, rows
from tests.test_export import EVERYTHING, HOSTILE, loaded

GRID = np.linspace(0, 10, 41)
SQUARE = np.stack(np.meshgrid(*[np.linspace(-1, 1, 9)] * 2, indexing="ij"), axis=-1).reshape(-1, 2)
HILL = formula("top / (1 + (half / x)^`in`)", top=[0, 12], half=[0.5, 10], **{"in": [0.5, 4]})
MIDDLE = {"type": "interval", "at": {"x": 0, "y": 0}, "low": -0.1, "high": 0.3, "probability": 0.8}
SCENES = {
    "emax": line(rises(), *THREE_INTERVALS, model=EMAX, title=HOSTILE),
    "hill": line(interval(2.5, 3, 5, 0.9), model=HILL),
    "curve": line(rises(), flat(span=[8, 10]), {"type": "range", "high": 8}, *THREE_INTERVALS[1:]),
    "surface": plane(rises("x"), rises("y"), MIDDLE),
}
DOSES = np.repeat([0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10], 4)
RESPONSES = 1 + 8 * DOSES / (0.2 + DOSES) + np.random.default_rng(0).normal(0, 0.3, len(DOSES))
SCENES["doses"] = line(
    rises(),
    interval(10, 6, 9.5, 0.8),
    data=rows(*zip(DOSES, RESPONSES, strict=True)),
    inference={"draws": 4_000},  # for the far tail of the band at a dose of 0
)
DRAWS = 4_000


@cache
def fitted(name):
    return priorpad.run(SCENES[name])


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    require(os.environ.get("CMDSTAN"), "CmdStan is not installed. docs/architecture.md says how to.")
    import cmdstanpy

    def compile_program(code):
        path = tmp_path_factory.mktemp("stan") / "prior.stan"
        path.write_text(code, encoding="utf-8")
        with pytest.MonkeyPatch.context() as patch:
            for name in ("CPPFLAGS", "CXXFLAGS"):  # conda's have a later -O2, which takes minutes
                patch.setenv(name, f"{os.environ.get(name, '')} -O0")
            return cmdstanpy.CmdStanModel(stan_file=path, cpp_options={"O": "0"})

    return compile_program


def places(name):
    return SQUARE if name == "surface" else GRID


def typical_curve(name, x):
    """The full prior's draw that lies nearest to its median."""
    curves = fitted(name).prior.predict(x)
    return curves[np.linalg.norm(curves - np.median(curves, axis=0), axis=1).argmin()]


def some_rows(name):
    """Around a typical curve, with some at a dose of 0."""
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (40, 2)) if name == "surface" else np.repeat([0, 0.5, 1, 2, 4, 6, 8, 10], 5)
    return x, typical_curve(name, x) + rng.normal(0, 0.1 if name == "surface" else 0.5, len(x))


def check_forward_draws(name, values):
    for belief in SCENES[name]["beliefs"]:
        if belief["type"] == "interval":
            where = np.reshape(places(name), (len(places(name)), -1)) == list(belief["at"].values())
            there = values[:, where.all(axis=1)][:, 0]
            share = np.mean((belief["low"] < there) & (there < belief["high"]))
            assert share == pytest.approx(belief["probability"], abs=0.05)
    shaped = values.reshape(-1, 9, 9) if name == "surface" else values
    for axis in range(1, shaped.ndim):
        assert np.mean(np.diff(shaped, axis=axis).reshape(len(values), -1).min(axis=1) > -1e-5) >= 0.95
    full = np.quantile(fitted(name).prior.predict(places(name)), [0.05, 0.5, 0.95], axis=0)
    span = np.ptp(fitted(name).scene.output_range)
    assert np.abs(np.quantile(values, [0.05, 0.5, 0.95], axis=0) - full).max() < 0.08 * span


def check_parameters(name, drawn):
    """`drawn` gives the draws of a variable by its name."""
    for key, column in fitted(name).prior.parameters.items() if "model" in SCENES[name] else ():
        full = np.quantile(column, [0.05, 0.95])
        np.testing.assert_allclose(np.quantile(drawn(f"f_{key}"), [0.05, 0.95]), full, atol=np.ptp(full) / 10)


def check_posterior(name, values, steps, divergences):
    x, y = some_rows(name)
    assert np.mean(steps) < 64
    assert divergences == 0
    truth = typical_curve(name, x)
    assert np.std(values.mean(axis=0) - truth) < 0.8 * np.std(y - truth)


@pytest.mark.long
@pytest.mark.parametrize("name", ["emax", "hill", "curve", "surface"])
def test_numpyro(name):
    code = priorpad.export(fitted(name), "numpyro")
    assert "factor(" not in code
    assert "of the full prior's" in " ".join(code.replace("#", "").split())
    x, y = some_rows(name)
    model = loaded(code)["model"]
    forward = jax.device_get(Predictive(model, num_samples=DRAWS)(jax.random.key(0), places(name)))
    sampler = MCMC(NUTS(model), num_warmup=1_000, num_samples=1_000, progress_bar=False)
    sampler.run(jax.random.key(0), x, y, extra_fields=["num_steps"])
    found = jax.device_get(sampler.get_samples() | sampler.get_extra_fields())
    check_forward_draws(name, forward["f"])
    check_parameters(name, forward.get)
    check_posterior(name, found["f"], found["num_steps"], found["diverging"].sum())


@pytest.mark.long
@pytest.mark.parametrize("name", ["hill", "curve"])
def test_pymc(name):
    import pymc as pm

    model = loaded(priorpad.export(fitted(name), "pymc"))["model"]
    prior = pm.sample_prior_predictive(DRAWS, model=model(places(name)), random_seed=0)
    check_forward_draws(name, prior["prior"]["f"].values[0])
    check_parameters(name, prior["prior"].get)
    trace = pm.sample(
        500, tune=700, chains=1, model=model(*some_rows(name)), random_seed=0, progressbar=False
    )
    statistics = trace["sample_stats"]
    check_posterior(
        name,
        trace["posterior"]["f"].values[0],
        statistics["n_steps"].values,
        statistics["diverging"].values.sum(),
    )


@pytest.mark.long
def test_stan(compiled):
    name = "hill"
    program = compiled(stan_code(fitted(name)))
    settings = {"chains": 1, "seed": 0, "show_progress": False}
    forward = program.sample(
        {"N": len(places(name)), "x": places(name), "observed": 0},
        iter_sampling=2_000,
        iter_warmup=150,
        **settings,
    )
    check_forward_draws(name, forward.stan_variable("f"))
    check_parameters(name, forward.stan_variable)
    x, y = some_rows(name)
    found = program.sample(
        {"N": len(x), "x": x, "observed": 1, "y": y}, iter_sampling=500, iter_warmup=500, **settings
    )
    check_posterior(
        name, found.stan_variable("f"), found.method_variables()["n_leapfrog__"], found.divergences.sum()
    )


def value_in_stan(program, x, z):
    settings = {"chains": 1, "iter_warmup": 0, "iter_sampling": 1, "adapt_engaged": False, "sig_figs": 10}
    data = {"N": len(x), "x": x if x.shape[1] > 1 else x[:, 0], "observed": 0}
    found = program.sample(data, inits={"z": z}, fixed_param=True, show_progress=False, **settings)
    return found.stan_variable("f")[0]


@pytest.mark.long
def test_stan_keeps_a_surface_rising_as_numpyro_does(compiled):
    result = fitted("surface")
    exported = loaded(priorpad.export(result, "numpyro"))
    program = compiled(stan_code(result))
    for z in np.random.default_rng(0).normal(size=(5, linear_prior(result.prior)[0].size)):
        expected = exported["function_of"](z, **exported["PRIORS"][None])(SQUARE)
        np.testing.assert_allclose(value_in_stan(program, SQUARE, z), expected, atol=1e-5)


def without_beliefs(name):
    """Its first snapshot, some weights, and their function at some places."""
    model = prepare(EVERYTHING[name] | {"beliefs": []})
    z = np.random.default_rng(0).normal(size=model.architecture.size)
    x = model.probes
    return next(stream(model)), z[: model.family.size], x, model.functions(z[None]).values(x)[0]


@pytest.mark.parametrize("name", ["smooth seasons", "smooth table"])
def test_without_beliefs_the_smooth_models_compact_prior_is_its_own(name):
    result, z, x, expected = without_beliefs(name)
    exported = loaded(priorpad.export(result, "numpyro"))
    found = exported["function_of"](z, **exported["PRIORS"][None])(x)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.long
def test_stan_has_the_smooth_models_cycles_labels_and_products(compiled):
    result, z, x, expected = without_beliefs("smooth table")
    np.testing.assert_allclose(value_in_stan(compiled(stan_code(result)), x, z), expected, atol=1e-5)


def test_hidden_rows_shape_neither_the_warp_nor_the_terms():
    def code(**more):
        return prior_code(next(stream(prepare(line(smooth={}, **more)))), "numpyro")

    data = SCENES["doses"]["data"]
    assert "WARPS" in code(data=data) and "chosen on the scene's 32 rows" in code(data=data)
    assert code(data=data | {"hidden": True}) == code()


def test_among_many_inputs_beliefs_get_the_full_prior():
    result = next(stream(prepare(EVERYTHING["smooth table"])))
    assert "factor(" in priorpad.export(result, "numpyro")
    with pytest.raises(priorpad.InputError, match="one or two inputs"):
        priorpad.export(result, "stan")


@pytest.mark.long
def test_the_smooth_models_compact_prior_keeps_its_beliefs_and_follows_its_rows():
    result = fitted("doses")
    model = loaded(priorpad.export(result, "numpyro"))["model"]
    check_forward_draws(
        "doses", np.asarray(Predictive(model, num_samples=DRAWS)(jax.random.key(0), GRID)["f"])
    )
    sampler = MCMC(NUTS(model, max_tree_depth=7), num_warmup=300, num_samples=400, progress_bar=False)
    sampler.run(jax.random.key(0), DOSES, RESPONSES)
    theirs = np.asarray(sampler.get_samples()["f"])
    ours = result.posterior.predict(DOSES)
    assert np.abs((theirs.mean(axis=0) - ours.mean(axis=0)) / ours.std(axis=0)).max() < 1
    np.testing.assert_allclose(theirs.std(axis=0), ours.std(axis=0), rtol=0.4)


@pytest.mark.long
def test_stan_and_numpyro_agree_on_experts_a_broken_axis_and_varying_noise(compiled):
    scene = line(
        rises(expert="A"),
        interval(3, 2, 5, 0.8, expert=HOSTILE),
        inputs=[{"name": "x", "range": [0, 10], "scale": "log", "linear_below": 0.5}],
        output={"name": "y", "range": [1, 10], "scale": "log", "noise_varies": True, "heavy_tails": True},
        experts=[{"name": "A"}, {"name": HOSTILE}],
    )
    result = priorpad.run(scene)
    exported = loaded(compact_code(result, "numpyro"))
    program = compiled(stan_code(result))
    x = np.array([0, 0.2, 3, 10])
    for number, (expert, run) in enumerate(result.experts.items(), start=1):
        data = {"N": 4, "x": x, "observed": 1, "y": 1 + x, "expert": number}
        found = program.sample(
            data, chains=1, seed=0, iter_warmup=20, iter_sampling=5, show_progress=False, sig_figs=9
        )
        spline = linear_prior(run.prior)[0]
        z = found.stan_variable("z")
        values = spline.curves(spline.latents(z)).values(x[:, None])
        np.testing.assert_allclose(found.stan_variable("f"), values, rtol=1e-4)
        np.testing.assert_allclose(
            exported["function_of"](z[0], **exported["PRIORS"][expert])(x), values[0], rtol=1e-4
        )
        own = found.stan_variable("own")
        rows = priorpad.core.run.prepare(scene | {"data": {"rows": [{"x": a, "y": 1 + a} for a in x]}})
        fit = fit_of(rows, rows.with_weights(np.zeros((1, rows.architecture.size))))._replace(own=own)
        ours = rows.likelihood.log_density(values, rows.data, fit).sum(axis=1)
        ours -= (np.sum(z**2, axis=1) + np.sum(own**2, axis=1)) / 2
        assert np.ptp(found.method_variables()["lp__"][:, 0] - ours) < 0.01


@pytest.mark.long
@pytest.mark.parametrize("name", ["varies", "Poisson", "negative binomial", "binomial", "beta-binomial"])
def test_stans_compiler_takes_every_likelihood_and_operator(name, compiled, tmp_path):
    text = "where(x > 1 and not x == 3 or a <= b, max(a, b, -x^-2), 1) + abs(a)^2^b"
    text += " + atan2(a, (x < 1) / (x >= -1))"
    scene = scene_of(
        name, model=formula(text, a=[1, 2], b={"distribution": {"scipy": "beta", "shapes": [2, 2]}})
    )
    result = priorpad.run({key: value for key, value in scene.items() if key not in ("data", "network")})
    (tmp_path / "prior.stan").write_text(stan_code(result), encoding="utf-8")
    subprocess.run([f"{os.environ['CMDSTAN']}/bin/stanc", "prior.stan"], cwd=tmp_path, check=True)
    x = np.array([0.5, 2, 3])
    trace = log_density(
        loaded(compact_code(result, "numpyro"))["model"], (x,), {}, {"f_weights": np.zeros(2)}
    )[1]
    a = trace["f_a"]["value"]
    b = trace["f_b"]["value"]
    expected = np.array([1, a, 1]) + a ** (2**b) + np.arctan2(a, [1, 0, 0])
    np.testing.assert_allclose(trace["f"]["value"], expected, rtol=1e-5)


@pytest.mark.long
def test_by_default_the_command_writes_a_compact_file_that_runs_as_an_example(tmp_path):
    (tmp_path / "scene.json").write_text(json.dumps(SCENES["emax"]))
    command = [sys.executable, "-m", "priorpad", "export", "scene.json", "--to", "numpyro"]
    subprocess.run([*command, "-o", "mine.py"], cwd=tmp_path, check=True)
    printed = subprocess.check_output([sys.executable, "mine.py"], cwd=tmp_path, text=True)
    low, median, high = map(float, printed.splitlines()[1].rpartition("[")[2].strip("] ").split())
    assert "factor(" not in (tmp_path / "mine.py").read_text(encoding="utf-8")
    assert 2.5 < low < median < high < 5.5
