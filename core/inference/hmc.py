"""HMC that tunes itself, and runs until its diagnostics pass, or plainly will not within its budget.

Every decision rests on counts of iterations, never on time, so a seed fixes the result.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from .. import limits
from ..arrays import Floats
from .chains import Chains
from .diagnostics import LEAST_ESS, Diagnostics, can_be_judged, with_kept
from .population import Population
from .sieve import Sieve
from .target import Target
from .trace import Trace, thinned
from .warm_up import Shortcuts, Steer, WarmUp

Phase: TypeAlias = Literal["starting", "tuning", "sampling", "done"]

_RECENT = 12  # iterations that are shown until the trace has as many
_FIRST_CHECK = 50
_FIRST_CHECK_STEPS = 25_000
_BUDGET_ITERATIONS = 6_000
_BUDGET_STEPS = 1_200_000
_HURRIED_STEPS = 50_000
_FILLING_STEPS = 4
_RECHECK_STEPS = 200  # which cost about as much as a check


@dataclass(frozen=True)
class SamplerSettings:
    draws: int
    target_acceptance: float = 0.8
    leapfrog_steps: int | None = None
    max_iterations: int | None = None
    wanted_ess: float = LEAST_ESS  # to go on for, where the budget allows
    scouts: bool = False  # with a `Population`, which suits few dimensions
    searches: bool = False  # for the modes that this has missed


class Sampler:
    """Call `advance` until `phase` is "done". `observe` maps positions to the values to diagnose.

    `steer` sees the positions while the step size is tuned, and gives the target to go on with and whether
    that is final. Sampling starts only then, so its draws are fresh. `shortcuts` are quicker ways to
    sample the same density. `exported` maps positions to the values that users are handed, which have to
    pass the same checks after thinning.
    """

    def __init__(
        self,
        target: Target,
        starts: Floats,
        observe: Callable[[Floats], Floats],
        settings: SamplerSettings,
        rng: np.random.Generator,
        steer: Steer | None = None,
        shortcuts: Shortcuts | None = None,
        exported: Callable[[Floats], Floats] | None = None,
    ) -> None:
        self._exported = exported
        self._observe = observe
        self._settings = settings
        self._keep = -(-settings.draws // len(starts))
        self._recent: deque[Floats] = deque(maxlen=_RECENT)
        self._population = Population(starts.shape[1], rng) if settings.scouts else None
        self._chains = Chains(target, starts, rng, self._population)
        self._sieve = Sieve(self._chains, rng)
        self._warm_up = WarmUp(
            self._chains, self._sieve, rng, settings.leapfrog_steps, settings.scouts, shortcuts
        )
        self._steer = steer
        self._hurried = False
        self._spent = 0  # iterations of sampling, with those of traces that were dropped
        self._script = self._run()
        self.phase: Phase = "starting"
        self.trace = Trace(self._keep, observe)
        self.diagnostics: Diagnostics | None = None
        self.scouted: Floats | None = None  # the particles, as they first reached the target

    @property
    def step_size(self) -> float:
        return self._warm_up.step_size

    @property
    def leapfrog_steps(self) -> int:
        return self._warm_up.leapfrog_steps

    def advance(self) -> None:
        """One iteration of every chain, or a part of one that is costly."""
        next(self._script, None)

    def hurry(self) -> None:
        """Leaves it the budget of an easy density, unless the scene states one."""
        self._hurried = True

    def iterations(self) -> list[Floats]:
        """The positions to show, each (chains, size): the trace's, or until it has some, the latest."""
        enough = self.phase == "done" or len(self.trace) >= len(self._recent)
        return self.trace.positions() if enough else list(self._recent)

    def _run(self) -> Iterator[None]:
        if self._population is None:
            yield from self._warm_up.anneal()
            self._recent.append(self._chains.positions)
        else:
            yield from self._scout(self._population)
        self.phase = "tuning"
        yield
        yield from self._showing(self._warm_up.soften())
        yield from self._showing(self._warm_up.take_shortcuts())
        yield from self._showing(self._warm_up.tune(self._settings.target_acceptance, self._steer))
        self.phase = "sampling"
        while not (yield from self._sample()):
            self._sieve.clear()
            self.trace = Trace(self._keep, self._observe)
            self.diagnostics = None
        self.phase = "done"

    def _showing(self, moves: Iterator[None]) -> Iterator[None]:
        for _ in moves:
            if self._sieve.kept is not self._recent[-1]:
                self._recent.append(self._sieve.kept)
            yield

    def _scout(self, population: Population) -> Iterator[None]:
        """The particles, and not the chains, are what steering sees. Each new target is scouted afresh."""
        chains = self._chains
        scouted = None
        while scouted is not chains.target:
            scouted = chains.target
            yield from population.scout(scouted)
            self.scouted = population.particles if self.scouted is None else self.scouted
            self._recent.extend(population.some(len(chains)) for _ in range(_RECENT))
            self.phase = "tuning"
            yield
            if self._steer is not None:
                target, final = self._steer(population.particles)
                chains.place(target)
                self._steer = None if final else self._steer
        if self._settings.searches:
            yield from population.search(chains.target)
            self.scouted = population.particles
            self._recent.extend(population.some(len(chains)) for _ in range(_RECENT))
        chains.place(chains.target, self._recent[-1])

    def _sample(self) -> Generator[None, None, bool]:
        """Fills the trace. False if the way of moving had to change, so that it has to start afresh."""
        first_check = next_check = min(_FIRST_CHECK, _FIRST_CHECK_STEPS // self.leapfrog_steps)
        while True:
            diverged = yield from self._record(self.leapfrog_steps)
            count = len(self.trace)
            left = self._budget() - self._spent
            if left > 0 and count < (first_check if diverged else next_check):
                yield
                continue
            whole = self.trace.diagnose()
            enough = whole.converged and whole.ess >= self._settings.wanted_ess
            self.diagnostics = found = self._with_kept(whole) if enough and count >= self._keep else whole
            if enough and found.converged and count >= self._keep:
                return True
            hopeless = self._settings.max_iterations is None and whole.is_hopeless(
                count, count + left, len(self._chains)
            )
            # With the most steps there are, smaller ones only move less. They get one try.
            futile = hopeless and self.leapfrog_steps == limits.LEAPFROG_STEPS and self._spent > count
            if not futile and left >= max(self._keep, 2 * count) and self._mends(found):
                return False
            if left <= 0 or hopeless:
                if self._settings.max_iterations is None and (self._hurried or left > 0):
                    self.diagnostics = replace(found, stopped="hurried" if self._hurried else "hopeless")
                while len(self.trace) < self._keep:  # as many draws as were asked for, though of no use
                    yield from self._record(_FILLING_STEPS)
                return True
            growth = np.clip(np.sqrt(found.shortfall(self._settings.wanted_ess)), 1.1, 1.5)
            soon = count + max(count // 20, _RECHECK_STEPS // self.leapfrog_steps)
            next_check = int(growth * count) if not enough else self._keep if count < self._keep else soon
            yield

    def _with_kept(self, whole: Diagnostics) -> Diagnostics:
        chains = len(self._chains)
        if self._exported is None or not can_be_judged(chains, self._keep):
            return whole
        values = self._exported(np.concatenate(thinned(self.trace.positions(), self._keep)))
        return with_kept(whole, values.reshape(chains, self._keep, -1))

    def _record(self, most_steps: int) -> Generator[None, None, bool]:
        """One more iteration. True if a chain diverged in it."""
        while (step := self._sieve.take()) is None:
            yield from self._warm_up.stretch(min(most_steps, self.leapfrog_steps))
            if self._warm_up.stiffens():
                yield from self._warm_up.tune(self._settings.target_acceptance, None)
        self._recent.append(step.positions)
        self.trace.add(step)
        self._spent += 1
        return bool(step.divergent.any())

    def _budget(self) -> int:
        """In iterations."""
        steps = _HURRIED_STEPS if self._hurried else _BUDGET_STEPS
        affordable = min(_BUDGET_ITERATIONS, steps // self.leapfrog_steps)
        return self._settings.max_iterations or affordable + (0 if self._hurried else self._keep)

    def _mends(self, found: Diagnostics) -> bool:
        """What more of the same would not cure: divergences, and a shortcut that is too rough."""
        if found.divergent:
            self._warm_up.step_size *= 0.7
            return True
        return self._warm_up.refine()
