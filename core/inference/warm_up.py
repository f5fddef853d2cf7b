"""From draws of the prior to chains that are ready to sample: annealing, walls, shortcuts, step size."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Protocol, TypeAlias

import numpy as np

from .. import limits
from ..arrays import Floats
from .chains import Chains
from .kernel import Moving
from .sieve import Sieve
from .target import Target

Steer: TypeAlias = Callable[[Floats], tuple[Target, bool]]

_ANNEAL_ITERATIONS = 20
_PREVIEW_ITERATIONS = 6
_SHORT_STEPS = 12
_FIRST_STEP_SIZE = 0.05
_WHITENINGS = 3
_BEST_STEP_SIZE = 0.2  # that whitened chains reach, about
_SETTLE_ITERATIONS = 8
_TUNE_ITERATIONS = 30
_MOST_TUNING_STEPS = 256
# A unit Gaussian forgets its start after π/2. Jitter stops trajectories from resonating.
_TRAJECTORY = 1.7
_JITTER = 0.3
# Now and then a much smaller step, which passes where the usual one is always rejected.
_SMALL_STEP_SHARE = 0.06
_SMALL_STEP = 0.35
# Where chains can jump, a trajectory has only to explore the neighbourhood.
_SCOUTED_STEPS = 32
_SCOUTED_STEP_SIZE = 0.3
_MOST_REFUSED = 0.1
_STIFFER_STEP = 0.6
_PATIENCE = 1.4
_STRETCH_STEPS = 192  # beyond these, the work between two calls no longer counts


class Shortcuts(Protocol):
    """Quicker ways to sample a target. Each gives one with the same true density, or None."""

    def whitened(self, target: Target, positions: Floats) -> Target | None:
        """In coordinates that suit chains at these positions."""

    def whitening_cost(self, target: Target) -> float:
        """How many times dearer a gradient is in those."""

    def refined(self, target: Target) -> Target | None:
        """With less for its correction to do."""


class WarmUp:
    def __init__(
        self,
        chains: Chains,
        sieve: Sieve,
        rng: np.random.Generator,
        leapfrog_steps: int | None,
        scouted: bool,
        shortcuts: Shortcuts | None,
    ) -> None:
        self._chains = chains
        self._sieve = sieve
        self._rng = rng
        self._fixed_steps = leapfrog_steps
        self._most_steps = _SCOUTED_STEPS if scouted else limits.LEAPFROG_STEPS
        self._shortcuts = shortcuts
        self.step_size = _SCOUTED_STEP_SIZE if scouted else _FIRST_STEP_SIZE

    @property
    def leapfrog_steps(self) -> int:
        return self._fixed_steps or int(np.clip(np.ceil(_TRAJECTORY / self.step_size), 4, self._most_steps))

    def anneal(self) -> Iterator[None]:
        """Short trajectories while the density hardens."""
        yield from self._short_moves([*np.linspace(1, 0, _ANNEAL_ITERATIONS), *[0.0] * _PREVIEW_ITERATIONS])

    def soften(self) -> Iterator[None]:
        """Finds the widest walls that pay."""
        sieve = self._sieve
        if self._fixed_steps is None:
            sieve.soften()
        hard_step_size = self.step_size
        while sieve.softness:
            self.step_size = 2 * hard_step_size
            yield from self._short_moves([sieve.softness] * _SETTLE_ITERATIONS)
            if not sieve.is_too_soft():
                return
            sieve.stiffen()
        self.step_size = hard_step_size

    def stiffens(self) -> bool:
        """Takes narrower walls, where these no longer pay. The step size then has to be tuned again."""
        if too_soft := self._sieve.is_too_soft(_PATIENCE):
            self._sieve.stiffen()
            self.step_size *= _STIFFER_STEP
        return too_soft

    def take_shortcuts(self) -> Iterator[None]:
        """Each whitening brings the chains closer to where the next is made. The last stays if it pays."""
        chains = self._chains
        if (shortcuts := self._shortcuts) is None:
            return
        plain = chains.target
        plain_step_size = self.step_size
        break_even = shortcuts.whitening_cost(plain) * plain_step_size
        if break_even > _BEST_STEP_SIZE:
            return
        for _ in range(_WHITENINGS):
            whitened = shortcuts.whitened(plain, chains.positions)
            if whitened is None:
                break
            chains.place(whitened)
            self.step_size = max(self.step_size, _FIRST_STEP_SIZE)
            yield from self._short_moves([self._sieve.softness] * _SETTLE_ITERATIONS)
        if self.step_size < break_even:
            chains.place(plain)
            self.step_size = plain_step_size

    def refine(self) -> bool:
        """Takes a finer approximation, where the true density turns down too many moves."""
        chains = self._chains
        if self._shortcuts is None or chains.refused <= _MOST_REFUSED:
            return False
        finer = self._shortcuts.refined(chains.target)
        chains.place(finer or chains.target)
        return finer is not None

    def tune(self, acceptance: float, steer: Steer | None) -> Iterator[None]:
        """Robbins–Monro on one shared step size, with the trajectories that sampling will use."""
        chains = self._chains
        sieve = self._sieve
        sieve.clear()
        visited = []
        ceiling = np.inf
        caution = np.ones(len(chains))
        for iteration in count():
            if iteration >= _TUNE_ITERATIONS and steer is None:
                break
            steps = self._fixed_steps or min(
                self.leapfrog_steps, limits.LEAPFROG_STEPS if steer else _MOST_TUNING_STEPS
            )
            step = yield from self._full_moves(1, steps, np.minimum(caution * 2, 1))
            # A chain that is stuck at a stiff spot takes smaller steps until it is out.
            caution = np.where(step.acceptance[0] < 0.02, caution / 2, np.minimum(caution * 1.4, 1))
            while steer is not None and (passed := sieve.take()):
                target, final = steer(passed.positions)
                steer = None if final else steer
                if target is not chains.target:
                    chains.place(target)
                    sieve.clear()
            if self.stiffens():
                yield from self.tune(acceptance, steer)
                return
            if iteration % 5 == 4:
                self.refine()
            if _TUNE_ITERATIONS // 3 <= iteration < _TUNE_ITERATIONS and step.divergent.any():
                ceiling = min(ceiling, 0.85 * self.step_size)
            miss = float(step.acceptance.mean()) - acceptance
            self.step_size = min(1.0, self.step_size * np.exp(1.5 * miss / np.sqrt(1 + iteration / 3)))
            visited.append(self.step_size)
            yield
        sieve.clear()
        # Acceptance can look fine right up to the step size at which the integrator turns unstable.
        self.step_size = float(min(ceiling, np.exp(np.mean(np.log(visited[len(visited) // 2 :])))))

    def stretch(self, steps: int) -> Moving:
        """Some iterations with the step size that was found."""
        iterations = int(np.clip(_STRETCH_STEPS // steps, 1, self._chains.longest_stretch))
        return self._full_moves(iterations, steps, 1.0)

    def _full_moves(self, iterations: int, steps: int, caution: Floats | float) -> Moving:
        """Around the step size found so far. What passes the sieve has the true density."""
        jitter = self._rng.uniform(1 - _JITTER, 1 + _JITTER, (iterations, len(self._chains)))
        jitter *= np.where(self._rng.random(jitter.shape) < _SMALL_STEP_SHARE, _SMALL_STEP, 1)
        step_sizes = self.step_size * jitter * caution
        stretch = yield from self._chains.exact_move(step_sizes, steps, self._sieve.softness)
        yield from self._sieve.sift(stretch)
        return stretch

    def _short_moves(self, softnesses: list[float]) -> Iterator[None]:
        """Each chain finds a step size of its own."""
        step_sizes = np.full((1, len(self._chains)), self.step_size)
        for softness in softnesses:
            step = yield from self._chains.rough_move(step_sizes, self._fixed_steps or _SHORT_STEPS, softness)
            yield from self._sieve.sift(step)
            self._sieve.clear()
            step_sizes *= np.where(step.acceptance < 0.01, 0.4, np.exp(0.8 * (step.acceptance - 0.7)))
            yield
        self.step_size = float(np.median(step_sizes))
