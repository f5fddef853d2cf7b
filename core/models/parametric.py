"""A function of a few named parameters, in the user's own units and with the user's own priors.

The weights are the parameters' standard normal scores z:  θ = F⁻¹(Φ(z)), with F each one's prior.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np
import scipy

from .. import formula
from ..arrays import Floats
from ..formula import Node
from ..scene.parameters import ModelParameter, Parameter
from .family import FunctionFamily, ParameterBlock
from .kind import Context
from .lazy_jax import Array, jax, jnp

PriorKind: TypeAlias = Literal["range", "normal", "distribution"]

# SciPy's quantile functions cannot be compiled, so they are tabulated at these scores.
SCORES = np.linspace(-5.2, 5.2, 521)
# A rate of 0 has no logarithm, so it counts as this share of the low end of the output's range.
LEAST_RATE = 1e-6


class Expression(Protocol):
    """What is computed at one point. It is hashable, and equal ones share their compiled code."""

    def __call__(self, x: Array, parameters: Array) -> Array:
        """f from x (inputs,) and the parameters (parameters,), all in the user's units."""

    def has_pole(self, path: Array, parameters: Array) -> Array:
        """Whether between two neighbours of `path` (inputs, points) it divides by zero."""


@dataclass(frozen=True)
class ClosedForm:
    """An `Expression` that is a tree of these names."""

    tree: Node
    inputs: tuple[str, ...]
    parameters: tuple[str, ...]

    def __call__(self, x: Array, parameters: Array) -> Array:
        return jnp.asarray(formula.evaluate(self.tree, self._named(x, parameters), jnp), x.dtype)

    def has_pole(self, path: Array, parameters: Array) -> Array:
        values = self._named(path, parameters)

        def changes_sign(node: Node) -> Array:
            signs = jnp.broadcast_to(jnp.sign(formula.evaluate(node, values, jnp)), path.shape[1:])
            return signs[1:] * signs[:-1] < 0

        # Where the numerator passes through zero too, the two may well cancel.
        poles = [
            jnp.any(changes_sign(bottom) & ~changes_sign(top))
            for top, bottom in formula.quotients(self.tree)
            if formula.variables(bottom) & set(self.inputs)
        ]
        return jnp.any(jnp.array([False, *poles]))

    def _named(self, x: Array, parameters: Array) -> dict[str, Array]:
        return dict(zip([*self.inputs, *self.parameters], [*x, *parameters], strict=True))


class Constants(NamedTuple):
    """What an edit of the ranges changes."""

    priors: tuple[Any, ...]  # each parameter's `prior_numbers`
    input_scaling: Any  # (3, inputs): the centres, the half widths, and where log axes break
    output_scaling: Any  # the centre, the half width, and the least value that has a logarithm
    path: Any  # (inputs, points), on which it has to be defined


@dataclass(frozen=True)
class Parametric(FunctionFamily):
    expression: Expression
    kinds: tuple[PriorKind, ...]
    log_inputs: tuple[bool, ...]
    log_output: bool
    declared: tuple[ModelParameter, ...] = field(compare=False)
    takes_scores: bool = True  # or else the parameters themselves

    restricted = True
    # It sees the user's own units, such as clock times and molar doses, and its rows may be very precise.
    dtype = np.float64

    @classmethod
    def of(cls, expression: Expression, context: Context) -> Self:
        """For an expression of the scene's features and `parameters`."""
        scene, units = context.scene, context.units
        declared = scene.parameters
        inputs = units.inputs
        constants = Constants(
            tuple(map(prior_numbers, declared)),
            np.array([inputs.centre, inputs.half_width, inputs.linear_below]),
            np.array([*units.output.centre, *units.output.half_width, LEAST_RATE * scene.output_range[0]]),
            inputs.to_scaled(context.path).T,
        )
        kinds = tuple(map(_prior_kind, declared))
        return cls(
            len(scene.features),
            expression,
            kinds,
            inputs.log,
            scene.models_logarithm,
            declared,
            constants=constants,
        )

    @property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        return tuple(ParameterBlock(each.name) for each in self.declared)

    @property
    def priors(self) -> tuple[ModelParameter, ...]:
        return self.declared

    def natural(self, weights: Floats) -> Floats:
        numbers = list(map(prior_numbers, self.declared))
        return np.asarray(_from_scores(np, self.kinds, numbers, np.asarray(weights, dtype=float).T).T)

    def value(self, weights: Array, x: Array) -> Array:
        return self._at_points(self._at_point, weights, x)

    def gradient(self, weights: Array, x: Array) -> Array:
        return self._at_points(jax.grad(self._at_point, 1), weights, x).T

    def pointwise(self, parameters: Array, x: Array) -> Array:
        return jax.vmap(_with_finite_slopes(self._at_point), (1, 1, None))(parameters, x, self.constants)

    def with_straight_ranges(self) -> Self:
        declared = tuple(
            each.model_copy(update={"range": None, "normal": (np.mean(each.range), np.ptp(each.range) / 2)})
            if each.range
            else each
            for each in self.declared
        )
        constants = self.constants._replace(priors=tuple(map(prior_numbers, declared)))
        return replace(self, kinds=tuple(map(_prior_kind, declared)), declared=declared, constants=constants)

    def taking_parameters(self) -> Self:
        return replace(self, takes_scores=False)

    def converted(self, weights: Array) -> tuple[Self, Array]:
        return self.taking_parameters(), self._parameters(weights)

    def is_defined(self, weights: Array) -> Array:
        path = self.constants.path
        pole = self.expression.has_pole(jax.vmap(self._to_user, 1, 1)(path), self._parameters(weights))
        return jnp.isfinite(self.value(weights, path)).all() & ~pole

    def _parameters(self, weights: Array) -> Array:
        if not self.takes_scores:
            return weights
        parameters: Array = _from_scores(jnp, self.kinds, self.constants.priors, weights)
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


def prior_numbers(parameter: Parameter) -> Floats:
    """Its two ends, its mean and deviation, or its quantiles at SCORES."""
    if parameter.distribution is None:
        return np.array(parameter.range or parameter.normal, dtype=float)
    return np.asarray(parameter.distribution.frozen.ppf(scipy.special.ndtr(SCORES)))


def _prior_kind(parameter: Parameter) -> PriorKind:
    return "range" if parameter.range else "normal" if parameter.normal else "distribution"


def _from_scores(xp: Any, kinds: Sequence[PriorKind], numbers: Sequence[Any], scores: Any) -> Any:
    """The parameters (parameters, …) from their scores in that shape, with NumPy or `jax.numpy`."""
    return xp.stack([_from_score(xp, *each) for each in zip(kinds, numbers, scores, strict=True)])


def _from_score(xp: Any, kind: PriorKind, numbers: Any, score: Any) -> Any:
    if kind == "normal":
        return numbers[0] + numbers[1] * score
    if kind == "distribution":
        return xp.interp(score, SCORES, numbers)
    special = scipy.special if xp is np else jax.scipy.special
    low, high = numbers
    half = (high - low) / 2
    # From the nearer end or from the middle, so that a small value in a wide range keeps its digits.
    tail = half * special.erfc(xp.abs(score) / 2**0.5)
    central = low + half + half * special.erf(score / 2**0.5)
    return xp.where(score < -1, low + tail, xp.where(score > 1, high - tail, central))
