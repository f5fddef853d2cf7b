"""The simulator scene: what each key may hold. Checks that span several keys are in `resolve_simulator`."""

import json
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AfterValidator, Discriminator, Field, Tag, model_validator

from priorpad.assets import ROOT

from .. import limits
from ..errors import quote, suggest
from .beliefs import Belief, StatedRegion, json_type
from .code import BY_NAME, Code, part_named
from .fields import Name, Number, Part, Span, Whole, within
from .parameters import Parameter
from .schema import Document, Input, Scene


@cache
def builtin_simulators() -> dict[str, Mapping[str, Any]]:
    """Each with its default `parameters` and `observed`, and its formulas unless it is written in code."""
    return {path.stem: json.loads(path.read_bytes()) for path in sorted((ROOT / "simulators").glob("*.json"))}


def _builtin_name(name: str) -> str:
    spelled = name.replace("-", "_")
    if spelled not in builtin_simulators():
        raise ValueError(
            f"there is no built-in simulator {quote(name)}. {suggest(name, builtin_simulators())}"
        )
    return spelled


_Count = Field(max_length=limits.NAMED_FORMULAS)
_Formulas = Annotated[dict[Name, str], _Count]
_Outputs = Annotated[
    Annotated[tuple[str, ...], Field(max_length=limits.OBSERVED_VALUES), Tag("<list>")]
    | Annotated[_Formulas, Tag("<object>")],
    Discriminator(json_type, custom_error_type="form", custom_error_message="give a list of formulas"),
]


class SimulatorDefinition(Part):
    builtin: Annotated[str, AfterValidator(_builtin_name)] | None = None
    inputs: Annotated[tuple[Input, ...], Field(max_length=limits.SIMULATOR_INPUTS)] | None = None
    noise: Annotated[dict[Name, Literal["normal", "uniform"]], _Count] | None = None
    latents: _Formulas | None = None
    outputs: _Outputs | None = None  # beside a function, the names of its outputs
    function: Code | None = None
    summaries: Code | None = None
    distance: Code | None = None
    library: Literal["jax", "numpy"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _inputs_by_name(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("inputs"), list | tuple):
            return given | {"inputs": [{"name": i} if isinstance(i, str) else i for i in given["inputs"]]}
        return given

    @model_validator(mode="after")
    def _typed_or_builtin(self) -> "SimulatorDefinition":
        typed = self.inputs or self.noise or self.latents or self.outputs
        if self.function is not None:
            if self.builtin or self.inputs or self.noise or self.latents or isinstance(self.outputs, dict):
                raise ValueError("a 'function' takes no formulas, and 'outputs' only as a list of names.")
        elif self.summaries or self.distance or self.library:
            raise ValueError("'summaries', 'distance' and 'library' go with a 'function'.")
        elif (self.builtin is not None and typed) or (self.builtin is None and not self.outputs):
            raise ValueError("give either 'builtin' alone, formulas in 'outputs', or a 'function'.")
        return self

    @property
    def written_out(self) -> "SimulatorDefinition":
        """A built-in as formulas, where it has them."""
        formulas = self.builtin and builtin_simulators()[self.builtin].get("simulator")
        return SimulatorDefinition.model_validate(formulas) if formulas else self

    @property
    def named_outputs(self) -> dict[str, str]:
        """The formula for each output; empty text where the simulator is written in code."""
        outputs = self.written_out.outputs
        if self.function is not None:
            return dict.fromkeys(outputs or (), "")
        if outputs is None:
            return dict.fromkeys(builtin_simulators()[str(self.builtin)]["outputs"], "")
        if isinstance(outputs, dict):
            return outputs
        return {f"y{index}" if len(outputs) > 1 else "y": text for index, text in enumerate(outputs, start=1)}


class Quantile(Part):
    quantile: Annotated[Number, Field(gt=0, le=1)]


def _number_or_part(value: Any) -> str:
    if isinstance(value, dict | Part):
        return "<object>"
    return "<list>" if isinstance(value, list | tuple) else "<text>"


_Epsilon = Annotated[
    Annotated[Number, Field(gt=0), Tag("<text>")] | Annotated[Quantile, Tag("<object>")],
    Discriminator(
        _number_or_part, custom_error_type="form", custom_error_message="give a distance or a quantile"
    ),
]
_Observation = Annotated[
    Annotated[Number, Tag("<text>")]
    | Annotated[tuple[Number, ...], Tag("<list>")]
    | Annotated[dict[str, Number], Tag("<object>")],
    Discriminator(_number_or_part),
]


_Scale = Annotated[
    Annotated[Literal["auto", "none"], Tag("<text>")]
    | Annotated[
        tuple[Annotated[Number, Field(gt=0)], ...], Field(max_length=limits.OBSERVED_VALUES), Tag("<list>")
    ],
    Discriminator(
        _number_or_part, custom_error_type="form", custom_error_message='give "auto", "none" or a list'
    ),
]
_EachParameter = Field(max_length=limits.PARAMETERS)


class PriorCorrelation(Part):
    """Between parameters that have normal priors."""

    parameters: Annotated[tuple[Name, ...], _EachParameter]
    matrix: Annotated[tuple[Annotated[tuple[Number, ...], _EachParameter], ...], _EachParameter]


class SimulatorInference(Part):
    method: Literal["romc", "smc", "classic", "omc"] = "romc"
    seeds: Annotated[Whole, within(1, limits.SEEDS)] | None = None
    samples_per_region: Annotated[Whole, within(1, limits.SAMPLES_PER_REGION)] | None = None
    epsilon: _Epsilon | None = None
    adjust: bool = True
    scale: _Scale | None = None
    starts: Annotated[Whole, within(1, limits.STARTS)] = 8
    compare: tuple[Literal["rejection", "hmc"], ...] = ()
    rows: Literal["together", "apart"] | None = None
    region: Annotated[Any, part_named("box", "ellipsoid"), BY_NAME] | None = None
    optimiser: Annotated[Any, part_named("least-squares", "nelder-mead", "bayesian"), BY_NAME] | None = None
    surrogate: Annotated[Any, part_named("quadratic", "neural"), BY_NAME] | None = None
    timeout: Annotated[Number, within(0.01, 1e6)] | None = None
    max_calls: Annotated[Whole, within(1, 10**12)] | None = None
    max_seconds: Annotated[Number, within(0.01, 1e8)] | None = None

    @property
    def is_scaled(self) -> bool:
        return self.scale not in (None, "none")

    @property
    def is_sound(self) -> bool:
        """The other methods are there to show how they fail."""
        return self.method in ("romc", "smc")


class SimulatorScene(Document):
    """A simulator, a prior on its parameters and an observation."""

    kind: Literal["simulator"] = "simulator"
    parameters: Annotated[tuple[Parameter, ...], Field(max_length=limits.PARAMETERS)] = ()
    simulator: SimulatorDefinition
    observed: Annotated[tuple[_Observation, ...], Field(max_length=limits.OBSERVED_VALUES)] = ()
    prior_correlation: PriorCorrelation | None = None
    prior_region: StatedRegion | None = None
    beliefs: Annotated[tuple[Belief, ...], Field(max_length=limits.BELIEFS)] = ()
    expectations: Annotated[tuple[str, ...], Field(max_length=limits.QUESTIONS)] = ()
    predict_at: Annotated[tuple[dict[str, Number], ...], Field(max_length=limits.QUESTIONS)] = ()
    inference: SimulatorInference = SimulatorInference()

    @property
    def inputs(self) -> tuple[Input, ...]:
        return self.simulator.written_out.inputs or ()

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @property
    def names(self) -> tuple[str, ...]:
        """Those of the inputs, which beliefs refer to."""
        return tuple(axis.name for axis in self.inputs)

    @property
    def features(self) -> tuple[str, ...]:
        return self.names

    @property
    def ranges(self) -> tuple[Span, ...]:
        return tuple(axis.range for axis in self.inputs if axis.range is not None)

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(self.simulator.named_outputs)

    @property
    def subject(self) -> str:
        return f"mean {self.output_names[0]}"


AnyScene: TypeAlias = Scene | SimulatorScene
