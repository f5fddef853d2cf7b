"""`model`: the user's own parametric model, as a typed formula or a JAX function, with their own priors."""

import inspect
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtri

from ... import formula as formulas
from ... import limits
from ...arrays import Floats
from ...errors import InputError, at, listed, quote, users_code
from ...formula import Call, Node
from ...regions import even_points
from ...scene import Dataset, Scene
from ...scene.code import Code, imported, name_of
from ...scene.fields import Span, validate
from ...scene.model_keys import Coordinates
from ...scene.parameters import ModelParameter, Parameter
from ...scene.places import find_category, find_input
from ...wording import plural
from ..family import FunctionFamily
from ..kind import Context, ModelKind
from ..lazy_jax import Array, jax, jax_core, jnp
from ..parametric import ClosedForm, Parametric
from ..ranges import guessed_ranges

_LARGEST = limits.MAGNITUDE
_DRAWS = 256
_PLACES = 32


class Formula(ModelKind):
    """A `formula` of the inputs and the parameters, or a JAX `function` that takes them by name."""

    key = "model"
    name = "formula"
    label = "My own formula"
    gist = "A curve that you name, with priors for its parameters."
    rank = 1_000
    prior_follows_axes = False
    low_dimensional = True

    formula: str | None = None
    function: Code | None = None
    parameters: Annotated[tuple[ModelParameter, ...], Field(max_length=limits.MODEL_PARAMETERS)] = ()
    gives: Literal["log-odds", "chance"] | None = None  # of classes and proportions

    @model_validator(mode="before")
    @classmethod
    def _function_as_formula(cls, given: Any) -> Any:
        if isinstance(given, dict) and callable(given.get("formula")) and given.get("function") is None:
            return given | {"formula": None, "function": given["formula"]}
        return given

    @model_validator(mode="after")
    def _typed_or_coded(self) -> Self:
        if (self.formula is None) == (self.function is None):
            raise ValueError("give either a 'formula' or a 'function'.")
        if self.function is not None and not (self.parameters and all(p.has_prior for p in self.parameters)):
            raise ValueError(
                "a function needs its 'parameters', each with a prior. Only a formula's are guessed."
            )
        return self

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def declared(self) -> tuple[ModelParameter, ...]:
        return self.parameters

    @property
    def users_code(self) -> Any:
        return self.function

    @property
    def coordinates(self) -> Coordinates:
        """Not centred, as rounding would then move a dose of 0."""
        return "uncentred"

    def family(self, context: Context) -> FunctionFamily:
        scene = context.scene
        names = tuple(each.name for each in scene.parameters)
        if (tree := self.closed_form(scene)) is not None:
            return Parametric.of(ClosedForm(tree, scene.features, names), context)
        with at("model.function"):
            traced = _traced(
                imported(self.function), scene.features, names, self._by_group(scene), self._linked("f")
            )
        return Parametric.of(traced, context)

    def closed_form(self, scene: Scene) -> Node | None:
        return None if self.formula is None else self._grouped_tree(scene)

    @property
    def export_lacks(self) -> str | None:
        return None if self.formula else "a typed formula, as a Python function cannot be written as code"

    def resolved(self, scene: Scene, rows: int) -> Self:
        model = super().resolved(scene, rows)
        if self.formula is not None:
            with at("model.formula"):
                model = model._as_typed(self.formula, scene)
        model._check_parameters(scene)
        if scene.predicts_chance:
            return model.model_copy(update={"gives": self.gives or model.usually_gives(scene)})
        if self.gives == "chance":
            raise InputError(
                f'model.gives: "chance" is for classes and proportions, not for {scene.output.type}.'
            )
        return model.model_copy(update={"gives": None})

    def output_range(self, scene: Scene) -> Span | None:
        """Where most of a typed formula's values lie, or with guessed priors those that beliefs state."""
        if self.formula is None or scene.predicts_chance:
            return None
        if not all(each.has_prior for each in self.parameters):
            stated = [end for belief in scene.beliefs for end in (belief.low, belief.high) if end is not None]
            stated = [end for end in stated if end > 0] if scene.models_logarithm else [0.0, *stated]
            return (min(stated), max(stated)) if len(set(stated)) > 1 else None
        values = free_values(self.formula, self.parameters, scene)
        usable = values[(np.abs(values) < _LARGEST) & ((values > 0) | (not scene.models_logarithm))]
        low, high = (
            (float(f"{end:.2g}") for end in np.quantile(usable, [0.02, 0.98])) if len(usable) else (0, 0)
        )
        return (low, high) if low < high else None

    def completed(self, scene: Scene, data: Dataset) -> Self:
        """With a guessed range for each parameter that has no prior. Hidden rows play no part."""
        if all(each.has_prior for each in self.parameters):
            return self
        shown = data.thinned(0) if scene.hides_data else data
        spans = guessed_ranges(scene, shown, self._shared_tree(scene), self._grouped_tree(scene))
        parameters = tuple(
            each if each.has_prior else each.model_copy(update={"range": span, "guessed": span})
            for each, span in zip(self.parameters, spans, strict=True)
        )
        return self.model_copy(update={"parameters": parameters})

    def usually_gives(self, scene: Scene) -> str:
        """A chance, if it stays between 0 and 1 however large the inputs, as no log-odds are meant to.

        A parameter whose range is guessed is taken from 0 to 1.
        """
        if self.formula is None:
            return "log-odds"
        rng = np.random.default_rng(0)
        values = {name: 10 ** rng.uniform(-4, 4, _DRAWS) for name in scene.numeric_names}
        values |= {name: rng.random(_DRAWS).round() for name in scene.features if name not in values}
        for each in self.parameters:
            levels = rng.random(_DRAWS)
            values[each.name] = levels if each.is_guessed else _quantiles(each, levels)
        found = np.atleast_1d(formulas.evaluate(formulas.parse(self.formula, list(values)), values))
        return "log-odds" if np.any((found < 0) | (found > 1)) else "chance"

    @property
    def words(self) -> str:
        return " ".join(self.formula.split()) if self.formula else f"the function {name_of(self.function)}"

    @property
    def simplifications(self) -> list[str]:
        return ["narrower ranges for the parameters"]

    @property
    def more_flexible(self) -> str:
        return "another formula, or wider ranges"

    @property
    def prior_settings(self) -> str:
        return "the formula or its parameters' ranges"

    def on_axes(self, scene: Scene, new: Scene) -> dict[str, Any]:
        if new.names == scene.names:
            return {}
        if self.formula is None:
            raise InputError("The model is a Python function, which takes the inputs by their present names.")
        return {"formula": formulas.rename(self.formula, dict(zip(scene.names, new.names, strict=True)))}

    def carry_over(self, document: dict[str, Any], scene: Scene, features: Sequence[str]) -> Iterator[str]:
        keys = document[self.key]
        categories = [axis["name"] for axis in document["inputs"] if axis.get("type") == "category"]
        for parameter in keys["parameters"]:
            if parameter.get("by") not in (None, *categories):
                yield f"The parameter {parameter['name']} no longer differs by {parameter.pop('by')}."
        if document["output"].get("type") not in ("classification", "proportion"):
            keys.pop("gives", None)
        used = formulas.variables(self._shared_tree(scene)) if self.formula else set(scene.features)
        gone = [name for name in scene.features if name in used and name not in features]
        fresh = [name for name in features if name not in scene.features]
        clashes = {*features, document["output"]["name"]} & set(self.names)
        if clashes or (self.formula is None and (gone or fresh)) or (gone and len(gone) != len(fresh)):
            del document[self.key]
            yield "The default model takes the place of the formula, which was written for other columns."
        elif gone and self.formula is not None:
            keys["formula"] = formulas.rename(self.formula, dict(zip(gone, fresh, strict=True)))
            check = "" if all(p.is_guessed for p in self.parameters) else " Check its parameters' ranges."
            yield f"The formula becomes {keys['formula']}.{check}"

    def _as_typed(self, text: str, scene: Scene) -> Self:
        """With only the formula's right side, all of its parameters, and no guessed range."""
        text = formulas.right_side(text, scene.features, scene.output_name)
        declared = self.parameters or [validate(ModelParameter, name) for name in declared_names(text, scene)]
        parameters = tuple(
            each.model_copy(update={"guessed": None, "range": None if each.is_guessed else each.range})
            for each in declared
        )
        return self.model_copy(update={"formula": text, "parameters": parameters})

    def _check_parameters(self, scene: Scene) -> None:
        taken = {*scene.features, *scene.names, scene.output_name}
        for index, parameter in enumerate(self.parameters):
            with at(f"model.parameters[{index}]"):
                if parameter.name in taken:
                    raise InputError(f"the name {quote(parameter.name)} is used twice.")
                taken.add(parameter.name)
                _check_prior(parameter, scene)
        if (count := len(scene.model_copy(update={"model": self}).parameters)) > limits.GROUPED_PARAMETERS:
            raise InputError(
                f"model: with one for each label there are {count} parameters; the limit is "
                f"{limits.GROUPED_PARAMETERS}. Share some, or merge rare labels."
            )
        if self.formula is not None:
            with at("model.formula"):
                used = formulas.variables(self._shared_tree(scene))
                if idle := [quote(name) for name in self.names if name not in used]:
                    raise InputError(f"it does not use the {plural('parameter', len(idle))} {listed(idle)}.")

    def _linked(self, given: Node) -> Node:
        """From what the model gives to what `predict` does, which for a chance is log-odds."""
        return formulas.log_odds_of(given) if self.gives == "chance" else given

    def _shared_tree(self, scene: Scene) -> Node:
        """Of the features and the parameters as they are declared."""
        assert self.formula is not None
        return self._linked(formulas.parse(self.formula, [*scene.features, *self.names]))

    def _grouped_tree(self, scene: Scene) -> Node:
        """The same of `scene.parameters`, where each label has its own."""
        return formulas.substituted(self._shared_tree(scene), self._by_group(scene))

    def _by_group(self, scene: Scene) -> dict[str, Node]:
        """Each parameter at a point. With `by`, that is the sum over the labels of indicator times value."""
        found: dict[str, Node] = {name: name for name in self.names}
        for parameter in self.parameters:
            if parameter.by is not None:
                axis = find_input(scene.inputs, parameter.by)
                pairs = zip(axis.features, parameter.for_labels(axis.categories or ()), strict=True)
                terms = [Call("multiply", (indicator, each.name)) for indicator, each in pairs]
                found[parameter.name] = reduce(lambda total, term: Call("add", (total, term)), terms)
        return found


def declared_names(text: str, scene: Scene, known: Collection[str] = ()) -> list[str]:
    """The parameters of a formula that comes without a list of them. Those that are `known` stay ones."""
    names = formulas.parameters_in(text, scene.features, known)
    if not 1 <= len(names) <= limits.MODEL_PARAMETERS:
        raise InputError(f"it needs 1 to {limits.MODEL_PARAMETERS} parameters, and has {len(names)}.")
    if formulas.variables(formulas.parse(text, [*scene.features, *names])).isdisjoint(scene.features):
        inputs = " or ".join(map(formulas.spell, scene.features[:4]))
        raise InputError(f"it uses no input. Write it with {inputs}, or rename that under Axes.")
    return names


def free_values(text: str, parameters: Sequence[Parameter], scene: Scene) -> Floats:
    """A formula's values (draws, places) under its parameters' priors. The inputs have their ranges."""
    levels = np.random.default_rng(0).random((len(parameters), _DRAWS, 1))
    places = scene.input_scaling.to_user(2 * even_points(_PLACES, len(scene.features)) - 1)
    values = dict(zip(scene.features, places.T, strict=True))
    values |= {each.name: _quantiles(each, own) for each, own in zip(parameters, levels, strict=True)}
    with at("model.formula"):
        tree = formulas.parse(text, list(values))
    return np.broadcast_to(formulas.evaluate(tree, values), (_DRAWS, _PLACES))


def _quantiles(parameter: Parameter, levels: Floats) -> Floats:
    if parameter.distribution is not None:
        return np.asarray(parameter.distribution.frozen.ppf(levels))
    if parameter.normal is not None:
        return np.asarray(parameter.normal[0] + parameter.normal[1] * ndtri(levels))
    low, high = parameter.span()
    return np.asarray(low + (high - low) * levels)


def _check_prior(parameter: ModelParameter, scene: Scene) -> None:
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


@dataclass(frozen=True)
class _Traced:
    """An `Expression`. Equal where they compute the same, so one whose globals have changed compiles anew."""

    program: str
    run: Callable[..., Any] = field(compare=False)

    def __call__(self, x: Array, parameters: Array) -> Array:
        return jnp.asarray(self.run(x, parameters)[0])

    def has_pole(self, path: Array, parameters: Array) -> Array:
        """Code is not looked into."""
        return jnp.asarray(False)


def _traced(
    function: Callable[..., Any],
    inputs: tuple[str, ...],
    parameters: tuple[str, ...],
    own: dict[str, Node],
    link: Node,
) -> _Traced:
    """`own` has the parameters that the function takes, in terms of those that are sampled.

    `link` leads from its value `f` to what `predict` gives.
    """
    names = [*inputs, *own]
    try:
        inspect.signature(function).bind(**dict.fromkeys(names))
    except (TypeError, ValueError):
        raise InputError(f"it has to take {listed(map(quote, names), 20)} as arguments by name.") from None

    def at_one_point(x: Array, values: Array) -> Array:
        known = dict(zip([*inputs, *parameters], [*x, *values], strict=True))
        given = {name: formulas.evaluate(own.get(name, name), known, jnp) for name in names}
        value = jnp.reshape(function(**given), ()).astype(x.dtype)
        return jnp.asarray(formulas.evaluate(link, {"f": value}, jnp))

    blanks = [np.zeros(len(each)) for each in (inputs, parameters)]
    with jax.enable_x64(True):
        with users_code("it has to give one number, by operations that JAX can differentiate. It"):
            traced = jax.make_jaxpr(at_one_point)(*blanks)
            run = jax_core.jaxpr_as_fun(traced)
            jax.eval_shape(jax.grad(lambda x, values: run(x, values)[0], (0, 1)), *blanks)
        return _Traced(jax.jit(run).lower(*blanks).as_text(), run)


KINDS = [Formula]
