"""Reading a user's CSV file into named columns of cells."""

import codecs
import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import limits
from .errors import InputError, quote, suggest

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "."}
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass(frozen=True)
class Table:
    """Cells are numbers, text or None. `places` says where each row stands, for messages."""

    columns: tuple[str, ...]
    rows: tuple[dict[str, Any], ...]
    places: tuple[str, ...]

    def find(self, name: str) -> str:
        """The column that `name` means, in any letter case."""
        matches = [column for column in self.columns if column.casefold() == name.casefold()]
        if name in matches or len(matches) == 1:
            return name if name in matches else matches[0]
        raise InputError(f"there is no column {quote(name)}. {suggest(name, self.columns)}")


def read_bytes(path: Path) -> bytes:
    """A user's file, or as much of it as shows that it is past the limit."""
    try:
        if not path.is_file():
            raise InputError(f"there is no file {quote(str(path), 300)}.")
        with path.open("rb") as file:
            return file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {quote(str(path), 300)}: {error.strerror}.") from None


def decode(content: bytes) -> str:
    """Text from UTF-8, UTF-16 with its mark, or Windows-1252."""
    if len(content) > limits.FILE_BYTES:
        raise InputError(f"the file is larger than the limit of {limits.FILE_BYTES / 1e6:g} MB.")
    marked = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if marked else ["utf-8-sig", "cp1252"]:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError("the file is not plain text. Save it as UTF-8, and a spreadsheet as CSV.")


def read_table(content: bytes) -> Table:
    """Read a header line and rows, separated by commas, semicolons or tabs."""
    delimiter, records = _split(decode(content))
    if len(records) < 2:
        raise InputError("the file has no rows: it needs a line of column names, then the data.")
    (header_line, header), *body = records
    columns = _named_columns(header, header_line)
    for line, cells in body:
        if len(cells) < max(columns) + 1 or any(cells[len(header) :]):
            raise InputError(
                f"line {line} has {len(cells)} cells, but line {header_line} names {len(header)}."
            )
    values = {
        name: _column([cells[index] for _, cells in body], delimiter) for index, name in columns.items()
    }
    rows = tuple(dict(zip(values, row, strict=True)) for row in zip(*values.values(), strict=True))
    return Table(tuple(values), rows, tuple(f"line {line}" for line, _ in body))


def _split(text: str) -> tuple[str, list[tuple[int, list[str]]]]:
    """The delimiter, and the lines that are not blank with their numbers."""
    header = re.sub(r'"[^"]*"', "", text.lstrip()[:100_000]).splitlines()[:1] or [""]
    delimiter = next((mark for mark in "\t;" if mark in header[0]), ",")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    records = []
    try:
        for cells in reader:
            if len(cells) > limits.COLUMNS:
                raise InputError(
                    f"line {reader.line_num} has more than the limit of {limits.COLUMNS} columns."
                )
            if any(stripped := [cell.strip() for cell in cells]):
                records.append((reader.line_num, stripped))
            if len(records) > limits.ROWS + 1:
                raise InputError(f"the file has more than the limit of {limits.ROWS:,} rows.")
    except csv.Error as error:
        raise InputError(f"line {reader.line_num} is not valid CSV: {error}.") from None
    return delimiter, records


def _named_columns(header: list[str], line: int) -> dict[int, str]:
    columns = {index: name for index, name in enumerate(header) if name}
    if len(columns) < 2:
        raise InputError(f"line {line} should name two or more columns, but holds {quote(''.join(header))}.")
    if all(_NUMBER.fullmatch(name) for name in columns.values()):
        raise InputError(f"line {line} holds numbers, but should name the columns.")
    name, count = Counter(columns.values()).most_common(1)[0]
    if count > 1:
        raise InputError(f"line {line} names the column {quote(name)} twice.")
    return columns


def _column(cells: list[str], delimiter: str) -> list[Any]:
    """Numbers where the cells spell them. What stays text is refused later, if a number is needed."""
    commas = [text for text in cells if _DECIMAL_COMMA.fullmatch(text)]
    points = [text for text in cells if "." in text and _NUMBER.fullmatch(text)]
    decimal_comma = not points and any(not _GROUPED.fullmatch(text) for text in commas)
    # Files with semicolons come from places where 1.234 may mean a thousand and more.
    doubtful_points = delimiter == ";" and all(_GROUPED.fullmatch(text) for text in points)

    def value(text: str) -> Any:
        if text.casefold() in _MISSING:
            return None
        spelled = (text.replace(",", ".") if decimal_comma else text).replace("−", "-")
        if not _NUMBER.fullmatch(spelled) or (doubtful_points and "." in text):
            return text
        number = float(spelled)
        return int(number) if number.is_integer() and abs(number) < 2**53 else number

    return [value(text) for text in cells]
