"""The compiled part of HMC: several iterations of a group of chains, which can pause after any step.

An iteration is a number of turns, each of which evaluates the density once. The first two are steps of no
length, which probe the start and its reflection. So the density stands once in the program, which halves
the time to compile it.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from ..programs import compiled
from .target import ValueAndGradient

PROBES = 2


class Plan(NamedTuple):
    """What chance has decided for each chain and iteration."""

    momenta: Any  # (chains, iterations, size)
    settings: Any  # (chains, iterations, 3): the step size, and coins for the reflection and the trajectory


class Flight(NamedTuple):
    """Chains under way."""

    vectors: Any  # (chains, 5, size): the start and its gradient; the position, its gradient and the momentum
    log_densities: Any  # (chains, 2): at the start and at the position
    path: Any  # (chains, iterations, size): the position after each
    outcomes: Any  # (chains, iterations, 2): the log of Metropolis's ratio, and the log density at the end


class Course(NamedTuple):
    """The same for all chains."""

    inverse_mass: Any  # (size,)
    mirror: Any  # (size,)
    softness: Any


class _Point(NamedTuple):
    position: Array
    gradient: Array
    log_density: Array


@compiled
def fly(
    density: ValueAndGradient, arguments: Any, course: Course, plans: Plan, flights: Flight, span: Array
) -> Flight:
    """The turns from span[0] up to span[1], of which an iteration has span[2]."""
    from blackjax.mcmc import integrators  # only a run that samples needs it

    def log_density(position: Array) -> Array:
        """The value, in a form whose automatic derivative is the gradient that came with it."""
        fixed = jax.lax.stop_gradient(position)
        value, gradient = density(fixed, arguments, course.softness)
        return value + jnp.sum(gradient * (position - fixed))

    def kinetic_energy(momentum: Array) -> Array:
        return jnp.sum(course.inverse_mass * momentum**2) / 2

    leapfrog = integrators.velocity_verlet(log_density, kinetic_energy)
    first_turn, end_turn, period = span
    # Without a reflection there is one probe. Only the first iteration needs the start's.
    start_probe = jnp.where(course.mirror.min() < 0, 0, 1)

    def turn(settings: Array, index: Array, carried: tuple[_Point, _Point, Array]) -> tuple[Any, ...]:
        start, here, momentum = carried
        step_size, coin, _ = settings
        probing = index < PROBES
        reflecting = probing & (index != start_probe)
        position = jnp.where(reflecting, course.mirror * here.position, here.position)
        given = position, momentum, here.log_density, jnp.where(probing, 0, here.gradient)
        moved = leapfrog(integrators.IntegratorState(*given), jnp.where(probing, 0, step_size))
        # A reflection is proposed half of the time, and then accepted by Metropolis's rule.
        stays = reflecting & ~(coin < 0.5 * jnp.exp(jnp.minimum(moved.logdensity - here.log_density, 0)))
        here = _either(stays, here, _Point(moved.position, moved.logdensity_grad, moved.logdensity))
        return _either(probing, here, start), here, jnp.where(probing, momentum, moved.momentum)

    def iteration(plan: Plan, count: Array, carried: tuple[Any, ...]) -> tuple[Any, ...]:
        *state, path, outcomes = carried
        first = jnp.maximum(first_turn - count * period, start_probe + (count > 0))
        end = jnp.minimum(end_turn - count * period, period)
        settings = plan.settings[count]
        start, here, momentum = jax.lax.fori_loop(first, end, partial(turn, settings), tuple(state))
        cooling = jnp.sum(course.inverse_mass * (plan.momenta[count] ** 2 - momentum**2)) / 2
        gain = here.log_density - start.log_density + cooling
        chosen = _either(jnp.log(settings[2]) < gain, here, start)
        afresh = chosen, chosen, plan.momenta[(count + 1) % len(path)]
        return (
            *_either(end == period, afresh, (start, here, momentum)),
            path.at[count].set(chosen.position),
            outcomes.at[count].set(jnp.stack([gain, here.log_density])),
        )

    def one_chain(plan: Plan, flight: Flight) -> Flight:
        vectors, log_densities, path, outcomes = flight
        start = _Point(vectors[0], vectors[1], log_densities[0])
        here = _Point(vectors[2], vectors[3], log_densities[1])
        counts = first_turn // period, -(-end_turn // period)
        start, here, momentum, path, outcomes = jax.lax.fori_loop(
            *counts, partial(iteration, plan), (start, here, vectors[4], path, outcomes)
        )
        vectors = jnp.stack([start.position, start.gradient, here.position, here.gradient, momentum])
        return Flight(vectors, jnp.stack([start.log_density, here.log_density]), path, outcomes)

    ended: Flight = jax.vmap(one_chain)(plans, flights)
    return ended


def _either(condition: Array, first: Any, second: Any) -> Any:
    return jax.tree.map(partial(jnp.where, condition), first, second)
