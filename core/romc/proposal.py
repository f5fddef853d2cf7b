"""Where seeds are drawn from. A seed is the simulator's noise, and the parameters that are not solved for.

Both follow the seeds that have got weight. The densities are known exactly, so the weights undo them exactly:
a poor fit costs precision, and adds no bias.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Floats
from .importance import ImportanceTilt, Records
from .mixture import GaussianMixture
from .problem import Problem
from .simulators import Tiltable

_MOST_TRIES = 200  # for each seed that has to lie in the prior's region


@dataclass(frozen=True)
class Drawn(Records):
    """Seeds that are yet to be solved."""

    noise: Floats  # (seeds, rows, size)
    points: Floats  # (seeds, parameters), with 0 for those that are solved for
    uniforms: Floats  # (seeds, coordinates): the quantiles of the noise that is tilted
    log_tilt: Floats  # (seeds,): the log of the noise's own density over the tilt's
    log_density: Floats  # (seeds,): of the free parameters' proposal


@dataclass(frozen=True)
class SeedProposal:
    """A tilt of the noise, times a mixture over the `free` parameters. Without one, their priors."""

    problem: Problem
    free: Floats
    tilt: ImportanceTilt
    mixture: GaussianMixture | None = None

    @classmethod
    def of(cls, problem: Problem, solved: Floats, *, tilted: bool) -> "SeedProposal":
        """The prior and the noise's own distribution."""
        simulator = problem.simulator
        draws = simulator.draws if tilted and isinstance(simulator, Tiltable) else 0
        free = np.setdiff1d(np.arange(problem.prior.size), solved)
        return cls(problem, free, ImportanceTilt.none(draws * len(problem.observed)))

    @property
    def size(self) -> int:
        """How many coordinates it can adapt."""
        return len(self.free) + len(self.tilt.knots)

    def draw(self, rng: np.random.Generator, count: int) -> Drawn:
        """Up to `count`. A draw that the prior rules out is passed over, as a seed of no weight would be."""
        problem = self.problem
        points, log_density = self._free_parameters(rng, count)
        noise = problem.draw_noise(rng, len(points))
        uniforms, log_tilt = self.tilt.draw(rng, len(points))
        if uniforms.size and isinstance(problem.simulator, Tiltable):
            noise = problem.simulator.tilted(noise, uniforms.reshape(*noise.shape[:2], -1))
        return Drawn(noise, points, uniforms, log_tilt, log_density)

    def fitted(
        self, seeds: Drawn, weights: Floats, rng: np.random.Generator, *, is_wide: bool
    ) -> "SeedProposal":
        """To seeds with these weights, some of which must be positive. A wide one is for sampling."""
        seeds, weights = seeds[weights > 0], weights[weights > 0]
        found = self
        if len(self.tilt.knots):
            found = replace(found, tilt=ImportanceTilt.fitted(seeds.uniforms, weights))
        if len(self.free):
            mixture = GaussianMixture(
                self.problem.prior, seeds.points[:, self.free], weights, rng, self.free, is_wide=is_wide
            )
            found = replace(found, mixture=mixture)
        return found

    def _free_parameters(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        prior = self.problem.prior
        free = self.free
        if not len(free):
            return np.zeros((count, prior.size)), np.zeros(count)
        for drawn in (count, 4 * count, _MOST_TRIES * min(count, 1_000)):
            points = np.zeros((drawn, prior.size))
            points[:, free] = (
                self.mixture.draw(rng, drawn) if self.mixture else prior.draw_some(rng, drawn, free)
            )
            allowed = prior.allows(points) if len(free) == prior.size else np.all(np.abs(points) <= 1, axis=1)
            chosen = np.flatnonzero(allowed)[:count]
            if len(chosen) > 0.6 * count:
                break
        points = points[chosen]
        some = points[:, free]
        return points, self.mixture.log_density(some) if self.mixture else prior.log_some(some, free)
