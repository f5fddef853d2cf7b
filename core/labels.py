"""Values that carry labels (a dict, Series, DataFrame or named tuple), to be matched by them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from .errors import InputError, listed, quote

Labels = tuple[str, ...]


class Flattened(NamedTuple):
    values: Any  # a vector
    labels: Labels | None  # None where only their order is known


def flattened(data: Any, xp: ModuleType = np) -> Flattened:
    """Any array-like or labelled value as one vector, with a label for each entry where it has them.

    Args:
        data: A number, array, dict, named tuple, Series or DataFrame. A cell of a table, or of an array in a
            dict, is labelled `column[row]`.
        xp: `numpy` or `jax.numpy`.
    """
    if isinstance(data, tuple) and hasattr(data, "_asdict"):
        data = data._asdict()
    if isinstance(data, Mapping):
        parts = [flattened(part, xp) for part in data.values()]
        values = xp.concatenate([part.values for part in parts])
        labels = [
            label
            for key, part in zip(data, parts, strict=True)
            for label in _cell_labels(_spelled(key), part.labels, len(part.values))
        ]
        return Flattened(values, _if_distinct(labels))
    values = xp.asarray(data, float).ravel()
    if not hasattr(data, "iloc"):
        return Flattened(values, None)
    rows = _row_labels(data)
    if data.ndim == 1:
        return Flattened(values, rows)
    if data.columns.dtype.kind in "iu" and data.columns.name is None:
        return Flattened(values, None)
    by_column = [_cell_labels(_spelled(name), rows, len(data)) for name in data.columns]
    return Flattened(values, _if_distinct([label for row in zip(*by_column, strict=True) for label in row]))


class OutputOrder(NamedTuple):
    """Puts what a simulator gives into the order of the observation."""

    names: Labels
    observed_by_name: bool

    def arranged(self, data: Any, xp: ModuleType = np) -> Flattened:
        """The values in the order of `names`, with the labels that they have there."""
        values, labels = flattened(data, xp)
        if labels is None:
            return Flattened(values, None)
        if (places := _places(labels, self.names)) is not None:
            return Flattened(values[np.array(places)], self.names)
        if self.observed_by_name or not set(labels).isdisjoint(self.names):
            missing = [quote(name) for name in self.names if name not in labels]
            extra = [quote(label) for label in labels if label not in self.names]
            raise InputError(
                "the simulator's labels are not the observation's. "
                f"Only observed: {listed(missing) or 'none'}. Only simulated: {listed(extra) or 'none'}."
            )
        if isinstance(data, Mapping) and len(data) > 1:  # jax.jit sorts its keys, so their order says nothing
            raise InputError(
                f"the simulator gives {listed(map(quote, labels))} by name, but the observation has no "
                "names. Give it by the same names."
            )
        return Flattened(values, labels)


@lru_cache(maxsize=64)
def _places(labels: Labels, names: Labels) -> tuple[int, ...] | None:
    """Where each name stands among the labels. Rows that one side only numbers go by their order."""
    for own, wanted in [(labels, names), (_renumbered(labels), names), (labels, _renumbered(names))]:
        if sorted(own) == sorted(wanted):
            place = {label: index for index, label in enumerate(own)}
            return tuple(place[name] for name in wanted)
    return None


def _renumbered(labels: Labels) -> Labels:
    seen: dict[str, int] = {}
    found = []
    for label in labels:
        column, bracket, _ = label.partition("[")
        seen[column] = seen.get(column, -1) + 1
        found.append(f"{column}[{seen[column]}]" if bracket else label)
    return tuple(found)


def _row_labels(data: Any) -> Labels | None:
    """Row numbers are no labels: sorting or filtering leaves them behind. Those of `value_counts` are."""
    counted = data.ndim == 1 and data.name in ("count", "proportion") and not hasattr(data.index, "step")
    if data.index.dtype.kind in "iu" and data.index.name is None and not counted:
        return None
    return _if_distinct([_spelled(label) for label in data.index])


def _cell_labels(column: str, rows: Labels | None, count: int) -> list[str]:
    if count == 1:
        return [column]
    return [f"{column}[{row}]" for row in rows or range(count)]


def _spelled(label: object) -> str:
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def _if_distinct(labels: Sequence[str]) -> Labels | None:
    return tuple(labels) if len(set(labels)) == len(labels) else None
