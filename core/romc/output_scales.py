"""A divisor for each observed value, so that one in thousands does not hide one in units.

It is the value's spread under the noise alone, near the posterior (Prangle 2017). Under the whole prior, the
values that say most about the parameters would spread most, and so count least.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats
from .output_survey import Simulate
from .prior import Prior

_POPULATION = 40  # a smaller one collapses on the way. This and the calls are
_SEARCH_CALLS = 600  # for each of up to so many parameters:
_SEARCHED_PARAMETERS = 6
_LEAST_ROUNDS = 6
_BEST_SHARE = 0.3
_PLACES = 8
_LEAST_REPEATS = 32
# Of a value's spread under the prior. It stands in for the noise that the value does not have.
_NOISELESS_SHARE = 0.02


def automatic_scales(
    simulate: Simulate,
    draw_noise: Callable[[int], Floats],
    prior: Prior,
    observed: Floats,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """For `observed` (values,), from rounds of `count` or more simulations that close in on it."""
    count = max(count, _POPULATION * min(prior.size, _SEARCHED_PARAMETERS))
    points = prior.draw(rng, count)
    outputs = simulate(draw_noise(count), points)
    under_prior = spreads(outputs - _medians(outputs))
    for _ in range(max(_LEAST_ROUNDS, _SEARCH_CALLS * min(prior.size, _SEARCHED_PARAMETERS) // count)):
        points, outputs = _closest(points, outputs, observed, int(_BEST_SHARE * count))
        fresh = _around(points, count, rng)
        points = np.concatenate([points, fresh])
        outputs = np.concatenate([outputs, simulate(draw_noise(count), fresh)])
    places, _ = _closest(points, outputs, observed, _PLACES)
    repeats = max(_LEAST_REPEATS, count // 4)
    runs = simulate(draw_noise(_PLACES * repeats), np.tile(places, (repeats, 1))).reshape(
        repeats, _PLACES, -1
    )
    noise = spreads(np.concatenate(runs - _medians(runs)))
    floor = _NOISELESS_SHARE * np.where(under_prior > 0, under_prior, np.abs(observed))
    only_rounding = noise <= 1e-12 * np.abs(observed)
    return np.where(only_rounding, np.where(floor > 0, floor, 1.0), noise)


def spreads(deviations: Floats) -> Floats:
    """Each column's standard deviation, heedless of outliers. A count that is mostly 0 has one too."""
    sizes = np.abs(deviations)
    robust = _quantiles(sizes, 0.6827)
    plain = np.sqrt(np.mean(np.where(np.isfinite(sizes), np.minimum(sizes, 1e150), 0) ** 2, axis=0))
    return np.where(robust > 0, robust, plain)


def _medians(runs: Floats) -> Floats:
    return _quantiles(runs, 0.5)


def _quantiles(runs: Floats, level: float) -> Floats:
    """Along the first axis, of what is finite, and 0 where nothing is."""
    finite = np.isfinite(runs)
    ordered = np.sort(np.where(finite, runs, np.inf), axis=0)
    places = np.round(level * np.maximum(finite.sum(axis=0) - 1, 0)).astype(int)
    return np.asarray(np.nan_to_num(np.take_along_axis(ordered, places[None], axis=0)[0], posinf=0))


def _closest(points: Floats, outputs: Floats, observed: Floats, count: int) -> tuple[Floats, Floats]:
    """By a distance in which each value counts in units of its present spread."""
    spread = spreads(outputs - _medians(outputs))
    gaps = np.abs(outputs - observed) / np.where(spread > 0, spread, np.inf)
    best = np.argsort(np.hypot.reduce(gaps, axis=1), kind="stable")[:count]
    return points[best], outputs[best]


def _around(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Each is one of the points, moved by part of the way between two others."""
    base, one, other = points[rng.integers(len(points), size=(3, count))]
    return np.asarray(np.clip(base + rng.random((count, 1)) * (one - other), -1, 1))
