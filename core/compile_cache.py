"""Keep compiled code on disk, so that a second start does not compile again."""

import os
import time
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import jax
from jax._src.compilation_cache import decompress_executable
from jax.experimental.compilation_cache import compilation_cache

from .cache_folder import cache_folder


@cache
def enable() -> None:
    """A cache that the program has chosen for JAX is left as it is, and an unwritable one is done without."""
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
    """JAX never writes an entry again, also not one that a full disk or a kill has cut short."""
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
