"""Check the user's own model against a scene's inputs, and see which values it gives."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from .. import formula, limits
from ..arrays import Floats
from ..errors import InputError, at, listed, quote
from ..regions import even_points
from ..scene.fields import Span
from ..scene.own_model import OwnModel
from ..scene.parameters import Parameter
from ..scene.places import find_category
from ..scene.schema import Scene

_SMOOTHING = (0.2, 0.05, 0.02)  # δ for one input, for two, and for more
_LARGEST = 1e30  # single precision ends a little beyond it
_DRAWS = 256
_PLACES = 32


def resolve_model(model: OwnModel, scene: Scene) -> OwnModel:
    """With its defaults written out. The scene's inputs have their types."""
    taken = {*scene.features, *scene.names, scene.output_name}
    for index, parameter in enumerate(model.parameters):
        with at(f"model.parameters[{index}]"):
            if parameter.name in taken:
                raise InputError(f"the name {quote(parameter.name)} is used twice.")
            taken.add(parameter.name)
            if parameter.by is not None:
                find_category(scene.inputs, parameter.by)
            if parameter.is_discrete:
                raise InputError("a formula's parameters are sampled by gradients, so none can be discrete.")
            low, high = parameter.span()
            if max(-low, high) > _LARGEST or high - low < max(1 / _LARGEST, 1e-5 * abs(high)):
                raise InputError(
                    f"the prior of {quote(parameter.name)} is too large or too narrow to compute with. "
                    "Change its units, or write its value into the formula."
                )
    if (count := len(scene.parameters)) > limits.GROUPED_PARAMETERS:
        raise InputError(
            f"model: with one for each label there are {count} parameters; the limit is "
            f"{limits.GROUPED_PARAMETERS}. Share some, or merge rare labels."
        )
    if model.formula is not None:
        with at("model.formula"):
            used = formula.variables(formula.parse(model.formula, [*scene.features, *model.names]))
            if idle := [quote(name) for name in model.names if name not in used]:
                raise InputError(f"it does not use the parameter(s) {listed(idle)}.")
    smoothing = model.smoothing or _SMOOTHING[min(len(scene.features), 3) - 1]
    return model.model_copy(update={"smoothing": smoothing})


def free_values(text: str, parameters: Sequence[Parameter], scene: Scene) -> Floats:
    """A formula's values (draws, places) under its parameters' priors. The inputs have their ranges."""
    levels = np.random.default_rng(0).random((len(parameters), _DRAWS, 1))
    places = scene.input_scaling.to_user(2 * even_points(_PLACES, len(scene.features)) - 1)
    values = dict(zip(scene.features, places.T, strict=True))
    values |= {each.name: _quantiles(each, own) for each, own in zip(parameters, levels, strict=True)}
    with at("model.formula"):
        tree = formula.parse(text, list(values))
    return np.broadcast_to(formula.evaluate(tree, values), (_DRAWS, _PLACES))


def formula_range(scene: Scene) -> Span | None:
    """Where most of a typed formula's values lie, as the output's range where no rows give one."""
    if scene.model is None or scene.model.formula is None or scene.predicts_chance:
        return None
    values = free_values(scene.model.formula, scene.model.parameters, scene)
    usable = values[(np.abs(values) < _LARGEST) & ((values > 0) | (not scene.models_logarithm))]
    low, high = (float(f"{end:.2g}") for end in np.quantile(usable, [0.02, 0.98])) if len(usable) else (0, 0)
    return (low, high) if low < high else None


def _quantiles(parameter: Parameter, levels: Floats) -> Floats:
    if parameter.distribution is not None:
        return np.asarray(parameter.distribution.frozen.ppf(levels))
    if parameter.normal is not None:
        return np.asarray(parameter.normal[0] + parameter.normal[1] * ndtri(levels))
    low, high = parameter.span()
    return np.asarray(low + (high - low) * levels)
