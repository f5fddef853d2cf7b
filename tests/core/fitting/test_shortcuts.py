"""Pooled rows and whitened coordinates change the speed, and never the answer."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from priorpad.core.fitting import shortcuts
from priorpad.core.fitting.shortcuts import PosteriorShortcuts, total_misfits
from priorpad.core.fitting.workers import worker
from priorpad.core.run import prepare
from tests.monte_carlo import SIGMAS, chain_mean, weighted_mean, z_scores
from tests.scenes import line, rises

PLACES = np.array([0.0, 2, 5, 7, 10])
NOISE = 0.5


def table(count, kind="measured"):
    rng = np.random.default_rng(count)
    x = rng.uniform(0, 7, count)
    size = rng.integers(1, 30, count)
    curve = np.tanh(x - 3) + 0.1 * x
    y = {
        "measured": 4 + 2 * curve + rng.normal(0, NOISE, count),
        "classes": rng.random(count) < expit(3 * curve),
        "shares": rng.binomial(size, expit(3 * curve)),
        "counts": rng.poisson(size * np.exp(curve) / 10),
    }[kind]
    return pd.DataFrame({"x": x, "y": y * 1, "size": size})


def of_rows(rows, *beliefs, output=None, **more):
    return line(*beliefs, data={"rows": rows}, **more) | {"output": {"name": "y"} | (output or {})}


def losses(model, target, positions):
    misfits = total_misfits(model.density, target.arguments, positions)
    return model.likelihood.loss(np, misfits, jax.device_get(target.arguments.likelihood))


@pytest.mark.parametrize(
    ("kind", "output"),
    [
        ("measured", {}),
        ("measured", {"noise_varies": True}),
        ("classes", {"type": "classification"}),
        ("shares", {"type": "proportion", "trials": "size"}),
        ("counts", {"type": "count", "exposure": "size"}),
    ],
)
def test_pooled_rows_have_the_likelihood_of_all_the_rows(kind, output):
    rows = table(3_000, kind)
    rows["x"] = rows["x"].round()
    model = prepare(of_rows(rows, output=output, network={"wiggle": 1}))
    exact = model.target(beliefs=False, data=True)
    pooled = PosteriorShortcuts(model, exact).first
    positions = 0.5 * model.free_positions(np.random.default_rng(0), 16)
    true, rough = (losses(model, target, positions) for target in (exact, pooled))
    assert pooled.arguments.data.used == 1
    assert np.std(rough - true) < 1e-4 * np.std(true)


def test_rows_are_pooled_on_the_warped_axis():
    rows = table(3_000)
    rows["x"] = 10.0 ** (rows["x"].round(1) / 2 - 2.5)
    model = prepare(of_rows(rows, output={"noise_varies": True}, network={"wiggle": 1}))
    exact = model.target(beliefs=False, data=True)
    pooled = PosteriorShortcuts(model, exact).first
    positions = 0.5 * model.free_positions(np.random.default_rng(0), 16)
    true, rough = (losses(model, target, positions) for target in (exact, pooled))
    assert model.units.warp.bends and pooled.arguments.data.used <= 3
    assert np.std(rough - true) < 1e-4 * np.std(true)


def test_the_whitened_density_has_its_own_gradient_and_leads_back_to_the_positions():
    model = prepare(of_rows(table(300), rises(strength=1), output={"heavy_tails": True}, network={}))
    target = model.target(beliefs=True, data=True)
    rng = np.random.default_rng(0)
    positions = 0.3 * model.free_positions(rng, 8)
    whitened = PosteriorShortcuts(model, target).whitened(target, positions).reparameterise(target)
    coordinates = whitened.to_coordinates(positions, rng).astype(np.float32)
    np.testing.assert_allclose(whitened.to_positions(coordinates), positions, atol=1e-3)
    density = jax.jit(lambda place: whitened.target.density(place, whitened.target.arguments, np.float32(0)))
    for place in coordinates[:3]:
        gradient = density(place)[1]
        for direction in rng.standard_normal((4, len(place)), dtype=np.float32):
            ahead, behind = (density(place + step * direction)[0] for step in (0.003, -0.003))
            assert abs((ahead - behind) / 0.006 - gradient @ direction) < 0.02 * np.linalg.norm(gradient)


def exact_moments(model, rows, draws=6_000):
    """Given the hidden weights, the model is linear and Gaussian. Those are weighted by their evidence."""
    units = model.scene.model.hidden[0]
    weights = model.scales * np.random.default_rng(1).standard_normal((draws, model.architecture.size))
    x = np.append(rows["x"], PLACES) / 5 - 1
    y = (rows["y"].to_numpy() - 5) / NOISE
    moments = []
    evidence = []
    for slopes, biases in weights[:, : 2 * units].reshape(draws, 2, units):
        features = np.column_stack([np.tanh(np.outer(x, slopes) + biases), np.ones(len(x))])
        design, asked = np.split(5 * features * model.scales[2 * units :], [len(rows)])
        covariance = np.linalg.inv(np.eye(units + 1) + design.T @ design / NOISE**2)
        pull = design.T @ y / NOISE
        mean = asked @ covariance @ pull
        evidence.append((pull @ covariance @ pull + np.linalg.slogdet(covariance)[1]) / 2)
        moments.append([mean, np.einsum("pi,ij,pj->p", asked, covariance, asked)])
    weights = softmax(evidence)
    assert 1 / np.sum(weights**2) > 300
    means, variances = np.swapaxes(moments, 0, 1)
    centre = weights @ means
    return 5 + centre, weighted_mean(
        np.column_stack([means - centre, (means - centre) ** 2 + variances]), weights
    )


def z_scores_of(draws, model, rows):
    centre, truth = exact_moments(model, rows)
    misses = draws.predict(PLACES) - centre
    return z_scores(chain_mean(np.column_stack([misses, misses**2]), chains=8), truth)


def known_noise(rows):
    output = {"range": [0, 10], "noise": NOISE}
    return prepare(of_rows(rows, output=output, network={"wiggle": 1}, inference={"draws": 2_400}))


@pytest.mark.long
def test_a_thousand_rows_give_the_exact_posterior_in_few_steps():
    rows = table(1_000)
    model = known_noise(rows)
    draws = worker(model, "posterior", "hmc").finish()
    assert draws.converged and draws.leapfrog_steps < 30
    assert z_scores_of(draws, model, rows).max() < SIGMAS


@pytest.mark.long
def test_a_stand_in_that_is_wrong_costs_speed_and_not_truth(monkeypatch):
    def misplaced(model, target, positions, whitening_of=shortcuts.whitening_of):
        found = whitening_of(model, target, positions)
        return found._replace(projection=found.projection / 2, centre=found.centre / 2 + 1)

    monkeypatch.setattr(shortcuts, "whitening_of", misplaced)
    monkeypatch.setattr(PosteriorShortcuts, "whitening_cost", lambda self, target: 0)
    rows = table(1_000)
    model = known_noise(rows)
    assert z_scores_of(worker(model, "posterior", "hmc").finish(), model, rows).max() < SIGMAS
