"""The scene: one JSON document that describes everything on screen. Needs no JAX."""

from .beliefs import Belief, Drawing, Region, RegionPart, Shape, region_parts, written
from .dataset import Dataset, Rows, load_dataset
from .files import AnyScene, SceneSource, builtin_scenes, dumps, load, load_untrusted
from .scaling import Scaling
from .schema import Activation, Scene
from .simulator import SimulatorScene

__all__ = [
    "Activation",
    "AnyScene",
    "Belief",
    "Dataset",
    "Drawing",
    "Region",
    "RegionPart",
    "Rows",
    "Scaling",
    "Scene",
    "SceneSource",
    "Shape",
    "SimulatorScene",
    "builtin_scenes",
    "dumps",
    "load",
    "load_dataset",
    "load_untrusted",
    "region_parts",
    "written",
]
