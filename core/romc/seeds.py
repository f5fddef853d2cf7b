"""Frozen noise and its optima. They depend on neither ε, the method, the prior's region nor the beliefs."""

import threading
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from ..arrays import Floats
from . import kernels
from .optimise import SOLVER_STEPS
from .problem import Problem
from .records import Records

BATCH = 256
_CANDIDATES = 8  # for each seed of a batch
_REMEMBERED_BYTES = 100_000_000


@dataclass(frozen=True)
class Seeds(Records):
    """Solved seeds: for each, its noise and where the optimiser ended from each start, in scaled units."""

    noise: Floats  # (seeds, rows, size)
    optima: Floats  # (seeds, starts, parameters)
    reached: Floats  # (seeds, starts): the distance at each optimum, infinite where undefined
    undefined: Floats  # (seeds,): how many simulations were not finite
    moved: Floats  # (seeds,): whether the optimiser left any start

    @property
    def distance(self) -> Floats:
        """The smallest that each seed reached: (seeds,)."""
        return np.asarray(self.reached.min(axis=1))

    @property
    def best_optimum(self) -> Floats:
        """Where each seed reached it: (seeds, parameters)."""
        return np.asarray(self.optima[np.arange(len(self)), self.reached.argmin(axis=1)])


class _SolvedPaths(NamedTuple):
    """A batch's noise, and what `kernels.solve` gives for it."""

    noise: Floats
    paths: Floats
    reached: Floats
    undefined: Floats


def _batch_key(problem: Problem, batch: int) -> tuple[object, str, int]:
    """All that the optima depend on, so that any other edit of a scene solves nothing again."""
    scene = problem.scene
    prior = scene.parameters, scene.prior_correlation
    settings = scene.inference.starts, scene.inference.scale
    written = repr((scene.seed, prior, scene.simulator, scene.observed, settings))
    return problem.simulator, written, batch


def _batch_bytes(seeds: Seeds) -> int:
    return seeds.noise.nbytes + 2 * seeds.optima.nbytes


@cached(LRUCache(_REMEMBERED_BYTES, getsizeof=_batch_bytes), key=_batch_key, lock=threading.Lock())
def solved_batch(problem: Problem, batch: int) -> Seeds:
    """The `BATCH` seeds from number `batch · BATCH` on. The most recently used batches are remembered."""
    noise, paths, reached, undefined = _solve(problem, batch)
    optima = paths[:, :, -1].copy()  # a view would keep all the paths alive
    moved = (paths[:, :, 0] != optima).any(axis=(1, 2))
    return Seeds(noise, optima, reached, undefined.sum(axis=1), moved)


def paths_of(problem: Problem, seed: int) -> Floats:
    """The optimiser's way from each of a seed's starts: (starts, steps, parameters)."""
    batch, place = divmod(seed, BATCH)
    return np.asarray(_batch_paths(problem, batch)[place])


def spread_starts(problem: Problem, rng: np.random.Generator, seeds: int, starts: int) -> Floats:
    """A Latin hypercube over the prior for each seed: (seeds, starts, parameters).

    Up to a quarter of the starts are put on the survey's leads instead, if it has any.
    """
    shape = (seeds, starts, problem.prior.size)
    strata = rng.random(shape).argsort(axis=1)
    points = problem.prior.from_uniform((strata + rng.random(shape)) / starts)
    leads = problem.survey.leads
    on_leads = min(len(leads), starts // 4)
    if on_leads:
        points[:, :on_leads] = leads[rng.integers(len(leads), size=(seeds, on_leads))]
    return points


def solver_calls(problem: Problem, seeds: int) -> int:
    """The simulator calls that so many seeds take. A derivative counts as one for each parameter."""
    per_start = SOLVER_STEPS * (1 + problem.prior.size)
    return seeds * (_CANDIDATES + problem.scene.inference.starts * per_start)


@lru_cache(maxsize=4)
def _batch_paths(problem: Problem, batch: int) -> Floats:
    # They take far more memory than the optima, so they are worked out again for whoever looks.
    return _solve(problem, batch).paths


def _solve(problem: Problem, batch: int) -> _SolvedPaths:
    rng = problem.rng("seeds", batch)
    noise = _stratified_noise(problem, rng)
    starts = spread_starts(problem, rng, BATCH, problem.scene.inference.starts)
    return _SolvedPaths(noise, *problem.call(kernels.solve, noise, starts))


def _stratified_noise(problem: Problem, rng: np.random.Generator) -> Floats:
    """Candidates are split into equal strata by what they simulate, and one of each is chosen by lot.

    Each is still a draw of the noise, but together they leave fewer gaps and clumps.
    """
    noise = problem.draw_noise(rng, BATCH * _CANDIDATES)
    outputs = problem.residuals(noise, np.repeat(problem.prior.draw(rng, 1), len(noise), axis=0))
    strata = np.arange(len(noise))[None]
    for depth in range(BATCH.bit_length() - 1):
        order = outputs[strata, depth % outputs.shape[1]].argsort(axis=1)
        strata = np.take_along_axis(strata, order, axis=1).reshape(2 * len(strata), -1)
    return np.asarray(noise[strata[rng.permutation(BATCH), rng.integers(_CANDIDATES, size=BATCH)]])
