"""Each inner subject's likelihood with its effects integrated out, by importance sampling from the stand-in.

    p(rows | all else) = E[ p(rows | v) · N(v) / q(v) ],     v = L⁻ᵀ (L⁻¹ Cᵀ b + z),     z ~ N(0, I)

With normal noise and effects that add, q is the conditional posterior itself, and every term is the same.
"""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from ...arrays import Floats
from ..functions import Functions
from ..model import Model
from ..residuals import fit_of
from .coordinates import solved_back
from .distribution import MixedDistribution

_DRAWS_AT_ONCE = 64
_ROWS_AT_ONCE = 4_096
_TERMS = 4_000_000  # draws times rows times samples, as far as the next two allow
_FEWEST_PAIRS = 1
_MOST_PAIRS = 8
_WORST = -1e6  # of a row that a sample cannot give


def subject_scores(model: Model, functions: Functions, chosen: Floats) -> Generator[None, None, Floats]:
    """Their logarithms as (draws, subjects), for the inner subjects with these ascending indices."""
    data, pooling = model.data, model.pooling
    assert pooling is not None and data.subjects is not None
    positions = functions.weights / model.functions(np.ones_like(functions.weights[:1])).weights
    coordinates = MixedDistribution.of(model, beliefs=False).coordinates(positions)
    codes = data.subjects[:, pooling.inner.index]
    rows, places = data[kept := np.isin(codes, chosen)], np.searchsorted(chosen, codes[kept])
    pairs = int(np.clip(_TERMS // (2 * len(functions) * len(rows)), _FEWEST_PAIRS, _MOST_PAIRS))
    rng = np.random.default_rng(0)
    found = []
    for first in range(0, len(functions), _DRAWS_AT_ONCE):
        yield
        draws = functions.chosen(some := slice(first, first + _DRAWS_AT_ONCE))
        upper, solved = (each[:, chosen] for each in coordinates.conditional(positions[some]))
        fit = fit_of(model, draws)
        terms = []
        for z in [sign * each for each in rng.standard_normal((pairs, *solved.shape)) for sign in (-1, 1)]:
            scores = solved_back(upper, solved + z)
            sample = replace(draws, weights=draws.weights.copy())
            columns = (
                pooling.inner.count * np.arange(z.shape[2]) + chosen[:, None] - pooling.inner.score_count
            )
            sample.weights[:, columns] = scores
            term = np.sum((z**2 - scores**2) / 2 - np.log(np.diagonal(upper, axis1=2, axis2=3)), axis=2)
            for start in range(0, len(rows), _ROWS_AT_ONCE):
                part = rows[own := slice(start, start + _ROWS_AT_ONCE)]
                densities = np.fmax(model.likelihood.log_density(sample.at_rows(part), part, fit), _WORST)
                term += [np.bincount(places[own], each, len(chosen)) for each in densities]
            terms.append(term)
        found.append(np.logaddexp.reduce(terms) - np.log(len(terms)))
    return np.concatenate(found)
