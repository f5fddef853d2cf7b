"""One checked model for each distinct scene, so that visitors with the same scene share its run."""

import hashlib
import json
import threading
from typing import Any
from weakref import WeakValueDictionary

from priorpad.core.fitting.model import Model
from priorpad.core.romc.fit import problem_of
from priorpad.core.scene import AnyScene, Scene

from . import options

_models: WeakValueDictionary[bytes, Any] = WeakValueDictionary()
_lock = threading.Lock()


def model_of(scene: AnyScene) -> Any:
    """A `Model`, or a simulator's `Problem`. Raises InputError for a scene that cannot run."""
    if _holds_code(scene):
        return _prepared(scene)
    key = hashlib.sha256(json.dumps(scene.to_dict()).encode()).digest()
    if (model := _models.get(key)) is None:
        model = _prepared(scene)
        with _lock:
            model = _models.setdefault(key, model)
    return model


def _prepared(scene: AnyScene) -> Any:
    return Model(scene) if isinstance(scene, Scene) else problem_of(scene, options.resources)


def _holds_code(scene: AnyScene) -> bool:
    """A scene writes only a function's name, and what the function reads may have changed since."""
    parts: list[object] = [belief.guide for belief in scene.beliefs]
    if isinstance(scene, Scene):
        parts.append(scene.model.users_code)
    else:
        parts += [value for part in (scene.simulator, scene.inference) for _, value in part]
    return any(map(callable, parts))
