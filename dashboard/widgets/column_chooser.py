"""Choosing a table's output, type, inputs, groups and replicates, and putting them on the pad."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import streamlit as st

from priorpad.core import limits
from priorpad.core.editing.default_columns import (
    Measured,
    all_inputs,
    first_columns,
    likely_ending,
    likely_type,
    size_candidates,
    with_likely_precision,
)
from priorpad.core.editing.opening import blank_scene, columns_for, stacked_for
from priorpad.core.editing.replicates import stacked
from priorpad.core.editing.rows import set_axes
from priorpad.core.editing.tables import Columns, Replacement, for_pad, for_table
from priorpad.core.errors import InputError
from priorpad.core.scene.data import Data

from ..session.controls import button, fingerprint, refused
from ..session.sketch_editor import SketchEditor
from ..session.status import in_words
from ..session.table_file import TableFile
from . import state
from .basics import say, show
from .table_source import preview

_TYPES = {
    "regression": "a number",
    "classification": "one of two classes",
    "proportion": "successes out of trials",
    "count": "a count",
}
_SIZE_FIELDS = {
    "proportion": ("Out of (trials)", "How many were tried in each row."),
    "count": ("Counted over (exposure)", "Such as years, area or population."),
}
_NO_COLUMN = ""


def column_chooser(
    editor: SketchEditor, data: Data, file: TableFile | None, key: str, when_used: Callable[[], None]
) -> None:
    """The widgets, the button that applies them, and a preview.

    Args:
        editor: Takes the rows.
        data: As it was read.
        file: Where it came from, if that was a file.
        key: Sets the widgets apart from those of other tables.
        when_used: Called once the rows are on the pad.
    """
    scene = editor.scene
    is_open = scene.data is not None and (data.csv or data) == (scene.data.csv or scene.data)
    # The columns of a scene that only the last table gave say nothing of the next.
    scene_counts = is_open or not editor.is_only_a_table
    try:
        data = _stacking(data if is_open else stacked_for(data, scene if scene_counts else None), key)
        table = data.table
    except InputError as error:
        say(in_words(error), "refusal")
        return
    is_blank = editor.source.is_unedited(scene) and scene.data is None and not scene.beliefs
    first = columns_for(data, scene) if scene_counts and not is_blank else None
    form = _Form(data, first or first_columns(table), f"{key}:{fingerprint(list(table.columns))}")
    form.draw()
    chosen = form.chosen()
    is_own_work = not (editor.source.is_unedited(scene) or editor.is_only_a_table)
    other_names = [*map(table.get, [*scene.names, scene.output_name])] != [*chosen.inputs, chosen.output]
    as_many = scene.sketchable and len(chosen.inputs) == len(scene.names)
    if scene.beliefs and is_own_work and other_names and as_many:
        tip = "The axes take the columns' names, and every belief stays."
        st.checkbox("These are the pad's axes, under other names", help=tip, key=f"{form.key}:renamed")

    def replacement() -> Replacement:
        scene = editor.scene
        chosen = form.chosen()
        if editor.is_only_a_table and not is_open:
            return for_table(blank_scene(), data, chosen)
        renames = state.widget(f"{form.key}:renamed") and len(chosen.inputs) == len(scene.names)
        if renames and chosen.output not in chosen.inputs:
            scene = set_axes(scene, [{"name": name} for name in chosen.inputs], {"name": chosen.output})
        return for_pad(scene, data, chosen, keeps_model=editor.keeps_model)

    def use() -> None:
        alone = not (is_open or is_own_work or editor.scene.beliefs) and form.chosen() == form.first
        editor.open(lambda: replacement().scene(), key)
        if editor.notice is None:
            editor.took_table(file, alone=alone)
            editor.pad_revealed += 1
            when_used()

    # What would be lost is said before it is. A choice that cannot be used is refused only when it is made.
    with suppress(InputError):
        for text in replacement().consequences if is_own_work else ():
            say(text, "warning")
    tip = "Put these columns on the pad, in place of its data. Undo brings everything back."
    use_them = button(f"Use these {table.size:,} rows", tip, use, kind="primary", key=f"{key}:use")
    show([*refused(editor, key), use_them])
    preview(table, hidden=scene.hides_data)


def _stacking(data: Data, key: str) -> Data:
    """With the columns stacked that the user leaves chosen."""
    stack = data.table.stack
    wide = stacked(data, ()).table
    numeric = [name for name, column in wide.columns.items() if column.kind == "number"]
    first = list(stack.columns) if stack else []
    if len(wide.columns) < 3 or len(numeric) < 2:
        return data
    chosen = st.multiselect(
        "Replicates to stack",
        list(dict.fromkeys([*numeric, *first])),
        first,
        placeholder="none",
        help="Columns that hold the same measurement. They become one, with a row for each cell.",
        key=f"{key}:stack:{fingerprint(numeric)}",
    )
    return data if chosen == first else stacked(data, chosen, stack.name if stack else None)


# Gives a widget's value from its key, its default and a function that draws it.
_Field: TypeAlias = Callable[[str, Any, Callable[[str], Any]], Any]


class _Form:
    """Widgets for a `Columns`. Each starts on what suits those before it, and is new when that changes."""

    def __init__(self, data: Data, first: Columns, key: str) -> None:
        self.table = data.table
        self.first = first
        self.key = f"{key}:{fingerprint(first)}"

    def chosen(self) -> Columns:
        """What they hold by now, which a click straight after a choice has not shown yet."""
        return self._walk(lambda key, first, draw: first if (held := state.widget(key)) is None else held)

    def draw(self) -> None:
        self._walk(lambda key, first, draw: draw(key))

    def _walk(self, field: _Field) -> Columns:
        table = self.table
        names = list(table.columns)
        one = partial(_one, field)

        def some(label: str, key: str, options: list[str], first: list[str], tip: str) -> Any:
            look: dict[str, Any] = {"default": first, "placeholder": "none"}
            return field(key, first, lambda key: st.multiselect(label, options, key=key, help=tip, **look))

        first = self.first
        key = self.key
        output = one("Output", f"{key}:output", names, first.output, "The column to predict.")
        own = Measured(first.output_type, first.size_column)
        likely = own if output == first.output else likely_type(table, output)
        key += f":{output}"
        tip = "This decides how the rows scatter around the curve."
        kind = one("The output is", f"{key}:type", list(_TYPES), likely.type, tip, _TYPES.__getitem__)
        sizes = [*([_NO_COLUMN] if kind == "count" else []), *size_candidates(table, output)]
        size = None
        if kind in ("proportion", "count") and sizes:
            label, tip = _SIZE_FIELDS[kind]
            usual = likely.size_column if likely.size_column in sizes else sizes[0]
            size = one(label, f"{key}:{kind}", sizes, usual or _NO_COLUMN, tip, _size_in_words) or None
        if output in first.inputs or size in first.inputs:
            first = first_columns(table, output, Measured(kind, size))
        tip = "Every column but the output, and those that only name a row."
        takes_all = len(names) > 3 and field(
            f"{self.key}:all", False, lambda key: st.checkbox("Predict from all columns", key=key, help=tip)
        )
        usual_inputs = all_inputs(table, output, size) if takes_all else list(first.inputs)
        key = f"{self.key}:{fingerprint(usual_inputs)}"
        tip = "The columns to predict from. With more than two, or a group, the pad shows a slice."
        inputs = some("Inputs", f"{key}:inputs", names, usual_inputs, tip)
        codes = [
            name
            for name, column in table.columns.items()
            if column.kind != "category" and 2 <= len(column.values) <= limits.CATEGORIES
        ]
        groups = []
        if set(codes) & set(inputs):
            tip = "Such as 0 and 1 for no and yes. Columns of text are groups already."
            coded = [name for name in first.categories if name in codes]
            groups = some("Numbers that stand for groups", f"{key}:groups", codes, coded, tip)
        return self._with_precision(Columns(inputs, output, kind, groups, size), field)

    def _with_precision(self, chosen: Columns, field: _Field) -> Columns:
        """With the columns that say how the rows arose, each offered only where the table has one to give."""
        table = self.table
        taken = (chosen.output, chosen.size_column, *chosen.inputs)
        spare = [name for name in table.columns if name not in taken]
        key = f"{self.key}:{fingerprint(chosen.output, chosen.output_type, spare)}"
        is_as_it_was = (chosen.output, chosen.output_type) == (self.first.output, self.first.output_type)
        usual = self.first if is_as_it_was else with_likely_precision(table, chosen)

        def column(label: str, options: list[str], first: str | None, tip: str) -> Any:
            if not options or chosen.output_type != "regression":
                return None
            start = first if first and first in options else _NO_COLUMN
            return _one(field, label, f"{key}:{label}", [_NO_COLUMN, *options], start, tip, _or_none) or None

        tip = "Each row's own, drawn as a bar. A precise row then counts for more."
        numeric = [name for name in spare if table.columns[name].kind == "number"]
        error = column("Standard errors", numeric, usual.error_column, tip)
        endings = {name: ending for name in spare if (ending := likely_ending(table, name))}
        endings |= {usual.ending[1]: usual.ending} if usual.ending and usual.ending[1] in spare else {}
        tip = "Says for each row whether the event came, or the output is only a lower bound."
        ending = column("Event or censored", list(endings), usual.ending and usual.ending[1], tip)
        repeating = [name for name in spare if 1 < len(table.columns[name].values) < table.size]
        subjects = self._subjects(repeating, f"{key}:subjects", field) if repeating else None
        return replace(chosen, error_column=error, ending=endings.get(ending), subjects=subjects)

    def _subjects(self, names: list[str], key: str, field: _Field) -> list[str] | None:
        """None leaves it to the rows."""
        stated = self.first.subjects
        start = [] if stated is None else [name for name in stated if name in names] or [_NO_COLUMN]
        look: dict[str, Any] = {"placeholder": "the rows decide", "max_selections": limits.SUBJECT_COLUMNS}
        tip = "Patients, plates or sites, whose rows are alike. Each gets a curve of its own."
        options = [_NO_COLUMN, *names]
        picked = field(
            key,
            start,
            lambda key: st.multiselect("Subjects", options, start, _or_none, key, help=tip, **look),
        )
        return [name for name in picked if name] if picked else None


def _one(
    field: _Field, label: str, key: str, options: list[str], first: str, tip: str, words: Any = str
) -> Any:
    index = options.index(first)
    return field(key, first, lambda key: st.selectbox(label, options, index, words, key, help=tip))


def _or_none(name: str) -> str:
    return name or "none"


def _size_in_words(name: str) -> str:
    return name or "nothing: all rows alike"
