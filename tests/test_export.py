"""What is taken away works without priorpad, and says the same."""

import io
import json
import os
import subprocess
import sys
from html.parser import HTMLParser

import jax
import numpy as np
import pandas as pd
import pytest
from numpyro.infer import MCMC, NUTS, Predictive
from numpyro.infer.util import log_density

import priorpad
from priorpad.core.export.code import prior_code
from priorpad.core.export.draws import draws_csv, draws_netcdf
from priorpad.core.fitting.residuals import fit_of
from priorpad.core.programs import in_precision
from priorpad.core.results.result import Result
from priorpad.core.run import prepare, stream
from priorpad.dashboard.export.formats import record_html
from tests.core.likelihoods.test_likelihoods import scene_of
from tests.monte_carlo import LEAST_ESS, SIGMAS, chain_mean, ess_of, z_scores
from tests.scenes import EMAX, builtin, flat, formula, interval, line, plane, rises, rows, simulator

HOSTILE = '=x"""\'\n</script><b>$y \\ coding: rot13\u2028import os'
GENTLE = line(
    rises(strength=30, note=HOSTILE),
    interval(3, 2, 5, 0.8),
    output={"name": HOSTILE, "range": [0, 10], "unit": HOSTILE},
    network={"hidden": [8]},
    title=HOSTILE,
    inference={"draws": 2_000},
)
EVERYTHING = {
    "line": line(
        rises(span=[1, 4], probability=0.8),
        flat(span=[8, 10]),
        rises("-x", [5, 7], form="push"),
        {"type": "range", "high": 8},
        {"type": "concave", "probability": 0.3},
        {"type": "near", "curve": [[1, 2], [9, 7]], "tolerance": 2},
        interval(3, 2, 5, 0.8),
        inputs=[{"name": "x", "range": [0, 10], "scale": "log", "linear_below": 0.5}],
        output={"name": "y", "range": [1, 10], "scale": "log"},
        network={"hidden": [5, 4], "activation": "softplus", "wiggle": "inferred"},
    ),
    "formula": line(
        rises(span=[1, 4], probability=0.8),
        flat(span=[8, 10]),
        {"type": "range", "high": 8},
        {"type": "concave"},
        interval(3, 2, 5, 0.8),
        inputs=[{"name": "x", "range": [0, 10], "scale": "log", "linear_below": 0.5}],
        output={"name": "y", "range": [1, 10], "scale": "log"},
        model=formula(
            "a + `lambda` * x / (c + x)",
            a=[1, 3],
            c={"distribution": {"scipy": "gamma", "shapes": [3]}},
            **{"lambda": {"normal": [5, 1]}},
        ),
    ),
    "warped": line(
        rises(),
        {"type": "concave", "probability": 0.3},
        data=rows(*((x, 5) for x in (0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10))),
        network={"hidden": [5], "units": "standard"},
    ),
    "plane": plane(
        flat("x*y"),
        {"type": "convex", "along": "y", "region": {"where": "x^2 + y^2 > 0.3"}},
        {"type": "range", "low": 0.2},
        output={"name": "z", "type": "classification"},
        network={"hidden": [6], "activation": "rbf", "units": "raw"},
    ),
    "smooth": line(
        rises(span=[0, 4], probability=0.8),
        flat(span=[8, 10]),
        {"type": "concave"},
        interval(3, 2, 5, 0.8),
        data=rows(*((x, 9 * x / (1 + x)) for x in (0, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 12))),
        smooth={},
    ),
    "smooth seasons": line(
        {"type": "range", "high": 8},
        output={"name": "y", "range": [0, 10], "noise_varies": False, "heavy_tails": False},
        data=rows(*((x, 5 + np.sin(9 * x)) for x in np.linspace(0, 10, 120))),
    ),
    "smooth table": line(
        rises(),
        {"type": "order", "by": "site", "labels": ["a", HOSTILE]},
        inputs=[
            {"name": "x", "range": [0, 10]},
            {"name": HOSTILE, "range": [0, 24], "period": 24},
            {"name": "site", "type": "category", "categories": ["a", HOSTILE, "c"]},
            {"name": "sex", "type": "category", "categories": ["f", "m"]},
        ],
        smooth={},
    ),
}


def loaded(code):
    assert "import priorpad" not in code
    exec(compile(code.encode(), "exported.py", "exec"), namespace := {"__name__": "exported"})
    assert "os" not in namespace
    return namespace


@pytest.fixture(scope="module")
def gentle():
    return priorpad.run(GENTLE)


@pytest.mark.parametrize("library", ["numpyro", "pymc"])
@pytest.mark.parametrize("name", EVERYTHING)
def test_exported_code_has_our_log_density_and_function(name, library, monkeypatch):
    model = prepare(EVERYTHING[name])
    monkeypatch.setattr(Result, "tilt", lambda self, index: model.first_tilts.get(index))
    code = prior_code(next(stream(model)), library)
    x = model.probes[::5]
    positions = (
        np.random.default_rng(0).normal(size=(3, model.architecture.size)).astype(model.architecture.dtype)
    )
    target = model.target(beliefs=True, data=False)
    with in_precision(model.architecture.dtype):
        ours = [float(jax.jit(target.density)(position, target.arguments, 0.0)[0]) for position in positions]
    predicted = model.functions(positions).values(x)
    exported = loaded(code)
    if library == "numpyro":
        found = [log_density(exported["model"], (x,), {}, {"f_weights": position}) for position in positions]
        theirs = [each[0] for each in found]
        values = [each[1]["f"]["value"] for each in found]
    else:
        built = exported["model"](x)
        evaluate = built.compile_fn(
            [built.logp(), *built.replace_rvs_by_values([built["f"]])], mode="FAST_COMPILE"
        )
        theirs, values = zip(
            *(evaluate({"f_weights": position.astype(float)}) for position in positions), strict=True
        )
    constant = model.architecture.size * np.log(2 * np.pi) / 2
    np.testing.assert_allclose(np.array(theirs) + constant, ours, rtol=2e-3, atol=0.02)
    np.testing.assert_allclose(values, predicted, rtol=1e-4, atol=1e-4)


@pytest.mark.long
@pytest.mark.parametrize("library", ["numpyro", "pymc"])
@pytest.mark.parametrize(
    "name", ["varies", "varies, tails", "Poisson", "negative binomial", "binomial", "beta-binomial"]
)
def test_exported_code_has_our_likelihood(name, library):
    inputs = [{"name": "x", "range": [0, 100 if name == "varies" else 10]}]  # the first crowds the rows
    model = prepare(scene_of(name, inputs=inputs, network={"hidden": [4], "units": "standard"}))
    assert model.units.warp.bends == (name == "varies")
    exported = loaded(prior_code(next(stream(model)), library))
    data = model.data
    position = np.random.default_rng(0).normal(size=model.architecture.size)
    weights, own = np.split(position, [model.family.size])
    counted = model.scene.link != "identity"
    arguments = (data.x, data.y.astype(int), data.size.astype(int)) if counted else (data.x, data.y)
    named = {
        "dispersion": own[:1].sum(),
        "noise_level": own[:1].sum(),
        "tails": own[1:2].sum(),
        "noise_steps": own[2:],
    }
    named["f_weights"] = weights
    if library == "numpyro":
        site = log_density(exported["model"], arguments, {}, named)[1]["y"]
        theirs = site["fn"].log_prob(site["value"])
    else:
        built = exported["model"](*arguments)
        evaluate = built.compile_fn(
            built.logp(built["y"], sum=False), mode="FAST_COMPILE", inputs=built.value_vars
        )
        theirs = evaluate({each.name: named[each.name] for each in built.value_vars})[0]
    functions = model.functions(position[None])
    ours = model.likelihood.log_density(functions.values(data.x), data, fit_of(model, functions))[0]
    np.testing.assert_allclose(theirs, ours, rtol=2e-3, atol=2e-3)


def test_the_pymc_model_can_be_observed_intervened_on_and_scored(gentle):
    import pymc as pm
    import pytensor

    exported = loaded(prior_code(gentle, "pymc"))
    x = np.array([1.0, 5, 9])
    with pm.Model() as built:
        pm.Normal("y", exported["prior"]()(x), pm.HalfNormal("noise"), shape=3)
    observed = pm.do(pm.observe(built, {"y": x}), {"noise": 2.0})
    with observed, pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""):
        trace = pm.sample(3, tune=3, chains=1, step=pm.Metropolis(), progressbar=False, random_seed=0)
        found = pm.compute_log_likelihood(trace, progressbar=False).log_likelihood["y"].values[0]
    f = gentle.model.functions(trace.posterior["f_weights"].values[0]).predict(x)
    np.testing.assert_allclose(found, -((x - f) ** 2) / 8 - np.log(2 * np.sqrt(2 * np.pi)), atol=1e-3)


def test_the_full_prior_refuses_to_be_sampled_forwards_without_its_beliefs(gentle):
    import pymc as pm
    import pytensor

    x = np.array([3.0])
    model = loaded(priorpad.export(gentle, "numpyro-full"))["model"]
    with pytest.raises(NotImplementedError, match="Run NUTS"):
        Predictive(model, num_samples=2)(jax.random.key(0), x)
    weights = gentle.prior.functions.weights[:2] / gentle.model.scales
    given = Predictive(model, {"f_weights": weights})(jax.random.key(0), x)["f"]
    np.testing.assert_allclose(given, gentle.prior.predict(x)[:2], rtol=1e-4)
    built = loaded(priorpad.export(gentle, "pymc-full"))["model"](x)
    with (
        pytensor.config.change_flags(mode="FAST_COMPILE", cxx=""),
        pytest.raises(NotImplementedError, match=r"Run pm\.sample"),
    ):
        pm.sample_prior_predictive(2, model=built)


@pytest.mark.parametrize("to", ["numpyro", "numpyro-full", "pymc"])
@pytest.mark.parametrize("model", [None, formula("1e9 + a * exp(-(x - 1.7e9) / 90)", a=[1, 9])])
def test_exported_code_keeps_the_digits_of_clock_times(model, to):
    """An offset on both axes changes nothing else."""
    axes = {"inputs": [{"name": "x", "range": [1.7e9, 1.7e9 + 600]}], "output": {"range": [1e9, 1e9 + 10]}}
    seconds = np.arange(0, 600, 10)
    shifted = line(**axes, **({"model": model} if model else {"network": {"hidden": [8]}}))
    exported = loaded(priorpad.export(priorpad.run(shifted), to))
    if model:
        found = exported["formula_at"](1_700_000_000 + seconds, {"a": 5.0})
        expected = 5 * np.exp(-seconds / 90)
    else:
        plain = line(inputs=[{"name": "x", "range": [0, 600]}], network={"hidden": [8]})
        plain = loaded(priorpad.export(priorpad.run(plain), "numpyro" + "-full" * to.endswith("full")))
        found, expected = (
            some_function(code)(start + seconds) for code, start in [(exported, 1_700_000_000), (plain, 0)]
        )
    found = found.eval(mode="FAST_COMPILE") if to == "pymc" else found
    np.testing.assert_allclose(np.asarray(found) - 1e9, expected, atol=2e-3)


def some_function(exported):
    own = exported["PRIORS"][None] if "PRIORS" in exported else {}
    return exported["function_of"](np.sin(np.arange(own.get("size") or exported["SIZE"])), **own)


@pytest.mark.long
def test_numpyros_own_sampler_gives_our_bands(gentle):
    x = np.array([0.0, 3, 6, 10])
    sampler = MCMC(
        NUTS(loaded(prior_code(gentle, "numpyro"))["model"]),
        num_warmup=300,
        num_samples=500,
        num_chains=4,
        chain_method="vectorized",
        progress_bar=False,
    )
    sampler.run(jax.random.key(0), x)
    ours = gentle.prior.predict(x)
    theirs = np.asarray(sampler.get_samples()["f"])
    levels = np.percentile(ours, [5, 50, 95], axis=0)
    below = [np.hstack([draws < level for level in levels]).astype(float) for draws in (ours, theirs)]
    assert z_scores(chain_mean(below[0], 8), chain_mean(below[1], 4)).max() < SIGMAS


@pytest.mark.parametrize("library", ["numpyro", "pymc"])
@pytest.mark.long
def test_the_command_writes_a_file_that_runs_as_an_example(library, tmp_path):
    beliefs = [
        {"type": "range", "low": low, "high": low + 3, "strength": 30, "expert": name}
        for name, low in [("A", 1), (HOSTILE, 6)]
    ]
    scene = line(*beliefs, network={"hidden": [3]}, experts=[{"name": "A"}, {"name": HOSTILE}])
    (tmp_path / "scene.json").write_text(json.dumps(scene))
    subprocess.run(
        [
            sys.executable,
            "-m",
            "priorpad",
            "export",
            "scene.json",
            "--to",
            library,
            "--no-compact",
            "-o",
            "mine.py",
        ],
        cwd=tmp_path,
        check=True,
    )
    # Without a C compiler's wait, which the example does not need.
    quick = os.environ | {"PYTENSOR_FLAGS": f"mode=JAX,cxx=,base_compiledir={tmp_path}"}
    printed = subprocess.check_output([sys.executable, "mine.py"], cwd=tmp_path, text=True, env=quick)
    low, _, high = np.array(printed.splitlines()[2].rpartition("[")[2].strip("] ").split(), dtype=float)
    assert 0 < low < 3 and 7 < high < 10


@pytest.fixture
def arviz():
    """Not imported at collection: the import renames a file in ArviZ's cache, and two workers race for it."""
    import arviz

    return arviz


def test_draws_open_in_pandas_and_arviz(arviz, gentle, tmp_path):
    table = pd.read_csv(io.StringIO(draws_csv(gentle)))
    assert table.columns[-1] == "'" + HOSTILE
    np.testing.assert_allclose(table[table.x == 3].iloc[:, -1], gentle.prior.predict([3])[:, 0], rtol=1e-6)
    (tmp_path / "draws.nc").write_bytes(draws_netcdf(priorpad.run(line(data=rows((1, 2), (5, 5))))))
    opened = arviz.from_netcdf(tmp_path / "draws.nc")
    assert opened["posterior"]["y"].shape == opened["prior"]["y"].shape == (8, 100, 101)
    assert float(arviz.rhat(opened)["y"].max()) < 1.05 and float(opened["constant_data"]["x"][30]) == 3


def test_arviz_gets_whole_chains_in_their_order_whatever_the_number_of_draws():
    result = priorpad.run(
        line(model=EMAX, data=rows((1, 2), (5, 5)), inference={"draws": 500, "compare": False})
    )
    opened = result.to_arviz()
    kept = opened["posterior"]["top"].values
    assert kept.shape == opened["sample_stats"]["diverging"].shape == (8, 63)
    assert opened["log_likelihood"]["y"].shape == (8, 63, 2)
    np.testing.assert_array_equal(kept.ravel()[:500], result.posterior.parameters["top"])
    for chain, positions in zip(kept, np.stack(result.posterior.iterations, axis=1), strict=True):
        visited = result.model.parameters(positions)[:, 1]
        assert np.isin(chain, visited).all()
        assert np.all(np.diff([visited.tolist().index(value) for value in chain]) >= 0)


def test_a_simulators_draws_open_in_pandas_and_arviz(arviz, tmp_path):
    result = priorpad.run(builtin("gaussian_2d"))
    table = pd.read_csv(io.StringIO(draws_csv(result)))
    name = result.scene.parameter_names[0]
    assert len(table) == int(result.ess) and table.weight.nunique() == 1
    error = table[name].std() / np.sqrt(len(table))
    assert table[name].mean() == pytest.approx(result.posterior.mean[0], abs=SIGMAS * error)
    (tmp_path / "draws.nc").write_bytes(draws_netcdf(result))
    opened = arviz.from_netcdf(tmp_path / "draws.nc")
    assert float(opened["posterior"][name].mean()) == pytest.approx(
        -0.449, abs=SIGMAS * 0.934 * np.sqrt(2 / ess_of(result, least=LEAST_ESS))
    )
    assert float(opened["weighted_samples"]["weight"].sum()) == pytest.approx(1)


@pytest.mark.long
def test_a_simulators_parameter_named_weight_keeps_its_column():
    result = priorpad.run(simulator("weight + 0.3 * u", parameters=["weight"]))
    table = pd.read_csv(io.StringIO(draws_csv(result)))
    assert list(table) == ["weight", "weight_"]
    np.testing.assert_allclose(table.weight, result.draws[:, 0], atol=1e-6)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags = []
        self.texts = {}
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        assert not {"src", "href"} & dict(attributes).keys()

    def handle_data(self, text):
        self.texts.setdefault(self.tags[-1] if self.tags else "", []).append(text)


def test_the_record_has_the_statements_as_text_and_the_scene(gentle):
    page = Page(record_html(gentle))
    assert "b" not in page.tags and page.tags.count("script") == 3
    assert {HOSTILE, "80%", f"{gentle.share('prior', 1):.0%}"} <= set(page.texts["td"])
    assert priorpad.load(json.loads(page.texts["pre"][0])) == gentle.scene
