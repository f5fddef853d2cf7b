"""From a user's file to text. A workbook's sheet becomes CSV, so that all tables are read in one way."""

import codecs
import io
import zipfile
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from .. import limits
from ..errors import InputError, quote, suggest, users_code
from .cell_formats import PERCENT, formatted_cells
from .writing import plain_csv

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# A sheet's XML is several times as long as the same cells in CSV.
_UNPACKED_BYTES = 2 * limits.FILE_BYTES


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


def is_workbook(content: bytes) -> bool:
    return content.startswith((_ZIP, _OLD_EXCEL))


def sheets_of(content: bytes) -> list[str]:
    """A workbook's visible sheets; none for a text file."""
    if not is_workbook(content):
        return []
    sheets = _workbook(content).sheets_metadata
    return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]


def table_text(content: bytes, sheet: str | None = None) -> str:
    """A text file's text, or a sheet with one line for each of its rows."""
    names = sheets_of(content)
    if not names:
        return decode(content)
    if sheet is not None and sheet not in names:
        raise InputError(f"there is no sheet {quote(sheet)}. {suggest(sheet, names)}")
    try:
        workbook = _workbook(content)
        sheets = [workbook.get_sheet_by_name(name) for name in ([sheet] if sheet else names)]
    except CalamineError as error:
        raise InputError(f"the workbook cannot be read: {error}.") from None
    filled = [each for each in sheets if each.height > 1 and each.width > 1] or sheets[:1]
    if len(filled) > 1:
        listed = ", ".join(quote(each.name) for each in filled[:12])
        raise InputError(f'the workbook has tables on the sheets {listed}. Choose one ("sheet" in a scene).')
    if filled[0].width > limits.COLUMNS:
        raise InputError(f"the sheet has more than the limit of {limits.COLUMNS} columns.")
    if filled[0].start is None:
        return ""
    left = filled[0].start[1]
    cells = filled[0].to_python(skip_empty_area=False)
    _apply_formats(cells, content, filled[0].name)
    rows = ([_spelled(cell) for cell in row[left:]] for row in cells)
    return plain_csv(next(rows), rows)


def _workbook(content: bytes) -> CalamineWorkbook:
    check_size(len(content))
    try:
        if content.startswith(_ZIP):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            if unpacked > _UNPACKED_BYTES:
                raise InputError(
                    f"the workbook unpacks to more than {_UNPACKED_BYTES / 1e6:g} MB. Save it as CSV."
                )
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except (CalamineError, zipfile.BadZipFile):
        raise InputError(
            "the file is neither plain text nor a workbook that opens without a password."
        ) from None


def _apply_formats(cells: list[list[Any]], content: bytes, sheet: str) -> None:
    """A cell that shows 12% or 02139 becomes that text, as it would in the sheet saved as CSV."""
    with users_code("the workbook's number formats cannot be read. Save it as CSV. Its reader"):
        for row, column, meaning in formatted_cells(content, sheet, len(cells), len(cells[0])):
            value = cells[row][column]
            if type(value) not in (int, float):
                continue
            if meaning == PERCENT:
                cells[row][column] = _spelled(float(f"{100 * value:.15g}")) + PERCENT
            elif value >= 0 and value == int(value):
                cells[row][column] = str(int(value)).zfill(len(meaning))


def _spelled(cell: Any) -> str:
    if not isinstance(cell, float):
        return " ".join(str(cell).splitlines())
    text = repr(cell).removesuffix(".0")
    # A fourth decimal shows that the point does not separate thousands.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
