"""Putting a formula in the network's place, and changing it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .. import formula, limits
from ..errors import InputError, at
from ..loading.resolve_formula import free_values
from ..scene import Scene
from ..scene.parameters import Parameter
from .edits import change
from .usual_formulas import USUAL, axes_of, half_range, short

_SWEEPS = 3
_FEW_GROUPS = 4


def with_usual_formula(scene: Scene, name: str) -> Scene:
    """One of USUAL along the first input, with ranges that suit the axes.

    Further numeric inputs add a slope each. Each of a few groups gets a curve of its own.
    """
    first, *others = _numeric_features(scene)
    axes = axes_of(scene, first)
    text, ranges = USUAL[name](axes)
    small = [axis.name for axis in scene.inputs if 2 <= len(axis.categories or ()) <= _FEW_GROUPS]
    groups = dict.fromkeys(ranges, small[0]) if small else {}
    for index in others:
        other = axes_of(scene, index)
        height = np.log(axes.high / axes.low) if axes.link == "log" else axes.height
        ranges[f"slope{index + 1}"] = (-short(height / other.width / 2), short(height / other.width / 2))
        term = f"slope{index + 1} * {other.since}"
        text = f"({text}) * exp({term})" if axes.link == "log" else f"{text} + {term}"
    # The inputs stand in it as placeholders so far, as one may have a parameter's name.
    names = {each: f"{each}_" if each in (*scene.features, scene.output_name) else each for each in ranges}
    text = formula.rename(text, names | {f"_{index}": each for index, each in enumerate(scene.features)})
    parameters = [
        {"name": names[each], "range": span, "by": groups.get(each)} for each, span in ranges.items()
    ]
    return _with_model(scene, text, parameters)


def _numeric_features(scene: Scene) -> list[int]:
    if not scene.numeric_names:
        raise InputError("A formula needs a numeric input.")
    return [scene.features.index(name) for name in scene.numeric_names]


def with_formula(scene: Scene, text: str) -> Scene:
    """Each name that is no input is a parameter. Known ones keep their priors, and new ones get a guess."""
    with at("formula"):
        left, equals, right = text.partition("=")
        text = (right if equals and left.strip(" `") == scene.output_name else text).strip()
        names = [name for name in formula.names_in(text) if name not in scene.features]
        if not 1 <= len(names) <= limits.MODEL_PARAMETERS:
            raise InputError(f"it needs 1 to {limits.MODEL_PARAMETERS} parameters, and has {len(names)}.")
        if len(names) == len(formula.names_in(text)):
            inputs = " or ".join(map(formula.spell, scene.features[:4]))
            raise InputError(f"it uses no input. Write it with {inputs}, or rename that under Axes.")
    known: dict[str, Parameter] = {each.name: each for each in scene.model.parameters} if scene.model else {}
    parameters = _guessed(scene, text, names, known)
    return _with_model(scene, text, [each.model_dump(mode="json", exclude_none=True) for each in parameters])


def with_prior(scene: Scene, name: str, prior: Mapping[str, Any]) -> Scene:
    """`prior` is a parameter's `range` or `normal`, or the category that it differs `by`."""
    model = scene.to_dict().get("model")
    if model is None or name not in [each["name"] for each in model["parameters"]]:
        raise InputError("that parameter is no longer there.")
    parameters = [
        {key: value for key, value in each.items() if "by" in prior or key in ("name", "unit", "by")}
        | dict(prior)
        if each["name"] == name
        else each
        for each in model["parameters"]
    ]
    return change(scene, model=model | {"parameters": parameters})


def without_formula(scene: Scene) -> Scene:
    return change(scene, model=None)


def carry_over(document: dict[str, Any], scene: Scene, features: Sequence[str]) -> Iterator[str]:
    """Changes the formula of `document`, which is `scene` on other inputs, to suit them. It says how."""
    if scene.model is None:
        return
    names = [axis["name"] for axis in document["inputs"] if axis.get("type") == "category"]
    for parameter in [
        each for each in document["model"]["parameters"] if each.get("by") not in (None, *names)
    ]:
        yield f"The parameter {parameter['name']} no longer differs by {parameter.pop('by')}."
    text = scene.model.formula
    used = set(formula.names_in(text)) & set(scene.features) if text else set(scene.features)
    gone = [name for name in scene.features if name in used and name not in features]
    fresh = [name for name in features if name not in scene.features]
    clashes = {*features, document["output"]["name"]} & set(scene.model.names)
    if clashes or (text is None and (gone or fresh)) or (gone and len(gone) != len(fresh)):
        del document["model"]
        yield "The network takes the place of the formula, which was written for other columns."
    elif gone and text is not None:
        document["model"]["formula"] = formula.rename(text, dict(zip(gone, fresh, strict=True)))
        yield f"The formula becomes {document['model']['formula']}. Check its parameters' ranges."


def _with_model(scene: Scene, text: str, parameters: list[dict[str, Any]]) -> Scene:
    smoothing = scene.model and scene.model.smoothing
    return change(
        scene, network={}, model={"formula": text, "parameters": parameters, "smoothing": smoothing}
    )


def _guessed(
    scene: Scene, text: str, names: Sequence[str], known: Mapping[str, Parameter]
) -> list[Parameter]:
    """Among ranges of the axes' sizes, those that make the curves fill the plot, one parameter at a time."""
    numeric = _numeric_features(scene) if scene.numeric_names else [0]
    axes = axes_of(scene, numeric[0])
    spans = [
        (0.5, 4),
        (0, 1),
        (axes.low, axes.high),
        (0, short(axes.height)),
        (-short(axes.height), short(axes.height)),
    ]
    for index in numeric[:3]:
        own = axes_of(scene, index)
        spans += [own.span, half_range(own)["half"], (0, short(5 / own.width))]
        spans += [(-size, size) for power in (1, 2) if (size := short(axes.height / own.width**power))]
    chosen = {name: known.get(name) or Parameter(name=name, range=spans[0]) for name in names}

    def filling(trial: Parameter) -> float:
        values = free_values(text, list((chosen | {trial.name: trial}).values()), scene)
        scaled = np.clip(np.nan_to_num(scene.output_scaling.to_scaled(values), nan=1e6), -1e6, 1e6)
        seen = np.clip(scaled, -1, 1)
        variety = (seen.std(axis=0).mean() + 0.01) * (seen.std(axis=1).mean() + 0.01)
        return float(np.log(variety) - 2 * np.log1p(scaled**4).mean())

    for name in [name for name in names if name not in known] * _SWEEPS:
        chosen[name] = max((Parameter(name=name, range=span) for span in spans), key=filling)
    return list(chosen.values())
