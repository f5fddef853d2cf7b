"""A workbook's sheet as CSV, so that all tables are read in one way. Each format has a reader here."""

import io
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Protocol

from ... import limits
from ...errors import InputError, quote, raised, suggest
from .ods import OpenDocument
from .sheet import Sheet
from .xls import OldExcel
from .xlsx import Excel

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# A sheet's XML is several times as long as the same cells in CSV.
_UNPACKED_BYTES = 2 * limits.FILE_BYTES


class Workbook(Protocol):
    def visible(self) -> list[str]:
        """The names of the sheets that a spreadsheet shows."""

    def sheets(self, names: Sequence[str]) -> Iterator[Sheet]: ...


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


@lru_cache(maxsize=1)  # the page asks on each of its runs
def visible_sheets(content: bytes) -> tuple[str, ...]:
    with _opened(content) as book:
        return tuple(book.visible())


def sheet_text(content: bytes, sheet: str | None) -> str:
    """With one line for each row. Left out, the sheet is the only one that holds a table."""
    names = visible_sheets(content)
    if sheet is not None and sheet not in names:
        raise InputError(f"there is no sheet {quote(sheet)}. {suggest(sheet, names)}")
    with _opened(content) as book:
        sheets = list(book.sheets([sheet] if sheet else names))
    filled = [each for each in sheets if each.holds_table] or sheets[:1]
    if len(filled) > 1:
        listed = ", ".join(quote(each.name) for each in filled[:12])
        raise InputError(f'the workbook has tables on the sheets {listed}. Choose one ("sheet" in a scene).')
    return filled[0].text() if filled else ""


@contextmanager
def _opened(content: bytes) -> Iterator[Workbook]:
    """The libraries raise errors of every kind on a damaged file."""
    try:
        book = _workbook(content)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            "the file is neither plain text nor a workbook that opens without a password."
        ) from error
    try:
        yield book
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"the workbook cannot be read. Save it as CSV. Its reader {raised(error)}"
        ) from error


def _workbook(content: bytes) -> Workbook:
    if content.startswith(_OLD_EXCEL):
        return OldExcel(content)
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(part.file_size for part in archive.infolist()) > _UNPACKED_BYTES:
        raise InputError(f"the workbook unpacks to more than {_UNPACKED_BYTES / 1e6:g} MB. Save it as CSV.")
    return OpenDocument(archive) if "content.xml" in archive.namelist() else Excel(content, archive)
