"""The lines below the names: which are data, and which are notes or totals."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import cast

import numpy as np
import pandas as pd

from ..errors import InputError
from .plain_rows import RowRun, plain_rows, rows_equal
from .records import Record, lines_of, records_of
from .texts import stripped

_CHUNK = 20_000
_FOOT = 10
_ENDING = 30_000  # characters in which the last row of data is looked for
VALUE = re.compile(r"[-+−(]?[$€£]?\s*[0-9.,][0-9\s.,'/:eET+-]*[%$€£)]?")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average)\s*:?", re.IGNORECASE)


def data_rows(
    records: Iterator[Record | RowRun], header: Record, width: int, skipped: list[int]
) -> Iterator[Record | RowRun]:
    """The rows of data. Lines that might be notes are held back until it is clear that no row follows."""
    held: list[Record] = []

    def checked(record: Record) -> Record:
        if len(record.cells) < width or "".join(record.cells[width:]).strip():
            raise InputError(
                f"line {record.line} has {len(record.cells)} cells, but line {header.line} names {width}."
            )
        return record

    for record in records:
        if isinstance(record, RowRun):
            yield from map(checked, held)
            held.clear()
            yield record
        elif record.cells == header.cells or _is_remark(record, width):
            skipped.append(record.line)
        elif len(held) < _FOOT and _may_be_footer(record, width):
            held.append(record)
        else:
            yield from map(checked, [*held, record])
            held.clear()
    skipped += [record.line for record in held]


def _is_remark(record: Record, width: int) -> bool:
    """A comment, or a stray cell that lies beside the table in a line of its own."""
    if len(record.cells) < width:
        return record.cells[0].strip().startswith("# ")
    return len(record.cells) > width and not "".join(record.cells[:width]).strip()


def _may_be_footer(record: Record, width: int) -> bool:
    first = record.cells[0].strip()
    if first and first[0].isdigit():
        return False
    first = first or record.filled[0]
    if _TOTAL.fullmatch(first):
        return True
    alone = len(record.cells) < width or not "".join(record.cells[1:]).strip()
    return alone and len(record.filled) <= max(1, width // 2) and not VALUE.fullmatch(first)


def in_bulk(
    text: str, delimiter: str, first: Record, header: Record, width: int
) -> Iterator[Record | RowRun] | None:
    """The records from `first` on, with all above the footer as one piece. None unless those are all data."""
    start = sum(map(len, islice(lines_of(text), first.line - 1)))
    end = _end_of_data(text, start, delimiter, width)
    if end is None or len(first.cells) < width:
        return None
    rows = plain_rows(text[start:end], delimiter, first.line, len(first.cells))
    if rows is None or any((cells != "").any() for cells in rows.columns[width:]):
        return None
    # Arrow cannot compare with half a surrogate pair, which a name from JSON may hold.
    names = [cell.strip().encode(errors="replace").decode() for cell in header.cells]
    if rows_equal(rows.columns, names).any():
        return None
    return chain([rows], records_of(lines_of(text, end), delimiter, int(rows.lines[-1]) + 1))


def _end_of_data(text: str, start: int, delimiter: str, width: int) -> int | None:
    """Where the last line ends that cannot be a footer, and so makes data of all lines held back above it."""
    end = len(text)
    # The first of these lines may be only a part of one.
    _, *lines = lines_of(text, max(start, end - _ENDING))
    for line in reversed(lines):
        try:
            record = next(records_of([line], delimiter), None)
        except InputError:
            return None
        if record and len(record.cells) >= width and not _may_be_footer(record, width):
            return end
        end -= len(line)
    return None


def gathered(body: Iterator[Record | RowRun], width: int) -> Iterator[RowRun]:
    """Single records are gathered into columns, so that few are in memory at a time."""
    for kind, run in groupby(body, type):
        if kind is RowRun:
            yield from cast(Iterator[RowRun], run)
        while chunk := list(islice(cast(Iterator[Record], run), _CHUNK)):
            cells = zip(*(record.cells[:width] for record in chunk), strict=True)
            columns = [stripped(pd.Series(column, dtype="str")) for column in cells]
            yield RowRun(np.array([record.line for record in chunk]), columns)
