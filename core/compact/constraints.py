"""Firm beliefs about a shape along one input, which a compact prior keeps by construction.

On a line along an input, f is a cubic spline. It lies in a range, rises or bends up wherever its B-spline
coefficients, their first differences or their second ones do. With v those numbers on each of some lines,

    lift = s · log(1 + Σ exp((low − v) / s)) − s · log(1 + Σ exp((v − high) / s)),     summed over the lines

is the soft maximum of what they lack. It is added to the input's own effect, and so to every line. A function
that obeys is left nearly as it is, so all such functions stay within reach. All is in the model's units.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Floats, Mask
from ..beliefs.bounds import Bounds, stated_bounds
from ..beliefs.field import Field
from ..beliefs.kind import OPEN
from ..fitting.model import Model
from ..models.smooth.axes import Interval
from ..models.smooth.basis import Basis
from ..models.smooth.wavelets import knots

_MOST_LINES = 32
_CANDIDATE_LINES = 512
_ALIGNED = 0.999
# s for values, and for slopes and bends per unit of the axis. It leaves a level stretch about 1% off level.
_SOFTNESS = (0.01, 0.02, 0.04)
# The first two coefficients on knots that stop at the end, from the first three on even knots.
_CLAMPED = np.array([[1, 4, 1], [0, 4, 2]]) / 6


@dataclass(frozen=True, eq=False)
class Constraint:
    """Bounds on the differences of one degree of the spline along an axis."""

    basis: Basis = field(repr=False)
    axis: Interval
    degree: int
    lines: Floats  # (lines, features): a point on each
    floors: Mask  # (lines, differences): where they are at least `low`
    ceilings: Mask
    lean: Floats  # for degree 2: what makes it the bend on the screen, and not that on the warped axis
    low: float = 0.0
    high: float = 0.0

    @property
    def intervals(self) -> int:
        return _intervals(self.basis, self.axis)

    @property
    def softness(self) -> float:
        return float(_SOFTNESS[self.degree] * (2 / self.intervals) ** self.degree)

    @property
    def span(self) -> tuple[float, float]:
        return self.axis.centre - self.axis.reach, self.axis.centre + self.axis.reach

    @property
    def effect(self) -> tuple[int, int]:
        """The ends of the slice of coefficients that it moves: the axis's term, and for values the level."""
        first, size = _effect(self.basis, self.axis)
        return first if self.degree else 0, first + size

    def applied(self, coefficients: Floats) -> Floats:
        """Both are (draws, coefficients)."""
        values = (coefficients @ self._differences.mT).astype(np.float32)
        below, above = (
            _soft_excess(excess / np.float32(self.softness), where)
            for excess, where in [(self.low - values, self.floors), (values - self.high, self.ceilings)]
        )
        found = coefficients.copy()
        found[:, slice(*self.effect)] += self.softness * (below - above) @ self._inverse.T
        return found

    @cached_property
    def _differences(self) -> Floats:
        """The matrices (lines, differences, coefficients) that give v."""
        u = np.linspace(-1, 1, 2 * self.intervals + 3)
        splines = scipy.interpolate.BSpline.design_matrix(u, knots(self.intervals), 3).toarray()
        fit = np.linalg.pinv(splines)
        if self.degree == 2:
            fit = np.diff(fit, 2, axis=0) + self.lean[:, None] * (fit[:-2] - fit[2:])
        else:
            fit = np.vstack([_CLAMPED @ fit[:3], fit[2:-2], _CLAMPED[::-1, ::-1] @ fit[-3:]])
            fit = np.diff(fit, self.degree, axis=0)
        points = _along(self.lines, self.axis.feature, np.linspace(*self.span, len(u)))
        return np.array([fit @ self.basis.design(each) for each in points])

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.pinv(self._differences[0][:, slice(*self.effect)])


class _Demand(NamedTuple):
    """What one belief asks, as in a `Constraint`."""

    belief: int
    lines: Floats
    floors: Mask
    ceilings: Mask


def constraints_of(model: Model, basis: Basis, firm: Sequence[int]) -> tuple[list[Constraint], set[int]]:
    """The constraints for the `firm` beliefs, by index, and those of the beliefs that need nothing else.

    Bends come first and ranges last, as each constraint then keeps what those before it have done.
    """
    axes = [axis for (axis, *others), *_ in basis.terms if isinstance(axis, Interval) and not others]
    found: list[Constraint] = []
    kept, unkept = set(), set()
    for degree, axis in product((2, 1), axes):
        intervals = _intervals(basis, axis)
        demands = [each for index in firm for each in _demands(model, index, axis, intervals, degree)]
        if not demands or _effect(basis, axis)[1] < degree:
            continue
        lines, which = np.unique(np.vstack([each.lines for each in demands]), axis=0, return_inverse=True)
        gathered = np.eye(len(lines), dtype=bool)[which].T
        floors = gathered @ np.vstack([each.floors for each in demands])
        ceilings = gathered @ np.vstack([each.ceilings for each in demands])
        # One lift cannot raise a line and lower another, nor level several.
        torn = floors.any(axis=0) & ceilings.any(axis=0) & (len(lines) > 1)
        kept |= {each.belief for each in demands}
        unkept |= {each.belief for each in demands if ((each.floors | each.ceilings) & torn).any()}
        if ((floors | ceilings) & ~torn).any():
            lean = _lean(model, axis, intervals) * (degree == 2)
            found.append(Constraint(basis, axis, degree, lines, floors & ~torn, ceilings & ~torn, lean))
    # To cut a function off would put a bend in it.
    can_cut = len(model.scene.features) == len(axes) == 1 and all(each.degree < 2 for each in found)
    for index in firm if can_cut else ():
        belief = model.scene.beliefs[index]
        if belief.type == "range" and belief.region is None:
            found.append(_range(basis, axes[0], stated_bounds(belief, model.scene, np.zeros((1, 1)))))
            kept.add(index)
    return found, kept - unkept


def _demands(model: Model, index: int, axis: Interval, intervals: int, degree: int) -> Iterator[_Demand]:
    """One, if the belief asks anything of those differences."""
    own = model.fields[index]
    belief = own.belief
    feature = axis.feature
    bend = {"convex": 1, "concave": -1}.get(belief.type, 0)
    is_along = (belief.along or model.scene.names[0]) == model.scene.features[feature]
    if not (belief.guided if degree == 1 else bend and is_along):
        return
    # A second difference belongs to a knot, and a first one to an interval or an end.
    steps = np.arange(intervals + 1) if degree == 2 else np.clip(np.arange(intervals + 2) - 0.5, 0, intervals)
    ticks = axis.centre + axis.reach * (2 * steps / intervals - 1)
    lines, inside, points = _lines(model, own, feature, ticks)
    floors, ceilings = inside & (bend > 0), inside & (bend < 0)
    if degree == 1:
        directions, level = own.read(points)
        along, level = directions[:, feature].reshape(inside.shape), level.reshape(inside.shape)
        if np.any(inside & (np.abs(along) < _ALIGNED) & directions.any(axis=1).reshape(inside.shape)):
            return
        floors, ceilings = (inside & (along != 0) & (level | (sign * along > 0)) for sign in (1, -1))
    if (floors | ceilings).any():
        yield _Demand(index, lines, floors, ceilings)


def _lines(model: Model, belief: Field, feature: int, ticks: Floats) -> tuple[Floats, Mask, Floats]:
    """Lines across a belief's area, whether each of their ticks is inside, and those as scaled points."""
    area = belief.area
    warp = model.units.warp
    spans = warp.forward(area.lines(feature, _CANDIDATE_LINES, 2)[0])
    start, end = spans[0, :, feature]
    lines = _far_apart(_along(spans[:, 0], feature, np.zeros(1))[:, 0])
    points = warp.inverse(np.concatenate(_along(lines, feature, np.clip(ticks, -1, 1))))
    inside = np.tile(
        (ticks > start - np.diff(ticks).max()) & (ticks < end + np.diff(ticks).max()), len(lines)
    )
    if area.rows is None:  # which stand for their span
        inside &= area.contains(points)
    return lines.round(4), inside.reshape(len(lines), -1), points


def _far_apart(points: Floats) -> Floats:
    """Some of the points, each the farthest from those before it. The extremes bind most."""
    chosen = [int(np.linalg.norm(points - points.mean(axis=0), axis=1).argmax())]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < _MOST_LINES:
        gaps = np.minimum(gaps, np.linalg.norm(points - points[chosen[-1]], axis=1))
        if gaps.max() < 0.1:
            break
        chosen.append(int(gaps.argmax()))
    return points[chosen]


def _range(basis: Basis, axis: Interval, stated: Bounds) -> Constraint:
    count = _intervals(basis, axis) + 3
    low, high = stated.low.item(), stated.high.item()
    floors, ceilings = (np.full((1, count), abs(end) < OPEN) for end in (low, high))
    ends = low * floors.any().item(), high * ceilings.any().item()
    return Constraint(basis, axis, 0, stated.points, floors, ceilings, np.zeros(count - 2), *ends)


def _lean(model: Model, axis: Interval, intervals: int) -> Floats:
    """(h₊ − h₋) / (h₊ + h₋) at each knot, of the gaps to its neighbours on the screen."""
    places = axis.centre + axis.reach * knots(intervals)[2:-2]
    gaps = np.diff(model.units.warp.axis(axis.feature).inverse(places))
    return np.asarray((np.diff(gaps) / (gaps[1:] + gaps[:-1])).round(8))


def _effect(basis: Basis, axis: Interval) -> tuple[int, int]:
    """The first coefficient of an axis's own term, and their number."""
    index = [term.axes for term in basis.terms].index((axis,))
    return 1 + sum(term.size for term in basis.terms[:index]), basis.terms[index].size


def _intervals(basis: Basis, axis: Interval) -> int:
    """Those of an axis's own term."""
    return max(next(term.resolutions[0][1] for term in basis.terms if term.axes == (axis,)), 1)


def _along(lines: Floats, feature: int, ticks: Floats) -> Floats:
    """The points (lines, ticks, features)."""
    return np.where(np.arange(lines.shape[1]) == feature, ticks[:, None], lines[:, None])


def _soft_excess(excess: Floats, where: Mask) -> Floats:
    """log(1 + Σ exp) over the lines, from (lines, draws, differences)."""
    if not where.any():
        return np.zeros(excess.shape[1:])
    counted = np.where(where[:, None], excess, -np.inf)
    top = np.maximum(counted.max(axis=0), 0)
    return np.asarray(top + np.log(np.exp(-top) + np.exp(counted - top).sum(axis=0)))
