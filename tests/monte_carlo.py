"""Comparisons with tolerances from Monte Carlo error."""

import numpy as np
from arviz_stats.base import array_stats

SIGMAS = 4.5
LEAST_CHAIN_ESS = 200
# With its seeds left open, a simulator's run goes on to a little more than this.
LEAST_ESS = 1_400


def chain_mean(values, chains):
    """The mean of (draws, statistics), chain after chain, and its standard error."""
    by_chain = values.reshape(chains, -1, values.shape[-1])
    ess = array_stats.ess(by_chain, chain_axis=0, draw_axis=1, method="mean")
    assert ess.min() >= LEAST_CHAIN_ESS, f"an ESS of {ess.min():.0f} would make the tolerance too wide"
    return values.mean(axis=0), values.std(axis=0) / np.sqrt(ess)


def weighted_mean(values, weights):
    """A self-normalised importance estimate and its standard error."""
    weights = weights / weights.sum()
    mean = weights @ values
    return mean, np.sqrt(weights**2 @ (values - mean) ** 2)


def grid_moments(grid, density):
    """The mean and deviation of a density on an even grid. It need not be normalised."""
    mean = np.average(grid, weights=density)
    return mean, np.sqrt(np.average((grid - mean) ** 2, weights=density))


def z_scores(first, second):
    return np.abs(first[0] - second[0]) / np.hypot(first[1], second[1])


def ess_of(result, *, least):
    """A ROMC run's ESS, for a tolerance. Without a floor, a worse run would get a wider one."""
    assert result.ess >= least, f"the ESS is {result.ess:.0f}, and this comparison needs {least}"
    return result.ess


def moment_errors(result, mean, deviation, samples=None, *, least_ess):
    """A ROMC posterior's first two moments against the true ones, in standard errors by its own ESS."""
    ess = ess_of(result, least=least_ess)
    z = ((result.samples if samples is None else samples) - mean) / deviation
    return np.abs([result.weights @ z, (result.weights @ z**2 - 1) / np.sqrt(2)]) * np.sqrt(ess)
