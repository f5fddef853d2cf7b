"""HMC that tunes itself, and runs until its diagnostics pass, or plainly will not within its budget.

Every decision rests on counts of iterations, never on time, so a seed fixes the result.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from .. import thresholds
from ..arrays import Floats
from .chains import Chains, RejectionCorrection
from .diagnostics import (
    Diagnosing,
    Diagnostics,
    Trace,
    can_be_judged,
    judging_kept,
    load_arviz,
    normal_scores,
)
from .smc import Population
from .target import Target
from .thinning import balanced, thinned
from .warm_up import Shortcuts, Steer, WarmUp
from .windows import WindowedWarmUp

Phase: TypeAlias = Literal["starting", "tuning", "sampling", "done"]

_RECENT = 12  # iterations that are shown until the trace has as many
_FIRST_CHECK = 50
_FIRST_CHECK_STEPS = 25_000
_BUDGET_ITERATIONS = 6_000
_BUDGET_STEPS = 1_200_000
_HURRIED_STEPS = 50_000
_FILLING_STEPS = 4
_ROOM_TO_PICK = 1.3  # iterations for each draw
_RECHECK_STEPS = 48  # which cost about as much as a check that fails
_AFTER_DIVERGENCE = 0.7  # of the step size
_OUTGROWN = 0.7  # of the wanted acceptance: the chains have gone on to stiffer parts than warm-up saw
_MOST_ADAPTATIONS = 4


@dataclass(frozen=True)
class SamplerSettings:
    draws: int
    target_acceptance: float = 0.8
    leapfrog_steps: int | None = None
    max_iterations: int | None = None
    wanted_ess: float = thresholds.ESS  # to go on for, where the budget allows
    scouts: bool = False  # by sequential Monte Carlo, which suits few dimensions
    searches: bool = False  # for the modes that this has missed


def usual_budget(leapfrog_steps: int, most_steps: int = _BUDGET_STEPS) -> int:
    """The iterations that a chain gets unless the scene states them, beside those that its draws need."""
    return min(_BUDGET_ITERATIONS, most_steps // leapfrog_steps)


class Sampler:
    """Call `advance` until `phase` is "done".

    Args:
        starts: (chains, size).
        observe: From positions (count, size) to the values to diagnose, (count, probes).
        steer: Sees the positions while the step size is tuned, and may change the target. Sampling starts
            only once that is final, so its draws are fresh.
        shortcuts: Quicker ways to sample the same density.
        exported: From positions to the values that users are handed, which have to pass the same checks
            after thinning.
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
        load_arviz()
        self._exported = exported
        self._observe = observe
        self._settings = settings
        self._keep = -(-settings.draws // len(starts))
        self._recent: deque[Floats] = deque(maxlen=_RECENT)
        self._chains = Chains(target, starts, rng)
        self._rejection = RejectionCorrection(self._chains, rng)
        self._warm_up = (WindowedWarmUp if target.adapt else WarmUp)(
            self._chains, self._rejection, rng, settings.leapfrog_steps, settings.scouts, shortcuts
        )
        self._steer = steer
        self._hurried = False
        self._failed_by_chance = False  # whether evenly spaced draws have, of chains that passed
        self._picked: tuple[int, Floats] | None = None  # with the trace's length at the time
        self._adaptations = 1
        self._spent = 0  # iterations of sampling, with those of traces that were dropped
        self._script = self._run(rng)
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

    @property
    def picks(self) -> Floats | None:
        """Those of `iterations` to hand on, as (chains, draws in each), if not evenly spaced ones."""
        return self._picked[1] if self._picked and self._picked[0] == len(self.trace) else None

    def advance(self) -> None:
        """A few iterations of every chain, or a part of one that is costly."""
        next(self._script, None)

    def hurry(self) -> None:
        """Leaves it the budget of an easy density."""
        self._hurried = True

    def iterations(self) -> list[Floats]:
        """The positions to show, each (chains, size): the trace's, or until it has some, the latest."""
        enough = self.phase == "done" or len(self.trace) >= len(self._recent)
        return self.trace.positions() if enough else list(self._recent)

    def _run(self, rng: np.random.Generator) -> Iterator[None]:
        warm_up = self._warm_up
        if self._settings.scouts:
            yield from self._scout(Population(self._chains.positions.shape[1], rng))
        else:
            yield from warm_up.burn_in()
            self._recent.append(self._chains.positions)
        self.phase = "tuning"
        yield
        yield from self._showing(warm_up.relax())
        yield from self._showing(warm_up.adapt(self._settings.target_acceptance, self._steer))
        self.phase = "sampling"
        while not (yield from self._sample()):
            self._rejection.clear()
            self.trace = Trace(self._keep, self._observe)
            self.diagnostics = self._picked = None
        self.phase = "done"

    def _showing(self, moves: Iterator[None]) -> Iterator[None]:
        for _ in moves:
            if self._rejection.kept is not self._recent[-1]:
                self._recent.append(self._rejection.kept)
            yield

    def _scout(self, population: Population) -> Iterator[None]:
        """The particles, and not the chains, are what steering sees. Each new target is scouted afresh."""
        chains = self._chains
        target = chains.target
        scouted = None
        while scouted is not target:
            scouted = target
            yield from population.scout(target)
            self.scouted = population.particles if self.scouted is None else self.scouted
            self._recent.extend(population.some(len(chains)) for _ in range(_RECENT))
            self.phase = "tuning"
            yield
            if self._steer is not None:
                target, final = self._steer(population.particles)
                self._steer = None if final else self._steer
        if self._settings.searches:
            yield from population.search(target)
            self.scouted = population.particles
            self._recent.extend(population.some(len(chains)) for _ in range(_RECENT))
        chains.place(population.guiding(target), self._recent[-1])

    def _sample(self) -> Generator[None, None, bool]:
        """Fills the trace. False if the way of moving had to change, so that it has to start afresh."""
        first_check = next_check = min(_FIRST_CHECK, _FIRST_CHECK_STEPS // self.leapfrog_steps)
        whole = None
        while True:
            diverged = yield from self._record(self.leapfrog_steps)
            count = len(self.trace)
            left = self._budget() - self._spent
            if left > 0 and count < (first_check if diverged else next_check):
                if not self._rejection.has_draw:  # taking those that wait is no work
                    yield
                continue
            whole, found = yield from self._check(
                whole if left > 0 and not diverged else None, is_last=left <= 0
            )
            self.diagnostics = found
            if count == self._spent == first_check:
                self._warm_up.lengthen(found.jump)
            if self._is_enough(found) and count >= self._keep:
                return True
            hopeless = self._may_stop_early and whole.is_hopeless(count, count + left, len(self._chains))
            # With the most steps there are, smaller ones only move less. They get one try.
            futile = hopeless and self._warm_up.is_at_limit and self._spent > count
            if not futile and left >= max(self._keep, 2 * count) and (yield from self._mends(found)):
                return False
            if left <= 0 or hopeless:
                if left > 0:
                    self.diagnostics = found = yield from self.trace.diagnosing("all")
                if self._may_stop_early and (self._hurried or left > 0):
                    self.diagnostics = replace(found, stopped="hurried" if self._hurried else "hopeless")
                while len(self.trace) < self._keep:  # as many draws as were asked for, though of no use
                    yield from self._record(_FILLING_STEPS)
                return True
            next_check = self._next_check(whole)
            yield

    def _check(
        self, earlier: Diagnostics | None, *, is_last: bool
    ) -> Generator[None, None, tuple[Diagnostics, Diagnostics]]:
        """Those of the whole chains, and the same made worse if the draws that are handed on fail.

        Once the whole chains' most suspect probes have passed, only the thinned draws are watched until they
        pass too. All probes are diagnosed last, when that can end the run.
        """
        whole = earlier
        if whole is None or not self._is_enough(whole):
            whole = yield from self.trace.diagnosing("all" if is_last else "suspects")
        if not self._is_enough(whole):
            return whole, whole
        found = yield from self._with_kept(whole)
        if is_last or found is not whole or len(self.trace) < self._keep:
            return whole, found
        whole = yield from self.trace.diagnosing("until failure")
        return whole, whole

    def _with_kept(self, whole: Diagnostics) -> Diagnosing:
        chains = len(self._chains)
        if self._exported is None or len(self.trace) < self._keep or not can_be_judged(chains, self._keep):
            return whole
        positions = self.trace.positions()
        self._picked = None
        if self._failed_by_chance:
            values = self._exported(np.concatenate(np.stack(positions, axis=1))).reshape(
                chains, len(positions), -1
            )
            scores = normal_scores(np.nan_to_num(np.moveaxis(values, 2, 0)))
            self._picked = len(self.trace), balanced(np.concatenate(scores), self._keep)
            yield
        values = self._exported(np.concatenate(thinned(positions, self._keep, self.picks)))
        found = yield from judging_kept(whole, values.reshape(chains, self._keep, -1))
        if found is whole or self._failed_by_chance or len(positions) <= _ROOM_TO_PICK * self._keep:
            return found
        self._failed_by_chance = True
        return (yield from self._with_kept(whole))

    def _is_enough(self, found: Diagnostics) -> bool:
        return found.converged and found.ess >= self._settings.wanted_ess

    def _next_check(self, whole: Diagnostics) -> int:
        """The length of the trace at which to diagnose it again."""
        count = len(self.trace)
        if not self._is_enough(whole):
            wanted = int(count * np.clip(np.sqrt(whole.shortfall(self._settings.wanted_ess)), 1.1, 1.5))
            # No check can end the run before it has its draws.
            return max(wanted, min(self._keep, 2 * count)) if self.leapfrog_steps < _RECHECK_STEPS else wanted
        if count < self._keep:
            return self._keep
        return count + max(count // 40, _RECHECK_STEPS // self.leapfrog_steps)

    def _record(self, most_steps: int) -> Generator[None, None, bool]:
        """One more iteration. True if a chain diverged in it."""
        while (draw := self._rejection.take()) is None:
            yield from self._warm_up.sample(min(most_steps, self.leapfrog_steps))
            if self._warm_up.tightens():
                yield from self._warm_up.adapt(self._settings.target_acceptance)
        self._recent.append(draw.positions)
        self.trace.add(draw)
        self._spent += 1
        return bool(draw.divergent.any())

    @property
    def _may_stop_early(self) -> bool:
        """A budget below the usual one asks for a quick look, whose ESS is not expected to pass."""
        return (self._settings.max_iterations or np.inf) >= usual_budget(self.leapfrog_steps)

    def _budget(self) -> int:
        """In iterations."""
        if self._hurried and self._may_stop_early:
            return usual_budget(self.leapfrog_steps, _HURRIED_STEPS)
        return self._settings.max_iterations or usual_budget(self.leapfrog_steps) + self._keep

    def _mends(self, found: Diagnostics) -> Generator[None, None, bool]:
        """What more of the same would not cure: an outgrown warm-up, or divergences."""
        wanted = self._settings.target_acceptance
        affordable = self._adaptations < _MOST_ADAPTATIONS and not (
            self._hurried or self._warm_up.is_at_limit
        )
        if affordable and found.acceptance < _OUTGROWN * wanted:
            self._adaptations += 1
            yield from self._warm_up.adapt(wanted)
            return True
        if found.divergent:
            self._warm_up.step_size *= _AFTER_DIVERGENCE
            return True
        return False
