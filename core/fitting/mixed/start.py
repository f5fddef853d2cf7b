"""Where the chains of a model with subjects start, and which of a formula's parameters differ by subject."""

import threading
from collections.abc import Generator
from typing import Any

import numpy as np
from cachetools import LRUCache

from ... import thresholds
from ...arrays import Floats
from ...inference.smc import Population
from ...inference.target import Target
from ...scene.subjects import Subjects
from ..draws import rows_key
from ..model import Model
from .distribution import MixedDistribution
from .linearisation import approximated

_SCOUTED_ROWS = 2_000
_COMPARED_ROWS = 1_000
_ROUNDS = 12
_COMPARED_ROUNDS = 4

_chosen: LRUCache[bytes, tuple[Subjects, ...]] = LRUCache(64)
_lock = threading.Lock()


def started(
    model: Model, parts: dict[str, Any], rng: np.random.Generator
) -> Generator[None, None, tuple[Target, Floats]]:
    """A first target and the chains' positions. `parts` say which beliefs it has, as for `Model.target`."""
    best = yield from _best_without_subjects(model, parts, rng)
    near, _ = approximated(model, best, _ROUNDS)
    yield
    return MixedDistribution.of(model, **parts).started(near, rng)


def _best_without_subjects(
    model: Model, parts: dict[str, Any], rng: np.random.Generator
) -> Generator[None, None, Floats]:
    """A formula's highest mode as if the rows were independent. Other models need no start."""
    if not model.family.priors:
        return np.zeros(model.architecture.size)
    target = model.target(**parts, data=True, most_rows=_SCOUTED_ROWS)
    population = Population(model.architecture.size, rng)
    yield from population.scout(target)
    yield from population.search(target)
    return np.asarray(population.frame_at_best().centre)


def awaits_parameters(model: Model) -> bool:
    """Whether the rows have yet to say what differs by subject."""
    return (
        len(model.data) > 0
        and bool(model.family.priors)
        and any(each.vary is None for each in model.scene.subjects or ())
    )


def with_varying_parameters(model: Model) -> Generator[None, None, Model]:
    """The successor of one that `awaits_parameters`, by forward selection on the marginal likelihood.

    No belief has a say, so the outcome is cached with the rows.
    """
    key = rows_key(model)
    with _lock:
        subjects = _chosen.get(key) if key else None
    if subjects is None:
        subjects = yield from _selected(model)
    if key:
        with _lock:
            _chosen[key] = subjects
    return model.succeeded_by(model.scene.model_copy(update={"subjects": subjects}))


def _selected(model: Model) -> Generator[None, None, tuple[Subjects, ...]]:
    stated = model.scene.subjects or ()
    data = model.data.thinned(_COMPARED_ROWS).with_subjects(stated)
    best = yield from _best_without_subjects(model, {"beliefs": False}, np.random.default_rng(0))
    names = [each.name for each in model.scene.model.declared]

    def evidence(subjects: list[Subjects]) -> float:
        bare = model.scene.model_copy(update={"subjects": tuple(subjects), "beliefs": (), "experts": None})
        return approximated(Model(bare, data=data), best, _COMPARED_ROUNDS)[1]

    chosen = [
        each.model_copy(update={"vary": (), "found": each.found or "vary"}) if each.vary is None else each
        for each in stated
    ]
    for index in [index for index, each in enumerate(stated) if each.vary is None]:
        # A level that the formula does not have is kept only where it is clearly better.
        standing = evidence(chosen) - thresholds.LEAD
        while others := [name for name in names if name not in (chosen[index].vary or ())]:
            tried = []
            for name in others:
                yield
                vary = tuple(each for each in names if each == name or each not in others)
                subjects = [
                    *chosen[:index],
                    chosen[index].model_copy(update={"vary": vary}),
                    *chosen[index + 1 :],
                ]
                tried.append((evidence(subjects), subjects))
            found, subjects = max(tried, key=lambda each: each[0])
            if found <= standing:
                break
            standing, chosen = found + thresholds.VARYING_LEAD, subjects
    return tuple(chosen)
