"""Regions as ellipsoids around the optima, in scaled parameters. `boxes.py` has the other shape.

Where the simulator is linear, with JᵀJ = LLᵀ, a seed's region is exactly

    |Lᵀ(θ − centre)|² + least ≤ ε²
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ..arrays import Floats
from .optimise import Linearisation

# Of a region's tries, the last ones are in an ellipsoid of this many times the volume.
TRIES = 8
_OUTER_TRIES = 2
_OUTER_VOLUME = 4.0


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


def draw_in_unit_ball(rng: np.random.Generator, shape: tuple[int, ...], size: int) -> Floats:
    """Uniform points in `size` dimensions: (*shape, size)."""
    directions = rng.standard_normal((*shape, size))
    radii = rng.random(shape) ** (1 / size)
    return np.asarray(directions * (radii / np.linalg.norm(directions, axis=-1))[..., None])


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
    """For figures: of each ellipsoid, the axes as rows and their half lengths, up to the prior's width."""
    vectors, slopes, _ = np.linalg.svd(np.nan_to_num(factors))
    radii = np.sqrt(np.maximum(epsilon**2 - least, 0))
    return vectors.swapaxes(1, 2), np.minimum(radii[:, None] / np.maximum(slopes, 1e-300), 2)
