"""The columns of a table that a person would plot: the output and its type, an input, and the groups.

Values, names and order each give a column some points. The weights are judgements, which tests pin.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .. import limits
from ..arrays import Floats
from ..scene.precision import endings
from ..scene.schema import Scene
from ..scene.subjects import as_stated
from ..tables import Table, informative_columns
from ..tables import names as called
from ..tables.table import stem
from .column_values import (
    are_aliases,
    are_crossed,
    explained,
    is_designed,
    is_numbering,
    is_sorted,
    sampled,
    shifts,
)
from .tables import Columns

_MOST_COLUMNS = 30  # that are tried in pairs
_FEW_COLUMNS = 6
_MOST_GROUPS = 2  # beside an axis, where each one more leaves fewer rows near the slice
_MOST_CATEGORIES = 4  # with no axis
_SMALL_COUNT = 5
_MOST_ENDINGS = 6


class Measured(NamedTuple):
    """What an output column is taken to be."""

    type: str
    size_column: str | None = None  # its trials or its exposure


def first_columns(table: Table, output: str | None = None, measured: Measured | None = None) -> Columns:
    """A first look at a table. It has no numeric input only if the table offers none.

    Args:
        table: With its replicates stacked.
        output: The output's column, if the user has chosen it.
        measured: Its type, likewise.
    """
    usable = _usable(table)
    output = output or _likely_output(table, usable)
    measured = measured or likely_type(table, output)
    y = sampled(table.columns[output])
    if measured.size_column is not None:
        sizes = sampled(table.columns[measured.size_column])
        y = y / np.where(sizes > 0, sizes, np.nan)
    offered = [name for name in usable if name not in (output, measured.size_column)]
    if measured.type == "proportion":
        offered = [name for name in offered if not _makes_up(table, name, output, measured.size_column)]
    if table.stack is not None:  # a mean of the replicates is no input
        offered = [name for name in offered if name not in called.OUTPUTS]
    axes = _likely_axes(table, offered, y)
    groups = _likely_groups(table, [name for name in offered if name not in axes], axes, y)
    inputs = axes + groups or offered[:1]
    coded = [name for name in groups if table.columns[name].kind != "category"]
    if inputs == coded and len(coded) == 1 and _has_two_values(table, coded[0]):
        coded = []  # as a number it gives the pad an axis, and the fit is the same
    return with_likely_precision(table, Columns(inputs, output, measured.type, coded, measured.size_column))


def with_likely_precision(table: Table, chosen: Columns) -> Columns:
    """With a measurement's standard errors, and the column that says which lifetimes were cut short."""
    if chosen.output_type != "regression":
        return chosen
    spare = [name for name in table.columns if name not in (chosen.output, *chosen.inputs)]
    errors = [
        name
        for name in spare
        if name in called.STANDARD_ERRORS
        and _is_plain(table, name)
        and np.all(table.columns[name].numbers > 0)
    ]
    # Of several, each may be that of another column.
    error = errors[0] if len(errors) == 1 and table.stack is None else None
    flags = [name for name in spare if name in called.ENDINGS and chosen.output in called.LIFETIMES]
    ending = next(filter(None, (likely_ending(table, name) for name in flags)), None)
    return replace(chosen, error_column=error, ending=ending)


def likely_ending(table: Table, name: str) -> tuple[str, str] | None:
    """As `Columns.ending`, if the column's labels can say that."""
    inverted = name in called.CENSORED
    if not len(table.columns[name].values) or len(table.columns[name].values) > _MOST_ENDINGS:
        return None
    return (
        None
        if np.isnan(endings(table, name, inverted=inverted)).any()
        else ("censored" if inverted else "event", name)
    )


def _is_plain(table: Table, name: str) -> bool:
    column = table.columns[name]
    return column.kind == "number" and column.doubt is None and column.sides is None


def own_columns(table: Table, scene: Scene) -> Columns | None:
    """The scene's own columns, or None unless the table has them all."""
    size_column = scene.output.size_column
    if not all(map(table.get, [*scene.names, scene.output_name, *filter(None, [size_column])])):
        return None
    output = table.find(scene.output_name)
    measured = Measured(scene.output.type, size_column and table.find(size_column))
    match scene.output.type:
        case "classification":
            suits = len(table.columns[output].values) <= 2 or _has_two_values(table, output)
        case "count" | "proportion":
            suits = _counts(table, output) is not None and (measured != ("proportion", None))
        case _:
            suits = table.columns[output].kind != "category"
    measured = measured if suits else likely_type(table, output)
    groups = [table.find(axis.name) for axis in scene.inputs if axis.categories]
    own = Columns([*map(table.find, scene.names)], output, measured.type, groups, measured.size_column)
    # What a scene says of its own table stays. Of another, only where that has the column.
    last = scene.data.table if scene.data else Table({}, 0)
    likely = with_likely_precision(table, own)
    error, ending = (
        name and table.get(name) for name in (scene.output.error_column, scene.output.ending_column)
    )
    if measured.type == "regression":
        is_open = scene.output.noise_level is None and not (
            likely.error_column and last.get(likely.error_column)
        )
        own = replace(own, error_column=error or (likely.error_column if is_open else None))
        fresh = None if likely.ending and last.get(likely.ending[1]) else likely.ending
        own = replace(
            own, ending=("event" if scene.output.event else "censored", ending) if ending else fresh
        )
    stated = as_stated(scene.subjects)
    subjects = [table.find(each.column) for each in stated or () if all(map(table.get, each.columns))]
    declined = stated == () and list(last.columns) == list(table.columns)
    return replace(own, subjects=subjects if subjects or declined else None)


def all_inputs(table: Table, output: str, size_column: str | None = None) -> list[str]:
    others = [name for name in informative_columns(table) if name not in (output, size_column)]
    return [name for name in others if not _makes_up(table, name, output, size_column)]


def outcome_pair(table: Table) -> tuple[str, str] | None:
    """The columns of successes and of failures, such as dead and alive, if none has their sum."""
    counts = [name for name in table.columns if name in called.SUCCESSES or name in called.FAILURES]
    counts = [name for name in counts if _counts(table, name) is not None and not _is_flag(table, name)]
    failures = [name for name in counts if name in called.FAILURES]
    if len(counts) != 2 or len(failures) != 1 or len(table.columns) < 3:
        return None
    (successes,) = set(counts) - set(failures)
    if any(_makes_up(table, failures[0], successes, name) for name in table.columns):
        return None
    return successes, failures[0]


def size_candidates(table: Table, output: str) -> list[str]:
    """The columns that could be the trials or the exposure. From the last, as inputs tend to come first."""
    return [
        name for name in reversed(table.columns) if table.columns[name].kind == "number" and name != output
    ]


def likely_type(table: Table, output: str) -> Measured:
    """By names and values together, as whole numbers alone may be ages, prices or grades."""
    y = _counts(table, output)
    if y is not None and (counted := _counted_out_of(table, output, y)):
        return counted
    if _has_two_values(table, output):
        return Measured("classification")
    if y is None or not _is_count(table.columns[output].numbers).all():
        return Measured("regression")
    known = y[~np.isnan(y)]
    looks_rare = known.min() == 0 and np.median(known) <= _SMALL_COUNT and known.var() > 0.8 * known.mean()
    return Measured("count" if output in called.EVENTS or looks_rare else "regression")


def _usable(table: Table) -> list[str]:
    """The columns that could be plotted. Those that only describe the rows count where too few are left."""
    informative = informative_columns(table)
    main = [name for name in informative if not _describes_rows(table, name, informative)]
    numeric = [name for name in main if table.columns[name].kind != "category"]
    if len(numeric) > 2:
        main = [name for name in main if not _numbers_rows(table, name)] or main
    spare = [name for name in dict.fromkeys([*informative, *table.columns]) if name not in main]
    spare.sort(key=lambda name: table.columns[name].kind == "category")
    stacking = [table.stack.series] if table.stack else []
    kept = {*main, *spare[: max(0, 2 - len({*main} - {*stacking}))]}
    return [name for name in table.columns if name in kept]


def _describes_rows(table: Table, name: str, beside: list[str]) -> bool:
    """Whether it is a replicate's number, a spread, a sample size, or says which lifetimes were cut short."""
    values = sampled(table.columns[name])
    if name in called.SAMPLE_SIZES:
        return not is_designed(values) or np.nanmax(values) < 2 * np.nanmin(values)
    if name in called.ENDINGS and _has_two_values(table, name):
        return _lifetime(table, beside) is not None
    numbers_them = name in called.REPLICATES or name in called.SPLITS
    return (
        name in called.SPREADS or name in called.STANDARD_ERRORS or (numbers_them and _is_coded(table, name))
    )


def _lifetime(table: Table, among: list[str]) -> str | None:
    """The column of times to an event, where another says whether it came and a third is left as an input."""
    if len(among) < 3 or not any(name in called.ENDINGS and _has_two_values(table, name) for name in among):
        return None
    times = (name for name in among if name in called.LIFETIMES and table.columns[name].kind == "number")
    return next((name for name in times if not is_designed(sampled(table.columns[name]))), None)


def _numbers_rows(table: Table, name: str) -> bool:
    column = table.columns[name]
    counts_up = len(column.values) == table.size > 4 and is_numbering(column.numbers)
    return counts_up and is_sorted(sampled(column)) and name not in called.INPUTS


def _likely_output(table: Table, usable: list[str]) -> str:
    if table.stack is not None:
        return table.stack.name
    if lifetime := _lifetime(table, informative_columns(table)):
        return lifetime
    offered = [n for n in usable if table.columns[n].kind == "number" or _has_two_values(table, n)] or usable
    values = {name: sampled(table.columns[name]) for name in offered}
    designed = [name for name in offered if is_designed(values[name])]
    numeric = [name for name in usable if table.columns[name].kind != "category"]
    # In a long row of columns, a pair that fits by chance is likelier than a count that is not named so.
    tried = [name for name in offered if name in offered[-4:] or name in called.SUCCESSES][-_MOST_COLUMNS:]
    sizes = {name: likely_type(table, name).size_column for name in tried if name not in called.INPUTS}
    offered = [name for name in offered if name not in sizes.values()] or offered
    for name in [name for name in tried if name in called.SUCCESSES and name not in called.FAILURES]:
        offered = [each for each in offered if not _makes_up(table, each, name, sizes.get(name))] or offered

    in_order = (name for name in offered if is_sorted(values[name]) and not _has_two_values(table, name))
    sorted_by = None if designed else next(in_order, None)
    is_wide = len(usable) > _FEW_COLUMNS  # as for machine learning, whose tables end in the output

    def looks_like_a_group(name: str) -> bool:
        if not _has_two_values(table, name) or name in called.OUTPUTS:
            return False
        column = table.columns[name]
        answers = column.kind != "category" or all(str(label) in called.ANSWERS for label in column.labels)
        halves = abs(np.mean(values[name] == np.nanmax(values[name])) - 0.5) < 0.05
        crossed = halves and any(are_crossed(values[name], values[each]) for each in designed[:_MOST_COLUMNS])
        measured = [each for each in numeric if each not in (name, *designed) and each not in called.INPUTS]
        return bool(measured) and (crossed or not (answers or is_wide))

    def points(name: str) -> float:
        named = name in called.OUTPUTS or name in called.SUCCESSES or (name in called.EVENTS and not is_wide)
        follows = (explained(values[name], values[each]) for each in designed[:3] if name not in designed)
        return (
            (2 if name == offered[-1] else offered.index(name) / len(offered))
            + 3 * named
            + 6 * (table.columns[name].sides is not None)
            + 3 * max(follows, default=0)
            + 3 * (sizes.get(name) is not None)
            - 4 * (name in designed)
            - 2.5 * (name == sorted_by)
            - 1.5 * (name in called.SETTINGS)
            - 4 * (name in called.INPUTS and not (named or _is_flag(table, name)))
            - 6 * (name in called.GROUPS or name in called.SUBJECTS or looks_like_a_group(name))
        )

    return max(offered, key=points)


def _likely_axes(table: Table, offered: list[str], y: Floats) -> list[str]:
    """One numeric input, or with it those that are named as its like: x1, x2 and x3, or x and y."""
    numeric = [
        name
        for name in offered
        if table.columns[name].kind != "category"
        and (not _has_two_values(table, name) or (name in called.INPUTS and not _is_flag(table, name)))
        and not (name in called.SUBJECTS and _is_coded(table, name))
        and not (name in called.GROUPS and is_numbering(table.columns[name].numbers))
    ]

    def points(name: str) -> float:
        x = sampled(table.columns[name])
        is_date = table.columns[name].kind == "date"  # which many tables note beside what they are about
        could_be_labels = is_numbering(x) and len(table.columns[name].values) <= limits.GROUPS
        return (
            4 * explained(y, x)
            + 2 * (name in called.INPUTS or is_date)
            + 1 * (name in called.SETTINGS)
            + 1.5 * (is_designed(x) and not (could_be_labels or is_date))
            + 0.5 * (name == numeric[0])
        )

    if not numeric:
        return []
    best = max(numeric, key=points)
    alike = [name for name in numeric if _family(name) == _family(best)]
    return alike if len(alike) <= limits.INPUTS - _MOST_GROUPS else [best]


def _family(name: str) -> str:
    return "x" if name.casefold() in ("x", "y") else stem(name).casefold()


def _likely_groups(table: Table, offered: list[str], axes: list[str], y: Floats) -> list[str]:
    """Labels and codes that tell something new. Beside an axis they are few enough for a curve each."""
    x = sampled(table.columns[axes[0]]) if axes else np.zeros(len(y))
    most = min(limits.GROUPS, table.size / 3) if axes else limits.CATEGORIES
    groups: list[str] = []
    for name in offered:
        column = table.columns[name]
        if len(groups) == (_MOST_GROUPS if axes else _MOST_CATEGORIES) or not 2 <= len(column.values) <= most:
            continue
        values = sampled(column)
        if table.stack is not None and name == table.stack.series:
            is_group = _are_groups(table.stack.columns, column.labels, differ=shifts(y, x, values))
        elif name in called.SUBJECTS:  # more than two are pooled, unless there is nothing else to plot
            is_group = (len(column.values) == 2 or not axes) and shifts(y, x, values)
        elif column.kind == "category" or name in called.GROUPS or _is_flag(table, name):
            is_group = True
        else:
            is_factor = len(column.values) == 2 or (is_designed(values) and are_crossed(values, x))
            is_group = column.kind == "number" and is_factor and shifts(y, x, values)
        if is_group and not any(are_aliases(values, sampled(table.columns[each])) for each in axes + groups):
            groups.append(name)
    return groups


def _are_groups(stacked: tuple[str, ...], series: list[str], *, differ: bool) -> bool:
    """Whether each series is to have its own curve. Those that are only numbered have to `differ`."""
    if len(series) < len(stacked):
        return True
    if all(name in called.REPLICATES for name in series):
        return False
    words = {stem(name) for name in series if len(stem(name)) > 1} - {"column", "Unnamed:"}
    return differ or len(words) > 1 or any(word in called.GROUPS for word in words)


def _counted_out_of(table: Table, output: str, y: Floats) -> Measured | None:
    """A count with its trials or its exposure, if another column looks the part."""
    inputs = set(all_inputs(table, output))
    # A size cannot be the only column that is left for an input.
    beside = [name for name in size_candidates(table, output)[:_MOST_COLUMNS] if inputs - {name}]
    # Those that are named as a size go first.
    beside.sort(key=lambda name: not any(name in w for w in (called.TRIALS, called.TOTALS, called.EXPOSURES)))
    is_whole = _is_count(table.columns[output].numbers).all()
    for name in beside:
        if is_whole and name in called.EXPOSURES:
            return Measured("count", name)
        if is_whole and output in called.EVENTS and name in called.EXTENTS:
            if not is_designed(sampled(table.columns[name])):
                return Measured("count", name)
        elif (trials := _counts(table, name)) is not None and _are_trials(name, trials, output, y):
            return Measured("proportion", name)
    return None


def _are_trials(name: str, trials: Floats, output: str, y: Floats) -> bool:
    """A few impossible rows do not speak against it: the scene is to refuse them by their line."""
    known = ~np.isnan(y + trials)
    y = y[known]
    trials = trials[known]
    if not len(y) or trials.max() < 2 or (output in called.SAMPLE_SIZES or output in called.TRIALS):
        return False
    impossible = np.mean((y > trials) | ~_is_count(y))
    counts_events = output in called.SUCCESSES or output in called.EVENTS
    if name in called.TRIALS:
        return counts_events or impossible < 0.5
    if name in called.TOTALS and counts_events:
        return bool(impossible < 0.5)
    is_other = any(name in words for words in (called.INPUTS, called.SETTINGS, called.SUBJECTS))
    if impossible > max(0.1, 1 / max(len(y), 5)) or (is_other and name not in called.TOTALS):
        return False
    if is_designed(y) or output in called.SETTINGS or output in called.MEASUREMENTS or np.all(y <= 1):
        return False
    shares = y / np.maximum(trials, 1)
    spans = shares.min() <= 0.25 and shares.max() >= 0.6
    alike = trials.std() <= 0.15 * trials.mean() and trials.min() >= _SMALL_COUNT
    reaches_both_ends = np.any(y == 0) and np.any((y == trials) & (trials > _SMALL_COUNT))
    named = output in called.SUCCESSES or (name in called.TOTALS and (shares.min() <= 0.25 or 1 in shares))
    return bool((alike and spans) or reaches_both_ends or (named and (spans or not impossible)))


def _makes_up(table: Table, name: str, output: str, trials: str | None) -> bool:
    """Whether it counts the failures: the trials less the output."""
    if trials is None or any(table.columns[each].kind != "number" for each in (name, output, trials)):
        return False
    left = sampled(table.columns[trials]) - sampled(table.columns[output]) - sampled(table.columns[name])
    return bool((left == 0).any() and not np.nansum(np.abs(left)))


def _counts(table: Table, name: str) -> Floats | None:
    """A sample of the column's numbers, if all but a slip or two are whole and not negative."""
    column = table.columns[name]
    if column.kind != "number" or column.doubt is not None or column.sides is not None:
        return None
    values = sampled(column)
    known = values[~np.isnan(values)]
    return values if len(known) and _is_count(known).mean() >= 0.9 else None


def _is_count(values: Floats) -> Floats:
    return np.asarray((values >= 0) & (values == np.round(values)))


def _is_coded(table: Table, name: str) -> bool:
    """Whether its values could be mere labels."""
    column = table.columns[name]
    return column.kind == "category" or bool(_is_count(column.numbers).all())


def _is_flag(table: Table, name: str) -> bool:
    return _has_two_values(table, name) and set(table.columns[name].labels) == {0, 1}


def _has_two_values(table: Table, name: str) -> bool:
    column = table.columns[name]
    return len(column.values) < 10 and len(column.sorted_labels) == 2 and table.size > 2
