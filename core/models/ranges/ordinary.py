"""The parameters with which a formula draws ordinary curves across the axes, both rising and falling."""

from itertools import cycle
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...arrays import Floats, Mask
from .curves import FormulaCurves
from .least_squares import jacobian, solve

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
    """Those that suit the formula: to rising shapes, and to falling ones. Either may be empty."""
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
    lowest = curves.scene.input_scaling.unbent(curves.places)[:, curves.used].min(initial=0)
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
