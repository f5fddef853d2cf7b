"""Draws of the function, to be evaluated anywhere."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import jax
import numpy as np
from jax import Array

from ..arrays import Floats, Mask
from ..errors import InputError
from ..models.family import FunctionFamily
from ..programs import compiled, on_device
from ..scene.encoding import Encoding
from ..space import Units

# Draws and points go through in tiles of a few fixed shapes, so that little is compiled.
_TILE = (64, 64)
_LONE_TILE = (1, 512)
_CHECKED_AT_ONCE = 512


@dataclass(frozen=True)
class Functions:
    """Functions, one for each row of `weights`, with the way from the user's units to theirs and back."""

    architecture: FunctionFamily
    encoding: Encoding
    units: Units
    weights: Floats  # (draws, size), chain after chain

    def __len__(self) -> int:
        return len(self.weights)

    def predict(self, x: Any) -> Floats:
        """The functions without noise. For classes and proportions the values are log-odds.

        Args:
            x: In the user's units: (points, inputs), or a DataFrame with the inputs' columns.

        Returns:
            Shape (draws, points).
        """
        return self.values(self.encoding.read(x))

    def values(self, features: Floats) -> Floats:
        """f at features (points, features) as (draws, points), all in the user's units."""
        return self.units.output.to_user(self.bare_values(self._in_own_units(features)))

    def bare_values(self, points: Floats) -> Floats:
        """f at (points, features) as (draws, points), all in the model's units."""
        return self._tiled(_values, points)

    def bare_gradient(self, points: Floats) -> Floats:
        """∇f at (points, features) as (draws, points, features), all in the model's units."""
        return self._tiled(_gradients, points, self.architecture.inputs)

    def gradient(self, features: Floats) -> Floats:
        """The gradient of f by the features.

        Args:
            features: In the user's units, (points, features).

        Returns:
            Shape (draws, points, features), in the user's units, or on a log axis in their logarithms.
        """
        factor = self.units.output.half_width / self.units.inputs.half_width
        return self.bare_gradient(self._in_own_units(features)) * factor

    def weight_slopes(self, features: Floats) -> Floats:
        """The Jacobian of f by the weights.

        Args:
            features: In the user's units, (points, features).

        Returns:
            Shape (draws, points, weights), in the output's units, or on a log axis in their logarithms.
        """
        slopes = self._tiled(_weight_slopes, self._in_own_units(features), self.architecture.size)
        return np.asarray(slopes * slopes.dtype.type(self.units.output.half_width[0]))

    def defined(self) -> Mask:
        """For each draw, whether it is a function all over the inputs' ranges."""
        family = self.architecture
        found = np.ones(len(self), dtype=bool)
        for first in range(0, len(self) if family.restricted else 0, _CHECKED_AT_ONCE):
            place = found[first : first + _CHECKED_AT_ONCE]
            weights = self._padded(self.weights[first : first + _CHECKED_AT_ONCE], _CHECKED_AT_ONCE)
            place[:] = np.asarray(_defined(family, family.constants, weights))[: len(place)]
        return found

    def chosen(self, draws: Any) -> "Functions":
        """Some of the draws, by their indices or by a mask."""
        return replace(self, weights=self.weights[draws])

    def subset(self, count: int) -> "Functions":
        """At most `count` draws, spread over the chains."""
        return self.chosen(np.linspace(0, len(self) - 1, min(count, len(self))).astype(int))

    def _in_own_units(self, features: Floats) -> Floats:
        scaling = self.units.inputs
        if any(scaling.log) and np.any((features < 0) & scaling.log):
            raise InputError("x: a log axis holds nothing below zero.")
        if any(scaling.log) and np.any((features == 0) & scaling.log & np.equal(scaling.linear_below, 0)):
            raise InputError("x: a log axis holds 0 only where its range starts at 0.")
        points = scaling.to_scaled(features)
        if np.any(np.abs(points) > 1e15):
            raise InputError("x lies too far outside the input ranges to compute with.")
        return points

    def _tiled(self, function: Callable[..., Array], points: Floats, *trailing: int) -> Floats:
        draws, width = (
            _LONE_TILE if len(self) == 1 and (points.size > 8_192 or points.shape[1] > 2) else _TILE
        )
        tiles = [self._padded(points[at : at + width], width, axis=1) for at in range(0, len(points), width)]
        constants = self.architecture.constants
        result = np.empty((len(self), len(points), *trailing), dtype=self.architecture.dtype)
        for first in range(0, len(self), draws):
            weights = self._padded(self.weights[first : first + draws], draws)
            for index, tile in enumerate(tiles):
                place = result[first : first + draws, index * width : (index + 1) * width]
                place[...] = np.asarray(function(self.architecture, constants, weights, tile))[
                    : len(place), : place.shape[1]
                ]
        return result

    def _padded(self, rows: Floats, count: int, axis: int = 0) -> Array:
        """`count` rows on the device, along this axis."""
        tile = np.zeros((count, rows.shape[1]), dtype=self.architecture.dtype)
        tile[: len(rows)] = rows
        placed: Array = on_device(tile.swapaxes(0, axis), tile.dtype)
        return placed


@compiled
def _weight_slopes(architecture: FunctionFamily, constants: Any, weights: Array, x: Array) -> Array:
    at_one_point = jax.grad(lambda own, point: architecture.using(constants).value(own, point[:, None])[0])
    slopes: Array = jax.vmap(jax.vmap(at_one_point, (None, 1)), (0, None))(weights, x)
    return slopes


@compiled
def _values(architecture: FunctionFamily, constants: Any, weights: Array, x: Array) -> Array:
    return jax.vmap(architecture.using(constants).value, (0, None))(weights, x)


@compiled
def _gradients(architecture: FunctionFamily, constants: Any, weights: Array, x: Array) -> Array:
    return jax.vmap(architecture.using(constants).gradient, (0, None))(weights, x).transpose(0, 2, 1)


@compiled
def _defined(architecture: FunctionFamily, constants: Any, weights: Array) -> Array:
    return jax.vmap(architecture.using(constants).is_defined)(weights)
