"""A network whose wiggle is one more unknown:  log wiggle = 2.5 · tanh(h / 2.5),  h ~ N(0, 1).

The wiggle multiplies the first layer. The second is scaled back, so that the function's size stays the same.
"""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from .extended import Extended
from .network import Architecture
from .weight_scales import first_variance

# So the wiggle lies between 0.08 and 12. Sharper units would fall between a belief's points.
MOST_LOG_WIGGLE = 2.5
# Roughly E σ(z)² for z ~ N(0, v) is  a + b·v + c / √(1 + d·v).
MEAN_SQUARES = {"tanh": (1.0, 0.0, -1.0, 2.0), "rbf": (0.0, 0.0, 1.0, 4.0), "softplus": (0.48, 0.5, 0.0, 0.0)}


@dataclass(frozen=True)
class InferredWiggle(Extended):
    family: Architecture
    extra: int = 1

    def family_weights(self, weights: Array) -> Array:
        wiggle = self.wiggles(jnp, weights)
        gain = jnp.sqrt(self._mean_square(1.0) / self._mean_square(wiggle))
        first, second = self._masks
        factors: Array = 1 + first * (wiggle - 1) + second * (gain - 1)
        return weights[: self.family.size] * factors

    def wiggles(self, xp: ModuleType, weights: Any) -> Any:
        """From weights (..., size or more)."""
        return xp.exp(MOST_LOG_WIGGLE * xp.tanh(weights[..., self.family.size] / MOST_LOG_WIGGLE))

    @property
    def simplifications(self) -> list[str]:
        return [*self.family.simplifications, "a fixed wiggle"]

    @property
    def first_variance(self) -> float:
        """Of the first layer's preactivations, at wiggle 1."""
        return first_variance(self.family.activation, self.family.inputs)

    def _mean_square(self, wiggle: Any) -> Any:
        a, b, c, d = MEAN_SQUARES[self.family.activation]
        variance = self.first_variance * wiggle**2
        return a + b * variance + c / (1 + d * variance) ** 0.5

    @property
    def _masks(self) -> Floats:
        """Of the first layer, and of the second without its biases."""
        (rows, units), (_, outputs) = self.family.shapes[:2]
        masks = np.zeros((2, self.family.size), dtype=np.float32)
        masks[0, : rows * units] = 1
        masks[1, rows * units : (rows + outputs) * units] = 1
        return masks
