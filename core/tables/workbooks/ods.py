"""OpenDocument spreadsheets, which write a run of equal rows or cells only once."""

import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, iterparse

from .sheet import Merge, Sheet
from .spelling import PERCENT, as_shown, spelled

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_SPACES = {f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break"}


class OpenDocument:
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
                    _add_rows(sheet, rows, element)
                row = rows.stop
                element.clear()


def _add_rows(sheet: Sheet, rows: range, element: Element) -> None:
    cells: list[str] = []
    column = 0
    for cell in element:
        repeats = _count(cell, "columns-repeated")
        if text := _text(cell):
            sheet.check_place(rows.stop - 1, column + repeats - 1)
            cells += [""] * (column - len(cells)) + [text] * repeats
            if (height := _count(cell, "rows-spanned")) > 1:
                sheet.merges.append(Merge(column, rows.start, rows.start + height - 1))
        column += repeats
    for row in rows if cells else ():
        sheet.add(row, cells.copy())


def _count(element: Element, name: str) -> int:
    return max(int(element.get(f"{_TABLE}number-{name}", 1)), 1)


def _text(cell: Element) -> str:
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
