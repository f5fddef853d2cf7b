"""The quick sampler of answers, against free draws that are only weighted."""

import numpy as np
import pytest
from scipy.special import logsumexp

import priorpad
from priorpad.core.fitting.linear.of_a_model import distribution_of
from tests.monte_carlo import SIGMAS, chain_mean, weighted_mean, z_scores
from tests.scenes import flat, interval, line, rises

ASK = {"smooth": {}, "ask": {"text": "Draw."}}
NEAR = {"type": "near", "curve": [[1, 3], [5, 7], [9, 6]], "tolerance": 1.5}
PLACES = np.array([[0.0], [3], [6], [10]])


@pytest.mark.parametrize(
    "beliefs",
    [
        [NEAR],
        [NEAR | {"probability": 0.8}],
        [rises(), interval(3, 2, 5, 0.9), interval(8, 5, 9, 0.7)],
        [interval(5, 0.5, 9.5, 0.5)],
    ],
    ids=["curve", "curve with odds", "rise and intervals", "wider than the prior"],
)
def test_the_draws_and_their_normaliser_are_those_of_the_prior(beliefs):
    result = priorpad.run(line(*beliefs, **ASK))
    prior, model = result.prior, result.model
    assert result.converged and prior.method == "importance"
    for belief, share in zip(beliefs, prior.holding, strict=True):
        assert share == pytest.approx(belief.get("probability", share), abs=0.04)

    free = model.free_positions(np.random.default_rng(1), 300_000)
    costs = distribution_of(model, beliefs=True, data=False, tilts=prior.tilts).penalties(free)
    weights = np.exp(costs.min() - costs)
    size = weights.sum() ** 2 / np.sum(weights**2)
    assert size > 300
    centre = weights @ model.functions(free).values(PLACES) / weights.sum()
    ours, theirs = (
        np.hstack([f - centre, np.abs(f - centre)])
        for f in (prior.predict(PLACES), model.functions(free).values(PLACES))
    )
    truth, error = weighted_mean(theirs, weights)
    assert np.all(np.abs(ours.mean(axis=0) - truth) < SIGMAS * np.hypot(error, ours.std(axis=0) / 400**0.5))
    assert prior.log_normaliser == pytest.approx(
        logsumexp(-costs, b=1 / len(costs)), abs=SIGMAS * (1 / size + 1 / 400) ** 0.5
    )


def test_a_level_stretch_which_no_free_draw_has_agrees_with_hmc():
    scene = line(flat(span=[7, 10]), {"type": "range", "low": 2}, smooth={})
    ours, theirs = (priorpad.run(each).prior for each in (scene | ASK, scene))
    assert (ours.method, theirs.method) == ("importance", "hmc")

    def moments(draws):
        f = draws.predict(PLACES)
        return np.hstack([f, np.abs(np.diff(f))])

    quick = moments(ours).mean(axis=0), moments(ours).std(axis=0) / 400**0.5
    assert z_scores(quick, chain_mean(moments(theirs), 8)).max() < SIGMAS


def test_what_too_few_draws_obey_goes_to_hmc():
    result = priorpad.run(line(rises(span=[0, 3]), rises("-x", [3, 6]), rises(span=[6, 10]), **ASK))
    assert result.prior.method == "hmc" and result.converged and min(result.prior.holding) > 0.95
