"""Spread tasks over local processes or any executor, and outlive the workers that die."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from typing import Any

from ....resources import Resources, cores
from .guard import Outcome, follow_parent, guarded

DIED = Outcome(None, failure="its worker died")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_local: list[Any] = []  # loky's pool, once there is one


class WorkerPool:
    """The executor in `resources`, or else local processes. `timeout` is for one simulation, in seconds."""

    def __init__(self, resources: Resources, timeout: float) -> None:
        self._given = resources.executor
        self._timeout = timeout
        self._workers = resources.workers or cores()

    def outcomes(
        self, packed: bytes, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Outcome]]:
        """Run `task` on each job's arguments, and give the job's index and outcome as they come.

        A worker's death fails all that a pool had under way, so those jobs are tried again one at a time,
        and only one that kills its worker then is lost.
        """
        waiting = deque(range(len(jobs)))
        suspects = deque[int]()
        running: dict[Future[Outcome], tuple[int, bool]] = {}  # each job's index, and whether it runs alone
        try:
            while waiting or suspects or running:
                if suspects or any(alone for _, alone in running.values()):
                    if not running:
                        index = suspects.popleft()
                        running[self._submit(packed, task, jobs[index])] = (index, True)
                else:
                    most_running = len(jobs) if self._given else 2 * self._workers
                    while waiting and len(running) < most_running:
                        index = waiting.popleft()
                        running[self._submit(packed, task, jobs[index])] = (index, False)
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    index, alone = running.pop(future)
                    outcome = _outcome(future)
                    if outcome is DIED and not alone:
                        suspects.append(index)
                    else:
                        yield index, outcome
        except (KeyboardInterrupt, SystemExit):
            if self._given is None:
                stop_local_workers()
            raise
        finally:
            for future in running:
                future.cancel()

    def _submit(self, packed: bytes, task: Callable[..., Any], job: tuple[Any, ...]) -> Future[Outcome]:
        if self._given is not None:
            try:
                return self._given.submit(guarded, packed, self._timeout, False, task, *job)
            except BrokenExecutor:  # it cannot be mended from here, so local processes go on
                self._given = None
        from loky import get_reusable_executor

        try:
            local = get_reusable_executor(
                self._workers, timeout=60, env=_ONE_THREAD, initializer=follow_parent, initargs=(os.getpid(),)
            )
            _local[:] = [local]
            future: Future[Outcome] = local.submit(guarded, packed, self._timeout, True, task, *job)
        except BrokenExecutor:  # in the moment since it was handed out
            return self._submit(packed, task, job)
        return future


def stop_local_workers() -> None:
    """End them at once. Python would otherwise wait at its exit for all that they have under way."""
    if _local:
        _local.pop().shutdown(kill_workers=True)


def _outcome(future: Future[Outcome]) -> Outcome:
    try:
        return future.result()
    except (BrokenExecutor, CancelledError):
        return DIED
    except Exception as error:
        if type(error).__name__ == "KilledWorker":  # Dask's
            return DIED
        raise
