"""The Data drawer: a table and its columns, typed rows, and the likelihood's settings."""

from contextlib import suppress
from typing import Any

import pandas as pd
import streamlit as st

from priorpad.core import limits
from priorpad.core.editing import edits
from priorpad.core.editing.default_columns import default_inputs, first_columns
from priorpad.core.editing.rows import edit_rows, set_axes, size_column_of, table_rows
from priorpad.core.editing.tables import Columns, Replacement, for_pad
from priorpad.core.errors import InputError
from priorpad.core.scene import Scene
from priorpad.core.scene.data import Data

from ...session.controls import Panel, button, fingerprint, refused, setting
from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import refusal, row, say, show
from ...widgets.table_source import chosen_output, new_table, output_chooser, preview


def data_panel(editor: SketchEditor) -> None:
    scene = editor.scene
    data, key = new_table()
    if not key and scene.data is not None and scene.data.rows is None and not scene.hides_data:
        data, key = scene.data, fingerprint(scene.inputs, scene.output)
    if data is not None:
        preview(data.table, hidden=scene.hides_data)
        _choose_columns(editor, data, f"columns:{key}:{fingerprint(list(data.table.columns))}")
    if scene.hides_data:
        say("The data are hidden. Feedback, below the plot, shows them again.", "aside")
    elif editor.edits_rows:
        _rows_grid(editor)
    show(_likelihood(editor))


def _choose_columns(editor: SketchEditor, data: Data, key: str) -> None:
    scene = editor.scene
    table = data.table
    output_chooser(table, scene, key)
    output, measured = chosen_output(table, scene, key)
    usual = first_columns(table, scene).inputs
    tip = "Every column but the output, and those that only name a row."
    takes_all = len(table.columns) > 3 and st.checkbox("Predict from all columns", key=f"{key}:all", help=tip)
    if takes_all:
        usual = default_inputs(table, output, measured.size_column)
    inputs_key = f"{key}:inputs:{fingerprint(usual)}"
    tip = "The columns to predict from. With more than two, or a group, the pad shows a slice."
    inputs = st.multiselect("Inputs", list(table.columns), usual, help=tip, key=inputs_key)
    numeric = {name: column for name, column in table.columns.items() if column.kind != "category"}
    codes = [name for name, column in numeric.items() if 2 <= len(column.values) <= limits.CATEGORIES]
    if set(codes) & set(inputs):
        coded = [
            table.get(axis.name) for axis in scene.inputs if axis.categories and table.get(axis.name) in codes
        ]
        tip = "Such as 0 and 1 for no and yes. Columns of text are groups already."
        st.multiselect(
            "Numbers that stand for groups", codes, coded, help=tip, placeholder="none", key=f"{key}:groups"
        )
    is_own_work = not editor.source.is_unedited(scene)
    other_names = [*map(table.get, [*scene.names, scene.output_name])] != [*inputs, output]
    if scene.beliefs and is_own_work and other_names and scene.sketchable and len(inputs) == len(scene.names):
        tip = "The axes take the columns' names, and every belief stays."
        st.checkbox("These are the pad's axes, under other names", help=tip, key=f"{key}:renamed")

    def replacement() -> Replacement:
        """From the widgets as they are by then, which a click straight after a choice has not shown yet."""
        inputs = state.widget(inputs_key)
        scene = editor.scene
        output, measured = chosen_output(table, scene, key)
        if state.widget(f"{key}:all") and not takes_all:
            inputs = default_inputs(table, output, measured.size_column)
        if state.widget(f"{key}:renamed") and len(inputs) == len(scene.names) and output not in inputs:
            scene = set_axes(scene, [{"name": name} for name in inputs], {"name": output})
        groups = state.widget(f"{key}:groups") or ()
        return for_pad(scene, data, Columns(inputs, output, measured.type, groups, measured.size_column))

    def use() -> None:
        editor.open(lambda: replacement().scene(), key)
        editor.pad_revealed += editor.notice is None

    # What would be lost is said before it is. A choice that cannot be used is refused only when it is made.
    with suppress(InputError):
        for text in replacement().consequences if is_own_work else ():
            say(text, "warning")
    tip = "Put these columns on the pad, in place of its data. Undo brings everything back."
    show([*refused(editor, key), button(f"Use these {table.size:,} rows", tip, use, kind="primary")])


def _rows_grid(editor: SketchEditor) -> None:
    scene = editor.scene
    names = list(dict.fromkeys(filter(None, [*scene.names, scene.output_name, size_column_of(scene)])))
    classes = scene.output.classes
    # As objects first, or a gap among the labels 0 and 1 would turn them into 0.0 and 1.0.
    frame = pd.DataFrame(table_rows(scene), columns=names, dtype=object)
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


def _likelihood(editor: SketchEditor) -> Panel:
    scene = editor.scene
    if scene.link == "identity":
        tip = "The scatter may grow or shrink along the inputs. It is inferred, in place of any level below."
        yield setting(editor, "output.noise_varies", "toggle", "Noise that varies", tip, also={"noise": None})
        tip = "A few rows may lie far off without pulling the curve along."
        yield setting(editor, "output.heavy_tails", "toggle", "Heavy tails", tip)
        tip = "In the output's units, or on a log axis as a share. Leave it empty to infer it."
        more: dict[str, Any] = {
            "empty": "inferred from the data",
            "disabled": bool(scene.output.noise_varies),
        }
        yield setting(editor, "output.noise", "number", "Noise (standard deviation)", tip, **more)
    elif not scene.classifies:
        tip = "The rows may scatter more than chance alone would make them."
        yield setting(editor, "output.overdispersed", "toggle", "Overdispersed", tip)
    yield from refused(editor, "output")
