"""Frozen noise and its optima. They depend on neither ε, the method, the prior's region nor the beliefs."""

import threading
from collections import OrderedDict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..arrays import Floats
from . import kernels
from .problem import Problem
from .records import Records

BATCH = 256
_CANDIDATES = 8
_REMEMBERED_BYTES = 100_000_000


@dataclass(frozen=True)
class Seeds(Records):
    noise: Floats  # (seeds, rows, size)
    optima: Floats  # (seeds, starts, parameters)
    reached: Floats  # (seeds, starts): the distance at each optimum, infinite where undefined
    undefined: Floats  # (seeds,): how many simulations were not finite
    moved: Floats  # (seeds,): whether the optimiser left any start

    @property
    def distance(self) -> Floats:
        return np.asarray(self.reached.min(axis=1))


# The most recently used batches, so that an edit which leaves the optima alone never solves again.
_remembered: OrderedDict[tuple[object, str, int], Seeds] = OrderedDict()
_lock = threading.Lock()


def solved_batch(problem: Problem, batch: int) -> Seeds:
    scene = problem.scene
    written = repr((scene.seed, scene.parameters, scene.simulator, scene.observed, scene.inference.starts))
    key = problem.simulator, written, batch
    with _lock:
        if key in _remembered:
            _remembered.move_to_end(key)
            return _remembered[key]
    noise, paths, reached, undefined = _descents(problem, batch)
    moved = (paths[:, :, 0] != paths[:, :, -1]).any(axis=(1, 2))
    seeds = Seeds(noise, paths[:, :, -1].copy(), reached, undefined.sum(axis=1), moved)
    with _lock:
        _remembered[key] = seeds
        while (
            sum(each.noise.nbytes + 2 * each.optima.nbytes for each in _remembered.values())
            > _REMEMBERED_BYTES
        ):
            _remembered.popitem(last=False)
    return seeds


def paths_of(problem: Problem, seed: int) -> Floats:
    """The optimiser's way from each of a seed's starts: (starts, steps, parameters)."""
    return np.asarray(_paths(problem, seed // BATCH)[seed % BATCH])


@lru_cache(maxsize=4)
def _paths(problem: Problem, batch: int) -> Floats:
    # They take far more memory than the optima, so they are worked out again for whoever looks.
    return _descents(problem, batch)[1]


def _descents(problem: Problem, batch: int) -> tuple[Floats, ...]:
    """A batch's noise, then the optimiser's paths, last distances and counts of undefined simulations."""
    rng = problem.rng("seeds", batch)
    starts = problem.scene.inference.starts
    noise = _stratified(problem, rng)
    return noise, *problem.call(kernels.solve, noise, spread_starts(problem, rng, BATCH, starts))


def _stratified(problem: Problem, rng: np.random.Generator) -> Floats:
    """Candidates are split into equal cells by what they simulate, and one of each cell is chosen by lot.

    Each is still a draw of the noise, but together they leave fewer gaps and clumps.
    """
    noise = problem.draw_noise(rng, BATCH * _CANDIDATES)
    outputs = problem.residuals(noise, np.repeat(problem.prior.draw(rng, 1), len(noise), axis=0))
    cells = np.arange(len(noise))[None]
    for depth in range(BATCH.bit_length() - 1):
        order = outputs[cells, depth % outputs.shape[1]].argsort(axis=1)
        cells = np.take_along_axis(cells, order, axis=1).reshape(2 * len(cells), -1)
    return np.asarray(noise[cells[rng.permutation(BATCH), rng.integers(_CANDIDATES, size=BATCH)]])


def spread_starts(problem: Problem, rng: np.random.Generator, seeds: int, starts: int) -> Floats:
    """A Latin hypercube for each seed, so that its starts are spread over the prior. Some follow leads."""
    shape = seeds, starts, problem.prior.size
    found = problem.prior.from_uniform((rng.random(shape).argsort(axis=1) + rng.random(shape)) / starts)
    leads = problem.survey.leads
    if led := min(len(leads), starts // 4):
        found[:, :led] = leads[rng.integers(len(leads), size=(seeds, led))]
    return found


def solver_calls(problem: Problem, seeds: int) -> int:
    """A derivative counts as one call for each parameter."""
    return seeds * (
        _CANDIDATES + problem.scene.inference.starts * kernels.SOLVER_STEPS * (1 + problem.prior.size)
    )
