"""A table that has been read: named columns, and where each row stands in its file."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from .. import limits
from ..arrays import Floats
from ..errors import InputError, quote, suggest
from .column import Column, as_categorical, given_column, read_columns
from .dates import DateOrder
from .layout import read_grid
from .numbers import Decimal

_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uuid|identifier)($|[\W_]))|[a-z](Id|ID)$")
# These can also name a measurement, as in "price index", so the values have to look the part too.
_COUNTER = re.compile(
    r"(^|[\W_])(no|nr|num|number|row|rownames|index|idx|key|obs|record|case|subject|patient|participant|sample)\.?$"
    r"|^(#+|column \d+|unnamed: 0)$",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    size: int
    lines: Floats | None = None  # of the rows, where they came from a file
    notes: tuple[str, ...] = ()

    def find(self, name: str) -> str:
        """The column that `name` means, whatever its letter case and spacing."""
        return _find(name, self.columns)

    def get(self, name: str) -> str | None:
        """As `find`, or None if there is no such column."""
        try:
            return self.find(name)
        except InputError:
            return None

    def column(self, name: str) -> Column:
        return self.columns[self.find(name)]

    def with_categorical(self, names: Collection[str]) -> "Table":
        """With the values of these columns as labels."""
        chosen = {self.find(name): as_categorical(self.column(name)) for name in names}
        return replace(self, columns=self.columns | chosen)

    def place(self, name: str, code: int) -> str:
        """The first cell of a column that has one of its distinct values."""
        return self.cell_place(name, int(np.argmax(self.column(name).codes == code)))

    def cell_place(self, name: str, row: int) -> str:
        """A cell's place, as a message names it."""
        line = f"rows[{row}]" if self.lines is None else f"line {self.lines[row]}"
        return f"{line}, column {quote(self.find(name))}"

    def numbers(self, name: str) -> Floats:
        """A column as numbers.

        Returns:
            Shape (rows,), with NaN where the cell is missing. Dates are in years.

        Raises:
            InputError: With the line of the first cell that is no number, or can be read in two ways.
        """
        column = self.column(name)
        if column.doubt is not None:
            raise InputError(f"{self.place(name, column.doubt.code)}: {column.doubt.reason}")
        huge = np.flatnonzero(np.abs(column.numbers) > limits.MAGNITUDE)
        if len(huge):
            raise InputError(f"{self.place(name, int(huge[0]))}: the number is too large.")
        return column.spread(column.numbers)

    def indices(self, name: str, labels: Sequence[Any]) -> Floats:
        """A categorical column as the indices of its levels.

        Args:
            name: The column.
            labels: Its levels, in their order. Any other value is refused.

        Returns:
            Shape (rows,): each value's place among `labels`, or NaN where the cell is missing.
        """
        column = self.column(name)
        # A file has no types: its 1 is also the label "1", and its TRUE the label true.
        places = {str(label).casefold(): index for index, label in enumerate(labels)}
        places |= {label: index for index, label in enumerate(labels)}
        # And its 02139 is the label 2139, as is the other way round.
        unpadded = {_unpadded(label): index for index, label in enumerate(labels)}
        found = [
            places.get(label, places.get(str(label).casefold(), unpadded.get(_unpadded(label))))
            for label in column.labels
        ]
        if None in found:
            code = found.index(None)
            known = [str(label) for label in labels]
            stranger = column.labels[code]
            raise InputError(
                f"{self.place(name, code)}: {quote(stranger)} is not one of its labels. "
                + suggest(str(stranger), known)
            )
        return column.spread(np.array(found))

    def cells(self, name: str, rows: Any = slice(None)) -> list[Any]:
        """A column's cells as they were read: numbers, text, or None."""
        column = self.column(name)
        labels = [*column.labels, None]
        return [labels[code] for code in column.codes[rows].tolist()]


@lru_cache(maxsize=2)
def read_table(
    text: str,
    decimal: Decimal | None = None,
    dates: DateOrder | None = None,
    keep: tuple[tuple[str, tuple[str, ...]], ...] = (),
) -> Table:
    """The table in a delimited text. The options settle what the text leaves open.

    Args:
        text: As `table_text` gives it.
        decimal: The decimal mark. Left out, the file's numbers decide.
        dates: Whether the day or the month is first. Left out, each column's dates decide.
        keep: Pairs of a column and its labels that look like missing values, such as "NA".

    Returns:
        Its typed columns. A cell that makes no number is refused only by `Table.numbers`.
    """
    grid = read_grid(text)
    kept = {_find(name, grid.columns): labels for name, labels in keep}
    columns = read_columns(grid.columns, grid.delimiter, decimal, dates, kept)
    return Table(columns, len(grid.lines), grid.lines, tuple(grid.notes))


def table_of_rows(rows: Sequence[Mapping[str, Any]]) -> Table:
    """From cells that have their types already. A key that a row lacks is a missing cell."""
    names = dict.fromkeys(name for row in rows for name in row)
    if len(names) > limits.COLUMNS:
        raise InputError(f"the rows have more than the limit of {limits.COLUMNS} columns.")
    return Table({name: given_column([row.get(name) for row in rows]) for name in names}, len(rows))


def informative_columns(table: Table) -> list[str]:
    """All but constants and identifiers, which nobody means as an input or an output."""
    return [name for name in table.columns if _is_informative(table, name)]


def _is_informative(table: Table, name: str) -> bool:
    column = table.columns[name]
    distinct = len(column.values)
    if distinct < 2 or _IDENTIFIER.search(name):
        return False
    if column.kind == "category":
        return distinct <= min(limits.CATEGORIES, max(2, table.size / 2))
    all_different = (
        column.kind == "number" and distinct == table.size and bool((column.numbers % 1 == 0).all())
    )
    return not (all_different and (column.codes_as_text or _COUNTER.search(name)))


def _find(name: str, columns: Collection[str]) -> str:
    if name in columns:
        return name
    folded = _folded(name)
    matches = [column for column in columns if _folded(column) == folded]
    if len(matches) == 1:
        return matches[0]
    raise InputError(f"there is no column {quote(name)}. {suggest(name, columns)}")


def _unpadded(label: Any) -> str:
    return str(label).lstrip("0") if str(label).isdigit() else str(label)


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).replace("_", " ").casefold().split())
