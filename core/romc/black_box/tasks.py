"""What runs in a worker: the tasks on one seed, the code that they are sent, and their timeout.

Every task takes the run's `Work` and a fresh `CountedSimulator` first, and works in the user's units. Each
brings its own random stream, so no worker changes a result.
"""

import ctypes
import faulthandler
import math
import os
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import invalidate_caches
from pathlib import Path
from time import monotonic, sleep
from typing import Any, NamedTuple, cast

import numpy as np

from ...arrays import Floats, Mask
from ...errors import InputError, quote, users_code
from ...labels import Labels
from ...wording import counted
from . import own_modules
from .objective import (
    CallsSpent,
    CountedSimulator,
    Objective,
    Optimiser,
    Region,
    RegionBuilder,
    SimulatorCode,
    Surrogate,
)
from .parts import training_size

# A user's region is sampled by a defensive mixture too: it, the same made larger, and the prior.
_HALO_SHARE = 0.2
PRIOR_SHARE = 0.1
_HALO_VOLUME = 6.0
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_INTERPRETER = uuid.uuid4()


class Terms(NamedTuple):
    """What a run settles after its code has been sent."""

    informative: Mask
    divisors: Floats
    most_calls: float  # for each job


@dataclass(frozen=True)
class Work:
    """The code that is sent to the workers."""

    model: SimulatorCode
    optimiser: Optimiser | None
    region: RegionBuilder | None
    surrogate: Surrogate | None


class Proposed(NamedTuple):
    """Points for the regions of one seed or of several."""

    points: Floats  # (points, parameters)
    region: Floats  # (points,): the one that each was drawn for
    log_density: Floats  # (points,): of the number that its seed expects there, per unit of volume
    outside: Mask  # (points,): in none of its seed's regions
    owner: Floats  # (regions,)
    designs: Floats  # (regions, points, parameters): its optimum, and then points in and around it


def simulate(work: Work, simulator: CountedSimulator, seeds: Floats, thetas: Floats) -> Floats:
    """The outputs for pairs of a seed and parameters: (pairs, outputs)."""
    return np.array([simulator.outputs(theta, seed) for seed, theta in zip(seeds, thetas, strict=True)])


def solve(
    work: Work, simulator: CountedSimulator, noise: Floats, starts: Floats, rng: np.random.Generator
) -> Floats:
    """Minimise one seed's distance from `starts` (starts, parameters).

    Returns:
        (optima, parameters + 1): each optimum, and then its distance.
    """
    assert work.optimiser is not None
    objective = Objective(simulator, noise)
    size = starts.shape[1]
    with users_code("the optimiser"):
        found = np.asarray(work.optimiser(objective, starts, rng), float)
    if not found.size or found.size % size or np.isnan(found).all():
        raise InputError(f"the optimiser must give points of {counted(size, 'number')}, not {quote(found)}.")
    optima = np.clip(found.reshape(-1, size), *objective.bounds.T)
    return np.column_stack([optima, [objective(optimum) for optimum in optima]])


# The builder runs in this, and so do its regions' own methods.
@users_code("the region")
def propose(
    work: Work,
    simulator: CountedSimulator,
    noise: Floats,
    optima: Floats,
    epsilon: float,
    count: int,
    from_prior: Floats,
    rng: np.random.Generator,
) -> Proposed:
    """Build a region around each separate optimum of one seed, and draw points in and around them.

    Args:
        noise: (rows, 1): the seed of each observed row.
        optima: (optima, parameters), all within ε.
        count: About how many points to draw, those from the prior included.
        from_prior: (points, parameters). The caller has drawn them, and adds their part of the density.
    """
    assert work.region is not None
    objective = Objective(simulator, noise)
    size = optima.shape[1]
    regions: list[tuple[Floats, Region]] = []
    for optimum in optima:
        if not any(region.density(optimum[None])[0] > 0 for _, region in regions):
            regions.append((optimum, work.region(objective, optimum, epsilon)))
    each = max(2, (count - len(from_prior)) // len(regions))
    in_halo = max(1, round(_HALO_SHARE * each))
    stretch = min(3, _HALO_VOLUME ** (1 / size))

    def drawn(optimum: Floats, region: Region, points: int, moved: int) -> Floats:
        found = np.array(region.draw(rng, points), float)
        found[:moved] = optimum + stretch * (found[:moved] - optimum)
        return found

    points = np.concatenate([*(drawn(*region, each, in_halo) for region in regions), from_prior])
    within = sum(region.density(points) for _, region in regions)
    around = sum(region.density(optimum + (points - optimum) / stretch) for optimum, region in regions)
    log_density = np.log((each - in_halo) * within + in_halo * around / stretch**size)
    training = training_size(size)
    designs = [
        np.vstack([optimum, drawn(optimum, region, training, training // 2)]) for optimum, region in regions
    ]
    region_of = np.arange(len(points)) // each % len(regions)
    owner = np.zeros(len(regions), dtype=int)
    return Proposed(points, region_of, log_density, np.asarray(within == 0), owner, np.array(designs))


@users_code("the surrogate")
def predict(
    work: Work,
    simulator: CountedSimulator,
    design: Floats,
    known: Floats,
    points: Floats,
    rng: np.random.Generator,
) -> Floats:
    """The distances at `points`, from a surrogate that is fitted to those `known` at the `design`."""
    assert work.surrogate is not None
    return np.reshape(work.surrogate(design, known, rng)(points), len(points))


# Only the last: cloudpickle keeps one copy of a class, whose methods see the globals that came last.
_unpacked: dict[uuid.UUID, Work] = {}
_lock = threading.Lock()


class ProcessContext(NamedTuple):
    """What a process inherits when it starts. Local workers outlast a run, so they are told again."""

    folder: Path
    path: list[str]
    environment: dict[str, str]

    @classmethod
    def here(cls) -> "ProcessContext":
        return cls(Path.cwd(), list(sys.path), os.environ | ONE_THREAD)

    def adopt(self) -> None:
        os.chdir(self.folder)
        sys.path[:] = self.path
        for name in os.environ.keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment)


@dataclass(frozen=True)
class Payload:
    """A run's code on its way to the workers. It is pickled once, and sent to a worker only when it asks."""

    key: uuid.UUID
    sender: tuple[uuid.UUID, int]
    work: Work | None  # for the sender's own threads
    content: bytes | None
    context: ProcessContext | None = None

    @classmethod
    def of(cls, work: Work) -> "Payload":
        with users_code("the simulator cannot be sent to a worker: pickling it"):
            return cls(uuid.uuid4(), _this_process(), work, own_modules.dumps(work))

    @property
    def label(self) -> "Payload":
        """Enough for a worker that has had the whole."""
        return replace(self, content=None, context=None)

    def opened(self) -> Work | None:
        """In a worker. None if it needs the whole."""
        if self.work is not None:
            return self.work
        with _lock:
            if self.key not in _unpacked and self.content is not None:
                _unpacked.clear()
                _unpacked[self.key] = self._unpack(self.content)
            return _unpacked.get(self.key)

    def _unpack(self, content: bytes) -> Work:
        elsewhere = self.sender != _this_process()
        if self.context is not None:
            self.context.adopt()
        if elsewhere:
            for name in own_modules.own_modules():  # those of earlier runs
                del sys.modules[name]
            invalidate_caches()
        with users_code("the simulator cannot be sent to a worker: unpickling it"):
            work, modules = own_modules.loads(content)
        if elsewhere:
            sys.modules.update(modules)
        return cast(Work, work)

    def __reduce__(self) -> tuple[Any, ...]:
        return Payload, (self.key, self.sender, None, self.content, self.context)


def _this_process() -> tuple[uuid.UUID, int]:
    return _INTERPRETER, os.getpid()


class Outcome(NamedTuple):
    """What came of one task."""

    value: Any  # None where the task was lost
    calls: int = 0  # of the simulator
    loss: str | None = None  # why it was lost, in words. None where it ran out of calls
    failures: dict[float, str] | None = None  # what single simulations raised, by their seed
    labels: Labels | None = None  # of the last outputs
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


def run_with_timeout(
    payload: Payload,
    terms: Terms | None,
    timeout: float,
    expendable: bool,
    task: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
) -> list[Outcome]:
    """Run `task(work, simulator, *job)` for each job, and give up on one in which a simulation hangs.

    Args:
        terms: None for a task that needs no distance.
        timeout: In seconds, for each call of the simulator.
        expendable: Whether this process may end itself where native code hangs and holds Python's lock.

    Returns:
        One for each job, or none at all if this worker has yet to be sent the whole payload.
    """
    if (work := payload.opened()) is None:
        return []
    if terms is not None:
        work = replace(
            work, model=replace(work.model, informative=terms.informative, divisors=terms.divisors)
        )
    most_calls = math.inf if terms is None else terms.most_calls
    outcomes: list[Outcome] = []
    while len(outcomes) < len(jobs):
        outcomes += _WatchedThread(work, most_calls, task, jobs[len(outcomes) :]).watched(timeout, expendable)
    return outcomes


class _WatchedThread:
    """Some jobs in a thread of their own, so that a simulator that hangs costs that job alone."""

    def __init__(
        self, work: Work, most_calls: float, task: Callable[..., Any], jobs: Sequence[tuple[Any, ...]]
    ) -> None:
        self._most_calls = most_calls
        self._thread = threading.Thread(target=self._run, args=(work, task, jobs), daemon=True)
        self._simulator = CountedSimulator(work.model, most_calls)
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
        so_far = [*self._outcomes, Outcome(None, self._simulator.calls, failure)]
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
                    self._simulator = simulator = CountedSimulator(work.model, self._most_calls)
                    value = None
                    with suppress(CallsSpent):
                        value = task(work, simulator, *job)
                    counts = simulator.calls, None, simulator.failures, simulator.labels
                    self._outcomes.append(Outcome(value, *counts, monotonic() - began))
        except BaseException as error:  # raised again in the thread that reports
            self._error = error
