"""Quadratic B-splines on one or two inputs, in scaled units.

The slope at knot i has the sign of cᵢ₊₁ − cᵢ, and is straight between knots. So a spline rises wherever its
coefficients do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..arrays import Floats
from ..scene import Scene


def padded(knots: Floats) -> Floats:
    """With one more at each end, beyond which the spline is level."""
    return np.pad(knots, 1, mode="reflect", reflect_type="odd")


def hats(knots: Floats, x: Floats) -> Floats:
    """(points, knots): 1 at a knot, and falling to 0 at its neighbours."""
    return np.column_stack(
        [np.interp(x, padded(knots), unit) for unit in np.eye(len(knots), len(knots) + 2, 1)]
    )


def basis(knots: Floats, x: Floats) -> Floats:
    """(points, knots + 1). Each is the difference of two smooth steps, which are the hats' integrals."""
    left, middle, right = np.lib.stride_tricks.sliding_window_view(padded(knots), 3).T
    rise = (np.clip(x[:, None], left, middle) - left) ** 2 / (middle - left)
    rest = right - middle - (right - np.clip(x[:, None], middle, right)) ** 2 / (right - middle)
    return np.asarray(-np.diff((rise + rest) / (right - left), prepend=1, append=0))


def design(knots: Sequence[Floats], points: Floats, slope_along: int | None = None) -> Floats:
    """From coefficients to the values at points (points, inputs), or to the slopes along an input."""
    factors = [
        (_slopes if axis == slope_along else basis)(own, points[:, axis]) for axis, own in enumerate(knots)
    ]
    return products(factors)


def products(factors: Sequence[Floats]) -> Floats:
    """For each point, every product of one column of each factor (points, columns). The last runs fastest."""
    return reduce(
        lambda first, second: (first[:, :, None] * second[:, None]).reshape(len(first), -1), factors
    )


def _slopes(knots: Floats, x: Floats) -> Floats:
    around = padded(knots)
    return np.asarray(-np.diff(2 * hats(knots, x) / (around[2:] - around[:-2]), prepend=0, append=0))


@dataclass(frozen=True)
class Splines:
    """`Curves`, one for each row of `coefficients`."""

    scene: Scene
    knots: Sequence[Floats]
    coefficients: Floats

    def __len__(self) -> int:
        return len(self.coefficients)

    def values(self, features: Floats) -> Floats:
        points = self.scene.input_scaling.to_scaled(features)
        return self.scene.output_scaling.to_user(self.coefficients @ design(self.knots, points).T)

    def gradient(self, features: Floats) -> Floats:
        scene = self.scene
        points = scene.input_scaling.to_scaled(features)
        factors = scene.output_scaling.half_width / scene.input_scaling.half_width
        coefficients = self.coefficients.astype(np.float32)
        slopes = [
            coefficients @ (factor * design(self.knots, points, axis)).T.astype(np.float32)
            for axis, factor in enumerate(factors)
        ]
        return np.stack(slopes, axis=2)
