"""From a file, a name or plain values to a checked scene with its defaults written out. Needs no JAX."""

from ..scene import Scene, SimulatorScene
from .files import SceneSource, builtin_scenes, dumps, load, load_untrusted

__all__ = ["Scene", "SceneSource", "SimulatorScene", "builtin_scenes", "dumps", "load", "load_untrusted"]
