"""Which columns of a table to offer first as the output and the inputs, and what the output likely is."""

import re
from typing import NamedTuple, cast

import numpy as np

from .. import limits
from ..arrays import Floats
from ..loading import load
from ..scene.data import Data
from ..scene.schema import NetworkInput, Output, Scene
from ..tables import Table, informative_columns
from .tables import Columns, for_table

_EVENTS = re.compile(
    r"\b(counts?|number|num|cases|events|deaths|births|claims|accidents|crashes|visits|admissions|defects|"
    r"failures|incidents|infections|offspring|eggs|goals|arrivals)\b"
)
_SUCCESSES = re.compile(
    r"\b(success(es)?|positives?|dead|died|killed|survived|respon(ded|ders)|correct|hits)\b"
)
_TRIALS = re.compile(r"\b(n|trials?|totals?|tested|attempts|exposed|out of|(sample|group|batch) size)\b")
_EXPOSURE = re.compile(r"\b(exposure|(person|patient) ?\w+|p ?y(ea)?rs|population|pop|at risk|holders)\b")
# These are as often inputs, so they are taken for an exposure only beside a column that names events.
_DURATION = re.compile(r"\b(years|months|weeks|days|hours|duration|area|miles|km)\b")
_GROUPS = re.compile(r"state|group|arm|sex|gender|treatment|condition|site|cohort")
_MOST_COLUMNS = 30
_SMALL_COUNT = 5


class Measured(NamedTuple):
    """What an output column is taken to be."""

    type: str
    size_column: str | None = None  # its trials or its exposure


def default_output(table: Table, scene: Scene) -> str:
    """The likeliest output: the scene's own, a count out of another column, or the last that will do."""
    usable = [
        name
        for name in informative_columns(table)
        if table.columns[name].kind != "category" or has_two_values(table, name)
    ]
    if (own := table.get(scene.output_name)) is not None:
        return own
    usable = [name for name in usable if not _GROUPS.fullmatch(_words(name).strip())] or usable
    last = (usable or list(table.columns))[-1]
    # In a long row of columns a pair that fits by chance is likelier, and the last is the better guess.
    counted = (name for name in reversed(usable[-4:]) if _likely_type(table, name).size_column)
    return next(counted, last)


def default_type(table: Table, output: str, scene: Scene) -> Measured:
    """The likeliest type of the column `output`: the scene's, if this is its output and the table allows."""
    likely = _likely_type(table, output)
    if table.get(scene.output_name) != output:
        return likely
    size_column = scene.output.size_column and table.get(scene.output.size_column)
    match scene.output.type:
        case "classification" if not has_two_values(table, output):
            return likely
        case "count" | "proportion" if _counts(table, output) is None:
            return likely
        case "regression" if table.column(output).kind == "category":
            return likely
    return Measured(scene.output.type, size_column)


def default_inputs(table: Table, output: str, size_column: str | None = None) -> list[str]:
    return [name for name in informative_columns(table) if name not in (output, size_column)]


def first_scene(data: Data) -> Scene:
    """A scene of a table's likeliest columns. It has no numeric input only if the table has none."""
    blank = cast(Scene, load("blank"))
    # Columns that happen to be called as its axes are not to get their ranges.
    blank = blank.model_copy(
        update={"inputs": (NetworkInput(name=blank.names[0]),), "output": Output(name=blank.output_name)}
    )
    scene = for_table(blank, data, first_columns(data.table, blank)).scene()
    return scene.model_copy(update={"title": None, "note": None})


def first_columns(table: Table, scene: Scene) -> Columns:
    """A first look at a table: the scene's own inputs, or else a numeric one and a small group."""
    output = default_output(table, scene)
    measured = default_type(table, output, scene)
    inputs = [name for name in map(table.get, scene.names) if name]
    if len(inputs) < len(scene.names):
        usual = default_inputs(table, output, measured.size_column)
        labelled = [name for name in usual if table.columns[name].kind == "category"]
        groups = [
            name
            for name in labelled
            if 2 <= len(table.columns[name].values) <= min(limits.GROUPS, table.size / 3)
        ]
        inputs = [name for name in usual if name not in labelled][:1] + groups[:1]
    return Columns(inputs, output, measured.type, size_column=measured.size_column)


def own_columns(table: Table, scene: Scene) -> Columns | None:
    """The scene's own columns, or None unless the table has them all."""
    size_column = scene.output.size_column
    if not all(map(table.get, [*scene.names, scene.output_name, *filter(None, [size_column])])):
        return None
    output = table.find(scene.output_name)
    measured = default_type(table, output, scene)
    groups = [table.find(axis.name) for axis in scene.inputs if axis.categories]
    return Columns([*map(table.find, scene.names)], output, measured.type, groups, measured.size_column)


def size_candidates(table: Table, output: str) -> list[str]:
    """The columns that could be the trials or the exposure of `output`, the likeliest first."""
    likely = _likely_type(table, output).size_column
    return sorted(_numeric_beside(table, output), key=lambda name: name != likely)


def has_two_values(table: Table, name: str) -> bool:
    column = table.columns[name]
    return len(column.values) < 10 and len(column.sorted_labels) == 2 and table.size > 2


def _likely_type(table: Table, output: str) -> Measured:
    """By names and values together, as whole numbers alone may be ages, prices or grades."""
    if has_two_values(table, output):
        return Measured("classification")
    if (y := _counts(table, output)) is None:
        return Measured("regression")
    events = _EVENTS.search(_words(output))
    inputs = default_inputs(table, output)
    # A size cannot be the only column that is left for an input.
    for name in [name for name in _numeric_beside(table, output)[:_MOST_COLUMNS] if set(inputs) - {name}]:
        words = _words(name)
        if _EXPOSURE.search(words) or (events and _DURATION.search(words)):
            return Measured("count", name)
        trials = _counts(table, name)
        if trials is None or np.any(y > trials):
            continue
        reaches_both_ends = np.any(y == 0) and np.any((y == trials) & (trials > _SMALL_COUNT))
        if _TRIALS.search(words) or _SUCCESSES.search(_words(output)) or reaches_both_ends:
            return Measured("proportion", name)
    known = y[~np.isnan(y)]
    looks_rare = known.min() == 0 and np.median(known) <= _SMALL_COUNT and known.var() > 0.8 * known.mean()
    return Measured("count" if events or looks_rare else "regression")


def _numeric_beside(table: Table, output: str) -> list[str]:
    """From the last, as inputs tend to come first."""
    return [
        name for name in reversed(table.columns) if table.columns[name].kind == "number" and name != output
    ]


def _counts(table: Table, name: str) -> Floats | None:
    """The column's numbers, if all are whole and none is negative."""
    column = table.column(name)
    numbers = column.numbers
    if column.kind != "number" or column.doubt is not None or not len(numbers):
        return None
    return column.spread(numbers) if np.all((numbers >= 0) & (numbers % 1 == 0)) else None


def _words(name: str) -> str:
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).casefold()
