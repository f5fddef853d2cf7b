"""Giving a scene other rows or columns. What still makes sense stays, and the rest can be told beforehand."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, cast

import numpy as np

from .. import limits
from ..arrays import Floats
from ..beliefs.kinds import kind_of
from ..beliefs.kinds.direction import along_axis
from ..errors import InputError, listed, quote
from ..likelihoods import likelihood_of
from ..loading.files import load_untrusted
from ..loading.resolve_beliefs import is_elicited, resolve_beliefs
from ..models.kind import model_kind
from ..scene.beliefs import Belief, Shape, region_parts
from ..scene.data import Data
from ..scene.dataset import rows_where, sizes_of
from ..scene.model_keys import ModelKeys, model_kinds
from ..scene.passing_on import columns_of_belief
from ..scene.schema import NetworkInput, Output, Scene, indicator_name
from ..scene.subjects import as_stated
from ..tables import Table
from ..tables.bounds import BELOW
from ..wording import plural, rounded
from .column_values import is_log_spaced
from .edits import change, describes_an_example, for_other_inputs
from .rows import numbers_of, outputs_of, rows_as_data

# With no belief to tie them, axes that the rows would fill less of than this are fitted to the rows.
_LEAST_FILLED = 0.05
_SIZE_KEYS = {"proportion": "trials", "count": "exposure"}


@dataclass(frozen=True)
class Columns:
    """What a user has chosen of a table. `categories` are the inputs whose numbers stand for labels."""

    inputs: Sequence[str]
    output: str
    output_type: str = "regression"
    categories: Sequence[str] = ()
    size_column: str | None = None  # the trials of a proportion, or the exposure of a count
    error_column: str | None = None
    ending: tuple[str, str] | None = None  # the key of `output` for censored rows, and its column
    subjects: Sequence[str] | None = None  # None leaves them to the rows

    @property
    def beside_the_output(self) -> list[str]:
        return list(filter(None, [self.size_column, self.error_column, self.ending and self.ending[1]]))

    @property
    def new_output(self) -> dict[str, Any]:
        key = _SIZE_KEYS.get(self.output_type)
        return {"name": self.output, "type": self.output_type} | ({key: self.size_column} if key else {})


@dataclass(frozen=True)
class Replacement:
    """A proposed scene, as a file would write it. `scene` checks it, and may raise InputError."""

    document: dict[str, Any]
    consequences: list[str]  # sentences on what is lost, or changes without having been asked for

    def scene(self) -> Scene:
        return cast(Scene, load_untrusted(self.document))


def for_sketch(scene: Scene, table: Table, chosen: Columns, *, keeps_model: bool = False) -> Replacement:
    """Proposes a scene with the chosen columns alone, as plain rows.

    Args:
        scene: The present one.
        table: The new rows.
        chosen: One or two inputs, both numeric.
        keeps_model: Whether the model is to stay as it is, though nothing shows that anyone chose it.
    """
    _check(chosen)
    scene, switched = (scene, []) if keeps_model else _switched_for_rows(scene, table)
    inputs = [_same_input(scene, table, name) or {"name": name} for name in chosen.inputs]
    inputs = [_on_its_scale(axis, scene, table) for axis in inputs]
    output = _same_output(scene, table, chosen)
    document, consequences = _carried_over(scene, table, inputs, output, chosen)
    output = document["output"]
    numeric = [*inputs, output] if output["type"] == "regression" else inputs
    columns: dict[str, list[Any]] = {axis["name"]: numbers_of(table, axis["name"]) for axis in inputs}
    columns[output["name"]] = (outputs_of if output["type"] == "regression" else Table.cells)(
        table, output["name"]
    )
    if output["type"] in _SIZE_KEYS:
        # Checked here, while a message can still name the file's line.
        columns[output["name"]] = numbers_of(table, output["name"])
        sizes_of(scene.model_copy(update={"output": Output(**output)}), table, table.numbers(output["name"]))
    if (size_column := output.get("trials") or output.get("exposure")) is not None:
        columns.setdefault(size_column, numbers_of(table, size_column))
    beliefs = [Belief(**belief) for belief in document["beliefs"]]
    named = [name for belief in beliefs for name in columns_of_belief(belief, table, columns)]
    for name in [*named, *chosen.beside_the_output, *(chosen.subjects or ())]:
        if name not in map(table.find, columns):
            columns[name] = table.cells(name)
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    consequences += _fit_ranges(document, scene, table)
    for axis in numeric:
        if not axis.get("range"):
            axis["range"] = _padded_range(table, axis, 0.2) if axis is output else _input_range(table, axis)
        if axis is not output:
            axis["type"] = "date" if table.column(axis["name"]).kind == "date" else None
    if not keeps_model:
        consequences += _meet_rows(document, scene, table)
    return Replacement(
        document | {"data": rows_as_data(rows, scene), "evaluation": None}, consequences + switched
    )


def for_pad(scene: Scene, data: Data, chosen: Columns, *, keeps_model: bool = False) -> Replacement:
    """Proposes a scene for any choice of columns, by `for_sketch` or `for_table`. Other columns stay."""
    table = data.table
    numeric = [n for n in chosen.inputs if table.column(n).kind != "category" and n not in chosen.categories]
    # Under an axis of the scene's, text is a slip to point out.
    slips = [n for n in chosen.inputs if "range" in (_same_input(scene, table, n) or ())]
    if (
        {*numeric, *slips} == set(chosen.inputs)
        and len(chosen.inputs) <= 2
        and table.size <= limits.SKETCH_ROWS
        and scene.evaluation is None
    ):
        replacement = for_sketch(scene, table, chosen, keeps_model=keeps_model)
        return replace(replacement, document=replacement.document | {"data": _in_place_of(scene, data)})
    return for_table(scene, data, chosen, keeps_model=keeps_model)


def for_table(scene: Scene, data: Data, chosen: Columns, *, keeps_model: bool = False) -> Replacement:
    """Proposes a scene with the chosen inputs and output. The whole table stays, and any evaluation."""
    _check(chosen)
    table = data.table
    same_table = data == scene.data
    scene, switched = (scene, []) if keeps_model or same_table else _switched_for_rows(scene, table)
    inputs = []
    for name in chosen.inputs:
        labelled = name in chosen.categories or table.column(name).kind == "category"
        axis = _same_input(scene, table, name) or {"name": name}
        if labelled != ("categories" in axis):
            axis = {"name": axis["name"], "unit": axis.get("unit"), "type": "category" if labelled else None}
        elif not same_table and labelled:
            axis = _with_labels(axis, table, tied=bool(scene.beliefs or scene.parameters))
        elif not same_table:
            axis = _without_taken_range(axis, scene) | {"type": None}
        inputs.append(axis if labelled else _on_its_scale(axis, scene, table))
    output = _same_output(scene, table, chosen)
    if output is not None and not same_table and not scene.predicts_chance:
        output = _without_taken_range(output, scene)
    document, consequences = _carried_over(scene, table, inputs, output, chosen)
    if not same_table:
        consequences += _fit_ranges(document, scene, table)
        consequences += _adapt_evaluation(document.get("evaluation") or {}, table)
    if not same_table and not keeps_model:
        consequences += _meet_rows(document, scene, table)
    axis = document["output"]
    if axis["type"] == "regression" and not axis.get("range"):
        axis["range"] = _padded_range(table, axis, 0.1)
    return Replacement(document | {"data": _in_place_of(scene, data)}, consequences + switched)


def _on_its_scale(axis: dict[str, Any], scene: Scene, table: Table) -> dict[str, Any]:
    """On a log axis if its values are spaced so, unless the scene has settled that axis."""
    column = table.column(axis["name"])
    has_these_rows = scene.data is not None and scene.data.table is table
    tied = bool(scene.beliefs or scene.parameters) or scene.hides_data or has_these_rows
    settled = axis.get("scale") or axis.get("period") or (tied and axis["name"] in scene.numeric_names)
    allowed = scene.model.coordinates == "scaled" or not scene.model.prior_follows_axes
    if settled or not allowed or column.kind != "number" or not is_log_spaced(column.numbers):
        return axis
    return axis | {"scale": "log", "range": None}


def _in_place_of(scene: Scene, data: Data) -> dict[str, Any]:
    """As a scene writes them, and as hidden as its own."""
    return data.model_dump(exclude_none=True) | ({"hidden": True} if scene.hides_data else {})


def _with_labels(axis: dict[str, Any], table: Table, *, tied: bool) -> dict[str, Any]:
    """Its labels keep their order, and new ones follow. Those with no rows stay if a prior is `tied`."""
    found = {str(label).casefold(): label for label in table.column(axis["name"]).sorted_labels}
    known = {str(label).casefold(): label for label in axis["categories"]}
    if found.keys().isdisjoint(known):
        return {key: value for key, value in axis.items() if key != "categories"}
    kept = {key: label for key, label in known.items() if tied or key in found}
    return axis | {
        "categories": [*kept.values(), *(label for key, label in found.items() if key not in kept)]
    }


def _without_taken_range(axis: dict[str, Any], scene: Scene) -> dict[str, Any]:
    """The mere span of the last table's column follows the rows, unless a prior was agreed on it."""
    last = scene.data and scene.data.table
    if not axis.get("range") or not last or not last.size or _is_agreed(scene, scene.beliefs):
        return axis
    values = _known(last, axis)
    is_taken = axis["range"] == [values.min(), values.max()]
    return axis | {"range": None} if is_taken and axis.get("scale") != "log" else axis


def _is_agreed(scene: Scene, beliefs: Iterable[Belief]) -> bool:
    return scene.hides_data or any(map(is_elicited, beliefs))


def _check(chosen: Columns) -> None:
    if not chosen.inputs:
        raise InputError("Choose a column as an input.")
    if chosen.output in chosen.inputs:
        raise InputError(f"The column {quote(chosen.output)} cannot be both an input and the output.")
    if twice := {*chosen.inputs, chosen.output}.intersection(
        [*chosen.beside_the_output[bool(chosen.size_column) :], *(chosen.subjects or ())]
    ):
        raise InputError(f"The column {quote(twice.pop())} has been chosen for two things.")
    if chosen.output_type == "proportion" and chosen.size_column is None:
        raise InputError("Choose the column that has each row's number of trials.")


def _same_input(scene: Scene, table: Table, column: str) -> dict[str, Any] | None:
    same = [axis for axis in scene.inputs if table.get(axis.name) == table.find(column)]
    return same[0].model_dump(mode="json", exclude={"usual"}, exclude_none=True) if same else None


def _same_output(scene: Scene, table: Table, chosen: Columns) -> dict[str, Any] | None:
    if table.get(scene.output_name) != table.find(chosen.output) or scene.output.type != chosen.output_type:
        return None
    if (scene.output.size_column and table.get(scene.output.size_column)) != chosen.size_column:
        if scene.output.type == "count":  # its rates would be in other units
            return None
        scene = scene.model_copy(update={"output": scene.output.model_copy(update=chosen.new_output)})
    output = scene.output.to_dict()
    known = {str(label).casefold() for label in output.get("classes", ())}
    if known and not {str(label).casefold() for label in table.column(chosen.output).labels} <= known:
        return None
    return output


def _carried_over(
    scene: Scene, table: Table, inputs: list[dict[str, Any]], output: dict[str, Any] | None, chosen: Columns
) -> tuple[dict[str, Any], list[str]]:
    """The scene on new axes, without its data. `output` is None where it is another than before."""
    names = tuple(axis["name"] for axis in inputs)
    keeps_parameters = [each.name for each in scene.model.declared if names == scene.names]
    document = scene.model_copy(update={"data": None}).to_dict()
    document["subjects"] = _subjects(scene.varying_only([*names, *keeps_parameters]), table, chosen)
    features = [feature for axis in inputs for feature in _features(axis, table)]
    numeric = tuple(axis["name"] for axis in inputs if axis.get("type") != "category")
    gains_groups = scene.sketchable and numeric == scene.names != names
    beliefs = [_on_named_axes(belief, scene) if gains_groups else belief for belief in scene.beliefs]
    stays = [
        _fits(belief, scene, numeric if gains_groups else names, features, table)
        and (output is not None or not kind_of(belief).about_values)
        for belief in beliefs
    ]
    document["beliefs"] = [belief.to_dict() for belief in compress(beliefs, stays)]
    if len(features) != len(scene.features):
        document["beliefs"] = [for_other_inputs(belief) for belief in document["beliefs"]]
    document |= {
        "inputs": inputs,
        "output": _with_precision(output or chosen.new_output, table, chosen, is_new=output is None),
    }
    lost = [f"belief {number}" for number, kept in enumerate(stays, start=1) if not kept]
    if (output is None or names != scene.names) and document.pop("questions", None):
        lost.append("the questions")
    if (output is None or names != scene.names) and document.pop("plan", None):
        lost.append("the plan")
    if (output is None or names != scene.names) and document.pop("ask", None):
        lost.append("the question that was asked")
    if output is None and scene.output.noise_level is not None:
        lost.append("the noise level")
    if output is None and likelihood_of(scene).switches:
        lost.append("the kind of scatter")
    if output is None:
        document = {key: value for key, value in document.items() if not describes_an_example(key, value)}
    consequences = [f"This removes what is about other columns: {listed(lost, 20)}."] if lost else []
    placed = [number for number, belief in enumerate(beliefs, start=1) if belief.at and stays[number - 1]]
    if gains_groups and placed:
        consequences.append(
            f"{plural('Belief', len(placed))} {listed(placed, 16)} will be about the commonest group. "
            "Edit names another."
        )
    consequences += model_kind(scene).carry_over(document, scene, features)
    if output is None and document["beliefs"]:
        kept = listed((number for number, kept in enumerate(stays, start=1) if kept), 16)
        consequences.append(f"{plural('Belief', sum(stays))} {kept} will be about {chosen.output}.")
    return document, consequences


def _subjects(scene: Scene, table: Table, chosen: Columns) -> list[dict[str, Any]] | None:
    """What the scene states of a column stays with it."""
    stated = {table.get(each.column): each.to_dict() for each in as_stated(scene.subjects) or ()}
    if chosen.subjects is None:
        return None
    return [stated.get(name, {"column": name}) for name in chosen.subjects]


def _with_precision(output: dict[str, Any], table: Table, chosen: Columns, *, is_new: bool) -> dict[str, Any]:
    """With the columns that say how well each row is known."""
    kept = {key: value for key, value in output.items() if key not in ("event", "censored")}
    if chosen.error_column or isinstance(output.get("noise"), str):
        kept |= {"noise": chosen.error_column} | ({"noise_varies": None} if chosen.error_column else {})
    kept |= dict([chosen.ending] if chosen.ending else [])
    return kept | ({"scale": "log"} if is_new and _stays_positive(table, output, chosen) else {})


def _stays_positive(table: Table, output: dict[str, Any], chosen: Columns) -> bool:
    """As lifetimes do, and what lies under an assay's limit. On a linear axis the fit would go on below 0."""
    sides = table.column(output["name"]).sides
    is_cut = chosen.ending is not None or (sides is not None and np.any(sides == BELOW))
    return bool(is_cut and output["type"] == "regression" and np.all(_known(table, output) > 0))


def _on_named_axes(belief: Belief, scene: Scene) -> Belief:
    """So that what was drawn on a sketch still says the same beside a group."""
    named: dict[str, Any] = {}
    # Without its axes, a direction beside a group would hold only at the rows.
    if belief.is_drawn or along_axis(belief, scene):
        named["axes"] = scene.names
    if "along" in kind_of(belief).takes:
        named["along"] = belief.along or scene.names[0]
    if parts := region_parts(belief.region):
        placed = [
            part.model_copy(update={"axes": scene.names})
            if isinstance(part, Shape) and part.polygon
            else part
            for part in parts
        ]
        named["region"] = tuple(placed) if isinstance(belief.region, tuple) else placed[0]
    return belief.model_copy(update=named)


def has_given_model(scene: Scene) -> bool:
    """Whether its model is still a default, and so was neither picked nor tuned."""
    model = model_kind(scene)
    if not model.nonparametric:
        return False
    # With rows, a network has other defaults than without, so one that was picked beside them differs.
    return any(model == type(model)(**keys).resolved(scene, 0) for keys in ({}, model.unnamed(None)))


def with_model_for_rows(scene: Scene) -> Scene:
    """The scene with the model that is the default where there are rows."""
    model = _model_for_rows()
    return change(scene, **{model.key: model.to_dict()})


def _model_for_rows() -> ModelKeys:
    default = next(kind for kind in model_kinds().values() if kind.for_rows)
    return default(**default.unnamed(None))


def _switched_for_rows(scene: Scene, table: Table) -> tuple[Scene, list[str]]:
    """With the default model for rows in place of one that nobody chose, and a sentence if that is a change.

    Hidden data wait for a prior to be agreed on, which is of the model that there is.
    """
    is_new = table.size and (scene.data is None or scene.data.table is not table)
    if not is_new or scene.model.for_rows or scene.hides_data or not has_given_model(scene):
        return scene, []
    model = _model_for_rows()
    said = f"The rows get {model.noun}, in place of {scene.model.noun}. Model changes that."
    return scene.model_copy(update={"model": model}), [said]


def _meet_rows(document: dict[str, Any], scene: Scene, table: Table) -> Iterator[str]:
    """Lets the model in `document` adapt to new rows, and says how."""
    agreed = _is_agreed(scene, (Belief(**belief) for belief in document["beliefs"]))
    if table.size and not agreed and scene.model.key in document:
        yield from model_kind(scene).meet_rows(document)


def _features(axis: dict[str, Any], table: Table) -> list[str]:
    if axis.get("type") != "category" or "categories" in axis:
        return list(NetworkInput(**axis).features)
    return [
        indicator_name(axis["name"], label)
        for label in table.column(axis["name"]).labels[: limits.CATEGORIES]
    ]


def _fits(belief: Belief, scene: Scene, names: tuple[str, ...], features: list[str], table: Table) -> bool:
    """Whether it says the same of these inputs."""
    drawn = belief.is_drawn or any(part.polygon and not part.axes for part in belief.shapes)
    along_the_only = "along" in kind_of(belief).takes and belief.along is None
    if (drawn or along_the_only) and names != scene.names and not belief.axes:
        return False
    by = belief.compared_by
    kept = [axis for axis in scene.inputs if set(axis.features) <= set(features)]
    if not {*(belief.axes or ()), *(belief.at or ()), *filter(None, [by])} <= {axis.name for axis in kept}:
        return False
    if (belief.at and set(belief.at) != set(names)) or belief.along not in (None, *names):
        return False
    if not belief.guided and set(names).isdisjoint(scene.names):
        return False
    try:
        resolve_beliefs([belief], features, kept or scene.inputs[:1])
        list(columns_of_belief(belief, table, names))
    except InputError:
        return False
    return True


def _adapt_evaluation(evaluation: dict[str, Any], table: Table) -> Iterator[str]:
    """Changes `evaluation` to suit another table, and says how."""
    group = evaluation.get("group")
    if group and table.get(group) is None:
        del evaluation["group"]
        yield f"The groups by {group} go, as this table has no such column."
    condition = evaluation.get("holdout")
    if isinstance(condition, str):
        try:
            rows_where(table, condition, [])
        except InputError:
            evaluation["holdout"] = 0.2
            yield f"A fifth of the rows is held out, in place of those with {condition}."


def _fit_ranges(document: dict[str, Any], scene: Scene, table: Table) -> Iterator[str]:
    """Changes the ranges that `document` has for new rows, and says how."""
    output = document["output"]
    tied = bool(document["beliefs"]) or scene.hides_data
    if output["type"] == "count" and output.get("range") and not tied:
        yield from _fit_rates(output, table)
    for axis in [*document["inputs"], *([output] if output["type"] == "regression" else [])]:
        if axis.get("range") and len(_known(table, axis)):
            yield from _fit_range(axis, table, axis is output, tied=tied)


def _fit_range(axis: dict[str, Any], table: Table, is_output: bool, *, tied: bool) -> Iterator[str]:
    """A range shapes the prior, so it stays where it can. `tied` says that a prior has been stated on it."""
    before = axis["range"]
    values = _known(table, axis)
    low = float(values.min())
    high = float(values.max())
    outside = low < before[0] or high > before[1]
    dwarfed = high - low < _LEAST_FILLED * (before[1] - before[0]) and len(values) > 2
    if tied and is_output and outside:
        yield (
            f"Some rows lie outside the range of {axis['name']}. It sets the prior's scale, so it stays; "
            "Axes widens it."
        )
        return
    if not tied and (outside or dwarfed) and axis.get("scale") != "log":
        axis["range"] = _padded_range(table, axis, 0.2) if is_output else _input_range(table, axis)
    elif outside:
        axis["range"] = min(low, before[0]), max(high, before[1])
    else:
        return
    start = rounded(axis["range"][0], 6)
    end = rounded(axis["range"][1], 6)
    yield f"The range of {axis['name']} becomes {start} to {end} to suit the rows, which changes the prior."


def _fit_rates(output: dict[str, Any], table: Table) -> Iterator[str]:
    """As `_fit_range`, for a count on which no prior has been stated."""
    counts = table.numbers(output["name"])
    exposures = table.numbers(output["exposure"]) if output.get("exposure") else np.ones(table.size)
    rates = counts[exposures > 0] / exposures[exposures > 0]
    high = np.nanmax(rates, initial=0)
    if not _LEAST_FILLED * output["range"][1] <= high <= output["range"][1]:
        output["range"] = None
        yield f"The range of {output['name']} is fitted to the rows, which changes the prior."


def _known(table: Table, axis: dict[str, Any]) -> Floats:
    column = table.column(axis["name"])
    values = table.numbers(axis["name"]) if column.sides is None else column.numbers
    return np.asarray(values[np.isfinite(values)])


def _input_range(table: Table, axis: dict[str, Any]) -> tuple[float, float] | None:
    """Its room ends at a 0 that the rows do not cross, as there is no dose or age beyond it."""
    if (span := _padded_range(table, axis, 0.1)) is None:
        return None
    values = _known(table, axis)
    if values.min() >= 0:
        return max(span[0], 0.0), span[1]
    return (span[0], min(span[1], 0.0)) if values.max() <= 0 else span


def _padded_range(table: Table, axis: dict[str, Any], margin: float) -> tuple[float, float] | None:
    """With round ends that leave room around the column's values. None leaves it to the scene's default."""
    if not len(values := _known(table, axis)) or axis.get("scale") == "log":
        return None
    width = float(np.ptp(values)) or abs(float(values[0])) or 1.0
    step = 10.0 ** np.floor(np.log10(width / 4))
    low = np.floor((values.min() - margin * width) / step)
    high = np.ceil((values.max() + margin * width) / step)
    return float(f"{low * step:.15g}"), float(f"{high * step:.15g}")
