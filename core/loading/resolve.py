"""Check a scene as a whole, and fill in the defaults of its axes, its output and its model."""

from typing import TypeVar

import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.kinds import check_kinds
from ..errors import InputError, at, quote
from ..likelihoods import Likelihood, likelihood_of
from ..models.kind import model_kind
from ..scene.dataset import Dataset, check_size_column, load_dataset, remember_dataset
from ..scene.fields import Span, validate
from ..scene.places import Slice, usual_value, value_of
from ..scene.precision import with_room_beyond
from ..scene.schema import Input, NetworkInput, Output, Scene, check_on_axis, indicator_name
from ..scene.subjects import as_stated
from ..tables import Table
from ..wording import counted, number, rounded
from .resolve_beliefs import (
    check_count,
    check_elicited,
    check_unique,
    resolve_beliefs,
    with_axes,
    with_whole_places,
)
from .resolve_subjects import resolve_subjects

AnyInput = TypeVar("AnyInput", bound=Input)

# With no rows to go by, the logarithmic part reaches down to this share of the range's top.
_LOWEST_SHARE = 0.005
_FEWEST_CYCLES = 0.1


def resolve(scene: Scene) -> Scene:
    """The scene with its defaults written out. Resolving it again changes nothing."""
    check_count(scene)
    check_kinds(scene.beliefs)
    scene = scene.model_copy(update={"subjects": as_stated(scene.subjects)})
    likelihood = likelihood_of(scene)
    check_unique("inputs and output", [*scene.names, scene.output_name])
    with at("data"):
        scene = _with_listed_labels_kept(scene)
        table = Table({}, 0) if scene.data is None else scene.data.table
    typed = tuple(_with_type(axis, table, index) for index, axis in enumerate(scene.inputs))
    scene = scene.model_copy(update={"inputs": typed})
    check_unique("inputs", scene.features)
    _check_size(scene, table)
    beliefs = resolve_beliefs(with_axes(scene), scene.features, scene.inputs)
    check_size_column(scene, table)
    data = load_dataset(scene)
    _check_evaluation(scene, data)
    seen = np.concatenate([data.compact, data.held_out.compact, data.unlabelled.compact])
    broken = tuple(with_break(axis, seen[:, i], i) for i, axis in enumerate(typed))
    check_log_axes(scene.model_copy(update={"inputs": broken}), data)
    inputs = [
        axis if axis.categories else resolve_input(axis, seen[:, i], i) for i, axis in enumerate(broken)
    ]
    # A question's text does not say where the inputs that it leaves out are held.
    asks = bool(scene.questions or scene.plan) and not scene.sketchable
    inputs = [
        _with_usual(axis, data.compact[:, i], i) if asks or axis.usual is not None else axis
        for i, axis in enumerate(inputs)
    ]
    scene = scene.model_copy(update={"inputs": tuple(inputs)})
    for index, axis in enumerate(inputs):
        with at(f"inputs[{index}].period"):
            _check_period(axis, scene)
    scene = scene.model_copy(update={"model": model_kind(scene).resolved(scene, len(data))})
    scene = scene.model_copy(update={"output": _output(scene, data, likelihood), "beliefs": beliefs})
    subjects = resolve_subjects(scene, data)
    data = data if scene.subjects else data.with_subjects(subjects or ())
    scene = scene.model_copy(update={"subjects": subjects})
    remember_dataset(scene, data)
    scene = with_whole_places(scene)
    check_elicited(scene)
    if scene.view and scene.view.names_a_slice:
        Slice.of(scene, scene.view)
    return scene.model_copy(update={"model": model_kind(scene).completed(scene, data)})


def _with_usual(axis: NetworkInput, column: Floats, index: int) -> NetworkInput:
    with at(f"inputs[{index}].usual"):
        usual = usual_value(axis, column) if axis.usual is None else value_of(axis, axis.usual)
    return axis.model_copy(update={"usual": usual})


def _check_period(axis: NetworkInput, scene: Scene) -> None:
    if axis.period is None:
        return
    name = quote(axis.name)
    if axis.range is None:
        raise InputError(f"{name} is a category, and only a number or a date can repeat.")
    if axis.scale == "log":
        raise InputError(f"{name} cannot both repeat and have a log axis.")
    if not scene.model.repeats:
        raise InputError(f"{scene.model.noun} cannot be made to repeat. Choose the smooth model.")
    is_date = axis.type == "date"
    start = f"the range of {name} is {rounded(axis.range[1] - axis.range[0])}{' years' * is_date} long"
    unit = (
        "A date's period is in years: 1 is a year, and 0.019165 a week."
        if is_date
        else "A period is in the input's own units."
    )
    if axis.cycles > limits.CYCLES:
        raise InputError(
            f"{start}, which is {rounded(axis.cycles)} periods of {number(axis.period)}; the limit is "
            f"{limits.CYCLES}. {unit} If it is right, give each row's place within its cycle as the input."
        )
    # Days or months have then been taken for years.
    if axis.cycles < (1 if is_date and axis.period > 1 else _FEWEST_CYCLES):
        raise InputError(f"{start}, too short to show a period of {number(axis.period)}. {unit}")


def _with_listed_labels_kept(scene: Scene) -> Scene:
    """A word such as "NA" is a label just if the scene lists it among the categories or classes."""
    data = scene.data
    if data is None or data.builtin or not data.table.size:
        return scene
    listed = {axis.name: axis.categories for axis in scene.inputs} | {scene.output_name: scene.output.classes}
    return scene.model_copy(update={"data": data.with_labels(listed)})


def _with_type(axis: NetworkInput, table: Table, index: int) -> NetworkInput:
    with at("data"):
        column = table.column(axis.name) if table.size else None
        if column is not None and not len(column.values):
            raise InputError(f"no row has a value in the column {quote(axis.name)}.")
    # Text under a range is a mistake to point out, not a category.
    found = column.kind if column and not (axis.range and column.kind == "category") else "number"
    kind = axis.type or ("category" if axis.categories else found)
    with at(f"inputs[{index}]"):
        if (axis.range if kind == "category" else axis.categories) is not None:
            raise InputError("an input has a range or categories, as its type says, and never both.")
        if kind != "category":
            return axis.model_copy(update={"type": "date"}) if kind == "date" else axis
        labels = axis.categories or (tuple(column.sorted_labels) if column else ())
        if not labels or None in labels:
            raise InputError(f"{quote(axis.name)} needs its categories listed, or data to take them from.")
        if len(labels) > limits.CATEGORIES:
            raise InputError(
                f"{quote(axis.name)} has {len(labels):,} different values, such as {quote(labels[0])}; "
                f"the limit is {limits.CATEGORIES} categories. Leave it out, or merge the rare ones."
            )
        check_unique("categories", [indicator_name(axis.name, label) for label in labels])
        return axis.model_copy(update={"type": "category", "categories": labels})


def _check_evaluation(scene: Scene, data: Dataset) -> None:
    if (evaluation := scene.evaluation) is None:
        return
    if not len(data):
        raise InputError("evaluation: there is no data to evaluate on.")
    if evaluation.group is not None:
        with at("evaluation.group"):
            count = len(data.table.column(evaluation.group).sorted_labels)
            if not 2 <= count <= limits.CATEGORIES:
                raise InputError(
                    f"{quote(evaluation.group)} has {counted(count, 'different value')}, "
                    f"but groups need 2 to {limits.CATEGORIES}."
                )
    sweep = evaluation.sweep
    if sweep is not None and len(sweep.strengths) * sweep.restarts > limits.SWEEP_FITS:
        raise InputError(
            f"evaluation.sweep: strengths times restarts is past the limit of {limits.SWEEP_FITS}."
        )


def resolve_input(axis: AnyInput, values: Floats, index: int) -> AnyInput:
    """An input with its range, which by default is that of its column.

    Args:
        axis: The input.
        values: Its column, (rows,) in the user's units.
        index: Its place among the inputs, for messages.
    """
    if axis.range is not None:
        return axis
    with at(f"inputs[{index}]"):
        if not len(values):
            raise InputError(f"{quote(axis.name)} needs a range, as there is no data to take it from.")
        return validate(type(axis), {**axis.model_dump(), "range": _span(values)})


def _output(scene: Scene, data: Dataset, likelihood: Likelihood) -> Output:
    output = scene.output
    usual = likelihood.usual_range(scene, data)
    span = (
        output.range
        or (None if len(data) else model_kind(scene).output_range(scene))
        or usual
        or _span(with_room_beyond(data.y, data.side, log=output.scale == "log"))
    )
    width = np.log(span[1] / span[0]) if output.scale == "log" else span[1] - span[0]
    if output.noise_level is not None and not 1e-6 <= output.noise_level / width <= 1e6:
        raise InputError("output.noise: it must be within a factor of a million of the output's range.")
    with at("output"):
        resolved = {"name": scene.output_name, "range": span, "classes": data.classes}
        return validate(Output, output.model_dump() | resolved)


def _span(values: Floats) -> Span:
    low = float(values.min())
    high = float(values.max())
    margin = 0.0 if low < high else abs(low) / 2 or 1.0
    return low - margin, high + margin


def _check_size(scene: Scene, table: Table) -> None:
    if table.size * len(scene.features) > limits.ENCODED_VALUES:
        raise InputError(
            f"data: {table.size:,} rows by {len(scene.features):,} numeric inputs and categories is past the "
            f"limit of {limits.ENCODED_VALUES:,} values. Use fewer of either."
        )
    inference = scene.inference
    budget = None if inference.method in ("map", "vi") else inference.max_iterations
    if budget is not None and budget * inference.chains < inference.draws:
        raise InputError(
            f"inference.max_iterations: {inference.chains} chains of {budget:,} iterations "
            f"cannot give {inference.draws:,} draws. Allow more iterations, or keep fewer draws."
        )


def with_break(axis: NetworkInput, values: Floats, index: int) -> NetworkInput:
    """An input with `linear_below` set if it is a log axis that holds 0, and unset otherwise.

    Args:
        axis: The input.
        values: Its column, (rows,) in the user's units.
        index: Its place among the inputs, for messages.
    """
    given = [*(axis.range or ()), *values[values == 0][:1]]
    if axis.scale != "log" or 0 not in given:
        return axis if axis.linear_below is None else axis.model_copy(update={"linear_below": None})
    high = axis.range[1] if axis.range else values.max()
    if high <= 0:
        raise InputError(f"inputs[{index}]: a log axis needs some values above zero.")
    positive = [*values[values > 0], *(end for end in axis.range or () if end > 0)]
    lowest = min(positive) / 2 if min(positive) < high else _LOWEST_SHARE * high
    linear_below = axis.linear_below or float(f"{lowest:.2g}")
    if not 1e-30 * high < linear_below < high:
        raise InputError(f"inputs[{index}].linear_below: the break has to lie within the range.")
    return axis.model_copy(update={"linear_below": linear_below})


def check_log_axes(scene: Scene, data: Dataset) -> None:
    """Raises InputError where a range or a row does not fit on a log axis."""
    axes: list[NetworkInput | Output] = [*scene.inputs, scene.output]
    if scene.output.scale == "log" and scene.predicts_chance:
        raise InputError(f"output.scale: log-odds can be negative, so {scene.output.type} has no log axis.")
    places = [*(f"inputs[{i}]" for i in range(len(scene.inputs))), "output"]
    # It is a count's rate that lies on the axis, and that is never 0.
    outputs = data.y[:0] if scene.link == "log" else data.y
    for place, axis, values in zip(places, axes, [*data.compact.T, outputs], strict=True):
        with at(f"{place}.range"):
            check_on_axis(axis.range or (), axis)
        with at("data"):
            check_on_axis([values.min()] if len(values) else [], axis)
        if axis.scale == "log" and axis.range is None and not len(data):
            raise InputError(f"{place}: a log axis needs a range, such as [1, 1000].")
