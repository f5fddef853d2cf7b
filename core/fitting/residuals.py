"""Draws as a likelihood takes them, with the sum of squares from which Gaussian noise is drawn.

Its n rows fix σ to within 1 / √2n, so the sum has to be that of all rows, however many they are.
"""

from functools import cache
from threading import Lock
from weakref import ref

import numpy as np
from cachetools import LRUCache, cached

from ..arrays import Floats
from ..likelihoods.base import Fit
from ..scene import Rows
from .functions import Functions
from .linear.of_a_model import distribution_of
from .model import Model

_SAMPLE = 5_000
_ROWS_AT_ONCE = 128
_ROWS_OF_ONE_DRAW = 8_192
_KEPT_SUMS = 16


def fit_of(model: Model, functions: Functions, *, with_data: bool = True, rough: bool = False) -> Fit:
    """Draws of a model as its likelihood takes them.

    Args:
        model: Whose draws they are.
        functions: The draws.
        with_data: Whether they are of a posterior, and not of the prior.
        rough: Whether the noise may be a percent off, as for a picture of draws that are still moving.
    """
    # Counted from the end, as Laplace's draws have other weights than the family's.
    end = functions.architecture.size if model.pooling else functions.weights.shape[1]
    own = functions.weights[:, end - model.architecture.size + model.family.size : end]
    mean_squares = cache(lambda: _mean_squares(model, functions, rough))
    return Fit(model.scene, model.data, mean_squares if with_data else None, own)


def _mean_squares(model: Model, functions: Functions, rough: bool) -> Floats:
    """Each draw's over all rows, (draws,).

    A linear model's are exact from the normal equations. For any other, the first draw goes through all rows,
    and a sample tells by what factor the others differ from it.
    """
    data = model.data
    if len(data) > _SAMPLE and functions.architecture.basis is not None:
        sums = distribution_of(model, beliefs=False, data=True).misfits(functions.weights / model.scales)
        return np.asarray(np.maximum(sums, 0) * model.units.output.half_width[0] ** 2 / len(data))
    found = _over(data.sample(_SAMPLE), model, functions)
    if len(data) <= _SAMPLE or rough or not found[0] > 0:
        return found
    return np.asarray(found / found[0] * _over_all_rows(model, functions.chosen([0])))


@cached(LRUCache(_KEPT_SUMS), lambda model, one: (ref(model), one.weights.tobytes()), Lock())
def _over_all_rows(model: Model, one: Functions) -> float:
    """Every subset of a posterior's draws begins with the same one."""
    return float(_over(model.data, model, one)[0])


def _over(rows: Rows, model: Model, functions: Functions) -> Floats:
    straight = model.scene.output_scaling.log_transformed
    at_once = _ROWS_AT_ONCE if len(functions) > 1 else _ROWS_OF_ONE_DRAW
    sums = np.zeros(len(functions))
    for first in range(0, len(rows), at_once):
        some = rows[first : first + at_once]
        residuals = straight(functions.values(some.x)) - straight(some.y)
        sums += np.vecdot(residuals, residuals)
    return sums / len(rows)
