"""The trials or exposure of each row, and what a count has to be."""

from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError, quote
from ..tables import Table
from .schema import Output, Scene

_COUNTED = ("proportion", "count")
# Beyond this, chance moves a count by less than single precision can follow.
_MOST = 1e9


def sizes_of(scene: Scene, table: Table, y: Floats) -> Floats:
    """For each row: 1 where the output has no such column, and NaN where the cell is missing.

    Raises InputError, naming the row, for a count that cannot be.
    """
    output = scene.output
    column = output.size_column
    if output.type not in _COUNTED or not table.size:
        return np.ones(table.size)

    def refuse(wrong: Mask, name: str, values: Floats, why: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            more = f" So do {wrong.sum() - 1:,} more row(s)." if wrong.sum() > 1 else ""
            cause = why.format(value=f"{values[row]:,.10g}", size=f"{sizes[row]:,.10g}")
            raise InputError(f"{table.cell_place(name, row)} has {cause}.{more}")

    sizes = np.ones(table.size) if column is None else table.numbers(column)
    name = scene.output_name
    shares = output.trials and not np.any(y > 1)
    remedy = ". Give the number of successes, not their share" if shares else ""
    refuse(y < 0, name, y, "{value}, but a count cannot be negative")
    refuse(_fractional(y), name, y, "{value}, but a count is a whole number" + remedy)
    refuse(y > _MOST, name, y, "{value}, which is past the limit of a thousand million for a count")
    if output.trials is not None:
        refuse(sizes < 0, output.trials, sizes, "{value}, but trials cannot be negative")
        refuse(_fractional(sizes), output.trials, sizes, "{value}, but trials are a whole number")
        refuse(sizes > _MOST, output.trials, sizes, "{value}, past the limit of a thousand million trials")
        refuse(y > sizes, name, y, "more successes than trials: {value} out of {size}")
    elif output.exposure is not None:
        refuse(sizes < 0, output.exposure, sizes, "{value}, but an exposure cannot be negative")
        refuse((y > 0) & (sizes == 0), name, y, "{value} event(s) at an exposure of 0")
    return sizes


def check_size_column(scene: Scene, table: Table) -> None:
    """Raises InputError unless the trials or the exposure are a column, and another than the output."""
    column = scene.output.size_column
    if scene.output.type == "proportion" and column is None and table.size:
        raise InputError("output.trials: name the column that has each row's number of trials.")
    if column is not None and table.size and table.get(column) == table.get(scene.output_name) is not None:
        key = "trials" if scene.output.trials else "exposure"
        raise InputError(f"output.{key}: {quote(column)} is the output itself. Name another column.")


def read_sizes(size: Any, points: int, output: Output) -> Floats:
    """A caller's trials or exposure, as (points,). None is 1."""
    if size is not None and output.type not in _COUNTED:
        raise InputError(f"size: only a proportion or a count has one, and this is {output.type}.")
    try:
        sizes = np.broadcast_to(np.asarray(1 if size is None else size, dtype=float).squeeze(), points)
    except (TypeError, ValueError):
        raise InputError(f"size: give one number, or one for each of the {points:,} points.") from None
    if not np.all(np.isfinite(sizes) & (sizes >= 0)):
        raise InputError("size: it cannot be negative or missing.")
    if output.type == "proportion" and np.any(_fractional(sizes) | (sizes > _MOST)):
        raise InputError("size: trials are a whole number, up to a thousand million.")
    return sizes


def _fractional(values: Floats) -> Mask:
    """A share times its trials may be off in its last digits."""
    return np.asarray(np.abs(values - np.round(values)) > 1e-6)
