"""Each likelihood against SciPy's distributions, and HMC on it against importance sampling."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import priorpad
from priorpad.core.likelihoods.base import Fit, Sites
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean, weighted_mean, z_scores
from tests.scenes import line

X = np.array([1.0, 3, 5, 5, 7, 9])
MEASURED = np.array([3, 5.5, 3.5, 9.5, 5, 7])
COUNTS = np.array([0.0, 1, 4, 0, 3, 6])
SIZES = np.array([3.0, 4, 4, 2, 5, 6])
COUNT = {"type": "count", "exposure": "n", "range": [0.1, 4]}
PROPORTION = {"type": "proportion", "trials": "n", "range": [-4, 4]}


def concentration(own):
    return 20 * np.exp(2 * own[:, :1])


def freedom(own):
    return 1 + 4 * np.exp(own[:, 1:2])


def noise(own, half_width=5):
    """As docs/method.md gives it."""
    steps = np.tanh((X[:, None] / 5 - 1 - np.linspace(-0.9, 0.9, 10)) / 0.14) / np.sqrt(10)
    variation = own[:, 2:] @ steps.T if own.shape[1] > 2 else 0
    overall = np.arcsinh(np.minimum(1.5 * own[:, :1], 0)) + np.maximum(1.5 * own[:, :1], 0)
    return half_width * (0.001 + 0.1 * np.exp(overall + variation))


# The output's keys, the rows, and their distribution given f, the own parameters and the sizes.
CASES = {
    "given noise": ({"noise": 0.7}, MEASURED, lambda f, own, n: stats.norm(f, 0.7)),
    "log": (
        {"noise": 0.4, "scale": "log", "range": [1, 10]},
        MEASURED,
        lambda f, own, n: stats.lognorm(0.4, scale=f),
    ),
    "classes": ({"type": "classification"}, COUNTS % 2, lambda f, own, n: stats.bernoulli(expit(f))),
    "varies": ({"noise_varies": True}, MEASURED, lambda f, own, n: stats.norm(f, noise(own))),
    "tails": ({"heavy_tails": True}, MEASURED, lambda f, own, n: stats.t(freedom(own), f, noise(own))),
    "tails, given noise": (
        {"heavy_tails": True, "noise": 1.2},
        MEASURED,
        lambda f, own, n: stats.t(freedom(own), f, 1.2),
    ),
    "varies, tails": (
        {"noise_varies": True, "heavy_tails": True},
        MEASURED,
        lambda f, own, n: stats.t(freedom(own), f, noise(own)),
    ),
    "Poisson": (COUNT, COUNTS, lambda f, own, n: stats.poisson(f * n)),
    "negative binomial": (
        COUNT | {"overdispersed": True},
        COUNTS,
        lambda f, own, n: stats.nbinom(concentration(own), 1 / (1 + f * n / concentration(own))),
    ),
    "binomial": (PROPORTION, COUNTS, lambda f, own, n: stats.binom(n.astype(int), expit(f))),
    "beta-binomial": (
        PROPORTION | {"overdispersed": True},
        COUNTS,
        lambda f, own, n: stats.betabinom(
            n.astype(int), concentration(own) * expit(f), concentration(own) * expit(-f)
        ),
    ),
}


def scene_of(name, *beliefs, times=1, **more):
    output, y, _ = CASES[name]
    rows = [{"x": x, "y": times * each, "n": times * n} for x, each, n in zip(X, y, SIZES, strict=True)]
    return line(*beliefs, output={"name": "y", "range": [0, 10]} | output, data={"rows": rows}, **more)


def true_log_density(name, f, own, rows):
    law = CASES[name][2](f.astype(float), own.astype(float), rows.size)
    return law.logpmf(rows.y) if hasattr(law, "logpmf") else law.logpdf(rows.y)


def sampler_losses(model, raw, own):
    likelihood = model.likelihood
    output = model.units.output
    constants = jax.tree.map(np.float32, likelihood.constants(model.scene, output, len(X)))
    targets = likelihood.targets(model.data, model.scene, output).T.astype(np.float32)

    def loss(raw, own):
        return likelihood.loss(jnp, likelihood.misfit(jnp, raw, targets, own, constants).sum(), constants)

    return np.asarray(jax.jit(jax.vmap(loss))(raw, own), dtype=float)


def random_parameters(model, count):
    rng = np.random.default_rng(0)
    own = rng.normal(size=(count, model.likelihood.own_count(1)))
    return rng.uniform(-1, 1, (count, len(X))).astype(np.float32), own.astype(np.float32)


@pytest.mark.parametrize("name", CASES)
def test_the_density_is_scipys_and_the_samplers_loss_differs_by_a_constant(name):
    model = prepare(scene_of(name))
    raw, own = random_parameters(model, 20)
    f = model.units.output.to_user(raw)
    truth = true_log_density(name, f, own, model.data)
    found = model.likelihood.log_density(f, model.data, Fit(model.scene, model.data, None, own))
    np.testing.assert_allclose(found, truth, rtol=1e-6, atol=1e-6)
    gaps = sampler_losses(model, raw, own) + truth.sum(axis=1)
    assert np.all(np.abs(gaps - np.median(gaps)) < 1e-3 + 1e-5 * np.abs(truth.sum(axis=1)))


@pytest.mark.parametrize("name", ["Poisson", "negative binomial", "binomial", "beta-binomial"])
def test_single_precision_holds_for_counts_in_the_millions(name):
    model = prepare(scene_of(name, times=1_000_000))
    rows = model.data
    raw, own = random_parameters(model, 20)
    # Around the rows' own values, where a posterior would lie.
    stated = np.clip(rows.observed, 1e-7, 1 - 1e-7 if model.scene.predicts_chance else None)
    centre = model.units.output.to_scaled(model.likelihood.link(stated))
    raw = (centre + raw * (0.1 if model.likelihood.overdispersed else 6e-4)).astype(np.float32)
    truth = true_log_density(name, model.units.output.to_user(raw), 2 * own, rows).sum(axis=1)
    assert np.ptp(truth) > 2
    gaps = sampler_losses(model, raw, 2 * own) + truth
    assert np.all(np.abs(gaps - np.median(gaps)) < 0.02 + 1e-5 * np.abs(truth))


@pytest.mark.parametrize("name", CASES)
def test_simulations_follow_scipys_distribution(name):
    model = prepare(scene_of(name))
    raw, own = random_parameters(model, 1)
    f = model.units.output.to_user(raw)
    fit = Fit(model.scene, model.data, None, own)
    at = Sites(model.data.x, model.data.size)
    new = model.likelihood.simulate(np.tile(f, (20_000, 1)), at, fit, np.random.default_rng(1))
    law = CASES[name][2](f, own.astype(float), model.data.size)
    for level in (0.1, 0.5, 0.9):
        edge = law.ppf(level)
        assert np.all(np.abs(np.mean(new <= edge, axis=0) - law.cdf(edge)) < SIGMAS * 0.5 / np.sqrt(len(new)))


@pytest.mark.parametrize("name", CASES)
def test_the_chances_below_a_row_are_scipys(name):
    model = prepare(scene_of(name))
    raw, own = random_parameters(model, 1)
    f = model.units.output.to_user(raw)
    rows = model.data
    found = model.likelihood.chances_below(
        np.tile(f, (2_000, 1)), rows, Fit(model.scene, rows, None, own), 10
    )
    law = CASES[name][2](f, own.astype(float), rows.size)
    for chances, edge in zip(found, (rows.y - 1e-9, rows.y), strict=True):
        assert np.all(np.abs(chances.mean(axis=0) - law.cdf(edge)) < SIGMAS * 0.5 / np.sqrt(20_000))


@pytest.mark.long
@pytest.mark.parametrize("name", list(CASES)[3:])
def test_a_posterior_matches_importance_sampling_from_exact_prior_draws(name):
    scene = scene_of(name, network={"wiggle": "inferred"}, inference={"draws": 2_400})
    result = priorpad.run(scene)
    free = priorpad.run(scene | {"data": None, "seed": 9, "inference": {"draws": 100_000}}).prior
    model = result.model

    def statistics(draws):
        functions = draws.functions
        values = model.units.output.to_scaled(functions.predict([0, 4, 7, 10]))
        # The wiggle's own parameter, and the likelihood's first three.
        both = np.column_stack([values, functions.weights[:, model.family.size - 1 :][:, :4]])
        return np.column_stack([both, both**2])

    own = free.functions.weights[:, model.family.size :]
    log_weights = true_log_density(name, free.predict(X), own, model.data).sum(axis=1)
    weights = np.exp(log_weights - log_weights.max())
    assert result.converged and weights.sum() ** 2 / np.sum(weights**2) > 300
    estimate = chain_mean(statistics(result.posterior), chains=8)
    assert z_scores(estimate, weighted_mean(statistics(free), weights)).max() < SIGMAS
    assert z_scores(estimate, weighted_mean(statistics(free), np.ones(len(weights)))).max() > 2 * SIGMAS


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ({"type": "clasification"}, r"output\.type.*classification"),
        ({"overdispersed": True}, r"output\.overdispersed.*'proportion' and 'count'"),
        ({"type": "count", "heavy_tails": True}, r"output\.heavy_tails.*'regression'"),
        ({"type": "count", "trials": "n"}, r"output\.trials.*'proportion'"),
        ({"type": "count", "range": [-1, 5]}, r"output\.range.*cannot be negative"),
        ({"type": "proportion", "scale": "log"}, r"output\.scale"),
        ({"noise_varies": True, "noise": 1}, r"output\.noise.*leave its level out"),
    ],
)
def test_keys_that_do_not_go_together_are_refused(output, message):
    with pytest.raises(priorpad.InputError, match=message):
        priorpad.load(line(output={"name": "y", **output}))
