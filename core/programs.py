"""Compiled code: in its owner's precision, released when it is no longer used, and cached on disk.

`jax.jit` keeps a program for each value of a static argument as long as the process lives. A formula's
programs take about 50 MB and 900 memory maps, and Linux allows a process 65,530 maps.
"""

import os
import threading
import time
import warnings
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from jax._src.compilation_cache import decompress_executable
from jax.experimental.compilation_cache import compilation_cache

from .resources import cache_folder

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
    """A tree of NumPy arrays as JAX arrays, with its real numbers as `dtype`."""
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
    """`jax.jit(partial(function, owner))` in the present precision, from a least-recently-used cache."""
    key = function, owner
    now = time.monotonic()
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


@cache
def enable_compile_cache() -> None:
    """Keeps compiled code on disk, unless JAX has a cache already or the folder is not writable."""
    if jax.config.values["jax_compilation_cache_dir"]:
        return
    folder = cache_folder("jax")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return
    if os.access(folder, os.W_OK):
        _remove_broken(folder)
        # On a full disk it would say so at every compilation.
        warnings.filterwarnings("ignore", "Error writing persistent compilation cache entry")
        compilation_cache.set_cache_dir(str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.0)  # type: ignore[no-untyped-call]
        compilation_cache.reset_cache()  # JAX remembers having found no cache at an earlier compilation


def _remove_broken(folder: Path) -> None:
    """Deletes entries that a full disk or a kill has cut short, as JAX would never write them again."""
    mark = folder / "checked"
    begun = time.time()
    with suppress(OSError):
        since = mark.stat().st_mtime if mark.exists() else 0
        for entry in folder.glob("*-cache"):
            if entry.stat().st_mtime >= since and not _is_whole(entry):
                entry.unlink()
        mark.touch()
        # Some file systems keep times to two seconds.
        os.utime(mark, (begun - 2, begun - 2))


def _is_whole(entry: Path) -> bool:
    try:
        return bool(decompress_executable(entry.read_bytes()))
    except Exception:  # each of the compressors that JAX may use has an error of its own
        return False
