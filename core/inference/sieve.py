"""Chains that move between softer walls, and a sieve that makes their draws those of the true density.

A firm belief is a steep wall, which forces short steps on chains that mostly stay well inside it. Made wider,
it costs no more anywhere. So a position is kept with the chance exp(−excess), where the excess is what
the true walls cost more, and by the rule of rejection sampling those that are kept have the true density.
"""

from collections import deque
from collections.abc import Generator, Iterator

import numpy as np

from ..arrays import Floats, Mask
from .batches import BATCH, most_at_once
from .chains import Chains
from .kernel import Iterations
from .trace import Move

_WIDENINGS = (8, 4, 2)
# Steps grow about as widening^0.7. It pays while the share that is kept stays above widening^−0.4.
_BREAK_EVEN = -0.4
_FEWEST_JUDGED = 6
_MOST_JUDGED = 40  # moves; a chain that has had nothing kept for so many is lost
_ROUNDING = 1e-3  # nats


class Sieve:
    """Until `soften` is called, it keeps everything."""

    def __init__(self, chains: Chains, rng: np.random.Generator) -> None:
        self._chains = chains
        self._rng = rng
        self._widenings: list[int] = []  # the present one, and those to fall back on
        self._kept = chains.positions
        self._chances: deque[float] = deque(maxlen=_MOST_JUDGED)  # each iteration's mean
        self._droughts = np.zeros(len(chains), dtype=int)
        self._waiting: list[deque[tuple[Floats, float, bool]]] = [deque() for _ in range(len(chains))]
        self._diverged = np.zeros(len(chains), dtype=bool)
        self._invalid = False

    @property
    def softness(self) -> float:
        """For the chains to move at."""
        if not self._widenings or (walls := self._chains.target.walls) is None:
            return 0.0
        return float(np.log(self._widenings[0]) / np.log(walls.widest))

    @property
    def kept(self) -> Floats:
        """Each chain's latest position that passed."""
        return self._kept if self._widenings else self._chains.positions

    def soften(self) -> None:
        """Takes the widest walls, if the target has any."""
        walls = self._chains.target.walls
        self._kept = self._chains.positions
        self._widenings = [each for each in _WIDENINGS if walls and each <= walls.widest]

    def is_too_soft(self, patience: float = 1.0) -> bool:
        """Whether narrower walls would be quicker, by more than this factor."""
        if not self._widenings:
            return False
        if self._invalid or self._droughts.max() >= _MOST_JUDGED:
            return True
        judged = len(self._chances) >= _FEWEST_JUDGED
        return judged and bool(patience * np.mean(self._chances) < self._widenings[0] ** _BREAK_EVEN)

    def stiffen(self) -> None:
        """Takes the next walls, and at last the true ones. Chains go back to where they last passed."""
        self._chains.place(self._chains.target, self._kept)
        self._widenings = self._widenings[1:]
        self._chances.clear()
        self._droughts[:] = 0

    def sift(self, stretch: Iterations) -> Iterator[None]:
        """Lines up what passes for `take`. No divergence is lost: it goes with the chain's next draw."""
        all_passed = (yield from self._passing(stretch)) if self.softness else stretch.counted
        for positions, acceptance, divergent, counted, passed in zip(*stretch, all_passed, strict=True):
            self._kept = np.where(passed[:, None], positions, self._kept)
            self._droughts = np.where(passed, 0, self._droughts + counted)
            self._diverged |= divergent & counted
            for chain in np.flatnonzero(passed):
                self._waiting[chain].append(
                    (positions[chain].copy(), acceptance[chain], self._diverged[chain])
                )
            self._diverged[passed] = False

    def _passing(self, stretch: Iterations) -> Generator[None, None, Mask]:
        walls = self._chains.target.walls
        assert walls is not None
        counted = stretch.counted
        positions = stretch.positions[counted]
        at_once = BATCH * most_at_once(positions.shape[1])
        excess = np.zeros(len(positions))
        for first in range(0, len(positions), at_once):
            if first:
                yield
            excess[first : first + at_once] = walls.excess(positions[first : first + at_once], self.softness)
        # As with a negative tilt. Rejection cannot add what the soft density lacks.
        self._invalid |= bool((excess < -_ROUNDING).any())
        chances = np.zeros(counted.shape)
        chances[counted] = np.exp(-np.nan_to_num(excess, nan=np.inf).clip(0)) * (not self._invalid)
        self._chances.extend(
            row[some].mean() for row, some in zip(chances, counted, strict=True) if some.any()
        )
        return self._rng.random(chances.shape) < chances

    def take(self) -> Move | None:
        """The next draw of every chain, once each has one."""
        if not all(self._waiting):
            return None
        return Move(*map(np.array, zip(*(queue.popleft() for queue in self._waiting), strict=True)))

    def clear(self) -> None:
        """Drops what is waiting."""
        self._diverged[:] = False
        for queue in self._waiting:
            queue.clear()
