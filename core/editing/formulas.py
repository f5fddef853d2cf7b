"""Editing a formula model: the usual curves that can be picked by name, typed formulas, and their priors."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .. import formula
from ..errors import InputError, at
from ..models.kinds.formula import Formula, declared_names
from ..scene import Scene
from ..wording import number
from .edits import change

_FEW_GROUPS = 4


class Axes(NamedTuple):
    """What a usual curve needs to know to suit the plot."""

    x: str  # a placeholder for the input: _0 for the first
    since: str  # the same from the start of its range, where that is far from 0
    past_middle: str  # how far it is beyond the parameter `middle`, along its axis
    link: str  # "log" where the values have to be positive

    @property
    def rise(self) -> str:
        """A positive curve names both of its levels, so that it can fall without passing 0."""
        return "(last - base)" if self.link == "log" else "top"


def _line(axes: Axes) -> str:
    line = f"intercept + slope * {axes.since}"
    return f"exp({line})" if axes.link == "log" else line


def _logistic(axes: Axes) -> str:
    if axes.link == "logit":  # a line in the log-odds is a logistic curve in the chance
        return f"slope * {axes.past_middle}"
    return f"base + {axes.rise} / (1 + exp(-steepness * {axes.past_middle}))"


def _decay(axes: Axes) -> str:
    excess = "(first - base)" if axes.link == "log" else "excess"
    return f"base + {excess} * exp(-decay * {axes.since})"


USUAL: dict[str, Callable[[Axes], str]] = {
    "line": _line,
    "logistic": _logistic,
    "Emax": lambda axes: f"base + {axes.rise} * {axes.since} / (half + {axes.since})",
    "Hill": lambda axes: f"base + {axes.rise} * {axes.since}^hill / (half^hill + {axes.since}^hill)",
    "Michaelis–Menten": lambda axes: f"Vmax * {axes.since} / (Km + {axes.since})",
    "exponential decay": _decay,
    "Gompertz": lambda axes: f"top * exp(-exp(-growth * ({axes.x} - turn)))",
}


def axes_of(scene: Scene, index: int) -> Axes:
    """How the usual curves write the feature with this index."""
    start, end = scene.ranges[index]
    x = f"_{index}"
    offset = number(abs(start)).replace(",", "")
    since = x if 0 <= start < end - start else f"({x} {'-' if start > 0 else '+'} {offset})"
    logarithmic = scene.input_scaling.axis(index).log[0] and start > 0
    past_middle = f"log({x} / middle)" if logarithmic else f"({x} - middle)"
    return Axes(x, since, past_middle, "log" if scene.models_logarithm else scene.link)


def formula_of(scene: Scene) -> Formula | None:
    """The scene's formula, or None if it has another model."""
    return scene.model if isinstance(scene.model, Formula) else None


def with_usual_formula(scene: Scene, name: str) -> Scene:
    """The scene with the curve `name` of USUAL along its first numeric input.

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
    """The scene with a typed formula. Known parameters keep their priors, and new ones get a guess."""
    model = formula_of(scene)
    known = {p.name: p.to_dict() for p in model.parameters} if model else {}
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
    """The scene with its formula read as a "chance" or as "log-odds"."""
    if (model := scene.to_dict().get("model")) is None:
        raise InputError("that formula is no longer there.")
    return change(scene, model=model | {"gives": gives})


def with_prior(scene: Scene, name: str, prior: Mapping[str, Any]) -> Scene:
    """The scene with one parameter's prior changed.

    Args:
        scene: One with a formula.
        name: The parameter's.
        prior: Its `range` or `normal`, or the category that it differs `by`. An empty one has its range
            guessed again.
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
    return change(scene.varying_only([each["name"] for each in parameters]), model=model)
