"""Open up a JAX function's randomness, so that it can be drawn from another distribution.

Every sampler of jax.random starts from uniform bits. The function is traced and replayed with the leading
bits replaced. Draws inside its loops and branches stay as they are.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.extend.core import Literal

_MOST_DRAWS = 1_024


def count_draws(function: Callable[..., Array], *arguments: Any) -> int:
    """How many of the random numbers in `function(*arguments)` can be replaced.

    None can where a key is used twice, as those draws would come apart.
    """

    def first_and_size(*arguments: Any) -> list[tuple[Array, int]]:
        seen: list[tuple[Array, int]] = []

        def note(bits: Array) -> Array:
            if bits.size:
                seen.append((bits.ravel()[0], bits.size))
            return bits

        _replay(jax.make_jaxpr(function)(*arguments), arguments, note)
        return seen

    with jax.enable_x64(True):
        seen = jax.tree.map(int, jax.jit(first_and_size)(*arguments))
    count = sum(size for _, size in seen)
    distinct = len({first for first, _ in seen}) == len(seen)
    return count if distinct and count <= _MOST_DRAWS else 0


def with_draws(function: Callable[..., Array], uniforms: Array, *arguments: Any) -> Array:
    """`function(*arguments)`, with each of its `count_draws` made from one of `uniforms` in [0, 1)."""
    used = 0

    def swap(bits: Array) -> Array:
        nonlocal used
        wanted = uniforms[used : used + bits.size].reshape(bits.shape)
        used += bits.size
        width = 8 * bits.dtype.itemsize
        trailing = max(0, width - 32)
        leading = jnp.floor(wanted * 2.0 ** (width - trailing)).astype(bits.dtype)
        return (leading << trailing) | (bits & np.array(2**trailing - 1, bits.dtype))

    result: Array = _replay(jax.make_jaxpr(function)(*arguments), arguments, swap)[0]
    return result


def _replay(traced: Any, arguments: Any, swap: Callable[[Array], Array]) -> list[Any]:
    """Evaluate a jaxpr, and pass whatever `random_bits` gives through `swap`."""
    program = getattr(traced, "jaxpr", traced)
    values = dict(zip([*program.constvars, *program.invars], [*traced.consts, *arguments], strict=True))

    def read(variables: Any) -> list[Any]:
        return [each.val if isinstance(each, Literal) else values[each] for each in variables]

    for step in program.eqns:
        if step.primitive.name == "jit":
            found: Any = _replay(step.params["jaxpr"], read(step.invars), swap)
        else:
            found = step.primitive.bind(*read(step.invars), **step.primitive.get_bind_params(step.params))
            if step.primitive.name == "random_bits":
                found = swap(found)
            if not step.primitive.multiple_results:
                found = [found]
        values.update(zip(step.outvars, found, strict=True))
    return read(program.outvars)
