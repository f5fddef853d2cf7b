"""`smooth`: a network whose first layer is a fixed basis, so that f is linear in its coefficients.

Its weights are the coefficients' standard scores, and then θ, which sets their scales. `models/smooth/` has
the basis and that prior.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from pydantic import Field, StrictBool

from ... import limits
from ...arrays import Floats
from ...errors import InputError
from ...scene import Scene
from ...space import Units
from ..family import FunctionFamily, LinearBasis, ParameterBlock
from ..kind import Context, ModelKind
from ..lazy_jax import Array, jnp
from ..smooth.basis import Basis
from ..smooth.selection import select
from ..smooth.variational import Approximation
from ..term_words import terms_in_words
from .network import Network

_ENTANGLED = 3  # inputs, from which they can interact in more ways than its terms follow
_HIDDEN = (32, 32)  # of the network that is tried then. One layer follows ridges, but not rings


class Smooth(ModelKind):
    key = "smooth"
    name = "smooth"
    label = "Smooth"
    gist = "Follows the rows, as finely as they ask. The quickest."
    rank = 1
    for_rows = True
    repeats = True
    has_subject_slopes = True
    sizes_each_effect = True
    nonparametric = True
    has_basis = True

    interactions: StrictBool | None = Field(
        None, title="Interactions", description="Whether one input's effect may depend on another."
    )
    or_network: StrictBool | None = None  # whether the network takes over where it predicts clearly better

    @classmethod
    def unnamed(cls, inputs: int | None) -> dict[str, Any]:
        return {"or_network": True} if inputs is None or inputs >= _ENTANGLED else {}

    def alternative(self, scene: Scene) -> ModelKind | None:
        is_open = self.or_network and not self.is_additive and len(scene.inputs) >= _ENTANGLED
        return Network(hidden=_HIDDEN) if is_open and not scene.subjects else None

    @property
    def noun(self) -> str:
        return "the smooth model"

    @property
    def warps(self) -> bool:
        return True

    @property
    def is_additive(self) -> bool:
        return self.interactions is False

    @property
    def words(self) -> str:
        return "a sum of smooth effects" if self.is_additive else "a smooth function"

    def work(self, features: int) -> float:
        """Many rows enter as one quadratic."""
        return 0

    def family(self, context: Context) -> FunctionFamily:
        scene = context.scene
        basis, found = select(scene, context.units, context.rows, interactions=not self.is_additive)
        return BasisExpansion(len(scene.features), basis, found, context.units.cycles)

    def resolved(self, scene: Scene, rows: int) -> Self:
        if len(scene.features) > limits.SMOOTH_FEATURES:
            raise InputError(
                f"inputs: that makes {len(scene.features):,} numeric inputs and labels; the limit is "
                f"{limits.SMOOTH_FEATURES:,}. Leave some out, or merge rare labels."
            )
        return super().resolved(scene, rows)


@dataclass(frozen=True)
class BasisExpansion(FunctionFamily):
    terms_of: Basis
    near: Approximation | None = field(compare=False)
    periods_in_range: Floats = field(compare=False)  # (features,), and at least 1

    @property
    def approximation(self) -> Approximation | None:
        return self.near

    @property
    def basis(self) -> LinearBasis:
        return self.terms_of

    @property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        hyper, size = self.terms_of.prior.loadings.shape
        return ParameterBlock("coefficients", size, "latent"), ParameterBlock("scales", hyper, "latent")

    @property
    def dtype(self) -> Any:
        return np.float64

    @property
    def fineness(self) -> float:
        return max(max(map(self.intervals, range(self.inputs))) / 16, 1)

    def intervals(self, feature: int) -> float:
        own = [count for axis, count in self.terms_of.intervals.items() if axis.feature == feature]
        return max(own, default=0) * self.cycles(feature)

    def cycles(self, feature: int) -> float:
        return float(self.periods_in_range[feature])

    def chosen_terms(self, scene: Scene) -> dict[str, Any] | None:
        return terms_in_words(self.terms_of, self.approximation, scene) if self.approximation else None

    def value(self, weights: Array, x: Array) -> Array:
        found: Array = self.terms_of.traced(jnp, x.T) @ self.terms_of.prior.coefficients(jnp, weights)
        return found

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        if (found := self.approximation) is None:
            return np.zeros(self.size)
        return self.terms_of.prior.weights(found.mean, found.hyper)


KINDS = [Smooth]
