"""The line above the pad: how the table was read and which slice is shown, each with a menu to change it."""

from functools import partial

import streamlit as st

from priorpad.core.checks.model_choice import has_alternative
from priorpad.core.editing.opening import rows_in_words

from ...session.controls import button, is_sliced, refused, slice_controls
from ...session.sketch_editor import SketchEditor
from ...widgets import state
from ...widgets.basics import menu, row, say, show, shows
from ...widgets.column_chooser import column_chooser
from ...widgets.table_source import read_file, read_text

_COLUMNS = "columns"


def strip(editor: SketchEditor) -> None:
    has_table = editor.refused_table is not None or (editor.opened_on_rows and shows("data"))
    has_slice = is_sliced(editor) and shows("views") and editor.refused_table is None
    if not (has_table or has_slice):
        return
    with row(key="strip", wrap=True):
        if has_table:
            with row(key="table-strip"):
                _table(editor)
        if has_slice:
            with row(key="slice-strip"):
                _slice(editor)


def _table(editor: SketchEditor) -> None:
    scene = editor.scene
    if editor.refused_table is None and (scene.data is None or scene.hides_data):
        say("The rows are hidden." if scene.hides_data else "No rows.", "aside")
        return
    tip = "Change the columns, the type of the output, the sheet, or how numbers and dates are read."
    opened = menu("Columns", "table_chart", tip, _COLUMNS)
    if editor.refused_table is None:
        file = editor.table_file
        sheet = f"sheet {file.sheet}" if file and file.sheet else None
        model = None if has_alternative(editor.model) else scene.model.noun
        say(" · ".join(filter(None, [_words(editor), sheet, model])), "aside")
    else:
        file, cause = editor.refused_table
        say(f"{file.name} was not opened: {cause}", "refusal")
        dismiss = partial(setattr, editor, "refused_table", None)
        show([button("Dismiss", "Forget this file.", dismiss, kind="tertiary", key="forget-table")])
    if not opened.open:
        return
    with opened, st.container(width=720, gap="xsmall", key="column-chooser"):
        data = scene.data
        key = f"{_COLUMNS}:{editor.openings}"
        if file is not None:
            key += file.key
            data, file = read_file(file, key, data)
        elif data is not None and data.csv is not None:
            data = read_text(data.csv, "the table", key, data)
        if data is not None:
            column_chooser(editor, data, file, key, partial(state.close, _COLUMNS))


def _words(editor: SketchEditor) -> str:
    """Made once for each scene, as counting a large table's rows is too slow for every rerun."""
    known: dict[int, str] = state.kept("rows_in_words", dict)
    if editor.revision not in known:
        known.clear()
        known[editor.revision] = rows_in_words(editor.scene)
    return known[editor.revision]


def _slice(editor: SketchEditor) -> None:
    cut = editor.cut
    parts = [f"Along {' and '.join(cut.along)}", cut.by and f"a curve for each {cut.by}"]
    parts.append(cut.held_in_words and f"held at {cut.held_in_words}")
    opened = menu(
        "Slice", "tune", "Choose the axes and groups, and where the other inputs are held.", "slice"
    )
    say(" · ".join(filter(None, parts)), "aside")
    if opened.open:
        with opened:
            show([*slice_controls(editor), *refused(editor, "slice")])
