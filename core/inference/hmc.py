"""HMC that tunes itself, and runs until its diagnostics pass or its budget is spent.

Every decision rests on counts of iterations, never on time, so a seed fixes the result.
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Literal, TypeAlias

import numpy as np

from .. import limits
from ..arrays import Floats
from .diagnostics import DIVERGENT_LIMIT, LEAST_ESS, Diagnostics
from .frame import framed_move
from .kernel import Move, Target, move
from .population import Population
from .trace import Trace

Phase: TypeAlias = Literal["starting", "tuning", "sampling", "done"]

_ANNEAL_ITERATIONS = 20
_ANNEAL_STEPS = 12
_PREVIEW_ITERATIONS = 6
_TUNE_ITERATIONS = 30
_RECENT = 12  # iterations that are shown until the trace has as many
# A unit Gaussian forgets its start after π/2. Jitter stops trajectories from resonating.
_TRAJECTORY = 2.0
_JITTER = 0.3
# Now and then a much smaller step, which passes where the usual one is always rejected.
_SHORT_SHARE = 0.06
_SHORT_STEP = 0.35
# Where chains can jump, a trajectory has only to explore the neighbourhood.
_SCOUTED_STEPS = 32
_SCOUTED_STEP_SIZE = 0.3
_FIRST_CHECK = 50
_BUDGET_ITERATIONS = 3_000
_BUDGET_STEPS = 600_000


@dataclass(frozen=True)
class SamplerSettings:
    draws: int
    target_acceptance: float = 0.8
    leapfrog_steps: int | None = None
    max_iterations: int | None = None
    wanted_ess: float = LEAST_ESS  # to go on for, where the budget allows
    scouts: bool = False  # with a `Population`, which suits few dimensions


class Sampler:
    """Call `advance` until `phase` is "done". `observe` maps positions to the values to diagnose.

    `steer` sees the positions while the step size is tuned, and gives the target to go on with and whether
    that is final. Sampling starts only then, so its draws are fresh.
    """

    def __init__(
        self,
        target: Target,
        starts: Floats,
        observe: Callable[[Floats], Floats],
        settings: SamplerSettings,
        rng: np.random.Generator,
        steer: Callable[[Floats], tuple[Target, bool]] | None = None,
    ) -> None:
        self._steer = steer
        self._target = target
        self._observe = observe
        self._settings = settings
        self._rng = rng
        self._positions = starts
        self._keep = -(-settings.draws // len(starts))
        self._recent: deque[Floats] = deque(maxlen=_RECENT)
        self._script = self._run()
        self.phase: Phase = "starting"
        self.trace = Trace(self._keep, observe)
        self.diagnostics: Diagnostics | None = None
        self.step_size = _SCOUTED_STEP_SIZE if settings.scouts else 0.05
        self._population = Population(starts.shape[1], rng) if settings.scouts else None
        self.scouted: Floats | None = None  # the particles, as they first reached the target

    @property
    def leapfrog_steps(self) -> int:
        most = _SCOUTED_STEPS if self._settings.scouts else limits.LEAPFROG_STEPS
        fitting = np.clip(np.ceil(_TRAJECTORY / self.step_size), 4, most)
        return self._settings.leapfrog_steps or int(fitting)

    def advance(self) -> None:
        """One iteration of every chain."""
        next(self._script, None)

    def iterations(self) -> list[Floats]:
        """The positions to show, each (chains, size): the trace's, or until it has some, the latest."""
        enough = self.phase == "done" or len(self.trace) >= len(self._recent)
        return self.trace.positions() if enough else list(self._recent)

    def _run(self) -> Iterator[None]:
        yield from self._anneal() if self._population is None else self._scout(self._population)
        self.phase = "tuning"
        yield from self._tune()
        self.phase = "sampling"
        yield from self._sample()
        self.phase = "done"

    def _anneal(self) -> Iterator[None]:
        """Short trajectories while the density hardens. Each chain finds a step size of its own."""
        step_sizes = np.full(len(self._positions), self.step_size)
        for softness in [*np.linspace(1, 0, _ANNEAL_ITERATIONS), *[0.0] * _PREVIEW_ITERATIONS]:
            acceptance = self._move(
                step_sizes, self._settings.leapfrog_steps or _ANNEAL_STEPS, softness
            ).acceptance
            step_sizes *= np.where(acceptance < 0.01, 0.4, np.exp(0.8 * (acceptance - 0.7)))
            yield
        self.step_size = float(np.median(step_sizes))
        self._recent.append(self._positions)

    def _scout(self, population: Population) -> Iterator[None]:
        """The particles, and not the chains, are what steering sees. Each new target is scouted afresh."""
        scouted = None
        while scouted is not self._target:
            scouted = self._target
            yield from population.scout(scouted)
            self.scouted = population.particles if self.scouted is None else self.scouted
            self._recent.extend(population.some(len(self._positions)) for _ in range(_RECENT))
            self.phase = "tuning"
            yield
            if self._steer is not None:
                self._target, final = self._steer(population.particles)
                self._steer = None if final else self._steer
        self._positions = self._recent[-1]

    def _tune(self) -> Iterator[None]:
        """Robbins–Monro on one shared step size, with the trajectories that sampling will use."""
        visited = []
        ceiling = np.inf
        caution = np.ones(len(self._positions))
        for iteration in count():
            if iteration >= _TUNE_ITERATIONS and self._steer is None:
                break
            step = self._full_move(np.minimum(caution * 2, 1))
            # A chain that is stuck at a stiff spot takes smaller steps until it is out.
            caution = np.where(step.acceptance < 0.02, caution / 2, np.minimum(caution * 1.4, 1))
            if self._steer is not None:
                self._target, final = self._steer(step.positions)
                self._steer = None if final else self._steer
            if _TUNE_ITERATIONS // 3 <= iteration < _TUNE_ITERATIONS and step.divergent.any():
                ceiling = min(ceiling, 0.85 * self.step_size)
            miss = float(step.acceptance.mean()) - self._settings.target_acceptance
            self.step_size = min(1.0, self.step_size * np.exp(1.5 * miss / np.sqrt(1 + iteration / 3)))
            visited.append(self.step_size)
            yield
        # Acceptance can look fine right up to the step size at which the integrator turns unstable.
        self.step_size = float(min(ceiling, np.exp(np.mean(np.log(visited[len(visited) // 2 :])))))

    def _sample(self) -> Iterator[None]:
        affordable = min(_BUDGET_ITERATIONS, _BUDGET_STEPS // self.leapfrog_steps)
        budget = self._settings.max_iterations or affordable + self._keep
        next_check = _FIRST_CHECK
        for left in reversed(range(budget)):
            self.trace.add(self._full_move())
            if left == 0 or len(self.trace) >= next_check:
                self.diagnostics = found = self.trace.diagnose()
                enough = found.converged and found.ess >= self._settings.wanted_ess
                if left == 0 or (enough and len(self.trace) >= self._keep):
                    return
                if found.divergent >= DIVERGENT_LIMIT and left >= max(self._keep, 2 * len(self.trace)):
                    # More of the same would not cure divergences: take smaller steps and start afresh.
                    self.step_size *= 0.7
                    self.trace = Trace(self._keep, self._observe)
                    self.diagnostics = None
                    next_check = _FIRST_CHECK
                else:
                    growth = np.clip(self._settings.wanted_ess / max(found.ess, 1), 1.15, 1.5)
                    next_check = self._keep if enough else int(growth * len(self.trace))
            yield

    def _full_move(self, caution: Floats | float = 1.0) -> Move:
        jitter = self._rng.uniform(1 - _JITTER, 1 + _JITTER, len(self._positions))
        jitter *= np.where(self._rng.random(len(jitter)) < _SHORT_SHARE, _SHORT_STEP, 1)
        step = self._move(self.step_size * jitter * caution, self.leapfrog_steps, softness=0.0)
        self._recent.append(step.positions)
        return step

    def _move(self, step_sizes: Floats, steps: int, softness: float) -> Move:
        if (population := self._population) is None:
            step = move(self._target, self._rng, self._positions, step_sizes, steps, softness)
        else:
            landed = population.jump(self._positions)
            step = framed_move(self._target, population.frame, self._rng, landed, step_sizes, steps)
        self._positions = step.positions
        return step
