"""Remember what was drawn, without keeping alive the models and draws that it was drawn from."""

import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast
from weakref import ref

from cachetools import LRUCache, cached

from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model

Arguments = ParamSpec("Arguments")
Drawn = TypeVar("Drawn")

_KEPT = 32


def remembered(function: Callable[Arguments, Drawn]) -> Callable[Arguments, Drawn]:
    """For the last few positional arguments. Whoever asks for one that is being drawn waits for it."""
    wrap = cached(LRUCache(_KEPT), key=lambda *given: _weakly(given), condition=threading.Condition())
    return cast(Callable[Arguments, Drawn], wrap(function))


def _weakly(value: object) -> object:
    if type(value) is tuple:
        return tuple(map(_weakly, value))
    return ref(value) if isinstance(value, Model | Draws) else value
