"""Which outputs of a simulator say anything about the parameters. The others only add to each distance."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy

from ..arrays import Floats, Mask
from .prior import Prior

# From pairs of a noise and a scaled point to their outputs, as (pairs, outputs).
Simulate: TypeAlias = Callable[[Floats, Floats], Floats]

_SURE = 4.5  # standard errors of a rank correlation
_RARELY = 0.2
_WIDER_SEARCH = 16
_LEADS = 4


class Survey(NamedTuple):
    """What a first look at a simulator has shown."""

    heeded: Mask  # (outputs,): those that count in the distance
    # Where an output that is level on most of the prior comes closest to the observation, as (leads,
    # parameters). An optimiser would find no slope that leads there.
    leads: Floats


def survey(
    simulate: Simulate, noise: Floats, prior: Prior, observed: Floats, rng: np.random.Generator
) -> Survey:
    """Heed the outputs that move under frozen noise, and those whose noise is tied to theirs.

    Args:
        noise: (runs, 1, noise size). An output that rarely moves gets 16 times as many runs.
        observed: (outputs,).
    """
    points = prior.draw(rng, len(noise))
    here = simulate(noise, points)
    moves = differ(here, simulate(noise, np.roll(points, 1, axis=0)))
    heeded = np.asarray(moves.any(axis=0))
    rare = moves.mean(axis=0) < _RARELY
    if not rare.any():
        return Survey(heeded, points[:0])
    # Thresholds lie in the tails as often as not, so this search leans towards them.
    further = prior.from_uniform(rng.beta(0.5, 0.5, (_WIDER_SEARCH * len(noise), prior.size)))
    there = simulate(np.concatenate([noise] * _WIDER_SEARCH), further)
    moves = differ(there, np.concatenate([here] * _WIDER_SEARCH))
    heeded |= moves.any(axis=0)
    gaps = np.where(moves & np.isfinite(there), np.abs(there - observed), np.inf)
    seen_moving = rare & np.isfinite(gaps).any(axis=0)
    closest = np.unique(gaps[:, seen_moving].argsort(axis=0)[:_LEADS])
    leads = further[closest[np.isfinite(gaps[closest][:, rare]).any(axis=1)]]
    if heeded.all() or not heeded.any():
        return Survey(np.ones_like(heeded), leads)
    usable = points[np.isfinite(here).all(axis=1).argmax()]
    noise_alone = simulate(noise, np.broadcast_to(usable, points.shape))
    return Survey(_with_tied(heeded, noise_alone), leads)


def differ(one: Floats, other: Floats) -> Mask:
    """Element by element. Two NaNs count as the same."""
    return np.asarray((one != other) & ~(np.isnan(one) & np.isnan(other)))


def _with_tied(heeded: Mask, runs: Floats) -> Mask:
    """`runs` differ in their noise alone. A tie can be between the values, or between their sizes."""
    runs = np.nan_to_num(runs)
    sizes = np.abs(runs - np.median(runs, axis=0))
    # Spearman's correlation, which for a constant output is 0 here and would be NaN from SciPy.
    ranks = scipy.stats.rankdata(np.hstack([runs, sizes]).T, axis=1)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    correlated = np.abs(ranks @ ranks.T) > _SURE / np.sqrt(len(runs))
    tied = correlated.reshape(2, len(heeded), 2, -1).any(axis=(0, 2))
    while True:
        with_neighbours = heeded | tied[heeded].any(axis=0)
        if np.array_equal(with_neighbours, heeded):
            return heeded
        heeded = with_neighbours
