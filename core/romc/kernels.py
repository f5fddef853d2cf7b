"""The compiled steps for a batch of seeds: simulate, minimise the distance, and bound the region.

Points are in scaled units. All runs in double precision, as ε may be tiny beside the outputs.
"""

from collections.abc import Callable
from functools import partial, wraps
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats, Mask
from .scaling import ScalingArrays
from .simulators import Simulator

SOLVER_STEPS = 24
_DOUBLINGS = 6
_HALVINGS = 4
SEARCH_STEPS = _DOUBLINGS + _HALVINGS


class Setting(NamedTuple):
    """What may change without a new compilation."""

    scaling: ScalingArrays
    inputs: Floats  # (rows, inputs)
    observed: Floats  # (rows, outputs)
    heeded: Mask  # (outputs,): those that count in the distance


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile for each simulator, and take and give NumPy arrays in double precision."""
    jitted = jax.jit(function, static_argnums=0)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        with jax.enable_x64(True):
            return jax.tree.map(np.asarray, jitted(*arguments))

    return call


def residual_of(simulator: Simulator, setting: Setting, noise: Array, point: Array) -> Array:
    theta = setting.scaling.to_user(point, jnp)
    outputs = jax.vmap(simulator, (None, 0, 0))(theta, noise, jnp.asarray(setting.inputs))
    return jnp.where(setting.heeded, outputs - setting.observed, 0).ravel()


def linearise(residual: Callable[[Array], Array], point: Array) -> tuple[Array, Array]:
    jacobian, value = jax.jacfwd(lambda at: (residual(at),) * 2, has_aux=True)(point)
    return value, jnp.where(jnp.isfinite(jacobian), jacobian, 0)


@compiled
def residuals(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    """Output minus observation for each pair of a noise and a point: (pairs, values)."""
    return jax.vmap(partial(residual_of, simulator, setting))(noise, points)


@compiled
def distances(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    """d_i(θ) for every seed at every point: (seeds, points)."""
    each = jax.vmap(jax.vmap(partial(residual_of, simulator, setting), (None, 0), 1), (0, None), 1)(
        noise, points
    )
    return jnp.sqrt(sum(value**2 for value in each))


@compiled
def solve(simulator: Simulator, setting: Setting, noise: Array, starts: Array) -> tuple[Array, Array, Array]:
    """Levenberg–Marquardt within the prior's bounds, from `starts` (seeds, starts, parameters).

    Gives for each start its path, its last distance, and how many of its simulations were not finite.
    """

    def descend(one_noise: Array, start: Array) -> tuple[Array, Array, Array]:
        residual = partial(residual_of, simulator, setting, one_noise)

        def step(state: tuple[Array, ...], _: None) -> tuple[tuple[Array, ...], tuple[Array, Array]]:
            trial, best, best_cost, best_value, best_jacobian, damping = state
            value, jacobian = linearise(residual, trial)
            cost = jnp.sum(value**2)
            better = cost < best_cost
            best, best_cost, value, jacobian = (
                jnp.where(better, new, old)
                for new, old in [
                    (trial, best),
                    (cost, best_cost),
                    (value, best_value),
                    (jacobian, best_jacobian),
                ]
            )
            damping = jnp.where(better, damping / 5, damping * 10)
            trial = jnp.clip(best + damped_step(best, value, jacobian, damping), -1, 1)
            return (trial, best, best_cost, value, jacobian, damping), (best, ~jnp.isfinite(cost))

        values = setting.observed.size
        blank = jnp.array(jnp.inf), jnp.zeros(values), jnp.zeros((values, len(start))), jnp.array(0.05)
        first: tuple[Array, ...] = start, start, *blank
        state, (path, undefined) = jax.lax.scan(step, first, length=SOLVER_STEPS)
        return path, jnp.sqrt(state[2]), undefined.sum()

    return jax.vmap(jax.vmap(descend, (None, 0)))(noise, starts)


def damped_step(point: Array, value: Array, jacobian: Array, damping: Array) -> Array:
    # A parameter that is pressed against its bound drops out, so that the others can still move.
    pressed = (jnp.abs(point) >= 1) & (point * (value @ jacobian) < 0)
    jacobian = jnp.where(pressed, 0, jacobian)
    # The residual's size keeps a step short where the simulator is nearly flat.
    scale = jnp.sum(jacobian**2) / len(point) + jnp.sum(value**2) + 1e-300
    curvature = jacobian.T @ jacobian / scale + jnp.maximum(damping, 1e-12) * jnp.eye(len(point))
    return jnp.nan_to_num(-_solve_positive(curvature, value @ jacobian / scale))


def _solve_positive(matrix: Array, vector: Array) -> Array:
    """Gauss–Jordan, unrolled: for thousands of tiny systems it beats one LAPACK call each."""
    if len(vector) > 6:
        return jnp.asarray(jax.scipy.linalg.cho_solve((jnp.linalg.cholesky(matrix), True), vector))
    table = jnp.column_stack([matrix, vector])
    for index in range(len(vector)):
        row = table[index] / table[index, index]
        table = jnp.where(
            (jnp.arange(len(vector)) == index)[:, None], row, table - table[:, index, None] * row
        )
    return table[:, -1]


@compiled
def bound(
    simulator: Simulator, setting: Setting, noise: Array, optima: Array, epsilon: Array
) -> tuple[Array, ...]:
    """A box around each optimum, along the eigenvectors of JᵀJ, by line search.

    Gives its axes (as rows), its reach backwards and forwards on each, and J's singular values.
    """

    def one_box(one_noise: Array, optimum: Array) -> tuple[Array, Array, Array]:
        residual = partial(residual_of, simulator, setting, one_noise)
        _, jacobian = linearise(residual, optimum)
        squares, vectors = jnp.linalg.eigh(jacobian.T @ jacobian)
        steepness = jnp.sqrt(jnp.maximum(squares, 0))
        axes = vectors.T

        def reach(direction: Array, slope: Array) -> Array:
            # No point of the prior's support lies further this way.
            furthest = jnp.maximum(jnp.sum(jnp.abs(direction)) - optimum @ direction, 1e-9)

            def inside(length: Array) -> Array:
                return jnp.sum(residual(jnp.clip(optimum + length * direction, -1, 1)) ** 2) <= epsilon**2

            def probe(index: Array, state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
                inner, outer, growing = state
                length = jnp.where(
                    growing, jnp.minimum(jnp.maximum(2 * inner, first), furthest), (inner + outer) / 2
                )
                within = inside(length)
                growing &= within & (index + 1 < _DOUBLINGS)
                return jnp.where(within, length, inner), jnp.where(within, outer, length), growing

            first = jnp.minimum(0.6 * epsilon / slope, furthest / 8)
            outer: Array = jax.lax.fori_loop(0, SEARCH_STEPS, probe, (0 * first, furthest, jnp.array(True)))[
                1
            ]
            return outer

        both_ways = jax.vmap(reach)(jnp.concatenate([-axes, axes]), jnp.tile(steepness, 2))
        return axes, both_ways.reshape(2, -1), steepness

    return jax.vmap(one_box)(noise, optima)


def _row_distances(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    """Each observed row's own distance: (points, rows, seeds)."""

    def at_point(point: Array) -> Array:
        theta = setting.scaling.to_user(point, jnp)
        over_seeds = jax.vmap(simulator, (None, 0, None), 0)
        outputs = jax.vmap(over_seeds, (None, 1, 0))(theta, noise, jnp.asarray(setting.inputs))
        gaps = (
            jnp.where(heeded, outputs[..., index] - setting.observed[:, index, None], 0)
            for index, heeded in enumerate(setting.heeded)
        )
        return jnp.sqrt(sum(gap**2 for gap in gaps))

    return jax.vmap(at_point)(points)


row_distances = compiled(_row_distances)


@compiled
def row_matches(simulator: Simulator, setting: Setting, noise: Array, points: Array, epsilon: Array) -> Array:
    """How many seeds are within ε of each row: (points, rows)."""
    return jnp.sum(_row_distances(simulator, setting, noise, points) <= epsilon, axis=-1)


def in_tiles(kernel: Callable[..., Any], size: int, *arrays: Floats, axis: int = 0) -> Any:
    """Apply a kernel to equal tiles of the arrays' rows, so that one compilation serves any count.

    `axis` is where those rows are in the kernel's results.
    """
    count = len(arrays[0])
    results = []
    for first in range(0, max(count, 1), size):
        tiles = [array[first : first + size] for array in arrays]
        results.append(kernel(*(np.resize(tile, (size, *tile.shape[1:])) for tile in tiles)))
    return jax.tree.map(lambda *parts: np.concatenate(parts, axis).take(np.arange(count), axis), *results)
