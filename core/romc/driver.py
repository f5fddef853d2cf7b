"""The one loop that grows a run until its ESS is enough, it is hopeless, or its budget is spent.

An engine says how to grow, and a `Budget` says for how long. To add an engine, write a class that fits
`Engine` and a generator that prepares it, and list that generator in `fit.py`. The scene's own limits on
calls and time hold across engines: `within_limits` ends a run there, with the best answer so far.
"""

import math
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Protocol, TypeAlias

from ..errors import InputError
from ..findings import Code, Finding, Remedy
from ..scene import SimulatorScene
from ..wording import duration
from .problem import Problem
from .result import SimulatorResult
from .state import StopReason

UNLIMITED = sys.maxsize
USUAL_SECONDS = 3_600.0
USUAL_CALLS = 3_000_000  # without gradients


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
        """The share of the way to whichever end of the run is nearest."""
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


class OutOfTime(InputError):
    """The time ran out in a wait for workers."""


def seconds_allowed(scene: SimulatorScene) -> float:
    """A scene that gives its seeds has said how much work it wants."""
    return scene.inference.max_seconds or (math.inf if scene.inference.seeds else USUAL_SECONDS)


class _Forecast:
    """A run's whole time, from its pace since its first round. Compiling and the pilot came before that."""

    def __init__(self) -> None:
        self.seconds: float | None = None
        self._first = 0.0, 0.0
        self._share_done = 0.0

    def note(self, share_done: float, seconds: float) -> None:
        if share_done == self._share_done:
            return
        first_share, first_seconds = self._first if share_done > self._first[0] else (0, 0)
        if share_done:
            self.seconds = seconds + (1 - share_done) * (seconds - first_seconds) / (share_done - first_share)
        if not first_share:
            self._first = share_done, seconds
        self._share_done = share_done


def within_limits(problem: Problem, snapshots: Generator[SimulatorResult]) -> Iterator[SimulatorResult]:
    """The snapshots with the time that is left, up to one that is done. Pauses between them do not count."""
    inference = problem.scene.inference
    most_seconds = seconds_allowed(problem.scene)
    most_calls = inference.max_calls or math.inf
    seconds = 0.0
    forecast = _Forecast()
    with closing(snapshots):
        began = perf_counter()
        for run in _while_workers_answer(snapshots):
            forecast.note(run.share_done, seconds)
            seconds += perf_counter() - began
            problem.allow(most_seconds - seconds)
            if not run.done and run.simulator_calls >= most_calls:
                yield _spent(run, f"its {most_calls:,} simulator calls", "max_calls", most_calls)
                return
            if not run.done and seconds >= most_seconds:
                yield _spent(run, f"its time of {duration(most_seconds)}", "max_seconds", most_seconds)
                return
            expected = None if run.done else forecast.seconds
            left = None if expected is None else max(min(expected, most_seconds) - seconds, 0)
            yield replace(run, seconds_left=left)
            began = perf_counter()


def _while_workers_answer(snapshots: Iterator[SimulatorResult]) -> Iterator[SimulatorResult]:
    run = None
    try:
        for run in snapshots:
            yield run
    except OutOfTime:
        if run is None:
            raise
        yield unanswered(run)


def unanswered(run: SimulatorResult) -> SimulatorResult:
    """A snapshot as the result, after `OutOfTime`."""
    cause = "No worker answered in the time that was left; see to the cluster, or raise inference.max_seconds"
    return _cut_short(run, "budget", cause)


def interrupted(run: SimulatorResult) -> SimulatorResult:
    """A snapshot as the result, after Ctrl-C."""
    return run if run.done else _cut_short(run, "interrupted", "It was interrupted")


def _spent(run: SimulatorResult, spent: str, key: str, limit: float) -> SimulatorResult:
    remedy = Remedy("Go on for four times as long", {f"inference.{key}": 4 * limit})
    return _cut_short(run, "budget", f"It has spent {spent}; raise inference.{key} to go on", remedy)


def _cut_short(
    run: SimulatorResult, reason: StopReason, cause: str, remedy: Remedy | None = None
) -> SimulatorResult:
    outcome = "this is only the best answer so far" if len(run.posterior) else "it has no samples yet"
    text = f"The run stopped early, and {outcome}. {cause}."
    evidence = {"reason": reason, "ess": run.ess, "simulator_calls": run.simulator_calls}
    recorded = (Finding(Code.STOPPED_EARLY, "invalid", text, evidence, remedy), *run.recorded)
    return replace(run, done=True, stop_reason=reason, recorded=recorded, doing=None, seconds_left=None)
