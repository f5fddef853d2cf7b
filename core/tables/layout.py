"""Where the table stands in a text: its delimiter, its line of names, and the cells below the names."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import pandas as pd

from .. import limits
from ..arrays import Floats
from ..errors import InputError, quote
from .body import VALUE, data_rows, gathered, in_bulk
from .column import MISSING
from .plain_rows import RowRun
from .records import Record, has_more_lines, lines_of, records_of

DELIMITERS = "\t;|,"  # the rarest first
_HEAD = 60


@dataclass
class Grid:
    """Cells as text, under the columns' names."""

    delimiter: str
    columns: dict[str, "pd.Series[str]"]
    lines: Floats
    notes: list[str] = field(default_factory=list)


def read_grid(text: str) -> Grid:
    if has_more_lines(text, limits.ROWS + _HEAD):
        raise InputError(f"the file has more than the limit of {limits.ROWS:,} rows.")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    declared = re.match(r'"?sep=(.)"?[^\w\r\n]*(?=[\r\n])', text, re.IGNORECASE)
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared and declared[1] != '"' else _delimiter(text[:200_000])
    records = records_of(lines_of(text), delimiter)
    head = list(islice(records, _HEAD))
    if len(head) < 2:
        raise InputError("the file has no rows: it needs a line of column names, then the data.")
    start = _header_index(head)
    header = head[start]
    skipped = [record.line for record in head[:start]]
    names = [" ".join(cell.split()) for cell in header.cells]
    width = max(index for index, name in enumerate(names) if name) + 1
    below = head[start + 1 :]
    rest: Iterable[Record | RowRun] = records
    # A table that the head holds whole has been split already.
    if len(head) == _HEAD and below and delimiter in DELIMITERS:
        last = below.pop()
        rest = in_bulk(text, delimiter, last, header, width) or chain([last], records)
    chunks = list(gathered(data_rows(chain(below, rest), header, width, skipped), width))
    if not chunks:
        raise InputError(f"the file has no rows below the column names on line {header.line}.")
    grid = Grid(delimiter, {}, np.concatenate([chunk.lines for chunk in chunks]))
    for index in range(width):
        cells = pd.concat([chunk.columns[index] for chunk in chunks], ignore_index=True)
        _add_column(grid, names[index], index, cells, header.line)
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


def _delimiter(sample: str) -> str:
    """The one that splits the most lines into equally many cells."""
    lines = list(islice(filter(str.strip, re.sub(r'"[^"]*"', "", sample).splitlines()), _HEAD))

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
        return not any(VALUE.fullmatch(c) or c.casefold() in MISSING for c in head[index].filled)

    # A title with a comma in it does not reach as far to the right as the names do.
    reaches = [max(i for i, cell in enumerate(record.cells) if cell.strip()) for record in head]
    wide = [i for i in full if reaches[i] >= np.quantile(reaches, 0.7, method="lower")]
    full = wide if any(map(only_words, wide)) else full
    found = next(
        (i for i in full[:10] if only_words(i) and i + 1 < len(head) and not only_words(i + 1)), None
    )
    if found is None or (found - 1 in full and head[found - 1].line + 1 == head[found].line):
        found = full[0]
    if all(VALUE.fullmatch(cell) for cell in head[found].filled):
        raise InputError(f"line {head[found].line} holds numbers, but should name the columns.")
    return found
