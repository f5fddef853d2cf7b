"""HMC against rejection and importance sampling from the free prior, through the public API alone."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import priorpad
from tests.monte_carlo import SIGMAS, chain_mean, weighted_mean, z_scores
from tests.scenes import flat, line, plane, rises, rows

SAMPLED = {"draws": 2_400}
PLACES = np.linspace(0, 10, 6)


def free_prior(scene, draws=60_000):
    resolved = priorpad.load(scene).to_dict()
    return priorpad.run(
        resolved | {"beliefs": [], "data": None, "seed": 99, "inference": {"draws": draws}}
    ).prior


def moments(values):
    """Values, their differences, and the squares of both."""
    both = np.column_stack([values - values.mean().round(), np.diff(values)])
    return np.column_stack([both, both**2])


def assert_matches(sampled, free, weights, places):
    values = moments(np.concatenate([sampled.predict(places), free.predict(places)]))
    estimate = chain_mean(values[:2_400], chains=8)
    truth = values[2_400:]
    assert weights.sum() ** 2 / np.sum(weights**2) > 300
    assert z_scores(estimate, weighted_mean(truth, weights)).max() < SIGMAS
    # The comparison has power: ignoring the weights fails it.
    assert z_scores(estimate, weighted_mean(truth, np.ones(len(truth)))).max() > 2 * SIGMAS


def slopes(free, low, high):
    """By finite differences. Both axes are 10 long, so these are in scaled units too."""
    x = np.linspace(low, high, 65)
    return np.diff(free.predict(x)) / np.diff(x)


def against(slope, smoothing):
    return np.mean(np.minimum(slope, 0) ** 2 / (slope**2 + smoothing**2), axis=1)


@pytest.mark.parametrize("network", [{}, {"activation": "rbf"}, {"activation": "softplus", "hidden": [8, 8]}])
def test_a_firm_monotone_prior_matches_rejection(network):
    scene = line(rises(span=[2, 8]), network=network, inference=SAMPLED)
    result = priorpad.run(scene)
    free = free_prior(scene)
    chance = np.exp(-1_000 * against(slopes(free, 2, 8), result.scene.model.smoothing))
    accepted = np.random.default_rng(0).uniform(size=len(chance)) < chance
    assert_matches(result.prior, free, accepted.astype(float), PLACES)


def test_mixed_beliefs_match_importance_sampling():
    scene = line(rises("-x", [0, 4], strength=20), flat(span=[5, 8], strength=30), inference=SAMPLED)
    free = free_prior(scene)
    cost = 20 * against(-slopes(free, 0, 4), 0.2) + 30 * np.mean(slopes(free, 5, 8) ** 2, axis=1)
    assert_matches(priorpad.run(scene).prior, free, np.exp(-cost), PLACES)


@pytest.mark.long
def test_a_2d_invariant_prior_matches_importance_sampling():
    scene = plane(flat("x + 2y", strength=15), inference=SAMPLED)
    free = free_prior(scene, 30_000)
    ticks = np.linspace(-1, 1, 16)
    f = free.predict(np.stack(np.meshgrid(ticks, ticks, indexing="ij"), -1).reshape(-1, 2)).reshape(
        -1, 16, 16
    )
    along_x = np.diff(f, axis=1) * 7.5
    along_y = np.diff(f, axis=2) * 7.5
    along_x = (along_x[..., 1:] + along_x[..., :-1]) / 2
    along_y = (along_y[:, 1:] + along_y[:, :-1]) / 2
    error = ((along_x + 2 * along_y) ** 2 / 5 / (along_x**2 + along_y**2 + 0.05**2)).mean(axis=(1, 2))
    places = [[-0.6, -0.6], [-0.2, 0.2], [0.6, -0.2], [0.8, 0.8]]
    assert_matches(priorpad.run(scene).prior, free, np.exp(-15 * error), places)


@pytest.mark.long
@pytest.mark.parametrize("kind", ["given noise", "inferred noise", "classes"])
def test_a_posterior_matches_importance_sampling(kind):
    x = np.array([1, 3, 5, 5, 7, 9])
    y = np.array([0, 0, 1, 0, 1, 1] if kind == "classes" else [3, 5.5, 3.5, 7.5, 5, 7])
    output = {"given noise": {"noise": 1.5}, "inferred noise": {}, "classes": {"type": "classification"}}[
        kind
    ]
    span = [-5, 5] if kind == "classes" else [0, 10]
    data = rows(*zip(x, y, strict=True))
    output = {"name": "y", "range": span, **output}
    scene = line(rises(strength=10), output=output, network={}, data=data, inference=SAMPLED)
    result = priorpad.run(scene)
    free = free_prior(scene)
    f = free.predict(x)
    if kind == "classes":
        likelihood = stats.bernoulli.pmf(y, expit(f)).prod(axis=1)
    elif kind == "given noise":
        likelihood = stats.norm.pdf(y, f, 1.5).prod(axis=1)
    else:
        likelihood = stats.multivariate_t(np.zeros(6), 0.0025 * 25 * np.eye(6), df=2).pdf(y - f)
    assert_matches(
        result.posterior, free, likelihood * np.exp(-10 * against(slopes(free, 0, 10), 0.2)), PLACES
    )


def test_a_straight_line_has_the_conjugate_posterior():
    pairs = np.array([(2.0, 3), (4, 4), (8, 7.5)])
    places = np.array([0.0, 10])
    output = {"name": "y", "range": [0, 10], "noise": 1}
    result = priorpad.run(line(network={"hidden": []}, output=output, data=rows(*pairs.tolist())))
    # In scaled units the slope has variance 0.54 and the offset 0.18.
    design, at = (np.column_stack([x / 5 - 1, np.ones(len(x))]) for x in (pairs[:, 0], places))
    covariance = np.linalg.inv(np.diag([1 / 0.54, 1 / 0.18]) + design.T @ design / 0.2**2)
    mean = 5 + 5 * at @ covariance @ design.T @ (pairs[:, 1] / 5 - 1) / 0.2**2
    z = (result.posterior.predict(places[:, None]) - mean) / (5 * np.sqrt(np.diag(at @ covariance @ at.T)))
    found, error = chain_mean(np.hstack([z, z**2 - 1]), result.summary["chains"])
    assert np.all(np.abs(found) < SIGMAS * error)
