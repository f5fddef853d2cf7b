"""A scene's data as arrays, whether it is written in the scene, built in or in a file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Mask
from ..errors import InputError, at, quote
from ..tables import Table
from .beliefs import region_parts
from .counts import sizes_of
from .encoding import Encoding
from .schema import Scene
from .variables import rows_where

_SPLIT_STREAM = 100


@dataclass(frozen=True, eq=False)
class Rows:
    """Some of a table's rows. For classification `y` is 0 or 1, an index into the classes."""

    encoding: Encoding
    index: Floats  # their places in the table
    compact: Floats  # (rows, inputs)
    y: Floats  # (rows,)
    size: Floats  # (rows,): the trials or the exposure, and otherwise 1

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, chosen: Any) -> "Rows":
        return Rows(
            self.encoding, self.index[chosen], self.compact[chosen], self.y[chosen], self.size[chosen]
        )

    @property
    def observed(self) -> Floats:
        """`y` in the terms of beliefs and plots: a count as a share or a rate."""
        return self.y / self.size

    @property
    def usual_size(self) -> float | None:
        """The trials or the exposure of a middling row."""
        return float(np.sort(self.size)[len(self) // 2]) if len(self) else None

    @cached_property
    def x(self) -> Floats:
        """(rows, features). For a large table, take a `sample` or go through its `chunks`."""
        return self.encoding.expand(self.compact)

    def sample(self, most: int) -> "Rows":
        """The same rows each time, in the table's order."""
        if len(self) <= most:
            return self
        return self[np.sort(np.random.default_rng(0).choice(len(self), most, replace=False))]

    def chunks(self) -> Iterator["Rows"]:
        """All rows in order, in parts small enough to expand."""
        return (self[first : first + 8_192] for first in range(0, len(self), 8_192))


@dataclass(frozen=True, eq=False)
class Dataset(Rows):
    """The rows to fit, with the others beside them."""

    held_out: Rows
    unlabelled: Rows  # with all inputs but no output
    table: Table
    classes: tuple[Any, Any] | None
    dropped: int
    notes: list[str]

    def thinned(self, most: int) -> "Dataset":
        """With only its `sample` to fit."""
        rows = self.sample(most)
        return replace(self, index=rows.index, compact=rows.compact, y=rows.y, size=rows.size)

    def where(self, condition: str) -> Rows:
        """The fitted rows that meet a condition."""
        return self[
            rows_where(self.table, condition, [axis.name for axis in self.encoding.inputs])[self.index]
        ]


def load_dataset(scene: Scene) -> Dataset:
    """Of a scene whose inputs have their types. Those that were made in resolving it are used again."""
    known: Dataset | None = scene.data.arrays.get(_recipe(scene)) if scene.data else None
    return _read(scene) if known is None else known


def remember_dataset(scene: Scene, data: Dataset) -> None:
    """Keeps the arrays on the scene, so that its data are read once."""
    if scene.data is not None:
        scene.data.arrays.clear()
        scene.data.arrays[_recipe(scene)] = data


def _recipe(scene: Scene) -> str:
    """All that the arrays depend on beside the table."""
    holdout = scene.evaluation and scene.evaluation.holdout
    inputs = [axis.model_dump(exclude={"usual"}) for axis in scene.inputs]
    return repr((inputs, scene.output, holdout, holdout and scene.seed, _wants_unlabelled(scene)))


def _wants_unlabelled(scene: Scene) -> bool:
    return any("unlabelled" in region_parts(belief.region) for belief in scene.beliefs)


def _read(scene: Scene) -> Dataset:
    encoding = Encoding(scene.inputs)
    names = [*scene.names, scene.output_name]
    with at("data"):
        table = Table({}, 0) if scene.data is None else scene.data.table
        compact = encoding.compact(table) if table.size else np.zeros((0, len(scene.inputs)))
        classes, y = _outputs(scene, table)
        placed = ~np.isnan(compact).any(axis=1)
        sizes = sizes_of(scene, table, y)
        if scene.output.size_column is not None:
            names.append(scene.output.size_column)
        labelled = ~np.isnan(y) & (sizes > 0)
        if table.size and not np.any(placed & labelled):
            raise InputError(f"no row has a value in each of {', '.join(map(quote, names))}.")
    everything = Rows(
        encoding, np.arange(table.size), compact, y if scene.link == "identity" else np.round(y), sizes
    )
    with at("evaluation.holdout"):
        held = _held_out(scene, table, placed & labelled)
    fitted = everything[placed & labelled & ~held]
    dropped = ~placed | (~labelled & (not _wants_unlabelled(scene)))
    return Dataset(
        *(encoding, fitted.index, fitted.compact, fitted.y, fitted.size),
        everything[held],
        everything[placed & ~labelled],
        table,
        classes,
        int(dropped.sum()),
        _notes(table, names, dropped, sizes == 0) if table.size else [],
    )


def _outputs(scene: Scene, table: Table) -> tuple[tuple[Any, Any] | None, Floats]:
    name = scene.output_name
    if not scene.classifies:
        return None, table.numbers(name) if table.size else np.zeros(0)
    if not table.size:
        return scene.output.classes or (0, 1), np.zeros(0)
    classes = scene.output.classes or _classes(table.column(name).sorted_labels, name)
    return classes, table.indices(name, classes)


def _classes(distinct: list[Any], column: str) -> tuple[Any, Any]:
    if len(distinct) == 2:
        return distinct[0], distinct[1]
    if set(distinct) <= {0, 1}:
        return (False, True) if distinct and isinstance(distinct[0], bool) else (0, 1)
    listed = ", ".join(map(quote, distinct[:5])) + (", …" if len(distinct) > 5 else "")
    hint = " Name both in output.classes." if len(distinct) == 1 else ""
    raise InputError(
        f"classification needs two classes, but {quote(column)} has {len(distinct)}: {listed}.{hint}"
    )


def _held_out(scene: Scene, table: Table, complete: Mask) -> Mask:
    holdout = scene.evaluation and scene.evaluation.holdout
    held = np.zeros(table.size, dtype=bool)
    if not holdout or not table.size:
        return held
    if isinstance(holdout, str):
        held = complete & rows_where(table, holdout, list(scene.names))
    else:
        order = np.random.default_rng([scene.seed, _SPLIT_STREAM]).permutation(np.flatnonzero(complete))
        held[order[: max(1, round(holdout * len(order)))]] = True
    if not 0 < held.sum() < complete.sum():
        raise InputError(
            f"that holds out {held.sum():,} of {complete.sum():,} rows; some must be on each side."
        )
    return held


def _notes(table: Table, names: list[str], dropped: Mask, empty: Mask) -> list[str]:
    columns = {name: table.column(name) for name in names}
    notes = [*table.notes, *(f"The column {quote(name)} {c.note}" for name, c in columns.items() if c.note)]
    if empty.any():
        notes.append(
            f"{empty.sum():,} data row(s) with 0 in {quote(names[-1])} say nothing, and were left out."
        )
    if (dropped := dropped & ~empty).any():
        gaps = {name: int(np.sum(column.codes[dropped] < 0)) for name, column in columns.items()}
        listed = ", ".join(f"{count:,} in {quote(name)}" for name, count in gaps.items() if count)
        notes.append(f"{dropped.sum():,} data row(s) with a missing value were left out: {listed}.")
        notes += [
            f"In {quote(name)}, {quote(column.gap_words[0])} counts as missing. If it is a label, keep it "
            f'on the page under "Labels that look missing", or in a scene by listing it in "categories".'
            for name, column in columns.items()
            if column.kind == "category" and column.gap_words
        ]
    return notes
