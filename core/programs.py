"""Compiled code: in its owner's precision, and released when it is no longer used.

`jax.jit` keeps a program for each value of a static argument as long as the process lives. A formula's
programs take about 30 MB and 600 memory maps, and Linux allows a process 65,530 maps.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import partial, wraps
from time import monotonic
from typing import Any, ParamSpec, TypeVar, cast

import jax
import numpy as np

Given = ParamSpec("Given")
Found = TypeVar("Found")

# The latest are kept, about those of eight models. More stay only while in use, as in a busy classroom.
KEPT = 64
IDLE_SECONDS = 20
_MOST = 400

_programs: OrderedDict[Hashable, tuple[Callable[..., Any], float]] = OrderedDict()
_lock = threading.Lock()


def precision_of(owner: object) -> Any:
    """The `dtype` that a family or a density states, or else single precision."""
    return getattr(owner, "dtype", np.float32)


def in_precision(dtype: Any) -> Any:
    """A context in which JAX keeps this thread's numbers in that precision."""
    return jax.enable_x64(dtype == np.float64)


def on_device(arrays: Any, dtype: Any) -> Any:
    """A tree of NumPy arrays, with its real numbers as `dtype`."""
    with in_precision(dtype):
        return jax.device_put(
            jax.tree.map(
                lambda each: each.astype(dtype, copy=False) if each.dtype.kind == "f" else each, arrays
            )
        )


def compiled(function: Callable[Given, Found]) -> Callable[Given, Found]:
    """As `jax.jit` with a static first argument, the owner. Equal owners share their program."""

    @wraps(function)
    def call(owner: Hashable, *arguments: Any) -> Any:
        with in_precision(precision_of(owner)):
            return program(function, owner)(*arguments)

    return cast(Callable[Given, Found], call)


def program(function: Callable[..., Any], owner: Hashable) -> Callable[..., Any]:
    """function(owner, …) as compiled code. JAX frees that once nothing refers to it."""
    key = function, owner
    now = monotonic()
    with _lock:
        known = _programs.pop(key, None)
        jitted = known[0] if known else jax.jit(partial(function, owner))
        _programs[key] = jitted, now
        while len(_programs) > KEPT:
            _, used = next(iter(_programs.values()))
            if now - used < IDLE_SECONDS and len(_programs) <= _MOST:
                break
            _programs.popitem(last=False)
    return jitted
