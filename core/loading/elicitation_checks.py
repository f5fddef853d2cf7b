"""Checks of what elicitation adds to a scene: beliefs about values, odds, experts, questions and log axes."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..errors import InputError, at, quote, suggest
from ..scene.beliefs import Belief, Shape, region_parts
from ..scene.dataset import Dataset
from ..scene.questions import read_question
from ..scene.schema import NetworkInput, Output, Scene
from ..wording import rounded


def elicited_parts(scene: Scene) -> Iterator[str]:
    yield from (f"beliefs[{i}]" for i, belief in enumerate(scene.beliefs) if is_elicited(belief))
    yield from (key for key in ("experts", "questions") if getattr(scene, key))
    yield from ["data.hidden"] * scene.hides_data
    yield from ["scale"] * any(axis.scale == "log" for axis in _axes(scene))


def is_elicited(belief: Belief) -> bool:
    return not belief.guided or belief.probability is not None or belief.expert is not None


def check_log_axes(scene: Scene, data: Dataset) -> None:
    if scene.output.scale == "log" and scene.classifies:
        raise InputError("output.scale: log-odds can be negative, so classification has no log axis.")
    if scene.network.units not in (None, "scaled") and any(axis.scale == "log" for axis in _axes(scene)):
        raise InputError('network.units: a log axis needs "scaled".')
    places = [*(f"inputs[{i}]" for i in range(len(scene.inputs))), "output"]
    for place, axis, values in zip(places, _axes(scene), [*data.compact.T, data.y], strict=True):
        with at(f"{place}.range"):
            _on_axis(axis.range or (), axis)
        with at("data"):
            _on_axis([values.min()] if len(values) else [], axis)
        if axis.scale == "log" and axis.range is None and not len(values):
            raise InputError(f"{place}: a log axis needs a range, such as [1, 1000].")


def check_elicited(scene: Scene) -> None:
    """Of a scene whose axes are resolved."""
    if (scene.tabular or not scene.sketchable) and (part := next(elicited_parts(scene), None)):
        raise InputError(f'{part}: this needs a scene of one or two numeric inputs, without "evaluation".')
    experts = [expert.name for expert in scene.experts or ()]
    if len(set(experts)) < len(experts) or (experts and not sum(e.weight for e in scene.experts or ())):
        raise InputError("experts: each needs a name of their own, and one at least a weight above zero.")
    for index, belief in enumerate(scene.beliefs):
        if belief.expert is not None and belief.expert not in experts:
            raise InputError(
                f'beliefs[{index}].expert: {quote(belief.expert)} is not in "experts". '
                + suggest(belief.expert, experts)
            )
        if scene.sketchable:
            _check_belief(belief, scene, f"beliefs[{index}]")
    for index, text in enumerate(scene.questions or ()):
        with at(f"questions[{index}]"):
            read_question(text, scene)


def _axes(scene: Scene) -> list[NetworkInput | Output]:
    return [*scene.inputs, scene.output]


def _check_belief(belief: Belief, scene: Scene, place: str) -> None:
    names = scene.names
    on_a_line = len(scene.inputs) == 1
    with at(f"{place}.along"):
        if (
            belief.type in ("convex", "concave")
            and belief.along not in names
            and (belief.along or not on_a_line)
        ):
            raise InputError(f"name the input along which it bends. {suggest(belief.along or '', names)}")
    with at(f"{place}.at"):
        if belief.at is not None and set(belief.at) != set(names):
            raise InputError(f"give a value for each input and no more: {', '.join(map(quote, names))}.")
        for axis, (low, high) in zip(scene.inputs if belief.at else (), scene.ranges, strict=False):
            _on_axis([where := (belief.at or {})[axis.name]], axis)
            if not low <= where <= high:
                raise InputError(
                    f"{rounded(where, 6)} lies outside the range of {quote(axis.name)}, "
                    f"{rounded(low, 6)} to {rounded(high, 6)}."
                )
    if belief.type == "near" and (belief.value is None) != on_a_line:
        raise InputError(
            f"{place}.value: a curve on two inputs needs the value along it, and one on one input has none."
        )
    with at(f"{place}.region"):
        for part in [part for part in region_parts(belief.region) if isinstance(part, Shape)]:
            for column, axis in enumerate(scene.inputs):
                _on_axis(
                    [*(part.box or {}).get(axis.name, ()), *(p[column] for p in part.polygon or ())], axis
                )
    drawn = [point for path in belief.strokes or [belief.curve or belief.guide_curve or ()] for point in path]
    with at(place):
        for column, axis in enumerate(scene.inputs):
            _on_axis([point[column] for point in drawn], axis)
        heights = [height for _, height in belief.curve or () if on_a_line]
        _check_values(
            [v for v in (belief.low, belief.high, belief.value, *heights) if v is not None], belief, scene
        )


def _check_values(values: list[float], belief: Belief, scene: Scene) -> None:
    _on_axis(values, scene.output)
    if scene.classifies:
        if outside := [value for value in values if not 0 <= value <= 1]:
            raise InputError(
                f"for classification, values are chances from 0 to 1, and {rounded(outside[0], 6)} is none."
            )
        if belief.type in ("range", "interval") and not any(0 < value < 1 for value in values):
            raise InputError("a chance always lies strictly between 0 and 1. Give one end that does too.")
        return
    scaled = scene.output_scaling.to_scaled(values)
    if np.any(np.abs(scaled) > 100):
        raise InputError("its values lie far outside the output's range. Check the range and the units.")
    if belief.low is not None and belief.high is not None and scaled[1] - scaled[0] < 2e-3:
        raise InputError(
            "it is narrower than a thousandth of the output's range. Widen it, or narrow the range."
        )


def _on_axis(values: Iterable[float], axis: NetworkInput | Output) -> None:
    if axis.scale == "log" and (lowest := min(values, default=1)) <= 0:
        raise InputError(
            f"{quote(axis.name or 'the output')} has a log axis, which holds only values above zero, "
            f"and {rounded(lowest, 6)} is not. Use a small positive value, or a linear axis."
        )
