"""How a scene is looked at. It travels with the scene, and changes none of its numbers."""

from typing import Annotated, Literal, TypeAlias

from pydantic import StrictBool

from .. import limits
from .fields import Name, Part, Whole, within

Show: TypeAlias = Literal["prior", "posterior", "both"]
MapLayer: TypeAlias = Literal["mean", "uncertainty", "draw"]
Band: TypeAlias = Literal["function", "data"]
Step: TypeAlias = Literal["noise", "optimise", "filter", "bound", "sample", "weight", "all"]
PlotName: TypeAlias = Literal[
    "main", "map", "gallery", "simulated", "convergence", "check", "parameters", "comparison",
    "corner", "epsilon", "observation", "graph",
    "fit", "effects", "beliefs", "importance", "sweep", "groups", "slices",
]  # fmt: skip


class Look(Part):
    """A choice that does not apply to a scene is passed over."""

    plot: PlotName | None = None
    show: Show | None = None
    map: MapLayer | None = None
    band: Band | None = None
    step: Step | None = None
    axes: tuple[Name, Name] | None = None
    seed: Annotated[Whole, within(1, limits.SEEDS)] | None = None
    zoom: StrictBool | None = None
    first: Annotated[Whole, within(1, limits.INPUTS)] | None = None
