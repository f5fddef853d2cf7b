"""Rows in blocks within an array of fixed size, so that their number can change without a new compilation.

The number of blocks in use is itself an argument. A loop of unknown length has no reverse-mode derivative,
so each block's gradient is taken inside the loop.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..beliefs.cost import BLOCK
from ..programs import on_device


class Blocks(NamedTuple):
    table: Array  # (blocks, columns, BLOCK)
    used: Array

    @classmethod
    def of(
        cls, chunks: Iterable[Floats], shape: tuple[int, ...], least: int, dtype: Any = np.float32
    ) -> "Blocks":
        """From chunks of rows, each but the last a whole number of blocks. The padding has zero weight."""
        used = -(-shape[0] // BLOCK)
        columns = shape[1]
        table = np.zeros((max(used, least // BLOCK, 1), columns, BLOCK), dtype=dtype)
        first = 0
        for rows in chunks:
            blocks = np.pad(rows, ((0, -len(rows) % BLOCK), (0, 0))).reshape(-1, BLOCK, columns)
            table[first : (first := first + len(blocks))] = blocks.transpose(0, 2, 1)
        return cls(*on_device((table, np.int32(used)), dtype))

    def total(
        self, term: Callable[[Array, Array], Array], weights: Array, span: Any = None
    ) -> tuple[Array, Array]:
        """The sum of term(weights, block) over the blocks in use or a span of them, and its gradient."""

        def add(index: Array, so_far: tuple[Array, Array]) -> tuple[Array, Array]:
            value, gradient = jax.value_and_grad(term)(weights, self.table[index])
            return so_far[0] + value, so_far[1] + gradient

        start = jnp.zeros((), weights.dtype), jnp.zeros_like(weights)
        first, end = (0, self.used) if span is None else span
        total: tuple[Array, Array] = jax.lax.fori_loop(first, end, add, start)
        return total

    def value(self, term: Callable[[Array], Array]) -> Array:
        """The sum of term(block) over the blocks in use."""
        zero = jnp.zeros((), self.table.dtype)
        total: Array = jax.lax.fori_loop(0, self.used, lambda at, so_far: so_far + term(self.table[at]), zero)
        return total

    def minibatch(self, turn: Array, count: int, weight_columns: int) -> Array:
        """`count` blocks as one, with the weights in its last columns raised to stand for all the rows."""
        places = jnp.arange(count, dtype=turn.dtype)
        blocks = self.table[(turn * count + places) % jnp.maximum(self.used, 1)]
        factors = jnp.maximum(self.used / count, 1) * (places < self.used)
        blocks = blocks.at[:, -weight_columns:].multiply(factors[:, None, None].astype(blocks.dtype))
        return blocks.transpose(1, 0, 2).reshape(blocks.shape[1], -1)
