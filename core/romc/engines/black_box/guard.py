"""Run jobs in a worker so that a simulator that hangs costs that job alone."""

import ctypes
import faulthandler
import os
import signal
import threading
from collections.abc import Callable, Sequence
from time import monotonic, sleep
from typing import Any, NamedTuple

import numpy as np

from .objective import CountedSimulator
from .shipment import Shipment
from .tasks import Pilot, Work


class Outcome(NamedTuple):
    """What came of one task."""

    value: Any  # None where the task was lost
    calls: int = 0  # of the simulator
    undefined: int = 0  # simulations that were not finite
    failure: str | None = None  # the first thing that went wrong, in words
    seconds: float = 0.0


class _Abandoned(BaseException):
    """Raised in a thread that has timed out. No `except Exception` of the user's can catch it."""


def follow_parent(parent: int) -> None:
    """In a local worker: leave Ctrl-C to the parent, and end with it, however it ends."""

    def watch() -> None:
        while os.getppid() == parent:
            sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # elsewhere a process keeps its parent's number after that has ended
        threading.Thread(target=watch, daemon=True).start()


def guarded(
    shipment: Shipment,
    pilot: Pilot | None,
    timeout: float,
    expendable: bool,
    task: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
) -> list[Outcome]:
    """Run `task(work, simulator, *job)` for each job, and give up on one in which a simulation hangs.

    Args:
        pilot: None for a task that only simulates.
        timeout: In seconds, for each call of the simulator.
        expendable: Whether this process may end itself where native code hangs and holds Python's lock.

    Returns:
        One for each job, or none at all if this worker has yet to be sent the whole shipment.
    """
    if (work := shipment.opened()) is None:
        return []
    work = work if pilot is None else work.after(pilot)
    outcomes: list[Outcome] = []
    while len(outcomes) < len(jobs):
        outcomes += _Shift(work, task, jobs[len(outcomes) :]).watched(timeout, expendable)
    return outcomes


class _Shift:
    """A thread's work on some jobs."""

    def __init__(self, work: Work, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> None:
        self._thread = threading.Thread(target=self._run, args=(work, task, jobs), daemon=True)
        self._simulator = CountedSimulator(work.model)
        self._outcomes: list[Outcome] = []
        self._error: BaseException | None = None

    def watched(self, timeout: float, expendable: bool) -> list[Outcome]:
        """The outcomes of all jobs, or of those up to the one that hangs."""
        thread = self._thread
        seen = None
        since = monotonic()
        try:
            while seen is None or (thread.is_alive() and monotonic() - since < timeout):
                simulator = self._simulator
                if seen != (simulator, simulator.calls) or not simulator.simulating:
                    since = monotonic()
                    if expendable:
                        faulthandler.dump_traceback_later(timeout + 5, exit=True, file=2)
                if seen is None:
                    thread.start()
                seen = simulator, simulator.calls
                thread.join(min(timeout / 4, 1))
        finally:
            if expendable:
                faulthandler.cancel_dump_traceback_later()
        if self._error is not None:
            raise self._error
        if not thread.is_alive():
            return self._outcomes
        failure = f"the simulator gave no answer within {timeout:g} s (inference.timeout)"
        so_far = [*self._outcomes, Outcome(None, self._simulator.calls, failure=failure)]
        # This stops a loop in Python. A thread that sleeps or blocks is left behind, and costs nothing.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Abandoned)
        )
        return so_far

    def _run(self, work: Work, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> None:
        try:
            with np.errstate(all="ignore"):
                for job in jobs:
                    began = monotonic()
                    self._simulator = simulator = CountedSimulator(work.model)
                    value = task(work, simulator, *job)
                    counts = simulator.calls, simulator.undefined, simulator.failure
                    self._outcomes.append(Outcome(value, *counts, monotonic() - began))
        except BaseException as error:  # raised again in the thread that reports
            self._error = error
