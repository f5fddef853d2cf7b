"""A family of functions f(x; w) with a Gaussian prior on its weights:  w = scales · z,  z ~ N(0, I).

It is all that samplers, diagnostics and questions know of the function. A prior of another shape is had by
transforming w inside `value`. Inputs and output are in the model's units.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from types import ModuleType
from typing import Any, Literal, NamedTuple, Protocol, Self, TypeAlias

import numpy as np

from ..arrays import Floats
from ..scene import Scene
from ..scene.parameters import ModelParameter
from ..space import Units
from ..subjects.pooling import Pooling
from .lazy_jax import Array, jax, jnp

Role: TypeAlias = Literal["latent", "parameter", "hyperparameter", "likelihood"]

_TICKS_AN_INTERVAL = 2.5
_MOST_TICKS = 1_024  # about a plot's pixels
_LEAST_TICKS_A_CYCLE = 6


class ParameterBlock(NamedTuple):
    """Consecutive weights under one name. Its role says what is done with their draws.

    latent: not identifiable, so convergence is judged by the function's values in their place.
    parameter: watched for convergence, listed in `parameters`, and given to ArviZ.
    hyperparameter: summarised under its own name.
    likelihood: no part of the function, but watched for convergence.
    """

    name: str
    size: int = 1
    role: Role = "parameter"
    scale: float = 1.0  # the prior's standard deviation

    @property
    def labels(self) -> list[str]:
        return [self.name] if self.size == 1 else [f"{self.name}[{index}]" for index in range(self.size)]


class ScalePrior(NamedTuple):
    """Independent normal coefficients β, whose precisions p follow standard normal hyperparameters θ:

        p = 1 / (exp(2 (offsets + θ · loadings)) + floors) + least

    The weights are β √p, and then θ.
    """

    offsets: Floats  # (coefficients,)
    loadings: Floats  # (hyperparameters, coefficients)
    floors: Floats  # (coefficients,)
    least: Floats  # (coefficients,)
    start: Floats  # the θ from which to search

    @classmethod
    def standard(cls, size: int) -> "ScalePrior":
        """Of standard normal coefficients."""
        return cls(np.zeros(size), np.zeros((0, size)), np.zeros(size), np.zeros(size), np.zeros(0))

    def padded(self, count: int, hyper_count: int = 0) -> "ScalePrior":
        """With so many more standard normal coefficients, and θ that move none."""
        offsets, floors, least = (
            np.pad(each, (0, count)) for each in (self.offsets, self.floors, self.least)
        )
        loadings = np.pad(self.loadings, [(0, hyper_count), (0, count)])
        return ScalePrior(offsets, loadings, floors, least, np.pad(self.start, (0, hyper_count)))

    def with_outer(self, pooling: Pooling) -> "ScalePrior":
        """With the outer subjects' effects as more coefficients."""
        found = self
        for grouping in pooling.outer:
            for effect in grouping.effects:
                found = found.padded(grouping.count, 1)
                found.offsets[-grouping.count :] = np.log(effect.median)
                found.loadings[-1, -grouping.count :] = effect.deviation
        return found

    def precisions(self, xp: ModuleType, hyper: Any) -> Any:
        """p as (..., coefficients), from θ (..., hyperparameters)."""
        return 1 / (xp.exp(2 * (self.offsets + hyper @ self.loadings)) + self.floors) + self.least

    def slopes(self, hyper: Floats) -> Floats:
        """The derivatives of log p at one θ, as (hyperparameters, coefficients)."""
        precisions = self.precisions(np, hyper)
        free = precisions - self.least
        return np.asarray(-2 * self.loadings * free / precisions * (1 - self.floors * free))

    def coefficients(self, xp: ModuleType, weights: Any) -> Any:
        """β as (..., coefficients), from weights (..., size or more)."""
        count, size = self.loadings.shape
        return weights[..., :size] / xp.sqrt(self.precisions(xp, weights[..., size : size + count]))

    def weights(self, coefficients: Floats, hyper: Floats) -> Floats:
        """Those of β (..., coefficients) and θ (..., hyperparameters)."""
        return np.concatenate([coefficients * np.sqrt(self.precisions(np, hyper)), hyper], axis=-1)


class LinearBasis(Protocol):
    """Fixed functions, of which a family's are the combinations."""

    @property
    def size(self) -> int: ...

    @property
    def prior(self) -> ScalePrior: ...

    def design(self, points: Floats, along: int | None = None) -> Floats:
        """Them at points (points, features), or their slopes `along` a feature, as (points, size)."""


@dataclass(frozen=True)
class FunctionFamily(ABC):
    """A subclass is a frozen dataclass with `blocks` and `value`. Equal ones share their compiled code.

    Attributes:
        inputs: The number of features.
        constants: A tree of arrays in which equal families may differ. Compiled code takes it as an argument.
    """

    inputs: int
    constants: Any = field(default=None, compare=False, kw_only=True)

    @property
    @abstractmethod
    def blocks(self) -> tuple[ParameterBlock, ...]:
        """All the weights, in their order."""

    @abstractmethod
    def value(self, weights: Array, x: Array) -> Array:
        """The function, in the model's units.

        Args:
            weights: Shape (size,).
            x: Shape (inputs, points).

        Returns:
            Shape (points,).
        """

    def gradient(self, weights: Array, x: Array) -> Array:
        """∇f at x (inputs, points), as (inputs, points)."""
        slopes: Array = jax.grad(lambda points: self.value(weights, points).sum())(x)
        return slopes

    @cached_property
    def size(self) -> int:
        """The number of weights."""
        return sum(block.size for block in self.blocks)

    @property
    def dtype(self) -> Any:
        """The precision that it is computed in."""
        return np.float32

    def prior_scales(self, scene: Scene, units: Units) -> Floats:
        """The standard deviation of each weight, as (size,)."""
        return np.concatenate([np.full(block.size, block.scale) for block in self.blocks])

    # What is reported of the weights.

    @property
    def identifiable(self) -> bool:
        return all(block.role != "latent" for block in self.blocks)

    @property
    def priors(self) -> tuple[ModelParameter, ...]:
        """The user's own priors, where each weight is the normal score of one of these parameters."""
        return ()

    def natural(self, weights: Floats) -> Floats:
        """From weights (draws, size) to the values that their blocks' names stand for, in the same shape."""
        return weights

    def labels(self, role: Role) -> dict[str, int]:
        """The name and the index of each weight in that role."""
        found: dict[str, int] = {}
        start = 0
        for block in self.blocks:
            if block.role == role:
                found |= {label: index for index, label in enumerate(block.labels, start)}
            start += block.size
        return found

    def named(self, weights: Floats, role: Role = "parameter") -> dict[str, Floats]:
        """The values of the weights in one role.

        Args:
            weights: Shape (draws, size or more).
            role: That of the blocks to take.

        Returns:
            By name, their `natural` values (draws,).
        """
        labels = self.labels(role)
        values = self.natural(weights[:, : self.size]) if labels else weights
        return {label: values[:, index] for label, index in labels.items()}

    # What is told and drawn of the functions.

    def chosen_terms(self, scene: Scene) -> dict[str, Any] | None:
        """The summary's `terms`, with a line of `text`, where the rows have chosen the function's form."""
        return None

    def intervals(self, feature: int) -> float:
        """Into how many smooth pieces a feature's range falls, where the family knows that."""
        return 0.0

    def cycles(self, feature: int) -> float:
        """How often the functions repeat within a feature's range, and at least 1."""
        return 1.0

    def tick_count(self, feature: int, usual: int) -> int:
        """The `usual` number of places along a feature, or more if a function could turn between those."""
        most = max(_MOST_TICKS, _LEAST_TICKS_A_CYCLE * self.cycles(feature))
        return round(max(usual, min(_TICKS_AN_INTERVAL * self.intervals(feature), most)))

    # Where some weights give no function.

    @property
    def restricted(self) -> bool:
        """Whether there may be such weights. They have no prior probability."""
        return False

    def is_defined(self, weights: Array) -> Array:
        return jnp.asarray(True)

    # What makes sampling quicker. None of it changes the distribution.

    @property
    def basis(self) -> LinearBasis | None:
        """Where f is linear in all its coefficients. It is then sampled and evaluated by matrices."""
        return None

    @property
    def approximation(self) -> Any:
        """Where there are a `basis` and rows: a rough posterior, for chains to start from."""
        return None

    @property
    def fineness(self) -> float | None:
        """Its model's `fineness`, where only the rows have settled that."""
        return None

    @property
    def linear(self) -> slice:
        """The weights that f is linear in, given the others. A posterior is whitened along them."""
        return slice(0, 0)

    def terms(self, weights: Array, x: Array, mixing: Array) -> Array:
        """What each of the `linear` weights adds to some combinations of f's values.

        Args:
            weights: Shape (size,).
            x: In the model's units, (inputs, points).
            mixing: The combinations, (points, k).

        Returns:
            Shape (linear, k).
        """
        slopes: Array = jax.jacrev(lambda own: self.value(own, x) @ mixing)(weights)
        return (weights * slopes)[:, self.linear].T

    @property
    def mirror(self) -> Floats:
        """Signs (size,) that turn f into −f, for a move between modes. All ones make no move."""
        return np.ones(self.size)

    @property
    def masses(self) -> Floats:
        """HMC's diagonal mass matrix (size,), larger for the weights that are stiff."""
        return np.ones(self.size)

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        """Where an optimiser begins, as (size,)."""
        return np.zeros(self.size)

    def chain_starts(self, positions: Floats) -> Floats:
        """Where chains begin, from draws of z (chains, size or more)."""
        return positions

    def using(self, constants: Any) -> Self:
        """The family with these `constants`. Compiled code has to call it before anything else."""
        return replace(self, constants=constants)

    def converted(self, weights: Array) -> tuple["FunctionFamily", Array]:
        """An equal function, as a family and weights that are cheaper to evaluate many times over."""
        return self, weights

    def pointwise(self, parameters: Array, x: Array) -> Array:
        """Where there are `priors`: `value`, from each point's own parameters (parameters, points)."""
        raise NotImplementedError

    def with_straight_ranges(self) -> "FunctionFamily":
        """Where there are `priors`: the family in which a range's weight runs evenly from −1 to 1."""
        raise NotImplementedError

    def taking_parameters(self) -> "FunctionFamily":
        """Where there are `priors`: the family whose weights are the parameters, and not their scores."""
        return self


@dataclass(frozen=True)
class Extended(FunctionFamily):
    """A family with one more block at its end, such as the likelihood's own parameters."""

    family: FunctionFamily
    block: ParameterBlock

    @classmethod
    def of(cls, family: FunctionFamily, block: ParameterBlock) -> Self:
        return cls(family.inputs, family, block, constants=family.constants)

    @property
    def blocks(self) -> tuple[ParameterBlock, ...]:
        return *self.family.blocks, self.block

    def family_weights(self, weights: Array) -> Array:
        """Those that the inner family is given. A hyperparameter acts here."""
        return weights[: self.family.size]

    def value(self, weights: Array, x: Array) -> Array:
        return self.family.value(self.family_weights(weights), x)

    def gradient(self, weights: Array, x: Array) -> Array:
        return self.family.gradient(self.family_weights(weights), x)

    def pointwise(self, parameters: Array, x: Array) -> Array:
        return self.family.pointwise(parameters, x)

    @property
    def dtype(self) -> Any:
        return self.family.dtype

    def prior_scales(self, scene: Scene, units: Units) -> Floats:
        return self._padded(self.family.prior_scales(scene, units), self.block.scale)

    def natural(self, weights: Floats) -> Floats:
        inner, own = np.split(weights, [self.family.size], axis=1)
        return np.hstack([self.family.natural(inner), own])

    @property
    def restricted(self) -> bool:
        return self.family.restricted

    def is_defined(self, weights: Array) -> Array:
        return self.family.is_defined(self.family_weights(weights))

    @property
    def basis(self) -> LinearBasis | None:
        return self.family.basis

    @property
    def linear(self) -> slice:
        return self.family.linear

    def terms(self, weights: Array, x: Array, mixing: Array) -> Array:
        return self.family.terms(self.family_weights(weights), x, mixing)

    @property
    def mirror(self) -> Floats:
        return self._padded(self.family.mirror, 1)

    @property
    def masses(self) -> Floats:
        return self._padded(self.family.masses, 1)

    def starting_weights(self, units: Units, rng: np.random.Generator) -> Floats:
        return self._padded(self.family.starting_weights(units, rng), 0)

    def using(self, constants: Any) -> Self:
        return replace(self, family=self.family.using(constants), constants=constants)

    def converted(self, weights: Array) -> tuple[FunctionFamily, Array]:
        family, own = self.family.converted(weights[: self.family.size])
        if family is self.family:
            return self, weights
        return replace(self, family=family), jnp.concatenate([own, weights[self.family.size :]])

    def _padded(self, values: Floats, fill: float) -> Floats:
        return np.append(values, np.full(self.block.size, fill))
