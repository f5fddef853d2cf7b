"""A scene's data as arrays: its rows, what else is known of each, and conditions on its columns.

In a condition a number goes by its column's name, and a category by the indicators `name=label`.
"""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from .. import formula, limits
from ..arrays import Floats, Mask
from ..errors import InputError, at, quote
from ..tables import Table
from ..wording import counted
from .beliefs import region_parts
from .encoding import Encoding
from .precision import errors_of, sides_of
from .schema import Output, Scene, indicator_name
from .subjects import Subjects, labels_and_codes

_SPLIT_STREAM = 100
_FEWEST_SAMPLED_SUBJECTS = 20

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
    _: KW_ONLY
    side: Floats | None = None  # (rows,): −1 where the output lies below `y`, 1 where above, and otherwise 0
    error: Floats | None = None  # (rows,): the standard error, on a log axis as a share
    subjects: Floats | None = None  # (rows, columns): the index of each one's subject

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, chosen: Any) -> "Rows":
        return Rows(self.encoding, **{name: array[chosen] for name, array in self.arrays.items()})

    @property
    def arrays(self) -> dict[str, Any]:
        """Those of its fields that have an entry for each row."""
        found = {each.name: getattr(self, each.name) for each in fields(Rows)[1:]}
        return {name: array for name, array in found.items() if array is not None}

    @property
    def is_exact(self) -> Mask:
        """Which are not censored."""
        return np.ones(len(self), dtype=bool) if self.side is None else np.asarray(self.side == 0)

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

    @cached_property
    def digest(self) -> bytes:
        """A hash of their numbers."""
        found = hashlib.sha256()
        for part in self.arrays.values():
            found.update(np.ascontiguousarray(part).data)
        return found.digest()

    def sample(self, most: int) -> "Rows":
        """A random subset of at most so many rows, in the table's order. It is the same at each call."""
        if len(self) <= most:
            return self
        rng = np.random.default_rng(0)
        if self.subjects is None:
            return self[np.sort(rng.choice(len(self), most, replace=False))]
        # Subject after subject, as a lone row says nothing of how alike a subject's are.
        codes = self.subjects[:, self.subjects.max(axis=0).argmax()]
        order = rng.permutation(len(self))
        earlier = pd.Series(codes[order]).groupby(codes[order]).cumcount().to_numpy()
        turns = earlier // max(most // _FEWEST_SAMPLED_SUBJECTS, 1)
        ranks = rng.permutation(np.ptp(codes) + 1)[codes[order] - codes.min()]
        return self[np.sort(order[np.lexsort([ranks, turns])[:most]])]

    def distinct(self) -> tuple["Rows", Floats]:
        """One of each set of equal rows, and for every row (rows,) the place of its own among those."""
        table = pd.DataFrame(np.column_stack(list(self.arrays.values())[1:]))
        places = table.groupby(list(table.columns), sort=False).ngroup().to_numpy()
        return self[np.unique(places, return_index=True)[1]], places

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
    subject_labels: tuple[list[Any], ...] = ()  # by column

    def thinned(self, most: int) -> "Dataset":
        """With only its `sample` to fit."""
        return replace(self, **self.sample(most).arrays)

    def with_subjects(self, stated: Iterable[Subjects]) -> "Dataset":
        """With the subjects of these columns. Those of the held-out rows alone count as new."""
        labels = []
        columns = []
        for each in stated:
            own, codes = labels_and_codes(self.table, each, self.index)
            labels.append(own)
            columns.append(codes)
        if not columns:
            return self
        codes = np.column_stack(columns)
        held_out = replace(self.held_out, subjects=codes[self.held_out.index])
        return replace(self, subjects=codes[self.index], held_out=held_out, subject_labels=tuple(labels))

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
    output = scene.output.model_dump(exclude={"overdispersed", "noise_varies", "heavy_tails"})
    subjects = [(each.column, each.within) for each in scene.subjects or ()]
    return repr((inputs, output, subjects, holdout, holdout and scene.seed, _wants_unlabelled(scene)))


def _wants_unlabelled(scene: Scene) -> bool:
    return any("unlabelled" in region_parts(belief.region) for belief in scene.beliefs)


def _read(scene: Scene) -> Dataset:
    encoding = Encoding(scene.inputs)
    names = [*scene.names, scene.output_name]
    with at("data"):
        table = Table({}, 0) if scene.data is None else scene.data.table
        compact = encoding.compact(table) if table.size else np.zeros((0, len(scene.inputs)))
        classes, y, written_sides = _outputs(scene, table)
        placed = ~np.isnan(compact).any(axis=1)
        sizes = sizes_of(scene, table, y)
        known = {"side": sides_of(scene, table, written_sides), "error": errors_of(scene, table, y)}
        names += scene.output.columns
        labelled = ~np.isnan(sum((each for each in known.values() if each is not None), y)) & (sizes > 0)
        if table.size and not np.any(placed & labelled):
            raise InputError(f"no row has a value in each of {', '.join(map(quote, names))}.")
    y = y if scene.link == "identity" else np.round(y)
    everything = Rows(encoding, np.arange(table.size), compact, y, sizes, **known)
    with at("evaluation.holdout"):
        held = _held_out(scene, table, placed & labelled)
    fitted = everything[placed & labelled & ~held]
    dropped = ~placed | (~labelled & (not _wants_unlabelled(scene)))
    data = Dataset(
        encoding,
        **fitted.arrays,
        held_out=everything[held],
        unlabelled=everything[placed & ~labelled],
        table=table,
        classes=classes,
        dropped=int(dropped.sum()),
        notes=_notes(table, names, dropped, sizes == 0) if table.size else [],
    )
    with at("subjects"):
        return data.with_subjects(scene.subjects or ())


def _outputs(scene: Scene, table: Table) -> tuple[tuple[Any, Any] | None, Floats, Floats | None]:
    """The classes, each row's output, and its side where any is written as a bound."""
    name = scene.output_name
    if not table.size:
        return (scene.output.classes or (0, 1)) if scene.classifies else None, np.zeros(0), None
    if not scene.classifies:
        return (None, *table.bounds(name)) if scene.link == "identity" else (None, table.numbers(name), None)
    classes = scene.output.classes or _classes(table.column(name).sorted_labels, name)
    return classes, table.indices(name, classes), None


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
        notes.append(f"The fit leaves out {counted(empty.sum(), 'data row')} with 0 in {quote(names[-1])}.")
    if (dropped := dropped & ~empty).any():
        gaps = {name: int(column.is_missing[dropped].sum()) for name, column in columns.items()}
        listed = ", ".join(f"{count:,} in {quote(name)}" for name, count in gaps.items() if count)
        notes.append(
            f"The fit leaves out {counted(dropped.sum(), 'data row')} with a missing value: {listed}."
        )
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
            more = f" The same goes for {counted(wrong.sum() - 1, 'more row')}." if wrong.sum() > 1 else ""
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
        refuse((y > 0) & (sizes == 0), name, y, "a count of {value} at an exposure of 0")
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
