"""A few weighted rows that stand in for a large table, so that a parametric model is sampled at any size.

Chains move on the coreset, and each move is judged again on all the rows (a surrogate transition), so a poor
coreset costs only speed. With ℓᵢ(θ) a row's misfit, rows are drawn in proportion to how much ℓᵢ varies among
some likely θₖ, and their weights are then calibrated:

    Σ over the coreset of wᵢ ℓᵢ(θₖ) = Σ over all rows of ℓᵢ(θₖ),   for each k

The coreset acts through the function's values alone, so it keeps the density's symmetries and ridges.
"""

from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np
import scipy

from ..arrays import Floats
from ..inference.smc import Population
from ..inference.target import Target, in_batches
from .density import Blocks, LogDensity, Terms
from .model import Model
from .shortcuts import total_misfits
from .terms import DATA_CAPACITY

ROWS = 1_024
_LEAST_TABLE = 5_000
_PROBES = 64  # in each round
_ROUNDS = 3
_CHUNK = 8_192
_CLOSE = 0.3  # nats of error across the posterior, at which about 85% of the moves stand
_TOLERANCE = 0.03  # nats, and
_RELATIVE_TOLERANCE = 0.003  # this share of how far a probe lies below the best
_LEAST_FACTOR = 0.05  # by which calibration changes a weight


def wants_coreset(model: Model) -> bool:
    return model.low_dimensional and len(model.data) > _LEAST_TABLE


def on_coreset(
    model: Model, exact: Target, sampled: Target, rng: np.random.Generator
) -> Generator[None, None, Target]:
    """The exact target as a surrogate and its correction. It yields between steps.

    Args:
        model: One that `wants_coreset`.
        exact: With all the rows.
        sampled: The same on a sample of ROWS rows, whose wider posterior gives the first θₖ.
        rng: The distribution's own stream.
    """
    terms: Terms = exact.arguments
    table = np.asarray(terms.data.table).transpose(1, 0, 2).reshape(terms.data.table.shape[1], -1)
    table = table[:, : len(model.data)]
    constants = jax.device_get(terms.likelihood)
    population = Population(model.architecture.size, rng)
    target = sampled
    probes = np.zeros((0, model.architecture.size))
    totals = np.zeros(0)
    shares = np.full(len(model.data), 1 / len(model.data))
    for _ in range(_ROUNDS):
        yield from population.scout(target)
        yield from population.search(target)
        fresh = population.some(_PROBES)
        if target.correction is not None and np.std(target.correction(fresh)) < _CLOSE:
            break
        sums, spreads = yield from _survey(model.density, terms, table, fresh)
        probes = np.vstack([probes, fresh])
        totals = np.append(totals, sums)
        shares += spreads / (spreads.sum() or 1)
        chosen, weights = _systematic_sample(shares / shares.sum(), rng)
        misfits = _misfits(model.density, terms, table[:, chosen], probes)
        weights = _calibrated(weights, misfits, totals, _tolerances(model, totals, constants))
        rows = np.column_stack([table[:-1, chosen].T, weights])
        least = DATA_CAPACITY if model.scene.sketchable else sampled.arguments.data.table[:, 0].size
        rough = terms._replace(data=Blocks.of([rows], rows.shape, least, model.family.dtype))
        correction = partial(_correction, model.density, constants, terms, rough)
        target = replace(exact, arguments=rough, correction=correction)
    return target


def _survey(
    density: LogDensity, terms: Terms, table: Floats, probes: Floats
) -> Generator[None, None, tuple[Floats, Floats]]:
    """The total misfit at each probe, and the deviation of each row's among them."""
    sums = np.zeros(len(probes))
    spreads = []
    for first in range(0, table.shape[1], _CHUNK):
        yield
        misfits = _misfits(density, terms, table[:, first : first + _CHUNK], probes)
        sums += misfits.sum(axis=1)
        spreads.append(misfits.std(axis=0))
    return sums, np.concatenate(spreads)


def _misfits(density: LogDensity, terms: Terms, rows: Floats, probes: Floats) -> Floats:
    """Of up to _CHUNK rows (columns, rows), as (probes, rows)."""
    padded = np.pad(rows, ((0, 0), (0, _CHUNK - rows.shape[1])))
    return in_batches(LogDensity.misfits, density, probes, terms, padded)[:, : rows.shape[1]]


def _systematic_sample(shares: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The indices of up to ROWS rows, and the weights with which their sums are unbiased."""
    order = rng.permutation(len(shares))
    drawn = np.searchsorted(np.cumsum(shares[order]), (rng.random() + np.arange(ROWS)) / ROWS)
    chosen = np.unique(order[np.minimum(drawn, len(shares) - 1)])
    return chosen, 1 / np.minimum(ROWS * shares[chosen], 1)


def _tolerances(model: Model, totals: Floats, constants: Any) -> Floats:
    """How closely each total misfit has to be met."""
    loss = partial(model.likelihood.loss, np, constants=constants)
    step = 1e-6 * (abs(totals.min()) or 1)
    slope = (loss(totals.min() + step) - loss(totals.min())) / step
    return np.asarray(_TOLERANCE / slope + _RELATIVE_TOLERANCE * (totals - totals.min()))


def _calibrated(weights: Floats, misfits: Floats, totals: Floats, tolerances: Floats) -> Floats:
    """The nearest positive weights (rows,) that give misfits (probes, rows) these totals (probes,)."""
    design = misfits * weights / tolerances[:, None]
    factors = np.ones(len(weights))
    free = np.ones(len(weights), dtype=bool)
    while free.any():
        factors[free] = 1
        left, sizes, right = scipy.linalg.svd(design[:, free], full_matrices=False)
        factors[free] += (sizes / (1 + sizes**2) * ((totals / tolerances - design @ factors) @ left)) @ right
        if not (too_low := free & (factors < _LEAST_FACTOR)).any():
            break
        factors[too_low] = _LEAST_FACTOR
        free &= ~too_low
    return weights * factors


def _correction(density: LogDensity, constants: Any, exact: Terms, rough: Terms, positions: Floats) -> Floats:
    true, surrogate = (
        density.likelihood.loss(np, total_misfits(density, terms, positions), constants)
        for terms in (exact, rough)
    )
    return np.asarray(surrogate - true)
