"""From draws of the prior to chains that are ready to sample: burn-in, relaxation, shortcuts, step size."""

import math
from collections.abc import Callable, Iterator
from itertools import count
from typing import Protocol, TypeAlias

import numpy as np

from .. import limits
from ..arrays import Floats
from .chains import Chains, RejectionCorrection
from .hmc import DualAveraging, Moving
from .target import Target

# Sees positions (count, size), and gives the target to go on with and whether that is final.
Steer: TypeAlias = Callable[[Floats], tuple[Target, bool]]

_BURN_IN_ITERATIONS = 26
_TRIAL_ITERATIONS = 8
_SHORT_STEPS = 12
_SHORT_ACCEPTANCE = 0.7
_MOST_TUNING_STEPS = 256
_FIRST_STEP_SIZE = 0.05
_WHITENINGS = 3
_BEST_STEP_SIZE = 0.2  # that whitened chains reach, about
# A unit Gaussian forgets its start after π/2. Jitter stops trajectories from resonating.
_TRAJECTORY = 1.7
_JITTER = 0.3
# Where chains can jump, a trajectory has only to explore the neighbourhood.
_SCOUTED_STEPS = 32
_SCOUTED_STEP_SIZE = 0.3
_DRIFTED = 0.3  # of the step size, which tuning alone cuts to about half
_TIGHTER_STEP = 0.6
_TIGHTER_MARGIN = 1.4
_STEPS_AT_ONCE = 192  # beyond these, the work between two calls no longer counts


class Shortcuts(Protocol):
    """Quicker ways to sample a target. Each gives one with the same true density, or None."""

    def whitened(self, target: Target, positions: Floats) -> Target | None:
        """In coordinates that suit chains at these positions."""

    def whitening_cost(self, target: Target) -> float:
        """How many times dearer a gradient is in those."""


class WarmUp:
    """Run `burn_in`, `relax` and `adapt` in that order, and then `sample`."""

    tuning_iterations = 30
    trajectory = _TRAJECTORY
    first_step_size = _FIRST_STEP_SIZE
    longest_step = 1.0

    def __init__(
        self,
        chains: Chains,
        rejection: RejectionCorrection,
        rng: np.random.Generator,
        leapfrog_steps: int | None,
        scouted: bool,
        shortcuts: Shortcuts | None,
    ) -> None:
        self._chains = chains
        self._rejection = rejection
        self._rng = rng
        self._stated_steps = leapfrog_steps
        self._most_steps = _SCOUTED_STEPS if scouted else limits.LEAPFROG_STEPS
        self._shortcuts = shortcuts
        self.step_size = _SCOUTED_STEP_SIZE if scouted else self.first_step_size

    @property
    def leapfrog_steps(self) -> int:
        return self._stated_steps or min(
            max(math.ceil(self.trajectory / self.step_size), 4), self._most_steps
        )

    @property
    def is_at_limit(self) -> bool:
        """Whether trajectories have the most steps there are. More warm-up would then only cost time."""
        return self.leapfrog_steps == limits.LEAPFROG_STEPS

    def burn_in(self) -> Iterator[None]:
        """Short trajectories to the typical set."""
        return self._short_moves(_BURN_IN_ITERATIONS)

    def relax(self) -> Iterator[None]:
        """Choose the penalty's relaxation by its acceptance rate."""
        rejection = self._rejection
        rejection.relax()
        unrelaxed = self.step_size
        while rejection.relaxation:
            self.step_size = 2 * unrelaxed
            yield from self._short_moves(_TRIAL_ITERATIONS)
            if not rejection.is_too_relaxed():
                return
            rejection.tighten()
        self.step_size = unrelaxed

    def adapt(self, acceptance: float, steer: Steer | None = None) -> Iterator[None]:
        """The coordinates and the step size. Once more if the chains drift to stiffer parts meanwhile."""
        yield from self._whiten()
        before = self.step_size
        yield from self._tune(acceptance, steer)
        if self.step_size < _DRIFTED * before and not self.is_at_limit:
            yield from self._whiten()
            yield from self._tune(acceptance, None)

    def sample(self, steps: int) -> Moving:
        """Some iterations with the step size that was found. Their draws wait in the rejection correction."""
        iterations = int(np.clip(_STEPS_AT_ONCE // steps, 1, self._chains.most_iterations))
        return self._moves(iterations, steps, 1.0)

    def lengthen(self, jump: float) -> None:
        """Sees the slowest quantity's squared jump in sampling's first iterations. 2 is independence."""

    def tightens(self) -> bool:
        """Takes narrower walls, where these no longer pay. The step size then has to be tuned again."""
        if too_relaxed := self._rejection.is_too_relaxed(_TIGHTER_MARGIN):
            self._rejection.tighten()
            self.step_size *= _TIGHTER_STEP
        return too_relaxed

    def _whiten(self) -> Iterator[None]:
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
            before = chains.positions
            chains.place(whitened)
            self.step_size = max(self.step_size, _FIRST_STEP_SIZE)
            yield from self._short_moves(_TRIAL_ITERATIONS)
            # Single precision cannot factor so stiff a stand-in, and a chain would never return from NaN.
            if not np.isfinite(chains.positions).all():
                chains.place(plain, before)
                self.step_size = plain_step_size
                return
        if self.step_size < break_even:
            chains.place(plain)
            self.step_size = plain_step_size

    @property
    def _short_steps(self) -> int:
        return _SHORT_STEPS

    def _place(self, target: Target) -> None:
        self._chains.place(target)

    def _note(self, positions: Floats) -> None:
        """Sees all that the chains visit, as (iterations, chains, size)."""

    def _tune(self, acceptance: float, steer: Steer | None) -> Iterator[None]:
        """Dual averaging of one step size for all chains, with the trajectories that sampling will use."""
        chains = self._chains
        rejection = self._rejection
        rejection.clear()
        adaptation = DualAveraging(self.step_size, acceptance, longest=self.longest_step)
        ceiling = np.inf
        caution = np.ones(len(chains))
        for iteration in count():
            if iteration >= self.tuning_iterations and steer is None:
                break
            most = limits.LEAPFROG_STEPS if steer or self._stated_steps else _MOST_TUNING_STEPS
            moved = yield from self._moves(1, min(self.leapfrog_steps, most), np.minimum(caution * 2, 1))
            # A chain that is stuck at a stiff spot takes smaller steps until it is out.
            caution = np.where(moved.acceptance[0] < 0.02, caution / 2, np.minimum(caution * 1.4, 1))
            while steer is not None and (draw := rejection.take()):
                target, final = steer(draw.positions)
                steer = None if final else steer
                if target is not chains.target:
                    self._place(target)
                    rejection.clear()
            if self.tightens():
                yield from self._tune(acceptance, steer)
                return
            if self.tuning_iterations // 3 <= iteration < self.tuning_iterations and moved.divergent.any():
                ceiling = min(ceiling, 0.85 * self.step_size)
            adaptation.update(moved.acceptance.mean())
            self.step_size = adaptation.step_sizes.item()
            yield
        rejection.clear()
        # Acceptance can look fine right up to the step size at which the integrator turns unstable.
        self.step_size = min(ceiling, adaptation.averaged.item())

    def _moves(self, iterations: int, steps: int, caution: Floats | float) -> Moving:
        jitter = self._rng.uniform(1 - _JITTER, 1 + _JITTER, (iterations, len(self._chains)))
        step_sizes = self.step_size * jitter * caution
        moved = yield from self._chains.advance(step_sizes, steps, self._rejection.relaxation)
        self._note(moved.positions)
        yield from self._rejection.add(moved)
        return moved

    def _short_moves(self, iterations: int) -> Iterator[None]:
        """Each chain adapts a step size of its own, as some start at far stiffer spots than others."""
        chains = self._chains
        rejection = self._rejection
        adaptation = DualAveraging(self.step_size, _SHORT_ACCEPTANCE, len(chains), self.longest_step)
        steps = self._stated_steps or self._short_steps
        for _ in range(iterations):
            moved = yield from chains.advance_on_surrogate(
                adaptation.step_sizes[None], steps, rejection.relaxation
            )
            self._note(moved.positions)
            yield from rejection.add(moved)
            rejection.clear()
            adaptation.update(moved.acceptance[0])
            yield
        self.step_size = float(np.median(adaptation.step_sizes))
