"""Many lines split at once by Arrow, where it gives the cells that the `csv` module would."""

import csv
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..arrays import Floats, Mask
from .texts import stripped


class RowRun(NamedTuple):
    """Stripped cells by column, and the line of each row."""

    lines: Floats
    columns: list["pd.Series[str]"]


def plain_rows(text: str, delimiter: str, first_line: int, count: int) -> RowRun | None:
    """The lines that are not blank. None unless each is a whole record of `count` cells."""
    # Arrow drops a leading byte order mark, and does not say what it makes of a zero byte.
    if text.startswith("\ufeff") or "\0" in text:
        return None
    # Half a surrogate pair is left for Arrow to refuse.
    content = text.encode(errors="surrogatepass")
    if b'"' in content and not _simply_quoted(content, delimiter):
        return None
    names = [str(index) for index in range(count)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if any(pc.max(pc.binary_length(cells)).as_py() >= csv.field_size_limit() for cells in table.columns):
        return None
    columns = [stripped(pd.Series(cells, dtype="str")) for cells in table.columns]
    lines = first_line + np.arange(table.num_rows)
    blank = rows_equal(columns, [""] * count)
    if blank.any():
        return RowRun(lines[~blank], [cells[~blank] for cells in columns])
    return RowRun(lines, columns)


def rows_equal(columns: list["pd.Series[str]"], cells: list[str]) -> Mask:
    """Which rows begin with these cells."""
    equal = np.ones(len(columns[0]), bool)
    for column, cell in zip(columns, cells, strict=False):
        if equal.any():
            equal &= (column == cell).to_numpy()
    return equal


def _simply_quoted(content: bytes, delimiter: str) -> bool:
    """Quotes stand around whole cells, or are doubled inside them, and close on their own line."""
    cell = rf'([^"{delimiter}\r\n]*|"([^"\r\n]|"")*")'
    whole = rf"^{cell}([{delimiter}\r\n]{cell})*$"
    return bool(pc.match_substring_regex(pa.scalar(content, pa.large_binary()), whole).as_py())
