"""NumPy simulators whose regions bend or have no slope. Each takes a vector of parameters, or many."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri


def ridge(theta, rng):
    a, b = theta
    return np.array([rng.normal(a * b, 0.02)])


def banana(theta, rng):
    a, b = theta
    return np.array([rng.normal(b - a**2, 0.05)])


def ring(theta, rng):
    return np.array([rng.normal(np.hypot(*theta), 0.03)])


def octiles(theta, rng):
    """Of 199 values from the g-and-k distribution. Gamma spacings give those of the uniforms behind them."""
    a, b, g, k = theta
    spacings = rng.standard_gamma(25, (8, *np.shape(a))).cumsum(axis=0)
    z = ndtri(spacings[:7] / spacings[7])
    return a + b * (1 + 0.8 * np.tanh(g * z / 2)) * (1 + z * z) ** k * z


def octile_summaries(theta, rng):
    """Drovandi and Pettitt's place, spread, skewness and kurtosis."""
    e1, e2, e3, e4, e5, e6, e7 = octiles(theta, rng)
    return np.array([e4, e6 - e2, (e6 + e2 - 2 * e4) / (e6 - e2), (e7 - e5 + e3 - e1) / (e6 - e2)])


def epidemic(theta, rng):
    infection, recovery = theta
    well = 495
    ill = 5
    counts = []
    for _ in range(40):
        caught = rng.binomial(well, -np.expm1(-infection * ill / 500))
        well = well - caught
        ill = ill + caught - rng.binomial(ill, -np.expm1(-recovery))
        counts.append(ill)
    return np.array(counts[4::6], float)


def ricker(theta, rng):
    """A population that is counted with Poisson error: the counts' mean, spread and share of zeros."""
    growth, seen = theta
    size = np.ones_like(growth)
    sizes = []
    for shock in rng.normal(0, 0.3, (50, *np.shape(growth))):
        size = size * np.exp(growth - size + shock)
        sizes.append(size)
    counts = rng.poisson(seen * np.array(sizes))
    return np.array([counts.mean(axis=0), counts.std(axis=0), (counts == 0).mean(axis=0)])


class Case(NamedTuple):
    simulator: object
    observed: np.ndarray
    prior: list
    box: list | None = None  # a part of the prior that holds the posterior, to spare rejection the rest


def _observed(simulator, theta):
    return simulator(np.array(theta), np.random.default_rng(1))


_G_AND_K = [(0, 10)] * 4, [(2, 4), (0, 2.5), (0, 10), (0, 1.6)]
CASES = {
    "ridge": Case(ridge, np.ones(1), [(0, 10), (0, 10)]),
    "banana": Case(banana, np.zeros(1), [(-2, 2), (-1, 4)]),
    "ring": Case(ring, np.ones(1), [(-2, 2), (-2, 2)]),
    "octiles": Case(octiles, _observed(octiles, [3, 1, 2, 0.5]), *_G_AND_K),
    "octile summaries": Case(octile_summaries, _observed(octile_summaries, [3, 1, 2, 0.5]), *_G_AND_K),
    "epidemic": Case(
        epidemic, _observed(epidemic, [0.5, 0.2]), [(0, 1.5), (0, 1)], [(0.25, 0.85), (0.12, 0.32)]
    ),
    "ricker": Case(ricker, _observed(ricker, [3.8, 10]), [(2, 5), (4, 20)], [(2.8, 5), (6, 15)]),
}


def rejection(case, epsilon, scales, wanted=3_000):
    """(draws, parameters), by rejection ABC."""
    rng = np.random.default_rng(7)
    low, high = np.transpose(case.box or case.prior)
    kept = []
    while sum(map(len, kept)) < wanted:
        thetas = rng.uniform(low, high, (100_000, len(low)))
        gaps = (case.simulator(thetas.T, rng).T - case.observed) / scales
        kept.append(thetas[np.linalg.norm(gaps, axis=1) <= epsilon])
    return np.concatenate(kept)


def errors(result, truth):
    """The worst error of a mean, in standard deviations, and of a standard deviation, as a share."""
    deviations = truth.std(axis=0)
    of_means = np.abs(result.posterior.mean - truth.mean(axis=0)) / deviations
    return of_means.max(), np.abs(np.diag(result.posterior.covariance) ** 0.5 / deviations - 1).max()
