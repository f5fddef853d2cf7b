"""Excel's files since 2007.

Calamine reads them ten times as fast as openpyxl. But it gives no number formats, and holds the whole
rectangle around a sheet's cells in memory, so it gets only the sheets where neither matters.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from posixpath import join, normpath
from typing import Any
from xml.etree.ElementTree import fromstring

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .sheet import Merge, Sheet
from .spelling import as_shown, spelled

_TELLING_FORMAT = re.compile(rb'<(\w+:)?xf [^>]*numFmtId="(9|10)"|formatCode="([^"]*%|00+[";])')
_COLUMN = re.compile(rb"""r=["']([A-Z]+)""")
_ROW = re.compile(rb"""r=["'][A-Z]+([0-9]+)""")
_UNPLACED_CELL = re.compile(rb"<(\w+:)?c(?=[\s>])(?![^>]*\sr=)")
_MERGE = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+)([0-9]+):[A-Z]+([0-9]+)""")


class Excel:
    def __init__(self, content: bytes, archive: zipfile.ZipFile) -> None:
        self._content = content
        self._archive = archive
        self._calamine = CalamineWorkbook.from_filelike(io.BytesIO(content))

    def visible(self) -> list[str]:
        return [
            sheet.name
            for sheet in self._calamine.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]

    def sheets(self, names: Sequence[str]) -> Iterator[Sheet]:
        has_formats = _TELLING_FORMAT.search(self._part("xl/styles.xml"))
        for name in names:
            xml = self._part(self._paths.get(name, ""))
            sheet = Sheet(name)
            rows = self._by_openpyxl(name) if has_formats or _is_sparse(xml) else self._by_calamine(name)
            for row, cells in enumerate(rows):
                sheet.add(row, cells)
            sheet.merges = [
                Merge(_column_number(left) - 1, int(top) - 1, int(bottom) - 1)
                for left, top, bottom in _MERGE.findall(xml)
            ]
            yield sheet

    def _by_calamine(self, name: str) -> Iterator[list[str]]:
        for cells in self._calamine.get_sheet_by_name(name).to_python(skip_empty_area=False):
            yield list(map(spelled, cells))

    def _by_openpyxl(self, name: str) -> Iterator[list[str]]:
        source = self._openpyxl[name]
        source.reset_dimensions()  # or each row is as long as the longest
        for cells in source.iter_rows():
            yield [
                ""
                if cell.value is None or cell.data_type == "e"
                else as_shown(cell.value, cell.number_format)
                for cell in cells
            ]

    @cached_property
    def _openpyxl(self) -> Any:
        import openpyxl  # slow to load, and seldom needed

        return openpyxl.load_workbook(
            io.BytesIO(self._content), read_only=True, data_only=True, keep_links=False
        )

    @cached_property
    def _paths(self) -> dict[str, str]:
        """Of each sheet's XML. A binary workbook has none."""
        if not (book := self._part("xl/workbook.xml")):
            return {}
        links = fromstring(self._part("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): normpath(join("/xl", link.attrib["Target"]))[1:] for link in links}
        return {
            sheet.attrib["name"]: targets[value]
            for sheet in fromstring(book).iterfind("{*}sheets/{*}sheet")
            for key, value in sheet.items()
            if key.endswith("}id")
        }

    def _part(self, path: str) -> bytes:
        """Empty if there is none. Letter case does not count in these names."""
        found = [name for name in self._archive.namelist() if name.lower() == path.lower()]
        return self._archive.read(found[0]) if found else b""


def _is_sparse(xml: bytes) -> bool:
    """Whether the rectangle may have more places than the XML has bytes. The stated one is not reliable."""
    width = max(map(_column_number, set(map(itemgetter(1), _COLUMN.finditer(xml)))), default=0)
    height = max(map(int, map(itemgetter(1), _ROW.finditer(xml))), default=0)
    return width * height > len(xml) or _UNPLACED_CELL.search(xml) is not None


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27. No column has more than three letters."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters[:4])))
