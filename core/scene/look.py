"""How a scene is looked at. It travels with the scene, and changes none of its numbers."""

from typing import Annotated, Literal, TypeAlias

from pydantic import Field, StrictBool

from .. import limits
from .fields import Cell, Name, Part, Whole, within

Show: TypeAlias = Literal["prior", "posterior", "both"]
MapLayer: TypeAlias = Literal["mean", "uncertainty", "draw"]
Band: TypeAlias = Literal["function", "data"]
Step: TypeAlias = Literal["noise", "optimise", "filter", "bound", "sample", "weight", "all"]
PlotName: TypeAlias = Literal[
    "main", "map", "panels", "gallery", "simulated", "convergence", "check", "parameters", "comparison",
    "corner", "epsilon", "observation", "graph",
    "fit", "effects", "beliefs", "importance", "sweep", "groups", "predictions", "slices",
]  # fmt: skip


class Look(Part):
    """A choice that does not apply to a scene is passed over. A slice has to name what is there."""

    plot: PlotName | None = None
    show: Show | None = None
    map: MapLayer | None = None
    band: Band | None = None
    along: Annotated[tuple[Name, ...], Field(min_length=1, max_length=2)] | None = None
    by: Name | None = None
    at: dict[str, Cell] | None = None
    step: Step | None = None
    axes: tuple[Name, Name] | None = None
    seed: Annotated[Whole, within(1, limits.SEEDS)] | None = None
    zoom: StrictBool | None = None
    first: Annotated[Whole, within(1, limits.INPUTS)] | None = None

    @property
    def names_a_slice(self) -> bool:
        return bool(self.along or self.by or self.at)
