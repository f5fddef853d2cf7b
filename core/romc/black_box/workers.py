"""Spread tasks over local processes or any executor, and outlive the workers that die."""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import replace
from typing import Any, TypeAlias

from ...errors import InputError
from ...resources import Resources, cores
from . import tasks
from .tasks import ONE_THREAD, Outcome, Payload, ProcessContext, follow_parent, run_with_timeout

_CHUNK_SECONDS = 0.05  # quick jobs go together, as sending one costs about a millisecond
DIED = Outcome(None, loss="its worker died")
_LEAST_WAIT = 2.0
_Running: TypeAlias = dict[Future[list[Outcome]], tuple[list[int], bool]]  # the jobs, and whether alone
_local: list[Any] = []  # loky's pool, once there is one


class OutOfTime(InputError):
    """The time ran out in a wait for workers."""


class WorkerPool:
    """The executor in `resources`, or else local processes. `timeout` is for one simulation, in seconds.

    Attributes:
        max_wait: The seconds for which it waits on an executor that has no job under way.
    """

    def __init__(self, resources: Resources, payload: Payload, timeout: float) -> None:
        self.max_wait = math.inf
        self._payload = payload
        self._context = ProcessContext.here()
        self._given = resources.executor
        self._timeout = timeout
        self._workers = resources.workers or cores()
        self._seconds_a_call: float | None = None

    def outcomes(
        self, terms: tasks.Terms | None, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]
    ) -> Iterator[tuple[int, Outcome]]:
        """Run `task` on each job's arguments, and give the job's index and outcome as they come.

        A worker's death fails all that a pool had under way, so those jobs are tried again one at a time,
        and only one that kills its worker then is lost.
        """
        waiting = deque(range(len(jobs)))
        suspects = deque[int]()
        running: _Running = {}
        seconds = self._guess(task, jobs)

        def submit(chunk: list[int], alone: bool, whole: bool = False) -> None:
            payload = self._payload if whole else self._payload.label
            running[self._submit(payload, terms, task, [jobs[index] for index in chunk])] = chunk, alone

        try:
            while waiting or suspects or running:
                if suspects or any(alone for _, alone in running.values()):
                    if not running:
                        submit([suspects.popleft()], True)
                else:
                    # Another executor's size is unknown, so it gets all there is, once a job has been timed.
                    timed = seconds < _CHUNK_SECONDS or len(waiting) < len(jobs)
                    most_running = len(jobs) if self._given and timed else 2 * self._workers
                    size = min(int(_CHUNK_SECONDS / seconds), -(-len(jobs) // self._workers))
                    while waiting and len(running) < most_running:
                        submit([waiting.popleft() for _ in range(min(max(size, 1), len(waiting)))], False)
                for future in self._first_done(running):
                    chunk, alone = running.pop(future)
                    if (found := _outcomes(future)) is None and not alone:
                        suspects.extend(chunk)
                        continue
                    if found == []:
                        submit(chunk, alone, whole=True)
                        continue
                    if found and (spent := sum(outcome.seconds for outcome in found)):
                        seconds = spent / len(found)
                        self._seconds_a_call = spent / max(sum(outcome.calls for outcome in found), 1)
                    yield from zip(chunk, found or [DIED], strict=True)
        except (KeyboardInterrupt, SystemExit):
            if self._given is None:
                stop_local_workers()
            raise
        finally:
            for future in running:
                future.cancel()

    def _first_done(self, running: _Running) -> set[Future[list[Outcome]]]:
        """A job that has begun ends by its own timeout. But a cluster with no workers never begins one."""
        max_wait = min(max(self.max_wait, _LEAST_WAIT), threading.TIMEOUT_MAX)
        while not (done := wait(running, max_wait, FIRST_COMPLETED).done):
            if self._given is not None and not any(future.running() for future in running):
                raise OutOfTime(
                    "no worker answered in the time that was left. "
                    "See that the cluster has workers, or raise inference.max_seconds."
                )
        return done

    def _guess(self, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]) -> float:
        """A job's seconds, before one has been timed."""
        if task is tasks.simulate and jobs and self._seconds_a_call:
            return self._seconds_a_call * len(jobs[0][0])
        return math.inf

    def _submit(
        self,
        payload: Payload,
        terms: tasks.Terms | None,
        task: Callable[..., Any],
        chunk: list[tuple[Any, ...]],
    ) -> Future[list[Outcome]]:
        if self._given is not None:
            try:
                return self._given.submit(run_with_timeout, payload, terms, self._timeout, False, task, chunk)
            except BrokenExecutor:  # it cannot be mended from here, so local processes go on
                self._given = None
        from loky import get_reusable_executor

        try:
            local = get_reusable_executor(
                self._workers, timeout=60, env=ONE_THREAD, initializer=follow_parent, initargs=(os.getpid(),)
            )
            _local[:] = [local]
            sent = replace(payload, context=self._context) if payload.content else payload
            future: Future[list[Outcome]] = local.submit(
                run_with_timeout, sent, terms, self._timeout, True, task, chunk
            )
        except BrokenExecutor:  # in the moment since it was handed out
            return self._submit(payload, terms, task, chunk)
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
