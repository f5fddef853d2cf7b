"""Points that a caller passes in, as an array or a DataFrame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Floats
from .errors import InputError, quote, suggest


def read_points(given: Any, names: Sequence[str], argument: str) -> Floats:
    """As (points, len(names)). `argument` is what messages call them."""
    if hasattr(given, "columns"):
        for name in names:
            if name not in given.columns:
                raise InputError(
                    f"{argument} has no column {quote(name)}. {suggest(name, map(str, given.columns))}"
                )
        given = given[list(names)]
    try:
        points = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{argument} must hold numbers only.") from None
    if points.ndim < 2 and len(names) == 1:
        points = points.reshape(-1, 1)
    if points.ndim != 2 or points.shape[1] != len(names):
        raise InputError(f"{argument} must have the shape (points, {len(names)}), not {points.shape}.")
    if len(unusable := np.flatnonzero(~np.isfinite(points).all(axis=1))):
        raise InputError(f"row {unusable[0]} of {argument} is missing or infinite.")
    return points
