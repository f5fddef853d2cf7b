"""MAP and mean-field variational inference (Bayes by Backprop) by Adam, for any cost under a Gaussian prior.

As with HMC, every decision rests on counts of steps and never on time.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from ..programs import compiled, in_precision, precision_of
from .sampler import Phase
from .transport import Frame

# (weights, arguments, turn, firmness) -> an estimate of −log density, less the Gaussian prior's part.
# Successive turns go through the minibatches. `firmness` scales the beliefs. Hashable, as it keys the code.
MinibatchObjective: TypeAlias = Callable[[Array, Any, Array, Array], Array]

STEPS_AT_ONCE = 100
LEARNING_RATE = 0.01
BUDGET = 50_000
# Beliefs come in gradually, as a strong one would lock the fit into whichever sign it met first.
_RAMP_STEPS = 1_000
_FAINTEST = 1e-4
_WINDOW = 5  # readings of the objective
_READING_TURNS = 32
_CUTS = 3
_CUT = 0.3
_FIRST_SPREAD = 0.01
_FLAT = 1e6  # a prior's scale


@cache
def _adam() -> Any:
    import optax  # slow to load, and HMC and ROMC do not need it

    return optax.chain(optax.zero_nans(), optax.scale_by_adam(b2=0.99))


class DescentProblem(NamedTuple):
    arguments: Any
    scales: Any  # of the Gaussian prior


@dataclass(frozen=True)
class DescentSettings:
    variational: bool
    tolerance: float  # an objective that falls by less than this over a window has stopped improving
    ramp: bool = False
    learning_rate: float | None = None
    max_steps: int | None = None


@dataclass(frozen=True, eq=False)
class Approximation:
    """A Gaussian, or for MAP a point."""

    mean: Floats
    spread: Floats | None
    objective: tuple[float, ...]  # every STEPS_AT_ONCE steps; for VI, minus the evidence lower bound
    steps: int
    progress: float
    converged: bool
    basis: Floats | None = None  # the directions in which it is independent, if not the coordinates

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, size), or for MAP its one point."""
        if self.spread is None:
            return self.mean[None]
        noise = self.spread * rng.standard_normal((count, len(self.mean)), dtype=np.float32)
        return np.asarray(self.mean + (noise if self.basis is None else noise @ self.basis.T))


class Descent:
    """Call `advance` until `phase` is "done". It begins at `start`, (size,)."""

    def __init__(
        self,
        cost: MinibatchObjective,
        problem: DescentProblem,
        start: Floats,
        settings: DescentSettings,
        rng: np.random.Generator,
    ) -> None:
        self._cost = cost
        self._problem = problem
        self._settings = settings
        self._key = rng.integers(2**32, size=2, dtype=np.uint32)
        log_spread = np.full_like(start, np.log(_FIRST_SPREAD * (np.sqrt(np.mean(start**2)) or 1)))
        self._script = self._run(
            np.array([start, log_spread][: 1 + settings.variational], precision_of(cost))
        )
        self.phase: Phase = "starting"
        self.latest: Approximation | None = None

    def advance(self) -> None:
        """STEPS_AT_ONCE steps of Adam, after which `latest` has the fit so far."""
        next(self._script, None)

    def _published(self, found: Approximation) -> Approximation:
        return found

    def _run(self, parameters: Any) -> Iterator[None]:
        """Each time the objective stops improving the rate is cut, until that too has stopped helping."""
        settings = self._settings
        budget = settings.max_steps or BUDGET
        ramp = min(_RAMP_STEPS, budget // 3) * settings.ramp
        real = precision_of(self._cost)
        with in_precision(real):
            moments = jax.device_get(_adam().init(parameters))
        steps = 0
        cuts = 0
        objective: list[float] = []
        since = ramp // STEPS_AT_ONCE
        while True:
            # A fit that is running out of steps slows down too, so that it does not end in mid-stride.
            slowed = max(cuts, int(10 * steps / budget) - 6)
            count = min(STEPS_AT_ONCE, budget - steps)
            rate = (settings.learning_rate or LEARNING_RATE) * _CUT**slowed
            schedule = np.int32(steps), np.int32(count), real(rate), real(ramp)
            parameters, moments, reading = _descend(
                self._cost, self._problem, parameters, moments, self._key, *schedule
            )
            steps += count
            objective.append(float(reading))
            recent = objective[-_WINDOW:]
            before = objective[ramp // STEPS_AT_ONCE : -_WINDOW]
            if (
                len(objective) - since >= _WINDOW
                and before
                and min(recent) > min(before) - settings.tolerance
            ):
                cuts += 1
                since = len(objective)
            converged = cuts > _CUTS
            failed = not np.isfinite(objective[-1])
            done = converged or failed or steps >= budget
            mean, *log_spread = np.nan_to_num(np.asarray(parameters))
            found = Approximation(
                mean,
                np.exp(log_spread[0]) if log_spread else None,
                tuple(value for value in objective if np.isfinite(value)),
                steps,
                1.0 if done else max(steps / budget, (cuts + steps / (steps + 2_000)) / (_CUTS + 1)),
                converged and not failed,
            )
            self.latest = self._published(found)
            self.phase = "done" if done else "starting" if steps <= ramp else "sampling"
            yield
            if done:
                return


class PreconditionedDescent(Descent):
    """In the coordinates of a straight frame, from its centre. VI then has the frame's correlations.

    Args:
        precisions: Of the Gaussian prior on the positions, (size,). It becomes part of the cost.
    """

    def __init__(
        self,
        cost: MinibatchObjective,
        arguments: Any,
        precisions: Floats,
        frame: Frame,
        settings: DescentSettings,
        rng: np.random.Generator,
    ) -> None:
        self._frame = frame
        problem = DescentProblem((arguments, frame, precisions), np.full(len(precisions), _FLAT))
        super().__init__(_FramedCost(cost), problem, np.zeros(len(precisions)), settings, rng)

    def _published(self, found: Approximation) -> Approximation:
        return replace(found, mean=self._frame.to_positions(found.mean), basis=self._frame.basis)


@dataclass(frozen=True)
class _FramedCost:
    cost: MinibatchObjective

    @property
    def dtype(self) -> Any:
        return precision_of(self.cost)

    def __call__(self, coordinates: Array, arguments: Any, turn: Array, firmness: Array) -> Array:
        own, frame, precisions = arguments
        position = frame.to_positions(coordinates)
        prior: Array = precisions @ position**2 / 2
        return prior + self.cost(position, own, turn, firmness)


@compiled
def _descend(
    cost: MinibatchObjective,
    problem: DescentProblem,
    parameters: Array,
    moments: Any,
    key_data: Array,
    first: Array,
    count: Array,
    rate: Array,
    ramp: Array,
) -> tuple[Array, Any, Array]:
    """`count` steps, then a reading of the objective on minibatches and noise that never change."""
    key = jax.random.wrap_key_data(key_data, impl="threefry2x32")

    def objective(parameters: Array, turn: Array, noise_turn: Array, firmness: Array) -> Array:
        mean = parameters[0]
        scales = problem.scales
        prior = jnp.sum((mean / scales) ** 2) / 2
        if len(parameters) == 1:
            return prior + cost(mean, problem.arguments, turn, firmness)
        spread = jnp.exp(parameters[1])
        divergence = prior + jnp.sum((spread / scales) ** 2 / 2 - 0.5 - parameters[1] + jnp.log(scales))
        # Turns come in pairs with opposite noise, which cancels most of its effect on the mean.
        noise = jax.random.normal(jax.random.fold_in(key, noise_turn // 2), mean.shape, mean.dtype)
        weights = mean + spread * noise * (1 - 2 * (noise_turn % 2))
        return divergence + cost(weights, problem.arguments, turn, firmness)

    def step(turn: Array, state: tuple[Array, Any]) -> tuple[Array, Any]:
        firmness = _FAINTEST ** jnp.maximum(1 - (turn + 1) / jnp.maximum(ramp, 1), 0)
        gradient = jax.grad(objective)(state[0], turn, turn + _READING_TURNS, firmness)
        direction, moments = _adam().update(gradient, state[1])
        return state[0] - rate * direction, moments

    parameters, moments = jax.lax.fori_loop(first, first + count, step, (parameters, moments))
    turns = jnp.arange(_READING_TURNS, dtype=first.dtype)
    readings = jax.lax.map(lambda turn: objective(parameters, turn, turn, jnp.ones_like(rate)), turns)
    return parameters, moments, readings.mean()
