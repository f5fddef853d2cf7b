"""Excel's files from before 2007."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import xlrd

from .sheet import Merge, Sheet
from .spelling import as_shown, spelled


class OldExcel:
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
