"""How a scene writes beliefs, their guides and their regions."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, StrictBool, Tag, model_validator

from .. import limits
from .fields import Note, Number, Part, Path, Point, ShortText, Span, within


class OneOf(Part):
    """A part that is written as exactly one of its keys."""

    @model_validator(mode="after")
    def _exactly_one(self) -> "OneOf":
        keys = [key for key in type(self).model_fields if key != "axes"]
        if sum(getattr(self, key) is not None for key in keys) != 1:
            raise ValueError(f"give exactly one of {', '.join(map(repr, keys))}.")
        return self


class Drawing(OneOf):
    """A guide that was drawn: a curve in 1D, or strokes in 2D."""

    curve: Path | None = None
    strokes: Annotated[tuple[Path, ...], Field(min_length=1, max_length=limits.STROKES)] | None = None


class Shape(OneOf):
    """One part of a region."""

    box: Annotated[dict[str, Span], Field(min_length=1)] | None = None
    polygon: Annotated[tuple[Point, ...], Field(min_length=3, max_length=limits.PATH_POINTS)] | None = None
    where: str | None = None
    axes: tuple[str, str] | None = None  # of a polygon, where there are more than two


def json_type(value: Any) -> str:
    """Chooses the branch of a union, so that an error speaks of that branch alone."""
    return "<text>" if isinstance(value, str) else "<list>" if isinstance(value, list | tuple) else "<object>"


def _branches(message: str) -> Discriminator:
    return Discriminator(json_type, custom_error_type="form", custom_error_message=message)


Guide = Annotated[
    Annotated[str, Tag("<text>")] | Annotated[Drawing, Tag("<object>")],
    _branches('a guide is a formula, {"curve": …} or {"strokes": …}'),
]
_Data = Annotated[Literal["data"], Tag("<text>")]
_Shape = Annotated[Shape, Tag("<object>")]
RegionPart = Annotated[_Data | _Shape, _branches('a part of a region is a box, a polygon, a where or "data"')]
_Union = Annotated[tuple[RegionPart, ...], Field(min_length=1, max_length=limits.REGION_PARTS), Tag("<list>")]
Region = Annotated[_Data | _Shape | _Union, Discriminator(json_type)]


def region_parts(region: Region | None) -> tuple[RegionPart, ...]:
    return () if region is None else region if isinstance(region, tuple) else (region,)


def written(region: Region | None) -> list[Any]:
    """A region's parts as plain JSON values."""
    return [
        p if isinstance(p, str) else p.model_dump(mode="json", exclude_none=True)
        for p in region_parts(region)
    ]


class Belief(Part):
    """f rises with the guide, or does not change with it, over a region."""

    type: Literal["monotone", "invariant"]
    guide: Guide
    region: Region | None = None
    strength: Annotated[Number, within(0, limits.STRENGTH)] | None = None
    form: Literal["cosine"] = "cosine"
    id: ShortText | None = None
    enabled: StrictBool = True
    note: Note | None = None

    @property
    def curve(self) -> Path | None:
        return None if isinstance(self.guide, str) else self.guide.curve

    @property
    def strokes(self) -> tuple[Path, ...] | None:
        return None if isinstance(self.guide, str) else self.guide.strokes

    @property
    def imposed(self) -> bool:
        return self.enabled and self.strength != 0
