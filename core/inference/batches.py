"""Apply a function to any number of positions, with one compiled program and few calls of it."""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..programs import compiled, precision_of

BATCH = 8
_AT_ONCE = 8
_LARGE_SIZE = 1_024


def most_at_once(size: int) -> int:
    """How many iterations, or batches, go into one call. A small model's cost less than the call itself."""
    return _AT_ONCE if size <= _LARGE_SIZE else 1


def in_batches(function: Callable[..., Array], owner: Hashable, positions: Floats, *arguments: Any) -> Floats:
    """function(owner, position, *arguments) for each of positions (count, size), in double precision.

    The function and its owner key the compiled code.
    """
    size = positions.shape[1]
    shape = most_at_once(size), BATCH, size
    bound = _Bound(function, owner)
    found = []
    for first in range(0, len(positions), shape[0] * BATCH):
        some = positions[first : first + shape[0] * BATCH].astype(bound.dtype)
        results = _apply(bound, np.resize(some, shape), np.int32(-(-len(some) // BATCH)), arguments)
        found.append(np.asarray(results)[: len(some)])
    return np.concatenate(found, dtype=float)


class _Bound(NamedTuple):
    function: Callable[..., Array]
    owner: Hashable

    @property
    def dtype(self) -> Any:
        return precision_of(self.owner)


@compiled
def _apply(bound: _Bound, batches: Array, used: Array, arguments: tuple[Any, ...]) -> Array:
    of_batch = jax.jit(jax.vmap(lambda position: bound.function(bound.owner, position, *arguments)))
    each = jax.eval_shape(of_batch, batches[0])
    blank = jnp.zeros((len(batches), *each.shape), each.dtype)
    filled: Array = jax.lax.fori_loop(0, used, lambda at, rows: rows.at[at].set(of_batch(batches[at])), blank)
    return filled.reshape(-1, *each.shape[1:])
