"""Which outputs of a function say anything about the parameters. The others only add to each distance."""

from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Mask

_SURE = 4.5  # standard errors of a rank correlation


def informative(simulate: Callable[[Floats, Floats], Floats], noise: Floats, points: Floats) -> Mask:
    """Those that move with the parameters under frozen noise, and those whose noise is tied to theirs.

    `simulate` takes pairs of noise and point. There are as many of each, and the points are from the prior.
    """
    here, there = simulate(noise, points), simulate(noise, np.roll(points, 1, axis=0))
    heeded: Mask = np.any((here != there) & ~(np.isnan(here) & np.isnan(there)), axis=0)
    if heeded.all() or not heeded.any():
        return np.ones_like(heeded)
    usable = points[np.isfinite(here).all(axis=1).argmax()]
    runs = np.nan_to_num(simulate(noise, np.broadcast_to(usable, points.shape)))
    # A tie can be between the values, or between their sizes.
    features = np.hstack([runs, np.abs(runs - np.median(runs, axis=0))])
    ranks = np.array([np.searchsorted(np.sort(column), column) for column in features.T], dtype=float)
    ranks -= ranks.mean(axis=1, keepdims=True)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=1, keepdims=True), 1e-9)
    tied = (
        (np.abs(ranks @ ranks.T) > _SURE / np.sqrt(len(runs))).reshape(2, len(heeded), 2, -1).any(axis=(0, 2))
    )
    while (more := heeded | tied[heeded].any(axis=0)).sum() > heeded.sum():
        heeded = more
    return heeded
