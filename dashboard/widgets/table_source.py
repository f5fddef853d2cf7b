"""Getting a table from the visitor, with the choices that its file leaves open, and a preview of it."""

from math import isfinite
from typing import Any

import pandas as pd
import streamlit as st

from priorpad.core import limits
from priorpad.core.errors import InputError, quote
from priorpad.core.scene.data import Data
from priorpad.core.tables import Table, sheets_of
from priorpad.core.tables.builtin import builtin_tables

from ..session.controls import fingerprint
from ..session.status import sentence
from ..session.table_file import TableFile
from . import state
from .basics import row, say

FILE_TYPES = ["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods"]
_PREVIEW_ROWS = 6
_MARKS = {".": "point, as in 1,234.5", ",": "comma, as in 1.234,5"}
_DATE_ORDERS = ["day first", "month first"]


def new_table() -> tuple[Data | None, TableFile | None, str]:
    """An uploaded, pasted or built-in table.

    Returns:
        Its data if it can be read, its file if it has one, and a key that sets its widgets apart. The key is
        empty where no table is given.
    """
    sources = ["Upload", "Paste", "Built in"]
    tip = "Where new rows come from."
    source = st.segmented_control(
        "Table",
        sources,
        default=sources[0],
        required=True,
        help=tip,
        key="source",
        label_visibility="collapsed",
    )
    if source == "Upload":
        tip = f"CSV, TSV or Excel, with a line of column names and up to {limits.ROWS:,} rows."
        upload = st.file_uploader("Upload a table", type=FILE_TYPES, key="table_file", help=tip)
        if upload is None:
            return None, None, ""
        files: dict[str, TableFile] = state.kept("uploaded", dict)
        if upload.file_id not in files:
            files.clear()
            files[upload.file_id] = TableFile(upload.getvalue(), upload.name)
        return *read_file(files[upload.file_id], upload.file_id), upload.file_id
    if source == "Paste":
        text = st.text_area(
            "Paste a table", help="Cells, with the columns' names in the first line.", key="pasted"
        )
        if not text.strip():
            return None, None, ""
        return read_text(text, "the pasted text", fingerprint(text)), None, "pasted"
    tip = "adult and compas are downloaded to the server the first time."
    name = st.selectbox("A built-in table", builtin_tables(), None, key="builtin_table", help=tip)
    if name is None:
        return None, None, ""
    try:
        data = Data(builtin=name)
        return (data if data.table.size else None), None, name
    except InputError as error:
        say(f"Cannot read {name}: {error}", "refusal")
        return None, None, name


def read_file(file: TableFile, key: str, last: Data | None = None) -> tuple[Data | None, TableFile]:
    """As `read_text`, with a choice of the sheet. It also gives the file as open at that sheet."""
    try:
        sheets = sheets_of(file.content)
        if len(sheets) > 1:
            tip = "Which sheet of the workbook to read."
            first = sheets.index(file.sheet or sheets[0])
            file = file.at(st.selectbox("Sheet", sheets, first, help=tip, key=f"{key}:sheet"))
        # Reading a large workbook takes seconds, so it is not done again at every rerun.
        text = file.text
    except InputError as error:
        say(f"Cannot read {file.name}: {error}", "refusal")
        return None, file
    same = last is not None and last.csv == text
    return read_text(text, file.name, f"{key}:{file.sheet}", last if same else None), file


def read_text(text: str, name: str, key: str, last: Data | None = None) -> Data | None:
    """Read a table, with controls for what it leaves open.

    Args:
        text: Its cells.
        name: What a message calls it.
        key: New for each text.
        last: As it was read before. The controls start from that.

    Returns:
        None, after a message, if it cannot be read.
    """
    last = last or Data(csv=text)

    def choice(label: str, options: list[Any], first: Any, tip: str, **more: Any) -> Any:
        index = options.index(first) if first else None
        more |= {"placeholder": "as it looks", "filter_mode": None, "key": f"{key}:{label}"}
        return st.selectbox(label, options, index, help=tip, **more)

    with row(wrap=True):
        tip = "Whether a half is written 0.5 or 0,5."
        decimal = choice("Decimal mark", list(_MARKS), last.decimal, tip, format_func=_MARKS.__getitem__)
        dates = choice("Dates", _DATE_ORDERS, last.dates, "Whether the day or the month comes first.")
    try:
        data = _changed(last, decimal=decimal, dates=dates)
        return _with_limits(_with_kept_labels(data, key), key) if data.table.size else None
    except InputError as error:
        say(f"Cannot read {name}: {error}", "refusal")
        return None


def _changed(data: Data, **options: Any) -> Data:
    """The same object where nothing changes, so that its table is not made again."""
    same = all(getattr(data, name) == value for name, value in options.items())
    return data if same else Data(**data.model_dump() | options)


def _with_kept_labels(data: Data, key: str) -> Data:
    table = data.table
    kept = [(table.find(name), word) for name, words in (data.keep or {}).items() for word in words]
    labelled = {name: column for name, column in table.columns.items() if column.kind == "category"}
    offered = kept + [(name, word) for name, column in labelled.items() for word in column.gap_words]
    if not offered:
        return data
    chosen = st.multiselect(
        "Labels that look missing",
        offered,
        kept,
        format_func=lambda pair: f"{pair[1]} in {pair[0]}",
        placeholder="count them all as missing",
        help="Choose those that are real labels, such as NA for North America.",
        key=f"{key}:keep",
    )
    keep = {name: [word for column, word in chosen if column == name] for name, _ in [*kept, *chosen]}
    return data if chosen == kept else _changed(data, keep=keep)


def _with_limits(data: Data, key: str) -> Data:
    """A field for each column that has words such as BLQ."""
    table = _changed(data, limit=None).table
    limit: dict[str, Any] = {}
    for name, column in table.columns.items():
        if not column.undetected.any():
            continue
        word = column.values[column.undetected][0]
        stated = next((each for own, each in (data.limit or {}).items() if table.get(own) == name), None)
        say(f"What is {quote(word)} in {quote(name)} below?", "aside")
        with row(wrap=True, vertical_alignment="bottom"):
            tip = "Of detection or quantification, in the column's units."
            first = stated if isinstance(stated, float) else None
            typed = st.number_input(
                "Limit", value=first, format="%g", help=tip, key=f"{key}:limit:{name}", width=200
            )
            tip = "Such rows are then left out. If they are low values, that biases the fit."
            is_gap = st.checkbox(
                "It was not measured", stated == "missing", help=tip, key=f"{key}:gap:{name}"
            )
        limit |= {name: "missing"} if is_gap else {} if typed is None else {name: typed}
    return _changed(data, limit=limit or None)


def preview(table: Table, *, hidden: bool) -> None:
    """A row for each column: what it was taken for and, unless `hidden`, its first values as understood."""
    rows = []
    for name, column in table.columns.items():
        first = table.cells(name, slice(_PREVIEW_ROWS))
        if column.kind == "date":
            first = [
                f"{year:.3f}" if isfinite(year) else None
                for year in column.spread(column.numbers)[:_PREVIEW_ROWS]
            ]
        kinds = {
            "number": "numbers",
            "date": "dates, in years",
            "category": f"{len(column.values):,} categories",
        }
        values = " · ".join("(missing)" if cell is None else str(cell) for cell in first)
        rows.append([name, kinds[column.kind], int((column.codes < 0).sum()), values])
    say(f"{table.size:,} rows and {len(rows)} columns. {' '.join(table.notes)}", "aside")
    frame = pd.DataFrame(rows, columns=["Column", "Read as", "Missing", "First values"])
    frame = frame.drop(columns=["First values"] if hidden else [])
    st.dataframe(frame, hide_index=True, height=min(320, 38 + 35 * len(rows)))
    doubts = [(name, c.doubt) for name, c in table.columns.items() if c.doubt and c.kind != "category"]
    for name, doubt in doubts[:4]:
        place = table.place(name, doubt.code)
        say(sentence(f"{place}: {doubt.reason}"), "warning")
    for text in [f"The column {quote(name)} {c.note}" for name, c in table.columns.items() if c.note][:4]:
        say(text, "aside")
