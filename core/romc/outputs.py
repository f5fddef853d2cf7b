"""Which summary statistics count in the ABC distance, and the scale that each is divided by.

An output that says nothing about the parameters only adds to each distance, so it is screened out. A scale is
the value's standard deviation under the noise alone, near the posterior (Prangle 2017). Under the whole
prior, the values that say most about the parameters would spread most, and so count least.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy

from ..arrays import Floats, Mask
from .prior import Prior

# From pairs of a noise and a scaled point to their outputs, as (pairs, outputs).
Simulate: TypeAlias = Callable[[Floats, Floats], Floats]

_SURE = 4.5  # standard errors of a rank correlation
_RARELY = 0.2
_WIDER_SEARCH = 16
_WARM_STARTS = 4
# The search for the scales takes these for each of up to so many parameters. A smaller population collapses.
_POPULATION = 40
_SEARCH_CALLS = 600
_SEARCHED_PARAMETERS = 6
_LEAST_ROUNDS = 6
_BEST_SHARE = 0.3
_PLACES = 8
_LEAST_REPEATS = 32
# Of a value's spread under the prior. It stands in for the noise that the value does not have.
_NOISELESS_SHARE = 0.02
_COLLAPSED = 3  # a scale is raised only by this factor or more
_SOLVED_SEEDS = 16
_SOLVER_STEPS = 15
_SOLVED_PARAMETERS = 10


class Screening(NamedTuple):
    """What a first look at a simulator has shown."""

    informative: Mask  # (outputs,): those that count in the distance
    # Where an output that is level on most of the prior comes closest to the observation, as (starts,
    # parameters). An optimiser would find no slope that leads there.
    warm_starts: Floats


def screen_outputs(
    simulate: Simulate, noise: Floats, prior: Prior, observed: Floats, rng: np.random.Generator
) -> Screening:
    """Keep the outputs that move under frozen noise, and those whose noise is tied to theirs.

    Args:
        noise: (runs, 1, noise size). An output that rarely moves gets 16 times as many runs.
        observed: (outputs,).
    """
    points = prior.draw(rng, len(noise))
    here = simulate(noise, points)
    moves = differ(here, simulate(noise, np.roll(points, 1, axis=0)))
    informative = np.asarray(moves.any(axis=0))
    rare = moves.mean(axis=0) < _RARELY
    if not rare.any():
        return Screening(informative, points[:0])
    # Thresholds lie in the tails as often as not, so this search leans towards them.
    further = prior.from_uniform(rng.beta(0.5, 0.5, (_WIDER_SEARCH * len(noise), prior.size)))
    there = simulate(np.concatenate([noise] * _WIDER_SEARCH), further)
    moves = differ(there, np.concatenate([here] * _WIDER_SEARCH))
    informative |= moves.any(axis=0)
    gaps = np.where(moves & np.isfinite(there), np.abs(there - observed), np.inf)
    seen_moving = rare & np.isfinite(gaps).any(axis=0)
    closest = np.unique(gaps[:, seen_moving].argsort(axis=0)[:_WARM_STARTS])
    warm_starts = further[closest[np.isfinite(gaps[closest][:, rare]).any(axis=1)]]
    if informative.all() or not informative.any():
        return Screening(np.ones_like(informative), warm_starts)
    usable = points[np.isfinite(here).all(axis=1).argmax()]
    noise_alone = simulate(noise, np.broadcast_to(usable, points.shape))
    return Screening(_with_tied(informative, noise_alone), warm_starts)


def differ(one: Floats, other: Floats) -> Mask:
    """Where two arrays differ, element by element. Two NaNs count as the same."""
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))


def _with_tied(informative: Mask, runs: Floats) -> Mask:
    """`runs` differ in their noise alone. A tie can be between the values, or between their sizes."""
    runs = np.nan_to_num(runs)
    sizes = np.abs(runs - np.median(runs, axis=0))
    # Spearman's correlation, which for a constant output is 0 here and would be NaN from SciPy.
    ranks = scipy.stats.rankdata(np.hstack([runs, sizes]).T, axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    correlated = np.abs(ranks @ ranks.T) > _SURE / np.sqrt(len(runs))
    tied = correlated.reshape(2, len(informative), 2, -1).any(axis=(0, 2))
    while True:
        with_neighbours = informative | tied[informative].any(axis=0)
        if np.array_equal(with_neighbours, informative):
            return informative
        informative = with_neighbours


def automatic_scales(
    simulate: Simulate,
    draw_noise: Callable[[int], Floats],
    prior: Prior,
    observed: Floats,
    count: int,
    rng: np.random.Generator,
) -> Floats:
    """Each value's noise, after a population search has closed in on the observation.

    Args:
        draw_noise: Gives the noise of so many runs.
        observed: (values,).
        count: The least number of simulations in a round.

    Returns:
        (values,), all positive.
    """
    count = max(count, _POPULATION * min(prior.size, _SEARCHED_PARAMETERS))
    points = prior.draw(rng, count)
    outputs = simulate(draw_noise(count), points)
    under_prior = robust_sd(outputs - _medians(outputs))
    for _ in range(max(_LEAST_ROUNDS, _SEARCH_CALLS * min(prior.size, _SEARCHED_PARAMETERS) // count)):
        points, outputs = _closest(points, outputs, observed, int(_BEST_SHARE * count))
        fresh = _around(points, count, rng)
        points = np.concatenate([points, fresh])
        outputs = np.concatenate([outputs, simulate(draw_noise(count), fresh)])
    places, _ = _closest(points, outputs, observed, _PLACES)
    noise = _noise_at(simulate, draw_noise, places, max(_LEAST_REPEATS, count // 4))
    floor = _NOISELESS_SHARE * np.where(under_prior > 0, under_prior, np.abs(observed))
    only_rounding = noise <= 1e-12 * np.abs(observed)
    return np.where(only_rounding, np.where(floor > 0, floor, 1.0), noise)


def without_collapse(
    scales: Floats,
    simulate: Simulate,
    draw_noise: Callable[[int], Floats],
    prior: Prior,
    observed: Floats,
    rng: np.random.Generator,
) -> Floats:
    """The scales, raised where the observation leaves a value's noise open.

    The search for them ends at the least noise that a parameter can set, as that matches most often. Seeds
    that are each solved on their own have no such leaning.

    Args:
        scales: From `automatic_scales`, (values,) in the outputs' units.
        simulate: From pairs of a noise and a scaled point to outputs (pairs, values).
        draw_noise: Gives the noise for so many simulations.
        prior: Gives the starts.
        observed: Shape (values,).
        rng: For the starts.
    """
    if prior.size > _SOLVED_PARAMETERS:
        return scales
    starts = prior.draw(rng, _SOLVED_SEEDS)
    noise = draw_noise(_SOLVED_SEEDS)
    first = simulate(noise, starts)
    second = simulate(draw_noise(_SOLVED_SEEDS), starts)
    if np.all(robust_sd(first - second) / np.sqrt(2) < _COLLAPSED * scales):
        return scales
    units = np.maximum(robust_sd(first - observed), scales)
    optima = _solved(lambda points: (simulate(noise, points) - observed) / units, starts, len(observed))
    # A simulation at the true parameters would miss by about 1 in the mean square.
    matched = np.mean(((simulate(noise, optima) - observed) / scales) ** 2, axis=1) < 2
    if matched.mean() < 0.5:
        return scales
    found = _noise_at(simulate, draw_noise, optima[matched], _LEAST_REPEATS // 2)
    return np.where(found > _COLLAPSED * scales, found, scales)


def robust_sd(deviations: Floats) -> Floats:
    """Each column's standard deviation, robust to outliers. A count that is mostly 0 has one too."""
    sizes = np.abs(deviations)
    robust = _quantiles(sizes, 0.6827)
    plain = np.sqrt(np.mean(np.where(np.isfinite(sizes), np.minimum(sizes, 1e150), 0) ** 2, axis=0))
    return np.where(robust > 0, robust, plain)


def _noise_at(
    simulate: Simulate, draw_noise: Callable[[int], Floats], places: Floats, repeats: int
) -> Floats:
    """Each value's spread under the noise, pooled over the places."""
    runs = simulate(draw_noise(len(places) * repeats), np.tile(places, (repeats, 1)))
    runs = runs.reshape(repeats, len(places), -1)
    return robust_sd(np.concatenate(runs - _medians(runs)))


def _solved(residuals: Callable[[Floats], Floats], starts: Floats, values: int) -> Floats:
    """All seeds as one sparse problem, so that each step's simulations run side by side."""
    seeds, parameters = starts.shape

    def stacked(flat: Floats) -> Floats:
        found = residuals(flat.reshape(starts.shape))
        return np.where(np.isfinite(found), np.clip(found, -1e6, 1e6), 0).ravel()

    solve: Any = scipy.optimize.least_squares
    fit = solve(
        stacked,
        starts.ravel(),
        bounds=(-1, 1),
        jac_sparsity=scipy.sparse.block_diag([np.ones((values, parameters))] * seeds),
        diff_step=1e-4,
        max_nfev=_SOLVER_STEPS,
    )
    return np.asarray(fit.x.reshape(starts.shape))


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
    spread = robust_sd(outputs - _medians(outputs))
    gaps = np.abs(outputs - observed) / np.where(spread > 0, spread, np.inf)
    best = np.argsort(np.hypot.reduce(gaps, axis=1), kind="stable")[:count]
    return points[best], outputs[best]


def _around(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Each is one of the points, moved by part of the way between two others."""
    base, one, other = points[rng.integers(len(points), size=(3, count))]
    return np.asarray(np.clip(base + rng.random((count, 1)) * (one - other), -1, 1))
