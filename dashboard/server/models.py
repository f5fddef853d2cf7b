"""One checked model for each distinct scene, so that visitors share its run, and compiling it ahead."""

import hashlib
import json
import threading
from contextlib import suppress
from importlib import import_module
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache

from priorpad.core.checks.noise import adopt_noise, awaits_a_fit
from priorpad.core.editing.edits import without_questions
from priorpad.core.errors import InputError
from priorpad.core.fitting.linear.of_a_model import is_linear
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.stages import compile_for
from priorpad.core.programs import enable_compile_cache
from priorpad.core.romc.fit import problem_of
from priorpad.core.scene import AnyScene, Scene

from . import options

_models: WeakValueDictionary[bytes, Any] = WeakValueDictionary()
_lock = threading.Lock()
_MOST_ROWS = 1_000
_MOST_WEIGHTS = 2_000
_threads: LRUCache[object, threading.Thread] = LRUCache(64)


def model_of(scene: AnyScene) -> Any:
    """A `Model`, or a simulator's `Problem`. Raises InputError for a scene that cannot run."""
    if _holds_code(scene):
        return _prepared(scene)
    key = hashlib.sha256(json.dumps(scene.to_dict()).encode()).digest()
    if (model := _models.get(key)) is None:
        unasked = without_questions(scene) if isinstance(scene, Scene) else scene
        model = _prepared(scene) if unasked == scene else model_of(unasked).asking(scene)
        with _lock:
            model = _models.setdefault(key, model)
    return model


def _prepared(scene: AnyScene) -> Any:
    return Model(scene) if isinstance(scene, Scene) else problem_of(scene, options.resources)


def _holds_code(scene: AnyScene) -> bool:
    """Whether it has Python functions. Its JSON has only their names, and so is no key for a cache."""
    parts: list[object] = [belief.guide for belief in scene.beliefs]
    if isinstance(scene, Scene):
        parts.append(scene.model.users_code)
    else:
        parts += [value for part in (scene.simulator, scene.inference) for _, value in part]
    return any(map(callable, parts))


def precompile(model: Model) -> threading.Thread:
    """Compile its sampler before an edit asks for it, on one thread for each density and method.

    A linear model's run compiles all that any edit needs, so a second one would only take its core.
    """

    def work() -> None:
        if not (is_linear(model) and len(model.data)):
            compile_if_small(model)
        if model.architecture.inputs > 1:  # a first stroke would wait for these
            import_module("scipy.spatial")
            import_module("scipy.ndimage")

    key = model.density, model.method
    with _lock:  # so that nobody gets a thread that has yet to start
        if key not in _threads:
            _threads[key] = threading.Thread(target=work, name="priorpad-precompile", daemon=True)
            _threads[key].start()
        return _threads[key]


def compile_if_small(model: Model) -> None:
    if len(model.data) <= _MOST_ROWS and model.architecture.size <= _MOST_WEIGHTS:
        enable_compile_cache()
        with suppress(InputError):  # the run reports it
            adopted = None if awaits_a_fit(model) else adopt_noise(model)
            compile_for(adopted.model if adopted else model)


def wait_for_compilers() -> None:
    with _lock:
        threads = list(_threads.values())
    for thread in threads:
        thread.join()
