"""A mixture of Student-t distributions that covers a cloud of particles, bends and separate modes too."""

import numpy as np

from ..arrays import Floats
from .frame import Frame

_CELLS = 12
_FREEDOM = 5.0
_WIDENING = 1.2
# The rest of the weight goes to the cells. The standard normal is where modes that were missed lie.
_WHOLE_SHARE = 0.2
_STANDARD_SHARE = 0.05


class Proposal:
    def __init__(self, particles: Floats) -> None:
        """`particles` (count, size) are in no order."""
        size = particles.shape[1]
        whole = Frame.of(particles)
        coordinates = whole.to_coordinates(particles)
        nearest = np.linalg.norm(coordinates[:, None] - coordinates[:_CELLS], axis=2).argmin(axis=1)
        cells = [cell for index in range(_CELLS) if len(cell := particles[nearest == index]) > 3 * size]
        frames = [Frame(np.zeros(size), np.eye(size)), whole, *map(Frame.of, cells)]
        rest = (1 - _WHOLE_SHARE - _STANDARD_SHARE) / len(particles)
        weights = np.array([_STANDARD_SHARE, _WHOLE_SHARE, *(rest * len(cell) for cell in cells)])
        self._weights = weights / weights.sum()
        self._centres = np.array([frame.centre for frame in frames])
        self._bases = _WIDENING * np.array([frame.basis for frame in frames])
        self._inverses = np.linalg.inv(self._bases).transpose(0, 2, 1)
        self._log_heights = np.log(self._weights) - np.linalg.slogdet(self._bases)[1]

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, size)"""
        parts = rng.choice(len(self._weights), count, p=self._weights)
        standard = rng.standard_normal(self._centres[parts].shape)
        standard /= np.sqrt(rng.chisquare(_FREEDOM, (count, 1)) / _FREEDOM)
        return np.asarray(self._centres[parts] + np.einsum("nij,nj->ni", self._bases[parts], standard))

    def log_density(self, positions: Floats) -> Floats:
        """Up to a constant."""
        squares = np.sum(((positions - self._centres[:, None]) @ self._inverses) ** 2, axis=2)
        power = (_FREEDOM + positions.shape[1]) / 2
        return np.asarray(
            np.logaddexp.reduce(self._log_heights[:, None] - power * np.log1p(squares / _FREEDOM))
        )
