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

_models: WeakValueDictionary[tuple[object, ...], Any] = WeakValueDictionary()
_lock = threading.Lock()


def model_of(scene: AnyScene) -> Any:
    """A `Model`, or a simulator's `Problem`. Raises InputError for a scene that cannot run."""
    key = hashlib.sha256(json.dumps(scene.to_dict()).encode()).digest(), *map(id, _code_in(scene))
    if (model := _models.get(key)) is None:
        model = Model(scene) if isinstance(scene, Scene) else problem_of(scene, options.resources)
        with _lock:
            model = _models.setdefault(key, model)
    return model


def _code_in(scene: AnyScene) -> list[object]:
    """A scene writes only a function's name, which two lambdas share. The model keeps them alive."""
    parts: list[object] = [belief.guide for belief in scene.beliefs]
    if isinstance(scene, Scene):
        parts.append(scene.model and scene.model.function)
    else:
        parts += [value for part in (scene.simulator, scene.inference) for _, value in part]
    return [part for part in parts if callable(part)]
