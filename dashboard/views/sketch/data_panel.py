"""The Data drawer: upload a table and choose its columns, or type rows."""

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing.axes import set_axes
from priorpad.core.editing.default_columns import first_columns
from priorpad.core.editing.tables import Columns, Replacement, for_pad
from priorpad.core.scene.data import Data

from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, say
from ...widgets.output_chooser import chosen_output, output_chooser
from ...widgets.scatter_panel import scatter_panel
from ...widgets.table_source import (
    FILE_HELP,
    FILE_TYPES,
    preview,
    read_source,
    say_consequences,
)
from .rows_grid import rows_grid


def data_panel(editor: SketchEditor) -> None:
    file = st.file_uploader("Upload a table", type=FILE_TYPES, key="table_file", help=FILE_HELP)
    own = editor.scene.data
    if file is not None:
        data = read_source(file.getvalue(), file.name, file.file_id)
        if data is not None:
            preview(data.table)
            _choose_columns(editor, data, f"columns:{file.file_id}:{fingerprint(list(data.table.columns))}")
    elif own is not None and own.rows is None and len(own.table.columns) > 2 and not own.hidden:
        _choose_columns(editor, own, f"columns:{fingerprint(editor.scene.inputs, editor.scene.output)}")
    if editor.scene.hides_data:
        say("The data are hidden. Feedback, below the plot, shows them again.", "aside")
    elif editor.edits_rows:
        rows_grid(editor)
    scatter_panel(editor)


def _choose_columns(editor: SketchEditor, data: Data, key: str) -> None:
    scene = editor.scene
    table = data.table
    inputs = st.multiselect(
        "Inputs",
        list(table.columns),
        first_columns(table, scene).inputs,
        help="The columns to predict from. With more than two, or a group, the pad shows a slice.",
        key=f"{key}:inputs",
    )
    codes = [
        n
        for n, column in table.columns.items()
        if column.kind == "number" and 2 <= len(column.values) <= limits.GROUPS
    ]
    if len(inputs) > 1 and set(codes) & set(inputs):
        st.multiselect(
            "Numbers that stand for groups",
            codes,
            [
                table.get(axis.name)
                for axis in scene.inputs
                if axis.categories and table.get(axis.name) in codes
            ],
            help="Such as 0 and 1 for no and yes. Columns of text are groups already.",
            placeholder="none",
            key=f"{key}:groups",
        )
    output_chooser(table, scene, key)
    same = table.get(scene.output_name) == chosen_output(table, scene, key)[0]
    other_names = [*map(table.get, scene.names)] != inputs or not same
    if (
        scene.beliefs
        and not editor.source.is_unedited(scene)
        and other_names
        and scene.sketchable
        and len(inputs) == len(scene.names)
    ):
        tip = "The axes take the columns' names, and every belief stays."
        st.checkbox("These are the pad's axes, under other names", help=tip, key=f"{key}:renamed")

    def replacement() -> Replacement:
        """From the widgets as they are by then, which a click straight after a choice has not shown yet."""
        inputs = state.widget(f"{key}:inputs")
        scene = editor.scene
        output, measured = chosen_output(table, scene, key)
        if state.widget(f"{key}:renamed") and len(inputs) == len(scene.names) and output not in inputs:
            scene = set_axes(scene, [{"name": name} for name in inputs], {"name": output})
        groups = state.widget(f"{key}:groups") or ()
        return for_pad(scene, data, Columns(inputs, output, measured.type, groups, measured.size_column))

    def use() -> None:
        editor.open(lambda: replacement().scene(), key)
        if editor.notice is None:
            editor.tables_used += 1

    say_consequences(editor, replacement)
    refusal(editor, key)
    st.button(
        f"Use these {table.size:,} rows",
        help="Put these columns on the pad, in place of its data. Undo brings everything back.",
        type="primary",
        on_click=use,
    )
