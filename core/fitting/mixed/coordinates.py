"""Between the positions of a model with subjects and the coordinates in which its chains move."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats
from ...inference.target import Target, in_batches
from ..linear.density import Centring
from .density import MixedDensity, Terms
from .rows import Layout, room_for


@dataclass(frozen=True, eq=False)
class Coordinates:
    """A `Reparameterisation`, once it is `placed` on a target."""

    density: MixedDensity
    layout: Layout
    centring: Centring
    terms: Terms
    placed: Target | None = None

    @property
    def target(self) -> Target:
        assert self.placed is not None
        return self.placed

    @property
    def first_score(self) -> int:
        """The index of the first z."""
        return len(self.centring.least) + len(self.centring.loadings) + len(self.layout.loose)

    @property
    def size(self) -> int:
        return self.first_score + int(self.terms.anchor.information[0].size)

    def to_coordinates(self, positions: Floats, rng: np.random.Generator) -> Floats:
        layout = self.layout
        inner = self.density.pooling.inner
        shared = self.shared(positions, rng)
        upper, solved = self._conditional(shared)
        scores = positions[:, layout.inner].reshape(len(positions), -1, inner.count).mT
        z = rng.standard_normal((len(positions), len(inner.effects), room_for(inner.count)))
        z[..., : inner.count] = (np.matvec(upper, scores) - solved).mT
        return np.hstack([shared, z.reshape(len(z), -1)])

    def to_positions(self, coordinates: Floats) -> Floats:
        layout = self.layout
        inner = self.density.pooling.inner
        flat = coordinates.reshape(-1, self.size).astype(float)
        centred, loose, z = np.split(flat, [self.first_score - len(layout.loose), self.first_score], axis=1)
        scores, hyper = self.centring.scores(centred)
        found = np.empty((len(flat), layout.inner[-1] + 1), self.density.dtype)
        found[:, layout.coefficients] = scores[:, : len(layout.coefficients)]
        found[:, layout.hyper] = hyper[:, : len(layout.hyper)]
        found[:, layout.nuisance] = hyper[:, -len(layout.nuisance) :]
        found[:, layout.loose] = loose
        upper, solved = self._conditional(flat[:, : self.first_score])
        z = z.reshape(len(flat), len(inner.effects), -1)[..., : inner.count].mT
        found[:, layout.inner] = solved_back(upper, solved + z).mT.reshape(len(flat), -1)
        return found.reshape(*coordinates.shape[:-1], -1)

    def conditional(self, positions: Floats) -> tuple[Floats, Floats]:
        """For each draw and inner subject, Lᵀ and L⁻¹ Cᵀ b."""
        return self._conditional(self.shared(positions, np.random.default_rng(0)))

    def shared(self, positions: Floats, rng: np.random.Generator) -> Floats:
        """The coordinates before z."""
        layout = self.layout
        parts = layout.coefficients_at(positions), positions[:, layout.hyper], positions[:, layout.nuisance]
        return np.hstack([self.centring.coordinates(*parts, rng), positions[:, layout.loose]])

    def _conditional(self, shared: Floats) -> tuple[Floats, Floats]:
        found = in_batches(MixedDensity.conditional, self.density, shared, self.terms)
        by_subject = np.moveaxis(found[..., : self.density.pooling.inner.count], 3, 1)
        return by_subject[:, :, :-1], by_subject[:, :, -1]


def solved_back(upper: Floats, vectors: Floats) -> Floats:
    """For many small triangular systems (..., size, size) and (..., size)."""
    found = np.zeros_like(vectors)
    for index in reversed(range(vectors.shape[-1])):
        found[..., index] = (vectors[..., index] - np.vecdot(upper[..., index, :], found)) / upper[
            ..., index, index
        ]
    return found
