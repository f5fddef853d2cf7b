"""A guide that is a JAX function of the user's."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ..arrays import Floats
from ..errors import InputError, users_code
from ..space import Space
from .guides import unit


def function_directions(function: Callable[..., Any], space: Space) -> Callable[..., Floats]:
    """For a JAX function from one point, a vector in the user's units, to a number."""
    gradient = jax.vmap(jax.value_and_grad(lambda x: jnp.reshape(function(x), ())))

    def directions(points: Floats, *, check: bool = False) -> Floats:
        wanted = (
            f"the function must take a vector of {len(space.names)} and give one number, "
            "by operations that JAX can differentiate. It"
        )
        with users_code(wanted), jax.enable_x64():
            values, slopes = map(np.asarray, gradient(space.scaling.to_user(points)))
        if check and np.mean(undefined := ~np.isfinite(values)) > 0.002:
            raise InputError(f"the function is undefined where {space.describe(points[undefined])}.")
        return unit(slopes * space.scaling.rate(points))

    return directions
