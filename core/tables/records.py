"""A text split into lines, and those into cells, one record at a time."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .. import limits
from ..errors import InputError

_PIECE = 200_000
_LINE = re.compile(r"(?=[\s\S])[^\r\n]*(?:\r\n?|\n)?")


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))


def has_more_lines(text: str, most: int) -> bool:
    # NumPy counts several times as fast as `str.count`.
    pieces = (text[start : start + _PIECE].encode(errors="replace") for start in range(0, len(text), _PIECE))
    counts = np.zeros(2, int)
    for piece in pieces:
        counts += [np.count_nonzero(np.frombuffer(piece, np.uint8) == end) for end in b"\n\r"]
    return bool(counts.max() > most)


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    """With their ends, and without a copy of the whole text."""
    return map(re.Match.group, _LINE.finditer(text, start))


def records_of(lines: Iterable[str], delimiter: str, first_line: int = 1) -> Iterator[Record]:
    """The lines that are not blank."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if len(cells) > limits.COLUMNS:
                raise InputError(f"line {line} has more than the limit of {limits.COLUMNS} columns.")
            joined = "".join(cells)
            following = first_line + reader.line_num
            # An unclosed quote swallows the rows below it, up to the next quote.
            if following > line + 1 and any(
                "\n" in cell and cell.rstrip("\n").rpartition("\n")[2].count(delimiter) >= len(cells) - 1 > 0
                for cell in cells
            ):
                raise InputError(f"line {line} opens a quote that runs over the rows below. Close it.")
            if joined.strip():
                yield Record(line, cells)
            line = following
    except csv.Error as error:
        raise InputError(f"line {line} is not valid CSV: {error}.") from None
