"""A workbook's sheet as the text that it would have if it were saved as CSV."""

import csv
import datetime
import io
import re
from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import Any, NamedTuple

from .. import limits
from ..errors import InputError, quote

PERCENT = "%"
_AROUND_A_CELL = len('"",')


class Merge(NamedTuple):
    """The first column of some merged cells. All count from 0, and `bottom` is the last row."""

    column: int
    top: int
    bottom: int


class Sheet:
    """Its filled rows as text. The empty ones take no room, however many lie between the others."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.merges: list[Merge] = []
        self._rows: dict[int, list[str]] = {}
        self._size = 0

    def add(self, row: int, cells: list[str]) -> None:
        """`cells` begin at the first column."""
        if not any(cells):
            return
        while not cells[-1]:
            cells.pop()
        self.check_place(row, len(cells) - 1)
        self._grow(sum(map(len, cells)) + _AROUND_A_CELL * len(cells))
        self._rows[row] = cells

    def check_place(self, row: int, column: int) -> None:
        """Of a filled cell."""
        if row >= limits.ROWS or column >= limits.COLUMNS:
            raise InputError(
                f"the sheet {quote(self.name)} has a cell in row {row + 1:,} and column {column + 1:,}, past "
                f"the limit of {limits.ROWS:,} rows and {limits.COLUMNS} columns. Delete it if it is a stray."
            )

    @property
    def holds_table(self) -> bool:
        return len(self._rows) > 1 and self._width() - self._margin() > 1

    def text(self) -> str:
        """As CSV, in which a row's number is that of its line."""
        if not self._rows:
            return ""
        self._fill_merges()
        margin = self._margin()
        width = self._width()
        self._grow(_AROUND_A_CELL * sum(width - len(cells) for cells in self._rows.values()))
        text = io.StringIO()
        # Quotes around all cells leave no doubt about the delimiter.
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
        written = 0
        for row, cells in sorted(self._rows.items()):
            text.write("\n" * (row - written))
            writer.writerow(cells[margin:] + [""] * (width - len(cells)))
            written = row + 1
        return text.getvalue()

    def _fill_merges(self) -> None:
        """A merged cell is in each of its rows. Not in each column: a title would look like their names."""
        filled = sorted(self._rows)
        reached = Merge(-1, 0, 0)
        for merge in sorted(self.merges):
            column, top, bottom = merge
            overlaps = column == reached.column and top <= reached.bottom
            if overlaps or column >= len(self._rows.get(top, ())):
                continue
            reached = merge
            value = self._rows[top][column]
            for row in filled[bisect_right(filled, top) : bisect_left(filled, bottom + 1)]:
                cells = self._rows[row]
                missing = max(column + 1 - len(cells), 0)
                self._grow(len(value) + _AROUND_A_CELL * missing)
                cells += [""] * missing
                cells[column] = value

    def _width(self) -> int:
        return max(map(len, self._rows.values()))

    def _margin(self) -> int:
        """The empty columns on the left."""
        rows = self._rows.values()
        for column in range(self._width()):
            if any(cells[column] for cells in rows):
                return column
        return 0

    def _grow(self, characters: int) -> None:
        """A few bytes of a workbook can repeat a cell without end."""
        self._size += characters
        if self._size > limits.FILE_BYTES:
            raise InputError(
                f"the sheet {quote(self.name)} holds more than the limit of {limits.FILE_BYTES / 1e6:g} MB."
            )


def spelled(value: Any) -> str:
    """A cell's value as text that can be read in only one way."""
    if isinstance(value, float) or type(value) is int:
        text = repr(float(value)).removesuffix(".0")
        # A fourth decimal shows that the point does not separate thousands.
        return text + "0" if text[-4:-3] == "." and "e" not in text else text
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else " ".join(str(value).splitlines())


def as_shown(value: Any, number_format: str) -> str:
    """Two of Excel's formats change what a number says: a percentage, and leading zeros as in 02139."""
    if type(value) not in (int, float):
        return spelled(value)
    bare = _bare(number_format)
    if PERCENT in bare:
        return spelled(float(f"{100 * value:.15g}")) + PERCENT
    if bare.startswith("00") and not bare.strip("0") and value >= 0 and value == int(value):
        return str(int(value)).zfill(len(bare))
    return spelled(value)


@lru_cache(maxsize=256)
def _bare(number_format: str) -> str:
    """A quoted or escaped sign is only decoration."""
    return re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", number_format).partition(";")[0]
