"""Compile a network's sampler before the first edit asks for it."""

import threading
from contextlib import suppress

from priorpad.core import compile_cache
from priorpad.core.bnn.fit import compile_for
from priorpad.core.bnn.model import Model
from priorpad.core.errors import InputError

_MOST_ROWS, _MOST_WEIGHTS = 1_000, 2_000
_begun: set[object] = set()


def warm(model: Model) -> None:
    def work() -> None:
        compile_cache.enable()
        with suppress(InputError):  # the run reports it
            compile_for(model)

    light = len(model.data) <= _MOST_ROWS and model.architecture.size <= _MOST_WEIGHTS
    if light and (shape := (model.density, model.method)) not in _begun:
        _begun.add(shape)
        threading.Thread(target=work, name="priorpad-warming", daemon=True).start()
