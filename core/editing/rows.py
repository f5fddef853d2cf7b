"""Changes to a scene's rows. Columns that it does not use, and rows with gaps, stay as they are."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..scene.dataset import load_dataset
from ..scene.schema import Scene
from ..tables import Table
from .edits import change

Row: TypeAlias = dict[str, Any]


def table_rows(scene: Scene, named_as: Scene | None = None) -> list[Row]:
    """The whole table of a scene that can be sketched, with the names and class labels of `named_as`."""
    data = load_dataset(scene)
    named_as = named_as or scene
    table = data.table
    if not table.size:
        return []
    used = [*scene.names, scene.output_name]
    # Dates become years, so that a point drawn beside them is of the same kind.
    columns = {new: numbers_of(table, old) for old, new in zip(scene.names, named_as.names, strict=True)}
    if (classes := named_as.output.classes) is None:
        columns[named_as.output_name] = numbers_of(table, scene.output_name)
    else:
        places = table.indices(scene.output_name, data.classes or ())
        columns[named_as.output_name] = [None if np.isnan(each) else classes[int(each)] for each in places]
    if (size_column := scene.output.size_column) is not None:
        used.append(size_column)
        columns.setdefault(size_column, numbers_of(table, size_column))
    for name in [name for name in table.columns if name not in set(map(table.find, used))]:
        clashes = any(name.casefold() == taken.casefold() for taken in columns)
        columns[f"{name} (data)" if clashes else name] = table.cells(name)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def numbers_of(table: Table, name: str) -> list[float | None]:
    return [None if np.isnan(value) else value for value in table.numbers(name).tolist()]


def edit_rows(scene: Scene, changed: Mapping[int, Row | None], added: Sequence[Row] = ()) -> Scene:
    """`changed` has new cells, or None to remove the row, by the rows' places in the table."""
    kept = [
        row | (changed.get(index) or {})
        for index, row in enumerate(table_rows(scene))
        if changed.get(index, row) is not None
    ]
    output = scene.output.model_dump(mode="json", exclude_none=True) | (
        {"trials": size_column_of(scene)} if scene.output.type == "proportion" else {}
    )
    return change(scene, output=output, data=rows_as_data([*kept, *added], scene))


def size_column_of(scene: Scene) -> str | None:
    """That of the trials or the exposure. A proportion that has no rows yet gets one with its first."""
    return scene.output.size_column or ("trials" if scene.output.type == "proportion" else None)


def rows_as_data(rows: Sequence[Row], scene: Scene) -> dict[str, Any] | None:
    """To stand in place of the scene's own, and as hidden as those."""
    return {"rows": list(rows), "hidden": scene.hides_data or None} if rows else None
