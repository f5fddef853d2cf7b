"""Which of a chain's iterations are handed on: one from each of so many even stretches.

Those draws have to pass the checks at about a hundred places. Where a function's values there are nearly
independent, even perfect draws fail at one of them by chance, almost every time. So where a stretch has
several iterations, they are chosen such that each half chain resembles the whole sample, as in a balanced
sample (Deville and Tillé 2004). That cannot hide chains that disagree, as the whole chains must pass as well.
"""

import numpy as np

from ..arrays import Floats

# The half chains' variance of means, over what independent draws would give. R-hat fails from 2 on.
_BALANCED = 1.75
_MOST_TRIES = 64
_CANDIDATES = 8


def thinned(iterations: list[Floats], length: int, picks: Floats | None = None) -> Floats:
    """Up to `length` iterations, each (chains, …), as (chains, length, …): evenly spaced, or else `picks`."""
    if picks is not None:
        return np.array([[iterations[index][chain] for index in own] for chain, own in enumerate(picks)])
    kept = np.linspace(0, len(iterations) - 1, min(len(iterations), length)).astype(int)
    return np.stack([iterations[index] for index in kept], axis=1)


def balanced(scores: Floats, length: int) -> Floats:
    """The iterations to keep of each chain, as (chains, length), in their order.

    Args:
        scores: Standard normal ones of the quantities that are checked, (quantities, chains, iterations).
        length: How many to keep.
    """
    _, chains, count = scores.shape
    by_draw = np.ascontiguousarray(scores.transpose(1, 2, 0), dtype=np.float32)
    ends = np.arange(length + 1) * count // length
    picks = np.tile((ends[:-1] + ends[1:] - 1) // 2, (chains, 1))
    size = length // 2
    halves = [
        (chain, half) for chain in range(chains) for half in (slice(size), slice(length - size, length))
    ]
    means = np.array([by_draw[chain, picks[chain, half]].mean(axis=0) for chain, half in halves])
    rng = np.random.default_rng(count)

    def excess(means: Floats) -> Floats:
        return np.asarray(np.maximum(size * means.var(axis=-2, ddof=1) - _BALANCED, 0))

    for _ in range(_MOST_TRIES * (count > length)):
        if not (now := excess(means)).any():
            break
        worst = means[:, rng.choice(np.flatnonzero(now))]
        index = int(np.argsort(np.abs(worst - worst.mean()))[-1 - rng.integers(3)])
        chain, half = halves[index]
        candidates = rng.integers(ends[:-1][half], ends[1:][half], (_CANDIDATES, size))
        tried = np.tile(means, (_CANDIDATES, 1, 1))
        tried[:, index] = by_draw[chain, candidates].mean(axis=1)
        costs = excess(tried).sum(axis=1)
        if costs.min() < now.sum():
            picks[chain, half], means = candidates[costs.argmin()], tried[costs.argmin()]
    return picks
