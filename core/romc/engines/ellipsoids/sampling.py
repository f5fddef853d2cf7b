"""One weighted sample from each accepted seed. In many dimensions regions never meet, so none is shared."""

from functools import partial

import numpy as np
from scipy.special import logsumexp

from ....arrays import Floats
from ...boxes import Boxes
from ...ellipsoids import TRIES, draw_in_unit_ball, principal_axes
from ...kernels import in_tiles
from . import kernels
from .solving import SolvedSeeds, Solver


def sample(
    solver: Solver, seeds: SolvedSeeds, epsilon: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """Try points in each seed's ellipsoids. One of them, chosen by weight, then carries the weight of all.

    Returns:
        The points (seeds, parameters), their log weights (seeds,), and the share of each weight that was
        found outside the inner ellipsoids (seeds,).
    """
    unit_points = draw_in_unit_ball(rng, (len(seeds), solver.starts, TRIES), len(solver.solved))
    kernel = partial(kernels.try_points, solver.model, solver.problem.setting, epsilon)
    descents = (seeds.optima, seeds.reached, seeds.factors, seeds.centres, seeds.least)
    tile = max(1, solver.tile // solver.starts)
    points, distances, log_density, inner = in_tiles(kernel, tile, seeds.noise, unit_points, *descents)
    hit = (distances <= epsilon) & np.all(np.abs(points) <= 1, axis=-1) & np.isfinite(log_density)
    log_weights = np.full(hit.shape, -np.inf)
    log_weights[hit] = solver.log_prior(points[hit]) - log_density[hit]
    log_totals = logsumexp(log_weights, axis=1)
    chosen = np.argmax(log_weights + rng.gumbel(size=log_weights.shape), axis=1)  # the Gumbel-max trick
    shares = np.exp(log_weights - np.where(hit.any(axis=1), log_totals, 0)[:, None])
    share_outside = np.sum(shares * ~inner, axis=1)
    return points[np.arange(len(seeds)), chosen], log_totals + seeds.log_ratio, share_outside


def frames(solver: Solver, seeds: SolvedSeeds, epsilon: float) -> Boxes:
    """For the figures, the box around each seed's best ellipsoid. It is flat along unsolved parameters."""
    best = seeds.best
    size = solver.problem.prior.size
    solved = list(solver.solved)
    solved_axes, solved_half = principal_axes(seeds.factors[best], seeds.least[best], epsilon)
    axes = np.zeros((len(seeds), size, size))
    axes[:, : len(solved), solved] = solved_axes
    half = np.zeros((len(seeds), size))
    half[:, : len(solved)] = solved_half
    optima = seeds.optima[best]
    return Boxes(np.arange(len(seeds)), optima, centre=optima, axes=axes, half=half, steepness=half)
