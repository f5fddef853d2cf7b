"""A scene's data as arrays, whether it is written in the scene, built in or in a file."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from priorpad.assets import ROOT

from .. import limits
from ..arrays import Floats
from ..errors import InputError, at, quote, suggest
from ..tables import Table, read_bytes, read_table
from .schema import Data, Scene


@dataclass(frozen=True)
class Dataset:
    """The complete rows. For classification `y` is 0 or 1, an index into `classes`."""

    x: Floats  # (rows, inputs)
    y: Floats  # (rows,)
    classes: tuple[Any, Any] | None
    dropped: int

    def __len__(self) -> int:
        return len(self.y)

    def as_rows(self, scene: Scene) -> list[dict[str, Any]]:
        """Under the scene's names and class labels."""
        classes = scene.output.classes
        outputs = [classes[int(y)] for y in self.y] if classes else self.y.tolist()
        return [
            {**dict(zip(scene.names, x, strict=True)), scene.output_name: y}
            for x, y in zip(self.x.tolist(), outputs, strict=True)
        ]


def load_dataset(scene: Scene) -> Dataset:
    with at("data"):
        return read_dataset(scene, _table(scene.data))


def read_dataset(scene: Scene, table: Table) -> Dataset:
    """The columns of a table that a scene names."""
    names = [*scene.names, scene.output_name]
    columns = [table.find(name) for name in names] if table.rows else names
    complete = [
        (place, row)
        for place, row in zip(table.places, table.rows, strict=True)
        if all(row.get(column) is not None for column in columns)
    ]
    if table.rows and not complete:
        raise InputError(f"no row has a value in each of {', '.join(map(quote, columns))}.")
    x = np.array([[_number(row, column, place) for column in columns[:-1]] for place, row in complete])
    classes = None
    if scene.classifies:
        classes = scene.output.classes or _classes([row[columns[-1]] for _, row in complete], columns[-1])
        y = [_class_index(row[columns[-1]], classes, place) for place, row in complete]
    else:
        y = [_number(row, columns[-1], place) for place, row in complete]
    return Dataset(x.reshape(-1, len(scene.inputs)), np.array(y), classes, len(table.rows) - len(complete))


@cache
def builtin_table(name: str) -> Table:
    files = {path.stem: path for path in sorted((ROOT / "data").glob("*.csv"))}
    if name not in files:
        raise InputError(f"there is no built-in data set {quote(name)}. {suggest(name, files)}")
    return read_table(files[name].read_bytes())


def _table(data: Data | None) -> Table:
    if data is not None and data.builtin is not None:
        return builtin_table(data.builtin)
    if data is not None and data.file is not None:
        return read_table(read_bytes(Path(data.file)))
    rows = (data and data.rows) or ()
    columns = tuple(dict.fromkeys(key for row in rows for key in row))
    return Table(columns, rows, tuple(f"rows[{index}]" for index in range(len(rows))))


def _number(row: dict[str, Any], column: str, place: str) -> float:
    value = row[column]
    if isinstance(value, str):
        raise InputError(
            f"{place}, column {quote(column)}: the text {quote(value)} is not a plain number. "
            "Write numbers like 1234.5, with no units and no thousands separators."
        )
    if abs(value) > limits.MAGNITUDE:
        raise InputError(f"{place}, column {quote(column)}: {quote(value)} is too large.")
    return float(value)


def _classes(labels: list[Any], column: str) -> tuple[Any, Any]:
    distinct = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    if len(distinct) == 2:
        return distinct[0], distinct[1]
    if set(distinct) <= {0, 1}:
        return (False, True) if distinct and isinstance(distinct[0], bool) else (0, 1)
    listed = ", ".join(map(quote, distinct[:5])) + (", …" if len(distinct) > 5 else "")
    hint = " Name both in output.classes." if len(distinct) == 1 else ""
    raise InputError(
        f"classification needs two classes, but {quote(column)} has {len(distinct)}: {listed}.{hint}"
    )


def _class_index(label: Any, classes: tuple[Any, Any], place: str) -> float:
    if label not in classes:
        raise InputError(f"{place}: {quote(label)} is neither {quote(classes[0])} nor {quote(classes[1])}.")
    return float(classes.index(label))
