"""From a table's cells, or from points that a caller passes, to features: numbers and one-hot indicators."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, at, quote, suggest
from ..tables import Table, table_of_rows
from .schema import NetworkInput


def read_points(given: Any, names: Sequence[str], argument: str) -> Floats:
    """Checks a caller's numeric points.

    Args:
        given: An array, a DataFrame, a dict of columns, or one or more points by name.
        names: The columns that are wanted, in order.
        argument: What messages call the points.

    Returns:
        Shape (points, len(names)), all finite.
    """
    given = select_columns(given, names, argument)
    try:
        points = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{argument} must hold numbers only.") from None
    points = check_shape(points, len(names), argument)
    if len(unusable := np.flatnonzero(~np.isfinite(points).all(axis=1))):
        raise InputError(f"row {unusable[0]} of {argument} is missing or infinite.")
    return points


def select_columns(given: Any, names: Sequence[str], argument: str) -> Any:
    """The named columns, in any letter case, of values with labels. Others are left as they are."""
    given = as_frame(given, names, argument)
    if not hasattr(given, "columns"):
        return given
    folded = {str(column).casefold(): column for column in given.columns}
    for name in names:
        if name.casefold() not in folded:
            raise InputError(
                f"{argument} has no column {quote(name)}. {suggest(name, map(str, given.columns))}"
            )
    return given[[name if name in given.columns else folded[name.casefold()] for name in names]]


def as_frame(given: Any, names: Sequence[str], argument: str) -> Any:
    """A dict of columns, a record array or points by name as a DataFrame. Others are left as they are."""
    if isinstance(given, pd.Series) and (len(names) > 1 or names[0] in given.index):
        given = given.to_dict() if given.index.inferred_type == "string" else given
    if isinstance(given, Mapping) and all(np.ndim(value) == 0 for value in given.values()):
        given = [given]
    first = given[0] if isinstance(given, list | tuple) and given else None
    by_row = isinstance(first, Mapping) or (
        isinstance(first, pd.Series) and first.index.inferred_type == "string"
    )
    records = isinstance(given, np.ndarray) and given.dtype.names is not None
    if not (by_row or records or isinstance(given, Mapping)):
        return given
    try:
        return pd.DataFrame([dict(row) for row in given] if by_row else given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{argument} makes no table: {error}.") from None


def check_shape(points: Floats, columns: int, argument: str) -> Floats:
    """The points as (points, columns), or InputError. With one column a vector is accepted."""
    if points.ndim < 2 and columns == 1:
        points = points.reshape(-1, 1)
    if points.ndim != 2 or points.shape[1] != columns:
        raise InputError(f"{argument} must have the shape (points, {columns}), not {points.shape}.")
    return points


class Encoded(NamedTuple):
    """Points that are features already."""

    features: Floats


@dataclass(frozen=True)
class Encoding:
    """Rows are kept compact, with one number for each input: for a category, its place in the list."""

    inputs: tuple[NetworkInput, ...]

    @cached_property
    def blocks(self) -> list[slice]:
        """For each input, the slice of the features that it has."""
        ends = accumulate((len(axis.features) for axis in self.inputs), initial=0)
        return [slice(*pair) for pair in pairwise(ends)]

    def compact(self, table: Table) -> Floats:
        """The table's inputs as (rows, inputs), with NaN where a cell is missing."""
        return np.column_stack(
            [
                table.numbers(axis.name)
                if axis.categories is None
                else table.indices(axis.name, axis.categories)
                for axis in self.inputs
            ]
        )

    def expand(self, compact: Floats) -> Floats:
        """One-hot encodes compact rows (rows, inputs) as (rows, features)."""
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
        """Checks and encodes a caller's points.

        Args:
            x: In the user's units: an array (points, inputs), or anything with the inputs' names.

        Returns:
            Shape (points, features).
        """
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
