"""Users' files as text, and rows as CSV."""

import csv
import io
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .. import limits
from ..errors import InputError, quote
from .workbooks import is_workbook as is_workbook
from .workbooks import sheet_text, visible_sheets

_ENCODINGS = ["utf-8", "windows-1252"]  # of a file that has no byte order mark
# It takes an empty file for a damaged one, and would say so beside our own message.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"there is no file {quote(str(path), 300)}.")
        _check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {quote(str(path), 300)}: {error.strerror}.") from None


def _check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {limits.FILE_BYTES / 1e6:g} MB.")


def decode(content: bytes) -> str:
    """Text from UTF-8, Windows-1252, or any Unicode with a byte order mark."""
    from bs4.dammit import UnicodeDammit  # slow to load, and only files need it

    _check_size(len(content))
    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    text = decoded.unicode_markup or ""
    # Any other encoding is the library's guess, which could change a label unseen.
    if "\0" in text or decoded.original_encoding not in [*_ENCODINGS, decoded.detector.sniffed_encoding]:
        raise InputError("the file is not plain text. Save it as UTF-8.")
    return text


def sheets_of(content: bytes) -> list[str]:
    """A workbook's visible sheets; none for a text file."""
    _check_size(len(content))
    return list(visible_sheets(content)) if is_workbook(content) else []


def table_text(content: bytes, sheet: str | None = None) -> str:
    """A text file's text, or a workbook's sheet as CSV with one line for each of its rows.

    Args:
        content: The file. Its first bytes tell its format, whatever its name.
        sheet: Of a workbook. Left out, it is the only sheet that holds a table.
    """
    _check_size(len(content))
    return sheet_text(content, sheet) if is_workbook(content) else decode(content)


def csv_text(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV for users to open in a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_inert, names))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def plain_csv(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """CSV for priorpad to read again. Quotes around all cells leave no doubt about the delimiter."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(names)
    writer.writerows(rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if isinstance(cell, str):
        return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
    return None if cell != cell else cell
