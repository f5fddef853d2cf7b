"""A small multilayer perceptron and its gradient with respect to the inputs, in closed form.

Points run along the last axis, and each layer's bias is the last row of its matrix: XLA's CPU code for
matrix products is several times faster than for the equivalent broadcasts and sums.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..scene import Activation, Scene
from ..units import Units
from .protocol import PlainFamily
from .weight_scales import weight_scales

_MOST_HIDDEN_MASS = 8

# The function and its derivative.
ACTIVATIONS: dict[Activation, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
    "rbf": (lambda z: jnp.exp(-z * z), lambda z: -2 * z * jnp.exp(-z * z)),
    "tanh": (jnp.tanh, lambda z: 1 - jnp.tanh(z) ** 2),
    "softplus": (jax.nn.softplus, jax.nn.sigmoid),
}


@dataclass(frozen=True)
class Architecture(PlainFamily):
    """A `FunctionFamily`. Its weights are one flat vector, layer after layer."""

    inputs: int
    hidden: tuple[int, ...]
    activation: Activation

    @classmethod
    def of(cls, scene: Scene) -> "Architecture":
        return cls(len(scene.features), scene.network.hidden, scene.network.activation or "tanh")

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

    def terms(self, weights: Array, x: Array, mixing: Array) -> Array:
        *layers, last = self._layers(weights)
        features = ACTIVATIONS[self.activation][0](self._preactivations(layers, x)[-1]) if layers else x
        return last * jnp.concatenate([features @ mixing, mixing.sum(axis=0, keepdims=True)])

    @property
    def linear(self) -> slice:
        return slice(self.size - self.shapes[-1][0], self.size)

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

    def prior_scales(self, scene: Scene, units: Units) -> Floats:
        network = scene.network
        if network.weight_sd is not None:
            return np.full(self.size, network.weight_sd)
        power = self.inputs / 3 if network.units == "raw" else units.power
        return weight_scales(self.shapes, self.activation, network.usual_wiggle, power, network.spread or 1)

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        """Small ones, whatever the prior: a draw from a wide one would saturate every unit."""
        return weight_scales(self.shapes, self.activation, 0.5, units.power) * rng.standard_normal(self.size)

    @property
    def mirror(self) -> Floats:
        signs = np.ones(self.size)
        signs[-self.shapes[-1][0] :] = -1
        return signs

    @property
    def masses(self) -> Floats:
        """Hidden weights are the stiff ones, and the more units there are, the less each has to move."""
        return np.where(self.mirror < 0, 1, np.clip(self.shapes[-1][0] / 6, 1, _MOST_HIDDEN_MASS))

    def importance(self, input_spread: Floats) -> Floats:
        """The last layer's come first, and then the first layer's for the inputs that vary most."""
        rows, units = self.shapes[0]
        ranks = np.zeros(self.size)
        ranks[: rows * units] = np.repeat(np.append(input_spread, 1e30), units)
        ranks[-self.shapes[-1][0] :] = np.inf
        return ranks

    @property
    def simplifications(self) -> list[str]:
        return ["fewer layers"] if len(self.hidden) > 1 else []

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
    return left @ right if len(left) > 1 else _row_product(left[0], right)[None]


@jax.custom_vjp
def _row_product(row: Array, matrix: Array) -> Array:
    """row @ matrix. XLA turns a product with one row into a sum three times as slow, so add a second."""
    return (_with_zeros(row) @ matrix)[0]


def _row_product_backwards(factors: tuple[Array, Array], slope: Array) -> tuple[Array, Array]:
    """XLA would hand the transpose of that product to another thread, which is slow on a busy machine."""
    row, matrix = factors
    return matrix @ slope, _with_zeros(row).T @ _with_zeros(slope)


def _with_zeros(row: Array) -> Array:
    return jnp.stack([row, jnp.zeros_like(row)])


_row_product.defvjp(lambda *factors: (_row_product(*factors), factors), _row_product_backwards)
