"""Which terms the smooth model has, and how fine they are: a usual set, grown where the residuals ask.

Every term's size is inferred, so one that is not needed costs only time. One that is missing would be ruled
out with certainty. So each function that is left out is put to Rao's score test, with a sandwich variance
that outliers and uneven noise do not fool, and a block of them comes in if it would raise the marginal
likelihood.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import astuple
from functools import cache, partial
from itertools import combinations, pairwise
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from ... import limits
from ...arrays import Floats
from ...likelihoods import likelihood_of
from ...scene import Rows, Scene
from ...space import Units
from ...subjects.absorption import SubjectDesign
from .axes import Axis, Cycle, Interval, Labels, Ramps, Unwarped
from .basis import Basis, Term
from .tailoring import has_plateau, has_step, tailored
from .variational import Approximation, Observations, Sites, additive_subjects, approximate
from .wavelets import RAMP_LEVELS

_LADDER = (0, 1, 4, 8, 16, 32, 64, 128, 256, 512)
_USUAL_INTERVALS = {1: 32, 3: 16, 5: 8, 10: 4, limits.INPUTS: 1}  # by the most inputs that can curve
# In coefficients.
_USUAL_INTERACTIONS = 100  # all together
_MOST_INTERACTION = 330
_ROWS_AN_INTERACTION = 12  # for each coefficient beyond twice the usual
_MOST_COEFFICIENTS = 640
_MOST_CELLS = 250_000_000  # of the design matrix
_SAMPLED_CELLS = 1_000_000
_FEWEST_SAMPLED = 4_000
_MOST_SAMPLED = 12_000
_SCREENED = {2: 20, 3: 6}  # the inputs of most effect among which interactions of this order are sought
_GAIN = 4.0  # nats
_FINEST_SPARE = 128  # unless the input has values for still finer ones
_MOST_ROUNDS = 5
_COARSE = 16  # intervals
_PHASES = 1_000  # that count as different
_SHRINKAGES = 2.0 ** np.arange(-3, 10)[:, None]


class Selection(NamedTuple):
    basis: Basis
    approximation: Approximation | None  # without rows there is none


def select(scene: Scene, units: Units, rows: Rows, *, interactions: bool, final: bool = True) -> Selection:
    """The basis for some rows. No belief has a say, so that every fit of them has the same.

    Args:
        scene: Resolved.
        units: The model's.
        rows: Those that are fitted.
        interactions: Whether it may have any.
        final: Whether it is `tailored`. If not, it can still follow the rows in another way.
    """
    usual = _usual(_axes(scene, units, rows), len(rows), interactions)
    if not len(rows):
        return Selection(usual, None)
    sample = rows.sample(int(np.clip(_SAMPLED_CELLS // usual.size, _FEWEST_SAMPLED, _MOST_SAMPLED)))
    likelihood = likelihood_of(scene).given(scene, rows).explicit
    observed = Observations.of(likelihood, scene, sample)
    most = min(_MOST_COEFFICIENTS, _MOST_CELLS // len(rows))
    own_count = likelihood.own_count(len(scene.features))
    points = units.inputs.to_scaled(sample.x)
    return _chosen(usual, points, observed, additive_subjects(scene, sample), own_count, most, interactions)[
        final
    ]


def usual_basis(scene: Scene, units: Units, rows: Rows) -> Basis:
    """The one that `select` starts from."""
    return _usual(_axes(scene, units, rows), len(rows), interactions=True)


def _axes(scene: Scene, units: Units, rows: Rows) -> list[Axis]:
    found: list[Axis] = []
    sample = rows.sample(_MOST_SAMPLED).compact
    feature = 0
    for index, stated in enumerate(scene.inputs):
        scaling = units.inputs.axis(feature)
        distinct = len(np.unique(sample[:, index]))
        # A few more functions than values do no harm, and let a cycle have enough. Many more only cost time.
        finest = max(
            each for each in _LADDER if each <= max(min(1.5 * distinct, _FINEST_SPARE), distinct / 1.5, 32)
        )
        if stated.categories is not None:
            found += [Labels(feature, 0, len(stated.categories))] * (len(stated.categories) > 1)
        elif stated.period is not None:
            phases = len(np.unique(np.round(sample[:, index] / stated.period % 1 * _PHASES) % _PHASES))
            finest = max(each for each in _LADDER if each <= max(phases, 32))
            found.append(Cycle(feature, finest, stated.period / float(scaling.half_width[0])))
        else:
            column = rows.compact[:, index]
            ends = scaling.to_scaled([column.min(), column.max()]) if len(rows) else np.zeros(2)
            low, high = min(float(ends[0]), -1), max(float(ends[1]), 1)
            # Beside other inputs, one with a value at either end and no other is an indicator.
            is_binary = distinct == 2 < len(rows) and len(scene.inputs) > 1 and np.ptp(ends) > 2 - 1e-9
            found.append(Interval(feature, 0 if is_binary else finest, (low + high) / 2, (high - low) / 2))
            if (warp := units.warp.axis(feature)).bends:
                parts = warp.centre, warp.width, warp.offset, warp.gain
                found.append(Unwarped(feature, 0, *(float(each[0]) for each in parts)))
        feature += len(stated.features)
    return found


def _usual(axes: list[Axis], rows: int, interactions: bool) -> Basis:
    inputs = [axis for axis in axes if not isinstance(axis, Unwarped)]
    curved = sum(axis.finest > 0 for axis in inputs)
    intervals = next(each for most, each in _USUAL_INTERVALS.items() if curved <= most)
    if 3 * curved * rows > _MOST_CELLS:
        intervals = 0
    terms = [Term((axis,), min(intervals, axis.finest)) for axis in axes]
    pairs = list(combinations(inputs, 2)) if interactions else []
    if len(pairs) <= _USUAL_INTERACTIONS:
        share = min(_USUAL_INTERACTIONS, _MOST_CELLS / max(rows, 1) / 2) / max(len(pairs), 1)
        for pair in pairs:
            fitting = [
                term for term in _rungs(pair) if term.intervals <= min(intervals, 16) and term.size <= share
            ]
            terms += fitting[-1:]
    return Basis(tuple(terms))


def _rungs(axes: tuple[Axis, ...]) -> list[Term]:
    """A term at each resolution that it may have, the coarsest first."""
    terms = [Term(axes, each) for each in _LADDER if each <= max(axis.finest for axis in axes)]
    return [term for term in terms if len(axes) == 1 or term.size <= _MOST_INTERACTION]


def _key(
    usual: Basis, points: Floats, observed: Observations, subjects: SubjectDesign | None, *rest: object
) -> tuple[object, ...]:
    arrays = hash(points.tobytes()), hash(observed.targets.tobytes())
    pooling = subjects and (subjects.pooling, hash(subjects.subjects.tobytes()))
    return usual, arrays, pooling, observed.likelihood, repr(observed.constants), *rest


@cached(LRUCache(32), _key, Lock())
def _chosen(
    usual: Basis,
    points: Floats,
    observed: Observations,
    subjects: SubjectDesign | None,
    own_count: int,
    most: int,
    interactions: bool,
) -> tuple[Selection, Selection]:
    """Before and after tailoring. It grows with wavelets. Ramps follow, where the rows ask."""

    def fitted(basis: Basis) -> tuple[Basis, Approximation]:
        return basis, approximate(basis.design(points), basis.prior, observed, own_count, subjects)

    best = fitted(usual)
    for _ in range(_MOST_ROUNDS):
        if (grown := _grown(*best, points, most, interactions)) == best[0]:
            break
        best = fitted(grown)
    for change in (_with_ramps, _sharpened, _sharpened):
        if (rival := change(best[0])) == best[0] or rival.size > most:
            break
        tried = fitted(rival)
        lead = tried[1].scores.sum() - best[1].scores.sum()
        # Wavelets carry a smooth curve on better, and ramps keep a plateau level under a monotone belief.
        is_wanted = has_plateau(*tried, points) if change is _with_ramps else has_step(*best, points)
        if lead < (-_GAIN if is_wanted else _GAIN):
            break
        best = tried
    return Selection(*best), Selection(*fitted(tailored(*best, points)))


def _with_ramps(basis: Basis) -> Basis:
    """For each effect that is fine enough to have places, and not so fine as to need wavelets."""
    return Basis(
        tuple(
            term._replace(axes=(Ramps(*astuple(term.axes[0])),))
            if len(term.axes) == 1
            and isinstance(term.axes[0], Interval)
            and term.intervals in RAMP_LEVELS[2:]
            else term
            for term in basis.terms
        )
    )


def _sharpened(basis: Basis) -> Basis:
    """With its ramps one level finer, as for a step. No score test sees one: too few rows lie on it."""
    finer = dict(pairwise(RAMP_LEVELS))
    return Basis(
        tuple(
            term._replace(intervals=min(finer.get(term.intervals, term.intervals), term.axes[0].finest))
            if isinstance(term.axes[0], Ramps)
            else term
            for term in basis.terms
        )
    )


def _grown(basis: Basis, found: Approximation, points: Floats, most: int, interactions: bool) -> Basis:
    """With what the residuals ask for, the most wanted first, up to `most` coefficients."""
    terms = {term.axes: term for term in basis.terms}
    factor = cache(partial(_columns, points))
    candidates = _candidates(basis, basis.design(points) * found.mean, interactions)
    wanted = [_wanted(axes, terms.get(axes), factor, found.sites) for axes in candidates]
    for gain, term in sorted(wanted, key=lambda each: -each[0]):
        grown = terms | {term.axes: term}
        joint = sum(each.size for each in grown.values() if len(each.axes) > 1)
        has_room = (
            len(term.axes) == 1 or joint <= 2 * _USUAL_INTERACTIONS + len(points) / _ROWS_AN_INTERACTION
        )
        if (
            gain > _GAIN + np.log(len(wanted))
            and has_room
            and sum(each.size for each in grown.values()) < most
        ):
            terms = grown
    return Basis(tuple(terms.values()))


def _columns(points: Floats, axis: Axis, intervals: int) -> Floats:
    return axis.columns(points, intervals).astype(np.float32)


def _candidates(basis: Basis, parts: Floats, interactions: bool) -> list[tuple[Axis, ...]]:
    """The axes of each term that could grow or come in. `parts` (rows, size) add up to the fit."""
    found: list[tuple[Axis, ...]] = [
        term.axes for term in basis.terms if len(term.axes) == 1 and not isinstance(term.axes[0], Unwarped)
    ]
    inputs = [axis for (axis,) in found]
    effects: Counter[int] = Counter()
    first = 1
    for term in basis.terms:
        variance = parts[:, first : (first := first + term.size)].sum(axis=1).var()
        effects.update({axis.feature: variance for axis in term.axes})
    for order, count in _SCREENED.items() if interactions else ():
        strongest = sorted(inputs, key=lambda axis: -effects[axis.feature])[:count]
        found += combinations([axis for axis in inputs if axis in strongest], order)
    return [axes for axes in found if _rungs(axes)]


def _wanted(
    axes: tuple[Axis, ...], present: Term | None, factor: Callable[[Axis, int], Floats], sites: Sites
) -> tuple[float, Term]:
    """The resolution that the residuals ask of a term, and the nats that it would gain."""
    rungs = _rungs(axes)
    finest = rungs[-1]
    levels = finest.spectrum[1]
    factors = [factor(*each) for each in finest.resolutions]
    squares = _score_statistics(factors, sites.slope)
    if len(axes) == 1 and finest.intervals > _COARSE:
        # Rows with one value are often one specimen. Its own quirks are no ripple, so it counts once.
        _, first, places = np.unique(factors[0][:, 0], return_index=True, return_inverse=True)
        pooled = _score_statistics([factors[0][first]], np.bincount(places, sites.slope))
        squares = np.where((levels > _COARSE) & isinstance(axes[0], Interval), pooled, squares)
    gains = np.zeros(len(rungs))
    below = -1 if present is None else present.intervals
    for index, rung in enumerate(rungs):
        if rung.intervals > below:
            gains[index] = _gain(squares[(levels > below) & (levels <= rung.intervals)])
            below = rung.intervals
    if len(axes) > 1:  # correlated inputs flatter the finer rungs, so it climbs one at a time
        last = int(np.argmax(np.cumsum(gains) > min(2 * _GAIN, gains.sum() / 2)))
        return float(gains[: last + 1].sum()), rungs[last]
    # A rung counts if it gains anything that chance would not. An effect has one to spare beyond that.
    last = max(int(gains.argmax()), *np.flatnonzero(gains > _GAIN).tolist(), 0)
    spares = [
        each for each in rungs[last + 1 : last + 2] if each.intervals <= _FINEST_SPARE or each != finest
    ]
    return float(gains[: last + 1].sum()), spares[0] if spares else rungs[last]


def _score_statistics(factors: list[Floats], slopes: Floats) -> Floats:
    """z² = (Σ φ · slope)² / Σ (φ · slope)² over the rows, for each product φ of the factors' columns."""
    left = slopes[:, None].astype(np.float32)
    for each in factors[:-1]:
        left = (left[:, :, None] * each[:, None]).reshape(len(left), -1)
    return np.ravel((left.T @ factors[-1]) ** 2 / np.maximum((left**2).T @ factors[-1] ** 2, 1e-30))


def _gain(squares: Floats) -> float:
    """The log Bayes factor of coefficients with these z², at the common scale that suits them best."""
    kept = _SHRINKAGES / (1 + _SHRINKAGES)
    return max(float(np.sum(kept * squares + np.log(1 - kept), axis=1).max() / 2), 0)
