"""Choosing ε, the largest distance that counts as a match."""

import numpy as np

from ..arrays import Floats
from ..scene.simulator import Quantile
from .problem import Problem
from .seeds import Seeds

_NOISE_SHARE = 0.1
_PRIOR_SHARE = 0.002
_QUANTILE = 0.05
_REPEATS = 64
_MOST_SCALED_SPREAD = 2.0


def pilot_size(problem: Problem, usual: int, most_seeds: int) -> int:
    """How many seeds choose ε. A quantile that was asked for is one of all the seeds that were asked for."""
    inference = problem.scene.inference
    if inference.seeds is not None and isinstance(inference.epsilon, Quantile):
        return inference.seeds
    return min(usual, most_seeds)


def noise_spread(problem: Problem, seeds: Seeds) -> float:
    """`noise_spread_at` the closest seeds' optima."""
    return noise_spread_at(problem, seeds.best_optimum[np.argsort(seeds.distance, kind="stable")])


def noise_spread_at(problem: Problem, points: Floats) -> float:
    """The typical standard deviation of an output under the noise alone, at the first few points."""
    points = points[: max(2, problem.glance // 32)]
    noise = problem.draw_noise(problem.rng("pilot", 1), _REPEATS * len(points))
    residuals = problem.residuals(noise, np.repeat(points, _REPEATS, axis=0))
    if problem.scene.simulator.distance is not None:
        # The user's distance has no signs, so its typical size stands in.
        finite = residuals[np.isfinite(residuals)]
        return float(np.median(finite)) if len(finite) else 0.0
    by_point = residuals.reshape(len(points), _REPEATS, -1)
    deviations = np.array([_robust_deviations(runs) for runs in by_point])
    spread = float(np.median(_root_mean_square(deviations)))
    if problem.scene.inference.scale != "auto":
        return spread
    # One value whose scale came out too small must not set an ε that hides the others.
    return min(spread, max(_MOST_SCALED_SPREAD, float(np.median(deviations, axis=0).min())))


def choose_epsilon(problem: Problem, seeds: Seeds, spread: float) -> float:
    """As the scene asks, or else the 5% quantile of the solved distances, but no less than `least_epsilon`.

    With no more outputs than parameters most distances are zero, and their quantiles are rounding error.

    Args:
        seeds: The pilot's.
        spread: Their `noise_spread`.
    """
    asked = problem.scene.inference.epsilon
    if isinstance(asked, float):
        return asked
    level = asked.quantile if asked else _QUANTILE
    finite = seeds.distance[np.isfinite(seeds.distance)]
    quantile = float(np.quantile(finite, level)) if len(finite) else 0.0
    floor = least_epsilon(problem, spread)
    # A quantile that was asked for stands, unless it is rounding error.
    negligible = 0.01 * floor if asked else floor
    return quantile if quantile > negligible else floor


def thrifty_epsilon(problem: Problem, seeds: Seeds, spread: float) -> float:
    """Where calls are dear, an automatic ε keeps up to half the seeds, if that blurs by under a twentieth."""
    usual = choose_epsilon(problem, seeds, spread)
    inference = problem.scene.inference
    finite = seeds.distance[np.isfinite(seeds.distance)]
    if inference.epsilon is not None or not inference.is_scaled or not len(finite):
        return usual
    return max(usual, min(float(np.median(finite)), noticeable_epsilon(spread, problem.values) / 2))


def least_epsilon(problem: Problem, spread: float) -> float:
    """The floor of an automatic ε: a tenth of the noise's spread, or without noise 0.2% of the prior's."""
    floor = _NOISE_SHARE * spread or _PRIOR_SHARE * _prior_spread(problem)
    resolution = 1e-9 * float(np.abs(problem.observed / problem.scales).max())
    return max(floor, resolution) or 1e-9


def noticeable_epsilon(spread: float, values: int) -> float:
    """A ball of radius ε adds a variance of ε²/(values + 2) to each output: here, a fifth of the noise's."""
    return float(spread * np.sqrt((values + 2) / 5))


def _prior_spread(problem: Problem) -> float:
    rng = problem.rng("pilot", 0)
    noise = problem.draw_noise(rng, problem.glance)
    points = problem.prior.draw(rng, problem.glance)
    return float(_root_mean_square(_robust_deviations(problem.residuals(noise, points))))


def _root_mean_square(deviations: Floats) -> Floats:
    """Over the outputs, on the last axis."""
    return np.asarray(np.hypot.reduce(deviations, axis=-1) / np.sqrt(deviations.shape[-1]))


def _robust_deviations(runs: Floats) -> Floats:
    """For each output, a standard deviation that ignores outliers."""
    usable = runs[np.isfinite(runs).all(axis=1)]
    if len(usable) < 2:
        return np.zeros(runs.shape[1])
    low, high = np.quantile(usable, [0.1587, 0.8413], axis=0)
    return np.asarray((high - low) / 2)
