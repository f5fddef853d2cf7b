"""The posterior of a model with subjects, as a target that adapts its coordinates to the draws so far."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ...arrays import Floats
from ...inference.target import Target, Walls
from ...models.smooth.variational import inverse_root
from ...programs import on_device
from ..linear.centring import centring_of
from ..linear.distribution import CHANCE_VARIANCE, LinearDistribution
from ..linear.of_a_model import distribution_of, is_linear
from ..model import Model, Tilts
from .coordinates import Coordinates
from .density import MixedDensity, Terms
from .linearisation import Near, near_draws
from .rows import NearRows

_START_DRAWS = 64
_START_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class MixedDistribution:
    """Its positions (count, size) are the model's, and then the weights of its `Pooling`."""

    model: Model
    beliefs: LinearDistribution | Target  # the model's distribution without rows

    @classmethod
    def of(
        cls, model: Model, *, beliefs: bool, tilts: Tilts = None, without: int | None = None
    ) -> "MixedDistribution":
        prior = partial(distribution_of, model) if is_linear(model) else model.target
        return cls(model, prior(beliefs=beliefs, data=False, tilts=tilts, without=without))

    @cached_property
    def density(self) -> MixedDensity:
        model = self.model
        assert model.pooling is not None
        architecture = None if is_linear(model) else model.architecture
        centred = 0 if is_linear(model) else len(model.family.priors) or 1
        return MixedDensity(model.likelihood, model.pooling, model.family.inputs, architecture, centred)

    def started(self, near: Near, rng: np.random.Generator) -> tuple[Target, Floats]:
        """A first target, and positions for the chains. A network's target stays as it is."""
        model = self.model
        rows = NearRows(model, self.density, near)
        stand_in = rows.stand_in
        precisions = rows.prior.precisions(np, stand_in.hyper)
        factor = np.zeros((len(precisions) + 1, len(precisions)))
        for turn in range(_START_ROUNDS if is_linear(model) else 1):
            root = inverse_root(stand_in.precision + factor[:-1], precisions)
            mean = root @ (stand_in.pull + factor[-1]) @ root
            coefficients = mean + rng.standard_normal((_START_DRAWS, len(mean))) @ root
            factor += (self._of_beliefs(coefficients, 0.0) - factor) / min(turn + 1, 2)
        positions = np.tile(near.position, (_START_DRAWS, 1))
        positions[:, rows.layout.coefficients] = coefficients * np.sqrt(precisions)
        if self.density.loose:
            weights = slice(model.family.size)
            positions[:, weights] = model.family.chain_starts(model.free_positions(rng, _START_DRAWS))[
                :, weights
            ]
        own = self._measured(positions)
        change = own._coordinates(rows, positions, 0.0)
        coordinates = change.to_coordinates(positions[: model.scene.inference.chains], rng)
        coordinates[:, change.first_score :] = rng.standard_normal(coordinates[:, change.first_score :].shape)
        return own._target(change, None), change.to_positions(coordinates)

    def target(self, positions: Floats, relaxation: float = 0.0) -> Target:
        """In coordinates that suit these draws, which were made with walls so relaxed."""
        own = self._measured(positions)
        return own._target(own.coordinates(positions, relaxation), positions)

    def coordinates(self, positions: Floats, relaxation: float = 0.0) -> Coordinates:
        """Those of its `target`."""
        rows = NearRows(self.model, self.density, near_draws(self.model, positions))
        return self._coordinates(rows, positions, relaxation)

    def _measured(self, positions: Floats) -> "MixedDistribution":
        beliefs = self.beliefs
        return (
            replace(self, beliefs=beliefs.measured(positions))
            if isinstance(beliefs, LinearDistribution)
            else self
        )

    def _of_beliefs(self, coefficients: Floats, relaxation: float) -> Floats:
        """A linear model's as a Gaussian factor: its precision, and then its pull."""
        size = coefficients.shape[1]
        found = np.zeros((size + 1, size))
        if isinstance(beliefs := self.beliefs, LinearDistribution):
            own = len(beliefs.prior.offsets)
            found[:own, :own], found[-1, :own] = beliefs.hinges.as_gaussian(
                coefficients[:, :own], beliefs.tilts, relaxation
            )
            found *= beliefs.firmness
        return found

    def _coordinates(self, rows: NearRows, positions: Floats, relaxation: float) -> Coordinates:
        factor = self._of_beliefs(rows.layout.coefficients_at(positions), relaxation)
        stand_in = rows.stand_in
        stand_in = stand_in._replace(
            precision=stand_in.precision + factor[:-1], pull=stand_in.pull + factor[-1]
        )
        centring = centring_of(rows.prior, stand_in)
        constants = {name: np.asarray(each, float) for name, each in rows.observed.constants.items()}
        placed = on_device((centring, rows.table, rows.anchor, constants), self.density.dtype)
        beliefs = self.beliefs
        penalty = beliefs.penalty if isinstance(beliefs, LinearDistribution) else beliefs.arguments
        return Coordinates(self.density, rows.layout, centring, Terms._make([*placed, penalty]))

    def _target(self, change: Coordinates, positions: Floats | None) -> Target:
        model = self.model
        masses = np.ones(change.size)
        shared = change.first_score
        if loose := self.density.loose:
            masses[shared - loose : shared] = model.family.masses[self.density.centred :]
        elif positions is not None:
            # The stand-in lacks a formula's beliefs, which narrow it, and is too sure of a one-sided wall.
            variances = change.shared(positions, np.random.default_rng(0)).var(axis=0)
            least = np.clip(2 * variances, 1e-4, 1) if model.family.priors else 1
            masses[:shared] = 1 / np.maximum(variances / CHANCE_VARIANCE, least)
        walls = self.beliefs.walls
        return Target(
            self.density,
            change.terms,
            np.ones(change.size),
            masses,
            walls and walls._replace(excess=partial(_of_own_weights, walls, model.architecture.size)),
            reparameterise=lambda target: replace(change, placed=target),
            adapt=None if loose else self.target,
        )


def _of_own_weights(walls: Walls, size: int, positions: Floats, relaxation: float) -> Floats:
    return walls.excess(positions[:, :size], relaxation)
