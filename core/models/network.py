"""A small multilayer perceptron and its gradient with respect to the inputs, in closed form.

Points run along the last axis, and each layer's bias is the last row of its matrix: XLA's CPU code for
matrix products is several times faster than for the equivalent broadcasts and sums.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp
from jax import Array

from ..scene import Activation

# The function and its derivative.
ACTIVATIONS: dict[Activation, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "rbf": (lambda z: jnp.exp(-z * z), lambda z: -2 * z * jnp.exp(-z * z)),
    "tanh": (jnp.tanh, lambda z: 1 - jnp.tanh(z) ** 2),
    "softplus": (jax.nn.softplus, jax.nn.sigmoid),
}


@dataclass(frozen=True)
class Architecture:
    """All that compiled code depends on. Weights are one flat vector, layer after layer."""

    inputs: int
    hidden: tuple[int, ...]
    activation: Activation

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [(fan_in + 1, fan_out) for fan_in, fan_out in pairwise([self.inputs, *self.hidden, 1])]

    @property
    def size(self) -> int:
        return sum(rows * columns for rows, columns in self.shapes)

    def value(self, weights: Array, x: Array) -> Array:
        """f at x (inputs, points) -> (points,)."""
        *layers, last = self._layers(weights)
        features = ACTIVATIONS[self.activation][0](self._preactivations(layers, x)[-1]) if layers else x
        return _product(last[:-1].T, features)[0] + last[-1]

    def gradient(self, weights: Array, x: Array) -> Array:
        """∇f at x (inputs, points) -> (inputs, points)."""
        *layers, last = self._layers(weights)
        if not layers:
            return jnp.broadcast_to(last[:-1], x.shape)
        slopes = [ACTIVATIONS[self.activation][1](z) for z in self._preactivations(layers, x)]
        back = _product(layers[-1][:-1] * last[:-1].T, slopes[-1])
        for layer, slope in zip(layers[-2::-1], slopes[-2::-1], strict=True):
            back = _product(layer[:-1], back * slope)
        return back

    def _layers(self, weights: Array) -> list[Array]:
        layers = []
        start = 0
        for rows, columns in self.shapes:
            layers.append(weights[start : start + rows * columns].reshape(rows, columns))
            start += rows * columns
        return layers

    def _preactivations(self, layers: list[Array], x: Array) -> list[Array]:
        found: list[Array] = []
        for layer in layers:
            below = ACTIVATIONS[self.activation][0](found[-1]) if found else x
            found.append(layer.T @ jnp.concatenate([below, jnp.ones_like(below[:1])]))
        return found


def _product(left: Array, right: Array) -> Array:
    """left @ right. XLA turns a product with one row into a sum three times as slow, so add a second."""
    if len(left) > 1:
        return left @ right
    return (jnp.concatenate([left, jnp.zeros_like(left)]) @ right)[:1]
