"""Seeds: frozen noise and its optima, and the choice of ε from the distances that they reach.

The optima depend on neither ε, the method, the prior's region nor the beliefs, so they are remembered.
"""

import threading
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from cachetools import LRUCache, cached

from .. import thresholds
from ..arrays import Floats
from ..scene.simulator import Quantile
from . import kernels
from .optimise import SOLVER_STEPS
from .problem import Problem

BATCH = 256
_CANDIDATES = 8  # for each seed of a batch
_REMEMBERED_BYTES = 100_000_000
# Of an automatic ε:
_NOISE_SHARE = 0.1
_PRIOR_SHARE = 0.002
_QUANTILE = 0.05
_REPEATS = 64
_MOST_SCALED_SD = 2.0


@dataclass(frozen=True)
class Records:
    """Arrays with a row for each item. `len` counts the items, and an index applies to every field."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self, index: object) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """The items of all the parts, of which there must be at least one."""
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))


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

    Up to a quarter of the starts are put on the screening's warm starts instead, if it has any.
    """
    shape = (seeds, starts, problem.prior.size)
    strata = rng.random(shape).argsort(axis=1)
    points = problem.prior.from_uniform((strata + rng.random(shape)) / starts)
    warm_starts = problem.screening.warm_starts
    warm = min(len(warm_starts), starts // 4)
    if warm:
        points[:, :warm] = warm_starts[rng.integers(len(warm_starts), size=(seeds, warm))]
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


def pilot_size(problem: Problem, usual: int, most_seeds: int) -> int:
    """How many seeds choose ε. A quantile that was asked for is one of all the seeds that were asked for."""
    inference = problem.scene.inference
    if inference.seeds is not None and isinstance(inference.epsilon, Quantile):
        return inference.seeds
    return min(usual, most_seeds)


def noise_sd(problem: Problem, seeds: Seeds) -> float:
    """`noise_sd_at` the closest seeds' optima."""
    return noise_sd_at(problem, seeds.best_optimum[np.argsort(seeds.distance, kind="stable")])


def noise_sd_at(problem: Problem, points: Floats) -> float:
    """The typical standard deviation of an output under the noise alone, at the first few points."""
    points = points[: max(2, problem.pilot_simulations // 32)]
    noise = problem.draw_noise(problem.rng("pilot", 1), _REPEATS * len(points))
    residuals = problem.residuals(noise, np.repeat(points, _REPEATS, axis=0))
    if problem.scene.simulator.distance is not None:
        # The user's distance has no signs, so its typical size stands in.
        finite = residuals[np.isfinite(residuals)]
        return float(np.median(finite)) if len(finite) else 0.0
    by_point = residuals.reshape(len(points), _REPEATS, -1)
    deviations = np.array([_robust_deviations(runs) for runs in by_point])
    spread = float(np.median(_root_mean_square(deviations)))
    if problem.scene.inference.scale != "auto":
        return spread
    # One value whose scale came out too small must not set an ε that hides the others.
    return min(spread, max(_MOST_SCALED_SD, float(np.median(deviations, axis=0).min())))


def choose_epsilon(problem: Problem, seeds: Seeds, spread: float) -> float:
    """As the scene asks, or else the 5% quantile of the solved distances, but no less than `least_epsilon`.

    With no more outputs than parameters most distances are zero, and their quantiles are rounding error.

    Args:
        seeds: The pilot's.
        spread: Their `noise_sd`.
    """
    asked = problem.scene.inference.epsilon
    if isinstance(asked, float):
        return asked
    level = asked.quantile if asked else _QUANTILE
    finite = seeds.distance[np.isfinite(seeds.distance)]
    quantile = float(np.quantile(finite, level)) if len(finite) else 0.0
    floor = least_epsilon(problem, spread)
    # A quantile that was asked for stands, unless it is rounding error.
    negligible = 0.01 * floor if asked else floor
    return quantile if quantile > negligible else floor


def costly_call_epsilon(problem: Problem, seeds: Seeds, spread: float) -> float:
    """Where calls are dear, an automatic ε keeps up to half the seeds, if that blurs by under a twentieth."""
    usual = choose_epsilon(problem, seeds, spread)
    inference = problem.scene.inference
    finite = seeds.distance[np.isfinite(seeds.distance)]
    if inference.epsilon is not None or not inference.is_scaled or not len(finite):
        return usual
    return max(usual, min(float(np.median(finite)), noticeable_epsilon(spread, problem.values) / 2))


def least_epsilon(problem: Problem, spread: float) -> float:
    """The floor of an automatic ε: a tenth of the noise's sd, or without noise 0.2% of the prior's."""
    floor = _NOISE_SHARE * spread or _PRIOR_SHARE * _prior_predictive_sd(problem)
    resolution = 1e-9 * float(np.abs(problem.observed / problem.scales).max())
    return max(floor, resolution) or 1e-9


def noticeable_epsilon(spread: float, values: int) -> float:
    """The ε that widens the posterior. A ball of radius ε adds a variance of ε²/(values + 2) to each output.

    Args:
        spread: The noise's standard deviation.
        values: How many the distance is over.
    """
    return float(spread * np.sqrt((values + 2) / thresholds.NOISE_OVER_EPSILON_VARIANCE))


def _prior_predictive_sd(problem: Problem) -> float:
    rng = problem.rng("pilot", 0)
    noise = problem.draw_noise(rng, problem.pilot_simulations)
    points = problem.prior.draw(rng, problem.pilot_simulations)
    return float(_root_mean_square(_robust_deviations(problem.residuals(noise, points))))


def _root_mean_square(deviations: Floats) -> Floats:
    """Over the outputs, on the last axis."""
    return np.asarray(np.hypot.reduce(deviations, axis=-1) / np.sqrt(deviations.shape[-1]))


def _robust_deviations(runs: Floats) -> Floats:
    """For each output, a standard deviation that ignores outliers."""
    usable = runs[np.isfinite(runs).all(axis=1)]
    if len(usable) < 2:
        return np.zeros(runs.shape[1])
    low, high = np.quantile(usable, [0.1587, 0.8413], axis=0)
    return np.asarray((high - low) / 2)
