"""The one loop that grows a run until its ESS is enough, it is hopeless, or its budget is spent.

An engine says how to grow, and a `Budget` says for how long. To add an engine, write a class that fits
`Engine` and a generator that prepares it, and list that generator in `fit.py`. To add a reason to stop,
give `Budget` a field and `stop_reason` a line.
"""

import math
import sys
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

from .result import SimulatorResult
from .state import StopReason

UNLIMITED = sys.maxsize


@dataclass(frozen=True)
class Progress:
    """How far an engine has got, by its own measures.

    Attributes:
        ess: The effective sample size. A lower bound will do where the exact one is costly.
        promising: Whether any sample has weight, or an accepted seed is still to be sampled.
        seeds: How many have been solved.
        simulator_calls: Those made since the engine was prepared.
        unsuited: Whether it has found that its method cannot get there.
        share_done: Of the whole run's time, where the ESS does not tell.
    """

    ess: float
    promising: bool
    seeds: int = 0
    simulator_calls: int = 0
    unsuited: bool = False
    share_done: float | None = None


@dataclass(frozen=True)
class Budget:
    """When to stop. A round is one call of `Engine.grow`.

    Attributes:
        wanted_ess: The effective sample size that is enough.
        most_seeds, most_rounds, most_calls: The budget is spent when any one of these is reached.
        hopeless_seeds, hopeless_rounds: A run that is not promising by either of these is given up.
    """

    wanted_ess: float
    most_seeds: int = UNLIMITED
    most_rounds: int = UNLIMITED
    most_calls: int = UNLIMITED
    hopeless_seeds: int = UNLIMITED
    hopeless_rounds: int = UNLIMITED

    @classmethod
    def exactly(cls, seeds: int) -> "Budget":
        """For a scene that gives its number of seeds: all are solved, whatever comes of them."""
        return cls(wanted_ess=math.inf, most_seeds=seeds)

    def stop_reason(self, progress: Progress, rounds: int) -> StopReason | None:
        """Why a run should stop after so many rounds, or None if it should grow."""
        if progress.unsuited:
            return "hopeless"
        if progress.ess >= self.wanted_ess:
            return "enough"
        had_its_chance = progress.seeds >= self.hopeless_seeds or rounds >= self.hopeless_rounds
        if had_its_chance and not progress.promising:
            return "hopeless"
        if (
            progress.seeds >= self.most_seeds
            or progress.simulator_calls >= self.most_calls
            or rounds >= self.most_rounds
        ):
            return "budget"
        return None

    def share_done(self, progress: Progress, rounds: int) -> float:
        """Of the way to whichever end is nearest."""
        return max(
            progress.ess / self.wanted_ess if progress.share_done is None else progress.share_done,
            progress.seeds / self.most_seeds,
            progress.simulator_calls / self.most_calls,
            rounds / self.most_rounds,
        )


class Engine(Protocol):
    """A way of adding weighted samples to a run. Its methods yield snapshots for whoever watches.

    Attributes:
        run: All that it has found so far.
        budget: When it should be stopped.
    """

    run: SimulatorResult
    budget: Budget

    def progress(self) -> Progress:
        """Asked before each round, so it should be cheap."""

    def grow(self) -> Iterator[SimulatorResult]:
        """One round of work, which stays within the budget's seeds."""

    def finish(self) -> Iterator[SimulatorResult]:
        """Whatever is left once the run has stopped growing, such as seeds that wait to be sampled."""


# It yields snapshots of the pilot that chooses ε, and returns an engine that is ready to grow.
Preparation: TypeAlias = Generator[SimulatorResult, None, Engine]


def drive(preparation: Preparation, enough_ess: float = math.inf) -> Iterator[SimulatorResult]:
    """Prepare an engine and grow its run, to its own ESS or to `enough_ess` if that is less.

    Yields:
        Snapshots of the run. The last alone is `done`, and has the `stop_reason`.
    """
    engine = yield from preparation
    engine.budget = replace(engine.budget, wanted_ess=min(engine.budget.wanted_ess, enough_ess))
    rounds = 0
    while (reason := engine.budget.stop_reason(progress := engine.progress(), rounds)) is None:
        share_done = engine.budget.share_done(progress, rounds)
        for run in engine.grow():
            yield replace(run, share_done=share_done)
        rounds += 1
    yield from engine.finish()
    yield replace(engine.run, done=True, stop_reason=reason)
