"""One HMC transition for all chains: compiled trajectories, the threads that run them, and Metropolis."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats, Mask
from ..resources import cores
from .target import OUTSIDE, Target, ValueAndGradient

# Chains advance in groups of one fixed size, so neither their number nor the number of cores
# changes what is compiled or what is computed.
GROUP = 4
# A trajectory begins with two steps of no length, which evaluate the reflection and the start.
# The density then stands once in the program, which halves the time to compile it.
_PROBES = 2
_DIVERGENCE = 1_000  # in nats, as in Stan
_SLICE_SECONDS = 0.05

_CORES = cores()
# Roomy, so that a retired run that is finishing a costly gradient does not hold up the next.
_THREADS = ThreadPoolExecutor(16 * _CORES, "priorpad-chains")


class Move(NamedTuple):
    positions: Floats  # (chains, size)
    acceptance: Floats  # (chains,)
    divergent: Mask  # (chains,)


# It yields whenever it has worked for a while, so that it can be paused or dropped.
Moving: TypeAlias = Generator[None, None, Move]


class Pace:
    """How many steps fit between two pauses. Where a trajectory pauses changes none of its numbers."""

    def __init__(self) -> None:
        self.steps = 1

    def note(self, steps: int, seconds: float) -> None:
        self.steps = max(1, int(_SLICE_SECONDS * steps / seconds))


class _Flight(NamedTuple):
    """A group's trajectories under way."""

    vectors: Any  # (GROUP, 4, size): the start, the position, the momentum and the gradient
    log_densities: Any  # (GROUP, 2): at the start and at the position


def move(
    target: Target,
    rng: np.random.Generator,
    positions: Floats,
    step_sizes: Floats,
    steps: int,
    softness: float,
    pace: Pace,
) -> Moving:
    """Advance every chain by one reflection proposal and one trajectory.

    Args:
        target: The density.
        rng: The source of momenta and of Metropolis's coins.
        positions: (chains, size).
        step_sizes: (chains,).
        steps: Leapfrog steps, the same for all chains.
        softness: From 1 at the start of warm-up to 0 for the real density.
        pace: That of this density's earlier moves.
    """
    chains = len(positions)
    inverse_mass = np.broadcast_to(1 / target.mass, positions.shape[1]).astype(np.float32)
    momenta = rng.standard_normal(positions.shape, dtype=np.float32) / np.sqrt(inverse_mass)
    vectors = [positions, target.mirror * positions, momenta, np.zeros_like(positions)]
    start = _Flight(np.stack(vectors, axis=1, dtype=np.float32), np.full((chains, 2), -np.inf, np.float32))
    settings = np.column_stack([step_sizes, rng.random(chains)]).astype(np.float32)
    turns = range(0 if target.mirror.min() < 0 else 1, _PROBES + steps)
    end = yield from _fly(target, start, settings, (inverse_mass, np.float32(softness)), turns, pace)
    starts, ends, last_momenta, _ = end.vectors.swapaxes(0, 1)
    first, last = end.log_densities.astype(float).T
    with np.errstate(all="ignore"):
        gain = (
            last - first + (momenta.astype(float) ** 2 - last_momenta.astype(float) ** 2) @ inverse_mass / 2
        )
    gain = np.nan_to_num(gain, nan=-np.inf)
    acceptance = np.exp(np.minimum(gain, 0))
    divergent = (gain < -_DIVERGENCE) & (last != np.float32(OUTSIDE))
    return Move(np.where((rng.random(chains) < acceptance)[:, None], ends, starts), acceptance, divergent)


def _fly(
    target: Target, start: _Flight, settings: Floats, shared: tuple[Any, ...], turns: range, pace: Pace
) -> Generator[None, None, _Flight]:
    """A group on each core, for as many steps at a time as the pace allows."""
    chains = len(settings)
    groups = np.resize(np.arange(chains), (-(-chains // GROUP), GROUP))
    flights = [_Flight(start.vectors[group], start.log_densities[group]) for group in groups]

    def advance(span: Floats, index: int) -> None:
        own = flights[index], settings[groups[index]]
        flights[index] = _Flight(
            *map(np.asarray, _leapfrog(target.density, *own, target.arguments, *shared, span))
        )

    paused = perf_counter()
    for first in range(0, len(groups), _CORES):
        left = turns
        while left:
            began = perf_counter()
            if began - paused > _SLICE_SECONDS / 2:
                yield
                began = paused = perf_counter()
            now = left[: pace.steps]
            work = partial(advance, np.array([now.start, now.stop], dtype=np.int32))
            others = _THREADS.map(work, range(first + 1, min(first + _CORES, len(groups))))
            work(first)
            list(others)
            pace.note(len(now), perf_counter() - began)
            left = left[len(now) :]
    return _Flight(*(np.concatenate(parts)[:chains] for parts in zip(*flights, strict=True)))


@partial(jax.jit, static_argnums=0)
def _leapfrog(
    density: ValueAndGradient,
    flights: _Flight,
    settings: Array,
    arguments: Any,
    inverse_mass: Array,
    softness: Array,
    span: Array,
) -> _Flight:
    """The steps from span[0] up to span[1]. `settings` has each chain's step size and reflection's coin."""
    from blackjax.mcmc import integrators  # only a run that samples needs it

    def log_density(position: Array) -> Array:
        """The value, in a form whose automatic derivative is the gradient that came with it."""
        fixed = jax.lax.stop_gradient(position)
        value, gradient = density(fixed, arguments, softness)
        return value + jnp.sum(gradient * (position - fixed))

    step = integrators.velocity_verlet(log_density, lambda momentum: jnp.sum(inverse_mass * momentum**2) / 2)

    def one_chain(flight: _Flight, step_size: Array, coin: Array) -> _Flight:
        def turn(index: Array, carried: tuple[Any, ...]) -> tuple[Any, ...]:
            start, at_start, state = carried
            probing = index < _PROBES
            choosing = index == _PROBES - 1
            given = state._replace(
                position=jnp.where(choosing, start, state.position),
                logdensity_grad=jnp.where(probing, 0, state.logdensity_grad),
            )
            moved = step(given, jnp.where(probing, 0, step_size))
            moved = moved._replace(momentum=jnp.where(probing, state.momentum, moved.momentum))
            # Proposed half of the time, and then accepted by Metropolis's rule.
            reflects = choosing & (coin < 0.5 * jnp.exp(jnp.minimum(state.logdensity - moved.logdensity, 0)))
            state = _either(reflects, state, moved)
            return *_either(choosing, (state.position, state.logdensity), (start, at_start)), state

        start, position, momentum, gradient = flight.vectors
        at_start, here = flight.log_densities
        state = integrators.IntegratorState(position, momentum, here, gradient)
        start, at_start, state = jax.lax.fori_loop(span[0], span[1], turn, (start, at_start, state))
        vectors = jnp.stack([start, state.position, state.momentum, state.logdensity_grad])
        return _Flight(vectors, jnp.stack([at_start, state.logdensity]))

    ended: _Flight = jax.vmap(one_chain)(flights, *settings.T)
    return ended


def _either(condition: Array, first: Any, second: Any) -> Any:
    return jax.tree.map(partial(jnp.where, condition), first, second)
