"""A thousand particles that scout a density of few dimensions, by sequential Monte Carlo.

They show HMC where to start, which way the density is stretched and bent, and where else to jump to. Chains
accept or reject all of that on the true density. Tempering can pass a narrow mode by, which no diagnostic
would show, so the prior is also searched for modes.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import softmax

from ..arrays import Floats
from ..programs import compiled
from .frame import Frame
from .modes import modes_from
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
_STARTS = 32  # of each kind, in a search
_SEARCHES = 3
_SLIGHT_MASS = 10.0  # nats below that of the particles
_UNCOVERED = 5.0  # nats by which a mode's importance weight exceeds the particles'


class Population:
    """Run `scout` to its end before anything else."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._log_density: _LogDensity = _log_standard
        self._passed: list[Floats] = []  # some particles of each stage
        self._settle(rng.standard_normal((_PARTICLES, size)))

    def scout(self, target: Target) -> Iterator[None]:
        """Carries fresh particles from the standard normal to the target."""
        self._log_density = partial(_log_density, target)
        self._passed = []
        yield from self._temper(self._rng.standard_normal(self.particles.shape), _log_standard)

    def search(self, target: Target) -> Iterator[None]:
        """After `scout`: climbs to the modes, and carries particles to any that they have missed."""
        known: list[Floats] = []
        for _ in range(_SEARCHES):
            modes = yield from modes_from(target, np.vstack([*known, self._starts()]))
            log_mass = np.median(self._log_weights(self.particles))
            log_mass = max([log_mass, *(mode.log_mass for mode in modes)])
            modes = [mode for mode in modes if mode.log_mass > log_mass - _SLIGHT_MASS]
            known = [mode.frame.centre for mode in modes]
            frames = [mode.frame for mode in modes]
            if not (modes and self._misses(np.array(known))):
                self._settle(self.particles, frames if len(frames) > 1 else ())
                return
            wider = Proposal(self.particles, self.frame, frames)
            yield from self._temper(wider.draw(self._rng, _PARTICLES), wider.log_density, frames)

    def some(self, count: int) -> Floats:
        return self.particles[self._rng.choice(_PARTICLES, count, replace=False)]

    def best(self) -> Floats:
        return np.asarray(self.particles[self._log_density(self.particles).argmax()])

    def jump(self, positions: Floats) -> Floats:
        """Each chain picks between its position and fresh proposals by their importance weights (i-SIR)."""
        chains, size = positions.shape
        candidates = self._proposal.draw(self._rng, chains * _CANDIDATES)
        candidates[::_CANDIDATES] = positions
        lots = self._log_weights(candidates) + self._rng.gumbel(size=len(candidates))
        chosen = lots.reshape(chains, _CANDIDATES).argmax(axis=1)
        return np.asarray(candidates.reshape(chains, _CANDIDATES, size)[np.arange(chains), chosen])

    def _settle(self, particles: Floats, modes: Sequence[Frame] = ()) -> None:
        self.particles = particles
        self.frame = Frame.bent(particles)
        self._proposal = Proposal(particles, self.frame, modes)

    def _log_weights(self, positions: Floats) -> Floats:
        return np.asarray(self._log_density(positions) - self._proposal.log_density(positions))

    def _misses(self, peaks: Floats) -> bool:
        return bool(
            self._log_weights(peaks).max() > np.median(self._log_weights(self.particles)) + _UNCOVERED
        )

    def _starts(self) -> Floats:
        """From the prior and its best draws, from the way here, and from particles that are kicked."""
        rng = self._rng
        size = self.particles.shape[1]
        drawn = rng.standard_normal((2 * _PARTICLES, size))
        best = drawn[np.argsort(-self._log_density(drawn))[:_STARTS]]
        passed = rng.choice(np.concatenate(self._passed), _STARTS)
        kicked = self.some(_STARTS) + 10 ** rng.uniform(-3, 0, (_STARTS, 1)) * drawn[-_STARTS:]
        # A phase that is pressed against one end of its range may belong at the other.
        redrawn = self.some(2 * _STARTS)
        turns = np.arange(len(redrawn))
        redrawn[turns, turns % size] = 1.5 * rng.standard_normal(len(redrawn))
        return np.concatenate([drawn[:_STARTS], best, passed, kicked, redrawn])

    def _temper(
        self, particles: Floats, log_start: _LogDensity, modes: Sequence[Frame] = ()
    ) -> Iterator[None]:
        """From draws of a density p to the target q, through p¹⁻ᵝ qᵝ."""
        gains = self._gains(particles, log_start)
        heat = 0.0
        for stages_left in reversed(range(_MOST_STAGES)):
            step = _bearable_step(gains, 1 - heat) if stages_left else 1 - heat
            heat += step
            kept = self._rng.choice(_PARTICLES, _PARTICLES, p=softmax(step * gains))
            particles, gains = self._shaken(particles[kept], gains[kept], log_start, heat)
            self._passed.append(particles[:_STARTS])
            if heat > 1 - 1e-9:
                break
            yield
        # Particles that lag behind a long, bent ridge are still climbing it.
        for _ in range(_MOST_STAGES):
            before = np.median(gains + log_start(particles))
            particles, gains = self._shaken(particles, gains, log_start, 1.0)
            if not np.median(gains + log_start(particles)) > before + _STILL_CLIMBING:
                break
            yield
        self._settle(particles, modes)

    def _gains(self, positions: Floats, log_start: _LogDensity) -> Floats:
        """log q − log p"""
        return np.asarray(np.maximum(self._log_density(positions) - log_start(positions), OUTSIDE))

    def _shaken(
        self, particles: Floats, gains: Floats, log_start: _LogDensity, heat: float
    ) -> tuple[Floats, Floats]:
        """Metropolis moves, in turn from a mixture fitted to the particles and along their differences."""
        frame = Frame.bent(particles)
        moved = 0.0
        for turn in range(_MOST_MOVES):
            proposed, bias = (_along_differences if turn % 2 else _from_mixture)(particles, frame, self._rng)
            proposed_gains = self._gains(proposed, log_start)
            rise = heat * (proposed_gains - gains) + log_start(proposed) - log_start(particles)
            accepted = rise - bias > -self._rng.exponential(size=_PARTICLES)
            particles = np.where(accepted[:, None], proposed, particles)
            gains = np.where(accepted, proposed_gains, gains)
            moved += accepted.mean()
            if moved > _MOVED:
                break
        return particles, gains


def _from_mixture(particles: Floats, frame: Frame, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A proposal for each, and the log of how much likelier it is to be proposed than the way back."""
    mixture = Proposal(particles, frame)
    proposed = mixture.draw(rng, len(particles))
    return proposed, mixture.log_density(proposed) - mixture.log_density(particles)


def _along_differences(particles: Floats, frame: Frame, rng: np.random.Generator) -> tuple[Floats, Floats]:
    count = len(particles)
    coordinates = frame.to_coordinates(particles)
    first, second = coordinates[rng.integers(count, size=(2, count))]
    steps = 10 ** rng.uniform(-1, 0, (count, 1)) * (first - second)
    # The jitter parts particles that have all become copies of one.
    jitter = 10 ** rng.uniform(-12, -6, (count, 1)) * rng.standard_normal(particles.shape)
    return frame.to_positions(coordinates + steps) + jitter, np.zeros(count)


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
    padded = np.resize(positions, (-(-len(positions) // _BATCH), _BATCH, positions.shape[1]))
    values = np.concatenate([_values(target.density, target.arguments, batch) for batch in padded])
    return np.where(values > OUTSIDE / 2, values, -np.inf)[: len(positions)].astype(float)


@compiled
def _values(density: ValueAndGradient, arguments: Any, positions: Array) -> Array:
    return jax.vmap(lambda position: density(position, arguments, jnp.zeros((), position.dtype))[0])(
        positions
    )
