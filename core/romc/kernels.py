"""A JAX simulator's compiled runs. They are in double precision, as ε may be tiny beside the outputs."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..programs import program
from .simulators import Simulator

_TILE_NUMBERS = 2**15
_MOST_IN_A_TILE = 1_024


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile for each value of the first argument. NumPy arrays go in and out."""

    @wraps(function)
    def call(owner: Hashable, *arguments: Any) -> Any:
        with jax.enable_x64(True):
            return jax.tree.map(np.asarray, program(function, owner)(*arguments))

    return call


def in_tiles(kernel: Callable[..., Any], size: int, *arrays: Floats, axis: int = 0) -> Floats:
    """Apply a kernel to equal tiles of the arrays' rows, so that one compilation serves any count.

    Args:
        kernel: It takes one tile of each array.
        size: The rows in a tile. The last tile is filled up with repeats, whose results are dropped.
        arrays: All with the same number of rows.
        axis: Where those rows are in the kernel's result.
    """
    count = len(arrays[0])
    results = [
        kernel(*(_filled(array[first : first + size], size) for array in arrays))
        for first in range(0, max(count, 1), size)
    ]
    return np.asarray(np.concatenate(results, axis).take(np.arange(count), axis))


def runs(simulator: Simulator, lanes: int, outputs: int, *arguments: Floats) -> Floats:
    """The outputs (runs, outputs) for each run's parameters, noise and inputs.

    Args:
        lanes: How many runs go side by side. With one, no run is made only to fill the lanes.
    """
    count = len(arguments[0])
    widest = max(outputs, *(array.shape[1] for array in arguments))
    tile = int(np.clip(_TILE_NUMBERS >> widest.bit_length(), lanes, _MOST_IN_A_TILE))
    found = np.empty((count, outputs))
    for first in range(0, count, tile):
        size = min(tile, count - first)
        tiles = (_filled(array[first : first + tile], tile) for array in arguments)
        found[first : first + tile] = _first_runs((simulator, lanes, outputs), size, *tiles)[:size]
    return found


@compiled
def _first_runs(owner: tuple[Simulator, int, int], count: Array, *arguments: Array) -> Array:
    simulator, lanes, outputs = owner
    by_lane = [array.reshape(len(array) // lanes, lanes, array.shape[1]) for array in arguments]
    side_by_side = simulator if lanes == 1 else jax.vmap(simulator)

    def step(index: Array, found: Array) -> Array:
        given = (array[index, 0] if lanes == 1 else array[index] for array in by_lane)
        return found.at[index].set(side_by_side(*given).reshape(lanes, outputs).astype(float))

    empty = jnp.zeros((len(by_lane[0]), lanes, outputs))
    return jnp.reshape(jax.lax.fori_loop(0, -(-count // lanes), step, empty), (-1, outputs))


def _filled(rows: Floats, size: int) -> Floats:
    if not len(rows):
        return np.zeros((size, *rows.shape[1:]), rows.dtype)
    return rows if len(rows) == size else rows.take(np.arange(size), axis=0, mode="clip")
