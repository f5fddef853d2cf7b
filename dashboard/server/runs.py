"""Background runs. Each distinct scene is computed once, for as long as somebody is watching it.

Runs take turns on the cores: first frames before refinement, then whichever has had the least. First frames
go in order of arrival, as a crowd of them that shared the cores evenly would all be late.
"""

import gc
import itertools
import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from time import monotonic, process_time, thread_time
from typing import Any, NamedTuple, Protocol, TypeAlias

import jax
from cachetools import LRUCache

from priorpad.core.errors import InputError
from priorpad.core.resources import cores

# A turn that lasts longer, as a compilation or a huge network's iteration does, gives up its seat.
_LONG_TURN = 0.25
_PATIENCE = 0.5
Start: TypeAlias = Callable[["Run"], Iterable[Any]]
_LOG = logging.getLogger(__name__)
KEPT_RUNS = 48
KEPT_BYTES = 250_000_000
# Snapshots are shown no more often than this, so that all who watch a run also share its frames.
_FRAME_GAP = 0.08
_TURN_SECONDS = 0.04
_BLOCKED_SECONDS = 0.1
# A run leaves cycles of few objects but large arrays, which Python would be slow to notice.
_RUNS_TO_COLLECT = 10
_LARGE_BYTES = 50_000_000
_FIRST_FRAME_SECONDS = 1.5  # a run that needs more loses its precedence


class Priority(NamedTuple):
    """A run's place in the scheduler's queue. The least goes first."""

    refining: bool  # it has a picture on the screen already
    used: float  # seconds of refinement so far
    arrival: int
    slow: bool  # its last turn was long, so it waits until no other long one is under way


class Scheduler:
    """Cooperative time-sharing of the cores: at most `seats` runs compute at once."""

    def __init__(self, seats: int) -> None:
        self._seats = seats
        self._changed = threading.Condition()
        self._queue: list[Priority] = []
        self._seated: dict[object, tuple[float, bool]] = {}  # since when, and whether slow
        self._arrivals: dict[object, int] = defaultdict(itertools.count().__next__)

    def take(self, who: object, *, refining: bool, used: float, on_wait: Callable[[], bool]) -> None:
        """Ends the turn of `who`, and waits for its next. In a long wait, `on_wait` says whether to go on."""
        with self._changed:
            since = monotonic()
            slow = since - self._seated.pop(who, (since, False))[0] > _LONG_TURN
            priority = Priority(refining, used * refining, self._arrivals[who], slow and refining)
            self._queue.append(priority)
            if self._next() != priority:
                self._changed.notify_all()
            while self._next() != priority and (monotonic() - since < _PATIENCE or on_wait()):
                self._changed.wait(_LONG_TURN / 3)
            self._queue.remove(priority)
            self._seated[who] = monotonic(), priority.slow

    def leave(self, who: object) -> None:
        with self._changed:
            self._seated.pop(who, None)
            self._arrivals.pop(who, None)
            self._changed.notify_all()

    def _next(self) -> Priority | None:
        long = sum(slow or monotonic() - since > _LONG_TURN for since, slow in self._seated.values())
        if len(self._seated) - long >= self._seats:
            return None
        return min(
            (priority for priority in self._queue if not (priority.slow and long >= self._seats)),
            default=None,
        )


# Otherwise a figure's small computations would queue behind the sampler's long ones.
jax.config.update("jax_cpu_enable_async_dispatch", False)  # type: ignore[no-untyped-call]


class Watcher(Protocol):
    """Somebody for whose sake a run goes on."""

    @property
    def paused(self) -> bool: ...

    @property
    def blocked(self) -> bool:
        """Whether the run that this one goes on from has yet to end."""

    @property
    def basis(self) -> Any:
        """The result of that run."""

    @property
    def viewing(self) -> bool:
        """Whether the run moves on a screen. Only that gives it a greater share of the cores."""

    @property
    def on_change(self) -> Callable[[], None]:
        """Called on the run's thread, when it has a new snapshot, has to wait, or has ended."""

    @property
    def focus(self) -> Callable[[], Any]:
        """Names the distribution on the watcher's screen, which is sampled first."""


class Run:
    """A stream of snapshots, on a thread of its own. It stops or pauses between them."""

    def __init__(self, subject: object) -> None:
        self.subject = subject
        self.latest: Any = None
        self.basis: Any = None  # the result that it goes on from, if any
        self.watchers: list[Watcher] = []
        self.failed = False
        self.abandoned = False
        self.cause: str | None = None
        self.queued = False
        self.ended = threading.Event()
        self.watchers_changed = threading.Event()

    def keep_waiting(self) -> bool:
        """Tells the watchers that the run is queued. False if none are left."""
        if not self.queued:
            self.queued = True
            self.announce()
        return bool(self.watchers)

    def announce(self) -> None:
        for watcher in list(self.watchers):
            watcher.on_change()


class Runs:
    """All of a server's runs. Finished ones stay in an LRU cache, for whoever asks next."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._scheduler = Scheduler(seats=max(1, cores() // 2))  # a run has chains for two cores
        self._ended = itertools.count(1)
        self._going: dict[object, Run] = {}
        self._kept: LRUCache[object, Run] = LRUCache(KEPT_BYTES, getsizeof=_bytes_of)

    def watch(self, watcher: Watcher, subject: object, start: Start) -> Run:
        """The run of `subject`: a kept one, one under way, or else a new one of the snapshots of `start`."""
        with self._lock:
            if subject in self._kept:
                return self._kept[subject]
            if (run := self._going.get(subject)) is None:
                run = Run(subject)
                self._going[subject] = run
                threading.Thread(
                    target=self._work, args=(run, start), name="priorpad-run", daemon=True
                ).start()
            run.watchers.append(watcher)
        run.watchers_changed.set()
        return run

    @property
    def idle(self) -> bool:
        return not self._going

    def leave(self, watcher: Watcher, run: Run) -> None:
        with self._lock:
            if watcher in run.watchers:
                run.watchers.remove(watcher)
        run.watchers_changed.set()

    def _work(self, run: Run, start: Start) -> None:
        try:
            self._advance(run, start)
        except InputError as error:  # what only running a user's simulator can show
            run.failed = True
            run.cause = str(error)
        except Exception:
            run.failed = True
            _LOG.exception("A run failed")
        self._scheduler.leave(run)
        run.queued = False
        large = _bytes_of(run) > _LARGE_BYTES
        with self._lock:
            if not run.abandoned:
                del self._going[run.subject]
                self._keep(run)
            else:
                run.latest = None
        run.ended.set()
        run.announce()
        run.watchers = []
        if next(self._ended) % _RUNS_TO_COLLECT == 0 or large:
            gc.collect()

    def _advance(self, run: Run, start: Start) -> None:
        """Take turns until the snapshots end, or nobody watches."""
        snapshots = None
        snapshot = None
        refining = False
        used = 0.0
        last_shown = 0.0
        while self._wanted(run):
            if not refining and (getattr(snapshot, "showable", False) or used > _FIRST_FRAME_SECONDS):
                refining = True
                used = 0.0
            for_each = used / max(sum(watcher.viewing for watcher in list(run.watchers)), 1)
            self._scheduler.take(run, refining=refining, used=for_each, on_wait=run.keep_waiting)
            began = monotonic()
            cost = _stopwatch()
            waited = run.queued
            run.queued = False
            if not run.watchers:
                continue
            if snapshots is None:
                snapshots = iter(start(run))
            for snapshot in snapshots:
                news = (
                    waited
                    or not run.latest
                    or getattr(snapshot, "stage", 0) != getattr(run.latest, "stage", 0)
                )
                if news or monotonic() - last_shown > _FRAME_GAP * len(self._going):
                    run.latest = snapshot
                    last_shown = monotonic()
                    waited = False
                    run.announce()
                if monotonic() - began > _TURN_SECONDS or not run.watchers:
                    break
            else:
                run.latest = snapshot
                return
            used += monotonic() - began if refining else cost()

    def _wanted(self, run: Run) -> bool:
        """Waits, without a seat, while all who watch are paused or blocked."""
        while True:
            run.watchers_changed.clear()
            with self._lock:
                if not run.watchers:
                    run.abandoned = True
                    del self._going[run.subject]
                    return False
                if active := [each for each in run.watchers if not (each.paused or each.blocked)]:
                    run.basis = active[0].basis
                    return True
            self._scheduler.leave(run)
            run.watchers_changed.wait(_BLOCKED_SECONDS)

    def _keep(self, run: Run) -> None:
        if run.failed or _bytes_of(run) > KEPT_BYTES:
            return
        self._kept[run.subject] = run
        if len(self._kept) > KEPT_RUNS:  # the cache itself bounds only the bytes
            self._kept.popitem()


def _stopwatch() -> Callable[[], float]:
    """Seconds from now, less those lost to other threads: a crowd makes a quick run ten times as slow."""
    began, own_before, all_before = monotonic(), thread_time(), process_time()

    def read() -> float:
        own = thread_time() - own_before
        others = process_time() - all_before - own
        return max(own, monotonic() - began - others)

    return read


def _bytes_of(run: Run) -> int:
    return int(getattr(run.latest, "nbytes", 0))
