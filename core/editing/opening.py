"""A table that comes with no columns named: the scene that it opens, and that scene's rows in one line."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from ..errors import InputError, listed
from ..loading import load
from ..loading.files import is_figure, is_table
from ..scene.data import Data
from ..scene.dataset import load_dataset
from ..scene.passing_on import used_columns
from ..scene.schema import NetworkInput, Output, Scene
from ..subjects.words import column_in_words, counted
from ..tables import read_bytes, read_table, sheets_of, table_text
from ..wording import unused
from .default_columns import first_columns, outcome_pair, own_columns
from .replicates import stacked
from .tables import Columns, for_table


def first_sheet(content: bytes) -> str | None:
    """Of a workbook with several sheets, the first that has a table with numbers in it."""
    sheets = sheets_of(content)
    if len(sheets) < 2:
        return None
    for sheet in sheets:
        try:
            table = read_table(table_text(content, sheet), None, None, ())
        except InputError:
            continue
        if any(column.kind == "number" for column in table.columns.values()):
            return sheet
    return sheets[0]


def blank_scene() -> Scene:
    """With no ranges, which columns that happen to be called as its axes would get."""
    blank = cast(Scene, load("blank"))
    bare = {"inputs": (NetworkInput(name=blank.names[0]),), "output": Output(name=blank.output_name)}
    return blank.model_copy(update=bare | {"title": None, "note": None})


def first_scene(data: Data, model_of: Scene | None = None) -> Scene:
    """A new scene of a table's likeliest columns, with its replicates stacked.

    Args:
        data: The table.
        model_of: A scene whose model it is to have, in place of the default.
    """
    data = stacked_for(data, None)
    blank = blank_scene()
    if model_of is not None:
        blank = blank.model_copy(update={"model": model_of.model.without_rows()})
    return for_table(blank, data, first_columns(data.table), keeps_model=model_of is not None).scene()


def scene_of_table(path: Path) -> Scene | None:
    """The `first_scene` of a file, or None if it is no table."""
    try:
        content = read_bytes(path)
    except InputError:  # it may name a built-in scene, and `load` says what is wrong otherwise
        return None
    is_named_so = path.suffix.lower() in (".csv", ".tsv") and not content.lstrip().startswith(b"{")
    if is_figure(content) or not (is_named_so or is_table(content)):
        return None
    return first_scene(Data(csv=table_text(content, None)))


def stacked_for(data: Data, scene: Scene | None) -> Data:
    """With its replicates stacked: as the output of a scene whose inputs it has, if it lacks only that.

    Successes and failures are no replicates. They get a column of their trials.
    """
    table = data.table
    if data.total is None and (pair := outcome_pair(table)):
        data = Data(**data.model_dump() | {"total": {unused("trials", table.columns): pair}})
    if data.total is not None:
        return data
    if scene is None or not all(map(table.get, scene.names)):
        return stacked(data)
    return data if table.get(scene.output_name) else stacked(data, name=scene.output_name)


def columns_for(data: Data, scene: Scene) -> Columns | None:
    """The scene's own columns, or None unless the data have them all.

    A group that its last table lacked joins them, unless a prior was stated without it.
    """
    own = own_columns(data.table, scene)
    if own is None or scene.data is None or scene.hides_data or scene.elicits or scene.parameters:
        return own
    likely = first_columns(data.table, own.output)
    groups = [
        name
        for name in likely.inputs
        if (name in likely.categories or data.table.columns[name].kind == "category")
        and scene.data.table.get(name) is None
    ]
    return replace(own, inputs=[*own.inputs, *groups], categories=[*own.categories, *groups])


def rows_in_words(scene: Scene) -> str:
    """As in "30 rows: response against dose by drug · log axis · not used: sd"."""
    data = load_dataset(scene)
    table = data.table
    output = scene.output
    count = len(data) + len(data.held_out)
    groups = [axis.name for axis in scene.inputs if axis.categories]
    plotted = [
        f"{count:,} row{'s' * (count != 1)}: {scene.output_name}",
        output.trials and f"out of {output.trials}",
        output.exposure and f"over {output.exposure}",
        scene.numeric_names and f"against {listed(scene.numeric_names, 3)}",
        groups and f"by {listed(groups, 3)}",
    ]
    logged = [axis.name for axis in scene.inputs if axis.scale == "log"]
    stack = table.stack
    used = {*used_columns(scene, table), stack and stack.series} if table.size else set()
    summed = (scene.data.total if scene.data else None) or {}
    totals = {name: parts for name, parts in summed.items() if name in used}
    used.update(table.find(part) for parts in totals.values() for part in parts)
    spare = [name for name in table.columns if name not in used]
    remarks = [
        " ".join(str(part) for part in plotted if part),
        {"count": "counts", "classification": "two classes"}.get(output.type),
        logged and ("log axis" if len(scene.numeric_names) == 1 else f"log axis for {listed(logged, 3)}"),
        output.error_column and f"standard errors in {output.error_column}",
        data.side is not None
        and f"{np.count_nonzero(data.side):,} censored"
        + (f" (column {output.ending_column})" if output.ending_column else ""),
        *(
            counted(len(labels), column_in_words(each))
            for each, labels in zip(scene.subjects or (), data.subject_labels, strict=False)
        ),
        stack and f"{listed(stack.columns, 4)} stacked",
        *(f"{name} = {' + '.join(parts)}" for name, parts in totals.items()),
        data.dropped and f"{data.dropped:,} with a gap left out",
        spare and f"not used: {listed(spare, 3)}",
    ]
    return " · ".join(str(remark) for remark in remarks if remark)
