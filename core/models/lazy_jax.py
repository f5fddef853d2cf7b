"""JAX, imported at its first use: a model's file is also read to load a scene, which must not wait for JAX.

So use these names only inside functions, and never in a decorator or a constant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__all__ = ["Array", "jax", "jax_core", "jnp"]


class _Deferred:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module(self._module), name)


if TYPE_CHECKING:
    import jax
    import jax.extend.core as jax_core
    import jax.numpy as jnp
    from jax import Array
else:
    jax = _Deferred("jax")
    jax_core = _Deferred("jax.extend.core")
    jnp = _Deferred("jax.numpy")
    Array = Any
