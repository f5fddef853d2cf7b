"""The smooth model's fixed first layer, and the prior of the coefficients β that make a function of it.

    f = Σₖ βₖ φₖ(x),     βₖ ~ N(0, 1 / pₖ(θ)),     θ ~ N(0, I)

The φ come in terms, as in a smoothing-spline ANOVA: a level, an effect of each input, and products for their
interactions. A coefficient's scale falls as a power of its frequency. θ moves each term's size, that power,
each level by itself, and the power near each of some places, so that a curve can be sharp here and calm
there.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from math import prod
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from ...arrays import Floats
from ..family import ScalePrior
from .axes import Axis, Labels, Ramps, Unwarped

# Median standard deviations in scaled units: of the level, of all lines together, and of the broadest
# function of each other kind of term.
_LEVEL = 0.7
LINES = 0.6
_WAVELET = 0.3
_LABELS = 0.3
_INTERACTION = 0.15
_RAMP = 0.18  # and the line beside them
_STRAIGHT_ON_THE_SCREEN = 0.05
_POWER = 2.0  # that of a cubic smoothing spline
# What one standard deviation of θ does: to the logarithm of a scale, and to the power.
_SIZE_SD = 1.1
_RAMP_SIZE_SD = 2.0  # so that a plateau's slope can fall well below what its rows resolve
_LEVEL_SD = 0.6
_LOCAL_SIZE_SD = 1.0
_POWER_SD = 0.4
_LOCAL_POWER_SD = 0.45
_FITTED_SIZE_SD = 0.9
_FITTED_POWER_SD = 0.25
_LEVELS_FROM = 32  # intervals
_MOST_PLACES = 26
_BUMP_WIDTH = 2.5  # over their number
_LARGEST = 1.5  # the height of a ramp, and the root mean square of a level of any other term
_MOST_GROWTH = 10.0  # of a scale, beyond the first fit's
# The share of a fitted variance that θ leaves alone. A level belief pins many coefficients, and without
# this the scales would fall until it cost nothing, however the rows curve where it allows them to.
_KEPT_VARIANCE = 0.5
_ROUGH = 2.5  # the θ of the power at which a search begins, from where the rows can speak

# What a θ adds to the logarithm of each scale of a term, under a name that other terms may share.
_Move: TypeAlias = tuple[tuple[Any, ...], Floats]


class Term(NamedTuple):
    """The products of the functions of some axes."""

    axes: tuple[Axis, ...]
    intervals: int
    scales: tuple[float, ...] | None = None  # the median of each coefficient's, once a first fit has set them

    @property
    def resolutions(self) -> list[tuple[Axis, int]]:
        return [(axis, min(self.intervals, axis.finest)) for axis in self.axes]

    @property
    def size(self) -> int:
        return prod(axis.count(intervals) for axis, intervals in self.resolutions)

    @property
    def spectrum(self) -> tuple[Floats, Floats]:
        """Each function's frequency and level, as (size,)."""
        each = [axis.spectrum(intervals) for axis, intervals in self.resolutions]
        frequencies = reduce(np.hypot.outer, [own.frequencies for own in each])
        return frequencies.ravel(), reduce(np.maximum.outer, [own.levels for own in each]).ravel()

    def columns(self, factor: Callable[[Axis, int], Any]) -> Any:
        """Its functions (points, size), from those of each axis. The last axis runs fastest."""
        return reduce(
            lambda first, second: (first[:, :, None] * second[:, None]).reshape(
                len(first), first.shape[1] * second.shape[1]
            ),
            [factor(axis, intervals) for axis, intervals in self.resolutions],
        )


@dataclass(frozen=True)
class Basis:
    """A constant, and then its terms."""

    terms: tuple[Term, ...]

    @cached_property
    def size(self) -> int:
        return 1 + sum(term.size for term in self.terms)

    @cached_property
    def intervals(self) -> dict[Axis, int]:
        """The most that any term gives each axis."""
        found: dict[Axis, int] = {}
        for axis, intervals in (each for term in self.terms for each in term.resolutions):
            found[axis] = max(found.get(axis, 0), intervals)
        return found

    def design(self, points: Floats, along: int | None = None) -> Floats:
        """The functions at points (points, features), or their slopes `along` a feature: (points, size)."""
        columns = {
            axis: axis.columns(points, intervals, along if along in axis.features else None)
            for axis, intervals in self.intervals.items()
        }
        parts = [np.full((len(points), 1), float(along is None))]
        for term in self.terms:
            if along is None or any(along in axis.features for axis in term.axes):
                parts.append(term.columns(lambda axis, intervals: columns[axis][:, : axis.count(intervals)]))
            else:
                parts.append(np.zeros((len(points), term.size)))
        return np.hstack(parts)

    def traced(self, xp: ModuleType, points: Any) -> Any:
        """As `design`, for JAX to differentiate."""
        columns = {axis: axis.traced(points, intervals) for axis, intervals in self.intervals.items()}
        parts = [
            term.columns(lambda axis, intervals: columns[axis][:, : axis.count(intervals)])
            for term in self.terms
        ]
        return xp.hstack([xp.ones_like(points[:, :1]), *parts])

    @cached_property
    def prior(self) -> ScalePrior:
        inputs = len({axis.feature for axis in self.intervals})
        interactions = sum(len(term.axes) > 1 for term in self.terms)
        medians = [np.array([_LEVEL])]
        kept = [np.zeros(1)]
        least = [np.zeros(1)]
        loadings: dict[tuple[Any, ...], Floats] = {}
        first = 1
        for term in self.terms:
            if term.scales is not None:
                median, moves = np.array(term.scales), _about_a_fit(term)
            else:
                median, moves = (
                    _interaction(term, interactions) if len(term.axes) > 1 else _effect(term, inputs)
                )
            medians.append(median)
            kept.append(np.full(term.size, _KEPT_VARIANCE * (term.scales is not None)))
            least.append(_least_precisions(term))
            for name, loading in moves:
                if loading.any():
                    loadings.setdefault(name, np.zeros(self.size))[first : first + term.size] = loading
            first += term.size
        variances, shares = np.concatenate(medians) ** 2, np.concatenate(kept)
        return ScalePrior(
            np.log((1 - shares) * variances) / 2,
            np.reshape(list(loadings.values()), (len(loadings), self.size)),
            shares * variances,
            np.concatenate(least),
            np.array([_ROUGH * (name[0] == "power") for name in loadings]),
        )


def _effect(term: Term, inputs: int) -> tuple[Floats, list[_Move]]:
    """The median scales of one input's coefficients, and how θ moves them."""
    [(axis, intervals)] = term.resolutions
    frequencies, levels, places = axis.spectrum(intervals)
    share = inputs**-0.5
    if isinstance(axis, Labels):
        return np.full(term.size, share * _LABELS), [(("size", axis), np.full(term.size, _SIZE_SD))]
    if isinstance(axis, Unwarped):
        return np.array([share * _STRAIGHT_ON_THE_SCREEN]), [(("size", axis), np.array([_RAMP_SIZE_SD]))]
    curved = levels > 0  # all but the line, or the first harmonic
    logs = np.log(np.maximum(frequencies / frequencies[curved].min(initial=np.inf), 1))
    power: _Move = ("power", axis), _POWER_SD * logs * (intervals > 1)
    if isinstance(axis, Ramps) and places is not None:
        count = min(intervals * 3 // 4, _MOST_PLACES)
        bumps = np.exp(-(((places - np.linspace(-1, 1, count)[:, None]) * count / _BUMP_WIDTH) ** 2))
        bumps *= (_LOCAL_SIZE_SD * curved + _LOCAL_POWER_SD * logs) / np.linalg.norm(bumps, axis=0)
        moves = [(("line", axis), _RAMP_SIZE_SD * ~curved), (("size", axis), _RAMP_SIZE_SD * curved), power]
        moves += [(("place", axis, index), bump) for index, bump in enumerate(bumps)]
        return share * _RAMP * np.exp(-_POWER * logs), moves
    moves = [(("lines",), _SIZE_SD * (1 - 1 / inputs) * ~curved), (("size", axis), _SIZE_SD * curved), power]
    if intervals >= _LEVELS_FROM:  # as a cycle has one to itself
        moves += [
            (("level", axis, each), _LEVEL_SD * (levels == each)) for each in np.unique(levels[levels > 1])
        ]
    return share * np.where(curved, _WAVELET, LINES) * np.exp(-_POWER * logs), moves


def _interaction(term: Term, interactions: int) -> tuple[Floats, list[_Move]]:
    frequencies = term.spectrum[0] + 1e-9  # labels alone have none
    logs = np.log(frequencies / frequencies.min())
    curved = sum(axis.finest > 0 for axis in term.axes)
    # One coefficient says too little about a scale of its own.
    moves: list[_Move] = [(("size", term.axes if term.size > 1 else None), np.full(term.size, _SIZE_SD))]
    if term.intervals > 1:
        moves.append((("power", term.axes), _POWER_SD * logs))
    return _INTERACTION / np.sqrt(interactions) * np.exp(-(_POWER + (curved - 1) / 2) * logs), moves


def _about_a_fit(term: Term) -> list[_Move]:
    """How θ moves the scales that a first fit has set. Those of lines stay."""
    frequencies, levels = term.spectrum
    if len(term.axes) > 1 or isinstance(term.axes[0], Labels):
        return [(("size", term.axes if term.size > 1 else None), np.full(term.size, _FITTED_SIZE_SD))]
    curved = levels > 0
    logs = np.log(np.maximum(frequencies / frequencies[curved].min(initial=np.inf), 1))
    return [
        (("size", term.axes), _FITTED_SIZE_SD * curved),
        (("roughness", term.axes), _FITTED_POWER_SD * logs * (term.intervals >= _LEVELS_FROM)),
    ]


def _least_precisions(term: Term) -> Floats:
    if term.scales is not None:
        return np.asarray((_MOST_GROWTH * np.array(term.scales)) ** -2)
    _, level, counts = np.unique(term.spectrum[1], return_inverse=True, return_counts=True)
    labels = prod(axis.count(0) for axis in term.axes if isinstance(axis, Labels))
    return np.where(isinstance(term.axes[0], Ramps), 1, counts[level] / labels) / _LARGEST**2
