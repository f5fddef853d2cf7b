"""The Data drawer's grid, where rows are typed, changed and deleted."""

from typing import Any

import pandas as pd
import streamlit as st

from priorpad.core.editing import edits
from priorpad.core.editing.rows import edit_rows, size_column_of, table_rows
from priorpad.core.scene import Scene

from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import fingerprint, refusal, row


def rows_grid(editor: SketchEditor) -> None:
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
