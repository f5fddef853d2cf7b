"""A thousand particles that scout a density of few dimensions, by sequential Monte Carlo.

They show HMC where to start, which way the density is stretched, and where else to jump to. Chains accept or
reject all of that on the true density, so poor scouting costs speed and shows in the diagnostics.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import softmax

from ..arrays import Floats
from .frame import Frame
from .proposal import Proposal
from .target import OUTSIDE, Target, ValueAndGradient

_LogDensity: TypeAlias = Callable[[Floats], Floats]  # (count, size) -> (count,)

_PARTICLES = 1_024
_BATCH = 256
_KEPT_SHARE = 0.5  # of the effective particles, at each stage
_MOST_STAGES = 150
_MOST_MOVES = 20
_STILL_CLIMBING = 0.1  # nats
_MOVED = 1.2  # accepted moves for each particle, after which a stage ends
_CANDIDATES = 32  # for each chain's jump, with its present position


class Population:
    """Run `scout` to its end before anything else."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._log_density: _LogDensity = _log_standard
        self.particles = rng.standard_normal((_PARTICLES, size))
        self._learn()

    def scout(self, target: Target) -> Iterator[None]:
        """Carries fresh particles from the standard normal p to the target q, through p¹⁻ᵝ qᵝ."""
        self._log_density = partial(_log_density, target)
        particles = self._rng.standard_normal(self.particles.shape)
        gains = self._gains(particles)
        heat = 0.0
        for stages_left in reversed(range(_MOST_STAGES)):
            step = _bearable_step(gains, 1 - heat) if stages_left else 1 - heat
            heat += step
            kept = self._rng.choice(_PARTICLES, _PARTICLES, p=softmax(step * gains))
            particles, gains = self._shaken(particles[kept], gains[kept], heat)
            if heat > 1 - 1e-9:
                break
            yield
        # Particles that lag behind a long, bent ridge are still climbing it.
        for _ in range(_MOST_STAGES):
            before = np.median(gains)
            particles, gains = self._shaken(particles, gains, 1.0)
            if not np.median(gains) > before + _STILL_CLIMBING:
                break
            yield
        self.particles = particles
        self._learn()

    def some(self, count: int) -> Floats:
        return self.particles[self._rng.choice(_PARTICLES, count, replace=False)].astype(np.float32)

    def best(self) -> Floats:
        return np.asarray(self.particles[self._log_density(self.particles).argmax()])

    def jump(self, positions: Floats) -> Floats:
        """Each chain picks between its position and fresh proposals by their importance weights (i-SIR)."""
        chains, size = positions.shape
        candidates = self._proposal.draw(self._rng, chains * _CANDIDATES).astype(np.float32)
        candidates[::_CANDIDATES] = positions
        log_weights = self._log_density(candidates) - self._proposal.log_density(candidates)
        lots = (log_weights + self._rng.gumbel(size=len(candidates))).reshape(chains, _CANDIDATES)
        return np.asarray(
            candidates.reshape(chains, _CANDIDATES, size)[np.arange(chains), lots.argmax(axis=1)]
        )

    def _learn(self) -> None:
        self.frame = Frame.of(self.particles)
        self._proposal = Proposal(self.particles)

    def _gains(self, positions: Floats) -> Floats:
        """log q − log p"""
        return np.asarray(np.maximum(self._log_density(positions) - _log_standard(positions), OUTSIDE))

    def _shaken(self, particles: Floats, gains: Floats, heat: float) -> tuple[Floats, Floats]:
        """Metropolis moves, in turn from a mixture fitted to the particles and along their differences."""
        moved = 0.0
        for turn in range(_MOST_MOVES):
            proposed, bias = (_along_differences if turn % 2 else _from_mixture)(particles, self._rng)
            proposed_gains = self._gains(proposed)
            rise = heat * (proposed_gains - gains) + _log_standard(proposed) - _log_standard(particles)
            accepted = rise - bias > -self._rng.exponential(size=_PARTICLES)
            particles = np.where(accepted[:, None], proposed, particles)
            gains = np.where(accepted, proposed_gains, gains)
            moved += accepted.mean()
            if moved > _MOVED:
                break
        return particles, gains


def _from_mixture(particles: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A proposal for each, and the log of how much likelier it is to be proposed than the way back."""
    mixture = Proposal(particles)
    proposed = mixture.draw(rng, len(particles))
    return proposed, mixture.log_density(proposed) - mixture.log_density(particles)


def _along_differences(particles: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    count = len(particles)
    first, second = particles[rng.integers(count, size=(2, count))]
    steps = 10 ** rng.uniform(-1, 0, (count, 1)) * (first - second)
    return particles + steps + 1e-6 * rng.standard_normal(particles.shape), np.zeros(count)


def _log_standard(positions: Floats) -> Floats:
    return np.asarray(-np.sum(positions**2, axis=1) / 2)


def _bearable_step(gains: Floats, most: float) -> float:
    """The largest rise of β that leaves enough of the particles that have a density at all."""
    usable = gains[gains > OUTSIDE]
    step = most
    while len(usable) and np.sum(softmax(step * usable) ** 2) * len(usable) > 1 / _KEPT_SHARE:
        step /= 1.5
    return step


def _log_density(target: Target, positions: Floats) -> Floats:
    padded = np.resize(
        positions.astype(np.float32), (-(-len(positions) // _BATCH), _BATCH, positions.shape[1])
    )
    values = np.concatenate([_values(target.density, target.arguments, batch) for batch in padded])
    return np.where(values > OUTSIDE / 2, values, -np.inf)[: len(positions)].astype(float)


@partial(jax.jit, static_argnums=0)
def _values(density: ValueAndGradient, arguments: Any, positions: Array) -> Array:
    return jax.vmap(lambda position: density(position, arguments, jnp.zeros((), position.dtype))[0])(
        positions
    )
