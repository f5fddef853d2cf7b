"""One compiled HMC transition for a group of chains, and the threads that run the groups."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import blackjax
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats, Mask

# Chains advance in groups of one fixed size, so neither their number nor the number of cores
# changes what is compiled or what is computed.
GROUP = 4

# (position, arguments, softness) -> (log density, gradient). Hashable, as it keys the compiled code.
ValueAndGradient: TypeAlias = Callable[[Array, Any, Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Target:
    """A density in which each coordinate has about unit scale.

    `softness` eases it in warm-up and is 0 for the real thing. `mirror` holds ±1 for each coordinate:
    a reflection that may carry a chain from one mode to another.
    """

    density: ValueAndGradient
    arguments: Any
    mirror: Floats


class Move(NamedTuple):
    positions: Floats  # (chains, size)
    acceptance: Floats  # (chains,)
    divergent: Mask  # (chains,)


def move(
    target: Target,
    rng: np.random.Generator,
    positions: Floats,
    step_sizes: Floats,
    steps: int,
    softness: float,
) -> Move:
    """Advance every chain by one reflection proposal and one trajectory."""
    chains = len(positions)
    groups = np.resize(np.arange(chains), (-(-chains // GROUP), GROUP))
    keys = rng.integers(2**32, size=(*groups.shape, 2), dtype=np.uint32)
    shared = target.arguments, target.mirror.astype(np.float32), np.int32(steps), np.float32(softness)

    def advance(group: Any, group_keys: Any) -> list[Any]:
        own = group_keys, positions[group].astype(np.float32), step_sizes[group].astype(np.float32)
        return [np.asarray(part) for part in _transition(target.density, *own, *shared)]

    # A pool of its own: a retired run that is finishing a long trajectory must not hold up the next.
    with ThreadPoolExecutor(min(len(groups), os.cpu_count() or 1)) as pool:
        results = list(pool.map(advance, groups, keys))
    return Move(*(np.concatenate(parts)[:chains] for parts in zip(*results, strict=True)))


@partial(jax.jit, static_argnums=0)
def _transition(
    density: ValueAndGradient,
    keys: Array,
    positions: Array,
    step_sizes: Array,
    arguments: Any,
    mirror: Array,
    steps: Array,
    softness: Array,
) -> tuple[Array, Array, Array]:
    def log_density(position: Array) -> Array:
        """The value, in a form whose automatic derivative is the gradient that came with it."""
        fixed = jax.lax.stop_gradient(position)
        value, gradient = density(fixed, arguments, softness)
        return value + jnp.sum(gradient * (position - fixed))

    def one_chain(key: Array, position: Array, step_size: Array) -> tuple[Array, Array, Array]:
        reflect_key, hmc_key = jax.random.split(jax.random.wrap_key_data(key, impl="threefry2x32"))
        both = jax.vmap(blackjax.hmc.init, (0, None))(jnp.stack([position, mirror * position]), log_density)
        # Proposed half of the time, and then accepted by Metropolis's rule.
        chance = 0.5 * jnp.exp(jnp.minimum(both.logdensity[1] - both.logdensity[0], 0))
        reflected = jax.random.uniform(reflect_key) < chance
        state = jax.tree.map(lambda pair: jnp.where(reflected, pair[1], pair[0]), both)
        kernel = blackjax.hmc.build_kernel()
        state, info = kernel(hmc_key, state, log_density, step_size, jnp.ones_like(position), steps)
        return state.position, info.acceptance_rate, info.is_divergent

    return jax.vmap(one_chain)(keys, positions, step_sizes)
