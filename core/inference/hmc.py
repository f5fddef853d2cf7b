"""BlackJAX's Hamiltonian Monte Carlo, driven so that it can pause after any leapfrog step.

Every transition is one call of `blackjax.hmc`'s kernel, which draws the momentum, integrates, detects
divergence and accepts by Metropolis's rule. There are three kinds:

    evaluation   one step of length 0 from a log density of −∞, which is always accepted
    reflection   one step of length 0 from the mirror image, which is Metropolis's rule for that image
    trajectory   the leapfrog steps proper

So the density stands once in the compiled program, which halves the time to compile it. BlackJAX is imported
where it is used, as only a run that samples should wait for it.
"""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from time import perf_counter
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .. import limits
from ..arrays import Floats, Mask
from ..programs import compiled, on_device, precision_of
from ..resources import cores
from .target import OUTSIDE, Target, ValueAndGradient, most_at_once

# Chains advance in groups of one fixed size, so neither their number nor the number of cores
# changes what is compiled or what is computed.
_GROUP = 4
_SLICE_SECONDS = 0.05
# Stan's t₀ = 10 and γ = 0.05 suit hundreds of iterations of one chain, and would overshoot in our few dozen.
_DUAL_AVERAGING = {"t0": 3, "gamma": 0.25}

_CORES = cores()
# Roomy, so that a retired run that is finishing a costly gradient does not hold up the next.
_THREADS = ThreadPoolExecutor(16 * _CORES, "priorpad-chains")


class Iterations(NamedTuple):
    """A few iterations in a row."""

    positions: Floats  # (iterations, chains, size)
    acceptance: Floats  # (iterations, chains)
    divergent: Mask  # (iterations, chains)
    counted: Mask  # (iterations, chains): a chain's run of them may end early


# It yields whenever it has worked for a while, so that it can be paused or dropped.
Moving: TypeAlias = Generator[None, None, Iterations]


class Pace:
    """How many steps fit between two pauses. Where a trajectory pauses changes none of its numbers."""

    def __init__(self) -> None:
        self.steps = 1

    def note(self, steps: int, seconds: float) -> None:
        self.steps = max(1, int(_SLICE_SECONDS * steps / seconds))


class DualAveraging:
    """BlackJAX's adaptation of the step size (Hoffman and Gelman 2014), for each chain or for all as one."""

    def __init__(self, step_size: float, acceptance: float, chains: int = 1, longest: float = 1.0) -> None:
        from blackjax.adaptation.step_size import DualAveragingAdaptationState

        # For the most chains that there can be, so that their number compiles nothing.
        start = np.full(limits.CHAINS, np.log(step_size), np.float32)
        self._state = DualAveragingAdaptationState(start, start, np.float32(1), np.zeros_like(start), start)
        self._acceptance = np.float32(acceptance)
        self._chains = chains
        self._longest = longest

    @property
    def step_sizes(self) -> Floats:
        """For the next iteration, (chains,)."""
        return self._bounded(self._state.log_step_size)

    @property
    def averaged(self) -> Floats:
        """To sample with, (chains,)."""
        return self._bounded(self._state.log_step_size_avg)

    def update(self, acceptance: Floats) -> None:
        """From the last iteration's acceptance rates, (chains,) or one for all."""
        rates = np.resize(acceptance, limits.CHAINS).astype(np.float32)
        self._state = _adapted(self._state, rates, self._acceptance)

    def _bounded(self, logarithms: Array) -> Floats:
        used = np.asarray(logarithms, float)[: self._chains]
        return np.asarray(np.exp(np.minimum(used, np.log(self._longest))))


@jax.jit
def _adapted(state: Any, rates: Array, acceptance: Array) -> Any:
    from blackjax.adaptation.step_size import dual_averaging_adaptation

    _, update, _ = dual_averaging_adaptation(acceptance, **_DUAL_AVERAGING)
    return update(state, rates)


class _Shared(NamedTuple):
    """The same for all chains."""

    inverse_mass: Any  # (size,)
    mirror: Any  # (size,)
    relaxation: Any
    starts: Any  # (transitions + 1,): the leapfrog steps that come before each


class _Schedule(NamedTuple):
    """What chance has decided, by chain and transition."""

    keys: Any
    step_sizes: Any
    reflects: Any


class _Progress(NamedTuple):
    """Chains under way. Every array begins with the axis of the chains."""

    state: tuple[Any, ...]  # BlackJAX's HMCState
    paused: tuple[Any, ...]  # its IntegratorState, where the last call left off
    path: Any  # (transitions, size): the position after each
    outcomes: Any  # (transitions, 2): the acceptance rate, and whether it diverged


def iterate(
    target: Target,
    rng: np.random.Generator,
    positions: Floats,
    step_sizes: Floats,
    leapfrog_steps: int,
    relaxation: float,
    pace: Pace,
) -> Moving:
    """Advance every chain. An iteration is a trajectory, after a reflection that is proposed half the time.

    Args:
        positions: (chains, size).
        step_sizes: (iterations, chains), for up to `most_at_once(size)` iterations.
        leapfrog_steps: Of each trajectory.
        relaxation: Of the target's walls.
        pace: That of this density's earlier moves.
    """
    chains, size = positions.shape
    real = precision_of(target.density)
    room = 1 + 2 * most_at_once(size)
    period = 2 if target.mirror.min() < 0 else 1
    trajectories = period * np.arange(1, len(step_sizes) + 1)

    lengths = np.ones(room, dtype=np.int32)
    lengths[trajectories] = leapfrog_steps
    starts = np.cumulative_sum(lengths, include_initial=True, dtype=np.int32)
    inverse_mass = np.broadcast_to(1 / target.mass, size).astype(real)
    shared = _Shared(inverse_mass, target.mirror.astype(real), real(relaxation), starts)

    keys = rng.integers(2**32, size=(chains, room, 2), dtype=np.uint32)
    schedule = _Schedule(keys, np.zeros((chains, room), real), rng.random((chains, room)) < 0.5)
    schedule.step_sizes[:, trajectories] = step_sizes.T
    schedule.reflects[:, [0, *trajectories]] = False

    together = getattr(target.density, "chains_together", lambda _: _GROUP)(size)
    groups = np.resize(np.arange(chains), (-(-chains // together), together))
    schedules = [_Schedule(*(part[group] for part in schedule)) for group in groups]
    blank = _blank(together, room, size, real)
    progress = [blank._replace(state=(positions[group].astype(real), *blank.state)) for group in groups]
    yield from _in_groups(target, shared, schedules, progress, int(starts[trajectories[-1] + 1]), pace)

    path = np.concatenate([np.asarray(each.path) for each in progress])[:chains]
    outcomes = np.concatenate([np.asarray(each.outcomes) for each in progress])[:chains]
    acceptance, divergent = outcomes[:, trajectories].astype(float).T
    counted = np.ones(divergent.shape, dtype=bool)
    return Iterations(path[:, trajectories].swapaxes(0, 1), acceptance, divergent > 0, counted)


@lru_cache(8)
def _blank(chains: int, room: int, size: int, real: Any) -> _Progress:
    """A group that has yet to evaluate the density, without its positions. It is kept on the device."""
    vectors = np.zeros((chains, size))
    values = np.full(chains, -np.inf)
    records = np.zeros((chains, room, size)), np.zeros((chains, room, 2))
    blank: _Progress = on_device(
        _Progress((values, vectors), (vectors, vectors, values, vectors), *records), real
    )
    return blank


def _in_groups(
    target: Target,
    shared: _Shared,
    schedules: list[_Schedule],
    progress: list[_Progress],
    steps: int,
    pace: Pace,
) -> Iterator[None]:
    """Updates `progress`: a group on each core, for as many steps at a time as the pace allows."""

    def advance(span: Floats, index: int) -> None:
        given = shared, schedules[index], progress[index], span
        progress[index] = _advance(target.density, target.arguments, *given)
        progress[index].path.block_until_ready()

    paused = perf_counter()
    for first in range(0, len(progress), _CORES):
        left = range(steps)
        while left:
            began = perf_counter()
            if began - paused > _SLICE_SECONDS / 2:
                yield
                began = paused = perf_counter()
            now = left[: pace.steps]
            work = partial(advance, np.array([now.start, now.stop], dtype=np.int32))
            others = _THREADS.map(work, range(first + 1, min(first + _CORES, len(progress))))
            work(first)
            list(others)
            pace.note(len(now), perf_counter() - began)
            left = left[len(now) :]


@compiled
def _advance(
    density: ValueAndGradient,
    arguments: Any,
    shared: _Shared,
    schedules: _Schedule,
    progress: _Progress,
    span: Array,
) -> _Progress:
    """A group's leapfrog steps from span[0] up to span[1], counted through all its transitions."""
    first, end = span
    starts = shared.starts
    log_density = _with_given_gradient(lambda position: density(position, arguments, shared.relaxation))

    def transition(schedule: _Schedule, index: Array, so_far: _Progress) -> _Progress:
        def resume(start: Any) -> Any:
            signs = jnp.where(schedule.reflects[index], shared.mirror, 1)
            fresh = start._replace(position=signs * start.position)
            return _either(first > starts[index], start._make(so_far.paused), fresh)

        steps = jnp.minimum(end, starts[index + 1]) - jnp.maximum(first, starts[index])
        key = jax.random.wrap_key_data(schedule.keys[index], impl="threefry2x32")
        step_size = schedule.step_sizes[index]
        state, info = _hmc_step(key, so_far.state, log_density, step_size, shared.inverse_mass, steps, resume)
        position, flipped, value, gradient = info.proposal
        divergent = info.is_divergent & (value != OUTSIDE)
        return _Progress(
            _either(end >= starts[index + 1], tuple(state), so_far.state),
            (position, -flipped, value, gradient),
            so_far.path.at[index].set(state.position),
            so_far.outcomes.at[index].set(jnp.stack([info.acceptance_rate, divergent])),
        )

    def one_chain(schedule: _Schedule, so_far: _Progress) -> Any:
        touched = jnp.sum(starts[1:] <= first), jnp.sum(starts < end)
        return jax.lax.fori_loop(*touched, partial(transition, schedule), so_far)

    advanced: _Progress = jax.vmap(one_chain)(schedules, progress)
    return advanced


def _hmc_step(
    key: Array,
    state: tuple[Array, ...],
    log_density: Callable[[Array], Array],
    step_size: Array,
    inverse_mass: Array,
    steps: Array,
    resume: Callable[[Any], Any],
) -> Any:
    """BlackJAX's kernel, whose one step is so many leapfrog steps from where `resume` puts its start.

    The same key draws the same momentum and the same coin. So a trajectory may be made in parts, of which the
    last has the energy of the true start, and the verdict of the whole.
    """
    from blackjax.mcmc import hmc, integrators, trajectory

    def integrator(log_density: Any, kinetic_energy: Any) -> Callable[[Any, Array], Any]:
        leapfrog = trajectory.static_integration(integrators.velocity_verlet(log_density, kinetic_energy))
        return lambda start, size: leapfrog(resume(start), size, steps)

    return hmc.build_kernel(integrator)(key, hmc.HMCState(*state), log_density, step_size, inverse_mass, 1)


def _with_given_gradient(value_and_gradient: Callable[[Array], tuple[Array, Array]]) -> Any:
    """The value alone, in a form whose automatic derivative is the gradient that came with it."""

    def value(position: Array) -> Array:
        fixed = jax.lax.stop_gradient(position)
        found, gradient = value_and_gradient(fixed)
        return found + jnp.sum(gradient * (position - fixed))

    return value


def _either(condition: Array, first: Any, second: Any) -> Any:
    return jax.tree.map(partial(jnp.where, condition), first, second)
