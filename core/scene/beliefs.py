"""How a scene writes beliefs, their guides and their regions."""

from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import (
    AfterValidator,
    ConfigDict,
    Discriminator,
    Field,
    StrictBool,
    Tag,
    WrapSerializer,
    model_serializer,
    model_validator,
)

from .. import limits
from .fields import Cell, Name, Note, Number, Part, Path, PersonsName, Point, ShortText, Span, within


class OneOf(Part):
    """A part that is written as exactly one of its keys, beside its `options`."""

    options: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _exactly_one(self) -> "OneOf":
        keys = [key for key in type(self).model_fields if key not in self.options]
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(map(repr, keys))}.")
        return self


class Drawing(OneOf):
    """A guide that is no formula: a curve in 1D, strokes in 2D, or a predictor of another column."""

    curve: Path | None = None
    strokes: Annotated[tuple[Path, ...], Field(min_length=1, max_length=limits.STROKES)] | None = None
    learned: Name | None = None

    @model_validator(mode="before")
    @classmethod
    def _no_saved_function(cls, given: Any) -> Any:
        if isinstance(given, dict) and "function" in given:
            raise ValueError("a scene keeps only the name of a Python function. Pass the function itself.")
        return given


def _extent_type(given: Any) -> str:
    given = given.tolist() if hasattr(given, "tolist") else given
    if not isinstance(given, list | tuple):
        return "<text>"
    is_span = len(given) == 2 and not all(isinstance(each, str | bool) for each in given)
    return "<list>" if is_span else "<object>"


# By input: a span or one number, and for a category one label or several.
Box = Annotated[
    dict[
        str,
        Annotated[
            Annotated[Span, Tag("<list>")]
            | Annotated[Cell, Tag("<text>")]
            | Annotated[tuple[Cell, ...], Field(min_length=1), Tag("<object>")],
            Discriminator(_extent_type),
        ],
    ],
    Field(min_length=1),
]


class Shape(OneOf):
    """One part of a region."""

    options = ("axes",)

    box: Box | None = None
    polygon: Annotated[tuple[Point, ...], Field(min_length=3, max_length=limits.PATH_POINTS)] | None = None
    where: str | None = None
    data: str | None = None  # a condition that picks rows, by any of the table's columns
    axes: tuple[str, str] | None = None  # of a polygon, where there are more than two


def json_type(value: Any) -> str:
    """Chooses the branch of a union, so that an error speaks of that branch alone."""
    if callable(value):
        return "<function>"
    return "<text>" if isinstance(value, str) else "<list>" if isinstance(value, list | tuple) else "<object>"


def _branches(message: str) -> Discriminator:
    return Discriminator(json_type, custom_error_type="form", custom_error_message=message)


def function_name(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", "a function"))


Form: TypeAlias = Literal["cosine", "slope", "push", "hint"]
Guide = Annotated[
    Annotated[str, Tag("<text>")]
    | Annotated[Drawing, Tag("<object>")]
    | Annotated[Callable[..., Any], Tag("<function>")],
    _branches('a guide is a formula, {"curve": …}, {"strokes": …} or {"learned": …}'),
    WrapSerializer(
        lambda guide, usual: {"function": function_name(guide)} if callable(guide) else usual(guide),
        when_used="json",
    ),
]
_Data = Annotated[Literal["data", "unlabelled"], Tag("<text>")]
_Shape = Annotated[Shape, Tag("<object>")]
RegionPart = Annotated[_Data | _Shape, _branches('a part of a region is a box, a polygon, a where or "data"')]
_Union = Annotated[tuple[RegionPart, ...], Field(min_length=1, max_length=limits.REGION_PARTS), Tag("<list>")]
StatedRegion = Annotated[_Data | _Shape | _Union, Discriminator(json_type)]


def region_parts(region: StatedRegion | None) -> tuple[RegionPart, ...]:
    """A region as the tuple of its parts, whether it has none, one or several."""
    return () if region is None else region if isinstance(region, tuple) else (region,)


def written(region: StatedRegion | None) -> list[Any]:
    """A region's parts as plain JSON values."""
    return [part if isinstance(part, str) else part.to_dict() for part in region_parts(region)]


def _uncertain(probability: float) -> float:
    if not 0 < probability < 1:
        hint = " Write 90% as 0.9." if 1 < probability < 100 else ""
        raise ValueError(
            f"a probability must lie strictly between 0 and 1, and {probability:g} does not.{hint} No data "
            "could change a certainty: for what must hold, state a range or a firm belief, with no "
            "probability."
        )
    return probability


class Belief(Part):
    """One statement about the function. Its kind, in `core/beliefs/kinds`, says which keys it takes.

    Those that several kinds share are declared here. A kind's own keys are in `model_extra`.
    """

    model_config = ConfigDict(extra="allow")

    type: ShortText
    guide: Guide | None = None
    along: str | None = None
    axes: Annotated[tuple[str, ...], Field(min_length=1, max_length=2)] | None = None  # that it is drawn on
    at: dict[str, Cell] | None = None
    low: Number | None = None
    high: Number | None = None
    curve: Path | None = None
    value: Number | None = None  # all along a curve that is drawn on two inputs
    tolerance: Annotated[Number, Field(gt=0)] | None = None
    region: StatedRegion | None = None
    only: Box | None = None  # the groups or the slice that it is narrowed to
    strength: Annotated[Number, within(0, limits.STRENGTH)] | None = None
    firm: StrictBool | None = None  # whether the strength rises until no rows outvote it
    probability: Annotated[Number, AfterValidator(_uncertain)] | None = None
    form: Form = "cosine"
    epsilon: Annotated[Number, within(1e-6, 1e6)] | None = None  # how far a push or a hint reaches
    expert: PersonsName | None = None
    id: ShortText | None = None
    enabled: StrictBool = True
    note: Note | None = None

    @model_serializer(mode="wrap")
    def _without_idle_form(self, usual: Callable[["Belief"], dict[str, Any]]) -> dict[str, Any]:
        return {key: value for key, value in usual(self).items() if key != "form" or self.guided}

    @property
    def guided(self) -> bool:
        return self.guide is not None

    @property
    def has_reach(self) -> bool:
        """Whether its form takes an `epsilon`."""
        return self.form in ("push", "hint")

    @property
    def guide_curve(self) -> Path | None:
        return self.guide.curve if isinstance(self.guide, Drawing) else None

    @property
    def strokes(self) -> tuple[Path, ...] | None:
        return self.guide.strokes if isinstance(self.guide, Drawing) else None

    @property
    def learned(self) -> str | None:
        return self.guide.learned if isinstance(self.guide, Drawing) else None

    @property
    def is_drawn(self) -> bool:
        """Whether it has a curve or strokes, whose points belong to particular axes."""
        return bool(self.curve or self.guide_curve or self.strokes)

    @property
    def compared_by(self) -> str | None:
        """The category whose groups it compares."""
        return (self.model_extra or {}).get("by")

    @property
    def shapes(self) -> list[Shape]:
        """The parts of its region, other than "data" and "unlabelled"."""
        return [part for part in region_parts(self.region) if isinstance(part, Shape)]

    @property
    def imposed(self) -> bool:
        return self.enabled and self.strength != 0
