"""Quicker ways to sample a posterior: condensed rows, and whitened coordinates."""

from collections import deque
from dataclasses import replace
from functools import partial

import jax
import numpy as np

from ..arrays import Floats
from ..beliefs.cost import BLOCK
from ..inference.batches import in_batches
from ..inference.chains import Chains
from ..inference.target import Target
from .blocks import Blocks
from .condensing import FIRST_PANELS, Condenser
from .density import LogDensity, Terms
from .model import Model
from .stand_in import blank_whitening, whitening_of
from .terms import DATA_CAPACITY

# A gradient's work, measured in blocks of rows: for whitening, in any case, and its share of a correction.
_WHITENING_BLOCKS = 5
_FIXED_BLOCKS = 1
_CORRECTION_BLOCKS = 2


class PosteriorShortcuts:
    """The `Shortcuts` of a network's target with data. Chains begin on `first`."""

    def __init__(self, model: Model, exact: Target) -> None:
        self._model = model
        self._exact = exact
        self._panels = FIRST_PANELS
        self.first = self._condensed()

    def whitened(self, target: Target, positions: Floats) -> Target | None:
        whitening = whitening_of(self._model, target, positions)
        return replace(target, whitening=whitening) if whitening else None

    def whitening_cost(self, target: Target) -> float:
        terms: Terms = target.arguments
        blocks = sum(int(each.used) for each in (terms.data, *terms.beliefs.values()))
        return 1 + _WHITENING_BLOCKS / (_FIXED_BLOCKS + blocks)

    def refined(self, target: Target) -> Target | None:
        if target.correction is None:
            return None
        self._panels *= 2
        return replace(self._condensed(), whitening=target.whitening)

    def _condensed(self) -> Target:
        model = self._model
        exact = self._exact
        if len(model.data) <= BLOCK or not model.likelihood.condenses:
            return exact
        condenser = Condenser(model.data, model.units.inputs, self._panels)
        table = model.likelihood.condensed(condenser, model.data, model.scene, model.units)
        if len(table) + (0 if condenser.is_exact else _CORRECTION_BLOCKS * BLOCK) > len(model.data):
            return exact
        # Of the same shape as few rows have, so that nothing is compiled.
        least = DATA_CAPACITY if model.scene.sketchable else len(model.data) + BLOCK - 1
        terms = exact.arguments._replace(data=Blocks.of([table], table.shape, least, model.family.dtype))
        if condenser.is_exact:
            return replace(exact, arguments=terms)
        correction = partial(
            _correction, model.density, jax.device_get(terms.likelihood), exact.arguments, terms
        )
        return replace(exact, arguments=terms, mirror=np.ones_like(exact.mirror), correction=correction)


def compile_shortcuts(model: Model) -> None:
    """Their own programs, so that the first rows do not wait for them."""
    target = model.target(beliefs=False, data=False)
    positions = np.zeros((1, model.architecture.size))
    total_misfits(model.density, target.arguments, positions)
    if not model.low_dimensional:
        model.density.walls(target.arguments).excess(positions, 0)
    if model.can_whiten:
        whitened = replace(target, whitening=blank_whitening(model, target))
        chains = Chains(whitened, positions, np.random.default_rng(0), None)
        deque(chains.rough_move(np.zeros((1, 1)), 1))


def total_misfits(density: LogDensity, terms: Terms, positions: Floats) -> Floats:
    """For each position (count, size), the sum of the rows' misfits."""
    return in_batches(LogDensity.total_misfit, density, positions, terms)


def _correction(
    density: LogDensity, constants: dict[str, Floats], exact: Terms, condensed: Terms, positions: Floats
) -> Floats:
    true, rough = (
        density.likelihood.loss(np, total_misfits(density, terms, positions), constants)
        for terms in (exact, condensed)
    )
    return np.asarray(rough - true)
