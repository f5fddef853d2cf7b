"""Background runs. A visitor has at most one, and a newer scene retires the older run."""

import logging
import threading
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

Snapshot = TypeVar("Snapshot")

_LOG = logging.getLogger(__name__)


class Job(Generic[Snapshot]):
    """Goes through a stream of snapshots on a thread of its own, and stops or pauses between them."""

    def __init__(
        self,
        start: Callable[[], Iterable[Snapshot]],
        on_change: Callable[[], None],
        after: "Job[Any] | None" = None,
    ) -> None:
        self.latest: Snapshot | None = None
        self.finished = self.failed = self.retired = False
        self._on_change, self._after = on_change, after
        self._may_run = threading.Event()
        self._may_run.set()
        self._thread = threading.Thread(target=self._work, args=(start,), name="priorpad-run", daemon=True)
        self._thread.start()

    @property
    def paused(self) -> bool:
        return not (self.finished or self._may_run.is_set())

    def toggle_pause(self) -> None:
        if self._may_run.is_set() and not self.retired:
            self._may_run.clear()
        else:
            self._may_run.set()

    def retire(self) -> None:
        self.retired = not self.finished
        self._may_run.set()

    def wait(self, timeout: float | None = None) -> None:
        self._thread.join(timeout)

    def _work(self, start: Callable[[], Iterable[Snapshot]]) -> None:
        if self._after is not None:
            self._after.wait()
            self._after = None
        try:
            for snapshot in () if self.retired else start():
                self.latest = snapshot
                self._on_change()
                self._may_run.wait()
                if self.retired:
                    return
        except Exception:
            if not self.retired:
                self.failed = True
                _LOG.exception("A run failed")
        finally:
            self.finished = True
            self._on_change()


class Runner:
    """Keeps one job running, on the newest thing it was given to follow."""

    def __init__(self) -> None:
        self._subject: object = None
        self._job: Job[Any] | None = None
        self._retired: Job[Any] | None = None
        # The last of each kind, so that coming back to a page computes nothing again.
        self._finished: dict[type, tuple[object, Job[Any]]] = {}

    def follow(
        self, subject: object, start: Callable[[], Iterable[Snapshot]], on_change: Callable[[], None]
    ) -> Job[Snapshot]:
        if self._job is not None and self._job.finished and not self._job.retired:
            self._finished[type(self._subject)] = self._subject, self._job
        known, job = self._finished.get(type(subject), (None, None))
        if job is not None and known is subject:
            if job is not self._job:
                self.stop()
            return job
        if self._job is None or self._subject is not subject or self._job.retired:
            self.stop()
            # The last run may still be in a long iteration or a compilation. The new one starts beside it
            # but waits for the one before, so that quick edits cannot pile up threads.
            self._subject, self._job, self._retired = subject, Job(start, on_change, self._retired), self._job
        return self._job

    def stop(self) -> None:
        if self._job is not None:
            self._job.retire()
