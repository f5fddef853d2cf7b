"""The scene: one JSON document that describes everything on screen. Needs no JAX."""

from .beliefs import Belief, Drawing, RegionPart, Shape, StatedRegion, region_parts, written
from .dataset import Dataset, Rows, load_dataset
from .scaling import Scaling
from .schema import Scene
from .simulator import AnyScene, SimulatorScene

__all__ = [
    "AnyScene",
    "Belief",
    "Dataset",
    "Drawing",
    "RegionPart",
    "Rows",
    "Scaling",
    "Scene",
    "Shape",
    "SimulatorScene",
    "StatedRegion",
    "load_dataset",
    "region_parts",
    "written",
]
