"""A shape that a fit has missed shows as neighbouring or repeated rows with like residuals."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy

from ...arrays import Floats
from ...errors import listed, quote
from ...scene import Rows
from ...wording import rounded
from ..draws import Draws
from ..model import Model

_DRAWS = 64
_ROWS = 3_000
_NEIGHBOURS = 10
_MOST_PAIRED = 8
# A pattern in the residuals counts from this many standard errors, this share of their variance, and this
# share of the output's standard deviation.
_SURE = 5.0
_OF_RESIDUALS = 0.1
_OF_OUTPUT = 0.015
_FALSE_ALARMS = 0.001  # of the test on repeated rows
_CROWDED = 0.2  # the share of an input's span that holds half of its values


class Pattern(NamedTuple):
    """What a fit has missed."""

    inputs: tuple[int, ...]  # along which its residuals are alike
    size: float  # the root mean square, in the output's units or as a chance


def missed_patterns(draws: Draws) -> list[Pattern]:
    """Among neighbouring rows or, failing that, among rows with the same inputs. The largest is first."""
    model = draws.model
    rows = model.data.sample(_ROWS)
    expected = model.likelihood.expected(draws.functions.subset(_DRAWS).values(rows.x)).mean(axis=0)
    return _among_neighbours(rows, rows.observed - expected) or _among_repeats(model, rows, expected)


def pattern_warning(pattern: Pattern, model: Model) -> str:
    along = listed(quote(model.scene.names[index]) for index in pattern.inputs)
    return (
        f"The fit misses a pattern along {along}: neighbouring rows share errors of about "
        f"{rounded(pattern.size, 2)}. Do not rely on its shape there. Try {shape_remedy(model)}."
    )


def shape_remedy(model: Model) -> str:
    """What would let the model follow the rows more closely."""
    if name := crowded_input(model):
        return f"a log axis for {quote(name)}, whose values crowd near 0, or a formula"
    return model.kind.more_flexible


def crowded_input(model: Model) -> str | None:
    """The first that a log axis would spread out. A stationary prior cannot bend sharply at one end."""
    if not model.kind.prior_follows_axes:
        return None
    for axis, values in zip(model.scene.inputs, model.data.compact.T, strict=True):
        distinct = np.unique(values)
        can_be_log = axis.categories is None and axis.scale != "log" and distinct[0] >= 0
        if can_be_log and np.median(distinct) < _CROWDED * distinct[-1]:
            return axis.name
    return None


def lack_of_fit(places: Floats, residuals: Floats) -> float:
    """The variance that residuals (rows,) at the same place (rows, inputs) share, by the F test.

    It is 0 where chance could give as much, where their scatter around each other is larger, and where
    most rows have no repeat.
    """
    _, group, counts = np.unique(places, axis=0, return_inverse=True, return_counts=True)
    means = np.bincount(group, residuals) / counts
    repeated = counts > 1
    if counts[repeated].sum() < len(residuals) / 2:
        return 0.0
    groups = int(repeated.sum())
    freedom = len(residuals) - len(counts)
    within = float(np.sum((residuals - means[group]) ** 2)) / freedom
    between = float(counts[repeated] @ means[repeated] ** 2) / groups
    shared = (between - within) / float(counts[repeated].mean())
    is_sure = between > within * scipy.special.fdtri(groups, freedom, 1 - _FALSE_ALARMS)
    return shared if is_sure and shared > within else 0.0


def _among_repeats(model: Model, rows: Rows, expected: Floats) -> list[Pattern]:
    """The test needs the same noise everywhere."""
    scene = model.scene
    if scene.link != "identity" or scene.output.noise_varies:
        return []
    observed = scene.output_scaling.unbent(rows.y)
    residuals = observed - scene.output_scaling.unbent(expected)
    # A copy of a row is no repeat: it would make the scatter look small.
    _, distinct = np.unique(np.column_stack([rows.compact, rows.y]), axis=0, return_index=True)
    shared = lack_of_fit(rows.compact[distinct], residuals[distinct])
    if shared <= _OF_OUTPUT**2 * np.var(observed):
        return []
    size = np.sqrt(shared / np.mean(residuals**2) * np.mean((rows.y - expected) ** 2))
    return [Pattern(tuple(range(len(scene.inputs))), float(size))]


def _among_neighbours(rows: Rows, residuals: Floats) -> list[Pattern]:
    """Along single inputs, or else pairs, or else all."""
    count = rows.compact.shape[1]
    if len(rows) < 4 * _NEIGHBOURS:
        return []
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


def _shared_variance(places: Floats, residuals: Floats) -> float:
    """The covariance of a residual with its neighbours', or 0 where chance could give as much."""
    neighbours = np.asarray(scipy.spatial.KDTree(places).query(places, _NEIGHBOURS + 1)[1])[:, 1:]
    products = residuals * residuals[neighbours].mean(axis=1)
    # Most pairs are counted from both sides.
    error = products.std() * np.sqrt(2 / len(products))
    return float(products.mean()) if products.mean() > _SURE * error else 0.0
