"""Warm-up for a target that can adapt its coordinates to its own draws, in windows as Stan's is.

Such a target starts near its typical set and is nearly round, so a few dozen iterations are enough.
"""

import math
from collections import deque
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ..arrays import Floats
from .hmc import Moving
from .target import Target
from .warm_up import WarmUp

_FIRST_WINDOW = 6
_WINDOWS = (8, 8, 12)
_SLOW_JUMP = 0.8
_WANTED_JUMP = 4.0  # at the longest trajectory, were it still growing as the square
_MOST_LENGTHENING = 5.0
_MOST_LATE_WINDOWS = 5
_LIGHTEST = 1 / 20  # a smaller mass shows that the draws have outgrown the coordinates
_FEWEST_STEPS = 6
_MOST_STEPS = 48
_REMEMBERED = 20  # iterations


class WindowedWarmUp(WarmUp):
    tuning_iterations = 14
    trajectory = 1.55
    first_step_size = 0.15
    # Longer steps are accepted as often, but diverge now and then in the tails of a hierarchy.
    longest_step = 0.27

    def burn_in(self) -> Iterator[None]:
        yield from self._short_moves(_FIRST_WINDOW)
        for _ in range(_FIRST_WINDOW // 2):
            self._visited.popleft()

    def relax(self) -> Iterator[None]:
        """The softest walls that keep enough of the draws, and the coordinates that suit those."""
        self._rejection.relax()
        windows = list(_WINDOWS if self._chains.target.walls else _WINDOWS[-1:])
        while windows:
            self._place(self._chains.target)
            yield from self._short_moves(windows[0])
            if self._rejection.is_too_relaxed():
                self._rejection.tighten()
            else:
                del windows[0]

    def lengthen(self, jump: float) -> None:
        """Between walls a chain diffuses, and gets further in one long trajectory than in several short."""
        if jump < _SLOW_JUMP:
            self.trajectory = WindowedWarmUp.trajectory * min(
                (_WANTED_JUMP / max(jump, 0.01)) ** 0.5, _MOST_LENGTHENING
            )

    def sample(self, steps: int) -> Moving:
        """Long trajectories are of every length, as most coordinates would come full circle in some."""
        if self._stated_steps is None:
            usual = math.ceil(steps * WindowedWarmUp.trajectory / self.trajectory)
            steps = int(self._rng.integers(min(usual, steps), steps + 1))
        return super().sample(steps)

    def _whiten(self) -> Iterator[None]:
        """Chains that had far to go, as where rows and beliefs disagree, get more windows to settle in."""
        self._place(self._chains.target)
        for _ in range(_MOST_LATE_WINDOWS):
            if np.min(self._chains.target.mass) > _LIGHTEST:
                break
            yield from self._short_moves(_REMEMBERED)
            self._place(self._chains.target)
        yield

    @property
    def _short_steps(self) -> int:
        return min(max(self.leapfrog_steps, _FEWEST_STEPS), _MOST_STEPS)

    def _place(self, target: Target) -> None:
        assert target.adapt is not None
        self._chains.place(target.adapt(np.concatenate(self._visited), self._rejection.relaxation))

    def _note(self, positions: Floats) -> None:
        self._visited.extend(positions)

    @cached_property
    def _visited(self) -> deque[Floats]:
        return deque(maxlen=_REMEMBERED)
