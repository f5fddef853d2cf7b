"""Choosing ε, the largest distance that counts as a match."""

import numpy as np

from ..arrays import Floats
from .problem import Problem
from .seeds import Seeds

_NOISE_SHARE = 0.1
_PRIOR_SHARE = 0.002
_QUANTILE = 0.05


def noise_spread(problem: Problem, seeds: Seeds) -> float:
    """The typical standard deviation of an output under the noise alone, near the posterior."""
    closest = np.argsort(seeds.distance, kind="stable")[: max(2, problem.glance // 32)]
    points = seeds.optima[closest, seeds.reached[closest].argmin(axis=1)]
    noise = problem.draw_noise(problem.rng("pilot", 1), 64 * len(points))
    simulated = problem.residuals(noise, np.repeat(points, 64, axis=0)).reshape(len(points), 64, -1)
    if problem.scene.simulator.distance is not None:  # no signs, so its typical size stands in
        return float(np.median(simulated[np.isfinite(simulated)])) if np.isfinite(simulated).any() else 0.0
    return float(np.median([_spread(runs) for runs in simulated]))


def choose_epsilon(problem: Problem, seeds: Seeds, spread: float) -> float:
    """As the scene asks, or else the 5% quantile of the solved distances, but no less than a floor.

    With no more outputs than parameters most distances are zero, and their quantiles are rounding error.
    """
    asked = problem.scene.inference.epsilon
    if isinstance(asked, float):
        return asked
    finite = seeds.distance[np.isfinite(seeds.distance)]
    quantile = float(np.quantile(finite, asked.quantile if asked else _QUANTILE)) if len(finite) else 0.0
    floor = least_epsilon(problem, spread)
    # A quantile that was asked for stands, unless it is rounding error.
    return quantile if quantile > (0.01 * floor if asked else floor) else floor


def least_epsilon(problem: Problem, spread: float) -> float:
    resolution = 1e-9 * float(np.abs(problem.observed).max())
    return max(_NOISE_SHARE * spread or _PRIOR_SHARE * _prior_spread(problem), resolution) or 1e-9


def _prior_spread(problem: Problem) -> float:
    rng = problem.rng("pilot", 0)
    return _spread(
        problem.residuals(problem.draw_noise(rng, problem.glance), problem.prior.draw(rng, problem.glance))
    )


def _spread(runs: Floats) -> float:
    """The root mean square over the outputs of a standard deviation that ignores outliers."""
    usable = runs[np.isfinite(runs).all(axis=1)]
    if len(usable) < 2:
        return 0.0
    low, high = np.quantile(usable, [0.1587, 0.8413], axis=0)
    return float(np.hypot.reduce((high - low) / 2) / np.sqrt(runs.shape[1]))
