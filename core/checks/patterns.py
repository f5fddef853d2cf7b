"""A shape that a fit has missed shows as neighbouring or repeated rows with like residuals."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import scipy

from .. import thresholds
from ..arrays import Floats
from ..errors import listed, quote
from ..findings import Code, Finding, Remedy
from ..fitting.draws import Draws
from ..fitting.model import Model
from ..fitting.residuals import fit_of
from ..scene import Rows
from ..wording import rounded

_DRAWS = 64
_ROWS = 3_000
_NEIGHBOURS = 10
_MOST_PAIRED = 8


class Pattern(NamedTuple):
    """What a fit has missed."""

    inputs: tuple[int, ...]  # along which its residuals are alike
    size: float  # the root mean square, in the output's units or as a chance


def fitted_means(draws: Draws, rows: Rows) -> Floats:
    """The mean prediction for each row, as a value, a chance or a rate, and of its own subject."""
    values = draws.functions.subset(_DRAWS).at_rows(rows)
    return np.asarray(draws.model.likelihood.expected(values).mean(axis=0))


def missed_patterns(draws: Draws) -> list[Pattern]:
    """Correlated residuals among neighbouring rows or, failing that, repeated ones. The largest is first."""
    rows = draws.model.data.sample(_ROWS)
    if not np.ptp(rows.observed):  # a rate never reaches 0, but equal outputs have no pattern to miss
        return []
    expected = fitted_means(draws, rows)
    if rows.side is not None:
        fit = fit_of(draws.model, draws.functions.subset(1))
        rows = replace(rows, y=draws.model.likelihood.imputed(expected, rows, fit))
    return _among_neighbours(rows, rows.observed - expected) or _among_repeats(draws.model, rows, expected)


def missed_shape(posterior: Draws) -> Iterator[Finding]:
    for pattern in missed_patterns(posterior)[:1]:
        names = [posterior.model.scene.names[index] for index in pattern.inputs]
        advice, remedy = more_flexible(posterior.model)
        text = (
            f"The fit misses a pattern along {listed(map(quote, names))}: neighbouring rows share errors of "
            f"about {rounded(pattern.size, 2)}. Do not rely on its shape there. Try {advice}."
        )
        yield Finding(Code.MISSED_PATTERN, "caution", text, {"inputs": names, "size": pattern.size}, remedy)


def more_flexible(model: Model) -> tuple[str, Remedy | None]:
    """What would let the model follow the rows, in words and as an edit."""
    # A best fit infers no hyperparameter, so setting one free would change nothing.
    return model.kind.more_flexible, None if model.method in ("map", "laplace") else model.kind.loosening


def lack_of_fit(places: Floats, residuals: Floats) -> float:
    """The variance that residuals at the same place share, by the lack-of-fit F test.

    Args:
        places: Shape (rows, inputs).
        residuals: Shape (rows,).

    Returns:
        0 where chance could give as much, where their scatter around each other is larger, and where most
        rows have no repeat.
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
    is_sure = between > within * scipy.special.fdtri(groups, freedom, 1 - thresholds.LACK_OF_FIT_LEVEL)
    return shared if is_sure and shared > within else 0.0


def _among_repeats(model: Model, rows: Rows, expected: Floats) -> list[Pattern]:
    """The test needs the same noise everywhere."""
    scene = model.scene
    if scene.link != "identity" or scene.output.noise_varies or rows.error is not None:
        return []
    observed = scene.output_scaling.log_transformed(rows.y)
    residuals = observed - scene.output_scaling.log_transformed(expected)
    # A copy of a row is no repeat: it would make the scatter look small.
    _, distinct = np.unique(np.column_stack([rows.compact, rows.y]), axis=0, return_index=True)
    shared = lack_of_fit(rows.compact[distinct], residuals[distinct])
    if shared <= thresholds.PATTERN_OF_OUTPUT**2 * np.var(observed):
        return []
    size = np.sqrt(shared / np.mean(residuals**2) * np.mean((rows.y - expected) ** 2))
    return [Pattern(tuple(range(len(scene.inputs))), float(size))]


def _among_neighbours(rows: Rows, residuals: Floats) -> list[Pattern]:
    """Along single inputs, or else pairs, or else all."""
    count = rows.compact.shape[1]
    if len(rows) < thresholds.PATTERN_ROWS:
        return []
    least = max(
        thresholds.PATTERN_OF_RESIDUALS * np.mean(residuals**2),
        thresholds.PATTERN_OF_OUTPUT**2 * np.var(rows.observed),
    )
    # Ranks give every input the same reach, and the jitter parts rows with equal values.
    ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in rows.compact.T])
    places = ranks + np.random.default_rng(0).random(ranks.shape)
    pairs = list(combinations(range(count), 2)) if count <= _MOST_PAIRED else []
    whole = [tuple(range(count))] if 2 < count <= _MOST_PAIRED else []
    for group in ([(index,) for index in range(count)], pairs, whole):
        shared = {inputs: shared_variance(places[:, inputs], residuals) for inputs in group}
        if found := [Pattern(inputs, value**0.5) for inputs, value in shared.items() if value > least]:
            return sorted(found, key=lambda pattern: -pattern.size)
    return []


def shared_variance(places: Floats, residuals: Floats, errors: float = thresholds.PATTERN_ERRORS) -> float:
    """The covariance of a residual with its neighbours', or 0 within so many standard errors of it."""
    neighbours = np.asarray(scipy.spatial.KDTree(places).query(places, _NEIGHBOURS + 1)[1])[:, 1:]
    products = residuals * residuals[neighbours].mean(axis=1)
    # Most pairs are counted from both sides.
    error = products.std() * np.sqrt(2 / len(products))
    return float(products.mean()) if products.mean() > errors * error else 0.0
