"""The formula's editor: putting one in the model's place, and changing it."""

import re
from collections.abc import Mapping
from typing import Any

from .. import formula
from ..errors import InputError, at
from ..models.kinds.formula import Formula, declared_names
from ..scene import Scene
from .edits import change
from .usual_formulas import USUAL, axes_of

_FEW_GROUPS = 4


def formula_of(scene: Scene) -> Formula | None:
    """The one that is being edited, or None before the first has been given."""
    return scene.model if isinstance(scene.model, Formula) else None


def with_usual_formula(scene: Scene, name: str) -> Scene:
    """One of USUAL along the first input.

    Further numeric inputs add a slope each. Each of a few groups gets a curve of its own.
    """
    first, *others = _numeric_features(scene)
    axes = axes_of(scene, first)
    text = USUAL[name](axes)
    # The inputs stand in it as placeholders so far, as one may have a parameter's name.
    placeholders = {f"_{index}": each for index, each in enumerate(scene.features)}
    small = [axis.name for axis in scene.inputs if 2 <= len(axis.categories or ()) <= _FEW_GROUPS]
    by = small[0] if small else None
    groups: dict[str, str | None] = dict.fromkeys(formula.parameters_in(text, list(placeholders)), by)
    for index in others:
        groups[f"slope{index + 1}"] = None
        term = f"slope{index + 1} * {axes_of(scene, index).since}"
        text = f"({text}) * exp({term})" if axes.link == "log" else f"{text} + {term}"
    names = {each: f"{each}_" if each in (*scene.features, scene.output_name) else each for each in groups}
    parameters = [{"name": names[each], "by": group} for each, group in groups.items()]
    return _with_model(scene, formula.rename(text, names | placeholders), parameters, "log-odds")


def _numeric_features(scene: Scene) -> list[int]:
    if not scene.numeric_names:
        raise InputError("A formula needs a numeric input.")
    return [scene.features.index(name) for name in scene.numeric_names]


def with_formula(scene: Scene, text: str) -> Scene:
    """Each name that is no input is a parameter. Known ones keep their priors, and new ones get a guess."""
    model = formula_of(scene)
    known = {p.name: p.model_dump(mode="json", exclude_none=True) for p in model.parameters} if model else {}
    # Where e was a parameter, a new e^x is still the exponential, unless that parameter was raised before.
    raised = model is not None and _raises_e(model.formula or "")
    with at("formula"):
        text = formula.right_side(text.strip(), scene.features, scene.output_name)
        names = declared_names(text, scene, [name for name in known if name != "e" or raised])
    # What the user has said that it gives stays. Otherwise that follows the formula.
    gives = model.gives if model and model.gives != model.usually_gives(scene) else None
    return _with_model(scene, text, [known.get(name, {"name": name}) for name in names], gives)


def _raises_e(text: str) -> bool:
    return re.search(r"(?<![^\W\d])e\s*(\^|\*\*|[⁰¹²³⁴-⁹⁻])", text) is not None


def with_gives(scene: Scene, gives: str) -> Scene:
    """Whether the formula is a "chance" or "log-odds"."""
    if (model := scene.to_dict().get("model")) is None:
        raise InputError("that formula is no longer there.")
    return change(scene, model=model | {"gives": gives})


def with_prior(scene: Scene, name: str, prior: Mapping[str, Any]) -> Scene:
    """`prior` is a parameter's `range` or `normal`, or the category that it differs `by`.

    An empty one has its range guessed again.
    """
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


def _with_model(scene: Scene, text: str, parameters: list[dict[str, Any]], gives: str | None) -> Scene:
    smoothing = present.smoothing if (present := formula_of(scene)) else None
    model = {"formula": text, "parameters": parameters, "gives": gives, "smoothing": smoothing}
    return change(scene, model=model)
