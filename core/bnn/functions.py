"""Draws of the function, to be evaluated anywhere."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import jax
import numpy as np
from jax import Array

from ..arrays import Floats
from ..errors import InputError
from ..points import read_points
from ..scene import Scaling
from .network import Architecture

# Draws and points go through in tiles of one size, so no shape needs its own compilation.
_TILE = 64


@dataclass(frozen=True)
class Functions:
    """Networks, one for each row of `weights`, with the way from the user's units to theirs and back."""

    architecture: Architecture
    names: tuple[str, ...]
    input_scaling: Scaling
    output_scaling: Scaling
    weights: Floats  # (draws, size), chain after chain

    def __len__(self) -> int:
        return len(self.weights)

    def predict(self, x: Any) -> Floats:
        """The functions without noise at x, (points, inputs) or a DataFrame, as (draws, points).

        All in the user's units; for classification the values are log-odds.
        """
        return self.output_scaling.to_user(self._tiled(_values, x))

    def gradient(self, x: Any) -> Floats:
        """∇f at x as (draws, points, inputs), in the user's units."""
        factor = self.output_scaling.half_width / self.input_scaling.half_width
        return self._tiled(_gradients, x, len(self.names)) * factor

    def subset(self, count: int) -> "Functions":
        """At most `count` draws, spread over the chains."""
        chosen = np.linspace(0, len(self) - 1, min(count, len(self))).astype(int)
        return replace(self, weights=self.weights[chosen])

    def _tiled(self, function: Callable[..., Array], x: Any, *trailing: int) -> Floats:
        points = self.input_scaling.to_scaled(read_points(x, self.names, "x"))
        if np.any(np.abs(points) > 1e15):
            raise InputError("x lies too far outside the input ranges to compute with.")
        result = np.empty((len(self), len(points), *trailing), dtype=np.float32)
        for first in range(0, len(self), _TILE):
            weights = jax.device_put(_padded(self.weights[first : first + _TILE]))
            for start in range(0, len(points), _TILE):
                tile = np.asarray(
                    function(self.architecture, weights, _padded(points[start : start + _TILE]).T)
                )
                place = result[first : first + _TILE, start : start + _TILE]
                place[...] = tile[: len(place), : place.shape[1]]
        return result


def _padded(rows: Floats) -> Floats:
    tile = np.zeros((_TILE, rows.shape[1]), dtype=np.float32)
    tile[: len(rows)] = rows
    return tile


@partial(jax.jit, static_argnums=0)
def _values(architecture: Architecture, weights: Array, x: Array) -> Array:
    return jax.vmap(architecture.value, (0, None))(weights, x)


@partial(jax.jit, static_argnums=0)
def _gradients(architecture: Architecture, weights: Array, x: Array) -> Array:
    return jax.vmap(architecture.gradient, (0, None))(weights, x).transpose(0, 2, 1)
