"""Condensed rows and whitened coordinates change the speed, and never the answer."""

import jax
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import priorpad
from priorpad.core.fitting import shortcuts
from priorpad.core.fitting.shortcuts import PosteriorShortcuts, total_misfits
from priorpad.core.fitting.workers import worker
from priorpad.core.results.summary import figures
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


@pytest.mark.parametrize("repeated", [False, True])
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
def test_condensed_rows_have_the_likelihood_of_all_the_rows(kind, output, repeated):
    rows = table(3_000, kind)
    rows["x"] = rows["x"].round() if repeated else rows["x"]
    model = prepare(of_rows(rows, output=output, network={"wiggle": 1}))
    exact = model.target(beliefs=False, data=True)
    condensed = PosteriorShortcuts(model, exact).first
    positions = 0.5 * model.free_positions(np.random.default_rng(0), 16)
    true, rough = (losses(model, target, positions) for target in (exact, condensed))
    assert condensed.arguments.data.used <= 2 and (condensed.correction is None) == repeated
    assert np.std(rough - true) < 1e-4 * np.std(true)


def test_the_whitened_density_has_its_own_gradient_and_leads_back_to_the_positions():
    model = prepare(of_rows(table(300), rises(strength=1), output={"heavy_tails": True}))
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
def test_rows_that_are_condensed_wrongly_cost_speed_and_not_truth(monkeypatch):
    def shifted(places, sums, quadrature=shortcuts._quadrature):
        nodes, pooled = quadrature(places, sums)
        return nodes, pooled + [0, 0.004] * pooled[:, :1]

    monkeypatch.setattr(shortcuts, "_quadrature", shifted)
    monkeypatch.setattr(PosteriorShortcuts, "refined", lambda self, target: None)
    rows = table(1_000)
    model = known_noise(rows)
    assert z_scores_of(worker(model, "posterior", "hmc").finish(), model, rows).max() < SIGMAS
    # The comparison has power: without the correction it fails.
    monkeypatch.setattr(shortcuts, "_correction", lambda *given: np.zeros(len(given[-1])))
    assert z_scores_of(worker(model, "posterior", "hmc").finish(), model, rows).max() > 2 * SIGMAS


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


def test_past_the_limit_of_hmc_the_status_and_the_summary_say_what_took_its_place():
    assert prepare(of_rows(table(20_000))).method == "hmc"
    result = priorpad.run(of_rows(table(20_001)))
    assert result.summary["method"] == "map" and "20,001 rows" in result.summary["method_reason"]
    assert result.summary["method_reason"] in figures(result.posterior)[0]
