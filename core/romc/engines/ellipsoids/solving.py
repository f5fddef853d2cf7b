"""Draw seeds and solve them, with as few parameters and starts as the problem needs."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy

from ....arrays import Floats
from ...importance_tilt import ImportanceTilt
from ...kernels import in_tiles
from ...problem import Problem
from ...random_draws import count_draws
from ...records import Records
from ...seeds import Seeds, spread_starts
from ...simulators import FormulaSimulator, FunctionSimulator
from . import kernels

_TILE_VALUES = 1_000_000
_RANK_PROBES = 9


@dataclass(frozen=True)
class SolvedSeeds(Records):
    """Seeds, with the ellipsoid that each of their starts led to."""

    noise: Floats  # (seeds, rows, size)
    uniforms: Floats  # (seeds, coordinates): where in the unit cube its noise and free parameters were drawn
    log_ratio: Floats  # (seeds,): the log weight that undoes the tilt
    optima: Floats  # (seeds, starts, parameters)
    reached: Floats  # (seeds, starts): the distance at each optimum
    factors: Floats  # (seeds, starts, solved, solved): this and the next two are an `Ellipsoid`'s fields
    centres: Floats  # (seeds, starts, solved)
    least: Floats  # (seeds, starts)
    steps: Floats  # (seeds, starts): of the optimiser

    @property
    def seeds(self) -> Seeds:
        """What every engine keeps of its seeds."""
        undefined = np.sum(~np.isfinite(self.reached), axis=1)
        return Seeds(self.noise, self.optima, self.reached, undefined, np.any(self.steps > 1, axis=1))

    @property
    def best(self) -> tuple[Floats, Floats]:
        """The index of each seed's closest start, for the fields of shape (seeds, starts, …)."""
        return np.arange(len(self)), self.reached.argmin(axis=1)

    @property
    def calls(self) -> int:
        """Of the simulator. A derivative counts as one for each solved parameter."""
        return int(self.steps.sum() * (1 + self.centres.shape[-1]))

    @property
    def starts_agree(self) -> bool:
        """Whether all the starts of each seed have ended in one place."""
        return bool(np.all(np.ptp(self.optima, axis=1) < 0.02) and np.isfinite(self.reached).all())


@dataclass(frozen=True)
class Solver:
    """How seeds are drawn and solved.

    Attributes:
        solved: The indices of the parameters that are optimised. The others are free: the outputs cannot
            pin them down, so they are drawn from the prior as a part of the seed.
        starts: For each seed.
        tilt: The distribution of the free parameters and then the noise, on the unit cube.
    """

    problem: Problem
    solved: tuple[int, ...]
    starts: int
    tilt: ImportanceTilt

    @classmethod
    def of(cls, problem: Problem) -> "Solver":
        """With the scene's number of starts, and no tilt yet."""
        solved = _identifiable_parameters(problem)
        free = problem.prior.size - len(solved)
        noises = _tiltable_draws(problem) * len(problem.observed)
        return cls(problem, solved, problem.scene.inference.starts, ImportanceTilt.none(free + noises))

    @property
    def model(self) -> kernels.ReducedSimulator:
        return kernels.ReducedSimulator(self.problem.simulator, self.solved)

    @property
    def tile(self) -> int:
        """How many descents go side by side: a power of two, and fewer where their matrices are large."""
        matrix_size = len(self.solved) * max(len(self.solved), self.problem.observed.size)
        return int(2 ** np.clip(np.floor(np.log2(_TILE_VALUES / matrix_size)) - 2, 3, 9))

    @property
    def batch_size(self) -> int:
        """How many seeds are worth solving at once."""
        return max(256, 4 * self.tile // self.starts)

    def solve(self, rng: np.random.Generator, count: int) -> SolvedSeeds:
        """Draw `count` seeds from the tilt, and minimise their distances."""
        problem = self.problem
        prior = problem.prior
        free = [index for index in range(prior.size) if index not in self.solved]
        uniforms, log_ratio = self.tilt.draw(rng, count)
        noise = self._noise(rng, uniforms[:, len(free) :])
        starts = spread_starts(problem, rng, count, self.starts)
        levels = np.full((count, prior.size), 0.5)
        levels[:, free] = uniforms[:, : len(free)]
        starts[..., free] = prior.quantiles(levels)[:, None, free]
        descents = in_tiles(
            partial(kernels.descend, self.model, problem.setting),
            self.tile,
            np.repeat(noise, self.starts, axis=0),
            starts.reshape(-1, prior.size),
        )
        by_seed = (array.reshape(count, self.starts, *array.shape[1:]) for array in descents)
        return SolvedSeeds(noise, uniforms, log_ratio, *by_seed)

    def log_prior(self, points: Floats) -> Floats:
        """Of the solved parameters, at (…, parameters). The free ones are drawn from theirs."""
        prior = self.problem.prior
        return np.asarray(
            prior.log_factors(points)[..., self.solved].sum(axis=-1) + prior.log_dependence(points)
        )

    def _noise(self, rng: np.random.Generator, uniforms: Floats) -> Floats:
        problem = self.problem
        untilted = problem.draw_noise(rng, len(uniforms))
        by_row = uniforms.reshape(len(uniforms), len(problem.observed), -1)
        if not by_row.size:
            return untilted
        if isinstance(problem.simulator, FormulaSimulator):
            return problem.simulator.noise_of(by_row)
        return np.dstack([untilted, by_row])


def _identifiable_parameters(problem: Problem) -> tuple[int, ...]:
    """As many as the Jacobian's rank, by QR with column pivoting at a few points of the prior."""
    rng = problem.rng("pilot", 3)
    noise = problem.draw_noise(rng, _RANK_PROBES)
    points = problem.prior.draw(rng, _RANK_PROBES)
    choices = []
    for jacobian in problem.call(kernels.jacobians, noise, points) * problem.prior.breadth:
        triangle, pivots = scipy.linalg.qr(jacobian, mode="r", pivoting=True)
        diagonal = np.abs(np.diag(triangle))
        rank = np.sum(diagonal > 1e-7 * diagonal[0])
        choices.append(pivots[: max(1, rank)])
    # The third highest, so that neither flat places nor an odd one decide.
    chosen = sorted(choices, key=len)[-3]
    return tuple(sorted(chosen.tolist()))


def _tiltable_draws(problem: Problem) -> int:
    """How many of one run's random numbers can be drawn from another distribution."""
    simulator = problem.simulator
    if isinstance(simulator, FunctionSimulator):
        return count_draws(simulator, problem.prior.scaling.centre, np.zeros(1), np.zeros(0))
    return len(simulator.noise) if isinstance(simulator, FormulaSimulator) else 0
