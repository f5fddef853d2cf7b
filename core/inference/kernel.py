"""HMC transitions for all chains: their random numbers, and the threads that run the compiled code."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter
from typing import NamedTuple, TypeAlias

import numpy as np

from ..arrays import Floats, Mask
from ..programs import precision_of
from ..resources import cores
from .batches import most_at_once
from .target import OUTSIDE, Target
from .trajectories import PROBES, Course, Flight, Plan, fly

# Chains advance in groups of one fixed size, so neither their number nor the number of cores
# changes what is compiled or what is computed.
GROUP = 4
_DIVERGENCE = 1_000  # in nats, as in Stan
_SLICE_SECONDS = 0.05

_CORES = cores()
# Roomy, so that a retired run that is finishing a costly gradient does not hold up the next.
_THREADS = ThreadPoolExecutor(16 * _CORES, "priorpad-chains")


class Iterations(NamedTuple):
    """A few iterations in a row."""

    positions: Floats  # (iterations, chains, size)
    acceptance: Floats  # (iterations, chains)
    divergent: Mask  # (iterations, chains)
    counted: Mask  # (iterations, chains): a chain's stretch may end early


# It yields whenever it has worked for a while, so that it can be paused or dropped.
Moving: TypeAlias = Generator[None, None, Iterations]


class Pace:
    """How many steps fit between two pauses. Where a trajectory pauses changes none of its numbers."""

    def __init__(self) -> None:
        self.steps = 1

    def note(self, steps: int, seconds: float) -> None:
        self.steps = max(1, int(_SLICE_SECONDS * steps / seconds))


def move(
    target: Target,
    rng: np.random.Generator,
    positions: Floats,
    step_sizes: Floats,
    steps: int,
    softness: float,
    pace: Pace,
) -> Moving:
    """Advance every chain. An iteration is one reflection proposal and one trajectory.

    Args:
        target: The density.
        rng: The source of momenta and of Metropolis's coins.
        positions: (chains, size).
        step_sizes: (iterations, chains), for up to `most_at_once(size)` iterations.
        steps: Leapfrog steps, the same for all chains.
        softness: From 1 at the start of warm-up to 0 for the real density.
        pace: That of this density's earlier moves.
    """
    chains, size = positions.shape
    iterations = len(step_sizes)
    real = precision_of(target.density)
    zeros = partial(np.zeros, dtype=real)
    room = chains, most_at_once(size)
    inverse_mass = np.broadcast_to(1 / target.mass, size).astype(real)
    plan = Plan(zeros((*room, size)), zeros((*room, 3)))
    plan.momenta[:, :iterations] = rng.standard_normal((chains, iterations, size), dtype=np.float32)
    plan.momenta[:, :iterations] /= np.sqrt(inverse_mass)
    plan.settings[:, :iterations] = np.dstack([step_sizes.T, rng.random((chains, iterations, 2))])
    start = Flight(zeros((chains, 5, size)), zeros((chains, 2)), zeros((*room, size)), zeros((*room, 2)))
    start.vectors[:, 2] = positions
    start.vectors[:, 4] = plan.momenta[:, 0]
    course = Course(inverse_mass, target.mirror.astype(real), real(softness))
    end = yield from _in_groups(target, course, plan, start, iterations, PROBES + steps, pace)
    gain, last = end.outcomes[:, :iterations].astype(float).T
    gain[np.isnan(gain)] = -np.inf
    divergent = (gain < -_DIVERGENCE) & (last != real(OUTSIDE))
    path = end.path[:, :iterations].swapaxes(0, 1)
    return Iterations(path, np.exp(np.minimum(gain, 0)), divergent, np.ones_like(divergent))


def _in_groups(
    target: Target, course: Course, plan: Plan, start: Flight, iterations: int, period: int, pace: Pace
) -> Generator[None, None, Flight]:
    """A group on each core, for as many turns at a time as the pace allows."""
    chains = len(plan.momenta)
    groups = np.resize(np.arange(chains), (-(-chains // GROUP), GROUP))
    plans = [Plan(*(part[group] for part in plan)) for group in groups]
    flights = [Flight(*(part[group] for part in start)) for group in groups]

    def advance(span: Floats, index: int) -> None:
        flown = fly(target.density, target.arguments, course, plans[index], flights[index], span)
        flights[index] = Flight(*map(np.asarray, flown))

    paused = perf_counter()
    for first in range(0, len(groups), _CORES):
        left = range(0 if target.mirror.min() < 0 else 1, iterations * period)
        while left:
            began = perf_counter()
            if began - paused > _SLICE_SECONDS / 2:
                yield
                began = paused = perf_counter()
            now = left[: pace.steps]
            work = partial(advance, np.array([now.start, now.stop, period], dtype=np.int32))
            others = _THREADS.map(work, range(first + 1, min(first + _CORES, len(groups))))
            work(first)
            list(others)
            pace.note(len(now), perf_counter() - began)
            left = left[len(now) :]
    return Flight(*(np.concatenate(parts)[:chains] for parts in zip(*flights, strict=True)))
