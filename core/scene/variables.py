"""A table's columns as the variables of a condition: numbers by their names, categories as `name=label`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import formula, limits
from ..arrays import Floats, Mask
from ..errors import InputError
from ..tables import Table
from .schema import indicator_name


def variables_of(table: Table, spelled: Iterable[str] = ()) -> dict[str, tuple[str, Any]]:
    """The column behind each name, and the label that it asks for, if any.

    `spelled` are a scene's own names for columns, which may differ in case and spacing.
    """
    found: dict[str, tuple[str, Any]] = {}
    for name, column in table.columns.items():
        if len(column.values) <= limits.CATEGORIES:
            found |= {indicator_name(name, label): (name, label) for label in column.labels}
            if column.codes_as_text:
                found |= {indicator_name(name, int(label)): (name, label) for label in column.labels}
    numeric = [name for name, c in table.columns.items() if c.kind != "category" or c.codes_as_text]
    found |= {name: (name, None) for name in numeric}
    return found | {name: found[table.find(name)] for name in spelled if table.find(name) in found}


def values_of(table: Table, name: str, label: Any) -> Floats:
    """A column's numbers as (rows,) or, given a label, 1 in the rows that have it and 0 in others."""
    if label is None:
        return table.numbers(name)
    column = table.column(name)
    return column.spread(np.array([each == label for each in column.labels]))


def rows_where(table: Table, condition: str, spelled: list[str]) -> Mask:
    """A row with a missing value in the condition does not meet it."""
    known = variables_of(table, spelled)
    tree = formula.parse(condition, list(known))
    values = {name: values_of(table, *known[name]) for name in formula.variables(tree)}
    truth = np.broadcast_to(formula.evaluate(tree, values), table.size)
    check_condition(condition, truth)
    return np.asarray((truth == 1) & ~np.isnan(sum(values.values(), np.zeros(table.size))))


def check_condition(text: str, values: Floats) -> None:
    """Raises InputError unless the formula `text` gave only true, false or missing."""
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError(f"{text!r} is not a condition. Compare it with something, as in ({text}) > 0.")
