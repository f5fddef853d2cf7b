"""Quicker ways to sample a network's posterior: pooled rows, and whitened coordinates.

Rows at one place give way to their sufficient statistics, so that a gradient grows only with the places.
"""

from collections import deque
from dataclasses import replace
from functools import partial

import numpy as np

from ..arrays import Floats
from ..beliefs.kind import BLOCK
from ..inference.chains import Chains
from ..inference.target import Target, in_batches
from ..likelihoods.base import Pooled
from ..scene import Rows
from ..space import Units
from .density import Blocks, LogDensity, Terms
from .model import Model
from .terms import DATA_CAPACITY
from .whitening import Whitened, blank_whitening, whitening_of

# A gradient's work, measured in blocks of rows: for whitening, and in any case.
_WHITENING_BLOCKS = 5
_FIXED_BLOCKS = 1


class PosteriorShortcuts:
    """The `Shortcuts` of a network's target with data. Chains begin on `first`."""

    def __init__(self, model: Model, exact: Target) -> None:
        self._model = model
        self.first = _pooled(model, exact)

    def whitened(self, target: Target, positions: Floats) -> Target | None:
        whitening = whitening_of(self._model, target, positions)
        return replace(target, reparameterise=partial(Whitened, whitening)) if whitening else None

    def whitening_cost(self, target: Target) -> float:
        terms: Terms = target.arguments
        blocks = sum(int(each.used) for each in (terms.data, *terms.beliefs.values()))
        return 1 + _WHITENING_BLOCKS / (_FIXED_BLOCKS + blocks)


def compile_shortcuts(model: Model) -> None:
    """Compiles the shortcuts' programs, so that the first rows do not wait for them."""
    target = model.target(beliefs=False, data=False)
    positions = np.zeros((1, model.architecture.size))
    total_misfits(model.density, target.arguments, positions)
    if not model.low_dimensional:
        model.density.walls(target.arguments).excess(positions, 0)
    if model.can_whiten:
        whitened = replace(target, reparameterise=partial(Whitened, blank_whitening(model, target)))
        chains = Chains(whitened, positions, np.random.default_rng(0))
        deque(chains.advance(np.zeros((1, 1)), 1))


def total_misfits(density: LogDensity, terms: Terms, positions: Floats) -> Floats:
    """For each position (count, size), the sum of the rows' misfits."""
    return in_batches(LogDensity.total_misfit, density, positions, terms)


def _pooled(model: Model, exact: Target) -> Target:
    if len(model.data) <= BLOCK or not model.likelihood.condenses:
        return exact
    pool = partial(_by_place, model.data, model.units)
    table = model.likelihood.condensed(pool, model.data, model.scene, model.units)
    if len(table) > len(model.data):
        return exact
    # Of the same shape as the rows themselves have, so that nothing is compiled.
    least = DATA_CAPACITY if model.scene.sketchable else len(model.data) + BLOCK - 1
    data = Blocks.of([table], table.shape, least, model.family.dtype)
    return replace(exact, arguments=exact.arguments._replace(data=data))


def _by_place(rows: Rows, units: Units, sizes: Floats, values: Floats) -> Pooled:
    """From each row's size (rows,), and values (rows, columns) of which the sums matter."""
    places, codes = np.unique(rows.compact, axis=0, return_inverse=True)
    sums = np.column_stack([np.bincount(codes.ravel(), column) for column in (sizes, *values.T)])
    return Pooled(units.inputs.to_scaled(rows.encoding.expand(places)), sums[:, 0], sums[:, 1:])
