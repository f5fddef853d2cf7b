"""Tempering, resampling and the mixture proposal, against closed forms."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from priorpad.core.inference.mixture import MixtureProposal, NormalMixture
from priorpad.core.inference.smc import PARTICLES, resample, tempering_step
from priorpad.core.inference.target import OUTSIDE
from tests.monte_carlo import SIGMAS


@pytest.mark.parametrize(("count", "spread"), [(PARTICLES, 10), (300, 1e12), (5_000, 100)])
def test_a_tempering_step_leaves_the_effective_size_that_is_asked_for(count, spread):
    log_ratio = spread * np.random.default_rng(0).normal(size=count)
    log_ratio[:50] = OUTSIDE
    step = tempering_step(log_ratio, 100, 1.0)
    assert 1 / np.sum(softmax(step * log_ratio) ** 2) == pytest.approx(100, rel=1e-3)
    assert tempering_step(log_ratio, 100, step / 2) == step / 2


def test_each_ancestor_has_its_share_of_the_offspring_to_within_one():
    rng = np.random.default_rng(0)
    log_weights = rng.normal(size=300)
    ancestors = resample(log_weights, rng)
    assert np.abs(np.bincount(ancestors, minlength=300) - PARTICLES * softmax(log_weights)).max() < 1
    assert abs(np.corrcoef(ancestors, np.arange(PARTICLES))[0, 1]) < SIGMAS / np.sqrt(PARTICLES)


def test_em_finds_two_clusters_and_their_proposal_draws_from_its_own_density():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal([-3, 0], [1, 0.2], (3_000, 2)), rng.normal([3, 1], 0.5, (1_000, 2))])
    fitted = NormalMixture.by_em(points, (points[:, 0] > -2) * 1, 30, lambda covariances, _: covariances)
    np.testing.assert_allclose(fitted.weights, [0.75, 0.25], atol=0.005)
    np.testing.assert_allclose(fitted.means, [[-3, 0], [3, 1]], atol=SIGMAS / np.sqrt(3_000))
    proposal = MixtureProposal(fitted)
    drawn = proposal.draw(rng, 20_000)
    weights = np.exp(stats.norm.logpdf(drawn, [3, 1], 0.4).sum(axis=1) - proposal.log_density(drawn))
    assert abs(weights.mean() - 1) < SIGMAS * stats.sem(weights) < 0.1
