"""Draws of the function, to be evaluated anywhere."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from threading import Lock
from typing import Any

import jax
import numpy as np
from cachetools import LRUCache, cached
from jax import Array

from ..arrays import Floats, Mask
from ..errors import InputError
from ..models.family import FunctionFamily, LinearBasis
from ..programs import compiled, on_device
from ..scene import Rows
from ..scene.encoding import Encoding
from ..space import Units
from ..subjects.pooling import Pooling

# Draws and points go through in tiles of a few fixed shapes, so that little is compiled.
_TILE = (64, 64)
_LONE_TILE = (1, 512)
_POINTWISE = 4_096
_CHECKED_AT_ONCE = 512
_DESIGN_BYTES = 24_000_000


@dataclass(frozen=True)
class Functions:
    """Functions, one for each row of `weights`, with the way from the user's units to theirs and back."""

    architecture: FunctionFamily
    encoding: Encoding
    units: Units
    weights: Floats  # (draws, size), chain after chain. A posterior's go on with those of its subjects
    pooling: Pooling | None = None
    tile: tuple[int, int] | None = None  # draws and points, where the usual shape would not suit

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

    def values(self, features: Floats, subjects: Any = None) -> Floats:
        """f at features (points, features) as (draws, points), all in the user's units.

        `subjects` says whose each point is, as (points, columns) or (columns,). Left out, the typical one's.
        """
        if self.pooling is None or subjects is None:
            return self.units.output.to_user(self.bare_values(self._in_own_units(features)))
        whose = np.broadcast_to(subjects, (len(features), len(self.pooling.groupings)))
        return self.units.output.to_user(self.shifted(features, self.pooling.shifts(self.of_subjects, whose)))

    def at_rows(self, rows: Rows) -> Floats:
        """`values`, for each row's own subjects where these draws have met them."""
        return self.values(rows.x, rows.subjects if self.of_subjects.size else None)

    @property
    def of_subjects(self) -> Floats:
        """The weights of their `pooling`, as (draws, size). A prior has none."""
        return self.weights[:, self.architecture.size :]

    def shifted(self, features: Floats, shifts: Floats) -> Floats:
        """f in the model's units, with the `pooling`'s shifts (draws, effects, points)."""
        assert self.pooling is not None
        covariates = self.units.output_stretch * self.pooling.covariates(
            self.units.ranges.to_scaled(features)
        )
        if self.pooling.moves_parameters:
            found = self.pointwise(self.pooling.parameters(np, self.parameters, shifts), features)[:, 0]
        else:
            found = self.bare_values(self._in_own_units(features))
        return np.asarray(found + np.einsum("dep,ep->dp", shifts, covariates))

    @property
    def parameters(self) -> Floats:
        """The named ones, as (draws, parameters)."""
        return np.column_stack(list(self.architecture.named(self.weights).values()))

    def pointwise(self, parameters: Floats, features: Floats) -> Floats:
        """Where there are `priors`: f in the model's units and its slopes, with parameters for each point.

        Args:
            parameters: Shape (draws, parameters, points).
            features: In the user's units, (points, features).

        Returns:
            Shape (draws, 1 + parameters, points).
        """
        family = self.architecture
        points = np.tile(self._in_own_units(features), (len(parameters), 1))
        each = parameters.swapaxes(1, 2).reshape(len(points), -1)
        found = np.empty((1 + each.shape[1], len(points)))
        for first in range(0, len(points), _POINTWISE):
            place = found[:, first : first + _POINTWISE]
            tiles = (
                self._padded(part[first : first + _POINTWISE], _POINTWISE, axis=1) for part in (each, points)
            )
            place[...] = np.asarray(_pointwise(family, family.constants, *tiles))[:, : place.shape[1]]
        return found.reshape(len(found), len(parameters), -1).swapaxes(0, 1)

    def bare_values(self, points: Floats) -> Floats:
        """f at (points, features) as (draws, points), all in the model's units."""
        if basis := self.architecture.basis:
            return self._coefficients @ _design(basis, points, None).T
        return self._tiled(_values, points)

    def bare_gradient(self, points: Floats) -> Floats:
        """∇f at (points, features) as (draws, points, features), all in the model's units."""
        if basis := self.architecture.basis:
            slopes = [
                self._coefficients @ _design(basis, points, along).T for along in range(points.shape[1])
            ]
            return np.stack(slopes, axis=2)
        return self._tiled(_gradients, points, self.architecture.inputs)

    def gradient(self, features: Floats) -> Floats:
        """The gradient of f by the features.

        Args:
            features: In the user's units, (points, features).

        Returns:
            Shape (draws, points, features), in the user's units, or on a log axis in their logarithms.
        """
        factor = self.units.output.half_width / self.units.inputs.half_width
        if self.units.warp.bends:
            factor = factor * self.units.warp.slope(self.units.ranges.to_scaled(features))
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

    @cached_property
    def _coefficients(self) -> Floats:
        assert self.architecture.basis is not None
        return np.asarray(self.architecture.basis.prior.coefficients(np, self.weights))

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
        draws, width = self.tile or (
            _LONE_TILE if len(self) == 1 and (points.size > 8_192 or points.shape[1] > 2) else _TILE
        )
        tiles = [self._padded(points[at : at + width], width, axis=1) for at in range(0, len(points), width)]
        constants = self.architecture.constants
        result = np.empty((len(self), len(points), *trailing), dtype=self.architecture.dtype)
        for first in range(0, len(self), draws):
            weights = self._padded(self.weights[first : first + draws, : self.architecture.size], draws)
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


@cached(
    LRUCache(_DESIGN_BYTES, getsizeof=lambda design: 2 * design.nbytes + 1_000),  # with its key
    lambda basis, points, along: (basis, points.dtype, points.shape, points.tobytes(), along),
    Lock(),
)
def _design(basis: LinearBasis, points: Floats, along: int | None) -> Floats:
    """Probes, grids, gauges and rows come again and again, with other draws."""
    return basis.design(points, along)


@compiled
def _weight_slopes(architecture: FunctionFamily, constants: Any, weights: Array, x: Array) -> Array:
    at_one_point = jax.grad(lambda own, point: architecture.using(constants).value(own, point[:, None])[0])
    slopes: Array = jax.vmap(jax.vmap(at_one_point, (None, 1)), (0, None))(weights, x)
    return slopes


@compiled
def _pointwise(architecture: FunctionFamily, constants: Any, parameters: Array, x: Array) -> Array:
    values, pull_back = jax.vjp(lambda own: architecture.using(constants).pointwise(own, x), parameters)
    return jax.numpy.vstack([values, *pull_back(jax.numpy.ones_like(values))])


@compiled
def _values(architecture: FunctionFamily, constants: Any, weights: Array, x: Array) -> Array:
    return jax.vmap(architecture.using(constants).value, (0, None))(weights, x)


@compiled
def _gradients(architecture: FunctionFamily, constants: Any, weights: Array, x: Array) -> Array:
    return jax.vmap(architecture.using(constants).gradient, (0, None))(weights, x).transpose(0, 2, 1)


@compiled
def _defined(architecture: FunctionFamily, constants: Any, weights: Array) -> Array:
    return jax.vmap(architecture.using(constants).is_defined)(weights)
