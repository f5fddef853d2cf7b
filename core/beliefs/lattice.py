"""A function as its values on a grid, on which statements are linear inequalities."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product

import numpy as np

from ..arrays import Floats


class Lattice:
    def __init__(self, ticks: list[Floats]) -> None:
        """`ticks` are the scaled places along each input."""
        self.ticks = ticks

    @cached_property
    def nodes(self) -> Floats:
        """(nodes, inputs)."""
        return np.array(list(product(*self.ticks)))

    def lines(self, axis: int) -> Iterator[Floats]:
        """The numbers of the nodes on each line along an input."""
        before = math.prod(len(each) for each in self.ticks[:axis])
        numbers = np.arange(len(self.nodes)).reshape(before, len(self.ticks[axis]), -1)
        yield from numbers.swapaxes(1, 2).reshape(-1, len(self.ticks[axis]))

    def inequality(self, nodes: Sequence[int], factors: Sequence[float], limit: float = 0.0) -> Floats:
        """The row (a, b) for Σ factor · f(node) ≤ limit."""
        row = np.zeros(len(self.nodes) + 1)
        row[[*nodes, -1]] = [*factors, limit]
        return row
