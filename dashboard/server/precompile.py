"""Compile a network's sampler before the first edit asks for it."""

import threading
from contextlib import suppress
from importlib import import_module

from cachetools import LRUCache

from priorpad.core import compile_cache
from priorpad.core.errors import InputError
from priorpad.core.fitting.fit import compile_for
from priorpad.core.fitting.model import Model

_MOST_ROWS = 1_000
_MOST_WEIGHTS = 2_000
_threads: LRUCache[object, threading.Thread] = LRUCache(64)
_lock = threading.Lock()


def precompile(model: Model) -> threading.Thread:
    """Gives the thread that does it. There is one for each density and method, so calling again is free."""

    def work() -> None:
        if len(model.data) <= _MOST_ROWS and model.architecture.size <= _MOST_WEIGHTS:
            compile_cache.enable()
            with suppress(InputError):  # the run reports it
                compile_for(model)
        if model.architecture.inputs > 1:  # a first stroke would wait for these
            import_module("scipy.spatial")
            import_module("scipy.ndimage")

    key = model.density, model.method
    with _lock:  # so that nobody gets a thread that has yet to start
        if key not in _threads:
            _threads[key] = threading.Thread(target=work, name="priorpad-precompile", daemon=True)
            _threads[key].start()
        return _threads[key]


def wait_for_compilers() -> None:
    with _lock:
        threads = list(_threads.values())
    for thread in threads:
        thread.join()
