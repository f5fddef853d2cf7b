"""A `Basis` and its `ScalePrior` as the pieces from which the templates write them, in Python or in Stan."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..formula.tree import Language
from ..models.family import ScalePrior
from ..models.smooth.axes import Axis, Cycle, Interval, Labels, Unwarped
from ..models.smooth.basis import Basis
from ..scene import Scene


class AxisSource(NamedTuple):
    words: str
    expression: str  # of its functions (points, size), from the scaled points x
    size: int
    name: str  # of its table
    table: Floats | None  # (B-splines, size), where its splines are not the wavelets that the file computes


class BasisSource(NamedTuple):
    size: int
    axes: list[AxisSource]
    terms: list[list[tuple[int, int]]]  # for each factor the index of its axis, and how many functions
    has_splines: bool
    has_wavelets: bool
    has_waves: bool
    prior: ScalePrior
    loadings: list[tuple[int, Floats]]  # for each θ, the first coefficient that it moves, and its loadings


def basis_source(basis: Basis, scene: Scene, language: Language) -> BasisSource:
    names = [axis.name for axis in scene.inputs for _ in axis.features]
    places = {axis: index for index, axis in enumerate(basis.intervals)}
    axes = []
    for axis, intervals in basis.intervals.items():
        name = f"table_{places[axis] + 1}"
        words, expressions = _axis_source(axis, intervals, name)
        table = None
        if isinstance(axis, Interval) and type(axis) is not Interval:
            table = axis.splines(intervals).coefficients
        words = f"{names[axis.feature]}: {words}"
        axes.append(AxisSource(words, expressions[language], axis.count(intervals), name, table))
    loadings = []
    for row in basis.prior.loadings.round(8) + 0.0:
        first, last = np.flatnonzero(row)[[0, -1]]
        loadings.append((int(first), row[first : last + 1]))
    return BasisSource(
        basis.size,
        axes,
        [[(places[axis], axis.count(each)) for axis, each in term.resolutions] for term in basis.terms],
        any(isinstance(axis, Interval) for axis in places),
        any(type(axis) is Interval for axis in places),
        any(isinstance(axis, Cycle) for axis in places),
        basis.prior,
        loadings,
    )


def _axis_source(axis: Axis, intervals: int, table: str) -> tuple[str, dict[Language, str]]:
    """Its functions in words, and as code in which `lib` is Python's array module."""
    first = axis.feature
    column = f"x[ : , {first + 1}]"
    if isinstance(axis, Interval):
        cells = max(intervals, 1)
        count = axis.count(intervals)
        shift = (
            "{}" if (axis.centre, axis.reach) == (0, 1) else f"({{}} - ({axis.centre!r})) / {axis.reach!r}"
        )
        in_python, in_stan = table.upper(), table
        if type(axis) is Interval:
            in_python, in_stan = f"wavelets({cells})", f"wavelets({cells})[ : , 1 : {count}]"
        return f"{count} cubic splines" if intervals else "a line", {
            "python": f"lib.dot(splines({shift.format(f'x[:, {first}]')}, {cells}, lib), {in_python})",
            "stan": f"splines({shift.format(column)}, {cells}) * {in_stan}",
        }
    if isinstance(axis, Cycle):
        harmonics = axis.count(intervals) // 2
        period = float(axis.period)
        return f"{harmonics} harmonics of its period", {
            "python": f"waves(x[:, {first}] / {period!r}, {harmonics}, lib)",
            "stan": f"waves({column} / {period!r}, {harmonics})",
        }
    if isinstance(axis, Unwarped):
        line = f"{axis.centre!r} + {axis.width!r} * {{}}sinh({axis.offset!r} + {axis.gain!r} * {{}})"
        return "the line that is straight before the warp", {
            "python": line.format("lib.", f"x[:, {first}, None]"),
            "stan": f"to_matrix({line.format('', column)})",
        }
    assert isinstance(axis, Labels)
    if axis.labels == 2:
        return "the difference of its labels", {
            "python": f"(x[:, {first + 1}, None] - x[:, {first}, None]) / 2",
            "stan": f"to_matrix(x[ : , {first + 2}] - {column}) / 2",
        }
    return "a centred indicator for each label", {
        "python": f"(x[:, {first} : {first + axis.labels}] + 1) / 2 - 1 / {axis.labels}",
        "stan": f"(x[ : , {first + 1} : {first + axis.labels}] + 1) / 2 - 1.0 / {axis.labels}",
    }
