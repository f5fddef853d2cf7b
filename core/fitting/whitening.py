"""Coordinates in which the data no longer make the density stiff.

The function is linear in its output weights v, and the rows pin down a few combinations A·v of them. A
depends on the hidden weights, so no fixed mass matrix can follow it. With a rough stand-in for the rows,
b ≈ A·v + N(0, I), and G = I + A·Aᵀ, a chain moves (v₀, e) in place of v:

    w = G⁻¹ (b + e − A·v₀),     v = v₀ + Aᵀ·w

This is Matheron's rule: were the stand-in the truth, v₀ and e would be standard normal. It is a change of
variables from (v, w), where w ~ N(G⁻¹·b, G⁻¹) is drawn on the way in. So the chains have the
true density whatever A and b are, and a poor stand-in costs only speed. It is made from where the chains are.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from ..arrays import Floats
from ..inference.target import Target, in_batches
from ..scene import Rows
from .density import LogDensity, Terms
from .functions import Functions
from .model import Model
from .residuals import fit_of

# Fixed, so that no edit compiles.
_DIRECTIONS = 24
_NODES = 64
_ROWS = 6 * _NODES
_CHAINS = 8
_MOST_TERMS = 512
# How many times narrower than the prior the rows make a direction. Below the first, whitening costs more
# than it saves. Above the second, single precision could not follow it.
_LEAST_STIFFNESS = 10
_MOST_STIFFNESS = 3_000
_DELTA = 0.01


class Whitening(NamedTuple):
    """The stand-in b ≈ A·v, with A·v = f(nodes) · projection."""

    nodes: Any  # (inputs, nodes)
    projection: Any  # (nodes, directions)
    centre: Any  # b, (directions,)
    own_basis: Any  # (own, own): the likelihood's own coordinates are multiplied by it


class Whitened:
    """A `Reparameterisation`: the positions with v₀ for v, and then e.

    Its reflection turns f about the stand-in's fit, and not about 0.
    """

    def __init__(self, whitening: Whitening, target: Target) -> None:
        self._whitening = whitening
        self._density = _Density(cast(LogDensity, target.density))
        mirror = np.append(target.mirror, np.full(_DIRECTIONS, target.mirror.min()))
        mass = np.append(np.broadcast_to(target.mass, len(target.mirror)), np.ones(_DIRECTIONS))
        self.target = Target(self._density, (target.arguments, jax.device_put(self._whitening)), mirror, mass)

    def to_coordinates(self, positions: Floats, rng: np.random.Generator) -> Floats:
        """Coordinates (chains, size + _DIRECTIONS) for positions (chains, size), with a fresh w."""
        whitening = self._whitening
        coordinates = np.pad(positions.astype(float), ((0, 0), (0, _DIRECTIONS)))
        linear = self._density.density.linear
        matrices = self._transported(coordinates)[:, positions.shape[1] :]
        matrices = matrices.reshape(len(positions), _DIRECTIONS, -1)
        noise = rng.standard_normal(coordinates.shape)
        spread = np.matvec(matrices, noise[:, linear]) + noise[:, -_DIRECTIONS:]  # with the covariance G
        grams = np.eye(_DIRECTIONS) + matrices @ matrices.mT
        weights = np.linalg.solve(grams, (whitening.centre + spread)[..., None])[..., 0]
        coordinates[:, linear] -= np.vecmat(weights, matrices)
        own = slice(positions.shape[1] - len(whitening.own_basis), positions.shape[1])
        coordinates[:, own] = positions[:, own] @ np.linalg.inv(whitening.own_basis).T
        coordinates[:, -_DIRECTIONS:] = np.matvec(matrices, positions[:, linear]) + weights - whitening.centre
        return coordinates

    def to_positions(self, coordinates: Floats) -> Floats:
        """Positions (..., size) for coordinates (..., size + _DIRECTIONS)."""
        flat = self._transported(coordinates.reshape(-1, coordinates.shape[-1]))
        return (
            flat[:, : coordinates.shape[-1] - _DIRECTIONS]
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
    density: LogDensity

    def __call__(self, coordinates: Array, arguments: Any, relaxation: Array) -> tuple[Array, Array]:
        own, whitening = arguments
        start = coordinates[:-_DIRECTIONS]

        matrix, pull_back = jax.vjp(lambda place: self.matrix(place, arguments), start)
        found = self.transport(coordinates, matrix, whitening)
        value, gradient = self.density(found.position, own, relaxation)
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
        start = coordinates[:-_DIRECTIONS]
        gram = jnp.eye(_DIRECTIONS, dtype=matrix.dtype) + _gram(matrix)
        inverse, log_determinant = _inverted(gram)
        gap = coordinates[-_DIRECTIONS:] - matrix @ start[linear]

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
    matrix = density.matrix(coordinates[:-_DIRECTIONS], arguments)
    return jnp.concatenate([density.transport(coordinates, matrix, arguments[1]).position, matrix.ravel()])


def whitening_of(model: Model, target: Target, positions: Floats) -> Whitening | None:
    """Fits the stand-in for the rows.

    Args:
        model: Gives the rows.
        target: The density that is sampled.
        positions: The chains', (chains, size).

    Returns:
        None where the rows say too little for whitening to pay.
    """
    positions = positions[:_CHAINS]
    functions = model.functions(positions)
    rows = model.data.sample(_ROWS)
    share = len(rows) / len(model.data)
    points = model.units.inputs.to_scaled(rows.x)
    nodes = _farthest_point_sample(points)
    roots = np.sqrt(_precisions(model, functions, rows) / share)
    terms = _terms_at(model, target, positions, np.concatenate([nodes, points]))
    at_nodes, at_rows = terms[:, :_NODES], terms[:, _NODES:] * roots
    if not np.isfinite(at_rows).all():
        return None
    projection, stiffness = _projection(at_nodes, at_rows)
    if stiffness < _LEAST_STIFFNESS:
        return None
    centre = projection @ functions.bare_values(nodes).mean(axis=0)
    parts = nodes.T, projection.T, centre, _own_basis(model, functions, rows, share)
    return Whitening(*(np.ascontiguousarray(part, dtype=np.float32) for part in parts))


def blank_whitening(model: Model, target: Target) -> Whitening:
    """A whitening of zeros with the shapes of any other, to compile with."""
    inputs = model.architecture.inputs
    _terms_at(model, target, np.zeros((1, model.architecture.size)), np.zeros((1, inputs)))
    return Whitening(
        nodes=np.zeros((inputs, _NODES), np.float32),
        projection=np.zeros((_NODES, _DIRECTIONS), np.float32),
        centre=np.zeros(_DIRECTIONS, np.float32),
        own_basis=np.eye(model.architecture.size - model.family.size, dtype=np.float32),
    )


def _farthest_point_sample(points: Floats) -> Floats:
    """_NODES of the points, each as far as can be from those before it. A few distinct ones repeat."""
    chosen = [0]
    distances = np.full(len(points), np.inf)
    while len(chosen) < _NODES:
        distances = np.minimum(distances, np.sum((points - points[chosen[-1]]) ** 2, axis=1))
        chosen.append(int(distances.argmax()))
    return points[chosen]


def _precisions(model: Model, functions: Functions, rows: Rows) -> Floats:
    """Each row's information about the model's output, as the median over the chains."""
    rng = np.random.default_rng(0)
    fit = fit_of(model, functions)
    values = functions.values(rows.x)
    each = [
        model.likelihood.precisions(own, rows, fit._replace(own=fit.own[[chain]]), rng)
        for chain, own in enumerate(values)
    ]
    return np.asarray(np.median(each, axis=0) * model.units.output.half_width[0] ** 2)


def _terms_at(model: Model, target: Target, positions: Floats, points: Floats) -> Floats:
    """All chains' linear terms as (terms, points), scaled so that their products are a chain's mean."""
    padded = np.pad(points, ((0, _NODES + _ROWS - len(points)), (0, 0))).T.astype(np.float32)
    terms = in_batches(_linear_terms, model.density, positions, target.arguments, padded)
    wanted = terms[: max(1, _MOST_TERMS // terms.shape[1]), :, : len(points)]
    return np.asarray(wanted.reshape(-1, len(points)) / np.sqrt(len(wanted)))


def _linear_terms(density: LogDensity, position: Array, terms: Terms, x: Array) -> Array:
    return density.linear_terms(position, terms, x, jnp.eye(x.shape[1]))


def _projection(at_nodes: Floats, at_rows: Floats) -> tuple[Floats, float]:
    """From values at the nodes to the combinations that the rows pin down most, and the first one's gain."""
    basis, sizes, axes = scipy.linalg.svd(at_nodes, full_matrices=False)
    # The ridge keeps single precision's rounding at the nodes from being blown up.
    damping = sizes**2 / (sizes**2 + (1e-4 * sizes[0]) ** 2)
    explained = damping[:, None] * (basis.T @ at_rows)
    turned, gains, _ = scipy.linalg.svd(explained, full_matrices=False)
    found = (turned * np.minimum(gains, _MOST_STIFFNESS)).T[:_DIRECTIONS] @ (
        axes / np.maximum(sizes, 1e-4 * sizes[0])[:, None]
    )
    return np.pad(found, ((0, _DIRECTIONS - len(found)), (0, 0))), float(gains[0])


def _own_basis(model: Model, functions: Functions, rows: Rows, share: float) -> Floats:
    """A root of the covariance of the likelihood's own parameters, from the spread of the rows' scores."""
    fit = fit_of(model, functions)
    count = fit.own.shape[1]
    if not count:
        return np.eye(0)
    values = functions.values(rows.x)
    steps = np.vstack([np.zeros(count), _DELTA * np.eye(count)])
    here, *nudged = (
        model.likelihood.log_density(values, rows, fit._replace(own=fit.own + step)) for step in steps
    )
    scores = np.nan_to_num((np.array(nudged) - here).reshape(count, -1) / _DELTA, posinf=0, neginf=0)
    information, axes = np.linalg.eigh(scores @ scores.T / (len(values) * share))
    return np.asarray(axes / np.sqrt(1 + np.maximum(information, 0)))
