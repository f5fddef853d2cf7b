"""One distribution of a linear model, as a target that adapts its coordinates to the draws so far."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import scipy

from ...arrays import Floats
from ...inference.target import Target, Walls
from ...models.family import ScalePrior
from ...models.smooth.variational import Approximation, inverse_root
from ...programs import on_device
from .centring import StandIn, centring_of
from .density import Centring, Penalty, Terms
from .hinges import HingeTable
from .rows import LinearRows

_START_DRAWS = 64
_START_ROUNDS = 6
_DELTA = 0.01
CHANCE_VARIANCE = 1.3  # that a few dozen iterations can show in a coordinate whose own is 1
# Softer walls save more steps than they lose draws, down to this share kept. Chains are thinned in any case.
_LEAST_KEPT = 0.25


@dataclass(frozen=True, eq=False)
class LinearDistribution:
    """Its positions (count, size) are the model's: standard scores, θ, and the likelihood's own."""

    prior: ScalePrior
    rows: LinearRows
    hinges: HingeTable
    tilts: Floats  # by slot
    firmness: float = 1.0

    def tilted(self, tilts: dict[int, float]) -> "LinearDistribution":
        """With other tilts, by the index of each belief."""
        return replace(self, tilts=self.hinges.by_slot(tilts))

    def tempered(self, firmness: float, smoothing: float) -> "LinearDistribution":
        """With its penalty times `firmness`, and another δ."""
        return replace(self, firmness=firmness, hinges=replace(self.hinges, smoothing=smoothing))

    def penalties(self, positions: Floats, relaxation: float = 0.0) -> Floats:
        """The beliefs' penalty at each position."""
        coefficients = self.prior.coefficients(np, positions)
        return self.firmness * self.hinges.penalties(coefficients, self.tilts, relaxation)

    def measured(self, positions: Floats) -> "LinearDistribution":
        """With each wall's stiffness among these draws."""
        return replace(self, hinges=self.hinges.measured(self.prior.coefficients(np, positions)))

    @property
    def penalty(self) -> Penalty:
        numbers = self.tilts, np.array(self.hinges.smoothing, float), np.array(self.firmness, float)
        return Penalty(self.hinges.blocks, *on_device(numbers, np.float64))

    @property
    def walls(self) -> Walls | None:
        def excess(some: Floats, relaxation: float) -> Floats:
            return self.penalties(some) - self.penalties(some, relaxation)

        return Walls(np.inf, excess, _LEAST_KEPT) if self.hinges.has_walls else None

    def misfits(self, positions: Floats) -> Floats:
        """Where the likelihood is least squares, their sum at each position."""
        return np.asarray(self.rows.quadratic(self._vectors(positions)))

    def split(self, positions: Floats) -> tuple[Floats, Floats, Floats]:
        """β, θ and the likelihood's own parameters, each (count, …)."""
        count, size = self.prior.loadings.shape
        _, hyper, own = np.split(positions, [size, size + count], axis=1)
        return self.prior.coefficients(np, positions), hyper, own

    def starts(self, near: Approximation | None, rng: np.random.Generator) -> Floats:
        """Many positions near the typical set, by a few rounds of variational inference at one θ.

        Args:
            near: About the posterior without beliefs, where this has rows.
            rng: For the draws.
        """
        count, size = self.prior.loadings.shape
        own_count = self.rows.density.own_count
        hyper = near.hyper if near else np.zeros(count)
        others = np.tile(
            np.append(hyper, near.own[:own_count] if near else np.zeros(own_count)), (_START_DRAWS, 1)
        )
        precisions = self.prior.precisions(np, hyper)

        def drawn(mean: Floats | float, root: Floats) -> Floats:
            coefficients = mean + rng.standard_normal((_START_DRAWS, size)) @ root
            return np.hstack([coefficients * np.sqrt(precisions), others])

        positions = drawn(near.mean, near.root) if near else drawn(0, np.diag(precisions**-0.5))
        distribution = self
        factor = None
        for _ in range(_START_ROUNDS if len(self.hinges.slots) else 1 + 2 * bool(self.rows.rest)):
            distribution = distribution._about(positions)
            stand_in = distribution._stand_in(positions, 0.0)
            fresh = np.vstack([stand_in.precision, stand_in.pull])
            factor = fresh if factor is None else (fresh + factor) / 2
            root = inverse_root(factor[:-1], precisions)
            positions = drawn(root @ factor[-1] @ root, root)
        return positions

    def target(self, positions: Floats, relaxation: float = 0.0) -> Target:
        """In coordinates that suit these draws, which were made with walls so relaxed."""
        own = self._about(positions).measured(positions)
        rows = own.rows
        centring = centring_of(self.prior, own._stand_in(positions, relaxation))
        placed, quadratic = on_device((centring, rows.quadratic), np.float64)
        # A one-sided wall leaves the draws more room than its mean curvature says.
        variances = own.coordinates(centring, positions, np.random.default_rng(0)).var(axis=0)
        flips = (np.arange(len(variances)) < len(centring.least)) & own.hinges.has_two_modes & (not rows.rest)
        return Target(
            rows.density,
            Terms(placed, quadratic, rows.blocks, rows.constants, own.penalty),
            mirror=np.where(flips, -1.0, 1.0),
            mass=1 / np.maximum(variances / CHANCE_VARIANCE, 1),
            walls=own.walls,
            correction=(lambda some: rows.correction(own._vectors(some))) if rows.rest else None,
            reparameterise=partial(_Coordinates, own, centring),
            adapt=own.target,
        )

    def coordinates(self, centring: Centring, positions: Floats, rng: np.random.Generator) -> Floats:
        """Those that only pad the arrays are drawn afresh, and so is the likelihood's auxiliary variable."""
        coefficients, hyper, own = self.split(positions)
        likelihood = self.rows.density.likelihood
        auxiliary = likelihood.auxiliary(self.misfits(positions), self.rows.exact.constants, rng)
        return centring.coordinates(coefficients, hyper, np.column_stack([own, auxiliary]), rng)

    def _vectors(self, positions: Floats) -> Floats:
        coefficients, _, own = self.split(positions)
        return self.rows.vectors(coefficients, own)

    def _about(self, positions: Floats) -> "LinearDistribution":
        return replace(self, rows=self.rows.about(self._vectors(positions).mean(axis=0)))

    def _stand_in(self, positions: Floats, relaxation: float) -> StandIn:
        coefficients, hyper, own = self.split(positions)
        rows = self.rows.as_gaussian(coefficients, own)
        precision, pull = self.hinges.as_gaussian(coefficients, self.tilts, relaxation)
        likelihood = self.rows.density.likelihood
        constants = self.rows.exact.constants
        misfits = np.full(_START_DRAWS, rows.misfit)
        auxiliary = likelihood.auxiliary(misfits, constants, np.random.default_rng(0)).mean()
        around = auxiliary + _DELTA * np.array([-1, 0, 1])
        at_none, at_one, at_misfit = (
            likelihood.augmented_loss(np, each, around, constants) for each in (0, 1, rows.misfit)
        )
        below, rate, above = at_one - at_none  # the loss is linear in the misfit
        curvature = np.maximum(np.diff(at_misfit, 2) / _DELTA**2, 1)  # a huge misfit rounds it away

        def by_nuisance(directions: Floats) -> Floats:
            by_own = rows.by_own @ (self.rows.design @ directions) ** 2
            along = np.sum(directions * (rows.precision @ directions), axis=0)
            return np.vstack([by_own, (above - below) / (2 * _DELTA) * along])

        return StandIn(
            rate * rows.precision + self.firmness * precision,
            rate * rows.pull + self.firmness * pull,
            hyper.mean(axis=0),
            np.append(own.mean(axis=0), auxiliary),
            scipy.linalg.block_diag(np.eye(own.shape[1]) + rows.own_information, curvature),
            by_nuisance,
        )


@dataclass(frozen=True)
class _Coordinates:
    """A `Reparameterisation`."""

    distribution: LinearDistribution
    centring: Centring
    target: Target

    def to_coordinates(self, positions: Floats, rng: np.random.Generator) -> Floats:
        return self.distribution.coordinates(self.centring, positions, rng)

    def to_positions(self, coordinates: Floats) -> Floats:
        scores, hyper = self.centring.scores(coordinates)
        count, size = self.distribution.prior.loadings.shape
        own = hyper[..., -1 - self.distribution.rows.density.own_count : -1]
        return np.concatenate([scores[..., :size], hyper[..., :count], own], axis=-1)
