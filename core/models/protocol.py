"""All that samplers, diagnostics, scorecards and questions know about what the function is."""

from typing import Protocol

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

    def value(self, weights: Array, x: Array) -> Array:
        """f at x (inputs, points) -> (points,)."""

    def gradient(self, weights: Array, x: Array) -> Array:
        """∇f at x (inputs, points) -> (inputs, points)."""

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
