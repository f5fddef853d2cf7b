"""The Data drawer: a new table, typed rows, and the likelihood's settings."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from priorpad.core.editing import edits
from priorpad.core.editing.rows import edit_rows, size_column_of, table_rows
from priorpad.core.scene import Scene
from priorpad.core.tables.numbers import read_number

from ...session.controls import Control, Panel, fingerprint, refused, setting
from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import refusal, row, say, show
from ...widgets.column_chooser import column_chooser
from ...widgets.table_source import new_table

_STATES = {"the rows decide": None, "yes": True, "no": False}


def data_panel(editor: SketchEditor) -> None:
    data, file, key = new_table()
    scene = editor.scene
    # An example has no line above the pad to choose its columns from.
    has_line = editor.opened_on_rows or scene.hides_data
    if not (key or has_line) and scene.data is not None and scene.data.rows is None:
        data = scene.data
    if data is not None:
        column_chooser(editor, data, file, f"new:{key}", lambda: None)
    if scene.hides_data:
        say("The data are hidden. Feedback, below the plot, shows them again.", "aside")
    elif editor.edits_rows:
        _rows_grid(editor)
    show(_likelihood(editor))


def _rows_grid(editor: SketchEditor) -> None:
    scene = editor.scene
    numeric = [*scene.names, scene.output_name, size_column_of(scene), scene.output.error_column]
    texts = [scene.output.ending_column, *(name for each in scene.subjects or () for name in each.columns)]
    table = editor.model.data.table
    texts = [table.find(name) for name in texts if name and table.size]
    names = list(dict.fromkeys(filter(None, [*numeric, *texts])))
    output = scene.output_name
    texts += [output] if table.size and table.column(output).sides is not None else []
    classes = scene.output.classes
    # As objects first, or a gap among the labels 0 and 1 would turn them into 0.0 and 1.0.
    frame = pd.DataFrame(table_rows(scene), columns=names, dtype=object)
    frame = frame.astype(
        dict.fromkeys(names, float) | dict.fromkeys([*texts, *[output] * bool(classes)], "str")
    )
    labels = {str(label): label for label in classes or ()}
    choices = {output: st.column_config.SelectboxColumn(options=list(labels))} if classes else None
    key = f"rows:{fingerprint(frame.to_csv())}"

    def applied(current: Scene) -> Scene:
        """Only the cells that were touched, so that all else in the table stays."""

        def read(cells: dict[str, Any]) -> dict[str, Any]:
            own = {name: cells[name] for name in names if name in cells}
            own |= {name: _as_typed(own[name]) for name in texts if name in own}
            return own | ({output: labels.get(own[output])} if classes and output in own else {})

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


def _as_typed(text: str | None) -> Any:
    """A number where it is one, and otherwise a label or a bound."""
    return text if text is None or (number := read_number(text)) is None else number


def _switch(editor: SketchEditor, key: str, label: str, tip: str, **more: Any) -> Control:
    return setting(editor, f"output.{key}", "segments", label, tip, options=_STATES, **more)


def _likelihood(editor: SketchEditor) -> Panel:
    scene = editor.scene
    if scene.link == "identity":
        tip = "The scatter may grow or shrink along the inputs. It is inferred, in place of any level below."
        varies = _switch(editor, "noise_varies", "Noise that varies", tip)
        clears = _switch(editor, "noise_varies", "Noise that varies", tip, also={"noise": None})
        yield replace(varies, act=lambda on: (clears if on else varies).act(on))
        tip = "A few rows may lie far off without pulling the curve along."
        yield _switch(editor, "heavy_tails", "Heavy tails", tip)
        tip = "In the output's units, or on a log axis as a share. Leave it empty to infer it."
        more: dict[str, Any] = {
            "value": scene.output.noise_level,
            "empty": f"each row's own, in {column}"
            if (column := scene.output.error_column)
            else "inferred from the data",
            "disabled": bool(scene.output.noise_varies),
        }
        yield setting(editor, "output.noise", "number", "Noise (standard deviation)", tip, **more)
    elif not scene.classifies:
        tip = "The rows may scatter more than chance alone would make them."
        yield _switch(editor, "overdispersed", "Overdispersed", tip)
    yield from refused(editor, "output")
