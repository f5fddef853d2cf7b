"""Regions as ellipsoids around the optima, and their compiled steps. `boxes.py` has the other shape.

Where the simulator is linear in the scaled parameters, with JᵀJ = LLᵀ, a seed's region is exactly

    |Lᵀ(θ − centre)|² + least ≤ ε²
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from .kernels import Setting, compiled, residual_of
from .optimise import DampingSchedule, Linearisation, StoppingRule, levenberg_marquardt, linearise
from .simulators import Simulator

# Of a region's tries, the last ones are in an ellipsoid of this many times the volume.
TRIES = 8
_OUTER_TRIES = 2
_OUTER_VOLUME = 4.0
# Nearly Gauss–Newton, which solves a linear simulator in one step.
_DAMPING = DampingSchedule(initial=1e-4, decrease=10, least_after_failure=1e-2)
# What is left by then is small enough to be taken as linear.
_STOPPING = StoppingRule(relative_gain=1e-5, step_length=1e-7)


class Ellipsoid(NamedTuple):
    """One for each ε. The fields may have leading axes, for seeds and starts."""

    factor: Array  # (parameters, parameters): L
    centre: Array  # (parameters,): the optimum of the linearised simulator, which may be out of bounds
    least: Array  # the squared distance there


def ellipsoid_at(optimum: Linearisation) -> Ellipsoid:
    """The region of the simulator as it is linearised at an optimum."""
    point, _, residual, jacobian = optimum
    curvature = jacobian.T @ jacobian
    factor = jnp.linalg.cholesky(curvature + jnp.diag(1e-10 * jnp.diag(curvature) + 1e-200))
    shift = -jax.scipy.linalg.cho_solve((factor, True), residual @ jacobian)
    return Ellipsoid(factor, point + shift, jnp.sum((residual + jacobian @ shift) ** 2))


def propose(
    ellipsoids: Ellipsoid, usable: Array, unit_points: Array, epsilon: Array
) -> tuple[Array, Array, Array]:
    """Points in and around the ellipsoids of one seed.

    Args:
        ellipsoids: One for each start.
        usable: (starts,): which of them hold any point within ε.
        unit_points: (starts, TRIES, parameters), uniform in the unit ball.

    Returns:
        The points, as (starts · TRIES, parameters). For each, the log of the expected number of points per
        unit-ball volume there, and whether it lies in an inner ellipsoid.
    """
    factors, centres, least = ellipsoids
    size = centres.shape[1]
    wider = _OUTER_VOLUME ** (1 / size)
    inner_tries = TRIES - _OUTER_TRIES
    radii = jnp.sqrt(jnp.where(usable, epsilon**2 - least, 1))
    stretch = jnp.where(jnp.arange(TRIES) < inner_tries, 1, wider)
    whitened = unit_points * (radii[:, None, None] * stretch[:, None])

    def unwhiten(factor: Array, rows: Array) -> Array:
        return jax.scipy.linalg.solve_triangular(factor.T, rows.T).T

    points = (centres[:, None] + jax.vmap(unwhiten)(factors, whitened)).reshape(-1, size)
    # Ellipsoids of one seed may overlap, so each point is weighted by all of them.
    reach = jnp.linalg.norm((points - centres[:, None]) @ factors, axis=-1) / radii[:, None] - 1e-9
    counts = inner_tries * (reach <= 1) + _OUTER_TRIES / _OUTER_VOLUME * (reach <= wider)
    log_determinants = jnp.log(jnp.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    log_inverse_volumes = log_determinants - size * jnp.log(radii)
    log_densities = jnp.where(usable[:, None], log_inverse_volumes[:, None] + jnp.log(counts), -jnp.inf)
    inner = jnp.any(usable[:, None] & (reach <= 1), axis=0)
    return points, jax.nn.logsumexp(log_densities, axis=0), inner


def principal_axes(factors: Floats, least: Floats, epsilon: float) -> tuple[Floats, Floats]:
    """The axes of ellipsoids, for figures.

    Args:
        factors: Their factors, (ellipsoids, parameters, parameters).
        least: The squared distance at each centre, (ellipsoids,).
        epsilon: The distance at their surface.

    Returns:
        The axes as rows, in the shape of `factors`, and their half lengths (ellipsoids, parameters) in scaled
        units, up to the prior's width.
    """
    vectors, slopes, _ = np.linalg.svd(np.nan_to_num(factors))
    radii = np.sqrt(np.maximum(epsilon**2 - least, 0))
    return vectors.swapaxes(1, 2), np.minimum(radii[:, None] / np.maximum(slopes, 1e-300), 2)


@dataclass(frozen=True)
class ReducedSimulator:
    """A simulator as a function of the `solved` parameters. The others stay where they were drawn."""

    simulator: Simulator
    solved: tuple[int, ...]

    def restrict(self, point: Array) -> Array:
        """The solved parameters of a point."""
        return point if len(self.solved) == len(point) else point[np.array(self.solved)]

    def embed(self, point: Array, part: Array) -> Array:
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
            return residual_of(model.simulator, setting, seed_noise, model.embed(start, part))

        fit = levenberg_marquardt(residual, model.restrict(start), setting.observed.size, _DAMPING, _STOPPING)
        optimum = model.embed(start, fit.best.point)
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
        points = jax.vmap(model.embed, (None, 0))(optima[0], parts)
        distances = jnp.where(jnp.repeat(usable, TRIES), jax.vmap(distance)(points), jnp.inf)
        return points, distances, log_density, inner

    return jax.vmap(one_seed)(noise, unit_points, *descents)
