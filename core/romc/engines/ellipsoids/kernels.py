"""The compiled steps: minimise over some of the parameters, and try points in the ellipsoid of JᵀJ."""

from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...ellipsoids import TRIES, Ellipsoid, ellipsoid_at, propose
from ...kernels import Setting, compiled, residual_of
from ...optimise import DampingSchedule, StoppingRule, levenberg_marquardt, linearise
from ...simulators import Simulator

# Nearly Gauss–Newton, which solves a linear simulator in one step.
_DAMPING = DampingSchedule(initial=1e-4, decrease=10, least_after_failure=1e-2)
# What is left by then is small enough to be taken as linear.
_STOPPING = StoppingRule(relative_gain=1e-5, step_length=1e-7)


@dataclass(frozen=True)
class ReducedSimulator:
    """A simulator as a function of the `solved` parameters. The others stay where they were drawn."""

    simulator: Simulator
    solved: tuple[int, ...]

    def part(self, point: Array) -> Array:
        """The solved parameters of a point."""
        return point if len(self.solved) == len(point) else point[np.array(self.solved)]

    def whole(self, point: Array, part: Array) -> Array:
        """The point, with `part` as its solved parameters."""
        return part if len(part) == len(point) else point.at[np.array(self.solved)].set(part)


@compiled
def jacobians(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    """Of the residuals, for pairs of a noise and a point: (pairs, values, parameters)."""

    def jacobian(seed_noise: Array, point: Array) -> Array:
        return linearise(partial(residual_of, simulator, setting, seed_noise), point).jacobian

    return jax.vmap(jacobian)(noise, points)


@compiled
def descend(model: ReducedSimulator, setting: Setting, noise: Array, starts: Array) -> tuple[Array, ...]:
    """Minimise the distance for pairs of a noise and a start, until a step would gain no more.

    Returns:
        For each pair the optimum (parameters,), its distance, the three fields of its `Ellipsoid` over
        the solved parameters, and the number of steps.
    """

    def one_start(seed_noise: Array, start: Array) -> tuple[Array, ...]:
        def residual(part: Array) -> Array:
            return residual_of(model.simulator, setting, seed_noise, model.whole(start, part))

        fit = levenberg_marquardt(residual, model.part(start), setting.observed.size, _DAMPING, _STOPPING)
        optimum = model.whole(start, fit.best.point)
        return optimum, jnp.sqrt(fit.best.cost), *ellipsoid_at(fit.best), fit.steps

    return jax.vmap(one_start)(noise, starts)


@compiled
def try_points(
    model: ReducedSimulator,
    setting: Setting,
    epsilon: Array,
    noise: Array,
    unit_points: Array,
    *descents: Array,
) -> tuple[Array, ...]:
    """Simulate each seed at points in and around its ellipsoids.

    Args:
        noise: (seeds, rows, noise size).
        unit_points: (seeds, starts, TRIES, solved parameters), uniform in the unit ball.
        descents: What `descend` gave but for the steps, each as (seeds, starts, …).

    Returns:
        The points, as (seeds, starts · TRIES, parameters). For each, its distance, the log density of the
        proposal, and whether it lies in an inner ellipsoid.
    """

    def one_seed(
        seed_noise: Array, unit_points: Array, optima: Array, reached: Array, *fields: Array
    ) -> tuple[Array, ...]:
        def distance(point: Array) -> Array:
            return jnp.asarray(jnp.linalg.norm(residual_of(model.simulator, setting, seed_noise, point)))

        ellipsoids = Ellipsoid(*fields)
        usable = (reached <= epsilon) & (ellipsoids.least < epsilon**2)
        parts, log_density, inner = propose(ellipsoids, usable, unit_points, epsilon)
        points = jax.vmap(model.whole, (None, 0))(optima[0], parts)
        distances = jnp.where(jnp.repeat(usable, TRIES), jax.vmap(distance)(points), jnp.inf)
        return points, distances, log_density, inner

    return jax.vmap(one_seed)(noise, unit_points, *descents)
