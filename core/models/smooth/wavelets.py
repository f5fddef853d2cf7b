"""Two sets of cubic splines on [−1, 1], from coarse to fine. Each function has a frequency and a place.

Wavelets are orthonormal. The line, the parabola and the cubic come first. Each later level halves the
intervals, and adds a function for each new knot: its B-spline, made orthogonal to all coarser levels and
then, by Löwdin's symmetric method, to its neighbours.

Ramps (I-splines) each rise by 1 over three intervals, and are level elsewhere. They come at several widths,
so there are more than a basis needs. But a plateau takes none of them, where wavelets would have to cancel.
Under a monotone belief that keeps it level, where wavelets tilt it.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy

from ...arrays import Floats

RAMP_LEVELS = (1, 4, 16, 32, 64)
_DEGREE = 3
_BETWEEN_ROWS = 0.003  # the weight that orders the functions which vanish at every row
_LINE_FREQUENCY = 1.6  # a line has no curvature to take one from


class Splines(NamedTuple):
    """The first is the line, and those of fewer intervals come before the rest."""

    coefficients: Floats  # (intervals + 3, functions), of the B-splines on `knots`
    frequencies: Floats  # (functions,): about π times the cycles in a unit of length
    places: Floats  # (functions,): the middle of each
    levels: Floats  # (functions,): the intervals that each needs. The line has 0

    def at(self, u: Floats, *, slopes: bool = False) -> Floats:
        """They or their slopes at u (points,), as (points, functions). Beyond ±1 they run straight."""
        intervals = len(self.coefficients) - _DEGREE
        spline = scipy.interpolate.BSpline.construct_fast(knots(intervals), self.coefficients, _DEGREE)
        inside = np.clip(u, -1, 1)
        found = np.asarray(spline(inside, nu=int(slopes)))
        if not slopes and (beyond := u != inside).any():
            found[beyond] += (u - inside)[beyond, None] * spline(inside[beyond], nu=1)
        return found


def knots(intervals: int) -> Floats:
    """Even ones over [−1, 1], and three more on either side."""
    return np.asarray(2 * np.arange(-_DEGREE, intervals + _DEGREE + 1) / intervals - 1)


@cache
def wavelets(intervals: int) -> Splines:
    """On so many intervals, a power of two. No intervals stand for the line alone."""
    if not intervals:
        return Splines(*(np.ascontiguousarray(each[..., :1]) for each in wavelets(1)))
    points, roots = _quadrature(intervals)
    found = roots * np.polynomial.legendre.legvander(points, _DEGREE) * np.sqrt([1, 3, 5, 7])
    levels = [0, 1, 1]
    for level in (2**power for power in range(1, intervals.bit_length())):
        new = roots * _b_splines(points, level)[:, 2:-2:2]
        new -= found @ (found.T @ new)
        sizes, axes = np.linalg.eigh(new.T @ new)
        found = np.hstack([found, new @ (axes / np.sqrt(sizes)) @ axes.T])
        levels += [level] * (level // 2)
    found = found[:, 1:]
    coefficients = _coefficients(found, intervals)
    return Splines(coefficients, _frequencies(coefficients), points @ found**2, np.array(levels))


@cache
def ramps(intervals: int) -> Splines:
    """The line, and the ramps of each level up to so many intervals."""
    points, roots = _quadrature(intervals)
    parts = [[each[..., :1] for each in wavelets(intervals)]]
    for level in (each for each in RAMP_LEVELS if each <= intervals):
        rising = 1 - np.cumsum(_b_splines(points, level), axis=1)[:, :-1]
        coefficients = _coefficients(roots * (rising - roots.T**2 @ rising), intervals)
        places = np.clip(knots(level)[2:-3] + 1 / level, -1, 1)
        parts.append(
            [coefficients, np.full(level + 2, 1.3 * max(level, 2)), places, np.full(level + 2, level)]
        )
    return Splines(
        *(np.ascontiguousarray(np.concatenate(each, axis=-1)) for each in zip(*parts, strict=True))
    )


def principal(intervals: int, scales: Floats, u: Floats) -> tuple[Splines, Floats]:
    """The same prior as independent `ramps` have, in as few functions as there can be.

    They are orthogonal over the rows (Demmler and Reinsch 1975), so the rows speak of each by itself.

    Args:
        intervals: Those of the ramps.
        scales: Their standard deviations, without the line's.
        u: The rows' places, (rows,).

    Returns:
        The line and those functions, each with a mean square of 1, and the deviations of the latter.
    """
    frame = ramps(intervals)
    points, roots = _quadrature(intervals)
    evenly = roots * _b_splines(points, intervals)
    scaled = frame.coefficients[:, 1:] * scales
    scaled = scaled @ np.linalg.svd(evenly @ scaled, full_matrices=False)[2][: intervals + 2].T
    at_rows = _b_splines(np.clip(u, -1, 1), intervals)
    scaled -= at_rows.mean(axis=0) @ scaled
    both = np.vstack([at_rows / np.sqrt(len(u)), _BETWEEN_ROWS * evenly]) @ scaled
    turned = scaled @ np.linalg.svd(both, full_matrices=False)[2].T
    sizes = np.linalg.norm(evenly @ turned, axis=0)
    coefficients = np.hstack([frame.coefficients[:, :1], turned / sizes])
    levels = np.append(0, np.full(len(sizes), intervals))
    return Splines(coefficients, _frequencies(coefficients), np.zeros(len(levels)), levels), sizes


def _frequencies(coefficients: Floats) -> Floats:
    """Of splines with a mean square of 1: the fourth root of their mean square curvature."""
    intervals = len(coefficients) - _DEGREE
    points, roots = _quadrature(intervals)
    curvatures = roots * scipy.interpolate.BSpline(knots(intervals), coefficients, _DEGREE)(points, nu=2)
    return np.asarray(np.maximum(np.sum(curvatures**2, axis=0) ** 0.25, _LINE_FREQUENCY))


def _quadrature(intervals: int) -> tuple[Floats, Floats]:
    """Gauss's points (points,), exact for a product of two splines, and their weights' roots (points, 1)."""
    nodes, weights = np.polynomial.legendre.leggauss(_DEGREE + 1)
    points = ((2 * np.arange(intervals)[:, None] + 1 + nodes) / intervals - 1).ravel()
    return points, np.sqrt(np.tile(weights, intervals) / (2 * intervals))[:, None]


def _b_splines(points: Floats, intervals: int) -> Floats:
    return np.asarray(scipy.interpolate.BSpline.design_matrix(points, knots(intervals), _DEGREE).toarray())


def _coefficients(weighted: Floats, intervals: int) -> Floats:
    """Of splines, from their values at the `_quadrature`'s points times its roots."""
    points, roots = _quadrature(intervals)
    design = roots * _b_splines(points, intervals)
    return np.linalg.solve(design.T @ design, design.T @ weighted)
