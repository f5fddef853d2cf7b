"""The scene of a function: what each key may hold. Checks that span several keys are in `loading/`."""

import re
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import (
    AfterValidator,
    Field,
    SerializeAsAny,
    StrictBool,
    Tag,
    TypeAdapter,
    model_serializer,
    model_validator,
)

from .. import limits
from ..errors import InputError, quote
from ..tables.column import Kind
from ..wording import rounded
from .beliefs import Belief
from .data import Data, Evaluation
from .fields import (
    TEXT_OR_OBJECT,
    Cell,
    Name,
    Note,
    Number,
    Part,
    PersonsName,
    ShortText,
    Span,
    Whole,
    within,
)
from .model_keys import ModelKeys, model_kinds
from .parameters import ModelParameter
from .plan import Plan
from .scaling import Scaling
from .subjects import AllSubjects

Show: TypeAlias = Literal["prior", "posterior", "both"]
MapLayer: TypeAlias = Literal["mean", "uncertainty", "draw"]
Band: TypeAlias = Literal["function", "subject", "data"]
AskTool: TypeAlias = Literal["curve", "interval", "rises", "falls", "flat", "range", "convex", "concave"]
Step: TypeAlias = Literal["noise", "optimise", "filter", "bound", "sample", "weight", "all"]
PlotName: TypeAlias = Literal[
    "main", "map", "panels", "gallery", "simulated", "convergence", "check", "parameters", "comparison",
    "corner", "epsilon", "observation", "graph", "rejection",
    "fit", "effects", "beliefs", "importance", "sweep", "groups", "predictions", "slices",
    "sensitivity", "plan",
]  # fmt: skip

FORMAT_VERSION = 2
_ACCEPTANCE = 0.8
_PAPER_STEPS = 10
_PAPER_ACCEPTANCE = 0.7

Scale: TypeAlias = Literal["linear", "log"]
Link: TypeAlias = Literal["identity", "logit", "log"]
Seed = Annotated[Whole, within(0, 2**32 - 1)]
_Noise = Annotated[
    Annotated[Number, Field(gt=0), Tag("<object>")] | Annotated[Name, Tag("<text>")], TEXT_OR_OBJECT
]

_LINKS: dict[str, Link] = {"classification": "logit", "proportion": "logit", "count": "log"}
# A rate cannot be 0, so the prior of a range that starts there reaches down to this share of its top.
_LOWEST_RATE = 0.01


class Look(Part):
    """A choice that does not apply to a scene is passed over. A slice has to name what is there."""

    plot: PlotName | None = None
    show: Show | None = None
    map: MapLayer | None = None
    band: Band | None = None
    along: Annotated[tuple[Name, ...], Field(min_length=1, max_length=2)] | None = None
    by: Name | None = None
    at: dict[str, Cell] | None = None
    subject: Cell = None  # whose own curve is shown
    speaker: PersonsName | None = None  # the expert to whom new beliefs belong
    step: Step | None = None
    axes: tuple[Name, Name] | None = None
    seed: Annotated[Whole, within(1, limits.SEEDS)] | None = None
    zoom: StrictBool | None = None
    first: Annotated[Whole, within(1, limits.INPUTS)] | None = None

    @property
    def names_a_slice(self) -> bool:
        return bool(self.along or self.by or self.at)


def _readable(version: int) -> int:
    if not 0 < version <= FORMAT_VERSION:
        raise ValueError(f"this priorpad reads format versions up to {FORMAT_VERSION}, not {version}.")
    return version


Version = Annotated[Whole, AfterValidator(_readable)]


class Input(Part):
    name: Name
    range: Span | None = None
    unit: ShortText | None = None


class NetworkInput(Input):
    """Left open, the type is that of the data's column."""

    scale: Scale | None = None
    linear_below: Annotated[Number, Field(gt=0)] | None = None  # where a log axis that holds 0 breaks
    period: Annotated[Number, Field(gt=0)] | None = None  # with which the function repeats
    type: Kind | None = None
    categories: Annotated[tuple[Cell, ...], Field(min_length=1, max_length=limits.CATEGORIES)] | None = None
    usual: Cell = None  # where it is held, unless a view, a belief or a question says otherwise

    @model_validator(mode="before")
    @classmethod
    def _by_name_alone(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @property
    def features(self) -> dict[str, Span | None]:
        """The numbers that the network gets for it, with their ranges. Each category is a 0 or 1."""
        if self.categories is None:
            return {self.name: self.range}
        return {indicator_name(self.name, label): (0.0, 1.0) for label in self.categories}

    @property
    def cycles(self) -> float:
        """How many periods its resolved range holds. Without a period it is 0."""
        return (self.range[1] - self.range[0]) / self.period if self.range and self.period else 0.0


def indicator_name(column: str, label: Any) -> str:
    """The name of a label's feature, as in "sex=female"."""
    return f"{column}={label}".replace("`", "'")


class Output(Part):
    name: Name | None = None
    type: ShortText = "regression"  # the name of a likelihood
    range: Span | None = None
    unit: ShortText | None = None
    scale: Scale | None = None
    noise: _Noise | None = None  # its standard deviation, or a column with each row's
    noise_prior: Literal["rows", "range"] | None = None  # what sets its scale; left out, the rows
    classes: tuple[Cell, Cell] | None = None
    trials: Name | None = None
    exposure: Name | None = None
    event: Name | None = None  # a column that is false where the output is only a lower bound
    censored: Name | None = None  # or one that is true there
    overdispersed: StrictBool | None = None
    noise_varies: StrictBool | None = None
    heavy_tails: StrictBool | None = None

    @property
    def size_column(self) -> str | None:
        """The column that says out of how much each row was counted."""
        return self.trials or self.exposure

    @property
    def noise_level(self) -> float | None:
        """The noise, where one number is stated for all rows."""
        return None if isinstance(self.noise, str) else self.noise

    @property
    def error_column(self) -> str | None:
        return self.noise if isinstance(self.noise, str) else None

    @property
    def ending_column(self) -> str | None:
        """The column that says which rows were cut short."""
        return self.event or self.censored

    @property
    def columns(self) -> list[str]:
        """Those that say more about each row's output."""
        return list(filter(None, [self.size_column, self.error_column, self.ending_column]))


def check_on_axis(values: Iterable[float], axis: NetworkInput | Output) -> None:
    """Raises InputError for values that a log axis cannot hold."""
    lowest = min(values, default=1)
    if axis.scale != "log" or lowest > 0:
        return
    start = f"{quote(axis.name or 'the output')} has a log axis"
    if isinstance(axis, Output):
        raise InputError(
            f"{start}, which holds only values above zero, and {rounded(lowest, 6)} is not. "
            "Use a small positive value, or a linear axis."
        )
    if lowest < 0:
        raise InputError(
            f"{start}, which holds nothing below zero, such as {rounded(lowest, 6)}. It may start at 0."
        )
    if axis.linear_below is None:
        raise InputError(f"{start}, which holds 0 only where its range starts at 0.")


class Inference(Part):
    method: Literal["auto", "hmc", "vi", "map"] = "auto"
    recipe: Literal["paper"] | None = None  # plain HMC: unit mass, no shortcuts, and the paper's settings
    draws: Annotated[Whole, within(1, limits.DRAWS)] = 800
    chains: Annotated[Whole, within(2, limits.CHAINS)] = 8
    max_iterations: Annotated[Whole, within(10, limits.ITERATIONS)] | None = None
    leapfrog_steps: Annotated[Whole, within(1, limits.LEAPFROG_STEPS)] | None = None
    target_acceptance: Annotated[Number, within(0.5, 0.99)] = _ACCEPTANCE
    learning_rate: Annotated[Number, within(1e-5, 1)] | None = None
    influence: StrictBool | None = None  # whether to fit once more without each belief
    compare: StrictBool | None = None  # whether to compare a parametric model with the smooth model

    @model_validator(mode="before")
    @classmethod
    def _with_the_recipes_acceptance(cls, given: Any) -> Any:
        if not isinstance(given, dict) or given.get("target_acceptance") is not None:
            return given
        paper = given.get("recipe") == "paper"
        return given | {"target_acceptance": _PAPER_ACCEPTANCE if paper else _ACCEPTANCE}

    @property
    def fixed_steps(self) -> int | None:
        """The leapfrog steps of each trajectory, unless they are tuned."""
        return self.leapfrog_steps or (_PAPER_STEPS if self.recipe == "paper" else None)


class Expert(Part):
    name: PersonsName
    weight: Annotated[Number, within(0, 1e6)] = 1.0


class Ask(Part):
    """A question that is answered by drawing. The scene that has it is a pad for one answer."""

    text: Note
    tools: Annotated[tuple[AskTool, ...], Field(min_length=1)] = ("curve", "interval")


class Document(Part):
    """What every kind of scene has."""

    priorpad: Version = FORMAT_VERSION
    kind: str
    title: ShortText | None = None
    note: Note | None = None
    seed: Seed = 0
    view: Look | None = None

    @property
    def parts(self) -> dict[str, Any]:
        """Its checked parts, by their keys in a file. Unlike `to_dict`, they keep Python's functions."""
        return dict(self)


class Scene(Document):
    """A function's axes, model, beliefs and data, in the user's own units.

    A file gives the model under that model's own key, such as `network`. Here it is always `model`.
    """

    kind: Literal["network"] = "network"
    inputs: Annotated[tuple[NetworkInput, ...], Field(min_length=1, max_length=limits.INPUTS)]
    output: Output = Output()
    model: SerializeAsAny[ModelKeys]
    beliefs: Annotated[tuple[Belief, ...], Field(max_length=limits.BELIEFS * (limits.EXPERTS + 1))] = ()
    experts: Annotated[tuple[Expert, ...], Field(max_length=limits.EXPERTS)] | None = None
    questions: Annotated[tuple[Note, ...], Field(max_length=limits.QUESTIONS)] | None = None
    plan: Plan | None = None
    ask: Ask | None = None
    data: Data | None = None
    subjects: AllSubjects | None = None  # left out, the rows decide
    evaluation: Evaluation | None = None
    inference: Inference = Inference()

    @classmethod
    def allowed_keys(cls) -> list[str]:
        return list(dict.fromkeys([*cls.model_fields, *model_kinds()]))

    @model_validator(mode="before")
    @classmethod
    def _one_model(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        kinds = model_kinds()
        stated = [key for key in kinds if given.get(key) is not None]
        # Beside another model, one that can be the default says nothing if it has no keys.
        usual = [next(iter(kinds)), *(key for key, kind in kinds.items() if kind.for_rows)]
        stated = [key for key in stated if key not in usual or given[key] != {}] or stated
        default = usual[0 if given.get("data") is None and not _has_a_period(given.get("inputs")) else -1]
        if len(stated) > 1:
            raise ValueError(f"{stated[1]!r} stands in place of {stated[0]!r}, so give only one of them.")
        inputs = len(given["inputs"]) if isinstance(given.get("inputs"), list | tuple) else 0
        key, model = (stated[0], given[stated[0]]) if stated else (default, kinds[default].unnamed(inputs))
        if not isinstance(model, ModelKeys):
            model = _under_its_key(kinds[key]).validate_python({key: model})[key]
        return {name: part for name, part in given.items() if name not in kinds} | {"model": model}

    @model_serializer(mode="wrap")
    def _model_under_its_key(self, usual: Callable[["Scene"], dict[str, Any]]) -> dict[str, Any]:
        written = usual(self)
        if (keys := written.get("model")) is not None:
            written["model"] = {key: keys[key] for key in self.model.own_keys_first() if key in keys}
        return self._by_files_keys(written)

    def to_dict(self) -> dict[str, Any]:
        written = self.model_dump(mode="json", exclude={"data": {"rows"}}, exclude_none=True)
        return written | ({} if self.data is None else {"data": self.data.to_dict()})

    @property
    def parts(self) -> dict[str, Any]:
        return self._by_files_keys(dict(self))

    def _by_files_keys(self, parts: dict[str, Any]) -> dict[str, Any]:
        return {self.model.key if name == "model" else name: part for name, part in parts.items()}

    def varying_only(self, names: Collection[str]) -> "Scene":
        """Less what is about any other parameter or input.

        Where subjects are to differ in such a one, the rows say again what they differ in.
        """
        gone = [each.name.casefold() for each in self.model.declared if each.name not in names]

        def stays(question: str | None) -> bool:
            return not any(
                re.match(rf"\s*(what is (the )?)?{re.escape(name)}(?!\w)", (question or "").casefold())
                for name in gone
            )

        questions = tuple(filter(stays, self.questions or ())) or None
        plan = (
            self.plan
            if not self.plan or stays(self.plan.success)
            else self.plan.model_copy(update={"success": None})
        )
        subjects = self.subjects and tuple(
            each if set(each.vary or ()) <= set(names) else each.model_copy(update={"vary": None})
            for each in self.subjects
        )
        return self.model_copy(update={"subjects": subjects, "questions": questions, "plan": plan})

    @property
    def smoothing(self) -> float:
        """δ of a resolved scene. Slopes well below it count as none."""
        return self.model.smoothing or 0.0

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(axis.name for axis in self.inputs)

    @property
    def features(self) -> tuple[str, ...]:
        """What guides and regions can name: the inputs, with one for each category."""
        return tuple(name for axis in self.inputs for name in axis.features)

    @property
    def numeric_names(self) -> tuple[str, ...]:
        return tuple(axis.name for axis in self.inputs if axis.categories is None)

    @property
    def parameters(self) -> tuple[ModelParameter, ...]:
        """The model's declared ones. One that differs by group stands for each label, as top[treated]."""
        labels = {axis.name: axis.categories or () for axis in self.inputs}
        declared = self.model.declared
        return tuple(each for one in declared for each in one.for_labels(labels.get(one.by or "", ())))

    @property
    def sketchable(self) -> bool:
        """Whether the pad shows all of it at once, and not a slice."""
        return len(self.inputs) <= 2 and all(axis.categories is None for axis in self.inputs)

    @property
    def tabular(self) -> bool:
        """Whether it is reported on as a table."""
        return self.data is not None and (self.evaluation is not None or not self.sketchable)

    @property
    def elicits(self) -> bool:
        """Whether a belief is about values or bends, or has odds."""
        return any(not belief.guided or belief.probability for belief in self.beliefs)

    @property
    def is_a_curve(self) -> bool:
        """Whether it has one input, which is a number or a date."""
        return len(self.inputs) == 1 and self.sketchable

    @property
    def has_a_crowd(self) -> bool:
        """Whether it has too many experts to tell apart."""
        return len(self.experts or ()) > limits.FEW_EXPERTS

    @property
    def output_name(self) -> str:
        return self.output.name or next(
            name for name in ("y", "z", "f", "output", "f(x)") if name not in self.names
        )

    @property
    def quantity(self) -> str:
        """The output's name, or for counts over an exposure that of their rate."""
        exposure = self.output.exposure
        return self.output_name if exposure is None else f"{self.output_name} per unit of {exposure}"

    @property
    def function_label(self) -> str:
        """What the function's own values are, in words: log-odds for a chance, or else the `quantity`."""
        return f"log-odds of {self.event}" if self.predicts_chance else self.quantity

    @property
    def subject(self) -> str:
        """What beliefs are about, in words."""
        return f"the chance of {self.event}" if self.predicts_chance else self.quantity

    @property
    def event(self) -> str:
        """What the chance is of: the second class, or the output if it has none or that is just "yes"."""
        label = str((self.output.classes or (0, 1))[1])
        return self.output_name if label.casefold() in ("1", "true", "yes") else label

    @property
    def ranges(self) -> tuple[Span, ...]:
        """The features' ranges, in a resolved scene."""
        return tuple(span for axis in self.inputs for span in axis.features.values() if span is not None)

    @property
    def output_range(self) -> Span:
        assert self.output.range is not None, "the scene is not resolved"
        low, high = self.output.range
        return (_LOWEST_RATE * high if self.link == "log" and not low else low), high

    @property
    def input_scaling(self) -> Scaling:
        axes = [axis for axis in self.inputs for _ in axis.features]
        breaks = [axis.linear_below or 0.0 for axis in axes]
        return Scaling.of(self.ranges, [axis.scale == "log" for axis in axes], breaks)

    @property
    def output_scaling(self) -> Scaling:
        return Scaling.of([self.output_range], [self.models_logarithm])

    @property
    def has_log_axis(self) -> bool:
        return "log" in (self.output.scale, *(axis.scale for axis in self.inputs))

    @property
    def hides_data(self) -> bool:
        return bool(self.data and self.data.hidden)

    @property
    def classifies(self) -> bool:
        return self.output.type == "classification"

    @property
    def link(self) -> Link:
        """What leads from an observation's mean to the quantity that the model is linear in."""
        return _LINKS.get(self.output.type, "identity")

    @property
    def predicts_chance(self) -> bool:
        """Whether the function is log-odds, and is stated and drawn as a chance."""
        return self.link == "logit"

    @property
    def models_logarithm(self) -> bool:
        """Whether the function is positive, with its prior on the logarithm."""
        return self.link == "log" or self.output.scale == "log"


def _has_a_period(inputs: Any) -> bool:
    """Of a scene's inputs, which are not checked yet."""
    axes = (
        [each for each in inputs if isinstance(each, dict | Input)]
        if isinstance(inputs, list | tuple)
        else []
    )
    return any(dict(axis).get("period") is not None for axis in axes)


@cache
def _under_its_key(kind: type[ModelKeys]) -> TypeAdapter[dict[str, Any]]:
    """Checks a model within a dict, so that an error's place begins with the key that the file has."""
    return TypeAdapter(dict[str, kind])  # type: ignore[valid-type]
