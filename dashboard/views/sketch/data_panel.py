"""The Data drawer: upload a table and choose its columns, or type rows."""

from typing import Any

import pandas as pd
import streamlit as st

from priorpad.core.editing import edits
from priorpad.core.editing.axes import set_axes
from priorpad.core.editing.rows import edit_rows, table_rows
from priorpad.core.editing.tables import Columns, Replacement, for_sketch
from priorpad.core.scene import Scene
from priorpad.core.tables import Table

from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, row, say
from ...widgets.table_source import (
    FILE_HELP,
    FILE_TYPES,
    OUTPUT_TYPES,
    has_two_values,
    preview,
    read_source,
    say_consequences,
    usual_inputs,
    usual_output,
)


def data_panel(editor: SketchEditor) -> None:
    file = st.file_uploader("Upload a table", type=FILE_TYPES, key="table_file", help=FILE_HELP)
    if file is not None and (data := read_source(file.getvalue(), file.name, file.file_id)):
        preview(data.table)
        _choose_columns(editor, data.table, f"columns:{file.file_id}:{fingerprint(list(data.table.columns))}")
    if editor.scene.hides_data:
        say("The data are hidden. Feedback, below the plot, shows them again.", "aside")
    else:
        _rows(editor)
    if not editor.scene.classifies:
        st.number_input(
            "Noise (standard deviation)",
            placeholder="inferred from the data",
            format="%g",
            value=None,
            help="In the output's units, or on a log axis as a share. Leave it empty to infer it.",
            **state.bind(
                "noise",
                editor.scene.output.noise,
                lambda noise: editor.edit(lambda scene: edits.update(scene, "output", noise=noise), "noise"),
            ),
        )
        refusal(editor, "noise")


def _choose_columns(editor: SketchEditor, table: Table, key: str) -> None:
    scene = editor.scene
    columns = list(table.columns)
    first_output = usual_output(table, scene)
    numeric = [name for name in usual_inputs(table, first_output) if table.columns[name].kind != "category"]
    own = [name for name in map(table.get, scene.names) if name]
    inputs = st.multiselect(
        "Inputs (one or two)",
        columns,
        own if len(own) == len(scene.names) else numeric[:1],
        help="The columns that go on the axes.",
        max_selections=2,
        key=f"{key}:inputs",
    )
    output = st.selectbox(
        "Output", columns, columns.index(first_output), help="The column to predict.", key=f"{key}:output"
    )
    same = table.get(scene.output_name) == output
    st.selectbox(
        "The output is",
        OUTPUT_TYPES,
        int(has_two_values(table, output) and (scene.classifies or not same)),
        OUTPUT_TYPES.__getitem__,
        help="A quantity, or one of two classes.",
        key=f"{key}:{output}:type",
    )
    other_names = [*map(table.get, scene.names)] != inputs or not same
    if scene.beliefs and not editor.source.gave(scene) and other_names and len(inputs) == len(scene.names):
        tip = "The axes take the columns' names, and every belief stays."
        st.checkbox("These are the pad's axes, under other names", help=tip, key=f"{key}:renamed")

    def replacement() -> Replacement:
        """From the widgets as they are by then, which a click straight after a choice has not shown yet."""
        inputs = state.widget(f"{key}:inputs")
        output = state.widget(f"{key}:output")
        kind = state.widget(f"{key}:{output}:type") or list(OUTPUT_TYPES)[has_two_values(table, output)]
        scene = editor.scene
        if state.widget(f"{key}:renamed") and len(inputs) == len(scene.names) and output not in inputs:
            scene = set_axes(scene, [{"name": name} for name in inputs], {"name": output})
        return for_sketch(scene, table, Columns(inputs, output, kind))

    def use() -> None:
        editor.open(lambda: replacement().scene(), key)
        editor.tables_used += editor.notice is None

    say_consequences(editor, replacement)
    refusal(editor, key)
    st.button(
        f"Use these {table.size:,} rows",
        help="Put these columns on the pad, in place of its data. Undo brings everything back.",
        type="primary",
        on_click=use,
    )


def _rows(editor: SketchEditor) -> None:
    scene = editor.scene
    names = [*scene.names, scene.output_name]
    classes = scene.output.classes
    frame = pd.DataFrame(table_rows(scene), columns=names)
    frame = frame.astype(dict.fromkeys(names, float) | ({names[-1]: "str"} if classes else {}))
    labels = {str(label): label for label in classes or ()}
    choices = {names[-1]: st.column_config.SelectboxColumn(options=list(labels))} if classes else None
    key = f"rows:{fingerprint(frame.to_csv())}"

    def applied(current: Scene) -> Scene:
        """Only the cells that were touched, so that all else in the table stays."""

        def read(cells: dict[str, Any]) -> dict[str, Any]:
            own = {name: cells[name] for name in names if name in cells}
            return own | ({names[-1]: labels.get(own[names[-1]])} if classes and names[-1] in own else {})

        touched = state.widget(f"{key}:table") or {}
        changed = {int(index): read(cells) for index, cells in touched.get("edited_rows", {}).items()}
        removed = dict.fromkeys(touched.get("deleted_rows", ()))
        added = [row for row in map(read, touched.get("added_rows", ())) if set(row.values()) - {None}]
        return edit_rows(current, changed | removed, added) if changed or removed or added else current

    with st.form(key, border=False):
        st.data_editor(frame, num_rows="dynamic", height=220, column_config=choices, key=f"{key}:table")
        refusal(editor, "rows")
        with row():
            st.form_submit_button(
                "Apply rows",
                help="Fit the rows as they now stand.",
                on_click=lambda: editor.edit(applied, "rows"),
            )
            st.form_submit_button(
                "Remove all",
                help="Leave only the prior. Undo brings them back.",
                on_click=lambda: editor.edit(lambda current: edits.change(current, data=None), "rows"),
            )
