"""What runs in a worker: the tasks on one seed, the code that they are sent, and their timeout.

Every task takes the run's `Work` and a fresh `CountedSimulator` first, and works in the user's units. Each
brings its own random stream, so no worker changes a result.
"""

import ctypes
import faulthandler
import os
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import invalidate_caches
from pathlib import Path
from time import monotonic, sleep
from typing import Any, NamedTuple, cast

import numpy as np

from ....arrays import Floats, Mask
from ....errors import InputError, quote, users_code
from . import own_modules
from .objective import CountedSimulator, Objective, Optimiser, Region, RegionBuilder, SimulatorCode, Surrogate
from .parts import REGIONS, AffineRegion, training_size

# A defensive mixture, like the pooled one: the regions, the same made larger, and the prior.
_HALO_SHARE = 0.25
PRIOR_SHARE = 0.1
_HALO_VOLUME = 6.0
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
_INTERPRETER = uuid.uuid4()


class Pilot(NamedTuple):
    """What a run's first simulations settle, after its code has been sent."""

    informative: Mask
    divisors: Floats
    shape: str


@dataclass(frozen=True)
class Work:
    """The code that is sent to the workers."""

    model: SimulatorCode
    optimiser: Optimiser
    region: RegionBuilder | None  # the user's own; otherwise the pilot's shape says which
    surrogate: Surrogate | None

    def after(self, pilot: Pilot) -> "Work":
        model = replace(self.model, informative=pilot.informative, divisors=pilot.divisors)
        return replace(self, model=model, region=self.region or REGIONS[pilot.shape])


class SeedSamples(NamedTuple):
    """What one seed's regions gave."""

    thetas: Floats  # (points, parameters): those within ε
    density: Floats  # (points,): the expected number of the regions' points per unit of volume there
    outside: Mask  # (points,): those in none of the regions themselves
    frames: list[tuple[Floats, Floats, Floats]]  # each region's optimum, centre and half sides as rows


def simulate(work: Work, simulator: CountedSimulator, seeds: Floats, thetas: Floats) -> Floats:
    """The outputs for pairs of a seed and parameters: (pairs, outputs)."""
    return np.array([simulator.outputs(theta, seed) for seed, theta in zip(seeds, thetas, strict=True)])


def has_labels(work: Work, simulator: CountedSimulator, theta: Floats) -> bool:
    """Whether the outputs at `theta` come with names. A call that fails gets the benefit of the doubt."""
    simulator.outputs(theta, 0)
    return simulator.labels is not None or simulator.failure is not None


def solve(
    work: Work, simulator: CountedSimulator, noise: Floats, starts: Floats, rng: np.random.Generator
) -> Floats:
    """Minimise one seed's distance from `starts` (starts, parameters).

    Returns:
        (optima, parameters + 1): each optimum, and then its distance.
    """
    objective = Objective(simulator, noise)
    size = starts.shape[1]
    with users_code("the optimiser"):
        found = np.asarray(work.optimiser(objective, starts, rng), float)
    if not found.size or found.size % size or np.isnan(found).all():
        raise InputError(f"the optimiser must give points of {size} number(s), not {quote(found)}.")
    optima = np.clip(found.reshape(-1, size), *objective.bounds.T)
    return np.column_stack([optima, [objective(optimum) for optimum in optima]])


# The builder runs in this, and so do its regions' own methods.
@users_code("the region")
def sample(
    work: Work,
    simulator: CountedSimulator,
    noise: Floats,
    optima: Floats,
    epsilon: float,
    count: int,
    from_prior: Floats,
    rng: np.random.Generator,
) -> SeedSamples:
    """Build a region around each separate optimum of one seed, and try points in and around them.

    Args:
        noise: (rows, 1): the seed of each observed row.
        optima: (optima, parameters), all within ε.
        count: About how many points to try, those from the prior included.
        from_prior: (points, parameters), drawn by the caller, who has the prior.
    """
    assert work.region is not None
    objective = Objective(simulator, noise)
    low, high = objective.bounds.T
    size = optima.shape[1]
    regions: list[tuple[Floats, Region]] = []
    for optimum in optima:
        if not any(region.density(optimum[None])[0] > 0 for _, region in regions):
            regions.append((optimum, work.region(objective, optimum, epsilon)))
    per_region = max(2, (count - len(from_prior)) // len(regions))
    in_halo = max(1, round(_HALO_SHARE * per_region))
    stretch = min(3, _HALO_VOLUME ** (1 / size))
    matches = [from_prior[[objective(theta) <= epsilon for theta in from_prior]]]
    for optimum, region in regions:
        points = _with_halo(optimum, region.draw(rng, per_region), in_halo, stretch)
        points = points[np.all((points >= low) & (points <= high), axis=1)]
        if work.surrogate is None or not len(points):
            distances = np.array([objective(theta) for theta in points])
        else:
            design = region.draw(rng, training_size(size))
            design = _with_halo(optimum, design, training_size(size) // 2, stretch)
            distances = _predicted(work.surrogate, objective, np.vstack([optimum, design]), points, rng)
        matches.append(points[distances <= epsilon])
    thetas = np.concatenate(matches)
    within = sum(region.density(thetas) for _, region in regions)
    around = sum(region.density(optimum + (thetas - optimum) / stretch) for optimum, region in regions)
    density = (per_region - in_halo) * within + in_halo * around / stretch**size
    frames = [(optimum, *_frame(region, rng)) for optimum, region in regions]
    return SeedSamples(thetas, np.asarray(density), np.asarray(within == 0), frames)


def _with_halo(optimum: Floats, points: Floats, in_halo: int, stretch: float) -> Floats:
    """The first `in_halo` points are moved away from the optimum, for where the region bends."""
    return np.concatenate([optimum + stretch * (points[:in_halo] - optimum), points[in_halo:]])


def _predicted(
    surrogate: Surrogate, objective: Objective, design: Floats, points: Floats, rng: np.random.Generator
) -> Floats:
    """The distances at `points`, from a surrogate that is fitted to those at the `design`."""
    design = np.clip(design, *objective.bounds.T)
    distances = np.array([objective(theta) for theta in design])
    if not np.isfinite(distances).all():  # no smooth stand-in can follow an edge
        return np.array([objective(theta) for theta in points])
    with users_code("the surrogate"):
        predict = surrogate(design, distances, rng)
        return np.reshape(predict(points), len(points))


def _frame(region: Region, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Its centre and half sides, for the figures."""
    if isinstance(region, AffineRegion):
        return region.centre, region.sides
    points = region.draw(rng, 200)
    return (points.max(axis=0) + points.min(axis=0)) / 2, np.diag(np.ptp(points, axis=0) / 2)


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


def run_with_timeout(
    payload: Payload,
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
        One for each job, or none at all if this worker has yet to be sent the whole payload.
    """
    if (work := payload.opened()) is None:
        return []
    work = work if pilot is None else work.after(pilot)
    outcomes: list[Outcome] = []
    while len(outcomes) < len(jobs):
        outcomes += _WatchedThread(work, task, jobs[len(outcomes) :]).watched(timeout, expendable)
    return outcomes


class _WatchedThread:
    """Some jobs in a thread of their own, so that a simulator that hangs costs that job alone."""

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
