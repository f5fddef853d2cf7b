"""Check the user's own model against a scene's inputs, and see which values it gives."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import ndtri

from .. import formula, limits
from ..arrays import Floats
from ..errors import InputError, at, listed, quote
from ..regions import even_points
from ..scene.fields import Span
from ..scene.own_model import ModelParameter, OwnModel
from ..scene.parameters import Parameter
from ..scene.places import find_category
from ..scene.schema import Scene
from ..scene.validate import validate

_SMOOTHING = (0.2, 0.05, 0.02)  # δ for one input, for two, and for more
_LARGEST = limits.MAGNITUDE
_DRAWS = 256
_PLACES = 32


def resolve_model(model: OwnModel, scene: Scene) -> OwnModel:
    """With its defaults written out, but no guessed range. The scene's inputs are resolved."""
    if model.formula is not None:
        with at("model.formula"):
            model = _as_typed(model, model.formula, scene)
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
            narrow = high - low < max(1 / _LARGEST, 1e-12 * abs(high))
            if parameter.has_prior and (narrow or max(-low, high) > _LARGEST):
                raise InputError(
                    f"the prior of {quote(parameter.name)} is too large or too narrow to compute with. "
                    "Change its units, or write its value into the formula."
                )
    if (count := len(scene.model_copy(update={"model": model}).parameters)) > limits.GROUPED_PARAMETERS:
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
    return model.model_copy(update={"smoothing": smoothing, "gives": _gives(model, scene)})


def declared_names(text: str, scene: Scene, known: Collection[str] = ()) -> list[str]:
    """The parameters of a formula that comes without a list of them. Those that are `known` stay ones."""
    names = formula.parameters_in(text, scene.features, known)
    if not 1 <= len(names) <= limits.MODEL_PARAMETERS:
        raise InputError(f"it needs 1 to {limits.MODEL_PARAMETERS} parameters, and has {len(names)}.")
    if formula.variables(formula.parse(text, [*scene.features, *names])).isdisjoint(scene.features):
        inputs = " or ".join(map(formula.spell, scene.features[:4]))
        raise InputError(f"it uses no input. Write it with {inputs}, or rename that under Axes.")
    return names


def _as_typed(model: OwnModel, text: str, scene: Scene) -> OwnModel:
    text = formula.right_side(text, scene.features, scene.output_name)
    declared = model.parameters or [validate(ModelParameter, name) for name in declared_names(text, scene)]
    parameters = tuple(
        each.model_copy(update={"guessed": None, "range": None if each.is_guessed else each.range})
        for each in declared
    )
    return model.model_copy(update={"formula": text, "parameters": parameters})


def _gives(model: OwnModel, scene: Scene) -> str | None:
    if scene.predicts_chance:
        return model.gives or usually_gives(model, scene)
    if model.gives == "chance":
        raise InputError(
            f'model.gives: "chance" is for classes and proportions, not for {scene.output.type}.'
        )
    return None


def usually_gives(model: OwnModel, scene: Scene) -> str:
    """A chance, if it stays between 0 and 1 however large the inputs, as no log-odds are meant to.

    A parameter whose range is guessed is taken from 0 to 1.
    """
    if model.formula is None:
        return "log-odds"
    rng = np.random.default_rng(0)
    values = {name: 10 ** rng.uniform(-4, 4, _DRAWS) for name in scene.numeric_names}
    values |= {name: rng.random(_DRAWS).round() for name in scene.features if name not in values}
    for each in model.parameters:
        levels = rng.random(_DRAWS)
        values[each.name] = levels if each.is_guessed else _quantiles(each, levels)
    found = np.atleast_1d(formula.evaluate(formula.parse(model.formula, list(values)), values))
    return "log-odds" if np.any((found < 0) | (found > 1)) else "chance"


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
    if not all(each.has_prior for each in scene.model.parameters):
        return _stated_range(scene)
    values = free_values(scene.model.formula, scene.model.parameters, scene)
    usable = values[(np.abs(values) < _LARGEST) & ((values > 0) | (not scene.models_logarithm))]
    low, high = (float(f"{end:.2g}") for end in np.quantile(usable, [0.02, 0.98])) if len(usable) else (0, 0)
    return (low, high) if low < high else None


def _stated_range(scene: Scene) -> Span | None:
    stated = [end for belief in scene.beliefs for end in (belief.low, belief.high) if end is not None]
    stated = [end for end in stated if end > 0] if scene.models_logarithm else [0.0, *stated]
    return (min(stated), max(stated)) if len(set(stated)) > 1 else None


def _quantiles(parameter: Parameter, levels: Floats) -> Floats:
    if parameter.distribution is not None:
        return np.asarray(parameter.distribution.frozen.ppf(levels))
    if parameter.normal is not None:
        return np.asarray(parameter.normal[0] + parameter.normal[1] * ndtri(levels))
    low, high = parameter.span()
    return np.asarray(low + (high - low) * levels)
