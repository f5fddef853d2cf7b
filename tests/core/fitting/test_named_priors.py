"""Named priors on bent ridges and separate modes, drawn afresh with SciPy from what the summary says."""

import numpy as np
import pytest
from scipy import stats

import priorpad
from priorpad.core.compact.copula import Copula
from priorpad.core.compact.marginals import Marginal
from tests.scenes import formula, interval, line

DRAWS = 40_000
HILL = formula("top / (1 + (half / x)^n)", top=[0, 12], half=[0.5, 10], n=[0.5, 4])


def hill(x, top, half, n):
    return top / (1 + (half / x) ** n)


CASES = {
    "ridge": (HILL, hill, interval(2.5, 3, 5, 0.9)),
    "thin ridge": (HILL, hill, interval(2.5, 3.9, 4.1, 0.9)),
    "two branches": (
        formula("a * b * x", a=[-4, 4], b=[-2, 4]),
        lambda x, a, b: a * b * x,
        interval(2, 3.5, 4.5, 0.9),
    ),
    "ring": (
        formula("(a^2 + b^2) * x", a=[-3, 3], b=[-3, 3]),
        lambda x, a, b: (a**2 + b**2) * x,
        interval(1, 3.8, 4.2, 0.9),
    ),
}


def quantile(own, levels):
    low = own.get("low", -np.inf)
    high = own.get("high", np.inf)
    whole = stats.norm(own["mu"], own["sigma"])
    if own["family"] == "lognormal":
        whole = stats.lognorm(own["sigma"], scale=np.exp(own["mu"]))
    return whole.ppf(whole.cdf(low) + np.asarray(levels) * (whole.cdf(high) - whole.cdf(low)))


def drawn_from(named):
    rng = np.random.default_rng(0)
    counts = rng.multinomial(DRAWS, [part["weight"] for part in named["mixture"]])
    scores = np.concatenate(
        [
            part["mean"] + rng.standard_normal((count, len(part["mean"]))) @ np.transpose(part["cholesky"])
            for part, count in zip(named["mixture"], counts, strict=True)
        ]
    )
    np.testing.assert_allclose(np.corrcoef(scores.T), named["correlation"], atol=0.03)
    return np.array(list(map(quantile, named["parameters"].values(), stats.norm.cdf(scores.T))))


def true_draws(model, function, belief, tilt):
    """The declared priors, resampled by the interval's own factor."""
    rng = np.random.default_rng(1)
    free = np.array([rng.uniform(*each["range"], 50 * DRAWS) for each in model["parameters"]])
    low, high = belief["low"], belief["high"]
    weights = (1 + ((2 * function(belief["at"]["x"], *free) - low - high) / (high - low)) ** 2) ** -tilt
    return free[:, rng.choice(len(weights), DRAWS, p=weights / weights.sum())]


@pytest.mark.long
@pytest.mark.parametrize("name", CASES)
def test_they_keep_the_odds_the_band_and_each_parameters_interval(name):
    model, function, belief = CASES[name]
    # With 800 draws the thin ridge's far tail has a Monte Carlo error of 7% of its interval.
    result = priorpad.run(line(belief, model=model, inference={"draws": 6_000}))
    named = result.summary["named_priors"]
    drawn = drawn_from(named)
    values = function(belief["at"]["x"], *drawn)
    assert np.mean((belief["low"] < values) & (values < belief["high"])) == pytest.approx(0.9, abs=0.03)
    assert named["meets_odds"]
    assert named["band_width_ratio"] == pytest.approx(1, abs=0.12)
    truth = true_draws(model, function, belief, result.tilt(0))
    for own, ours, true in zip(named["parameters"].values(), drawn, truth, strict=True):
        ends = np.quantile(true, [0.05, 0.95])
        for found in (np.quantile(ours, [0.05, 0.95]), own["interval_90"], quantile(own, [0.05, 0.95])):
            np.testing.assert_allclose(found, ends, atol=np.ptp(ends) / 10)
    if len(drawn) == 2:  # no mode is lost, and no stretch of a ridge
        sectors = [np.histogram(np.arctan2(*each), 16, (-np.pi, np.pi))[0] / DRAWS for each in (drawn, truth)]
        np.testing.assert_allclose(*sectors, atol=0.04)


def test_a_copulas_scores_are_the_slopes_of_its_log_density():
    marginals = (
        Marginal("normal", 1, 2, 0, 5),
        Marginal("lognormal", 0, 0.5),
        Marginal("uniform", 0, 1, 2, 3),
    )
    copula = Copula(None, marginals, np.array([[1, 0.6, -0.3], [0.6, 1, 0.2], [-0.3, 0.2, 1]]))
    standard = np.random.default_rng(0).normal(size=(20, 3))
    values = copula.latents(standard).T

    def log_density(step):
        moved = copula.moved(step)
        first, second, _ = moved.marginals
        ends = (np.array([0, 5]) - first.location) / first.scale
        each = [
            stats.truncnorm(*ends, first.location, first.scale),
            stats.lognorm(second.scale, scale=np.exp(second.location)),
            stats.uniform(2, 1),
        ]
        u = stats.norm.ppf([own.cdf(column) for own, column in zip(each, values, strict=True)]).T
        joint = stats.multivariate_normal(cov=moved.correlation).logpdf(u) - stats.norm.logpdf(u).sum(axis=1)
        return joint + sum(own.logpdf(column) for own, column in zip(each, values, strict=True))

    slopes = [(log_density(step) - log_density(-step)) / 2e-5 for step in 1e-5 * np.eye(9)]
    np.testing.assert_allclose(copula.scores(standard), np.transpose(slopes), atol=1e-3)
