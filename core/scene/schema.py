"""The network scene: what each key may hold. Checks that span several keys are in `resolve`."""

from typing import Annotated, Any, Literal, TypeAlias

from pydantic import Field, field_validator

from .. import limits
from .beliefs import Belief, OneOf
from .fields import Cell, Name, Note, Number, Part, ShortText, Span, Whole, within

FORMAT_VERSION = 1

Activation: TypeAlias = Literal["softplus", "rbf", "tanh"]
Seed = Annotated[Whole, within(0, 2**32 - 1)]


class Input(Part):
    name: Name
    range: Span | None = None
    unit: ShortText | None = None


class Output(Part):
    name: Name | None = None
    type: Literal["regression", "classification"] = "regression"
    range: Span | None = None
    unit: ShortText | None = None
    noise: Annotated[Number, Field(gt=0)] | None = None
    classes: tuple[Cell, Cell] | None = None


class Network(Part):
    hidden: Annotated[
        tuple[Annotated[Whole, within(1, limits.WIDTH)], ...], Field(min_length=1, max_length=limits.LAYERS)
    ] = (50,)
    activation: Activation = "tanh"
    wiggle: Annotated[Number, within(0.1, 5)] = 1.0
    smoothing: Annotated[Number, within(1e-6, 100)] | None = None
    weight_sd: Annotated[Number, within(1e-3, 100)] | None = None
    units: Literal["scaled", "raw"] = "scaled"


class Data(OneOf):
    rows: Annotated[tuple[dict[str, Cell], ...], Field(max_length=limits.ROWS)] | None = None
    builtin: str | None = None
    file: str | None = None


class Inference(Part):
    method: Literal["auto", "hmc"] = "auto"
    draws: Annotated[Whole, within(1, limits.DRAWS)] = 800
    chains: Annotated[Whole, within(2, limits.CHAINS)] = 8
    max_iterations: Annotated[Whole, within(10, limits.ITERATIONS)] | None = None
    leapfrog_steps: Annotated[Whole, within(1, limits.LEAPFROG_STEPS)] | None = None
    target_acceptance: Annotated[Number, within(0.5, 0.99)] = 0.8


class Document(Part):
    """What every kind of scene has."""

    priorpad: Whole = FORMAT_VERSION
    kind: str
    title: ShortText | None = None
    note: Note | None = None
    seed: Seed = 0

    @field_validator("priorpad")
    @classmethod
    def _readable_version(cls, version: int) -> int:
        if version != FORMAT_VERSION:
            raise ValueError(f"this priorpad reads format version {FORMAT_VERSION}, not {version}.")
        return version

    def to_dict(self) -> dict[str, Any]:
        """The scene as plain JSON values."""
        return self.model_dump(mode="json", exclude_none=True)


class Scene(Document):
    """A network scene: everything on the sketch page, in the user's own units."""

    kind: Literal["network"] = "network"
    inputs: Annotated[tuple[Input, ...], Field(min_length=1, max_length=2)]
    output: Output = Output()
    network: Network = Network()
    beliefs: Annotated[tuple[Belief, ...], Field(max_length=limits.BELIEFS)] = ()
    data: Data | None = None
    inference: Inference = Inference()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(axis.name for axis in self.inputs)

    @property
    def output_name(self) -> str:
        return self.output.name or next(name for name in ("y", "z", "f") if name not in self.names)

    @property
    def subject(self) -> str:
        """What beliefs are about, in words."""
        return self.output_name if self.output.classes is None else f"the chance of {self.output.classes[1]}"

    @property
    def ranges(self) -> tuple[Span, ...]:
        """The inputs' ranges, in a resolved scene."""
        return tuple(axis.range for axis in self.inputs if axis.range is not None)

    @property
    def output_range(self) -> Span:
        assert self.output.range is not None, "the scene is not resolved"
        return self.output.range

    @property
    def classifies(self) -> bool:
        return self.output.type == "classification"
