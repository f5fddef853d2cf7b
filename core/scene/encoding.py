"""From a table's cells to the numbers that a network takes."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..errors import InputError, at
from ..points import check_shape, read_points, select_columns
from ..tables import Table, table_of_rows
from .schema import NetworkInput


class Encoded(NamedTuple):
    """Points that are features already."""

    features: Floats


@dataclass(frozen=True)
class Encoding:
    """Rows are kept compact, with one number for each input: for a category, its place in the list."""

    inputs: tuple[NetworkInput, ...]

    @cached_property
    def blocks(self) -> list[slice]:
        """Each input's features."""
        ends = accumulate((len(axis.features) for axis in self.inputs), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def compact(self, table: Table) -> Floats:
        """(rows, inputs), with NaN where a cell is missing."""
        return np.column_stack(
            [
                table.numbers(axis.name)
                if axis.categories is None
                else table.indices(axis.name, axis.categories)
                for axis in self.inputs
            ]
        )

    def expand(self, compact: Floats) -> Floats:
        """(rows, features)."""
        if all(axis.categories is None for axis in self.inputs):
            return compact
        features = np.zeros((len(compact), self.blocks[-1].stop))
        for axis, block, values in zip(self.inputs, self.blocks, compact.T, strict=True):
            if axis.categories is None:
                features[:, block.start] = values
            else:
                features[np.arange(len(values)), block.start + values.astype(int)] = 1
        return features

    def read(self, x: Any) -> Floats:
        """The features of a caller's points: an array (points, inputs) or a DataFrame."""
        if isinstance(x, Encoded):
            return x.features
        names = [axis.name for axis in self.inputs]
        if all(axis.type in (None, "number") for axis in self.inputs):
            return read_points(x, names, "x")
        x = select_columns(x, names, "x")
        if isinstance(x, np.ndarray) and x.dtype.kind == "M":  # in nanoseconds it would become whole numbers
            x = x.astype("datetime64[us]")
        cells = check_shape(np.asarray(x, dtype=object), len(names), "x")
        if not len(cells):
            return np.zeros((0, self.blocks[-1].stop))
        with at("x"):
            compact = self.compact(
                table_of_rows([dict(zip(names, row, strict=True)) for row in cells.tolist()])
            )
        if len(unusable := np.flatnonzero(np.isnan(compact).any(axis=1))):
            raise InputError(f"row {unusable[0]} of x has a missing value.")
        return self.expand(compact)
