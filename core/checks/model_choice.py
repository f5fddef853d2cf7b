"""Whether a run goes on with its model's alternative, as the smooth model does with the network.

A cheap look comes first: interactions that a model lacks show as neighbouring rows with like residuals. Only
then are both models fitted to most of the rows, and compared by their log scores on the rest. No belief has a
say, so the outcome is cached with the rows.
"""

import threading
from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache

from .. import thresholds
from ..arrays import Floats
from ..errors import InputError
from ..findings import Code, Finding, Remedy
from ..fitting.draws import rows_key
from ..fitting.model import Model
from ..fitting.posteriors import data_alone
from ..loading.resolve import resolve
from ..models.kind import model_kind
from ..scene import Scene
from ..scene.schema import Inference
from .comparison import Comparison, log_scores
from .patterns import shared_variance

_LOOKED_AT = 3_000  # rows
_SLOPES_AT = 256
_MOST_DIRECTIONS = 12  # among more, no rows are neighbours
_COMPARED = 20_000
_HELD_OUT = 0.25
_DRAWS = 64
_ITERATIONS = 16

# The alternative's held-out scores first, or None if it is not clearly better.
_outcomes: LRUCache[bytes, Comparison | None] = LRUCache(64)
_lock = threading.Lock()


class Chosen(NamedTuple):
    model: Model
    note: Finding


def is_undecided(model: Model) -> bool:
    """Whether the model has an alternative, and these rows have yet to be asked about it."""
    with _lock:
        return has_alternative(model) and rows_key(model) not in _outcomes


def decide(model: Model) -> Generator[None, None, None]:
    """For a model that `is_undecided`. It yields between steps."""
    scores = None
    if _lacks_interactions(model) and (other := _alternative(model.scene)):
        scores = yield from _held_out_scores(model, other)
    with _lock:
        _outcomes[rows_key(model) or b""] = scores if scores and scores.favours_first else None


def chosen(model: Model) -> Chosen | None:
    """The alternative, where it has been found clearly better."""
    with _lock:
        scores = _outcomes.get(rows_key(model) or b"") if has_alternative(model) else None
    if scores is None or (scene := _alternative(model.scene)) is None:
        return None
    noun = model.kind.noun
    text = (
        f"The inputs interact in ways that {noun} misses, so this is {scene.model.noun}: it predicts "
        f"held-out rows better, by {scores.text}."
    )
    remedy = Remedy(f"Keep {noun}", {model.kind.key: {}})
    return Chosen(
        model.succeeded_by(scene), Finding(Code.NETWORK_CHOSEN, "note", text, scores.evidence, remedy)
    )


def has_alternative(model: Model) -> bool:
    """Whether the rows may choose another model than the scene's."""
    is_free = model.kind.alternative(model.scene) is not None and model.scene.inference.method == "auto"
    return is_free and len(model.data) >= thresholds.ALTERNATIVE_ROWS and not model.runs_users_code


def _alternative(scene: Scene) -> Scene | None:
    try:
        return resolve(scene.model_copy(update={"model": model_kind(scene).alternative(scene)}))
    except InputError:  # as where the scene asks for more draws than the other can keep
        return None


def _lacks_interactions(model: Model) -> bool:
    """Rows are neighbours along all the inputs, or along the directions in which the fit changes most."""
    # A model that has an alternative starts from an approximate fit to the rows alone.
    fit = model.with_weights(model.architecture.starting_weights(model.units, np.random.default_rng(0))[None])
    rows = model.data.sample(_LOOKED_AT)
    # Repeats at one place tell of the scatter, and not of the shape.
    _, firsts, where = np.unique(rows.compact, axis=0, return_index=True, return_inverse=True)
    expected = model.likelihood.expected(fit.values(rows.x)[0])
    residuals = np.bincount(where, rows.observed - expected) / np.bincount(where)
    if len(residuals) < thresholds.PATTERN_ROWS:
        return False
    points = model.units.inputs.to_scaled(rows[firsts].x)
    slopes = fit.bare_gradient(points[:: -(-len(points) // _SLOPES_AT)])[0]
    _, sizes, directions = np.linalg.svd(slopes, full_matrices=False)
    views: list[Floats] = [(points @ directions.T * sizes)[:, :_MOST_DIRECTIONS]]
    views += [points / np.maximum(points.std(axis=0), 1e-9)] * (points.shape[1] <= _MOST_DIRECTIONS)
    least = thresholds.INTERACTION_OF_RESIDUALS * np.mean(residuals**2)
    return any(shared_variance(view, residuals, thresholds.INTERACTION_ERRORS) > least for view in views)


def _held_out_scores(model: Model, other: Scene) -> Generator[None, None, Comparison]:
    """The alternative's, and then the model's own. Rows at one place stay together."""
    data = model.data.thinned(_COMPARED)
    where = np.unique(data.compact, axis=0, return_inverse=True)[1]
    held = np.random.default_rng(0).permutation(where.max() + 1)[where] < _HELD_OUT * where.max()
    scores = []
    # A score needs few draws, so chains end soon after their warm-up. To Adam, that budget would be steps.
    for scene, budget in ((other, None), (model.scene, _ITERATIONS)):
        inference = Inference(draws=_DRAWS, max_iterations=budget)
        bare = scene.model_copy(update={"beliefs": (), "experts": None, "inference": inference})
        fitted = Model(bare, data=replace(data, **data[~held].arrays))
        draws = yield from data_alone(fitted, fitted.method).steps()
        scores.append((yield from log_scores(draws, data[held])))
    return Comparison(*scores)
