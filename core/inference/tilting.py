"""Find the tilts η at which a density exp(−Σ η_k T_k) gives some events their stated probabilities.

The chains run in rounds. After each, the draws so far are reweighted to other tilts (as in MBAR), and
Newton's method moves all tilts together, no further than those weights can be trusted.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import logsumexp, softmax

from ..arrays import Floats

MOST_TILT = 25.0
_WANTED_ERROR = 0.013
_FIRST_ROUNDS = (8, 8, 8, 12)  # iterations; these only get the tilts roughly right, and are not pooled
_ROUND = 24
_MOST_ROUNDS = 24


def first_tilts(odds: Floats) -> Floats:
    """About right for an interval that the prior knows nothing of."""
    return np.asarray(-0.85 * np.log2(1 - odds))


class Tilting:
    """`measure` maps positions to each draw's T and whether each event holds, both (draws, events)."""

    def __init__(self, odds: Floats, measure: Callable[[Floats], tuple[Floats, Floats]]) -> None:
        self._odds = odds
        self._measure = measure
        self._waiting: list[Floats] = []
        self._rounds: list[
            tuple[Floats, Floats, Floats]
        ] = []  # tilts; T and events, each (iterations, chains, events)
        self._count = 0
        self.tilts = first_tilts(odds)
        self.finished = False

    def add(self, positions: Floats) -> bool:
        """One iteration of every chain. Gives whether the tilts have changed."""
        self._waiting.append(positions)
        early = self._count < len(_FIRST_ROUNDS)
        if len(self._waiting) < (_FIRST_ROUNDS[self._count] if early else _ROUND):
            return False
        drawn = np.stack(self._waiting[2:])  # the first still belong to the tilts before
        measured = (part.reshape(*drawn.shape[:2], -1) for part in self._measure(np.concatenate(drawn)))
        self._rounds.append((self.tilts, *measured))  # type: ignore[arg-type]
        self._waiting = []
        self._count = self._count + 1
        self._update(early)
        return True

    def _update(self, early: bool) -> None:
        used = np.array([tilts for tilts, _, _ in self._rounds])
        costs, events = (
            np.concatenate([r[i].reshape(-1, len(self._odds)) for r in self._rounds]) for i in (1, 2)
        )
        base = log_mixture(costs, used)
        before = self.tilts
        self.tilts, weights = self._solve(costs, events.astype(float), base)
        achieved = weights @ events
        size = self._independence() / np.sum(weights**2)
        precise = np.sqrt(self._odds * (1 - self._odds) / size) < _WANTED_ERROR
        stuck = (np.abs(self.tilts) >= MOST_TILT) & (np.abs(before) >= MOST_TILT)
        met = (np.abs(achieved - self._odds) < 0.005) & precise
        self.finished = not early and (bool(met.all()) or bool(stuck.any()) or self._count >= _MOST_ROUNDS)
        if early:
            self._rounds.clear()

    def _solve(self, costs: Floats, events: Floats, base: Floats) -> tuple[Floats, Floats]:
        def weights_at(tilts: Floats) -> Floats:
            return np.asarray(softmax(-costs @ tilts - base))

        tilts = self.tilts
        least = 0.3 / np.sum(weights_at(self.tilts) ** 2)
        for _ in range(40):
            weights = weights_at(tilts)
            miss = self._odds - weights @ events
            slopes = -(events - weights @ events).T @ ((costs - weights @ costs) * weights[:, None])
            step = np.clip(np.linalg.lstsq(slopes + 2e-3 * np.eye(len(tilts)), miss)[0] / 2, -0.5, 0.5)
            # Where every draw agrees, reweighting says nothing, and the tilt simply strides on.
            unanimous = np.ptp(events, axis=0) == 0
            proposed = np.clip(tilts + np.where(unanimous, 0, step), -MOST_TILT, MOST_TILT)
            if 1 / np.sum(weights_at(proposed) ** 2) < least:
                break
            tilts = proposed
        stride = np.where(
            unanimous, np.sign(miss) * (0.5 + np.abs(tilts)) * np.minimum(1, 3 * np.abs(miss)), 0
        )
        return np.clip(tilts + stride, -MOST_TILT, MOST_TILT), weights_at(tilts)

    def _independence(self) -> Floats:
        """What a draw is worth beside an independent one, from how often chains keep their answer."""
        events = np.concatenate([each for _, _, each in self._rounds]).astype(float)
        switching = np.mean(events[1:] != events[:-1], axis=(0, 1)) / np.maximum(
            2 * events.var(axis=(0, 1)), 1e-9
        )
        return np.asarray(np.clip(switching / (2 - np.minimum(switching, 1)), 0.02, 1))


def log_mixture(costs: Floats, used: Floats) -> Floats:
    """For each draw, the log density of the equal mixture of the rounds, up to the untilted density."""
    logs = -costs @ used.T
    normalisers = np.zeros(len(used))
    for _ in range(60):
        mixture = logsumexp(logs - normalisers, axis=1)
        normalisers = logsumexp(logs - mixture[:, None], axis=0)
    return np.asarray(mixture)
