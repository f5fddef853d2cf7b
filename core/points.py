"""Points that a caller passes in, as an array or a DataFrame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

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
    """Of a DataFrame, the named columns in any letter case. Anything else is left as it is."""
    if not hasattr(given, "columns"):
        return given
    folded = {str(column).casefold(): column for column in given.columns}
    for name in names:
        if name.casefold() not in folded:
            raise InputError(
                f"{argument} has no column {quote(name)}. {suggest(name, map(str, given.columns))}"
            )
    return given[[name if name in given.columns else folded[name.casefold()] for name in names]]


def check_shape(points: Floats, columns: int, argument: str) -> Floats:
    if points.ndim < 2 and columns == 1:
        points = points.reshape(-1, 1)
    if points.ndim != 2 or points.shape[1] != columns:
        raise InputError(f"{argument} must have the shape (points, {columns}), not {points.shape}.")
    return points
