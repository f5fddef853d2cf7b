"""Compiled code: in its owner's precision, and released when it is no longer used.

`jax.jit` keeps a program for each value of a static argument as long as the process lives. A formula's
programs take about 50 MB and 900 memory maps, and Linux allows a process 65,530 maps.
"""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from functools import partial, wraps
from time import monotonic
from typing import Any, TypeVar

import jax
import numpy as np

Found = TypeVar("Found")

# The latest are kept, by whether they are in double precision: about those of six networks, and apart from
# them, of five formulas or simulators. More stay only while they are in use, as in a busy classroom.
KEPT = {False: 64, True: 30}
IDLE_SECONDS = 20
_MOST = 200  # at about 150 maps each

_programs: dict[bool, OrderedDict[Hashable, tuple[Callable[..., Any], float]]] = defaultdict(OrderedDict)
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


def compiled(function: Callable[..., Found]) -> Callable[..., Found]:
    """As `jax.jit` with a static first argument, the owner. Equal owners share their program."""

    @wraps(function)
    def call(owner: Hashable, *arguments: Any) -> Any:
        with in_precision(precision_of(owner)):
            return program(function, owner)(*arguments)

    return call


def program(function: Callable[..., Any], owner: Hashable) -> Callable[..., Any]:
    """function(owner, …) as compiled code, in the present precision. JAX frees it once it is dropped."""
    key = function, owner
    now = monotonic()
    double = bool(jax.enable_x64.value)
    with _lock:
        store = _programs[double]
        known = store.pop(key, None)
        jitted = known[0] if known else jax.jit(partial(function, owner))
        store[key] = jitted, now
        while len(store) > KEPT[double]:
            _, used = next(iter(store.values()))
            if now - used < IDLE_SECONDS and len(store) <= _MOST:
                break
            store.popitem(last=False)
    return jitted
