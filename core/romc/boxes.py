"""Regions as rotated boxes around the optima, in scaled parameters. `ellipsoids.py` has the other shape."""

from dataclasses import dataclass, replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats, Mask
from .kernels import Setting, compiled, in_tiles, residual_of
from .optimise import ResidualFunction, linearise
from .problem import Problem
from .seeds import Records, Seeds
from .simulators import Simulator

_SAME_OPTIMUM = 1e-6
_TILE = 64
# The line search doubles its reach until it leaves the region, and spends its other steps on bisection.
_MOST_DOUBLINGS = 6
_SEARCH_STEPS = 10


@dataclass(frozen=True)
class Boxes(Records):
    """Each is the set of centre + Σ_a z_a · half_a · axes_a, for z in [−1, 1] on every axis."""

    owner: Floats  # (boxes,): the seed's place in its group
    optimum: Floats  # (boxes, parameters)
    centre: Floats  # (boxes, parameters)
    axes: Floats  # (boxes, parameters, parameters): a unit vector in each row
    half: Floats  # (boxes, parameters): half the side along each axis
    singular_values: Floats  # (boxes, parameters): of the Jacobian, along each axis, ascending

    @classmethod
    def none(cls, parameters: int) -> "Boxes":
        """No boxes, in arrays that can be joined with those of so many parameters."""
        empty = np.zeros((0, parameters))
        return cls(np.zeros(0, dtype=int), empty, empty, np.zeros((0, parameters, parameters)), empty, empty)

    def owned_by(self, numbers: Floats) -> "Boxes":
        """The same boxes, with each owner's place in its group replaced by that entry of `numbers`."""
        return replace(self, owner=numbers[self.owner])

    @property
    def volume(self) -> Floats:
        """(boxes,)."""
        return np.asarray(np.prod(2 * self.half, axis=1))

    def widened(self, factor: float) -> "Boxes":
        """Cubes on the same centres, `factor` times as long as the longest side."""
        longest = self.half.max(axis=1, keepdims=True)
        return replace(self, half=np.broadcast_to(factor * longest, self.half.shape))

    def contain(self, points: Floats) -> Mask:
        """Whether each box holds each of the (points, parameters): (boxes, points)."""
        inside = np.ones((len(self), len(points)), dtype=bool)
        for axis, half in zip(self.axes.swapaxes(0, 1), self.half.T, strict=True):
            along = np.einsum("bp,np->bn", axis, points)
            middle = np.sum(axis * self.centre, axis=1)
            inside &= (along >= (middle - half)[:, None]) & (along <= (middle + half)[:, None])
        return inside

    def draw(self, rng: np.random.Generator, chosen: Floats) -> Floats:
        """One uniform point in the box of each index in `chosen`: (chosen, parameters)."""
        offsets = self.half[chosen] * rng.uniform(-1, 1, self.half[chosen].shape)
        return np.asarray(self.centre[chosen] + np.einsum("na,nap->np", offsets, self.axes[chosen]))


def boxes_of(problem: Problem, seeds: Seeds, epsilon: float, *, several: bool) -> tuple[Boxes, int]:
    """Bound the regions of accepted seeds.

    Args:
        several: Whether each separate optimum within ε gets a box, or only a seed's first.

    Returns:
        The boxes, and the simulator calls that they took.
    """
    within = seeds.reached <= epsilon
    separation = np.abs(seeds.optima[:, :, None] - seeds.optima[:, None]).max(axis=-1)
    alike = separation < (_SAME_OPTIMUM if several else np.inf)
    repeated = np.tril(alike & within[:, None], -1).any(axis=2)
    wanted = within & ~repeated
    owner = np.nonzero(wanted)[0]
    optimum = seeds.optima[wanted]

    def bound_tile(noise: Floats, optima: Floats) -> object:
        return problem.call(_bound, noise, optima, epsilon)

    axes, reach, singular_values = in_tiles(bound_tile, _TILE, seeds.noise[owner], optimum)
    reach = np.maximum(reach, 1e-12)
    centre = optimum + np.einsum("ba,bap->bp", (reach[:, 1] - reach[:, 0]) / 2, axes)
    boxes = Boxes(owner, optimum, centre, axes, reach.mean(axis=1), singular_values)
    # An optimum inside an earlier box of its seed has found the same piece of the region.
    covered = np.triu(boxes.contain(optimum) & (owner[:, None] == owner), 1).any(axis=0)
    size = problem.prior.size
    calls_per_box = 1 + size + 2 * size * _SEARCH_STEPS
    return boxes[~covered], len(boxes) * calls_per_box


@compiled
def _bound(
    simulator: Simulator, setting: Setting, noise: Array, optima: Array, epsilon: Array
) -> tuple[Array, Array, Array]:
    """A box around each optimum, along the eigenvectors of JᵀJ.

    Returns:
        Its axes as rows, its reach backwards and forwards on each, and J's singular values.
    """

    def one_box(seed_noise: Array, optimum: Array) -> tuple[Array, Array, Array]:
        residual = partial(residual_of, simulator, setting, seed_noise)
        jacobian = linearise(residual, optimum).jacobian
        eigenvalues, eigenvectors = jnp.linalg.eigh(jacobian.T @ jacobian)
        singular_values = jnp.sqrt(jnp.maximum(eigenvalues, 0))
        axes = eigenvectors.T
        search = partial(_line_search, residual, optimum, epsilon)
        both_ways = jax.vmap(search)(jnp.concatenate([-axes, axes]), jnp.tile(singular_values, 2))
        return axes, both_ways.reshape(2, -1), singular_values

    return jax.vmap(one_box)(noise, optima)


def _line_search(
    residual: ResidualFunction, optimum: Array, epsilon: Array, direction: Array, slope: Array
) -> Array:
    """A length along `direction` that is a little beyond where the distance passes ε."""
    # No point of the prior's support lies further this way.
    furthest = jnp.maximum(jnp.sum(jnp.abs(direction)) - optimum @ direction, 1e-9)
    first = jnp.minimum(0.6 * epsilon / slope, furthest / 8)

    def probe(index: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        inner, outer, doubling = state
        doubled = jnp.minimum(jnp.maximum(2 * inner, first), furthest)
        length = jnp.where(doubling, doubled, (inner + outer) / 2)
        within = jnp.sum(residual(jnp.clip(optimum + length * direction, -1, 1)) ** 2) <= epsilon**2
        doubling &= within & (index + 1 < _MOST_DOUBLINGS)
        return jnp.where(within, length, inner), jnp.where(within, outer, length), doubling

    _, outer, _ = jax.lax.fori_loop(0, _SEARCH_STEPS, probe, (0 * first, furthest, jnp.array(True)))
    return jnp.asarray(outer)
