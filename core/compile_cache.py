"""Keep compiled code on disk, so that a second start does not compile again."""

import os
from functools import cache

import jax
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
        compilation_cache.set_cache_dir(str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.0)  # type: ignore[no-untyped-call]
        compilation_cache.reset_cache()  # JAX remembers having found no cache at an earlier compilation
