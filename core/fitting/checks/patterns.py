"""A shape that a fit has missed shows as neighbouring rows with like residuals."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy

from ...arrays import Floats
from ...errors import listed, quote
from ...scene import Scene
from ...wording import rounded
from ..draws import Draws

_DRAWS = 64
_ROWS = 3_000
_NEIGHBOURS = 10
_MOST_PAIRED = 8
# A pattern in the residuals counts from this many standard errors, this share of their variance, and this
# share of the output's standard deviation.
_SURE = 5.0
_OF_RESIDUALS = 0.1
_OF_OUTPUT = 0.015


class Pattern(NamedTuple):
    """What a fit has missed."""

    inputs: tuple[int, ...]  # along which its residuals are alike
    size: float  # the root mean square, in the output's units or as a chance


def missed_patterns(draws: Draws) -> list[Pattern]:
    """Where neighbouring rows have like residuals: along single inputs, or else pairs, or else all."""
    model = draws.model
    rows = model.data.sample(_ROWS)
    count = len(model.scene.inputs)
    if len(rows) < 4 * _NEIGHBOURS:
        return []
    values = draws.functions.subset(_DRAWS).values(rows.x)
    residuals = rows.observed - model.likelihood.expected(values).mean(axis=0)
    least = max(_OF_RESIDUALS * np.mean(residuals**2), _OF_OUTPUT**2 * np.var(rows.observed))
    # Ranks give every input the same reach, and the jitter parts rows with equal values.
    ranks = scipy.stats.rankdata(rows.compact, "min", axis=0)
    places = ranks + np.random.default_rng(0).random(ranks.shape)
    pairs = list(combinations(range(count), 2)) if count <= _MOST_PAIRED else []
    whole = [tuple(range(count))] if 2 < count <= _MOST_PAIRED else []
    for group in ([(index,) for index in range(count)], pairs, whole):
        shared = {inputs: _shared_variance(places[:, inputs], residuals) for inputs in group}
        if found := [Pattern(inputs, value**0.5) for inputs, value in shared.items() if value > least]:
            return sorted(found, key=lambda pattern: -pattern.size)
    return []


def pattern_warning(pattern: Pattern, scene: Scene) -> str:
    along = listed(quote(scene.names[index]) for index in pattern.inputs)
    remedy = "more wiggle or more layers" if scene.model is None else "another formula, or wider ranges"
    return (
        f"The fit misses a pattern along {along}: neighbouring rows share errors of about "
        f"{rounded(pattern.size, 2)}. Do not rely on its shape there. Try {remedy}."
    )


def _shared_variance(places: Floats, residuals: Floats) -> float:
    """The covariance of a residual with its neighbours', or 0 where chance could give as much."""
    neighbours = np.asarray(scipy.spatial.KDTree(places).query(places, _NEIGHBOURS + 1)[1])[:, 1:]
    products = residuals * residuals[neighbours].mean(axis=1)
    # Most pairs are counted from both sides.
    error = products.std() * np.sqrt(2 / len(products))
    return float(products.mean()) if products.mean() > _SURE * error else 0.0
