"""What to compare with: rejection ABC, and HMC and the exact posterior where the likelihood is known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy
from jax import Array

from ..arrays import Floats
from ..errors import InputError, users_code
from ..inference.sampler import Sampler, SamplerSettings
from ..inference.target import Target
from ..scene.parameters import NORMAL_REACH
from .distance import Distance
from .importance import Weighted, effective_sample_size
from .prior import ScalingArrays
from .problem import Problem
from .simulators import Simulator

_BATCH = 32_768
_SHOWN = 1_500
_MOST_KEPT = 200_000
# These add standard normal noise to a function of the parameters.
_GAUSSIAN = ("flat_1d", "gaussian_2d")
# Bins and grid points along each axis, for one parameter and for two.
_BINS = {1: 25, 2: 8}
_GRID = {1: 2_000, 2: 160}


@dataclass(frozen=True)
class Baseline:
    """Another method's posterior, and the `facts` about it that go into the summary."""

    posterior: Weighted
    facts: dict[str, Any]
    tried: Floats | None = None  # rejection's first draws, as (draws, parameters + 1) with their distances


def rejection(distance: Distance, epsilon: float, calls: int) -> Iterator[Baseline]:
    """Rejection ABC: draw from the prior, simulate once, and keep what lands within ε.

    Args:
        calls: How many to make. A draw may take several.

    Yields:
        All that has been accepted, after each batch.
    """
    problem = distance.problem
    rows = problem.calls_a_seed
    kept = np.zeros((0, problem.prior.size))
    accepted = 0
    tried = None
    weights = np.zeros(0)
    for batch, first in enumerate(range(0, calls // rows, _BATCH)):
        rng = problem.rng("rejection", batch)
        count = min(_BATCH, calls // rows - first)
        points = problem.prior.draw(rng, count)
        distances = distance(problem.outputs(problem.draw_noise(rng, count), points))
        if tried is None:
            tried = np.column_stack([problem.prior.scaling.to_user(points), distances])[:_SHOWN].copy()
        close = points[distances <= epsilon]
        close = close[problem.prior.allows(close)]
        accepted += len(close)
        close = close[: _MOST_KEPT - len(kept)]
        kept = np.concatenate([kept, close])
        weights = np.concatenate([weights, problem.beliefs.factor(problem.prior.scaling.to_user(close))])
        # The draws beyond those that are kept would have counted alike.
        ess = effective_sample_size(weights) * accepted / max(len(kept), 1)
        facts = {"simulator_calls": (first + count) * rows, "accepted": accepted, "ess": ess}
        yield Baseline(Weighted.of(problem.prior.scaling.to_user(kept), weights), facts, tried)


def hmc(problem: Problem) -> Iterator[Baseline | None]:
    """Hamiltonian Monte Carlo on a built-in's known likelihood, for a problem that `suits_hmc`.

    Yields:
        None after each iteration, and at the end the draws that lie in the prior's region.
    """
    prior = problem.prior
    rng = problem.rng("hmc")
    target = Target(
        LogPosterior(problem.simulator),
        (prior.scaling.arrays, problem.observed, prior.normal * NORMAL_REACH**2.0),
        np.ones(prior.size),
    )
    starts = np.arctanh(0.95 * prior.draw(rng, 8))
    sampler = Sampler(target, starts, np.tanh, SamplerSettings(draws=4_000), rng)
    while sampler.phase != "done":
        sampler.advance()
        yield None
    points = np.tanh(np.concatenate(sampler.iterations()).astype(float))
    diagnostics = sampler.diagnostics
    assert diagnostics is not None
    draws = Weighted.of(prior.scaling.to_user(points[prior.allows(points)]))
    facts = {"converged": diagnostics.converged, "rhat": diagnostics.rhat, "ess": diagnostics.ess}
    yield Baseline(draws, facts | {"draws": len(draws)})


def has_likelihood(problem: Problem) -> bool:
    """Whether the simulator is a built-in whose likelihood is known."""
    return problem.scene.simulator.builtin in _GAUSSIAN


def suits_hmc(problem: Problem) -> bool:
    """Whether HMC can be compared with. Its density is for independent uniform and normal priors."""
    scene = problem.scene
    plain = scene.prior_correlation is None and not any(each.distribution for each in scene.parameters)
    return has_likelihood(problem) and plain


def exact_posterior(problem: Problem) -> Weighted | None:
    """prior(θ) · exp(−|f(θ) − observed|² / 2) as weights on a fine grid, or None without a likelihood."""
    if not has_likelihood(problem):
        return None
    points = _grid(problem)
    no_noise = np.zeros_like(problem.draw_noise(problem.rng("pilot"), 1))
    gaps = problem.outputs(np.repeat(no_noise, len(points), axis=0), points) - problem.observed.ravel()
    log_likelihood = -np.sum(gaps**2, axis=1) / 2
    prior = problem.prior.density(points)
    largest = log_likelihood.max(initial=-np.inf, where=prior > 0)
    likelihood = np.exp(np.minimum(log_likelihood - largest, 0))
    return Weighted.of(problem.prior.scaling.to_user(points), prior * likelihood)


def on_grid(problem: Problem, density: Callable[[Floats], Floats]) -> Weighted:
    """A user's density as weights on a fine grid over the prior's support.

    Args:
        density: From (points, parameters) in the user's units to (points,). It need not be normalised.
    """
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
    """How far samples are from a truth on a grid, over bins on the truth's middle 99.9%.

    Returns:
        `total_variation`, Σ |p − q| / 2, and `jensen_shannon` in nats. None if either has no samples.
    """
    if not len(found) or not len(truth):
        return None
    edges = _bin_edges(truth)
    found_mass = np.histogramdd(found.samples, edges, weights=found.weights)[0].ravel()
    true_mass = np.histogramdd(truth.samples, edges, weights=truth.weights)[0].ravel()
    jensen_shannon_distance = scipy.spatial.distance.jensenshannon(found_mass, true_mass)
    return {
        "total_variation": float(np.abs(found_mass - true_mass).sum() / 2),
        "jensen_shannon": float(np.nan_to_num(jensen_shannon_distance) ** 2),
    }


def _bin_edges(truth: Weighted) -> list[Floats]:
    bins = _BINS[truth.samples.shape[1]]
    edges = []
    for column, (low, high) in zip(truth.samples.T, truth.quantiles([0.0005, 0.9995]).T, strict=True):
        # Edges fall between grid points, or a bin would gain or lose a whole row of them.
        ticks = np.unique(column)
        midpoints = ((ticks[1:] + ticks[:-1]) / 2)[(ticks[:-1] >= low) & (ticks[1:] <= high)]
        chosen = np.unique(np.linspace(0, len(midpoints), bins + 1).astype(int)[1:-1])
        edges.append(np.array([-np.inf, *midpoints[chosen[chosen < len(midpoints)]], np.inf]))
    return edges


def _grid(problem: Problem) -> Floats:
    size = problem.prior.size
    ticks = (np.arange(_GRID[size]) + 0.5) * 2 / _GRID[size] - 1
    return np.stack(np.meshgrid(*[ticks] * size), axis=-1).reshape(-1, size)


@dataclass(frozen=True)
class LogPosterior:
    """For HMC: the log density and its gradient, over positions whose tanh is the scaled parameter."""

    simulator: Simulator

    def __call__(
        self, position: Array, arguments: tuple[ScalingArrays, Array, Array], relaxation: Array
    ) -> tuple[Array, Array]:
        scaling, observed, prior_precision = arguments

        def log_density(free: Array) -> Array:
            point = jnp.tanh(free)
            theta = scaling.to_user(point, jnp)
            no_noise = jnp.zeros(observed.shape[1])
            residuals = self.simulator(theta, no_noise, jnp.zeros(0)) - observed
            log_jacobian = -2 * jnp.logaddexp(free, -free)
            return jnp.sum(log_jacobian - prior_precision * point**2 / 2) - jnp.sum(residuals**2) / 2

        result: tuple[Array, Array] = jax.value_and_grad(log_density)(position)
        return result
