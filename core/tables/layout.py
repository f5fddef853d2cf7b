"""Where the table stands in a text: its delimiter, its line of names, and the lines that are no data."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats
from ..errors import InputError, quote
from .column import MISSING

DELIMITERS = "\t;|,"  # the rarest first
_HEAD = 60
_CHUNK = 20_000
_FOOT = 10
_VALUE = re.compile(r"[-+−(]?[$€£]?\s*[0-9.,][0-9\s.,'/:eET+-]*[%$€£)]?")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average)\s*:?", re.IGNORECASE)


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))


@dataclass
class Grid:
    """Cells as text, under the columns' names."""

    delimiter: str
    columns: dict[str, "pd.Series[str]"]
    lines: Floats
    notes: list[str] = field(default_factory=list)


def read_grid(text: str) -> Grid:
    if max(text.count("\n"), text.count("\r")) > limits.ROWS + _HEAD:
        raise InputError(f"the file has more than the limit of {limits.ROWS:,} rows.")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    declared = re.match(r'"?sep=(.)"?[^\w\r\n]*(?=[\r\n])', text, re.IGNORECASE)
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared and declared[1] != '"' else _delimiter(text[:200_000])
    records = _records(text, delimiter)
    head = list(islice(records, _HEAD))
    if len(head) < 2:
        raise InputError("the file has no rows: it needs a line of column names, then the data.")
    start = _header_index(head)
    header = head[start]
    skipped = [record.line for record in head[:start]]
    names = [" ".join(cell.split()) for cell in header.cells]
    width = max(index for index, name in enumerate(names) if name) + 1
    chunks = []
    lines = []
    body = _body(chain(head[start + 1 :], records), header, width, skipped)
    while chunk := list(islice(body, _CHUNK)):
        cells = zip(*(record.cells[:width] for record in chunk), strict=True)
        chunks.append([pd.Series(column, dtype="str") for column in cells])
        lines.append(np.array([record.line for record in chunk]))
    if not chunks:
        raise InputError(f"the file has no rows below the column names on line {header.line}.")
    grid = Grid(delimiter, {}, np.concatenate(lines))
    for index, parts in enumerate(zip(*chunks, strict=True)):
        _add_column(grid, names[index], index, pd.concat(parts, ignore_index=True).str.strip(), header.line)
    if skipped:
        listed = ", ".join(map(str, skipped[:8]))
        if len(skipped) > 8:
            listed += f" and {len(skipped) - 8:,} more"
        grid.notes.append(f"Line(s) {listed} hold a title, note or total, and were not read as data.")
    return grid


def _add_column(grid: Grid, name: str, index: int, cells: "pd.Series[str]", line: int) -> None:
    if not name and (cells == "").all():
        return
    name = name or f"column {index + 1}"
    if name in grid.columns and not grid.columns[name].equals(cells):
        raise InputError(f"line {line} names the column {quote(name)} twice. Rename one of them.")
    grid.columns[name] = cells


def _records(text: str, delimiter: str) -> Iterator[Record]:
    """The lines that are not blank."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if len(cells) > limits.COLUMNS:
                raise InputError(f"line {line} has more than the limit of {limits.COLUMNS} columns.")
            joined = "".join(cells)
            # An unclosed quote swallows the rows below it, up to the next quote.
            if reader.line_num > line and any(
                "\n" in cell and cell.rstrip("\n").rpartition("\n")[2].count(delimiter) >= len(cells) - 1 > 0
                for cell in cells
            ):
                raise InputError(f"line {line} opens a quote that runs over the rows below. Close it.")
            if joined.strip():
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV: {error}.") from None


def _delimiter(sample: str) -> str:
    """The one that splits the most lines into equally many cells."""
    lines = [line for line in re.sub(r'"[^"]*"', "", sample).splitlines() if line.strip()][:_HEAD]

    def agreement(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    best = max(map(agreement, DELIMITERS))
    # Decimal commas split lines too, so a rarer mark that does nearly as well is the likelier one.
    return next((mark for mark in DELIMITERS if agreement(mark) > 0.7 * best), ",")


def _header_index(head: list[Record]) -> int:
    """The first full line, or a later one if that is the first with words only and values below it."""
    counts = [len(record.filled) for record in head]
    usual = int(np.median(counts[len(counts) // 2 :]))
    full = [i for i, count in enumerate(counts) if count >= max(2, usual - 1)]
    if not full:
        raise InputError(
            f"line {head[0].line} should name two or more columns, split by commas, semicolons or tabs, "
            f"but holds {quote(' '.join(head[0].filled))}."
        )

    def only_words(index: int) -> bool:
        return not any(_VALUE.fullmatch(c) or c.casefold() in MISSING for c in head[index].filled)

    # A title with a comma in it does not reach as far to the right as the names do.
    reaches = [max(i for i, cell in enumerate(record.cells) if cell.strip()) for record in head]
    wide = [i for i in full if reaches[i] >= np.quantile(reaches, 0.7, method="lower")]
    full = wide if any(map(only_words, wide)) else full
    found = next(
        (i for i in full[:10] if only_words(i) and i + 1 < len(head) and not only_words(i + 1)), None
    )
    if found is None or (found - 1 in full and head[found - 1].line + 1 == head[found].line):
        found = full[0]
    if all(_VALUE.fullmatch(cell) for cell in head[found].filled):
        raise InputError(f"line {head[found].line} holds numbers, but should name the columns.")
    return found


def _body(records: Iterator[Record], header: Record, width: int, skipped: list[int]) -> Iterator[Record]:
    """The rows of data. Lines that might be notes are held back until it is clear that no row follows."""
    held: list[Record] = []

    def checked(record: Record) -> Record:
        if len(record.cells) < width or "".join(record.cells[width:]).strip():
            raise InputError(
                f"line {record.line} has {len(record.cells)} cells, but line {header.line} names {width}."
            )
        return record

    for record in records:
        first = record.cells[0].strip()
        if record.cells == header.cells or (first.startswith("# ") and len(record.cells) < width):
            skipped.append(record.line)
        elif len(held) < _FOOT and _may_be_footer(record, first, width):
            held.append(record)
        else:
            yield from map(checked, [*held, record])
            held.clear()
    skipped += [record.line for record in held]


def _may_be_footer(record: Record, first: str, width: int) -> bool:
    if first and first[0].isdigit():
        return False
    first = first or record.filled[0]
    if _TOTAL.fullmatch(first):
        return True
    alone = len(record.cells) < width or not "".join(record.cells[1:]).strip()
    return alone and len(record.filled) <= max(1, width // 2) and not _VALUE.fullmatch(first)
