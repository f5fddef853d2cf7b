"""Check a scene as a whole and fill in the defaults that shape its prior."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from .. import formula, limits
from ..arrays import Floats
from ..beliefs.kinds import check_kinds, firm_strength
from ..beliefs.push import default_reach
from ..errors import InputError, at, quote
from ..likelihoods import Likelihood, likelihood_of
from ..models.kind import model_kind
from ..scene.beliefs import Belief
from ..scene.counts import check_size_column
from ..scene.dataset import Dataset, load_dataset, remember_dataset
from ..scene.fields import Span
from ..scene.places import usual_value, value_of
from ..scene.schema import Input, NetworkInput, Output, Scene, indicator_name
from ..scene.slices import Slice
from ..scene.validate import validate
from ..tables import Table
from .check_regions import check_box, check_region
from .elicitation_checks import check_elicited, with_axes, with_whole_places
from .log_axes import check_log_axes, with_break

AnyInput = TypeVar("AnyInput", bound=Input)


def resolve(scene: Scene) -> Scene:
    """The scene with its defaults written out. Resolving it again changes nothing."""
    check_kinds(scene.beliefs)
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
    asks = bool(scene.questions) and not scene.sketchable
    inputs = [
        _with_usual(axis, data.compact[:, i], i) if asks or axis.usual is not None else axis
        for i, axis in enumerate(inputs)
    ]
    scene = scene.model_copy(update={"inputs": tuple(inputs)})
    scene = scene.model_copy(update={"model": model_kind(scene).resolved(scene, len(data))})
    scene = scene.model_copy(update={"output": _output(scene, data, likelihood), "beliefs": beliefs})
    remember_dataset(scene, data)
    scene = with_whole_places(scene)
    check_elicited(scene)
    if scene.view and (scene.view.along or scene.view.by or scene.view.at):
        Slice.of(scene, scene.view)
    return scene.model_copy(update={"model": model_kind(scene).completed(scene, data)})


def _with_usual(axis: NetworkInput, column: Floats, index: int) -> NetworkInput:
    with at(f"inputs[{index}].usual"):
        usual = usual_value(axis, column) if axis.usual is None else value_of(axis, axis.usual)
    return axis.model_copy(update={"usual": usual})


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
                    f"{quote(evaluation.group)} has {count:,} different value(s), "
                    f"but groups need 2 to {limits.CATEGORIES}."
                )
    sweep = evaluation.sweep
    if sweep is not None and len(sweep.strengths) * sweep.restarts > limits.SWEEP_FITS:
        raise InputError(
            f"evaluation.sweep: strengths times restarts is past the limit of {limits.SWEEP_FITS}."
        )


def resolve_input(axis: AnyInput, values: Floats, index: int) -> AnyInput:
    """Input number `index` with its range, which by default is that of its column `values`."""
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
        or _span(data.y)
    )
    width = np.log(span[1] / span[0]) if output.scale == "log" else span[1] - span[0]
    switches = {key: getattr(output, key) or None for key in ("overdispersed", "noise_varies", "heavy_tails")}
    if output.noise is not None and not 1e-6 <= output.noise / width <= 1e6:
        raise InputError("output.noise: it must be within a factor of a million of the output's range.")
    with at("output"):
        resolved = {"name": scene.output_name, "range": span, "classes": data.classes}
        return validate(Output, output.model_dump() | resolved | switches)


def _span(values: Floats) -> Span:
    low = float(values.min())
    high = float(values.max())
    margin = 0.0 if low < high else abs(low) / 2 or 1.0
    return low - margin, high + margin


def resolve_beliefs(
    beliefs: Sequence[Belief], names: Sequence[str], inputs: Sequence[NetworkInput] = ()
) -> tuple[Belief, ...]:
    """With their defaults, once guides and regions are checked against the features' `names`."""
    check_unique("beliefs' ids", [belief.id for belief in beliefs if belief.id is not None])
    for index, belief in enumerate(beliefs):
        with at(f"beliefs[{index}].guide"):
            _check_guide(belief, names)
        with at(f"beliefs[{index}].region"):
            check_region(belief.region, names, "input", inputs)
        if not inputs and (belief.only or belief.axes):
            raise InputError(f"beliefs[{index}]: 'only' and 'axes' are for a network or a formula.")
        with at(f"beliefs[{index}].only"):
            check_box(belief.only or {}, names, "input", inputs)
        if not belief.has_reach and belief.epsilon is not None:
            raise InputError(f'beliefs[{index}].epsilon: only the forms "push" and "hint" have a reach.')
    return tuple(_with_defaults(belief, len(names), of_a_simulator=not inputs) for belief in beliefs)


def _with_defaults(belief: Belief, features: int, *, of_a_simulator: bool) -> Belief:
    unstated = belief.strength is None
    formless = belief.guided and not belief.axes and "form" not in belief.model_fields_set
    if formless and unstated and features > 2 and not of_a_simulator:
        # Among many inputs a fit can meet a cosine by growing steep in the others.
        belief = belief.model_copy(update={"form": "slope"})
    usual = firm_strength(belief, features)
    strength = usual if unstated and belief.probability is None else belief.strength
    firm = (unstated if belief.firm is None else belief.firm) and (strength or 0) >= usual
    reach = (belief.epsilon or default_reach(features)) if belief.has_reach else None
    return belief.model_copy(
        update={"strength": strength, "firm": (firm and not of_a_simulator) or None, "epsilon": reach}
    )


def check_unique(place: str, names: Sequence[str]) -> None:
    """Raises InputError for a name that stands twice."""
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{place}: the name {quote(name)} is used twice.")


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


def _check_guide(belief: Belief, names: Sequence[str]) -> None:
    drawn_on = len(belief.axes or names)
    hint = ' With more, name its "axes".' if len(names) > drawn_on or len(names) > 2 else ""
    if isinstance(belief.guide, str):
        used = formula.variables(formula.parse(belief.guide, names))
        if belief.axes and not used <= set(belief.axes):
            raise InputError(f"it uses {quote(min(used - set(belief.axes)))}, which is not among its axes.")
    elif belief.guide_curve is not None and drawn_on != 1:
        raise InputError(f"a curve needs a scene with one input; use strokes for two.{hint}")
    elif belief.strokes is not None and drawn_on != 2:
        raise InputError(f"strokes need a scene with two inputs; use a curve for one.{hint}")
    elif belief.axes and (belief.learned or callable(belief.guide)):
        raise InputError('only a formula or a drawing can have "axes".')
