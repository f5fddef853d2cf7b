"""The Data drawer: upload a table and choose its columns, or type rows."""

import streamlit as st

from priorpad.core.editing.axes import set_axes
from priorpad.core.editing.default_columns import default_inputs, default_output, default_type
from priorpad.core.editing.tables import Columns, Replacement, for_sketch
from priorpad.core.tables import Table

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
    if file is not None:
        data = read_source(file.getvalue(), file.name, file.file_id)
        if data is not None:
            preview(data.table)
            key = f"columns:{file.file_id}:{fingerprint(list(data.table.columns))}"
            _choose_columns(editor, data.table, key)
    if editor.scene.hides_data:
        say("The data are hidden. Feedback, below the plot, shows them again.", "aside")
    else:
        rows_grid(editor)
    scatter_panel(editor)


def _choose_columns(editor: SketchEditor, table: Table, key: str) -> None:
    scene = editor.scene
    first_output = default_output(table, scene)
    usual = default_inputs(table, first_output, default_type(table, first_output, scene).size_column)
    numeric = [name for name in usual if table.columns[name].kind != "category"]
    own = [name for name in map(table.get, scene.names) if name]
    inputs = st.multiselect(
        "Inputs (one or two)",
        list(table.columns),
        own if len(own) == len(scene.names) else numeric[:1],
        help="The columns that go on the axes.",
        max_selections=2,
        key=f"{key}:inputs",
    )
    output_chooser(table, scene, key)
    same = table.get(scene.output_name) == chosen_output(table, scene, key)[0]
    other_names = [*map(table.get, scene.names)] != inputs or not same
    if (
        scene.beliefs
        and not editor.source.is_unedited(scene)
        and other_names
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
        return for_sketch(
            scene, table, Columns(inputs, output, measured.type, size_column=measured.size_column)
        )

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
