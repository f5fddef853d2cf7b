"""Choosing a table for the Tables page, and which of its columns to fit."""

import streamlit as st

from priorpad.core.editing.default_columns import default_inputs
from priorpad.core.editing.tables import Columns, Replacement, for_table
from priorpad.core.errors import InputError
from priorpad.core.scene.data import Data
from priorpad.core.tables.builtin import builtin_tables

from ...session.table_editor import TableEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, row, say
from ...widgets.output_chooser import chosen_output, output_chooser
from ...widgets.table_source import (
    FILE_HELP,
    FILE_TYPES,
    preview,
    read_source,
    say_consequences,
)

_SOURCES = ["This table", "Upload", "Paste", "Built in"]


def table_chooser(editor: TableEditor) -> None:
    source = st.segmented_control(
        "Table",
        _SOURCES,
        help="Where the rows come from.",
        default=_SOURCES[0],
        required=True,
        key=f"source:{editor.uploads}",
        label_visibility="collapsed",
    )
    data, key = _data(editor, source)
    if data is not None:
        preview(data.table)
        _columns(editor, data, f"fit:{key}:{fingerprint(list(data.table.columns))}")


def _data(editor: TableEditor, source: str) -> tuple[Data | None, str]:
    """The table, if there is one yet, and a key that sets its widgets apart from other tables'."""
    if source == "Upload":
        file = st.file_uploader(
            "Upload a table", type=FILE_TYPES, key=f"upload:{editor.uploads}", help=FILE_HELP
        )
        return (read_source(file.getvalue(), file.name, file.file_id), file.file_id) if file else (None, "")
    if source == "Paste":
        text = st.text_area(
            "Paste a table",
            help="With the columns' names in the first line.",
            key="pasted",
            placeholder="Copy cells with their column names, and paste them here.",
        )
        return read_source(text, "the pasted text", fingerprint(text)) if text.strip() else None, "pasted"
    if source == "This table":
        scene = editor.scene
        return (scene.data if len(editor.model.data) else None), fingerprint(scene.inputs, scene.output)
    tip = "adult and compas are downloaded to the server the first time."
    name = st.selectbox("A built-in table", builtin_tables(), index=None, key="builtin_table", help=tip)
    if name is None:
        return None, ""
    try:
        data = Data(builtin=name)
        return (data if data.table.size else None), name
    except InputError as error:
        say(f"Cannot read {name}: {error}", "refusal")
        return None, ""


def _columns(editor: TableEditor, data: Data, key: str) -> None:
    table = data.table
    scene = editor.scene
    names = list(data.table.columns)
    with row():
        output_chooser(table, scene, key)
    output, measured = chosen_output(table, scene, key)
    others = [name for name in names if name != output]
    own = [name for name in map(table.get, scene.names) if name]
    usual = own if len(own) == len(scene.names) else default_inputs(table, output, measured.size_column)
    st.multiselect(
        "Inputs",
        others,
        [name for name in usual if name != output],
        help="The columns to predict from.",
        key=f"{key}:{output}:inputs",
    )
    numeric = [name for name in others if table.columns[name].kind != "category"]
    coded = [table.find(axis.name) for axis in scene.inputs if axis.categories and table.get(axis.name)]
    st.multiselect(
        "Numbers that stand for categories",
        numeric,
        [name for name in coded if name in numeric],
        key=f"{key}:{output}:categories",
        placeholder="none",
        help="Such as a code for a region. Columns of text are categories already.",
    )

    def replacement() -> Replacement:
        """From the widgets as they are by then, which a click straight after a choice has not shown yet."""
        inputs, categories = (state.widget(f"{key}:{output}:{name}") for name in ("inputs", "categories"))
        kind, size_column = chosen_output(table, editor.scene, key)[1]
        return for_table(editor.scene, data, Columns(inputs, output, kind, categories, size_column))

    def use() -> None:
        if state.widget(f"{key}:output") != output:  # its inputs have yet to be shown
            return
        editor.open(lambda: replacement().scene(), key)
        if not editor.choosing:  # it was accepted
            editor.uploads += 1

    say_consequences(editor, replacement)
    refusal(editor, key)
    st.button(
        "Fit these columns",
        help="Start the fit. Undo brings the last one back.",
        type="primary",
        on_click=use,
    )
