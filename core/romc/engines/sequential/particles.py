"""The simulated points of all rounds that are still within ε, as one importance sample.

    weight = prior(θ) / Σ_rounds points · proposal(θ)

So no round's matches are thrown away (Cornuet and others 2012), and one poor proposal does little harm.
"""

import numpy as np
from scipy.special import logsumexp

from ....arrays import Floats
from ...boxes import Boxes
from ...mixture import GaussianMixture
from ...posterior import effective_size
from ...problem import Problem
from ...weighting import Group


class Particles:
    """Points are in scaled units, and in the order of their distances."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._rounds: list[tuple[int, GaussianMixture | None]] = []
        self.points = np.zeros((0, problem.prior.size))
        self.distances = np.zeros(0)
        self.numbers = np.zeros(0, dtype=int)  # among all simulations
        self._log_prior = np.zeros(0)
        self._log_proposed = np.zeros(0)
        self._factors = np.zeros(0)  # of the beliefs

    def __len__(self) -> int:
        return len(self.distances)

    @property
    def free_weights(self) -> Floats:
        """Without the beliefs."""
        return np.asarray(np.exp(self._log_prior - self._log_proposed))

    @property
    def weights(self) -> Floats:
        return np.asarray(self.free_weights * self._factors)

    def add_round(
        self, drawn: int, proposal: GaussianMixture | None, points: Floats, distances: Floats, numbers: Floats
    ) -> None:
        """The matches of `drawn` points from `proposal`, or without one from the prior."""
        self._rounds.append((drawn, proposal))
        log_prior = self._problem.prior.log_unrestricted(points)
        at_old = _log_proposed(self._rounds[-1:], self.points, self._log_prior)
        at_new = _log_proposed(self._rounds, points, log_prior)
        self._log_proposed = np.concatenate([np.logaddexp(self._log_proposed, at_old), at_new])
        self._log_prior = np.concatenate([self._log_prior, log_prior])
        self._factors = np.concatenate([self._factors, self._problem.beliefs.factor(points)])
        self.points = np.concatenate([self.points, points])
        self.distances = np.concatenate([self.distances, distances])
        self.numbers = np.concatenate([self.numbers, numbers])
        self._keep(np.argsort(self.distances, kind="stable"))

    def least_epsilon(self, ess: float) -> float:
        """The least distance within which they have this ESS, or else the largest that they have."""
        weights = self.weights / max(self.weights.max(), 1e-300)
        enough = np.cumsum(weights) ** 2 >= ess * np.maximum(np.cumsum(weights**2), 1e-300)
        return float(self.distances[enough.argmax() if enough.any() else -1])

    def narrow_to(self, epsilon: float) -> None:
        self._keep(np.flatnonzero(self.distances <= epsilon))

    def ess_since(self, number: int) -> float:
        """The part of the ESS that is owed to the simulations from this one on."""
        return effective_size(self.weights) * float(np.mean(self.numbers >= number)) if len(self) else 0.0

    def proposal(self, rng: np.random.Generator) -> GaussianMixture:
        """For the posterior, and a little for the one without beliefs, which is shown beside it."""
        weights, free = (each / max(each.sum(), 1e-300) for each in (self.weights, self.free_weights))
        return GaussianMixture(
            self._problem.prior, self.points, 0.8 * weights + 0.2 * free, rng, slender=True
        )

    def as_group(self, undefined: int) -> Group:
        weights = self.weights
        return Group(
            self.numbers,
            Boxes.none(self._problem.prior.size),
            self.points,
            weights,
            self.free_weights,
            seed_weights=weights,
            missed=self.points[:0],
            hits=len(self),
            calls=0,
            undefined=undefined,
        )

    def _keep(self, chosen: Floats) -> None:
        self.points = self.points[chosen]
        self.distances = self.distances[chosen]
        self.numbers = self.numbers[chosen]
        self._log_prior = self._log_prior[chosen]
        self._log_proposed = self._log_proposed[chosen]
        self._factors = self._factors[chosen]


def _log_proposed(
    rounds: list[tuple[int, GaussianMixture | None]], points: Floats, log_prior: Floats
) -> Floats:
    if not len(points):
        return np.zeros(0)
    each = [
        np.log(drawn) + (log_prior if proposal is None else proposal.log_density(points, log_prior))
        for drawn, proposal in rounds
    ]
    return np.asarray(logsumexp(each, axis=0))
