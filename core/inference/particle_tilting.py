"""Find the tilts of `tilting` for a density of few dimensions, where each round is a fresh population.

A formula often has fewer parameters than it has statements, and then many tilts give nearly the same odds.
Among them are large negative ones, which drive the draws to where no statement holds. So the tilts minimise
the misses together with a small charge on negative and on large ones, and a step that makes things worse
is taken back.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import softmax

from ..arrays import Floats
from .tilting import MOST_TILT, first_tilts, log_mixture

# Each of these counts as much as the others: a miss of the odds, a negative tilt, and any tilt.
_MISS = 0.005
_NEGATIVE_TILT = 0.7
_TILT = 8.0
_FIRST_REACH = 2.0
_KEPT_SHARE = 0.3  # of the effective particles, when they are reweighted to the next tilts
_WORSE = 0.04  # a rise of the largest miss that is no chance
_POOLED = 4  # rounds, which count odds to within about 0.007
_SETTLED = 0.03  # the largest change of the odds that a last step may make
_MOST_ROUNDS = 20


class _Round(NamedTuple):
    tilts: Floats
    costs: Floats  # (particles, events)
    events: Floats


class ParticleTilting:
    """`measure` maps positions to each particle's T and whether each event holds."""

    def __init__(self, odds: Floats, measure: Callable[[Floats], tuple[Floats, Floats]]) -> None:
        self._odds = odds
        self._measure = measure
        self._kept: list[_Round] = []
        self._reach = _FIRST_REACH
        self._count = 0
        self.tilts = first_tilts(odds)
        self.finished = False

    def add(self, particles: Floats) -> bool:
        """A population at the present tilts, which then always change."""
        self._count += 1
        costs, events = self._measure(particles)
        self._keep(_Round(self.tilts, np.nan_to_num(costs), events.astype(float)))
        last = self._kept[-1]
        self.tilts, change = self._solve()
        shares = last.events.mean(axis=0)
        # Where every particle agrees, reweighting says nothing, and the tilt simply strides on.
        striding = (shares == 0) | ((shares == 1) & (last.tilts > 0.05))
        strides = np.where(shares == 0, 2 * np.abs(last.tilts) + 0.5, np.maximum(last.tilts / 2 - 0.2, 0))
        stuck = np.any((shares == 0) & (last.tilts >= MOST_TILT))
        settled = len(self._kept) == _POOLED and change < _SETTLED
        self.finished = bool(stuck or settled or self._count >= _MOST_ROUNDS)
        if not self.finished:
            self.tilts = np.minimum(np.where(striding, strides, self.tilts), MOST_TILT)
        return True

    def _keep(self, fresh: _Round) -> None:
        if not self._kept:
            self._kept = [fresh]
            return
        last = self._kept[-1]
        if self._miss(fresh) > self._miss(last) + _WORSE:
            self._reach = float(np.abs(fresh.tilts - last.tilts).max()) / 3 + 1e-3
            return
        self._reach = min(1.5 * self._reach, _FIRST_REACH)
        alike = [
            each
            for each in self._kept
            if np.abs(each.events.mean(axis=0) - fresh.events.mean(axis=0)).max() < 3 * _SETTLED
        ]
        self._kept = [*alike, fresh][-_POOLED:]

    def _miss(self, counted: _Round) -> float:
        return float(np.abs(counted.events.mean(axis=0) - self._odds).max())

    def _solve(self) -> tuple[Floats, float]:
        """The best tilts within reach of the last round's, and how far they move any of the odds."""
        start = self._kept[-1].tilts
        costs = np.concatenate([each.costs for each in self._kept])
        events = np.concatenate([each.events for each in self._kept])
        base = log_mixture(costs, np.array([each.tilts for each in self._kept]))

        def weights(tilts: Floats) -> Floats:
            return np.asarray(softmax(-costs @ tilts - base))

        def residuals(tilts: Floats) -> Floats:
            misses = weights(tilts) @ events - self._odds
            return np.concatenate([misses / _MISS, np.minimum(tilts, 0) / _NEGATIVE_TILT, tilts / _TILT])

        reach = self._reach
        while True:
            bounds = np.maximum(start - reach, -MOST_TILT), np.minimum(start + reach, MOST_TILT)
            tilts = scipy.optimize.least_squares(residuals, start, bounds=bounds, max_nfev=20).x
            if np.sum(weights(start) ** 2) > _KEPT_SHARE * np.sum(weights(tilts) ** 2):
                return tilts, float(np.abs((weights(tilts) - weights(start)) @ events).max())
            reach /= 2
