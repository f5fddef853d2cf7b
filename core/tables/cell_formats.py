"""The two number formats that change what a workbook's cell says: a percentage, and leading zeros.

Calamine, which reads the values, gives no formats.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import lru_cache
from typing import TypeAlias
from xml.etree.ElementTree import Element, iterparse

PERCENT = "%"
# A cell's row and column from 0, and PERCENT or a zero for each digit that it shows.
Formatted: TypeAlias = tuple[int, int, str]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_IN_STYLES = re.compile(rb'<(\w+:)?xf [^>]*numFmtId="(9|10)"|formatCode="([^"]*%|00+[";])')


def formatted_cells(content: bytes, sheet: str, height: int, width: int) -> Iterator[Formatted]:
    """Those within the first `height` rows and `width` columns."""
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return _of_xls(content, sheet, height, width)
    archive = zipfile.ZipFile(io.BytesIO(content))
    if "content.xml" in archive.namelist():
        return _of_ods(archive, sheet, height, width)
    # Walking the cells takes ten times as long as Calamine does, and most workbooks have neither format.
    if "xl/styles.xml" in archive.namelist() and _IN_STYLES.search(archive.read("xl/styles.xml")):
        return _of_xlsx(content, sheet, height, width)
    return iter(())


@lru_cache(maxsize=256)
def _meaning(code: str) -> str | None:
    """Of an Excel format code, in which a quoted or escaped sign is only decoration."""
    bare = re.sub(r'"[^"]*"|[\\_*].|\[[^]]*]', "", code).partition(";")[0]
    if PERCENT in bare:
        return PERCENT
    return bare if re.fullmatch("00+", bare) else None


def _of_xlsx(content: bytes, sheet: str, height: int, width: int) -> Iterator[Formatted]:
    import openpyxl  # slow to load, and seldom needed

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    for row, cells in enumerate(book[sheet].iter_rows(1, height, 1, width)):
        for column, cell in enumerate(cells):
            if meaning := _meaning(cell.number_format or ""):
                yield row, column, meaning


def _of_xls(content: bytes, sheet: str, height: int, width: int) -> Iterator[Formatted]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    cells = book.sheet_by_name(sheet)
    meanings = [_meaning(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    for row in range(min(height, cells.nrows)):
        for column in range(min(width, cells.ncols)):
            if meaning := meanings[cells.cell_xf_index(row, column)]:
                yield row, column, meaning


def _of_ods(archive: zipfile.ZipFile, sheet: str, height: int, width: int) -> Iterator[Formatted]:
    inside = False
    row = 0
    for event, element in iterparse(archive.open("content.xml"), ("start", "end")):
        if element.tag == f"{_TABLE}table" and event == "start":
            inside = element.get(f"{_TABLE}name") == sheet
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            if inside:
                cells = list(_ods_row(element, width))
                rows = range(row, min(height, row + int(element.get(f"{_TABLE}number-rows-repeated", 1))))
                yield from ((each, column, meaning) for each in rows for column, meaning in cells)
                row = rows.stop
            element.clear()


def _ods_row(row: Element, width: int) -> Iterator[tuple[int, str]]:
    first = 0
    for cell in row:
        columns = range(first, min(width, first + int(cell.get(f"{_TABLE}number-columns-repeated", 1))))
        first = columns.stop
        shown = "".join(cell.itertext()).strip()
        if cell.get(f"{_OFFICE}value-type") == "percentage":
            yield from ((column, PERCENT) for column in columns)
        elif re.fullmatch("0[0-9]+", shown):
            yield from ((column, "0" * len(shown)) for column in columns)
