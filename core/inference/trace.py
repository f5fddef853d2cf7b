"""What chains leave behind: every probe value, and a bounded number of positions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Mask
from .diagnostics import Diagnostics, diagnose

# Observing this many iterations together costs about as much as observing one.
_BATCH = 8


class Move(NamedTuple):
    """One iteration."""

    positions: Floats  # (chains, size)
    acceptance: Floats  # (chains,)
    divergent: Mask  # (chains,)


class History(NamedTuple):
    """One entry for each iteration."""

    values: list[Floats]  # (chains, probes)
    acceptance: list[Floats]  # (chains,)
    divergent: list[Mask]  # (chains,)


def thinned(iterations: list[Floats], length: int) -> Floats:
    """Of entries (chains, …), up to `length` evenly spaced ones, as (chains, length, …)."""
    kept = np.linspace(0, len(iterations) - 1, min(len(iterations), length)).astype(int)
    return np.stack([iterations[index] for index in kept], axis=1)


class Trace:
    def __init__(self, keep: int, observe: Callable[[Floats], Floats]) -> None:
        """`keep` is how many positions of each chain are wanted at the end."""
        self._keep = keep
        self._observe = observe
        self._unobserved: list[Move] = []
        self._stride = 1
        self._positions: list[Floats] = []
        self._history = History([], [], [])

    def __len__(self) -> int:
        return len(self._history.values) + len(self._unobserved)

    def add(self, move: Move) -> None:
        """Records an iteration. Positions are thinned by half whenever they reach twice `keep`."""
        if len(self) % self._stride == 0:
            self._positions.append(move.positions)
        if len(self._positions) > 2 * self._keep:
            self._positions = self._positions[::2]
            self._stride *= 2
        self._unobserved.append(move)
        if len(self._unobserved) == _BATCH:
            self._catch_up()

    def positions(self) -> list[Floats]:
        """Evenly spaced iterations, each (chains, size): all so far, or between `keep` and twice as many."""
        return list(self._positions)

    def history(self) -> History:
        """A copy that later iterations leave alone. It may lack the last few, until they are diagnosed."""
        values, acceptance, divergent = self._history
        return History(list(values), list(acceptance), list(divergent))

    def diagnose(self) -> Diagnostics:
        """R-hat, ESS and divergences over all iterations so far."""
        self._catch_up()
        values, acceptance, divergent = self._history
        return diagnose(np.stack(values, axis=1), float(np.mean(acceptance)), float(np.mean(divergent)))

    def _catch_up(self) -> None:
        if not (moves := self._unobserved):
            return
        values = self._observe(np.concatenate([move.positions for move in moves]))
        self._history.values.extend(np.split(values, len(moves)))
        self._history.acceptance.extend(move.acceptance for move in moves)
        self._history.divergent.extend(move.divergent for move in moves)
        self._unobserved = []
