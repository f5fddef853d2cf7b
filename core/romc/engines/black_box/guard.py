"""Run a task in a worker so that a simulator that hangs costs that task alone."""

import ctypes
import faulthandler
import os
import signal
import threading
from collections.abc import Callable
from functools import lru_cache
from time import monotonic, sleep
from typing import Any, NamedTuple

import cloudpickle
import numpy as np

from .objective import CountedSimulator
from .tasks import Work


class Outcome(NamedTuple):
    """What came of one task."""

    value: Any  # None where the task was lost
    calls: int = 0  # of the simulator
    undefined: int = 0  # simulations that were not finite
    failure: str | None = None  # the first thing that went wrong, in words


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
    packed: bytes, timeout: float, expendable: bool, task: Callable[..., Any], *arguments: Any
) -> Outcome:
    """Run `task(work, simulator, *arguments)` in a thread, and give up on it if one simulation hangs.

    Args:
        packed: The pickled `Work`.
        timeout: In seconds, for each call of the simulator.
        expendable: Whether this process may end itself where native code hangs and holds Python's lock.
    """
    work = _unpacked(packed)
    simulator = CountedSimulator(work.model)
    ended = []

    def run() -> None:
        try:
            with np.errstate(all="ignore"):
                ended.append(task(work, simulator, *arguments))
        except BaseException as error:  # raised again below, in the thread that reports
            ended.append(error)

    def restart_watchdog() -> None:
        if expendable:
            faulthandler.dump_traceback_later(timeout + 5, exit=True, file=2)

    thread = threading.Thread(target=run, daemon=True)
    calls = 0
    since = monotonic()
    restart_watchdog()
    thread.start()
    try:
        while thread.is_alive() and monotonic() - since < timeout:
            thread.join(min(timeout / 4, 1))
            if simulator.calls != calls or not simulator.simulating:
                calls = simulator.calls
                since = monotonic()
                restart_watchdog()
    finally:
        if expendable:
            faulthandler.cancel_dump_traceback_later()
    if not ended:
        # This stops a loop in Python. A thread that sleeps or blocks is left behind, and costs nothing.
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(_Abandoned)
        )
        failure = f"the simulator gave no answer within {timeout:g} s (inference.timeout)"
        return Outcome(None, simulator.calls, failure=failure)
    if isinstance(ended[0], BaseException):
        raise ended[0]
    return Outcome(ended[0], simulator.calls, simulator.undefined, simulator.failure)


@lru_cache(maxsize=4)
def _unpacked(packed: bytes) -> Work:
    work: Work = cloudpickle.loads(packed)
    return work
