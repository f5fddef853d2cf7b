"""The Data drawer: upload a table and choose its columns, or type rows."""

import pandas as pd
import streamlit as st

from priorpad.core.scene import edits
from priorpad.core.tables import Table

from .. import state
from ..sketching.workspace import Workspace
from .table_source import FILE_HELP, FILE_TYPES, OUTPUT_TYPES, has_two_values, preview, read_source
from .widgets import fingerprint, refusal, row, say


def data_panel(workspace: Workspace) -> None:
    file = st.file_uploader("Upload a table", type=FILE_TYPES, key="table_file", help=FILE_HELP)
    if file is not None and (data := read_source(file.getvalue(), file.name, file.file_id)):
        preview(data.table)
        _choose_columns(
            workspace, data.table, f"columns:{file.file_id}:{fingerprint(list(data.table.columns))}"
        )
    if workspace.scene.hides_data:
        say("The data are hidden. Feedback, below the plot, shows them again.", "aside")
    else:
        _rows(workspace)
    if not workspace.scene.classifies:
        st.number_input(
            "Noise (standard deviation)",
            placeholder="inferred from the data",
            format="%g",
            value=None,
            help="In the output's units, or on a log axis as a share. Leave it empty to infer it.",
            **state.bind(
                "noise",
                workspace.scene.output.noise,
                lambda noise: workspace.edit(
                    lambda scene: edits.update(scene, "output", noise=noise), "noise"
                ),
            ),
        )
        refusal(workspace, "noise")


def _choose_columns(workspace: Workspace, table: Table, key: str) -> None:
    def use() -> None:
        chosen = [state.widget(f"{key}:{name}") for name in ("inputs", "output", "type")]
        workspace.open(lambda: edits.use_table(workspace.scene, table, *chosen), key)

    columns = list(table.columns)
    numeric = [name for name in columns[:-1] if table.columns[name].kind != "category"]
    two_classes = has_two_values(table, columns[-1])
    with st.form(key, border=False):
        st.multiselect(
            "Inputs (one or two)",
            columns,
            numeric[:1],
            help="The columns that go on the axes.",
            max_selections=2,
            key=f"{key}:inputs",
        )
        st.selectbox("Output", columns, len(columns) - 1, help="The column to predict.", key=f"{key}:output")
        st.selectbox(
            "The output is",
            OUTPUT_TYPES,
            int(two_classes),
            OUTPUT_TYPES.__getitem__,
            help="A quantity, or one of two classes.",
            key=f"{key}:type",
        )
        say("The beliefs stay if the inputs keep their names. Undo brings everything back.", "aside")
        refusal(workspace, key)
        st.form_submit_button(
            f"Use these {table.size:,} rows",
            help="Put them on the pad, in place of its data.",
            type="primary",
            on_click=use,
        )


def _rows(workspace: Workspace) -> None:
    scene = workspace.scene
    names, classes = [*scene.names, scene.output_name], scene.output.classes
    frame = pd.DataFrame(workspace.model.data.as_rows(scene), columns=names)
    frame = frame.astype(dict.fromkeys(names, float) | ({names[-1]: "str"} if classes else {}))
    labels = {str(label): label for label in classes or ()}
    choices = {names[-1]: st.column_config.SelectboxColumn(options=list(labels))} if classes else None
    key = f"rows:{fingerprint(scene.data, names)}"
    with st.form(key, border=False):
        edited = st.data_editor(
            frame, num_rows="dynamic", height=220, column_config=choices, key=f"{key}:table"
        )
        refusal(workspace, "rows")
        with row():
            applied = st.form_submit_button("Apply rows", help="Fit the rows as they now stand.")
            cleared = st.form_submit_button("Remove all", help="Leave only the prior. Undo brings them back.")
    if applied or cleared:
        if classes:
            edited[names[-1]] = edited[names[-1]].map(labels, na_action="ignore")
        rows = [] if cleared else edited.dropna(how="all").to_dict("records")
        workspace.edit(lambda current: edits.change(current, data={"rows": rows} if rows else None), "rows")
        st.rerun()
