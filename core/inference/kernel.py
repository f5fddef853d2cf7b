"""One compiled HMC transition for a group of chains, and the threads that run the groups."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats, Mask
from ..resources import cores

# Chains advance in groups of one fixed size, so neither their number nor the number of cores
# changes what is compiled or what is computed.
GROUP = 4

# (position, arguments, softness) -> (log density, gradient). Hashable, as it keys the compiled code.
ValueAndGradient: TypeAlias = Callable[[Array, Any, Array], tuple[Array, Array]]

# The log density where there is none. A trajectory that ends there is rejected, and has not diverged.
OUTSIDE = -1e30

_CORES = cores()
# Roomy, so that a retired run that is finishing a long trajectory does not hold up the next.
_THREADS = ThreadPoolExecutor(16 * _CORES, "priorpad-chains")


@dataclass(frozen=True)
class Target:
    """A density in which each coordinate has about unit scale.

    `softness` eases it in warm-up and is 0 for the real thing. `mirror` holds ±1 for each coordinate:
    a reflection that may carry a chain from one mode to another. `mass` slows the stiff coordinates.
    """

    density: ValueAndGradient
    arguments: Any
    mirror: Floats
    mass: Floats | float = 1.0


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
    """Advance every chain by one reflection proposal and one trajectory.

    Args:
        target: The density.
        rng: The source of momenta and of Metropolis's coins.
        positions: (chains, size).
        step_sizes: (chains,).
        steps: Leapfrog steps, the same for all chains.
        softness: From 1 at the start of warm-up to 0 for the real density.
    """
    chains = len(positions)
    groups = np.resize(np.arange(chains), (-(-chains // GROUP), GROUP))
    keys = rng.integers(2**32, size=(*groups.shape, 2), dtype=np.uint32)
    coins = rng.random(groups.shape, dtype=np.float32)
    geometry = np.array(np.broadcast_arrays(target.mirror, 1 / target.mass), dtype=np.float32)
    shared = target.arguments, geometry, np.int32(steps), np.float32(softness)

    def advance(index: int) -> list[Any]:
        group = groups[index]
        own = (
            keys[index],
            coins[index],
            positions[group].astype(np.float32),
            step_sizes[group].astype(np.float32),
        )
        return [np.asarray(part) for part in _transition(target.density, *own, *shared)]

    first, *lanes = np.array_split(np.arange(len(groups)), min(len(groups), _CORES))
    later = _THREADS.map(lambda lane: [*map(advance, lane)], lanes)
    results = [*map(advance, first), *(result for lane in later for result in lane)]
    return Move(*(np.concatenate(parts)[:chains] for parts in zip(*results, strict=True)))


@partial(jax.jit, static_argnums=0)
def _transition(
    density: ValueAndGradient,
    keys: Array,
    coins: Array,
    positions: Array,
    step_sizes: Array,
    arguments: Any,
    geometry: Array,
    steps: Array,
    softness: Array,
) -> tuple[Array, Array, Array]:
    from blackjax.mcmc import hmc  # only a run that samples needs it

    mirror, inverse_mass = geometry

    def log_density(position: Array) -> Array:
        """The value, in a form whose automatic derivative is the gradient that came with it."""
        fixed = jax.lax.stop_gradient(position)
        value, gradient = density(fixed, arguments, softness)
        return value + jnp.sum(gradient * (position - fixed))

    def one_chain(key: Array, coin: Array, position: Array, step_size: Array) -> tuple[Array, Array, Array]:
        # Two trajectories of no length evaluate the reflection and the start, and the third is the real one.
        # The density then stands once in the program, which halves the time to compile it.
        def turn(index: Array, carried: tuple[Any, ...]) -> tuple[Any, ...]:
            state, mirrored, _ = carried
            real = index == 2
            size = jnp.where(real, step_size, 0)
            count = jnp.where(real, steps, 1)
            own_key = jax.random.wrap_key_data(key, impl="threefry2x32")
            moved, info = hmc.build_kernel()(own_key, state, log_density, size, inverse_mass, count)
            here = hmc.HMCState(state.position, info.proposal.logdensity, info.proposal.logdensity_grad)
            # Proposed half of the time, and then accepted by Metropolis's rule.
            reflects = coin < 0.5 * jnp.exp(jnp.minimum(mirrored.logdensity - here.logdensity, 0))
            start = _either(index == 0, blank(position), _either(reflects, mirrored, here))
            divergent = info.is_divergent & (info.proposal.logdensity != OUTSIDE)
            return _either(real, moved, start), here, (info.acceptance_rate, divergent)

        def blank(place: Array) -> Any:
            return hmc.HMCState(place, jnp.zeros((), place.dtype), jnp.zeros_like(place))

        first = blank(mirror * position)
        state, _, (acceptance, divergent) = jax.lax.fori_loop(
            0, 3, turn, (first, first, (first.logdensity, False))
        )
        return state.position, acceptance, divergent

    return jax.vmap(one_chain)(keys, coins, positions, step_sizes)


def _either(condition: Array, first: Any, second: Any) -> Any:
    return jax.tree.map(partial(jnp.where, condition), first, second)
