"""Quicker ways to sample a posterior: condensed rows, and whitened coordinates.

Condensing makes many rows a few weighted ones, so that a gradient does not grow with the table. Rows at one
place are pooled exactly. Along one input, the range is cut into panels, and each panel's rows give way to the
nodes of Gaussian quadrature for them. That is exact for a function that is a polynomial of degree 14 on each
panel, and a surrogate transition corrects for the rest on the rows themselves.
"""

from collections import deque
from dataclasses import dataclass, replace
from functools import partial

import jax
import numpy as np
import scipy

from ..arrays import Floats
from ..beliefs.kind import BLOCK
from ..inference.chains import Chains
from ..inference.target import Target, in_batches
from ..likelihoods.base import Pooled
from ..scene import Rows, Scaling
from .density import Blocks, LogDensity, Terms
from .model import Model
from .terms import DATA_CAPACITY
from .whitening import Whitened, blank_whitening, whitening_of

# A gradient's work, measured in blocks of rows: for whitening, in any case, and its share of a correction.
_WHITENING_BLOCKS = 5
_FIXED_BLOCKS = 1
_CORRECTION_BLOCKS = 2
# Four panels and the row that carries the scatter fill one block.
_NODES = 15
_FIRST_PANELS = 4


class PosteriorShortcuts:
    """The `Shortcuts` of a network's target with data. Chains begin on `first`."""

    def __init__(self, model: Model, exact: Target) -> None:
        self._model = model
        self._exact = exact
        self._panels = _FIRST_PANELS
        self.first = self._condensed()

    def whitened(self, target: Target, positions: Floats) -> Target | None:
        whitening = whitening_of(self._model, target, positions)
        return replace(target, reparameterise=partial(Whitened, whitening)) if whitening else None

    def whitening_cost(self, target: Target) -> float:
        terms: Terms = target.arguments
        blocks = sum(int(each.used) for each in (terms.data, *terms.beliefs.values()))
        return 1 + _WHITENING_BLOCKS / (_FIXED_BLOCKS + blocks)

    def refined(self, target: Target) -> Target | None:
        if target.correction is None:
            return None
        self._panels *= 2
        return replace(self._condensed(), reparameterise=target.reparameterise)

    def _condensed(self) -> Target:
        model = self._model
        exact = self._exact
        if len(model.data) <= BLOCK or not model.likelihood.condenses:
            return exact
        condenser = _Condenser(model.data, model.units.inputs, self._panels)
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


def _correction(
    density: LogDensity, constants: dict[str, Floats], exact: Terms, condensed: Terms, positions: Floats
) -> Floats:
    true, rough = (
        density.likelihood.loss(np, total_misfits(density, terms, positions), constants)
        for terms in (exact, condensed)
    )
    return np.asarray(rough - true)


@dataclass(frozen=True)
class _Condenser:
    rows: Rows
    scaling: Scaling  # of the inputs, to the model's units
    panels: int

    @property
    def is_exact(self) -> bool:
        return self.rows.x.shape[1] > 1 or len(np.unique(self.rows.x)) <= _NODES * self.panels

    def __call__(self, sizes: Floats, values: Floats) -> Pooled:
        """From each row's size (rows,), and values (rows, columns) of which the sums matter."""
        places, codes = np.unique(self.scaling.to_scaled(self.rows.x), axis=0, return_inverse=True)
        sums = np.column_stack([np.bincount(codes.ravel(), column) for column in (sizes, *values.T)])
        if not self.is_exact:
            line = places[:, 0]
            cuts = np.searchsorted(line, np.linspace(line[0], line[-1], self.panels + 1)[1:-1])
            panels = map(_quadrature, np.split(line, cuts), np.split(sums, cuts))
            nodes, sums = map(np.concatenate, zip(*panels, strict=True))
            places = nodes[:, None]
        return Pooled(places, sums[:, 0], sums[:, 1:])


def _quadrature(places: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """By Golub and Welsch, for the masses in the first column. Lagrange's polynomials share the sums out."""
    if len(places) <= _NODES:
        return places, sums
    roots = np.sqrt(sums[:, :1])
    centred = np.interp(places, places[[0, -1]], [-1, 1])
    basis, _ = scipy.linalg.qr(roots * np.polynomial.legendre.legvander(centred, _NODES - 1), mode="economic")
    nodes, axes = np.linalg.eigh(basis.T @ (places[:, None] * basis))
    lagrange = basis @ axes
    return nodes, (lagrange.T @ roots) * (lagrange.T @ (sums / roots))
