"""Coordinates in which a density of few dimensions is about round:  position = centre + basis · u."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from jax import Array

from ..arrays import Floats
from .kernel import Moving, Pace, move
from .target import Target, ValueAndGradient

# Single precision tells nothing narrower apart.
_LEAST_SPREAD = 1e-6


class Frame(NamedTuple):
    centre: Any  # (size,)
    basis: Any  # (size, size)

    @classmethod
    def of(cls, positions: Floats) -> "Frame":
        """In which these positions (count, size) have a mean of 0 and a covariance of I."""
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(positions.T, bias=True)))
        return cls(positions.mean(axis=0), axes * np.sqrt(np.maximum(variances, _LEAST_SPREAD**2)))

    def to_positions(self, coordinates: Any) -> Any:
        return self.centre + coordinates @ self.basis.T

    def to_coordinates(self, positions: Floats) -> Floats:
        return np.asarray((positions - self.centre) @ np.linalg.inv(self.basis).T)

    @property
    def single(self) -> "Frame":
        """In single precision, for compiled code."""
        return Frame(self.centre.astype(np.float32), self.basis.astype(np.float32))


@dataclass(frozen=True)
class _Framed:
    density: ValueAndGradient

    def __call__(self, coordinates: Array, arguments: Any, softness: Array) -> tuple[Array, Array]:
        own, frame = arguments
        value, gradient = self.density(frame.to_positions(coordinates), own, softness)
        return value, gradient @ frame.basis


def framed_move(
    target: Target,
    frame: Frame,
    rng: np.random.Generator,
    positions: Floats,
    step_sizes: Floats,
    steps: int,
    pace: Pace,
) -> Moving:
    """As `move`, with the frame as a dense mass matrix."""
    single = frame.single
    framed = Target(_Framed(target.density), (target.arguments, single), np.ones(positions.shape[1]))
    stretch = yield from move(
        framed, rng, single.to_coordinates(positions.astype(float)), step_sizes, steps, 0.0, pace
    )
    return stretch._replace(positions=single.to_positions(stretch.positions))
