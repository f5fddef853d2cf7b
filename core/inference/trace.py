"""What chains leave behind: every probe value, and a bounded number of positions."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Mask
from .diagnostics import Diagnostics, diagnose
from .kernel import Move


class History(NamedTuple):
    """One entry for each iteration."""

    values: list[Floats]  # (chains, probes)
    acceptance: list[Floats]  # (chains,)
    divergent: list[Mask]  # (chains,)


class Trace:
    def __init__(self, keep: int) -> None:
        """`keep` is how many positions of each chain are wanted at the end."""
        self._keep = keep
        self._stride = 1
        self._positions: list[Floats] = []
        self._history = History([], [], [])

    def __len__(self) -> int:
        return len(self._history.values)

    def add(self, move: Move, values: Floats) -> None:
        if len(self) % self._stride == 0:
            self._positions.append(move.positions)
        if len(self._positions) > 2 * self._keep:
            self._positions, self._stride = self._positions[::2], 2 * self._stride
        self._history.values.append(values)
        self._history.acceptance.append(move.acceptance)
        self._history.divergent.append(move.divergent)

    def positions(self) -> list[Floats]:
        """Evenly spaced iterations, each (chains, size): all so far, or between `keep` and twice as many."""
        return list(self._positions)

    def history(self) -> History:
        """A copy that later iterations leave alone."""
        values, acceptance, divergent = self._history
        return History(list(values), list(acceptance), list(divergent))

    def diagnose(self) -> Diagnostics:
        values, acceptance, divergent = self._history
        return diagnose(np.stack(values, axis=1), float(np.mean(acceptance)), float(np.mean(divergent)))
