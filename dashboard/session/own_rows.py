"""Whether a scene holds rows of a user's own, which go nowhere unasked."""

import json
from functools import cache

from priorpad.core.loading import builtin_scenes, load
from priorpad.core.scene import AnyScene, SimulatorScene
from priorpad.core.scene.passing_on import has_own_rows


def holds_own_rows(scene: AnyScene) -> bool:
    return has_own_rows(scene) or has_own_observation(scene)


def has_own_observation(scene: AnyScene) -> bool:
    """Whether it is a simulator's, with another observation than an example has."""
    return isinstance(scene, SimulatorScene) and scene.observed not in _examples_observations()


@cache
def _examples_observations() -> list[object]:
    paths = [path for path in builtin_scenes().values() if "simulator" in json.loads(path.read_bytes())]
    return [scene.observed for scene in map(load, paths) if isinstance(scene, SimulatorScene)]
