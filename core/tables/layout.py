"""Where the table stands in a text: its delimiter, its header, and which lines below that are data."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, islice, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from .. import limits
from ..arrays import Floats
from ..errors import InputError, quote
from ..wording import plural
from .column import MISSING

_DELIMITERS = "\t;|,"  # the rarest first
_HEAD = 60  # records among which the header is looked for
_FOOT = 10  # records at the end that can be notes or totals
_BATCH = 10_000  # cells that are held as Python's strings, which take several times the room of Arrow's
_VALUE = re.compile(r"[-+−(]?[$€£]?\s*[0-9.,][0-9\s.,'/:eET+-]*[%$€£)]?")
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average)\s*:?", re.IGNORECASE)


@dataclass
class Grid:
    """Cells as text, under the columns' names."""

    delimiter: str
    columns: dict[str, "pd.Series[str]"]
    lines: Floats  # (rows,): where each row begins in the text, from 1
    notes: list[str] = field(default_factory=list)


class _Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.cells))


@dataclass(frozen=True)
class _Records:
    """All records of a text. They differ in length, so their cells lie end to end."""

    cells: "pd.Series[str]"  # stripped
    starts: Floats  # (records,): the place of each one's first cell
    lengths: Floats  # (records,)
    lines: Floats  # (records,)

    def __getitem__(self, index: int) -> _Record:
        start = self.starts[index]
        return _Record(int(self.lines[index]), self.cells.iloc[start : start + self.lengths[index]].tolist())

    def column(self, index: int, records: Floats) -> "pd.Series[str]":
        return pd.Series(self.cells.array.take(self.starts[records] + index))

    def count_filled(self, width: int) -> Floats:
        """For each record, how many of its first `width` cells are not empty."""
        ends = self.starts + np.minimum(self.lengths, width)
        return np.asarray(self._filled_before[ends] - self._filled_before[self.starts])

    @cached_property
    def _filled_before(self) -> Floats:
        return np.cumsum(np.append(False, self.cells != ""), dtype=np.int32)


def read_grid(text: str) -> Grid:
    """The table in a delimited text, without its titles, repeated headers, notes and totals.

    Raises:
        InputError: If the text is past a limit, has no header, or has a row of another length.
    """
    if max(text.count("\n"), text.count("\r")) > limits.ROWS + _HEAD:
        raise InputError(f"the file has more than the limit of {limits.ROWS:,} rows.")
    text = text.lstrip("\ufeff").rstrip("\x1a")
    declared = re.match(r'"?sep=(.)"?[^\w\r\n]*(?=[\r\n])', text, re.IGNORECASE)
    text = text[declared.end() :] if declared else text
    delimiter = declared[1] if declared and declared[1] != '"' else _delimiter(text[:200_000])
    records = _split(text, delimiter)
    filled = records.count_filled(limits.COLUMNS)
    written = np.flatnonzero(filled)
    if len(written) < 2:
        raise InputError("the file has no rows: it needs a line of column names, then the data.")
    start = _header_index([records[index] for index in written[:_HEAD]])
    header = records[written[start]]
    width = _width(records, header, written[start + 1 :])
    rows = _data_rows(records, written[start + 1 :], header.cells[:width])
    if not len(rows):
        raise InputError(f"the file has no rows below the column names on line {header.line}.")
    ragged = rows[((records.lengths < width) | (records.count_filled(width) < filled))[rows]]
    if len(ragged):
        line, cells = records[ragged[0]]
        raise InputError(f"line {line} has {len(cells)} cells, but line {header.line} names {width}.")
    columns = [records.column(index, rows) for index in range(width)]
    grid = Grid(delimiter, _named(columns, header), records.lines[rows])
    skipped = records.lines[np.setdiff1d(np.delete(written, start), rows, assume_unique=True)]
    if len(skipped):
        more = f" and {len(skipped) - 8:,} more" if len(skipped) > 8 else ""
        listed = ", ".join(map(str, skipped[:8])) + more
        grid.notes.append(
            f"{plural('Line', len(skipped))} {listed} held a title, note or total, and not data."
        )
    return grid


def _delimiter(sample: str) -> str:
    """The one that splits the most lines into equally many cells."""
    lines = list(islice(filter(str.strip, re.sub(r'"[^"]*"', "", sample).splitlines()), _HEAD))

    def agreement(mark: str) -> int:
        return max(Counter(line.count(mark) for line in lines if mark in line).values(), default=0)

    best = max(map(agreement, _DELIMITERS))
    # Decimal commas split lines too, so a rarer mark that does nearly as well is the likelier one.
    return next((mark for mark in _DELIMITERS if agreement(mark) > 0.7 * best), ",")


def _split(text: str, delimiter: str) -> _Records:
    """By the `csv` module, since pandas tells neither the line of a row nor how many cells it had."""
    # StringIO would take four bytes for each character.
    source = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=True)
    batches = []
    batch: list[str] = []
    lengths = []
    lines = []
    line = 1
    try:
        for cells in reader:
            length = len(cells)
            last_line = reader.line_num
            if length > limits.COLUMNS:
                raise InputError(f"line {line} has more than the limit of {limits.COLUMNS} columns.")
            if last_line > line and _swallows_rows(cells, delimiter):
                raise InputError(f"line {line} opens a quote that runs over the rows below. Close it.")
            batch += cells
            lengths.append(length)
            lines.append(line)
            line = last_line + 1
            if len(batch) > _BATCH:
                batches.append(pa.array(batch, pa.large_string()))
                batch.clear()
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV: {error}.") from None
    joined = pd.Series(pa.concat_arrays([*batches, pa.array(batch, pa.large_string())]), dtype="str")
    batches.clear()
    counts = np.array(lengths, int)
    return _Records(joined.str.strip(), np.cumsum(counts) - counts, counts, np.array(lines, int))


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """An unclosed quote takes in the rows below it, so the last line of its cell looks like a row."""
    last_lines = (cell.rstrip("\n").rpartition("\n")[2] for cell in cells if "\n" in cell)
    return any(line.count(delimiter) >= len(cells) - 1 > 0 for line in last_lines)


def _header_index(head: list[_Record]) -> int:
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
    reaches = [max(i for i, cell in enumerate(record.cells) if cell) for record in head]
    wide = [i for i in full if reaches[i] >= np.quantile(reaches, 0.7, method="lower")]
    full = wide if any(map(only_words, wide)) else full
    found = next(
        (i for i in full[:10] if only_words(i) and i + 1 < len(head) and not only_words(i + 1)), None
    )
    if found is None or (found - 1 in full and head[found - 1].line + 1 == head[found].line):
        found = full[0]
    above = head[found - 1]
    spans = found and len(above.filled) > 1 and len(above.cells) == len(head[found].cells)
    if spans and only_words(found - 1) and all(map(_VALUE.fullmatch, head[found].filled)):
        return found - 1  # its names span merged cells
    if all(_VALUE.fullmatch(cell) for cell in head[found].filled):
        raise InputError(f"line {head[found].line} holds numbers, but should name the columns.")
    return found


def _data_rows(records: _Records, below: Floats, names: list[str]) -> Floats:
    """Those of the records `below` the header that are no repeated header, comment, stray cell or footer."""
    width = len(names)
    is_data = records.count_filled(width) > 0  # or all that it has lies beside the table
    short = below[records.lengths[below] < width]
    is_data[short[records.column(0, short).str.startswith("# ").to_numpy()]] = False
    headers = below[records.lengths[below] >= width]
    for index, name in enumerate(names):
        if len(headers):
            headers = headers[(records.column(index, headers) == name).to_numpy()]
    is_data[headers] = False
    rows = below[is_data[below]]
    # A label that also stands above the foot, such as "mean" in a long table, is one of the data's.
    above = records[rows[-_FOOT - 1]].cells[0] if len(rows) > _FOOT else ""
    foot = (records[row] for row in rows[: -_FOOT - 1 : -1])
    footers = takewhile(lambda record: record.filled[0] != above and _is_footer(record, width), foot)
    return np.asarray(rows[: len(rows) - len(list(footers))])


def _is_footer(record: _Record, width: int) -> bool:
    """A total, or words that stand nearly alone in their line."""
    if record.cells[0][:1].isdigit():
        return False
    first = record.filled[0]
    if _TOTAL.fullmatch(first):
        return True
    alone = len(record.cells) < width or not any(record.cells[1:])
    return alone and len(record.filled) <= max(1, width // 2) and not _VALUE.fullmatch(first)


def _width(records: _Records, header: _Record, below: Floats) -> int:
    """Up to the last name, and on while most rows have a number there, as under a merged cell."""
    width = max(index for index, name in enumerate(header.cells) if name) + 1
    first = [records[index].cells for index in below[:_HEAD]]
    while width < len(header.cells) and _are_numbers(["".join(each[width : width + 1]) for each in first]):
        width += 1
    return width


def _are_numbers(cells: list[str]) -> bool:
    return 2 * sum(bool(_VALUE.fullmatch(cell)) for cell in cells) > len(cells)


def _named(columns: list["pd.Series[str]"], header: _Record) -> dict[str, "pd.Series[str]"]:
    """Numbers side by side under one name are replicates, and are numbered."""
    names = [" ".join(cell.split()) for cell in header.cells[: len(columns)]]
    found: dict[str, pd.Series[str]] = {}
    for name, run in groupby(range(len(names)), names.__getitem__):
        places = list(run)
        differ = not all(columns[index].equals(columns[places[0]]) for index in places[1:])
        numeric = differ and all(_are_numbers(columns[index][:_HEAD].tolist()) for index in places)
        for number, index in enumerate(places, 1):
            cells = columns[index]
            if not name and (cells == "").all():
                continue
            own = f"{name} {number}" if numeric and len(places) < len(names) else name
            own = own if name else f"column {index + 1}"
            if own in found and not found[own].equals(cells):
                raise InputError(
                    f"line {header.line} names the column {quote(own)} twice. Rename one of them."
                )
            found[own] = cells
    return found
