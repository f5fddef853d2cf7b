"""The compiled steps for a batch of seeds: simulate, and minimise the distance.

Points are in scaled units. All runs in double precision, as ε may be tiny beside the outputs.
Each kernel takes a simulator and a `Setting` first, which `Problem.call` supplies.
"""

from collections.abc import Callable, Hashable
from functools import partial, wraps
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats, Mask
from ..programs import program
from .optimise import DampingSchedule, levenberg_marquardt
from .prior import ScalingArrays
from .simulators import Simulator

_DAMPING = DampingSchedule(initial=0.05, decrease=5)


class Setting(NamedTuple):
    """The part of a problem that may change without a new compilation."""

    scaling: ScalingArrays
    inputs: Floats  # (rows, inputs)
    observed: Floats  # (rows, outputs)
    informative: Mask  # (outputs,): those that count in the distance
    scales: Floats  # (rows, outputs): the divisors


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile for each simulator, the first argument. NumPy arrays go in and out, in double precision."""

    @wraps(function)
    def call(simulator: Hashable, *arguments: Any) -> Any:
        with jax.enable_x64(True):
            return jax.tree.map(np.asarray, program(function, simulator)(*arguments))

    return call


def in_tiles(kernel: Callable[..., Any], size: int, *arrays: Floats, axis: int = 0) -> Any:
    """Apply a kernel to equal tiles of the arrays' rows, so that one compilation serves any count.

    Args:
        kernel: It takes one tile of each array, and gives an array or a tuple of them.
        size: The rows in a tile. The last tile is filled up with repeats, whose results are dropped.
        arrays: All with the same number of rows.
        axis: Where those rows are in the kernel's results.
    """
    count = len(arrays[0])
    results = []
    for first in range(0, max(count, 1), size):
        tiles = [array[first : first + size] for array in arrays]
        results.append(kernel(*(np.resize(tile, (size, *tile.shape[1:])) for tile in tiles)))
    return jax.tree.map(lambda *parts: np.concatenate(parts, axis).take(np.arange(count), axis), *results)


def residual_of(simulator: Simulator, setting: Setting, noise: Array, point: Array) -> Array:
    """One seed's outputs minus the observation, over their scales, whose norm is its distance d_i(θ).

    Args:
        noise: (rows, noise size).
        point: (parameters,).

    Returns:
        (values,), row after row. An output that is not informative gives 0.
    """
    theta = setting.scaling.to_user(point, jnp)
    outputs = jax.vmap(simulator, (None, 0, 0))(theta, noise, jnp.asarray(setting.inputs))
    return jnp.where(setting.informative, (outputs - setting.observed) / setting.scales, 0).ravel()


@compiled
def residuals(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    """`residual_of` each pair of a noise and a point: (pairs, values)."""
    return jax.vmap(partial(residual_of, simulator, setting))(noise, points)


@compiled
def distances(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    """The distance d_i(θ) for every seed at every point.

    Args:
        simulator: The static argument.
        setting: The observation and its scales.
        noise: Shape (seeds, rows, noise size).
        points: Scaled, (points, parameters).

    Returns:
        Shape (seeds, points).
    """
    over_points = jax.vmap(partial(residual_of, simulator, setting), (None, 0), 1)
    by_value = jax.vmap(over_points, (0, None), 1)(noise, points)
    return jnp.sqrt(sum(value**2 for value in by_value))


@compiled
def solve(simulator: Simulator, setting: Setting, noise: Array, starts: Array) -> tuple[Array, Array, Array]:
    """Minimise each seed's distance from each of its starts, in a fixed number of steps.

    Args:
        noise: (seeds, rows, noise size).
        starts: (seeds, starts, parameters).

    Returns:
        The paths, as (seeds, starts, steps, parameters). Then, as (seeds, starts), the distances that they
        reached and how many of their simulations were not finite.
    """

    def descend(seed_noise: Array, start: Array) -> tuple[Array, Array, Array]:
        residual = partial(residual_of, simulator, setting, seed_noise)
        fit = levenberg_marquardt(residual, start, setting.observed.size, _DAMPING)
        assert fit.path is not None
        return fit.path, jnp.sqrt(fit.best.cost), fit.undefined

    return jax.vmap(jax.vmap(descend, (None, 0)))(noise, starts)


def _row_distances(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    """Each observed row's own distance, for every seed at every point: (points, rows, seeds)."""

    def at_point(point: Array) -> Array:
        theta = setting.scaling.to_user(point, jnp)
        over_seeds = jax.vmap(simulator, (None, 0, None), 0)
        outputs = jax.vmap(over_seeds, (None, 1, 0))(theta, noise, jnp.asarray(setting.inputs))
        gaps = (outputs - setting.observed[:, None]) / setting.scales[:, None]
        by_output = (
            jnp.where(informative, gaps[..., index], 0)
            for index, informative in enumerate(setting.informative)
        )
        return jnp.sqrt(sum(residual**2 for residual in by_output))

    return jax.vmap(at_point)(points)


row_distances = compiled(_row_distances)


@compiled
def row_matches(simulator: Simulator, setting: Setting, noise: Array, points: Array, epsilon: Array) -> Array:
    """How many seeds are within ε of each observed row: (points, rows)."""
    return jnp.sum(_row_distances(simulator, setting, noise, points) <= epsilon, axis=-1)
