"""The user's own model as a family of functions. Its weights are the normal scores of its parameters."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..programs import on_device
from ..scene import Scene
from ..scene.parameters import Parameter
from ..units import Units
from .expressions import Traced, Typed, expression_of
from .parameter_priors import PriorKind, from_scores, prior_kind, prior_numbers
from .protocol import StandardWeights

_PATH_POINTS = 49
# A rate of 0 has no logarithm, so it counts as this share of the low end of the output's range.
LEAST_RATE = 1e-6


class Constants(NamedTuple):
    """What an edit of the ranges changes."""

    priors: tuple[Any, ...]  # each parameter's `prior_numbers`
    input_scaling: Any  # (3, inputs): the centres, the half widths, and where log axes break
    output_scaling: Any  # the centre, the half width, and the least value that has a logarithm
    path: Any  # (inputs, points), on which it has to be defined


@dataclass(frozen=True)
class Formula(StandardWeights):
    """A `FunctionFamily`."""

    expression: Typed | Traced
    kinds: tuple[PriorKind, ...]
    log_inputs: tuple[bool, ...]
    log_output: bool
    constants: Constants = field(compare=False)
    declared: tuple[Parameter, ...] = field(compare=False)
    takes_scores: bool = True  # or else the parameters themselves

    restricted = True
    # It sees the user's own units, such as clock times and molar doses, and its rows may be very precise.
    dtype = np.float64

    @classmethod
    def of(cls, scene: Scene, units: Units, places: Floats) -> "Formula":
        """`places` (points, features) stand for the inputs of a table, in the user's units."""
        assert scene.model is not None
        declared = scene.parameters
        inputs = units.inputs
        constants = Constants(
            tuple(map(prior_numbers, declared)),
            np.array([inputs.centre, inputs.half_width, inputs.linear_below]),
            np.array([*units.output.centre, *units.output.half_width, LEAST_RATE * scene.output_range[0]]),
            inputs.to_scaled(_path(scene, places)).T,
        )
        return cls(
            expression_of(scene),
            tuple(map(prior_kind, declared)),
            inputs.log,
            scene.models_logarithm,
            on_device(constants, cls.dtype),
            declared,
        )

    @property
    def inputs(self) -> int:
        return len(self.log_inputs)

    @property
    def size(self) -> int:
        return len(self.kinds)

    def parameters(self, weights: Floats) -> Floats:
        """In the user's units, as (draws, parameters). `weights` may have further columns."""
        scores = np.asarray(weights, dtype=float)[:, : self.size].T
        return np.asarray(from_scores(np, self.kinds, list(map(prior_numbers, self.declared)), scores).T)

    def value(self, weights: Array, x: Array) -> Array:
        return self._at_points(self._at_point, weights, x)

    def gradient(self, weights: Array, x: Array) -> Array:
        return self._at_points(jax.grad(self._at_point, 1), weights, x).T

    def using(self, constants: Constants) -> "Formula":
        return replace(self, constants=constants)

    def converted(self, weights: Array) -> tuple["Formula", Array]:
        return replace(self, takes_scores=False), self._parameters(weights)

    def is_defined(self, weights: Array) -> Array:
        path = self.constants.path
        pole = self.expression.has_pole(jax.vmap(self._to_user, 1, 1)(path), self._parameters(weights))
        return jnp.isfinite(self.value(weights, path)).all() & ~pole

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        return np.zeros(self.size)

    @property
    def simplifications(self) -> list[str]:
        return ["narrower ranges for the parameters"]

    def _parameters(self, weights: Array) -> Array:
        if not self.takes_scores:
            return weights
        parameters: Array = from_scores(jnp, self.kinds, self.constants.priors, weights)
        return parameters

    def _at_points(self, function: Callable[..., Array], weights: Array, x: Array) -> Array:
        each = jax.vmap(_with_finite_slopes(function), (None, 1, None))
        return each(self._parameters(weights), x, self.constants)

    def _at_point(self, parameters: Array, point: Array, constants: Constants) -> Array:
        centre, half_width, least = constants.output_scaling
        value = self.expression(self.using(constants)._to_user(point), parameters)
        if self.log_output:
            value = jnp.where(value < 0, jnp.nan, jnp.log(jnp.maximum(value, least)))
        scaled: Array = (value - centre) / half_width
        return scaled

    def _to_user(self, point: Array) -> Array:
        """As `Scaling.to_user`."""
        centre, half_width, knee = self.constants.input_scaling
        straight: Array = centre + half_width * point
        if not any(self.log_inputs):
            return straight
        logarithmic = np.array(self.log_inputs)
        bent = jnp.exp(jnp.where(logarithmic, straight, 0))
        tangent = straight - jnp.log(jnp.where(knee > 0, knee, 1)) + 1
        # Rounding must not move the axis's end off 0.
        bent = jnp.where(bent < knee, knee * jnp.where(tangent < 1e-12, 0, tangent), bent)
        return jnp.where(logarithmic, bent, straight)


def _with_finite_slopes(function: Callable[..., Array]) -> Callable[..., Array]:
    """The same function of parameters, with 0 for a derivative such as 0 · ∞, as of (half / dose)ⁿ at 0."""
    guarded = jax.custom_jvp(function)

    @guarded.defjvp
    def _(primals: tuple[Any, ...], tangents: tuple[Any, ...]) -> tuple[Array, Array]:
        slopes, value = jax.jacrev(lambda *given: (found := function(*given), found), has_aux=True)(*primals)
        return value, (jnp.where(jnp.isfinite(slopes), slopes, 0) * tangents[0]).sum(axis=-1)

    return guarded


def _path(scene: Scene, places: Floats) -> Floats:
    """Along one input, back and forth over two, or else through `places`."""
    if not scene.sketchable:
        return places[np.arange(_PATH_POINTS) % len(places)]
    if len(scene.inputs) == 1:
        return scene.input_scaling.to_user(np.linspace([-1], [1], _PATH_POINTS))
    ticks = np.linspace(-1, 1, round(_PATH_POINTS**0.5))
    snake = [(across, up) for row, up in enumerate(ticks) for across in ticks[:: (-1) ** row]]
    return scene.input_scaling.to_user(snake)
