"""Finding replicates that stand side by side, as in dose, rep1, rep2, rep3."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from .. import limits
from ..arrays import Floats
from ..scene.data import Data
from ..tables import Table, informative_columns
from ..tables import names as called
from ..tables.table import stem
from ..wording import unused
from .column_values import explained, is_designed, is_numbering, sampled

_UNNAMED = re.compile(r"column \d+|Unnamed: \d+")
_NO_REPLICATES = (called.INPUTS, called.SPREADS, called.TRIALS, called.TOTALS, called.EXPOSURES)


def stacked(data: Data, columns: Sequence[str] | None = None, name: str | None = None) -> Data:
    """The data with some columns stacked into one.

    Args:
        data: Any stacking that it has is undone first.
        columns: Left out, those that look like replicates. Fewer than two stack nothing.
        name: For the new column. Left out, it is what their names share, or "response".
    """
    if data.stack:
        data = Data(**data.model_dump() | {"stack": None})
    columns = replicate_columns(data.table) if columns is None else columns
    if len(columns) < 2:
        return data
    stems = {stem(each) for each in columns if not _UNNAMED.fullmatch(each)}
    shared = stems.pop() if len(stems) == 1 else ""
    if len(shared) < 2 or any(shared in each for each in (called.REPLICATES, called.SUBJECTS, called.GROUPS)):
        shared = "y" if shared == "y" else "response"
    others = [each for each in data.table.columns if each not in columns]
    return Data(**data.model_dump() | {"stack": {unused(name or shared, others): columns}})


def replicate_columns(table: Table) -> list[str]:
    """The columns that hold the same measurement several times, if there are any."""
    usable = informative_columns(table)
    measured = [name for name in usable if table.columns[name].kind == "number"]
    # Beside a control, these are doses, and otherwise the ends of an interval.
    doses = ("low", "high") if any(name in called.ARMS for name in measured) else ()
    measured = [
        name for name in measured if name.casefold() in doses or not any(name in no for no in _NO_REPLICATES)
    ]
    for columns, least_agreement in _candidates(table, measured):
        fits = len(columns) > 1 and table.size * len(columns) <= limits.ROWS
        if fits and _are_the_output(table, columns, usable) and _agreement(table, columns) >= least_agreement:
            return columns
    return []


def _candidates(table: Table, measured: list[str]) -> Iterator[tuple[list[str], float]]:
    """Sets of columns, each with the agreement that it needs. The less their names say, the more that is."""
    stems = [stem(name) for name in measured]
    numbered = [name for name, own in zip(measured, stems, strict=True) if stems.count(own) > 1]
    yield (
        [name for name in measured if name in called.REPLICATES and not _is_a_count_of_runs(table, name)],
        -np.inf,
    )
    # A name that spans merged cells is only in the first of them.
    unnamed = [name for name in measured[1:] if _UNNAMED.fullmatch(name)]
    if unnamed:
        yield [measured[measured.index(unnamed[0]) - 1], *unnamed], 0.5
    arms = any(name in called.ARMS for name in numbered) or _is_dose_first(table, numbered)
    yield numbered, -np.inf if arms else 0.5
    rest = [name for name in measured if name != next(iter(table.columns))]
    rest = [name for name in rest if not is_designed(sampled(table.columns[name]))]
    has_arms = any(name in called.ARMS for name in rest)
    are_arms = has_arms and all(len(table.columns[name].values) > 2 for name in rest)
    if are_arms or (len(rest) > 2 and _is_dose_first(table, rest) and _move_together(table, rest)):
        yield rest, -np.inf
    # Two columns that agree are as likely a measurement and its prediction.
    elif len(rest) > 2 or all(len(name) == 1 for name in rest):
        yield [name for name in rest if name not in called.OUTPUTS], 0.9


def _is_a_count_of_runs(table: Table, name: str) -> bool:
    return is_numbering(table.columns[name].numbers) and stem(name) == name


def _is_dose_first(table: Table, columns: list[str]) -> bool:
    """Whether they are all that there is beside a first column with a level in each row, on one scale."""
    first, *rest = table.columns
    if rest != columns or first not in called.INPUTS or len(table.columns[first].values) < table.size:
        return False
    sizes = [np.nanmax(np.abs(sampled(table.columns[name])), initial=0) for name in columns]
    return bool(max(sizes, default=1) < 3 * min(sizes, default=0))


def _move_together(table: Table, columns: list[str]) -> bool:
    first, *others = (sampled(table.columns[name]) for name in columns)
    return all(explained(other, first) > 0.8 for other in others)


def _are_the_output(table: Table, columns: list[str], usable: list[str]) -> bool:
    """Whether an input is left, and no other column is what they are there to predict, as y is by x1, x2."""
    others = [name for name in usable if name not in columns]
    for name in others:
        column = table.columns[name]
        is_label = column.kind == "category" and not all(str(v) in called.ANSWERS for v in column.labels)
        is_later = usable.index(name) > usable.index(columns[0])
        if _is_their_average(table, name, columns) or any(name in words for words in _NO_REPLICATES):
            continue
        if name in called.OUTPUTS or (is_later and not is_label and not is_designed(sampled(column))):
            return False
    return bool(others)


def _is_their_average(table: Table, name: str, columns: list[str]) -> bool:
    """Whether it lies among them in every row, but for rounding."""
    cells = _side_by_side(table, columns)
    values = sampled(table.columns[name])
    outside = np.maximum(cells.min(axis=1) - values, values - cells.max(axis=1))
    known = ~np.isnan(outside)
    return bool(known.any() and outside[known].max() <= 0.002 * np.abs(values[known]).max())


def _agreement(table: Table, columns: list[str]) -> float:
    """The intraclass correlation: 1 − the variance within rows / that of all cells."""
    cells = _side_by_side(table, columns)
    cells = cells[np.sum(~np.isnan(cells), axis=1) > 1]
    if len(cells) < 3 or not np.nanvar(cells):
        return 0.0
    return float(1 - np.nanvar(cells, axis=1, ddof=1).mean() / np.nanvar(cells, ddof=1))


def _side_by_side(table: Table, columns: list[str]) -> Floats:
    return np.column_stack([sampled(table.columns[name]) for name in columns])
