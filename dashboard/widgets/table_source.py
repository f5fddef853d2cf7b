"""Getting a table from the visitor, with a preview of how it was read, and choosing its output column."""

from math import isfinite
from typing import Any

import pandas as pd
import streamlit as st

from priorpad.core import limits
from priorpad.core.editing.default_columns import Measured, default_output, default_type, size_candidates
from priorpad.core.errors import InputError, quote
from priorpad.core.scene import Scene
from priorpad.core.scene.data import Data
from priorpad.core.tables import Table, sheets_of, table_text
from priorpad.core.tables.builtin import builtin_tables

from ..session.controls import fingerprint
from ..session.status import sentence
from . import state
from .basics import row, say

FILE_TYPES = ["csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods"]
_PREVIEW_ROWS = 6
_TYPES = {
    "regression": "a number",
    "classification": "one of two classes",
    "proportion": "successes out of trials",
    "count": "a count",
}
_NO_EXPOSURE = ""


def new_table() -> tuple[Data | None, str]:
    """An uploaded, pasted or built-in table, if one is given, and a key that sets its widgets apart."""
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
        file = st.file_uploader("Upload a table", type=FILE_TYPES, key="table_file", help=tip)
        return (read_source(file.getvalue(), file.name, file.file_id), file.file_id) if file else (None, "")
    if source == "Paste":
        text = st.text_area(
            "Paste a table", help="Cells, with the columns' names in the first line.", key="pasted"
        )
        if not text.strip():
            return None, ""
        return read_source(text, "the pasted text", fingerprint(text)), "pasted"
    tip = "adult and compas are downloaded to the server the first time."
    name = st.selectbox("A built-in table", builtin_tables(), None, key="builtin_table", help=tip)
    if name is None:
        return None, ""
    try:
        data = Data(builtin=name)
        return (data if data.table.size else None), name
    except InputError as error:
        say(f"Cannot read {name}: {error}", "refusal")
        return None, name


def read_source(content: bytes | str, name: str, key: str) -> Data | None:
    """Read a file or pasted text, with controls for what it leaves open. `key` is new for each content.

    Gives None, after a message that calls it `name`, if it cannot be read.
    """
    try:
        sheets = sheets_of(content) if isinstance(content, bytes) else []
        with row(wrap=True):
            sheet = (
                st.selectbox("Sheet", sheets, help="Which sheet of the workbook to read.", key=f"{key}:sheet")
                if len(sheets) > 1
                else None
            )
            open_choice: dict[str, Any] = {"index": None, "placeholder": "as it looks", "filter_mode": None}
            marks = {".": "point, as in 1,234.5", ",": "comma, as in 1.234,5"}
            decimal = st.selectbox(
                "Decimal mark",
                marks,
                help="Whether a half is written 0.5 or 0,5.",
                format_func=marks.__getitem__,
                key=f"{key}:decimal",
                **open_choice,
            )
            dates: Any = st.selectbox(
                "Dates",
                ["day first", "month first"],
                help="Whether the day or the month comes first.",
                key=f"{key}:dates",
                **open_choice,
            )
        # Reading a large workbook takes seconds, so it is not done again at every rerun.
        last: dict[tuple[str, str | None], str] = state.kept("last_table_text", dict)
        if (key, sheet) not in last:
            last.clear()
            last[key, sheet] = content if isinstance(content, str) else table_text(content, sheet)
        data = Data.model_validate({"csv": last[key, sheet], "decimal": decimal, "dates": dates})
        return _with_kept_labels(data, key) if data.table.size else None
    except InputError as error:
        say(f"Cannot read {name}: {error}", "refusal")
        return None


def _with_kept_labels(data: Data, key: str) -> Data:
    labelled = {name: column for name, column in data.table.columns.items() if column.kind == "category"}
    offered = [(name, word) for name, column in labelled.items() for word in column.gap_words]
    if not offered:
        return data
    chosen = st.multiselect(
        "Labels that look missing",
        offered,
        format_func=lambda pair: f"{pair[1]} in {pair[0]}",
        placeholder="count them all as missing",
        help="Choose those that are real labels, such as NA for North America.",
        key=f"{key}:keep",
    )
    keep = {name: [word for column, word in chosen if column == name] for name, _ in chosen}
    return Data(**data.model_dump() | {"keep": keep}) if keep else data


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


def output_chooser(table: Table, scene: Scene, key: str) -> None:
    """Widgets for the output's column, type and trials or exposure. `chosen_output` reads them."""
    columns = list(table.columns)
    first = columns.index(default_output(table, scene))
    output = st.selectbox("Output", columns, first, help="The column to predict.", key=f"{key}:output")
    proposed = default_type(table, output, scene)
    kind = st.selectbox(
        "The output is",
        _TYPES,
        list(_TYPES).index(proposed.type),
        _TYPES.__getitem__,
        help="This decides how the rows scatter around the curve.",
        key=f"{key}:{output}:type",
    )
    if kind not in ("proportion", "count"):
        return
    offered = _sizes(table, output, kind, proposed)
    st.selectbox(
        "Out of (trials)" if kind == "proportion" else "Counted over (exposure)",
        offered,
        format_func=lambda name: name or "nothing: all rows alike",
        help="How many were tried in each row."
        if kind == "proportion"
        else "Such as years, area or population.",
        key=f"{key}:{output}:{kind}:size",
    )


def chosen_output(table: Table, scene: Scene, key: str) -> tuple[str, Measured]:
    """What the widgets of `output_chooser` hold now. One not yet shown counts as its default."""
    output = state.widget(f"{key}:output") or default_output(table, scene)
    proposed = default_type(table, output, scene)
    kind = state.widget(f"{key}:{output}:type") or proposed.type
    if kind not in ("proportion", "count"):
        return output, Measured(kind)
    size_column = state.widget(f"{key}:{output}:{kind}:size")
    if size_column is None:
        size_column = next(iter(_sizes(table, output, kind, proposed)), None)
    return output, Measured(kind, size_column or None)


def _sizes(table: Table, output: str, kind: str, proposed: Measured) -> list[str]:
    """The columns that could be the trials or the exposure, the proposed one first."""
    offered = [*([_NO_EXPOSURE] if kind == "count" else []), *size_candidates(table, output)]
    return sorted(offered, key=lambda name: name != proposed.size_column)
