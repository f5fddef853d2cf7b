"""Points that a caller passes in, as an array, or by name."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from .arrays import Floats
from .errors import InputError, quote, suggest


def read_points(given: Any, names: Sequence[str], argument: str) -> Floats:
    """As (points, len(names)). `argument` is what messages call them."""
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
    """Of values with labels, the named columns in any letter case. Anything else is left as it is."""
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
    """From a dict of columns, a record array, or one or more points by name."""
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
    if points.ndim < 2 and columns == 1:
        points = points.reshape(-1, 1)
    if points.ndim != 2 or points.shape[1] != columns:
        raise InputError(f"{argument} must have the shape (points, {columns}), not {points.shape}.")
    return points
