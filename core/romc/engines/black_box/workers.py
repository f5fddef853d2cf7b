"""Spread tasks over local processes or any executor, and outlive the workers that die."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from typing import Any

from ....resources import Resources, cores
from . import tasks
from .guard import Outcome, follow_parent, guarded

_PARCEL_SECONDS = 0.05  # quick jobs go together, as sending one costs about a millisecond
DIED = Outcome(None, failure="its worker died")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_local: list[Any] = []  # loky's pool, once there is one


class WorkerPool:
    """The executor in `resources`, or else local processes. `timeout` is for one simulation, in seconds."""

    def __init__(self, resources: Resources, timeout: float) -> None:
        self._given = resources.executor
        self._timeout = timeout
        self._workers = resources.workers or cores()
        self._seconds_a_call: float | None = None

    def outcomes(
        self, packed: bytes, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Outcome]]:
        """Run `task` on each job's arguments, and give the job's index and outcome as they come.

        A worker's death fails all that a pool had under way, so those jobs are tried again one at a time,
        and only one that kills its worker then is lost.
        """
        waiting = deque(range(len(jobs)))
        suspects = deque[int]()
        running: dict[Future[list[Outcome]], tuple[list[int], bool]] = {}  # the jobs, and whether alone
        seconds = self._guess(task, jobs)

        def submit(parcel: list[int], alone: bool) -> None:
            running[self._submit(packed, task, [jobs[index] for index in parcel])] = parcel, alone

        try:
            while waiting or suspects or running:
                if suspects or any(alone for _, alone in running.values()):
                    if not running:
                        submit([suspects.popleft()], True)
                else:
                    # Another executor's size is unknown, so it gets all there is, once a job has been timed.
                    timed = seconds < _PARCEL_SECONDS or len(waiting) < len(jobs)
                    most_running = len(jobs) if self._given and timed else 2 * self._workers
                    size = min(int(_PARCEL_SECONDS / seconds), -(-len(jobs) // self._workers))
                    while waiting and len(running) < most_running:
                        submit([waiting.popleft() for _ in range(min(max(size, 1), len(waiting)))], False)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    parcel, alone = running.pop(future)
                    if (found := _outcomes(future)) is None and not alone:
                        suspects.extend(parcel)
                        continue
                    if found and (spent := sum(outcome.seconds for outcome in found)):
                        seconds = spent / len(found)
                        self._seconds_a_call = spent / max(sum(outcome.calls for outcome in found), 1)
                    yield from zip(parcel, found or [DIED], strict=True)
        except (KeyboardInterrupt, SystemExit):
            if self._given is None:
                stop_local_workers()
            raise
        finally:
            for future in running:
                future.cancel()

    def _guess(self, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> float:
        """A job's seconds, before one has been timed."""
        if task is tasks.simulate and jobs and self._seconds_a_call:
            return self._seconds_a_call * len(jobs[0][0])
        return math.inf

    def _submit(
        self, packed: bytes, task: Callable[..., Any], parcel: list[tuple[Any, ...]]
    ) -> Future[list[Outcome]]:
        if self._given is not None:
            try:
                return self._given.submit(guarded, packed, self._timeout, False, task, parcel)
            except BrokenExecutor:  # it cannot be mended from here, so local processes go on
                self._given = None
        from loky import get_reusable_executor

        try:
            local = get_reusable_executor(
                self._workers, timeout=60, env=_ONE_THREAD, initializer=follow_parent, initargs=(os.getpid(),)
            )
            _local[:] = [local]
            future: Future[list[Outcome]] = local.submit(guarded, packed, self._timeout, True, task, parcel)
        except BrokenExecutor:  # in the moment since it was handed out
            return self._submit(packed, task, parcel)
        return future


def stop_local_workers() -> None:
    """End them at once. Python would otherwise wait at its exit for all that they have under way."""
    if _local:
        _local.pop().shutdown(kill_workers=True)


def _outcomes(future: Future[list[Outcome]]) -> list[Outcome] | None:
    """None where its worker died."""
    try:
        return future.result()
    except (BrokenExecutor, CancelledError):
        return None
    except Exception as error:
        if type(error).__name__ == "KilledWorker":  # Dask's
            return None
        raise
