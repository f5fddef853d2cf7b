"""The compiled steps: minimise over some of the parameters, and try points in the ellipsoid of JᵀJ."""

from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ...kernels import SOLVER_STEPS, Setting, compiled, damped_step, linearise, residual_of
from ...simulators import Simulator

# Of a region's tries, the last ones are in an ellipsoid of this many times the volume.
TRIES = 8
OUTER_TRIES = 2
OUTER_VOLUME = 4.0


@dataclass(frozen=True)
class Reduced:
    """A simulator as a function of the `solved` parameters. The others stay where they were drawn."""

    simulator: Simulator
    solved: tuple[int, ...]

    def residual(self, setting: Setting, noise: Array, start: Array) -> Any:
        return lambda part: residual_of(self.simulator, setting, noise, self.whole(start, part))

    def part(self, point: Array) -> Array:
        return point if len(self.solved) == len(point) else point[np.array(self.solved)]

    def whole(self, point: Array, part: Array) -> Array:
        return part if len(part) == len(point) else point.at[np.array(self.solved)].set(part)


@compiled
def jacobians(simulator: Simulator, setting: Setting, noise: Array, points: Array) -> Array:
    return jax.vmap(lambda own, at: linearise(lambda p: residual_of(simulator, setting, own, p), at)[1])(
        noise, points
    )


@compiled
def descend(model: Reduced, setting: Setting, noise: Array, starts: Array) -> tuple[Array, ...]:
    """Levenberg–Marquardt for pairs of noise and start, until it gains no more.

    Gives the optimum, its distance, the Cholesky factor of JᵀJ, the linearised problem's own optimum with
    its squared distance, and the number of steps.
    """

    def one(own: Array, start: Array) -> tuple[Array, ...]:
        residual = model.residual(setting, own, start)
        first = model.part(start)

        def step(state: tuple[Any, ...]) -> tuple[Any, ...]:
            trial, best, damping, count, _ = state
            value, jacobian = linearise(residual, trial)
            better = (cost := jnp.sum(value**2)) < best[1]
            best = jax.tree.map(
                lambda new, old: jnp.where(better, new, old), (trial, cost, value, jacobian), best
            )
            damping = jnp.where(better, damping / 10, jnp.maximum(damping * 10, 1e-2))
            trial = jnp.clip(best[0] + damped_step(best[0], best[2], best[3], damping), -1, 1)
            # Done when a full step would gain nothing, or the rest is small enough to be taken as linear.
            gain = jnp.sum((best[3] @ (trial - best[0])) ** 2)
            going = (gain > 1e-5 * best[1]) & (jnp.max(jnp.abs(trial - best[0])) > 1e-7)
            return trial, best, damping, count + 1, going & (count + 1 < SOLVER_STEPS)

        values = setting.observed.size
        blank = first, jnp.array(jnp.inf), jnp.zeros(values), jnp.zeros((values, len(first)))
        start_state = first, blank, jnp.array(1e-4), jnp.array(0), jnp.array(True)
        _, (part, cost, value, jacobian), _, steps, _ = jax.lax.while_loop(lambda s: s[-1], step, start_state)
        curvature = jacobian.T @ jacobian
        factor = jnp.linalg.cholesky(curvature + jnp.diag(1e-10 * jnp.diag(curvature) + 1e-200))
        shift = -jax.scipy.linalg.cho_solve((factor, True), value @ jacobian)
        least = jnp.sum((value + jacobian @ shift) ** 2)
        return model.whole(start, part), jnp.sqrt(cost), factor, part + shift, least, steps

    return jax.vmap(one)(noise, starts)


@compiled
def try_out(
    model: Reduced, setting: Setting, noise: Array, found: tuple[Array, ...], balls: Array, epsilon: Array
) -> tuple[Array, ...]:
    """For each seed, points in its starts' ellipsoids, from `balls` (starts, TRIES, solved) in the unit ball.

    Gives the points, their distances, the log density of their number, and whether each is in an inner one.
    """
    size = len(model.solved)
    wider = OUTER_VOLUME ** (1 / size)

    def one(own: Array, found: tuple[Array, ...], balls: Array) -> tuple[Array, ...]:
        optima, reached, factors, centres, least = found
        usable = (reached <= epsilon) & (least < epsilon**2)
        radii = jnp.sqrt(jnp.where(usable, epsilon**2 - least, 1))
        balls *= radii[:, None, None] * jnp.where(jnp.arange(TRIES) < TRIES - OUTER_TRIES, 1, wider)[:, None]
        offsets = jax.vmap(lambda factor, z: jax.scipy.linalg.solve_triangular(factor.T, z.T).T)(
            factors, balls
        )
        parts = (centres[:, None] + offsets).reshape(-1, size)
        points = jax.vmap(model.whole, (None, 0))(optima[0], parts)
        distances = jax.vmap(lambda at: jnp.linalg.norm(residual_of(model.simulator, setting, own, at)))(
            points
        )
        # Ellipsoids of one seed may overlap, so each point is weighted by all of them.
        reach = jnp.linalg.norm((parts - centres[:, None]) @ factors, axis=-1) / radii[:, None] - 1e-9
        counts = (TRIES - OUTER_TRIES) * (reach <= 1) + OUTER_TRIES / OUTER_VOLUME * (reach <= wider)
        thinness = jnp.log(jnp.diagonal(factors, axis1=1, axis2=2)).sum(axis=1) - size * jnp.log(radii)
        log_density = jax.nn.logsumexp(
            jnp.where(usable[:, None], thinness[:, None] + jnp.log(counts), -jnp.inf), axis=0
        )
        inner = jnp.any(usable[:, None] & (reach <= 1), axis=0)
        return points, jnp.where(jnp.repeat(usable, TRIES), distances, jnp.inf), log_density, inner

    return jax.vmap(one)(noise, found, balls)
