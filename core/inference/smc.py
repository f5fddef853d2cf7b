"""Sequential Monte Carlo: particles go from a density p to a target q through p¹⁻ᵝ qᵝ.

BlackJAX chooses each β by the effective sample size, and resamples. Its whole SMC kernel is one compiled
call, which could neither pause nor refit a proposal to the particles, so the mutation is made here.

A `Population` scouts a density of few dimensions in that way. It shows HMC where to start, which way the
density is stretched and bent, and where else to jump to. Chains accept or reject all of that on the true
density. Tempering can pass a narrow mode by, which no diagnostic would show, so it also searches for modes.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from scipy.special import ndtri

from ..arrays import Floats
from ..programs import compiled, in_precision
from .mixture import MixtureProposal, NormalMixture
from .target import OUTSIDE, Target, ValueAndGradient, in_batches
from .transport import Frame, transported

_LogDensity: TypeAlias = Callable[[Floats], Floats]  # (count, size) -> (count,)

PARTICLES = 1_024
_BATCH = 256
_KEPT_SHARE = 0.5  # of the effective particles, at each stage
_MOST_STAGES = 150
_MOST_MOVES = 20
_STILL_CLIMBING = 0.1  # nats
_MOVED = 1.2  # accepted moves for each particle, after which a stage ends
_CELLS = 12
# Of a proposal: all the particles as one, and the prior, which is where missed modes lie.
_WHOLE_SHARE = 0.2
_PRIOR_SHARE = 0.05
_CANDIDATES = 32  # for each chain's jump, with its present position
_STARTS = 32  # of each kind, in a search
_SEARCHES = 3
_SLIGHT_MASS = 10.0  # nats below the largest
_UNCOVERED = 5.0  # nats by which a mode's importance weight exceeds the particles'
# Of the climb to the modes.
_MOST_STEPS = 200
_STEPS_AT_ONCE = 10
_LONGEST_STEP = 1.0  # in deviations of the prior
_ARMIJO = 1e-4
_ARRIVED = 1e-3  # nats that are still to be gained
_MOST_MODES = 8
_NEGLIGIBLE = 30.0  # nats below the highest
_SAME_MODE = 3.0  # deviations
_NUDGE = 1e-3  # deviations


def tempering_step(log_ratio: Floats, effective: float, most: float) -> float:
    """The largest rise of β that leaves the reweighted particles an effective sample size.

    Args:
        log_ratio: log q − log p at each particle, (count,).
        effective: That size, which has to be under the number of particles that have a density.
        most: The rise that would end the tempering.
    """
    padded = _padded(log_ratio)
    with in_precision(np.float64):
        return float(_solve_for_ess(padded, np.float64(effective / len(padded)), np.float64(most)))


def resample(log_weights: Floats, rng: np.random.Generator) -> Floats:
    """The indices of PARTICLES ancestors in random order, by systematic resampling of (count,) weights."""
    with in_precision(np.float64):
        ancestors = _systematic(rng.integers(2**32, size=2, dtype=np.uint32), _padded(log_weights))
    return rng.permutation(np.minimum(np.asarray(ancestors), len(log_weights) - 1))


def _padded(log_weights: Floats) -> Floats:
    """With particles of no weight, up to one of a few lengths, as each length is compiled."""
    length = PARTICLES
    while length < len(log_weights):
        length *= 16
    return np.pad(log_weights.astype(float), (0, length - len(log_weights)), constant_values=-np.inf)


@jax.jit
def _solve_for_ess(log_ratio: Array, share: Array, most: Array) -> Any:
    from blackjax.smc import ess, solver

    return ess.ess_solver(lambda known: known, log_ratio, share, most, solver.dichotomy)


@jax.jit
def _systematic(key: Array, log_weights: Array) -> Any:
    from blackjax.smc import resampling

    key = jax.random.wrap_key_data(key, impl="threefry2x32")
    return resampling.systematic(key, jax.nn.softmax(log_weights), PARTICLES)


class LocalMode(NamedTuple):
    """With its Laplace approximation."""

    centre: Floats
    factor: Floats  # a root of the covariance
    log_height: float

    @property
    def log_mass(self) -> float:
        return float(self.log_height + np.linalg.slogdet(np.sqrt(2 * np.pi) * self.factor)[1])


class Population:
    """Run `scout` to its end before anything else. The prior is standard normal."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self._rng = rng
        self._log_density: _LogDensity = _log_prior
        self._passed: list[Floats] = []  # some particles of each stage
        self._settle(rng.standard_normal((PARTICLES, size)))

    def scout(self, target: Target) -> Iterator[None]:
        """Carries fresh particles from the prior to the target."""
        self._log_density = partial(_log_density, target)
        self._passed = []
        yield from self._temper(self._rng.standard_normal(self.particles.shape), _log_prior)

    def search(self, target: Target) -> Iterator[None]:
        """After `scout`: climbs to the modes, and carries particles to any that they have missed."""
        known: list[Floats] = []
        for _ in range(_SEARCHES):
            modes = yield from _modes_from(target, np.vstack([*known, self._starts()]))
            usual = np.median(self._log_weights(self.particles))
            # That is the particles' log mass only if the proposal fits them well, and is otherwise too high.
            log_mass = max([usual - _SLIGHT_MASS, *(mode.log_mass for mode in modes)])
            modes = [mode for mode in modes if mode.log_mass > log_mass - _SLIGHT_MASS]
            known = [mode.centre for mode in modes]
            if not modes or self._log_weights(np.array(known)).max() <= usual + _UNCOVERED:
                self._settle(self.particles, modes if len(modes) > 1 else ())
                return
            wider = _Proposal(self.particles, self._frame, modes)
            yield from self._temper(wider.draw(self._rng, PARTICLES), wider.log_density, modes)

    def guiding(self, target: Target) -> Target:
        """The target that was scouted, for chains that move in the particles' frame and jump among them."""
        return replace(transported(target, self._frame), jump=self._jump)

    def some(self, count: int) -> Floats:
        return self.particles[self._rng.choice(PARTICLES, count, replace=False)]

    def frame_at_best(self) -> Frame:
        """Straight, with the particles' covariance, and centred on the highest of them."""
        return Frame.of(self.particles)._replace(
            centre=self.particles[self._log_density(self.particles).argmax()]
        )

    def _jump(self, positions: Floats) -> Floats:
        """Each chain picks between its position and fresh proposals by their importance weights (i-SIR)."""
        chains, size = positions.shape
        candidates = self._proposal.draw(self._rng, chains * _CANDIDATES)
        candidates[::_CANDIDATES] = positions
        lots = self._log_weights(candidates) + self._rng.gumbel(size=len(candidates))
        chosen = lots.reshape(chains, _CANDIDATES).argmax(axis=1)
        return np.asarray(candidates.reshape(chains, _CANDIDATES, size)[np.arange(chains), chosen])

    def _settle(self, particles: Floats, modes: Sequence[LocalMode] = ()) -> None:
        self.particles = particles
        self._frame = Frame.bent(particles)
        self._proposal = _Proposal(particles, self._frame, modes)

    def _log_weights(self, positions: Floats) -> Floats:
        return np.asarray(self._log_density(positions) - self._proposal.log_density(positions))

    def _starts(self) -> Floats:
        """From the prior and its best draws, from the way here, and from particles that are kicked."""
        rng = self._rng
        size = self.particles.shape[1]
        drawn = rng.standard_normal((2 * PARTICLES, size))
        best = drawn[np.argsort(-self._log_density(drawn))[:_STARTS]]
        passed = rng.choice(np.concatenate(self._passed), _STARTS)
        kicked = self.some(_STARTS) + 10 ** rng.uniform(-3, 0, (_STARTS, 1)) * drawn[-_STARTS:]
        # A phase that is pressed against one end of its range may belong at the other, or a turn away. So
        # each parameter in turn is drawn afresh, in strata that leave no wide gap.
        redrawn = self.some(2 * _STARTS)
        turns = np.arange(len(redrawn))
        redrawn[turns, turns % size] = 1.5 * ndtri((turns + rng.random(len(turns))) / len(turns))
        return np.concatenate([drawn[:_STARTS], best, passed, kicked, redrawn])

    def _temper(
        self, particles: Floats, log_start: _LogDensity, modes: Sequence[LocalMode] = ()
    ) -> Iterator[None]:
        """From draws of p, whose logarithm is `log_start`, to the target."""
        log_ratio = self._log_ratio(particles, log_start)
        beta = 0.0
        for stages_left in reversed(range(_MOST_STAGES)):
            effective = _KEPT_SHARE * np.sum(log_ratio > OUTSIDE)
            step = tempering_step(log_ratio, effective, 1 - beta) if stages_left else 1 - beta
            beta += step
            kept = resample(step * log_ratio, self._rng)
            particles, log_ratio = self._mutate(particles[kept], log_ratio[kept], log_start, beta)
            self._passed.append(particles[:_STARTS])
            if beta > 1 - 1e-9:
                break
            yield
        # Particles that lag behind a long, bent ridge are still climbing it.
        for _ in range(_MOST_STAGES):
            before = np.median(log_ratio + log_start(particles))
            particles, log_ratio = self._mutate(particles, log_ratio, log_start, 1.0)
            if not np.median(log_ratio + log_start(particles)) > before + _STILL_CLIMBING:
                break
            yield
        self._settle(particles, modes)

    def _log_ratio(self, positions: Floats, log_start: _LogDensity) -> Floats:
        return np.asarray(np.maximum(self._log_density(positions) - log_start(positions), OUTSIDE))

    def _mutate(
        self, particles: Floats, log_ratio: Floats, log_start: _LogDensity, beta: float
    ) -> tuple[Floats, Floats]:
        """Metropolis–Hastings moves, by turns of an independence sampler and of differential evolution."""
        frame = Frame.bent(particles)
        moved = 0.0
        for turn in range(_MOST_MOVES):
            proposed, bias = (_along_differences if turn % 2 else _from_mixture)(particles, frame, self._rng)
            proposed_ratio = self._log_ratio(proposed, log_start)
            rise = beta * (proposed_ratio - log_ratio) + log_start(proposed) - log_start(particles)
            accepted = rise - bias > -self._rng.exponential(size=PARTICLES)
            particles = np.where(accepted[:, None], proposed, particles)
            log_ratio = np.where(accepted, proposed_ratio, log_ratio)
            moved += accepted.mean()
            if moved > _MOVED:
                break
        return particles, log_ratio


class _Proposal:
    """Two mixtures: of the particles' cells in the frame's coordinates, and of the prior and the modes.

    `particles` (count, size) are in no order. The `modes` together weigh as much as they.
    """

    def __init__(self, particles: Floats, frame: Frame, modes: Sequence[LocalMode] = ()) -> None:
        size = particles.shape[1]
        coordinates = frame.to_coordinates(particles)
        nearest = np.linalg.norm(coordinates[:, None] - coordinates[:_CELLS], axis=2).argmin(axis=1)
        cells = NormalMixture.by_em(coordinates, nearest, 1, _positive_definite, least_count=3 * size + 1)
        self._frame = frame
        self._framed = _with_standard(_WHOLE_SHARE, cells.weights, cells.means, cells.factors)
        prior_share = _PRIOR_SHARE / (_PRIOR_SHARE + bool(modes))
        weights = np.ones(len(modes)) / max(len(modes), 1)
        centres = np.reshape([mode.centre for mode in modes], (-1, size))
        factors = np.reshape([mode.factor for mode in modes], (-1, size, size))
        self._plain = _with_standard(prior_share, weights, centres, factors)
        self._plain_share = (_PRIOR_SHARE + bool(modes)) / (1 + bool(modes))

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        drawn = self._frame.to_positions(self._framed.draw(rng, count))
        plain = rng.random(count) < self._plain_share
        drawn[plain] = self._plain.draw(rng, int(plain.sum()))
        return np.asarray(drawn)

    def log_density(self, positions: Floats) -> Floats:
        framed = self._framed.log_density(self._frame.to_coordinates(positions))
        framed += np.log(1 - self._plain_share) - np.linalg.slogdet(self._frame.basis)[1]
        return np.asarray(
            np.logaddexp(framed, np.log(self._plain_share) + self._plain.log_density(positions))
        )


def _with_standard(share: float, weights: Floats, means: Floats, factors: Floats) -> MixtureProposal:
    """These components, and the standard normal with this share of the weight."""
    size = means.shape[1]
    weights = np.append(share, (1 - share) * weights)
    return MixtureProposal(
        NormalMixture(weights, np.vstack([np.zeros(size), means]), np.concatenate([[np.eye(size)], factors]))
    )


def _positive_definite(covariances: Floats, counts: Floats) -> Floats:
    """Also where a cell holds only copies of a few particles."""
    jitter = 1e-13 * np.linalg.trace(covariances) + 1e-26
    return np.asarray(covariances + jitter[:, None, None] * np.eye(covariances.shape[1]))


def _from_mixture(particles: Floats, frame: Frame, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A proposal for each, and the log of how much likelier it is to be proposed than the way back."""
    mixture = _Proposal(particles, frame)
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


def _log_prior(positions: Floats) -> Floats:
    return np.asarray(-np.sum(positions**2, axis=1) / 2)


def _log_density(target: Target, positions: Floats) -> Floats:
    padded = np.resize(positions, (-(-len(positions) // _BATCH), _BATCH, positions.shape[1]))
    values = np.concatenate([_values(target.density, target.arguments, batch) for batch in padded])
    return np.where(values > OUTSIDE / 2, values, -np.inf)[: len(positions)].astype(float)


@compiled
def _values(density: ValueAndGradient, arguments: Any, positions: Array) -> Array:
    unrelaxed = jnp.zeros((), positions.dtype)
    return jax.vmap(lambda position: density(position, arguments, unrelaxed)[0])(positions)


def _modes_from(target: Target, starts: Floats) -> Generator[None, None, list[LocalMode]]:
    """The highest distinct ones that starts (count, size) lead to, by BFGS from all at once.

    SciPy's optimisers take one start at a time, and a compiled call costs as much as dozens of points.
    """
    positions, heights, covariances = yield from _climbed(target, starts)
    found: list[LocalMode] = []
    for index in np.argsort(-heights):
        if len(found) == _MOST_MODES or not heights[index] > heights.max() - _NEGLIGIBLE:
            break
        centre = positions[index]
        distances = [np.linalg.norm(np.linalg.solve(mode.factor, centre - mode.centre)) for mode in found]
        if min(distances, default=np.inf) > _SAME_MODE:
            found.append(LocalMode(centre, _laplace(target, centre, covariances[index]), heights[index]))
    return found


def _climbed(target: Target, starts: Floats) -> Generator[None, None, tuple[Floats, Floats, Floats]]:
    """Where each ends, the log density there, and BFGS's inverse Hessian, which begins as the prior's."""
    positions = starts.copy()
    count, size = positions.shape
    heights, gradients = _evaluated(target, positions)
    covariances = np.tile(np.eye(size), (count, 1, 1))
    lengths = np.ones(count)
    for step in range(1, _MOST_STEPS):
        directions = np.matvec(covariances, gradients)
        gains = np.vecdot(directions, gradients)
        going = np.flatnonzero((lengths * gains > _ARRIVED) & np.isfinite(heights))
        if not len(going):
            break
        length = np.minimum(lengths[going], _LONGEST_STEP / np.linalg.norm(directions[going], axis=1))
        moves = length[:, None] * directions[going]
        new_heights, new_gradients = _evaluated(target, positions[going] + moves)
        rises = new_heights > heights[going] + _ARMIJO * length * gains[going]
        changes = gradients[going] - new_gradients
        concave = rises & (np.vecdot(moves, changes) > 0)
        covariances[going[concave]] = _updated(covariances[going[concave]], moves[concave], changes[concave])
        lengths[going] = np.select([concave, rises], [np.minimum(10 * length, 1), 3 * length], length / 5)
        positions[going[rises]] += moves[rises]
        heights[going[rises]] = new_heights[rises]
        gradients[going[rises]] = new_gradients[rises]
        if step % _STEPS_AT_ONCE == 0:
            yield
    return positions, heights, covariances


def _updated(covariances: Floats, moves: Floats, changes: Floats) -> Floats:
    """BFGS's update, from each move s and the change y in the gradient."""
    scaled = moves[:, :, None] / np.vecdot(moves, changes)[:, None, None]
    projection = np.eye(moves.shape[1]) - scaled * changes[:, None]
    return np.asarray(projection @ covariances @ projection.mT + scaled * moves[:, None])


def _laplace(target: Target, position: Floats, guess: Floats) -> Floats:
    """Its factor, by differences of the gradient along a guess's axes. It is no wider than the prior."""
    variances, axes = np.linalg.eigh(guess)
    nudges = _NUDGE * np.sqrt(np.clip(variances, 1e-20, 1))[:, None]
    steps = nudges * axes.T
    behind, ahead = np.split(_evaluated(target, position + np.concatenate([-steps, steps]))[1], 2)
    hessian = axes @ ((behind - ahead) / (2 * nudges))
    precisions, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return np.asarray(axes / np.sqrt(np.maximum(precisions, 1)))


def _evaluated(target: Target, positions: Floats) -> tuple[Floats, Floats]:
    """The log density and its gradient, or −∞ and 0 where there is none."""
    found = in_batches(_value_and_gradient, target.density, positions, target.arguments)
    usable = (found[:, 0] > OUTSIDE / 2) & np.isfinite(found).all(axis=1)
    return np.where(usable, found[:, 0], -np.inf), np.where(usable[:, None], found[:, 1:], 0)


def _value_and_gradient(density: ValueAndGradient, position: Array, arguments: Any) -> Array:
    return jnp.append(*density(position, arguments, jnp.zeros((), position.dtype)))
