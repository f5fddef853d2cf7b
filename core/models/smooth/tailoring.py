"""A prior made to measure, by empirical Bayes: sharp where the rows move, and calm where they are level.

The first fit has a scale for each place and width. Sampling all of those is far too slow, as terms and ramps
can stand in for each other. So their proportions are estimated, by the marginal likelihood and their prior,
as in an adaptive GAM. Each term's size, and a fine curve's roughness, are still sampled, about that estimate.
"""

from dataclasses import astuple

import numpy as np
import scipy

from ...arrays import Floats
from .axes import Ramps, Tailored, Unwarped
from .basis import LINES, Basis, Term
from .variational import Approximation
from .wavelets import principal

_TICKS = 257
# Slopes, as shares of the mean one. A plateau has the second over this part of the rows' span.
_FLATTEST = 0.02
_LEVEL = 0.25
_PLATEAU = 0.2
# Beside a step, slopes count as shares of this part of what the steepest exceeds a gentle one by.
_BESIDE_A_STEP = 0.7
_GENTLE = 3.5
# The marginal likelihood's scales round a sharp bend off, and the band then misses it. Fine ramps get more.
_ROOM = 0.75
_ROOM_POWER = 0.6
_TALLEST = 0.6  # scale of a ramp. Taller ones would make spikes between the rows
_STEEP = 0.25  # times the intervals. One ramp alone reaches 0.75


def tailored(basis: Basis, fit: Approximation, points: Floats) -> Basis:
    """The basis with each term's scales set, and with a `Tailored` axis in place of each with ramps.

    Args:
        basis: That of the first fit.
        fit: That fit.
        points: Its rows, (rows, features) in the model's units.
    """
    ends = np.cumsum([1, *(term.size for term in basis.terms)])
    scales = np.split(basis.prior.precisions(np, fit.hyper) ** -0.5, ends)[1:-1]
    terms = list(basis.terms)
    for index, (axes, intervals, _) in enumerate(basis.terms):
        if not isinstance(axis := axes[0], Ramps):
            continue
        u = (points[:, axis.feature] - axis.centre) / axis.reach
        levels = np.maximum(axis.spectrum(intervals).levels, 1)
        own = scales[index] * _steepness(basis, fit, axis, points) * _ROOM * levels**_ROOM_POWER
        own = np.minimum(own, _TALLEST)
        table, sizes = principal(intervals, own[1:], u)
        # On a warped axis, the line that is straight on the screen is the next term.
        is_warped = any(isinstance(term.axes[0], Unwarped) for term in terms[index + 1 : index + 2])
        straight = scales[index + 1] if is_warped else np.zeros(0)
        # A line is held small only beside a larger curve, so that a weak effect is not ruled out.
        widening = max(LINES / np.linalg.norm([own[0], *straight, *sizes]), 1)
        straight *= widening
        scales[index] = np.append(widening * own[0], sizes)
        digest = hash(table.coefficients.tobytes())
        terms[index] = Term((Tailored(*astuple(axis), table=table, digest=digest),), intervals)
    return Basis(
        tuple(term._replace(scales=tuple(own.tolist())) for term, own in zip(terms, scales, strict=True))
    )


def has_plateau(basis: Basis, fit: Approximation, points: Floats) -> bool:
    """Whether the effect of any axis with ramps is about level over a good part of its rows' span."""
    shares = [_slope_shares(basis, fit, axis, points) for axis in basis.intervals if isinstance(axis, Ramps)]
    return any(np.sum(each < _LEVEL) >= _PLATEAU * np.isfinite(each).sum() for each in shares)


def has_step(basis: Basis, fit: Approximation, points: Floats) -> bool:
    """Whether any such effect is, somewhere, about as steep as its finest ramp lets it be.

    Without a belief, ramps of opposite signs sharpen each other. Under a monotone one they cannot.
    """
    for axis, intervals in basis.intervals.items():
        if isinstance(axis, Ramps):
            shares = _slope_shares(basis, fit, axis, points)
            if shares[np.isfinite(shares)].max() > _STEEP * intervals:
                return True
    return False


def _steepness(basis: Basis, fit: Approximation, axis: Ramps, points: Floats) -> Floats:
    """For each ramp, the square of the effect's typical slope under it as a share of the mean, up to 1.

    The marginal likelihood lets a scale fall only as far as the rows can tell. A monotone belief would add up
    what is left on a plateau into a tilt, and beside a step into a blur. Beyond the rows nothing is known to
    be level.
    """
    shares = _slope_shares(basis, fit, axis, points)
    nearby = scipy.ndimage.maximum_filter1d(np.nan_to_num(shares, posinf=0), _TICKS // 4)
    shares = np.clip(shares / np.maximum(_BESIDE_A_STEP * (nearby - _GENTLE), 1), _FLATTEST, 1)
    weights = np.abs(axis.columns(_along(axis), basis.intervals[axis], axis.feature))
    return np.asarray(np.exp(2 * np.log(shares) @ weights / weights.sum(axis=0)))


def _slope_shares(basis: Basis, fit: Approximation, axis: Ramps, points: Floats) -> Floats:
    """The size of the effect's slope `_along` its axis, over its mean among the rows. Beyond them, ∞."""
    ticks = _along(axis)
    slopes = np.zeros(_TICKS)
    first = 1
    for term in basis.terms:
        own = fit.mean[first : (first := first + term.size)]
        if len(term.axes) == 1 and term.axes[0].feature == axis.feature:
            slopes += term.axes[0].columns(ticks, term.intervals, axis.feature) @ own
    seen = points[:, axis.feature]
    margin = axis.reach / (_TICKS - 1)
    among_rows = (ticks[:, -1] >= seen.min() - margin) & (ticks[:, -1] <= seen.max() + margin)
    slopes = np.abs(slopes) + 1e-300
    return np.where(among_rows, slopes / slopes[among_rows].mean(), np.inf)


def _along(axis: Ramps) -> Floats:
    """Even points (_TICKS, features up to its own)."""
    points = np.zeros((_TICKS, axis.feature + 1))
    points[:, -1] = axis.centre + axis.reach * np.linspace(-1, 1, _TICKS)
    return points
