"""A table that has been read: named columns, and where each row stands in its file."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats
from ..errors import InputError, quote, suggest
from ..wording import unused
from .bounds import NOT_DETECTED
from .column import Column, as_categorical, given_column, interleaved, read_columns, with_limit
from .dates import DateOrder
from .layout import read_grid
from .numbers import Decimal

IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|uuid|identifier)($|[\W_]))|[a-z](Id|ID)$")
# These can also name a measurement, as in "price index", so the values have to look the part too.
_COUNTER = re.compile(
    r"(^|[\W_])(no|nr|num|number|row|rownames|index|idx|key|obs|record|case|subject|patient|participant|sample)\.?$"
    r"|^(#+|column \d+|unnamed: 0)$",
    re.IGNORECASE,
)


class Stack(NamedTuple):
    """Columns of a file that have become one, so that each of its rows is now several."""

    name: str
    columns: tuple[str, ...]
    series: str  # the new column that says where each value came from


@dataclass(frozen=True, eq=False)
class Table:
    columns: dict[str, Column]
    size: int
    lines: Floats | None = None  # of the rows, where they came from a file
    notes: tuple[str, ...] = ()
    stack: Stack | None = None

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

    def with_limits(self, stated: Mapping[str, float | None]) -> "Table":
        """With the words such as BLQ in these columns as values below a limit, or with None as missing."""
        chosen = {self.find(name): with_limit(self.column(name), limit) for name, limit in stated.items()}
        return replace(self, columns=self.columns | chosen)

    def with_total(self, name: str, names: Sequence[str]) -> "Table":
        """With a last column that is the sum of these, and is missing where any of them is."""
        if name in self.columns:
            raise InputError(f"there is a column {quote(name)} already. Give the total another name.")
        codes, sums = pd.factorize(np.sum([self.numbers(each) for each in names], axis=0))
        return replace(self, columns=self.columns | {name: Column("number", codes, sums, sums)})

    def stacked(self, name: str, names: Sequence[str]) -> "Table":
        """With these numeric columns as one, and a row for each of their cells.

        A column "series" has the name that each cell stood under, or for a1, a2, b1, b2 just a or b.
        """
        sources = tuple(dict.fromkeys(map(self.find, names)))
        count = len(sources)
        if self.size * count > limits.ROWS:
            raise InputError(f"stacked, the table has more than the limit of {limits.ROWS:,} rows.")
        for source in sources:
            if self.columns[source].kind != "number" and len(self.columns[source].values):
                raise InputError(f"the column {quote(source)} cannot be stacked, as it holds no numbers.")
        columns = {
            other: replace(column, codes=np.repeat(column.codes, count))
            for other, column in self.columns.items()
            if other not in sources
        }
        if name in columns:
            raise InputError(f"there is a column {quote(name)} already. Stack under another name.")
        stems = [stem(source) for source in sources]
        in_sets = len(set(stems)) > 1 and all(stems.count(each) > 1 for each in stems)
        codes, labels = pd.factorize(pd.Series(stems if in_sets else sources))
        stack = Stack(name, sources, unused("series", [*columns, name]))
        series = Column(
            "category", np.tile(codes, self.size), pd.Series(labels), np.full(len(labels), np.nan)
        )
        columns |= {stack.series: series, name: interleaved([self.columns[source] for source in sources])}
        lines = None if self.lines is None else np.repeat(self.lines, count)
        return Table(columns, self.size * count, lines, self.notes, stack)

    def place(self, name: str, code: int) -> str:
        """The first cell of a column that has one of its distinct values."""
        return self.cell_place(name, int(np.argmax(self.column(name).codes == code)))

    def cell_place(self, name: str, row: int) -> str:
        """A cell's place, as a message names it."""
        name = self.find(name)
        written, source = divmod(row, len(self.stack.columns) if self.stack else 1)
        if self.stack is not None and name == self.stack.name:
            name = self.stack.columns[source]
        line = f"rows[{written}]" if self.lines is None else f"line {self.lines[row]}"
        return f"{line}, column {quote(name)}"

    def numbers(self, name: str) -> Floats:
        """A column as numbers.

        Returns:
            Shape (rows,), with NaN where the cell is missing. Dates are in years.

        Raises:
            InputError: With the line of the first cell that is no number, or can be read in two ways.
        """
        column = self.column(name)
        bounded = [] if column.sides is None or column.doubt else np.flatnonzero(column.sides).tolist()
        for code in bounded:
            if (written := column.values[code]).lower() not in NOT_DETECTED:
                raise InputError(
                    f"{self.place(name, code)}: {quote(written)} is only a bound, which none but a measured "
                    "output can be. Correct it, or read the column as categories."
                )
        return self._numbers(name)

    def bounds(self, name: str) -> tuple[Floats, Floats | None]:
        """As `numbers`, with cells such as <0.5 too, and each row's side of its number unless all are 0."""
        column = self.column(name)
        for code in np.flatnonzero(column.undetected).tolist():
            raise InputError(
                f"{self.place(name, code)}: {quote(column.values[code])} says that a value is below a limit, "
                'but not which. Give the limit (under Columns, or "limit" in `data`), or write it like <0.5.'
            )
        return self._numbers(name), None if column.sides is None else column.spread(column.sides)

    def _numbers(self, name: str) -> Floats:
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
    if distinct < 2 or IDENTIFIER.search(name):
        return False
    if column.kind == "category":
        return distinct <= min(limits.CATEGORIES, max(2, table.size / 2))
    whole = column.kind == "number" and bool(np.all(column.numbers == np.round(column.numbers)))
    all_different = whole and distinct == table.size
    return not (all_different and (column.codes_as_text or _COUNTER.search(name)))


def stem(name: str) -> str:
    """A name without the number or letter that sets it apart from its like: "rep" for "rep_2" or "repB"."""
    return re.sub(r"([\s_.#-]{0,3}\d{1,4}|[\s_.-][A-Da-d]|(?<=[a-z])[A-D])(?= ?[(\[]|$)", "", name)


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
