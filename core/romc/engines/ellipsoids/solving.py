"""Draw seeds and solve them, with as few parameters and starts as the problem needs."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy

from ....arrays import Floats
from ...importance_tilt import Tilt
from ...kernels import in_tiles
from ...problem import Problem
from ...random_draws import count_draws
from ...records import Records
from ...seeds import Seeds, spread_starts
from ...simulators import Formulas, Keyed
from . import kernels

_TILE_VALUES = 1_000_000


@dataclass(frozen=True)
class Solved(Records):
    noise: Floats
    shares: Floats  # (seeds, coordinates): where in the unit cube its noise and free parameters were drawn
    log_ratio: Floats  # (seeds,): the weight that undoes the tilt
    optima: Floats  # from here on (seeds, starts, …), as `kernels.descend` gives them
    reached: Floats
    factors: Floats
    centres: Floats
    least: Floats
    steps: Floats

    @property
    def seeds(self) -> Seeds:
        undefined = np.sum(~np.isfinite(self.reached), axis=1)
        return Seeds(self.noise, self.optima, self.reached, undefined, np.any(self.steps > 1, axis=1))

    @property
    def calls(self) -> int:
        return int(self.steps.sum() * (1 + self.centres.shape[-1]))

    @property
    def agree(self) -> bool:
        """Whether all the starts of each seed have ended in one place."""
        return bool(np.all(np.ptp(self.optima, axis=1) < 0.02) and np.isfinite(self.reached).all())


@dataclass(frozen=True)
class Solver:
    problem: Problem
    solved: tuple[int, ...]
    starts: int
    tilt: Tilt

    @classmethod
    def of(cls, problem: Problem) -> "Solver":
        """Parameters that the outputs cannot pin down are drawn from the prior, as a part of the seed."""
        rng = problem.rng("pilot", 3)
        prior = problem.prior
        slopes = (
            problem.call(kernels.jacobians, problem.draw_noise(rng, 9), prior.draw(rng, 9)) * prior.breadth
        )
        choices = []
        for jacobian in slopes:
            triangle, order = scipy.linalg.qr(jacobian, mode="r", pivoting=True)
            sizes = np.abs(np.diag(triangle))
            choices.append(order[: max(1, np.sum(sizes > 1e-7 * sizes[0]))])
        solved = tuple(sorted(sorted(choices, key=len)[-3].tolist()))
        noises = _open_draws(problem) * len(problem.observed)
        return cls(
            problem, solved, problem.scene.inference.starts, Tilt.none(prior.size - len(solved) + noises)
        )

    @property
    def model(self) -> kernels.Reduced:
        return kernels.Reduced(self.problem.simulator, self.solved)

    @property
    def tile(self) -> int:
        """How many descents go side by side."""
        size = len(self.solved) * max(len(self.solved), self.problem.observed.size)
        return int(2 ** np.clip(np.floor(np.log2(_TILE_VALUES / size)) - 2, 3, 9))

    def with_starts(self, pilot: Solved) -> "Solver":
        return replace(self, starts=1) if pilot.agree else self

    def solve(self, rng: np.random.Generator, count: int) -> Solved:
        problem = self.problem
        prior = self.problem.prior
        shares, log_ratio = self.tilt.draw(rng, count)
        free = [index for index in range(prior.size) if index not in self.solved]
        noise = problem.draw_noise(rng, count)
        own = shares[:, len(free) :].reshape(count, len(problem.observed), -1)
        if own.size:
            formulas = problem.simulator
            noise = formulas.noise_of(own) if isinstance(formulas, Formulas) else np.dstack([noise, own])
        starts = spread_starts(problem, rng, count, self.starts)
        drawn = np.full((count, prior.size), 0.5)
        drawn[:, free] = shares[:, : len(free)]
        starts[..., free] = prior.from_uniform(drawn)[:, None, free]
        found = in_tiles(
            partial(kernels.descend, self.model, problem.setting),
            self.tile,
            np.repeat(noise, self.starts, axis=0),
            starts.reshape(-1, prior.size),
        )
        return Solved(
            noise, shares, log_ratio, *(each.reshape(count, self.starts, *each.shape[1:]) for each in found)
        )

    def log_prior(self, points: Floats) -> Floats:
        """Of the solved parameters. The others are drawn from theirs."""
        return np.asarray(self.problem.prior.log_factors(points)[..., self.solved].sum(axis=-1))


def _open_draws(problem: Problem) -> int:
    """How many of one run's random numbers can be tilted."""
    if isinstance(simulator := problem.simulator, Keyed):
        return count_draws(simulator, problem.prior.scaling.centre, np.zeros(1), np.zeros(0))
    return len(simulator.noise) if isinstance(simulator, Formulas) else 0
