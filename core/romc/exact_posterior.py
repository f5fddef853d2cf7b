"""The exact posterior where the likelihood is known, and the distance of samples from a truth."""

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from ..arrays import Floats
from ..errors import InputError, users_code
from .kernels import Setting
from .posterior import Weighted
from .problem import Problem
from .simulators import Simulator

# These add standard normal noise to a function of the parameters.
_GAUSSIAN = ("flat_1d", "gaussian_2d")
# Bins and grid points along each axis, for one parameter and for two.
_BINS = {1: 25, 2: 8}
_GRID = {1: 2_000, 2: 160}


def has_likelihood(problem: Problem) -> bool:
    return problem.scene.simulator.builtin in _GAUSSIAN


def suits_hmc(problem: Problem) -> bool:
    """Its density is written for uniform and normal priors only."""
    return has_likelihood(problem) and not any(each.distribution for each in problem.scene.parameters)


def exact_posterior(problem: Problem) -> Weighted | None:
    """As weights on a fine grid."""
    if not has_likelihood(problem):
        return None
    points = _grid(problem)
    silence = np.zeros_like(problem.draw_noise(problem.rng("pilot"), 1))
    log_likelihood = -(problem.distances(silence, points)[0] ** 2) / 2
    allowed = problem.prior.density(points)
    relative = np.exp(np.minimum(log_likelihood - log_likelihood.max(initial=-np.inf, where=allowed > 0), 0))
    return Weighted.of(problem.prior.scaling.to_user(points), allowed * relative)


def on_grid(problem: Problem, density: Callable[[Floats], Floats]) -> Weighted:
    if problem.prior.size > 2:
        raise InputError("a divergence is computed on a grid, so it needs one or two parameters.")
    grid = _grid(problem)
    scaling = problem.prior.scaling
    points = scaling.to_user(grid)
    with users_code("the true density"):
        values = np.asarray(density(points), dtype=float).reshape(-1)
    if len(values) != len(points) or not np.isfinite(values).all() or values.min() < 0 or not values.any():
        raise InputError(
            "the true density must give one finite value of zero or more for each point, not all zero."
        )
    return Weighted.of(points, values * scaling.rate(grid).prod(axis=1))


def divergence(found: Weighted, truth: Weighted) -> dict[str, float] | None:
    """Total variation, and Jensen–Shannon divergence in nats, over bins on the truth's middle 99.9%."""
    if not len(found) or not len(truth):
        return None
    size = truth.samples.shape[1]
    edges = []
    for column, (low, high) in zip(truth.samples.T, truth.quantiles([0.0005, 0.9995]).T, strict=True):
        # Edges fall between grid points, or a bin would gain or lose a whole row of them.
        ticks = np.unique(column)
        between = ((ticks[1:] + ticks[:-1]) / 2)[(ticks[:-1] >= low) & (ticks[1:] <= high)]
        chosen = np.unique(np.linspace(0, len(between), _BINS[size] + 1).astype(int)[1:-1])
        edges.append(np.array([-np.inf, *between[chosen[chosen < len(between)]], np.inf]))
    first, second = (
        np.histogramdd(each.samples, edges, weights=each.weights)[0].ravel() for each in (found, truth)
    )
    return {
        "total_variation": float(np.abs(first - second).sum() / 2),
        "jensen_shannon": float(np.nan_to_num(scipy.spatial.distance.jensenshannon(first, second)) ** 2),
    }


def _grid(problem: Problem) -> Floats:
    size = problem.prior.size
    ticks = (np.arange(_GRID[size]) + 0.5) * 2 / _GRID[size] - 1
    return np.stack(np.meshgrid(*[ticks] * size), axis=-1).reshape(-1, size)


@dataclass(frozen=True)
class LogPosterior:
    """For HMC, over positions whose tanh is the scaled parameter."""

    simulator: Simulator

    def __call__(
        self, position: Array, arguments: tuple[Setting, Array], softness: Array
    ) -> tuple[Array, Array]:
        setting, curvature = arguments

        def log_density(free: Array) -> Array:
            point = jnp.tanh(free)
            theta = setting.scaling.to_user(point, jnp)
            silence = jnp.zeros(setting.observed.shape[1])
            misses = self.simulator(theta, silence, jnp.zeros(0)) - setting.observed
            log_jacobian = -2 * jnp.logaddexp(free, -free)
            return jnp.sum(log_jacobian - curvature * point**2 / 2) - jnp.sum(misses**2) / 2

        result: tuple[Array, Array] = jax.value_and_grad(log_density)(position)
        return result
