"""The scene: one JSON document that describes everything on screen. Needs no JAX."""

from .beliefs import Belief, Drawing, Region, RegionPart, Shape, region_parts
from .dataset import Dataset, load_dataset
from .files import SceneSource, builtin_scenes, dumps, load, load_untrusted
from .scaling import Scaling
from .schema import Activation, Scene

__all__ = [
    "Activation",
    "Belief",
    "Dataset",
    "Drawing",
    "Region",
    "RegionPart",
    "Scaling",
    "Scene",
    "SceneSource",
    "Shape",
    "builtin_scenes",
    "dumps",
    "load",
    "load_dataset",
    "load_untrusted",
    "region_parts",
]
