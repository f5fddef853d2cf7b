"""The parameters with which a formula draws ordinary curves across the axes, both rising and falling.

Those fits (fits, parameters) give a box (2, parameters) with round ends, on which the formula is defined.
"""

import math
from collections.abc import Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...arrays import Floats, Mask
from ...regions import even_points
from .curves import FormulaCurves, jacobian, solve

# Where a shape starts and peaks, as heights from −1 to 1. Each takes the first, and one of the others.
_FULL = (-1, 0.9)
_PARTIAL = ((-0.7, 0.2), (-1, -0.2), (-0.2, 0.8))
_CANDIDATES = 400
_STARTS = 2
_STEPS = 15
_VISIBLE = 0.05  # a root mean square change in height
# A fit is charged the share of its shape's variance that it misses. It counts within this much of the best.
_ADEQUATE = 0.06
# Further charges: for each factor of e by which a parameter is loose or terms cancel, and for a negative
# rate, scale or power.
_LOOSE = 0.1
_NEGATIVE = 0.3


class Fits(NamedTuple):
    parameters: Floats  # (fits, parameters)
    steps: Floats  # in that shape: how far each has to move to change the curve visibly
    charges: Floats  # (fits,)

    def chosen(self, which: Floats | Mask) -> "Fits":
        return Fits(*(part[which] for part in self))


def ordinary_fits(curves: FormulaCurves, rng: np.random.Generator) -> list[Fits]:
    """The formula's fits to the rising and to the falling shapes that suit it. Either may be empty."""
    shapes = _shapes(curves, rng)
    candidates = curves.candidates(_CANDIDATES, rng)
    tried = _projected(curves, candidates, shapes)
    misses = np.mean((curves.heights(tried, curves.places) - shapes[:, None]) ** 2, axis=2)
    charges = misses / shapes.var(axis=1)[:, None] + _NEGATIVE * _unnatural(curves, candidates).sum(axis=1)
    charges += 1e6 * ~curves.defined(np.where(curves.linear, tried[0], candidates))
    best = np.argsort(charges, axis=1)[:, :_STARTS].T
    found = _fitted(
        curves, np.concatenate(tried[np.arange(len(shapes)), best]), np.tile(shapes, (_STARTS, 1))
    )
    fits = found.chosen(
        found.charges.reshape(_STARTS, -1).argmin(axis=0) * len(shapes) + np.arange(len(shapes))
    )
    for index in np.flatnonzero(curves.open & ~curves.linear).tolist():
        fits = _unmirrored(curves, fits, shapes, index)
    kept = []
    for way in (fits.chosen(np.arange(first, len(shapes), 2)) for first in (0, 1)):
        limit = max(way.charges.min() + _ADEQUATE, np.sort(way.charges)[len(way.charges) // 6])
        possible = way.charges.min() < fits.charges.min() + _NEGATIVE + _ADEQUATE
        kept.append(way.chosen((way.charges <= limit) & np.isfinite(way.charges) & possible))
    return kept


def _projected(curves: FormulaCurves, candidates: Floats, shapes: Floats) -> Floats:
    return curves.projected(candidates, curves.places, curves.scene.output_scaling.to_user(shapes), 1.0)


def _fitted(curves: FormulaCurves, starts: Floats, shapes: Floats) -> Fits:
    def residuals(parameters: Floats) -> Floats:
        return np.asarray(
            (curves.heights(parameters, curves.places) - shapes) / (_VISIBLE * len(shapes.T) ** 0.5)
        )

    parameters, squares = solve(residuals, curves.defined, starts, curves.bounds, _STEPS)
    slopes = jacobian(residuals, parameters)
    sizes = np.linalg.norm(slopes, axis=2) + 1e-150
    units = slopes / sizes[:, :, None] * curves.open[:, None]
    covariance = np.linalg.inv(units @ units.transpose(0, 2, 1) + 1e-13 * np.eye(len(curves.names)))
    effects = np.abs(parameters) * sizes
    # Such as an ED50 far beyond the axis, for which any larger one would do as well.
    looseness = np.abs(np.diagonal(covariance, axis1=1, axis2=2)) / (effects**2 + 1e-12)
    charges = (
        squares * _VISIBLE**2 / shapes.var(axis=1)
        + _LOOSE * np.sum(np.log1p(looseness) / 2, axis=1, where=curves.open & ~curves.linear)
        + _LOOSE * np.log(np.maximum(_VISIBLE * effects @ curves.linear / 4, 1)) / 2
        + _NEGATIVE * np.sum(_unnatural(curves, parameters) & (effects > 2), axis=1)
    )
    return Fits(parameters, 1 / sizes, np.nan_to_num(charges, nan=np.inf, posinf=np.inf))


def _unmirrored(curves: FormulaCurves, fits: Fits, shapes: Floats, index: int) -> Fits:
    """With one parameter positive wherever that draws the same curve, which spares the posterior a twin."""
    negative = fits.parameters[:, index] < 0
    if not negative.any():
        return fits
    mirrored = np.where(np.arange(len(curves.names)) == index, np.abs(fits.parameters), fits.parameters)
    others = _fitted(curves, np.diagonal(_projected(curves, mirrored, shapes)).T, shapes)
    both = Fits(*map(np.concatenate, zip(fits, others, strict=True)))
    return both.chosen(
        np.arange(len(shapes)) + len(shapes) * (negative & (others.charges < fits.charges + 0.02))
    )


def _unnatural(curves: FormulaCurves, parameters: Floats) -> Mask:
    """Negative values, unless they are coefficients or could be places on an axis, as it is drawn."""
    lowest = curves.scene.input_scaling.log_transformed(curves.places)[:, curves.used].min(initial=0)
    return np.asarray(curves.open & ~curves.linear & (parameters < lowest))


def _shapes(curves: FormulaCurves, rng: np.random.Generator) -> Floats:
    """Heights (shapes, places), rising and falling in turn. Each further input adds one of its own."""
    u = (curves.grid[:, curves.used or [0]].T + 1) / 2
    sigmoids = ((8, 0.25), (16, 0.25), (7, 0.5), (12, 0.5), (9, 0.7))
    profiles = np.array(
        [
            u,
            *(u / (half + u) for half in (0.02, 0.06, 0.15, 0.4, 0.8)),
            *(expit(rate * (u - middle)) for rate, middle in sigmoids),
            *(np.exp(rate * u) for rate in (1.5, 4)),
            *(np.exp(-(((u - top) / wide) ** 2)) for top, wide in ((0.25, 0.12), (0.5, 0.35), (0.75, 0.2))),
            *(u * np.exp(-u / top) for top in (0.05, 0.12, 0.3)),
            *(np.sin(2 * np.pi * cycles * u + phase) for cycles, phase in ((1, 4.5), (2, 1), (4, 3))),
        ]
    )
    profiles -= profiles.min(axis=2, keepdims=True)
    profiles /= profiles.max(axis=2, keepdims=True) + 1e-12
    shapes = np.array(
        [
            start + (peak - start) * profile
            for profile, partial in zip(profiles, cycle(_PARTIAL))
            for start, peak in (_FULL, _FULL[::-1], partial, partial[::-1])
        ]
    )
    others = [rng.permutation(shapes[:, index]) for index in range(1, len(u))]
    return np.asarray(shapes[:, 0] + sum(each - each.mean(axis=1, keepdims=True) for each in others) / len(u))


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
    """The share of the curves' values that lie on the axes, for draws from each box (..., 2, parameters)."""
    levels = even_points(_DRAWS, len(curves.names))
    draws = boxes[..., :1, :] + levels * (boxes[..., 1:, :] - boxes[..., :1, :])
    return np.asarray(np.mean(np.abs(curves.heights(draws, curves.places)) < 1, axis=(-2, -1)))


def trimmed(curves: FormulaCurves, box: Floats, fits: Floats) -> Floats:
    """Moves a box's ends towards the middle third of the fits, until enough curves are in view.

    Args:
        curves: The formula.
        box: The low and the high ends, (2, parameters).
        fits: Shape (fits, parameters).
    """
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
    """Widens a box at the ends that the fits come close to or pass.

    Args:
        curves: The formula.
        box: The low and the high ends, (2, parameters).
        fits: Shape (fits, parameters).
    """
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
    """Whether the formula blows up as a parameter goes just below 0, as for tau in exp(-t/tau).

    Args:
        curves: The formula.
        index: The parameter's.
        fits: Values for all of them, (fits, parameters).
    """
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
