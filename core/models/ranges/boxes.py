"""From fits (fits, parameters) to a box (2, parameters) with round ends, on which the formula is defined."""

import math
from collections.abc import Iterator

import numpy as np

from ...arrays import Floats, Mask
from ...regions import even_points
from .curves import FormulaCurves
from .ordinary import Fits

_MARGINS = (0.2, 0.1, 0.03, 0.0)  # as shares of a range, of which the widest that stays defined is taken
_IN_VIEW = 0.45
_LEAST_GAIN = 0.005
_MOST_TRIMS = 12
_DRAWS = 256
_OUTLIER = 100  # times the typical size
_LEAST_WIDTH = 16  # visible steps


def usual_box(curves: FormulaCurves, ordinary: Fits) -> Floats:
    """A parameter keeps its sign, unless the fits have both or it is as good as 0."""
    fits = ordinary.parameters
    for index in np.flatnonzero((fits.min(axis=0) < 0) & (fits.max(axis=0) > 0)).tolist():
        if (fits[:, index] > 0).any() and breaks_at_zero(curves, index, fits):
            fits = fits[fits[:, index] > 0]
    steps = np.minimum(np.median(ordinary.steps, axis=0), 1e20)
    farthest = _OUTLIER * np.maximum(np.median(np.abs(fits), axis=0), steps)
    low, high = np.quantile(fits, [0.04, 0.96], axis=0).clip(-farthest, farthest)
    signed = (low * high < 0) | (curves.linear & (np.maximum(-low, high) < 2 * steps))
    missing = np.maximum(_LEAST_WIDTH * steps - (high - low), 0) / 2
    missing = np.where(curves.linear, missing, np.minimum(missing, np.maximum(-low, high) / 2))
    # A scale or an amplitude reaches down to 0, which a year does not.
    lower = np.where(signed | (low > 0.4 * high) | (low < 0), low - missing, 0)
    upper = np.where(signed | (high < 0.4 * low) | (high > 0), high + missing, 0)
    wanted = np.array([np.where(signed | (low < 0), lower, lower.clip(0)), upper])
    return _with_margins(curves, np.array([low, high]), wanted, fits, signed)


def share_in_view(curves: FormulaCurves, boxes: Floats) -> Floats:
    """Of the values that even draws from each box (..., 2, parameters) have on the axes."""
    levels = even_points(_DRAWS, len(curves.names))
    draws = boxes[..., :1, :] + levels * (boxes[..., 1:, :] - boxes[..., :1, :])
    return np.asarray(np.mean(np.abs(curves.heights(draws, curves.places)) < 1, axis=(-2, -1)))


def trimmed(curves: FormulaCurves, box: Floats, fits: Floats) -> Floats:
    """Ends move in towards the middle third of the fits, one at a time, until enough curves are in view."""
    core = np.quantile(fits, [1 / 3, 2 / 3], axis=0).clip(*box)
    # Both ends of a signed coefficient move together, so that neither direction is favoured.
    paired = curves.linear & (core[0] * core[1] < 0)
    moves = [
        (i, sides) for i in np.flatnonzero(curves.open) for sides in ([(0, 1)] if paired[i] else [(0,), (1,)])
    ]
    share = share_in_view(curves, box)
    for _ in range(_MOST_TRIMS):
        trials = np.tile(box, (len(moves), 1, 1))
        for trial, (index, sides) in zip(trials, moves, strict=True):
            for side in sides:
                if gap := box[side, index] - core[side, index]:
                    trial[side, index] = _rounded(core[side, index] + gap / 2, gap / 4)
        shares = share_in_view(curves, trials)
        if share >= _IN_VIEW or shares.max() < share + _LEAST_GAIN:
            break
        box = trials[shares.argmax()]
        share = shares.max()
    return box


def covering(curves: FormulaCurves, box: Floats, fits: Floats) -> Floats:
    """The box, widened at the ends that these fits come close to or pass."""
    hull = np.array([fits.min(axis=0), fits.max(axis=0)])
    joint = np.array([np.minimum(box[0], hull[0]), np.maximum(box[1], hull[1])])
    for index in np.flatnonzero((hull[1] < 0) & (box[1] > 0) | (hull[0] > 0) & (box[0] < 0)).tolist():
        if breaks_at_zero(curves, index, fits):
            joint[:, index] = hull[:, index]
    for index in np.flatnonzero((hull[0] < 0) & (np.median(fits, axis=0) > 0) & (box[0] >= 0)).tolist():
        if breaks_at_zero(curves, index, fits):
            joint[0, index] = 0
    wider = _with_margins(curves, joint, joint, fits, curves.linear | (joint[0] * joint[1] < 0))
    clear = (joint - hull) * [[-1], [1]] > np.ptp(hull, axis=0) / 4
    return np.where(clear, box, wider)


def breaks_at_zero(curves: FormulaCurves, index: int, fits: Floats) -> bool:
    """As the tau of exp(-t/tau) and the half of x/(half + x) do, just below 0."""
    if curves.linear[index]:
        return False
    trials = np.tile(fits, (4, 1, 1))
    trials[:, :, index] = -np.abs(fits[:, index]) * np.array([[1], [0.3], [0.1], [0.01]])
    tame = curves.defined(trials) & (np.abs(curves.heights(trials, curves.places)).max(axis=2) < 1e4)
    return bool(tame.mean(axis=1).min() < 0.5)


def _with_margins(curves: FormulaCurves, safe: Floats, wanted: Floats, fits: Floats, signed: Mask) -> Floats:
    """Beyond the `wanted` box, or as far past the `safe` one as the formula stays defined for `fits`."""
    width = np.maximum(np.ptp(wanted, axis=0), 1e-4 * np.abs(wanted).max(axis=0) + 1e-90)
    box = curves.bounds.copy()
    for index in np.flatnonzero(curves.open).tolist():
        for side, reach in enumerate((-width[index], width[index])):
            tried = [_ends(each[side, index], reach, signed=signed[index]) for each in (wanted, safe)]
            ends = np.array([*tried[0], *tried[1], safe[side, index]])
            trials = np.tile(fits, (len(ends), 1, 1))
            # Just inside, as an end itself is never drawn.
            trials[:, :, index] = (ends - 1e-9 * reach)[:, None]
            shares = curves.defined(trials).mean(axis=1)
            box[side, index] = ends[np.argmax(shares >= shares[-1] - 0.02)]
    return box


def _ends(end: float, reach: float, *, signed: bool) -> Iterator[float]:
    """Round numbers beyond `end` in the direction of `reach`, from the farthest."""
    for margin in _MARGINS:
        moved = _rounded(end + margin * reach, reach * max(margin, 0.01))
        if signed or moved * end > 0:
            yield moved
        if moved * end <= 0 and end * reach <= 0:
            yield 0.0


def _rounded(value: float, by: float) -> float:
    """To a round number that is at most this far away, on that side."""
    digit = 10.0 ** math.floor(math.log10(abs(by)))
    return float(digit * (math.ceil if by > 0 else math.floor)(value / digit))
