"""Calibrate beliefs with odds: find the tilts η at which exp(−Σ η_k T_k) gives each its probability.

The prior is sampled in rounds, by chains or by a population of particles. After each, the draws so far are
reweighted to other tilts (MBAR; Shirts and Chodera 2008), and within a trust region η minimises

    Σ ((achieved − stated) / 0.005)² + Σ (min(η, 0) / 0.7)² + Σ (η / 8)²

The small charges matter where there are more statements than parameters. Many η then give nearly the same
odds, and among them are large negative ones, which drive the draws to where no statement holds.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy
from scipy.special import logsumexp, softmax

from .. import thresholds
from ..arrays import Floats
from ..inference.target import Target
from .model import Model

MOST_TILT = 25.0
_LEAST_BLIND_TILT = -2.0  # a belief that every draw obeys even there cannot be made less likely
_MISS = 0.005
_NEGATIVE_TILT = 0.7
_TILT = 8.0
_WIDEST_RADIUS = 2.0  # of the trust region
_KEPT_SHARE = 0.3  # of the effective draws, when they are reweighted to the next tilts
_WORSE = 0.04  # the least rise of the largest miss that is taken for no chance
_ALIKE = 0.09  # rounds whose odds are further apart overlap too little to be pooled
_SETTLED = 0.03  # the largest change of the odds that a last step may make
_WANTED_ERROR = 0.013
_CHECK_ERROR = 0.015  # of the odds that are counted on the fresh draws
_FEWEST_POOLED = 4
_POOLED_DRAWS = 4_096
_MOST_ROUNDS = 24
# Iterations of chains. The first rounds only get the tilts roughly right.
_FIRST_ROUNDS = (8, 8, 8, 12)
_ROUND = 24
_LAG = 2  # iterations that still belong to the tilts before


class Calibration:
    """Steers the prior's sampler. `tilts` are by the index of each belief, and None until they are final."""

    def __init__(self, model: Model, first: Target, at_tilts: Callable[[dict[int, float]], Target]) -> None:
        """`first` is the prior at the model's first tilts, and `at_tilts` gives it at others."""
        self._at_tilts = at_tilts
        self._model = model
        self._clauses = [clause for clause in model.clauses if clause.odds]
        self._odds = np.array([clause.odds for clause in self._clauses])
        self._tilting = Tilting(self._odds, np.array([clause.first_tilt for clause in self._clauses]))
        self._target = first
        self._waiting: list[Floats] = []
        self._lengths = list(_FIRST_ROUNDS)
        # Chasing odds that cannot be had would only tear the prior apart.
        self.tilts: dict[int, float] | None = model.first_tilts if model.impossible else None

    @property
    def wanted_ess(self) -> float:
        return ess_for_odds(self._odds)

    def steer(self, positions: Floats) -> tuple[Target, bool]:
        """Takes one iteration of the prior's sampler.

        Args:
            positions: The chains' or the particles', (count, size).

        Returns:
            The density to go on with, and whether it is final.
        """
        if self.tilts is None and (drawn := self._round(positions)) is not None:
            self._tilting.add(*self._measured(drawn))
            tilts = {c.index: float(t) for c, t in zip(self._clauses, self._tilting.tilts, strict=True)}
            self._target = self._at_tilts(tilts)
            self.tilts = tilts if self._tilting.finished else None
        return self._target, self.tilts is not None

    def _round(self, positions: Floats) -> Floats | None:
        """Its draws as (iterations, chains, size), once it is complete. A population is a round by itself."""
        if self._model.low_dimensional:
            return positions[None]
        self._waiting.append(positions)
        if len(self._waiting) < (self._lengths or [_ROUND])[0]:
            return None
        drawn = np.stack(self._waiting[_LAG:])
        self._waiting = []
        self._lengths = self._lengths[1:]
        return drawn

    def _measured(self, drawn: Floats) -> tuple[Floats, Floats]:
        model = self._model
        functions = model.functions(np.concatenate(drawn))
        costs = [clause.tilted_part(functions, model.scene.smoothing) for clause in self._clauses]
        events = [model.gauges[clause.index].holds(functions) for clause in self._clauses]
        shape = *drawn.shape[:2], -1
        return np.column_stack(costs).reshape(shape), np.column_stack(events).reshape(shape)


class _Round(NamedTuple):
    tilts: Floats
    costs: Floats  # (draws, events)
    events: Floats  # (iterations, chains, events)

    @property
    def shares(self) -> Floats:
        return np.asarray(self.events.mean(axis=(0, 1)))


class Tilting:
    """The search itself, for any events with these `odds`. Sample at its `tilts` until it has `finished`."""

    def __init__(self, odds: Floats, first_tilts: Floats) -> None:
        self._odds = odds
        self._pooled: list[_Round] = []
        self._radius = _WIDEST_RADIUS
        self._certain = np.zeros(len(odds), dtype=bool)
        self._count = 0
        self.tilts = first_tilts
        self.finished = False

    def add(self, costs: Floats, events: Floats) -> None:
        """Takes a round of draws at the present tilts, and moves them.

        Args:
            costs: T, as (iterations, chains, events).
            events: Whether each holds, in the same shape.
        """
        self._count += 1
        self._pool(
            _Round(self.tilts, np.nan_to_num(np.concatenate(costs, dtype=float)), events.astype(float))
        )
        start = self._pooled[-1].tilts
        pooled = np.concatenate([each.events for each in self._pooled])
        self.tilts, change, weights_ess = self._solved(start, np.concatenate(pooled))
        size = weights_ess * _relative_ess(pooled)

        # Where every draw agrees, reweighting says nothing, and the tilt simply strides on.
        miss = self._odds - pooled.mean(axis=(0, 1))
        blind = (np.ptp(pooled, axis=(0, 1)) == 0) & (np.abs(miss) > _WANTED_ERROR)
        self._certain |= blind & (miss < 0) & (start <= _LEAST_BLIND_TILT)
        self.tilts[self._certain] = 0
        blind &= ~self._certain
        sureness = np.minimum(1, np.abs(miss) * len(np.concatenate(pooled)) / 16)
        strides = (
            np.where(miss > 0, 1, -0.5) * (0.5 + np.abs(start)) * sureness * self._radius / _WIDEST_RADIUS
        )

        stuck = np.any((start >= MOST_TILT) & (miss > _SETTLED))
        precise = np.all(self._odds * (1 - self._odds) < _WANTED_ERROR**2 * size)
        settled = len(self._pooled) >= _FEWEST_POOLED and precise and change < _SETTLED and not blind.any()
        self.finished = bool(stuck or settled or self._count >= _MOST_ROUNDS)
        if not self.finished:
            self.tilts = np.where(blind, np.minimum(start + strides, MOST_TILT), self.tilts)

    def _pool(self, fresh: _Round) -> None:
        """A step that has made things worse is taken back, and the trust region shrinks."""
        noise = np.sqrt(2 / (len(fresh.costs) * _relative_ess(fresh.events).min()))  # two standard errors
        if self._pooled:
            last = self._pooled[-1]
            before, after = (np.abs(each.shares - self._odds).max() for each in (last, fresh))
            if after > before + max(_WORSE, noise):
                self._radius = float(np.abs(fresh.tilts - last.tilts).max()) / 3 + 1e-3
                return
        self._radius = min(1.5 * self._radius, _WIDEST_RADIUS)
        alike = [
            each for each in self._pooled if np.abs(each.shares - fresh.shares).max() < max(_ALIKE, 2 * noise)
        ]
        self._pooled = [*alike, fresh][-max(_FEWEST_POOLED, _POOLED_DRAWS // len(fresh.costs)) :]

    def _solved(self, start: Floats, events: Floats) -> tuple[Floats, float, float]:
        """The best tilts in the trust region, how far they move any odds, and their weights' ESS."""
        costs = np.concatenate([each.costs for each in self._pooled])
        base = _log_mixture(costs, self._pooled)

        def weights(tilts: Floats) -> Floats:
            return np.asarray(softmax(-costs @ tilts - base))

        radius = self._radius
        while True:
            tilts = best_tilts(-base, costs, events, self._odds, start, radius)
            size = 1 / np.sum(weights(tilts) ** 2)
            if size > _KEPT_SHARE / np.sum(weights(start) ** 2):
                return tilts, float(np.abs((weights(tilts) - weights(start)) @ events).max()), float(size)
            radius /= 2


def best_tilts(
    log_weights: Floats, costs: Floats, events: Floats, odds: Floats, start: Floats, radius: float
) -> Floats:
    """The η that minimises the sum above on weighted draws.

    Args:
        log_weights: Each draw's at η = 0, (draws,).
        costs: T, as (draws, events).
        events: Whether each holds, in the same shape.
        odds: The stated ones, (events,).
        start: The middle of the trust region.
        radius: Its half width.
    """

    def residuals(tilts: Floats) -> Floats:
        misses = softmax(log_weights - costs @ tilts) @ events - odds
        return np.concatenate([misses / _MISS, np.minimum(tilts, 0) / _NEGATIVE_TILT, tilts / _TILT])

    bounds = np.maximum(start - radius, -MOST_TILT), np.minimum(start + radius, MOST_TILT)
    return np.asarray(scipy.optimize.least_squares(residuals, start, bounds=bounds, max_nfev=20).x)


def ess_for_odds(odds: Floats) -> float:
    """The effective draws that it takes to check them. Even odds take the most."""
    return float(np.max(odds * (1 - odds) / _CHECK_ERROR**2, initial=thresholds.ESS))


def _relative_ess(events: Floats) -> Floats:
    """What a draw is worth beside an independent one, from how often chains keep their answer."""
    variances = events.var(axis=(0, 1))
    if len(events) == 1:
        return np.ones(events.shape[2])
    switching = np.mean(events[1:] != events[:-1], axis=(0, 1)) / np.maximum(2 * variances, 1e-9)
    return np.where(variances > 0, np.clip(switching / (2 - np.minimum(switching, 1)), 0.02, 1), 1)


def _log_mixture(costs: Floats, rounds: list[_Round]) -> Floats:
    """For each draw, the log density of the mixture of the rounds, up to the untilted density."""
    logs = -costs @ np.array([each.tilts for each in rounds]).T
    log_counts = np.log([len(each.costs) for each in rounds])
    normalisers = np.zeros(len(rounds))
    for _ in range(60):
        mixture = logsumexp(logs + log_counts - normalisers, axis=1)
        normalisers = logsumexp(logs - mixture[:, None], axis=0)
    return np.asarray(mixture)
