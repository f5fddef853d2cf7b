"""The posterior of a formula that is linear in some parameters, in NumPy alone.

Priors are uniform, and the noise has Jeffreys's. The linear parameters and the noise are integrated out,
and the others are drawn by adaptive importance sampling.
"""

import numpy as np
from scipy import optimize, special, stats

_DRAWS = 20_000
_ROUNDS = 4


def separable_posterior(function, x, y, ranges, linear, start):
    """Draws (count, parameters) and their weights, around the mode that least squares finds from `start`."""
    rng = np.random.default_rng(0)
    others = [index for index in range(len(ranges)) if index not in linear]
    best, covariance = optimize.curve_fit(function, x, y, start, maxfev=100_000)
    centre = best[others]
    shape = covariance[np.ix_(others, others)]
    for _ in range(_ROUNDS):
        root = np.linalg.cholesky(2 * shape)
        standard = stats.multivariate_t(np.zeros(len(others)), df=3)
        scores = standard.rvs(_DRAWS, random_state=rng).reshape(_DRAWS, -1)
        draws = np.zeros((_DRAWS, len(ranges)))
        low, high = np.array(ranges, dtype=float).T
        proposed = centre + scores @ root.T
        inside = ((low[others] < proposed) & (proposed < high[others])).all(axis=1)
        draws[:, others] = np.where(inside[:, None], proposed, centre)
        draws[:, linear], log_density = _given(function, x, y, draws, linear, rng)
        inside &= ((low < draws) & (draws < high)).all(axis=1)
        weights = special.softmax(np.where(inside, log_density - standard.logpdf(scores), -np.inf))
        centre = weights @ draws[:, others]
        shape = np.atleast_2d(np.cov(draws[:, others].T, aweights=weights))
    assert 1 / np.sum(weights**2) > 1_000
    return draws, weights


def _given(function, x, y, draws, linear, rng):
    """A draw of the linear parameters, and the log marginal density of the others."""
    units = np.eye(draws.shape[1])[linear]
    design = np.stack([function(x, *(draws + unit).T[..., None]) for unit in units], axis=-1)
    basis, triangle = np.linalg.qr(design)
    projected = y @ basis
    squares = np.sum((y - np.matvec(basis, projected)) ** 2, axis=1)
    freedom = len(y) - len(linear)
    noise = np.sqrt(squares / rng.chisquare(freedom, len(draws)))
    shaken = projected + noise[:, None] * rng.standard_normal(projected.shape)
    log_density = -np.linalg.slogdet(triangle)[1] - freedom / 2 * np.log(squares)
    return np.linalg.solve(triangle, shaken[..., None])[..., 0], log_density
