"""One weighted sample from each accepted seed. In many dimensions regions never meet, so none is shared."""

from functools import partial

import numpy as np
from scipy.special import logsumexp

from ....arrays import Floats
from ...boxes import Boxes
from ...kernels import in_tiles
from . import kernels
from .solving import Solved, Solver


def sample(
    solver: Solver, seeds: Solved, epsilon: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Points, their log weights, and the share of each weight that was found outside the ellipsoids."""
    size = len(solver.solved)
    balls = rng.standard_normal((len(seeds), solver.starts, kernels.TRIES, size))
    balls *= (rng.random(balls.shape[:-1]) ** (1 / size) / np.linalg.norm(balls, axis=-1))[..., None]
    kernel = partial(kernels.try_out, solver.model, solver.problem.setting)
    points, distances, log_density, inner = in_tiles(
        lambda noise, balls, *found: kernel(noise, found, balls, epsilon),
        max(1, solver.tile // solver.starts),
        *(seeds.noise, balls, seeds.optima, seeds.reached, seeds.factors, seeds.centres, seeds.least),
    )
    hit = (distances <= epsilon) & np.all(np.abs(points) <= 1, axis=-1) & np.isfinite(log_density)
    each = np.full(hit.shape, -np.inf)
    each[hit] = solver.log_prior(points[hit]) - log_density[hit]
    total = logsumexp(each, axis=1)
    # One of the tries, chosen by weight, stands for them all.
    chosen = np.argmax(each + rng.gumbel(size=each.shape), axis=1)
    outside = np.sum(np.exp(each - np.where(hit.any(axis=1), total, 0)[:, None]) * ~inner, axis=1)
    return points[np.arange(len(seeds)), chosen], total + seeds.log_ratio, outside


def frames(solver: Solver, seeds: Solved, epsilon: float) -> Boxes:
    """The axes of each seed's best ellipsoid, for the figures."""
    best = (np.arange(len(seeds)), seeds.reached.argmin(axis=1))
    size = solver.problem.prior.size
    solved = list(solver.solved)
    vectors, slopes, _ = np.linalg.svd(np.nan_to_num(seeds.factors[best]))
    axes = np.zeros((len(seeds), size, size))
    half = np.zeros((len(seeds), size))
    axes[:, : len(solved), solved] = vectors.swapaxes(1, 2)
    radii = np.sqrt(np.maximum(epsilon**2 - seeds.least[best], 0))
    half[:, : len(solved)] = np.minimum(radii[:, None] / np.maximum(slopes, 1e-300), 2)
    return Boxes(best[0], seeds.optima[best], seeds.optima[best], axes, half, half)
