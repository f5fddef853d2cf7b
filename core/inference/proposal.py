"""A mixture of Student-t distributions that covers a cloud of particles, bends and separate modes too."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from ..arrays import Floats
from .frame import Frame

_CELLS = 12
_FREEDOM = 5.0
_WIDENING = 1.2
# The rest of the particles' weight goes to the cells. The standard normal is where missed modes lie.
_WHOLE_SHARE = 0.2
_STANDARD_SHARE = 0.05


class Proposal:
    def __init__(self, particles: Floats, frame: Frame, modes: Sequence[Frame] = ()) -> None:
        """`particles` (count, size) are in no order, and round in `frame`. `modes` weigh as much as they."""
        size = particles.shape[1]
        unit = Frame.straight(np.zeros(size), np.eye(size))
        coordinates = frame.to_coordinates(particles)
        nearest = np.linalg.norm(coordinates[:, None] - coordinates[:_CELLS], axis=2).argmin(axis=1)
        cells = [cell for index in range(_CELLS) if len(cell := coordinates[nearest == index]) > 3 * size]
        rest = (1 - _WHOLE_SHARE - _STANDARD_SHARE) / len(particles)
        # The first parts are over positions, and the others over the frame's coordinates.
        parts = [unit, *modes, unit, *map(Frame.of, cells)]
        weights = [_STANDARD_SHARE, *(1 / len(modes) for _ in modes), _WHOLE_SHARE]
        weights += [rest * len(cell) for cell in cells]
        self._frame = frame
        self._framed = np.arange(len(parts)) > len(modes)
        self._weights = np.array(weights) / sum(weights)
        self._centres = np.array([part.centre for part in parts])
        self._bases = _WIDENING * np.array([part.basis for part in parts])
        self._inverses = np.linalg.inv(self._bases).transpose(0, 2, 1)
        volumes = np.linalg.slogdet(self._bases)[1] + self._framed * np.linalg.slogdet(frame.basis)[1]
        peak = gammaln((_FREEDOM + size) / 2) - gammaln(_FREEDOM / 2) - size / 2 * np.log(_FREEDOM * np.pi)
        self._log_heights = np.log(self._weights) - volumes + peak

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, size)"""
        parts = rng.choice(len(self._weights), count, p=self._weights)
        standard = rng.standard_normal(self._centres[parts].shape)
        standard /= np.sqrt(rng.chisquare(_FREEDOM, (count, 1)) / _FREEDOM)
        drawn = self._centres[parts] + np.einsum("nij,nj->ni", self._bases[parts], standard)
        return np.asarray(np.where(self._framed[parts, None], self._frame.to_positions(drawn), drawn))

    def log_density(self, positions: Floats) -> Floats:
        """Of positions (count, size)."""
        places = np.where(self._framed[:, None, None], self._frame.to_coordinates(positions), positions)
        squares = np.sum(((places - self._centres[:, None]) @ self._inverses) ** 2, axis=2)
        power = (_FREEDOM + positions.shape[1]) / 2
        return np.asarray(
            np.logaddexp.reduce(self._log_heights[:, None] - power * np.log1p(squares / _FREEDOM))
        )
