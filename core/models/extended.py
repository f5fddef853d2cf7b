"""A family with further parameters that its function ignores: those of the likelihood."""

from dataclasses import dataclass, replace
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..scene import Scene
from ..units import Units
from .protocol import FunctionFamily


@dataclass(frozen=True)
class Extended:
    """A `FunctionFamily`. The `extra` weights come last, and are standard normal."""

    family: FunctionFamily
    extra: int

    @property
    def inputs(self) -> int:
        return self.family.inputs

    @property
    def size(self) -> int:
        return self.family.size + self.extra

    @property
    def dtype(self) -> Any:
        return self.family.dtype

    def value(self, weights: Array, x: Array) -> Array:
        return self.family.value(self.family_weights(weights), x)

    def gradient(self, weights: Array, x: Array) -> Array:
        return self.family.gradient(self.family_weights(weights), x)

    def terms(self, weights: Array, x: Array, mixing: Array) -> Array:
        return self.family.terms(self.family_weights(weights), x, mixing)

    @property
    def linear(self) -> slice:
        return self.family.linear

    def family_weights(self, weights: Array) -> Array:
        return weights[: self.family.size]

    def prior_scales(self, scene: Scene, units: Units) -> Floats:
        return self._padded(self.family.prior_scales(scene, units), 1)

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        return self._padded(self.family.starting_weights(units, rng), 0)

    @property
    def mirror(self) -> Floats:
        return self._padded(self.family.mirror, 1)

    @property
    def masses(self) -> Floats:
        return self._padded(self.family.masses, 1)

    def importance(self, input_spread: Floats) -> Floats:
        return self._padded(self.family.importance(input_spread), -1)

    @property
    def simplifications(self) -> list[str]:
        return self.family.simplifications

    @property
    def constants(self) -> Any:
        return self.family.constants

    def using(self, constants: Any) -> "Extended":
        return replace(self, family=self.family.using(constants))

    def converted(self, weights: Array) -> tuple["Extended", Array]:
        family, own = self.family.converted(weights[: self.family.size])
        if family is self.family:
            return self, weights
        return replace(self, family=family), jnp.concatenate([own, weights[self.family.size :]])

    @property
    def restricted(self) -> bool:
        return self.family.restricted

    def is_defined(self, weights: Array) -> Array:
        return self.family.is_defined(self.family_weights(weights))

    def _padded(self, values: Floats, fill: float) -> Floats:
        return np.append(values, np.full(self.extra, fill))
