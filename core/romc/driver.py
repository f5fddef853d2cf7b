"""A run as its watchers see it: snapshots with the calls so far and the time left, up to its end."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from time import perf_counter

from ..findings import Code, Finding, Remedy
from ..wording import duration
from .black_box.workers import OutOfTime
from .calls import OutOfCalls, Simulations
from .loop import Work
from .result import SimulatorResult
from .state import StopReason

FIRST_LOOK = "looking at the simulator"
_GRACE = 0.1  # of the time allowed, for the checks of a run that has used it up
_LEAST_GRACE = 5.0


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


class Clock:
    """A run's time. The pauses between its snapshots do not count."""

    def __init__(self, simulations: Simulations) -> None:
        self._simulations = simulations
        self._allowed = simulations.problem.seconds_allowed
        self._most = self._allowed
        self._seconds = 0.0
        self.has_run_out = False

    def extend(self) -> None:
        """Leave a little time for the checks."""
        self._most = max(self._most, self._seconds + max(_GRACE * self._allowed, _LEAST_GRACE))

    def watch(self, run: SimulatorResult, work: Work) -> Generator[SimulatorResult, None, SimulatorResult]:
        """The snapshots of some work, which goes on from `run`.

        Returns:
            What the work returns, or if that is cut short, its best answer so far with a finding.
        """
        problem = run.problem
        forecast = _Forecast()
        with closing(work):
            while True:
                problem.allow(self._most - self._seconds)
                began = perf_counter()
                try:
                    run = next(work) or run
                except StopIteration as end:
                    return self._counted(end.value)
                except OutOfCalls:
                    return self._counted(replace(run, stop_reason=run.stop_reason or "budget", doing=None))
                except OutOfTime:
                    if not run.batches and run.doing == FIRST_LOOK:
                        raise
                    self.has_run_out = True
                    return self._counted(_unanswered(run))
                finally:
                    self._seconds += perf_counter() - began
                if self._seconds >= self._most:
                    self.has_run_out = True
                    return self._counted(
                        spent(run, f"its time of {duration(self._allowed)}", "max_seconds", self._allowed)
                    )
                forecast.note(run.share_done, self._seconds)
                expected = forecast.seconds
                left = None if expected is None else max(min(expected, self._most) - self._seconds, 0)
                yield replace(self._counted(run), seconds_left=left)

    def _counted(self, run: SimulatorResult) -> SimulatorResult:
        return replace(run, simulator_calls=self._simulations.count, undefined=self._simulations.undefined)


def _unanswered(run: SimulatorResult) -> SimulatorResult:
    cause = "No worker answered in the time that was left; see to the cluster, or raise inference.max_seconds"
    return _cut_short(run, "budget", cause)


def interrupted(run: SimulatorResult) -> SimulatorResult:
    """A snapshot as the result, after Ctrl-C."""
    return run if run.done else replace(_cut_short(run, "interrupted", "It was interrupted"), done=True)


def spent(run: SimulatorResult, what: str, key: str, limit: float) -> SimulatorResult:
    """The run, with a finding that it has spent `what`, which is the `limit` under that key."""
    remedy = Remedy("Go on for four times as long", {f"inference.{key}": 4 * limit})
    return _cut_short(run, "budget", f"It has spent {what}; raise inference.{key} to go on", remedy)


def _cut_short(
    run: SimulatorResult, reason: StopReason, cause: str, remedy: Remedy | None = None
) -> SimulatorResult:
    if any(each.kind is Code.STOPPED_EARLY for each in run.recorded):
        return run
    outcome = "this is only the best answer so far" if len(run.posterior) else "it has no samples yet"
    text = f"The run stopped early, and {outcome}. {cause}."
    evidence = {"reason": reason, "ess": run.ess, "simulator_calls": run.simulator_calls}
    recorded = (Finding(Code.STOPPED_EARLY, "invalid", text, evidence, remedy), *run.recorded)
    return replace(run, stop_reason=reason, recorded=recorded, doing=None, seconds_left=None)
