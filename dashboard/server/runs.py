"""Background runs. Each distinct scene is computed once, for as long as somebody is watching it."""

import gc
import itertools
import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeAlias

import jax

from priorpad.core.errors import InputError
from priorpad.core.resources import cores

from .turns import Turns

if TYPE_CHECKING:
    from .jobs import Job

Start: TypeAlias = Callable[["Run"], Iterable[Any]]

# Otherwise a figure's small computations would queue behind the sampler's long ones.
jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]

_LOG = logging.getLogger(__name__)
KEPT_RUNS = 48
KEPT_BYTES = 250_000_000
# Snapshots are shown no more often than this, so that all who watch a run also share its frames.
_FRAME_GAP = 0.08
_TURN = 0.04
# A run leaves cycles of few objects but large arrays, which Python would be slow to notice.
_RUNS_TO_COLLECT = 10
_FIRST_FRAME_SECONDS = 1.5  # a run that needs more loses its precedence


class Run:
    """A stream of snapshots, on a thread of its own. It stops or pauses between them."""

    def __init__(self, subject: object) -> None:
        self.subject = subject
        self.latest: Any = None
        self.watchers: list[Job[Any]] = []
        self.failed = self.abandoned = False
        self.cause: str | None = None
        self.queued = False
        self.ended = threading.Event()
        self.stirred = threading.Event()

    def wait_on(self) -> bool:
        """Tells the watchers that it is waiting, if any are left."""
        if not self.queued:
            self.queued = True
            self.announce()
        return bool(self.watchers)

    def announce(self) -> None:
        for job in list(self.watchers):
            job.on_change()


class Runs:
    """All of a server's. Finished ones are kept, within bounds, for whoever comes next."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns = Turns(seats=max(1, cores() // 2))  # a run has chains for two cores
        self._ended = itertools.count(1)
        self._going: dict[object, Run] = {}
        self._kept: OrderedDict[object, Run] = OrderedDict()

    def watch(self, job: "Job[Any]", subject: object, start: Start) -> Run:
        with self._lock:
            if subject in self._kept:
                self._kept.move_to_end(subject)
                return self._kept[subject]
            if (run := self._going.get(subject)) is None:
                run = self._going[subject] = Run(subject)
                threading.Thread(
                    target=self._work, args=(run, start), name="priorpad-run", daemon=True
                ).start()
            run.watchers.append(job)
        run.stirred.set()
        return run

    def leave(self, job: "Job[Any]", run: Run) -> None:
        with self._lock:
            if job in run.watchers:
                run.watchers.remove(job)
        run.stirred.set()

    def _work(self, run: Run, start: Start) -> None:
        try:
            self._advance(run, start)
        except InputError as error:  # what only running a user's simulator can show
            run.failed = True
            run.cause = str(error)
        except Exception:
            run.failed = True
            _LOG.exception("A run failed")
        self._turns.leave(run)
        run.queued = False
        with self._lock:
            if not run.abandoned:
                del self._going[run.subject]
                self._keep(run)
        run.ended.set()
        run.announce()
        run.watchers = []
        if next(self._ended) % _RUNS_TO_COLLECT == 0:
            gc.collect()

    def _advance(self, run: Run, start: Start) -> None:
        snapshots = None
        snapshot = None
        used = 0.0
        shown = 0.0
        while self._wanted(run):
            refining = getattr(snapshot, "showable", False) or used > _FIRST_FRAME_SECONDS
            self._turns.take(run, refining=refining, used=used, on_wait=run.wait_on)
            began = monotonic()
            waited = run.queued
            run.queued = False
            if not run.watchers:
                continue
            for snapshot in (snapshots := snapshots or iter(start(run))):
                news = (
                    waited
                    or not run.latest
                    or getattr(snapshot, "stage", 0) != getattr(run.latest, "stage", 0)
                )
                if news or monotonic() - shown > _FRAME_GAP * len(self._going):
                    run.latest = snapshot
                    shown = monotonic()
                    waited = False
                    run.announce()
                if monotonic() - began > _TURN or not run.watchers:
                    break
            else:
                run.latest = snapshot
                return
            used += monotonic() - began

    def _wanted(self, run: Run) -> bool:
        """Waits while all who watch have paused."""
        while True:
            run.stirred.clear()
            with self._lock:
                if not run.watchers:
                    run.abandoned = True
                    del self._going[run.subject]
                    return False
                if not all(job.paused for job in run.watchers):
                    return True
            self._turns.leave(run)
            run.stirred.wait()

    def _keep(self, run: Run) -> None:
        if not run.failed:
            self._kept[run.subject] = run
        while (
            len(self._kept) > KEPT_RUNS
            or sum(getattr(each.latest, "nbytes", 0) for each in self._kept.values()) > KEPT_BYTES
        ):
            self._kept.popitem(last=False)
