"""Every run ends: at the latest with its calls or its time, and then with the best answer so far."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from time import perf_counter

from ..errors import InputError
from ..scene import SimulatorScene
from ..wording import duration
from .problem import Problem
from .result import SimulatorResult
from .state import StopReason

USUAL_SECONDS = 3_600.0
USUAL_CALLS = 3_000_000  # without gradients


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


def within_allowance(problem: Problem, snapshots: Generator[SimulatorResult]) -> Iterator[SimulatorResult]:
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
                spent = f"its {most_calls:,} simulator calls"
                yield cut_short(run, "budget", f"It has spent {spent}; raise inference.max_calls to go on")
                return
            if not run.done and seconds >= most_seconds:
                spent = f"its time of {duration(most_seconds)}"
                yield cut_short(run, "budget", f"It has spent {spent}; raise inference.max_seconds to go on")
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
    return cut_short(run, "budget", cause)


def interrupted(run: SimulatorResult) -> SimulatorResult:
    """A snapshot as the result, after Ctrl-C."""
    return run if run.done else cut_short(run, "interrupted", "It was interrupted")


def cut_short(run: SimulatorResult, reason: StopReason, cause: str) -> SimulatorResult:
    outcome = "this is only the best answer so far" if len(run.posterior) else "it has no samples yet"
    doubt = f"The run stopped early, and {outcome}. {cause}."
    return replace(
        run, done=True, stop_reason=reason, doubts=(doubt, *run.doubts), doing=None, seconds_left=None
    )
