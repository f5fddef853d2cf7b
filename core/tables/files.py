"""From a user's file to text."""

import codecs
from pathlib import Path

from .. import limits
from ..errors import InputError, quote
from .workbooks import is_workbook as is_workbook
from .workbooks import sheet_text, visible_sheets


def read_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"there is no file {quote(str(path), 300)}.")
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {quote(str(path), 300)}: {error.strerror}.") from None


def check_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {limits.FILE_BYTES / 1e6:g} MB.")


def decode(content: bytes) -> str:
    """Text from UTF-8, UTF-16 with its mark, or Windows-1252."""
    check_size(len(content))
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if marked else ["utf-8-sig", "cp1252"]:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError("the file is not plain text. Save it as UTF-8.")


def sheets_of(content: bytes) -> list[str]:
    """A workbook's visible sheets; none for a text file."""
    check_size(len(content))
    return list(visible_sheets(content)) if is_workbook(content) else []


def table_text(content: bytes, sheet: str | None = None) -> str:
    """A text file's text, or a sheet with one line for each of its rows."""
    check_size(len(content))
    return sheet_text(content, sheet) if is_workbook(content) else decode(content)
