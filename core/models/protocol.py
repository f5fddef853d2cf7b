"""All that samplers, diagnostics, scorecards and questions know about what the function is."""

from typing import Any, Protocol, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..scene import Scene
from ..units import Units


class FunctionFamily(Protocol):
    """Functions f(x; w) with a Gaussian prior:  w = scales · z,  z ~ N(0, I).

    A prior of another shape is had by transforming w inside `value`. A family is hashable, and equal ones
    share their compiled code. Inputs and output are in the model's units.
    """

    @property
    def inputs(self) -> int: ...

    @property
    def size(self) -> int:
        """The number of weights."""

    @property
    def dtype(self) -> Any:
        """The precision that it is computed in."""

    def value(self, weights: Array, x: Array) -> Array:
        """f at x (inputs, points) -> (points,)."""

    def gradient(self, weights: Array, x: Array) -> Array:
        """∇f at x (inputs, points) -> (inputs, points)."""

    @property
    def linear(self) -> slice:
        """The weights that f is a linear function of, given the others. It may be empty."""

    def terms(self, weights: Array, x: Array, mixing: Array) -> Array:
        """What each of those adds to f at x (inputs, points), times `mixing` (points, k) -> (linear, k)."""

    def prior_scales(self, scene: Scene, units: Units) -> Floats:
        """The standard deviation of each weight, as (size,)."""

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        """Where an optimiser begins, as (size,)."""

    @property
    def mirror(self) -> Floats:
        """Signs (size,) that turn f into −f, for a move between modes. All ones where there are none."""

    @property
    def masses(self) -> Floats:
        """HMC's diagonal mass matrix (size,), larger for the weights that are stiff."""

    def importance(self, input_spread: Floats) -> Floats:
        """Ranks the weights (size,) for a Laplace approximation that cannot vary them all."""

    @property
    def simplifications(self) -> list[str]:
        """What to suggest when its chains do not converge."""

    @property
    def constants(self) -> Any:
        """Arrays that equal families may differ in. Compiled code takes them as arguments."""

    def using(self, constants: Any) -> "FunctionFamily":
        """The same with these `constants`, which compiled code has to call before anything else."""

    def converted(self, weights: Array) -> tuple["FunctionFamily", Array]:
        """An equal function, as a family and weights that are cheaper to evaluate many times over."""

    @property
    def restricted(self) -> bool:
        """Whether some weights may give no function."""

    def is_defined(self, weights: Array) -> Array:
        """Whether these do give one. Others have no prior probability."""


class NotLinear:
    """`linear` and `terms`, for a family that has no such weights."""

    @property
    def linear(self) -> slice:
        return slice(0, 0)

    def terms(self, weights: Array, x: Array, mixing: Array) -> Array:
        return mixing[:0]


class StandardWeights(NotLinear):
    """For a family whose weights are all standard normal and alike, with no reflection between modes."""

    @property
    def size(self) -> int:
        raise NotImplementedError

    def prior_scales(self, scene: Scene, units: Units) -> Floats:
        return np.ones(self.size)

    @property
    def mirror(self) -> Floats:
        return np.ones(self.size)

    @property
    def masses(self) -> Floats:
        return np.ones(self.size)

    def importance(self, input_spread: Floats) -> Floats:
        return np.ones(self.size)


class PlainFamily(NotLinear):
    """`dtype` and the last five members, for a family with no constants that is defined everywhere."""

    dtype: Any = np.float32
    constants = None
    restricted = False

    def using(self, constants: Any) -> Self:
        return self

    def converted(self, weights: Array) -> tuple[Self, Array]:
        return self, weights

    def is_defined(self, weights: Array) -> Array:
        return jnp.asarray(True)
