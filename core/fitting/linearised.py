"""A family that is linear in its weights, as another is to first order about some anchors:

    f(x; z) = f(x; w₀) + Σₖ ∇w f(x; wₖ) · δₖ,     δ = centre + basis · z

With z standard normal, `centre` and `basis` can hold any Gaussian distribution of the steps δ.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..models.family import FunctionFamily, ParameterBlock
from ..units import Units


class Expansion(NamedTuple):
    anchors: Any  # (anchors, the family's size)
    varied: Any  # (size,): which of the anchors' weights take a step, counted through all of them
    centre: Any  # (size,)
    basis: Any  # (size, size)
    family: Any  # its constants


@dataclass(frozen=True)
class Linearised(FunctionFamily):
    """Its constants are an `Expansion`."""

    family: FunctionFamily
    count: int  # of the weights
    takes_scores: bool = True  # or else the steps themselves, of all the anchors' weights

    @property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        return (ParameterBlock("steps", self.count, "latent"),)

    @property
    def dtype(self) -> Any:
        return self.family.dtype

    def value(self, weights: Array, x: Array) -> Array:
        family = self.family.using(self.constants.family)
        return self._expanded(lambda own: family.value(own, x), weights)

    def gradient(self, weights: Array, x: Array) -> Array:
        family = self.family.using(self.constants.family)
        return self._expanded(lambda own: family.gradient(own, x), weights)

    def converted(self, weights: Array) -> tuple["Linearised", Array]:
        steps = self._steps(weights)
        return replace(self, count=len(steps), takes_scores=False), steps

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        """Those of f(x; w₀)."""
        return np.linalg.solve(np.asarray(self.constants.basis), -np.asarray(self.constants.centre))

    def _steps(self, weights: Array) -> Array:
        if not self.takes_scores:
            return weights
        anchors, varied, centre, basis, _ = self.constants
        return jnp.zeros(anchors.size, weights.dtype).at[varied].set(centre + basis @ weights)

    def _expanded(self, function: Callable[[Array], Array], weights: Array) -> Array:
        def at_anchor(anchor: Array, step: Array) -> tuple[Array, Array]:
            # The network has no forward mode, so this is the transpose of the reverse one.
            value, pull_back = jax.vjp(function, anchor)
            return value, jax.vjp(pull_back, value)[1]((step,))[0]

        anchors = self.constants.anchors
        values, changes = jax.vmap(at_anchor)(anchors, self._steps(weights).reshape(anchors.shape))
        return values[0] + changes.sum(axis=0)
