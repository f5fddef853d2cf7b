"""Coordinates in which the data no longer make the density stiff.

The function is linear in its output weights v, and the rows pin down a few combinations A·v of them. A
depends on the hidden weights, so no fixed mass matrix can follow it. With a rough stand-in for the rows,
b ≈ A·v + N(0, I), and G = I + A·Aᵀ, a chain moves (v₀, e) in place of v:

    w = G⁻¹ (b + e − A·v₀),     v = v₀ + Aᵀ·w

This is Matheron's rule: were the stand-in the truth, v₀ and e would be standard normal. It is a change of
variables from (v, w), where w ~ N(G⁻¹·b, G⁻¹) is drawn on the way in. So the chains have the
true density whatever A and b are, and a poor stand-in costs only speed.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from .batches import in_batches
from .target import Target, Whitening

# Fixed, so that no edit compiles.
DIRECTIONS = 24
NODES = 64


class PartlyLinear(Protocol):
    """A `ValueAndGradient` of a function that is linear in some of the coordinates."""

    def __call__(self, position: Array, arguments: Any, softness: Array) -> tuple[Array, Array]: ...

    @property
    def linear(self) -> slice:
        """Those coordinates."""

    def linear_terms(self, position: Array, arguments: Any, x: Array, mixing: Array) -> Array:
        """The derivative of f(x) · mixing by each, as (linear, columns of `mixing`)."""


class Whitened:
    """A target in these coordinates: the positions with v₀ for v, and then e.

    Its reflection turns f about the stand-in's fit, and not about 0.
    """

    def __init__(self, target: Target) -> None:
        assert target.whitening is not None
        self._whitening = target.whitening
        self._density = _Density(cast(PartlyLinear, target.density))
        mirror = np.append(target.mirror, np.full(DIRECTIONS, target.mirror.min()))
        mass = np.append(np.broadcast_to(target.mass, len(target.mirror)), np.ones(DIRECTIONS))
        self.target = Target(self._density, (target.arguments, jax.device_put(self._whitening)), mirror, mass)

    def to_coordinates(self, positions: Floats, rng: np.random.Generator) -> Floats:
        """(chains, size + DIRECTIONS), with a fresh w."""
        whitening = self._whitening
        coordinates = np.pad(positions.astype(float), ((0, 0), (0, DIRECTIONS)))
        linear = self._density.density.linear
        matrices = self._transported(coordinates)[:, positions.shape[1] :]
        matrices = matrices.reshape(len(positions), DIRECTIONS, -1)
        noise = rng.standard_normal(coordinates.shape)
        spread = np.matvec(matrices, noise[:, linear]) + noise[:, -DIRECTIONS:]  # with the covariance G
        grams = np.eye(DIRECTIONS) + matrices @ matrices.mT
        weights = np.linalg.solve(grams, (whitening.centre + spread)[..., None])[..., 0]
        coordinates[:, linear] -= np.vecmat(weights, matrices)
        own = slice(positions.shape[1] - len(whitening.own_basis), positions.shape[1])
        coordinates[:, own] = positions[:, own] @ np.linalg.inv(whitening.own_basis).T
        coordinates[:, -DIRECTIONS:] = np.matvec(matrices, positions[:, linear]) + weights - whitening.centre
        return coordinates

    def to_positions(self, coordinates: Floats) -> Floats:
        """For coordinates (…, size + DIRECTIONS)."""
        flat = self._transported(coordinates.reshape(-1, coordinates.shape[-1]))
        return (
            flat[:, : coordinates.shape[-1] - DIRECTIONS]
            .astype(np.float32)
            .reshape(*coordinates.shape[:-1], -1)
        )

    def _transported(self, coordinates: Floats) -> Floats:
        return in_batches(_position_and_matrix, self._density, coordinates, self.target.arguments)


class _Transport(NamedTuple):
    position: Array
    log_factor: Array  # of w's density and the Jacobian
    inverse: Array  # G⁻¹
    weights: Array  # w
    surprise: Array  # G⁻¹ (e − A·v₀)


@dataclass(frozen=True)
class _Density:
    density: PartlyLinear

    def __call__(self, coordinates: Array, arguments: Any, softness: Array) -> tuple[Array, Array]:
        own, whitening = arguments
        start = coordinates[:-DIRECTIONS]

        matrix, pull_back = jax.vjp(lambda place: self.matrix(place, arguments), start)
        found = self.transport(coordinates, matrix, whitening)
        value, gradient = self.density(found.position, own, softness)
        # The chain rule by hand, as automatic differentiation would go through the Cholesky factor.
        linear = self.density.linear
        solved = found.inverse @ matrix
        pull = solved @ gradient[linear]
        by_noise = pull - found.surprise
        left = jnp.stack([found.weights, -pull, found.surprise])
        right = jnp.stack(
            [
                gradient[linear] - pull @ matrix,
                found.position[linear],
                start[linear] + found.surprise @ matrix,
            ]
        )
        by_start = _with_own(gradient.at[linear].add(-by_noise @ matrix), whitening.own_basis.T)
        by_start += pull_back(left.T @ right - solved)[0]
        return value + found.log_factor, jnp.concatenate([by_start, by_noise])

    def matrix(self, position: Array, arguments: Any) -> Array:
        own, whitening = arguments
        return self.density.linear_terms(position, own, whitening.nodes, whitening.projection).T

    def transport(self, coordinates: Array, matrix: Array, whitening: Whitening) -> _Transport:
        linear = self.density.linear
        start = coordinates[:-DIRECTIONS]
        gram = jnp.eye(DIRECTIONS, dtype=matrix.dtype) + _gram(matrix)
        inverse, log_determinant = _inverted(gram)
        gap = coordinates[-DIRECTIONS:] - matrix @ start[linear]

        def solved(wanted: Array) -> Array:
            # One round of refinement restores the digits that single precision loses.
            rough = inverse @ wanted
            return rough + inverse @ (wanted - rough - matrix @ (rough @ matrix))

        weights = solved(gap + whitening.centre)
        surprise = solved(gap)
        position = _with_own(start.at[linear].add(weights @ matrix), whitening.own_basis)
        return _Transport(position, -(gap @ surprise + log_determinant) / 2, inverse, weights, surprise)


def _with_own(vector: Array, basis: Array) -> Array:
    first = len(vector) - len(basis)
    return vector.at[first:].set(basis @ vector[first:]) if len(basis) else vector


def _gram(matrix: Array) -> Array:
    """A·Aᵀ. Behind the barrier A is laid out by rows, which makes the product several times as fast."""
    by_rows: Array = jax.lax.optimization_barrier(matrix.ravel()).reshape(matrix.shape)  # type: ignore[no-untyped-call]
    return by_rows @ by_rows.T


def _inverted(matrix: Array) -> tuple[Array, Array]:
    """The inverse and the log determinant of a positive definite matrix."""
    root = jax.lax.linalg.cholesky(matrix, symmetrize_input=False)
    half = jax.scipy.linalg.solve_triangular(root, jnp.eye(len(root), dtype=root.dtype), lower=True)
    return half.T @ half, 2 * jnp.log(jnp.diag(root)).sum()


def _position_and_matrix(density: _Density, coordinates: Array, arguments: Any) -> Array:
    matrix = density.matrix(coordinates[:-DIRECTIONS], arguments)
    return jnp.concatenate([density.transport(coordinates, matrix, arguments[1]).position, matrix.ravel()])
