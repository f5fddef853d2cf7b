"""A scene's data as arrays: its rows, their trials or exposure, and conditions on its columns.

In a condition a number goes by its column's name, and a category by the indicators `name=label`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from .. import formula, limits
from ..arrays import Floats, Mask
from ..errors import InputError, at, quote
from ..tables import Table
from .beliefs import region_parts
from .encoding import Encoding
from .schema import Output, Scene, indicator_name

_SPLIT_STREAM = 100

_COUNTED = ("proportion", "count")
# Beyond this, chance moves a count by less than single precision can follow.
_MOST_COUNT = 1e9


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
        """A random subset of at most so many rows, in the table's order. It is the same at each call."""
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
    """The rows of a scene whose inputs have their types. Those read in resolving it are used again."""
    known: Dataset | None = scene.data.arrays.get(_cache_key(scene)) if scene.data else None
    return _read(scene) if known is None else known


def remember_dataset(scene: Scene, data: Dataset) -> None:
    """Keeps the arrays on the scene, so that its data are read once."""
    if scene.data is not None:
        scene.data.arrays.clear()
        scene.data.arrays[_cache_key(scene)] = data


def _cache_key(scene: Scene) -> str:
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


def sizes_of(scene: Scene, table: Table, y: Floats) -> Floats:
    """Checks a count or a proportion, and gives each row's exposure or trials.

    Args:
        scene: Names the output's type and columns.
        table: All its rows.
        y: The output's column, (rows,).

    Returns:
        Shape (rows,): 1 where the output has no such column, and NaN where the cell is missing.

    Raises:
        InputError: A count is impossible. The message names the row.
    """
    output = scene.output
    column = output.size_column
    if output.type not in _COUNTED or not table.size:
        return np.ones(table.size)

    def refuse(wrong: Mask, name: str, values: Floats, why: str) -> None:
        if wrong.any():
            row = int(wrong.argmax())
            more = f" So do {wrong.sum() - 1:,} more row(s)." if wrong.sum() > 1 else ""
            cause = why.format(value=f"{values[row]:,.10g}", size=f"{sizes[row]:,.10g}")
            raise InputError(f"{table.cell_place(name, row)} has {cause}.{more}")

    sizes = np.ones(table.size) if column is None else table.numbers(column)
    name = scene.output_name
    shares = output.trials and not np.any(y > 1)
    remedy = ". Give the number of successes, not their share" if shares else ""
    refuse(y < 0, name, y, "{value}, but a count cannot be negative")
    refuse(_fractional(y), name, y, "{value}, but a count is a whole number" + remedy)
    refuse(y > _MOST_COUNT, name, y, "{value}, which is past the limit of a thousand million for a count")
    if output.trials is not None:
        refuse(sizes < 0, output.trials, sizes, "{value}, but trials cannot be negative")
        refuse(_fractional(sizes), output.trials, sizes, "{value}, but trials are a whole number")
        refuse(
            sizes > _MOST_COUNT, output.trials, sizes, "{value}, past the limit of a thousand million trials"
        )
        refuse(y > sizes, name, y, "more successes than trials: {value} out of {size}")
    elif output.exposure is not None:
        refuse(sizes < 0, output.exposure, sizes, "{value}, but an exposure cannot be negative")
        refuse((y > 0) & (sizes == 0), name, y, "{value} event(s) at an exposure of 0")
    return sizes


def check_size_column(scene: Scene, table: Table) -> None:
    """Raises InputError unless the trials or the exposure are a column, and another than the output."""
    column = scene.output.size_column
    if scene.output.type == "proportion" and column is None and table.size:
        raise InputError("output.trials: name the column that has each row's number of trials.")
    if column is not None and table.size and table.get(column) == table.get(scene.output_name) is not None:
        key = "trials" if scene.output.trials else "exposure"
        raise InputError(f"output.{key}: {quote(column)} is the output itself. Name another column.")


def read_sizes(size: Any, points: int, output: Output) -> Floats:
    """Checks the trials or the exposure that a caller passes.

    Args:
        size: One number, one for each point, or None for 1.
        points: How many points there are.
        output: Its type says what is allowed.

    Returns:
        Shape (points,).
    """
    if size is not None and output.type not in _COUNTED:
        raise InputError(f"size: only a proportion or a count has one, and this is {output.type}.")
    try:
        sizes = np.broadcast_to(np.asarray(1 if size is None else size, dtype=float).squeeze(), points)
    except (TypeError, ValueError):
        raise InputError(f"size: give one number, or one for each of the {points:,} points.") from None
    if not np.all(np.isfinite(sizes) & (sizes >= 0)):
        raise InputError("size: it cannot be negative or missing.")
    if output.type == "proportion" and np.any(_fractional(sizes) | (sizes > _MOST_COUNT)):
        raise InputError("size: trials are a whole number, up to a thousand million.")
    return sizes


def _fractional(values: Floats) -> Mask:
    """A share times its trials may be off in its last digits."""
    return np.asarray(np.abs(values - np.round(values)) > 1e-6)


def variables_of(table: Table, spelled: Iterable[str] = ()) -> dict[str, tuple[str, Any]]:
    """The variables that a condition can name.

    Args:
        table: Gives the columns and their labels.
        spelled: A scene's own names for columns, which may differ in case and spacing.

    Returns:
        By name, the column and the label that it indicates. The label is None for a number.
    """
    found: dict[str, tuple[str, Any]] = {}
    for name, column in table.columns.items():
        if len(column.values) <= limits.CATEGORIES:
            found |= {indicator_name(name, label): (name, label) for label in column.labels}
            if column.codes_as_text:
                found |= {indicator_name(name, int(label)): (name, label) for label in column.labels}
    numeric = [name for name, c in table.columns.items() if c.kind != "category" or c.codes_as_text]
    found |= {name: (name, None) for name in numeric}
    return found | {name: found[table.find(name)] for name in spelled if table.find(name) in found}


def values_of(table: Table, name: str, label: Any) -> Floats:
    """A column's numbers (rows,) or, given a label, that label's indicator."""
    if label is None:
        return table.numbers(name)
    column = table.column(name)
    return column.spread(np.array([each == label for each in column.labels]))


def rows_where(table: Table, condition: str, spelled: list[str]) -> Mask:
    """Which rows meet a condition. One with a missing value in it does not.

    Args:
        table: The rows.
        condition: A formula in `variables_of` the table.
        spelled: A scene's own names for columns.

    Returns:
        Shape (rows,).
    """
    known = variables_of(table, spelled)
    tree = formula.parse(condition, list(known))
    values = {name: values_of(table, *known[name]) for name in formula.variables(tree)}
    truth = np.broadcast_to(formula.evaluate(tree, values), table.size)
    check_condition(condition, truth)
    return np.asarray((truth == 1) & ~np.isnan(sum(values.values(), np.zeros(table.size))))


def check_condition(text: str, values: Floats) -> None:
    """Raises InputError unless the formula `text` gave only true, false or missing."""
    if not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError(f"{text!r} is not a condition. Compare it with something, as in ({text}) > 0.")
