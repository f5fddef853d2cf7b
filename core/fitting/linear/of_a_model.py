"""A model's distributions in the linear form, and exact draws of its prior where most of them obey."""

import threading
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from ...arrays import Floats
from ...scene import Dataset
from ..model import Model, Tilts
from .density import LinearDensity
from .distribution import LinearDistribution
from .hinges import HingeTable
from .rows import LinearRows

_PROPOSALS = 4_096
_LEAST_KEPT = 0.005  # of the proposals. With fewer, HMC is quicker
_FIRST_HINGES = 16  # which turn most proposals down

# A table's latest, as no edit of a belief changes them.
_rows: WeakKeyDictionary[Dataset, tuple[object, LinearRows]] = WeakKeyDictionary()
_lock = threading.Lock()


def is_linear(model: Model) -> bool:
    """Whether its HMC runs on the linear form. The paper's recipe takes the plain density."""
    return model.family.basis is not None and model.scene.inference.recipe != "paper"


def distribution_of(
    model: Model, *, beliefs: bool, data: bool, tilts: Tilts = None, without: int | None = None
) -> LinearDistribution:
    """The density of `model.target` with the same arguments."""
    basis = model.family.basis
    assert basis is not None
    clauses = [clause for clause in model.clauses if beliefs and clause.index != without]
    hinges = HingeTable.of(clauses, basis, model.family.inputs, model.scene.smoothing)
    rows = _rows_of(model, data=data and len(model.data) > 0)
    return LinearDistribution(basis.prior, rows, hinges, hinges.by_slot(tilts or model.first_tilts))


def by_rejection(prior: LinearDistribution, size: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Exact draws (count, size) of a prior without odds, a batch at a time. None if too few are kept."""
    first = prior.hinges.thinned(len(prior.hinges.slots) // _FIRST_HINGES + 1)
    enough = False
    while True:
        positions = rng.standard_normal((_PROPOSALS, size), dtype=np.float32)
        coefficients = prior.prior.coefficients(np, positions)
        allowed = rng.exponential(size=_PROPOSALS)
        kept = np.flatnonzero(first.penalties(coefficients, prior.tilts) <= allowed)
        kept = kept[prior.hinges.penalties(coefficients[kept], prior.tilts) <= allowed[kept]]
        if not (enough := enough or len(kept) >= _LEAST_KEPT * _PROPOSALS):
            return
        yield positions[kept]


def _rows_of(model: Model, *, data: bool) -> LinearRows:
    family, scene = model.family, model.scene
    assert family.basis is not None
    density = LinearDensity(model.likelihood, family.inputs, model.likelihood.own_count(family.inputs))
    if not data:
        return LinearRows.of(density, scene, model.units, family.basis, model.data[:0], None)
    key = density, family.basis, scene.inputs, scene.output
    with _lock:
        known = _rows.get(model.data)
    if known is None or known[0] != key:
        known = (
            key,
            LinearRows.of(density, scene, model.units, family.basis, model.data, family.approximation),
        )
        with _lock:
            _rows[model.data] = known
    return known[1]
