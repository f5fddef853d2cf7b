"""Whether a user's function is JAX code, and what it computes at this moment."""

import hashlib
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..errors import InputError, raised
from ..scene import SimulatorScene

OWN_RANDOMNESS = (
    "the simulator gave two answers for the same parameters and seed. "
    "Take all its randomness from its second argument, and none from np.random or the clock."
)


def program_of(simulator: Callable[..., Any], scene: SimulatorScene) -> str | None:
    """A digest of a simulator's operations and constants, or None for code that JAX cannot trace.

    Raises:
        InputError: It gives the wrong number of values, has randomness of its own, or was said to be JAX
            code and is not.
    """
    if scene.simulator.library == "numpy":
        return None
    arguments = (np.zeros(len(scene.parameters)), np.zeros(1), np.zeros(0))
    try:
        with jax.enable_x64(True):  # a new wrapper each time, or JAX would answer from its memory
            first = jax.jit(partial(simulator)).trace(*arguments)
            second = jax.jit(partial(simulator)).trace(*arguments)
            text = first.lower().as_text()
    except InputError:
        raise
    except Exception as error:  # whatever NumPy code makes of JAX's tracers
        if scene.simulator.library == "jax":
            raise InputError(f"simulator.function: JAX cannot trace it: it {raised(error)}") from None
        return None
    size = first.out_info.size
    if size != len(scene.output_names):
        raise InputError(
            f"the simulator gives {size} value(s), but the observation has {len(scene.output_names)}."
        )
    if _fingerprint(first.jaxpr) != _fingerprint(second.jaxpr):
        raise InputError(OWN_RANDOMNESS)
    return hashlib.sha256(text.encode()).hexdigest()


def _fingerprint(jaxpr: Any) -> tuple[str, list[bytes]]:
    return str(jaxpr), [np.asarray(c).tobytes() for c in jaxpr.consts if jnp.issubdtype(c.dtype, float)]
