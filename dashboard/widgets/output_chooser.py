"""Choosing a table's output column, what kind of thing it measures, and its trials or exposure."""

import streamlit as st

from priorpad.core.editing.default_columns import Measured, default_output, default_type, size_candidates
from priorpad.core.scene import Scene
from priorpad.core.tables import Table

from . import state

_TYPES = {
    "regression": "a number",
    "classification": "one of two classes",
    "proportion": "successes out of trials",
    "count": "a count",
}
_NO_EXPOSURE = ""


def output_chooser(table: Table, scene: Scene, key: str) -> None:
    """It proposes the likeliest of each. `chosen_output` reads it."""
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
    """From the widgets as they are by now. One that has yet to be shown counts as what it would propose."""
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
    """The proposed one first."""
    offered = [*([_NO_EXPOSURE] if kind == "count" else []), *size_candidates(table, output)]
    return sorted(offered, key=lambda name: name != proposed.size_column)
