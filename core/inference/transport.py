"""A transport map: coordinates u in which a density of few dimensions is about standard normal.

    position = centre + basis · u + bends · monomials(u)

Along the principal axes, each coordinate is bent only by those before it. Such a triangular transport map
(Parno and Marzouk 2018) has the constant Jacobian of its basis, and straightens a thin, curved ridge.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from ..arrays import Floats
from ..programs import precision_of
from .target import Target, ValueAndGradient

# Rounding would blur anything narrower.
_LEAST_SPREAD = 1e-13
# For each degree, how many of the widest axes its monomials are made of.
_LEADING = {2: 4, 3: 3, 4: 1, 5: 1}
_REACH = 5.0  # of u, beyond which the polynomials are held, so that they cannot overflow
_WORTH_BENDING = 0.7  # the share of a coordinate's spread that is left
_POINTS_A_TERM = 5


class Frame(NamedTuple):
    """The map's coefficients. It is straight, or affine, where it has no bends."""

    centre: Any  # (size,)
    basis: Any  # (size, size)
    bends: Any  # (size, monomials)

    @classmethod
    def straight(cls, centre: Floats, basis: Floats) -> "Frame":
        return cls(centre, basis, np.zeros((len(centre), len(_powers(len(centre))))))

    @classmethod
    def of(cls, positions: Floats) -> "Frame":
        """Straight, and such that positions (count, size) have a mean of 0 and a covariance of I."""
        centre = positions.mean(axis=0, dtype=float)
        # Not from their covariance, which has half the digits.
        _, sizes, axes = np.linalg.svd(np.linalg.qr(positions - centre, mode="r"))
        spreads = np.pad(sizes, (0, len(centre) - len(sizes))) / np.sqrt(len(positions))
        return cls.straight(centre, axes.T * np.maximum(spreads, _LEAST_SPREAD))

    @classmethod
    def bent(cls, positions: Floats) -> "Frame":
        """As `of`, with each axis regressed on polynomials of the wider ones where that narrows it much."""
        whole = cls.of(positions)
        count, size = positions.shape
        powers = _powers(size)
        if len(np.unique(positions[:, 0])) < _POINTS_A_TERM * (size + len(powers)):
            return whole
        principal = whole.to_coordinates(positions)
        coordinates = np.zeros_like(principal)
        mapping = np.zeros((size, 1 + size + len(powers)))
        for axis, values in enumerate(principal.T):
            design = np.column_stack([np.ones(count), coordinates, _monomials(coordinates)])
            fits = []
            for curved in (False, True):
                used = [True, *(np.arange(size) < axis), *(curved and max(each) < axis for each in powers)]
                slopes = np.zeros(len(used))
                slopes[used] = np.linalg.lstsq(design[:, used], values)[0]
                fits.append((slopes, values - design @ slopes))
            mapping[axis], left = fits[int(fits[1][1].std() < _WORTH_BENDING * fits[0][1].std())]
            mapping[axis, 1 + axis] = spread = max(left.std(), _LEAST_SPREAD)
            coordinates[:, axis] = left / spread
        shift, basis, bends = np.split(whole.basis @ mapping, [1, 1 + size], axis=1)
        return cls(whole.centre + shift[:, 0], basis, bends)

    def to_positions(self, coordinates: Any) -> Any:
        """Positions for coordinates, both (…, size), in NumPy or JAX."""
        return self.centre + coordinates @ self.basis.T + _monomials(coordinates) @ self.bends.T

    def to_coordinates(self, positions: Floats) -> Floats:
        """Each pass settles one more of the leading axes, and the last all the rest."""
        inverse = np.linalg.inv(self.basis).T
        straight = coordinates = (positions - self.centre) @ inverse
        for _ in range(_LEADING[2] if self.bends.any() else 0):
            coordinates = straight - _monomials(coordinates) @ (self.bends.T @ inverse)
        return np.asarray(coordinates)


@cache
def _powers(size: int) -> list[tuple[int, ...]]:
    """Each monomial, as the axes that it multiplies."""
    return [
        axes
        for degree, leading in _LEADING.items()
        for axes in combinations_with_replacement(range(min(leading, max(size - 1, 1))), degree)
    ]


def _monomials(coordinates: Any) -> Any:
    xp = coordinates.__array_namespace__()
    held = [
        xp.clip(coordinates[..., axis], -_REACH, _REACH)
        for axis in range(coordinates.shape[-1])[: _LEADING[2]]
    ]
    return xp.stack([math.prod(held[axis] for axis in axes) for axes in _powers(coordinates.shape[-1])], -1)


@dataclass(frozen=True)
class _Framed:
    density: ValueAndGradient

    @property
    def dtype(self) -> Any:
        return precision_of(self.density)

    def __call__(self, coordinates: Array, arguments: Any, relaxation: Array) -> tuple[Array, Array]:
        own, frame = arguments
        position, pull_back = jax.vjp(frame.to_positions, coordinates)
        value, gradient = self.density(position, own, relaxation)
        return value, pull_back(gradient)[0]


class _Transported:
    """A `Reparameterisation`."""

    def __init__(self, frame: Frame, target: Target) -> None:
        self._frame = frame
        self.target = Target(_Framed(target.density), (target.arguments, frame), np.ones(len(frame.centre)))

    def to_coordinates(self, positions: Floats, rng: np.random.Generator) -> Floats:
        return self._frame.to_coordinates(positions)

    def to_positions(self, coordinates: Floats) -> Floats:
        return np.asarray(self._frame.to_positions(coordinates))


def transported(target: Target, frame: Frame) -> Target:
    """The same target, for chains that move in the frame's coordinates."""
    return replace(target, reparameterise=partial(_Transported, frame))
