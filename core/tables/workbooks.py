"""A workbook's sheet as CSV, so that all tables are read in one way.

Each format has one reader. Those that read them all, as pandas does, give no number formats: 12% would be
0.12 in a workbook and 12 in its CSV. They also fill the whole rectangle up to a stray far cell.
"""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Protocol
from xml.etree.ElementTree import Element, iterparse

import xlrd

from .. import limits
from ..errors import InputError, quote, raised, suggest
from .sheet import PERCENT, Merge, Sheet, as_shown, spelled

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# A sheet's XML is several times as long as the same cells in CSV.
_UNPACKED_BYTES = 2 * limits.FILE_BYTES
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+[0-9]+:[A-Z]+[0-9]+)""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_SPACES = {f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"}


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


@lru_cache(maxsize=1)  # a large sheet takes seconds, and each copy of a scene asks for it
def sheet_text(content: bytes, sheet: str | None) -> str:
    """With one line for each row. Left out, the sheet is the only one that holds a table."""
    with _opened(content) as book:
        names = book.visible()
        if sheet is not None and sheet not in names:
            raise InputError(f"there is no sheet {quote(sheet)}. {suggest(sheet, names)}")
        sheets = list(book.sheets([sheet] if sheet else names))
    filled = [each for each in sheets if each.holds_table] or sheets[:1]
    if len(filled) > 1:
        listed = ", ".join(quote(each.name) for each in filled[:12])
        raise InputError(f'the workbook has tables on the sheets {listed}. Choose one ("sheet" in a scene).')
    if not filled:
        raise InputError("the workbook has no sheet that can be read. Save it as a plain .xlsx or as CSV.")
    return filled[0].text()


@contextmanager
def _opened(content: bytes) -> Iterator[Workbook]:
    """The libraries raise errors of every kind on a damaged file."""
    book = None
    try:
        with warnings.catch_warnings():
            # Of styles and extensions that it would not save again.
            warnings.filterwarnings("ignore", module="openpyxl")
            book = _workbook(content)
            yield book
    except InputError:
        raise
    except Exception as error:
        if book is None:
            raise InputError(
                "the file is neither plain text nor a workbook (.xlsx, .xls or .ods) that opens without a "
                "password. Save it as CSV."
            ) from error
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


class Excel:
    """Excel's files since 2007."""

    def __init__(self, content: bytes, archive: zipfile.ZipFile) -> None:
        import openpyxl  # slow to load, and seldom needed

        self._archive = archive
        self._book = openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True, keep_links=False
        )

    def visible(self) -> list[str]:
        return [each.title for each in self._book.worksheets if each.sheet_state == "visible"]

    def sheets(self, names: Sequence[str]) -> Iterator[Sheet]:
        from openpyxl.utils import range_boundaries

        for name in names:
            source = self._book[name]
            source.reset_dimensions()  # the stated ones can be wrong, and pad each row to the longest
            sheet = Sheet(name)
            for row, cells in enumerate(source.iter_rows()):
                sheet.add(row, [self._text(cell) for cell in cells])
            # A sheet that openpyxl streams has no merged cells.
            for merged in _MERGE.findall(self._archive.read(source._worksheet_path)):
                left, top, _, bottom = range_boundaries(merged.decode())
                sheet.merges.append(Merge(left - 1, top - 1, bottom - 1))
            yield sheet

    def _text(self, cell: Any) -> str:
        return "" if cell.value is None or cell.data_type == "e" else as_shown(cell.value, cell.number_format)


class OldExcel:
    """Excel's files from before 2007."""

    def __init__(self, content: bytes) -> None:
        self._book = xlrd.open_workbook(
            file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )

    def visible(self) -> list[str]:
        return [each.name for each in self._book.sheets() if not each.visibility]

    def sheets(self, names: Sequence[str]) -> Iterator[Sheet]:
        for name in names:
            source = self._book.sheet_by_name(name)
            sheet = Sheet(name)
            for row in range(source.nrows):
                sheet.add(row, [self._text(cell) for cell in source.row(row)])
            sheet.merges = [Merge(left, top, below - 1) for top, below, left, _ in source.merged_cells]
            yield sheet

    def _text(self, cell: Any) -> str:
        book = self._book
        match cell.ctype:
            case xlrd.XL_CELL_NUMBER:
                number_format = book.format_map[book.xf_list[cell.xf_index].format_key].format_str
                return as_shown(cell.value, number_format or "")
            case xlrd.XL_CELL_DATE:
                moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
                return spelled(moment.time() if cell.value < 1 else moment)
            case xlrd.XL_CELL_BOOLEAN:
                return spelled(bool(cell.value))
            case xlrd.XL_CELL_TEXT:
                return spelled(cell.value)
        return ""


class OpenDocument:
    """OpenDocument spreadsheets, which write a run of equal rows or cells only once."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def visible(self) -> list[str]:
        hiding = set()
        names = []
        for _, element in iterparse(self._archive.open("content.xml")):
            if element.tag == f"{_TABLE}table-row":
                element.clear()
            elif element.tag == f"{_STYLE}style" and element.find(f"*[@{_TABLE}display='false']") is not None:
                hiding.add(element.get(f"{_STYLE}name"))
            elif element.tag == f"{_TABLE}table" and element.get(f"{_TABLE}style-name") not in hiding:
                names.append(element.get(f"{_TABLE}name", ""))
        return names

    def sheets(self, names: Sequence[str]) -> Iterator[Sheet]:
        wanted = set(names)
        sheet = Sheet("")
        row = 0
        for event, element in iterparse(self._archive.open("content.xml"), ("start", "end")):
            if element.tag == f"{_TABLE}table" and event == "start":
                sheet = Sheet(element.get(f"{_TABLE}name", ""))
                row = 0
            elif element.tag == f"{_TABLE}table" and sheet.name in wanted:
                yield sheet
            elif element.tag == f"{_TABLE}table-row" and event == "end":
                rows = range(row, row + _count(element, "rows-repeated"))
                if sheet.name in wanted:
                    _add_ods_rows(sheet, rows, element)
                row = rows.stop
                element.clear()


def _add_ods_rows(sheet: Sheet, rows: range, element: Element) -> None:
    cells: list[str] = []
    column = 0
    for cell in element:
        repeats = _count(cell, "columns-repeated")
        if text := _ods_text(cell):
            sheet.check_place(rows.stop - 1, column + repeats - 1)
            cells += [""] * (column - len(cells)) + [text] * repeats
            if (height := _count(cell, "rows-spanned")) > 1:
                sheet.merges.append(Merge(column, rows.start, rows.start + height - 1))
        column += repeats
    for row in rows if cells else ():
        sheet.add(row, cells.copy())


def _count(element: Element, name: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{name}", 1)), 1)


def _ods_text(cell: Element) -> str:
    shown = " ".join(map(_words, cell.iterfind(f"{_TEXT}p")))
    match cell.get(f"{_OFFICE}value-type"):
        case "percentage":
            return as_shown(float(cell.attrib[f"{_OFFICE}value"]), PERCENT)
        case "float" | "currency":
            zeros = "0" * len(shown) if re.fullmatch("0[0-9]+", shown) else ""
            return as_shown(float(cell.attrib[f"{_OFFICE}value"]), zeros)
        case "date":
            return spelled(datetime.datetime.fromisoformat(cell.attrib[f"{_OFFICE}date-value"]))
        case "boolean":
            return spelled(cell.get(f"{_OFFICE}boolean-value") == "true")
    return spelled(cell.get(f"{_OFFICE}string-value") or shown)


def _words(element: Element) -> str:
    own = " " if element.tag in _SPACES else element.text or ""
    return own + "".join(_words(child) + (child.tail or "") for child in element)
