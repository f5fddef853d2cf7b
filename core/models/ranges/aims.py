"""What a formula has to be able to reach: the rows, and each expert's statements about values."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, xlogy

from ...arrays import Floats
from ...beliefs.bounds import OPEN, Bounds, ValueKind
from ...beliefs.field import Field
from ...beliefs.kinds import kind_of
from ...scene import Dataset, Rows, Scene

_MOST_ROWS = 300
_POINTS = 12  # of a statement about a region
_ONE_SIDED = 0.1  # how far a curve may pass a lone bound, in half ranges


class Aim(NamedTuple):
    places: Floats  # (places, features), in the user's units
    residuals: Callable[[Floats], Floats]  # from what `predict` gives there (..., places)
    rough: Floats  # values that would meet it,
    weights: Floats  # and the residuals' slopes there
    has_unknown_scale: bool  # else a residual of 1 is a standard error


def aims_of(scene: Scene, data: Dataset, fields: list[Field]) -> Iterator[Aim]:
    """They are met one at a time, as they may contradict each other."""
    if len(data):
        yield _of_rows(scene, data.sample(_MOST_ROWS))
    stated = [
        (field.belief.expert, kind.bounds(field, scene, _POINTS))
        for field in fields
        if isinstance(kind := kind_of(field.belief), ValueKind)
    ]
    for expert in dict.fromkeys(expert for expert, _ in stated):
        yield _of_statements(scene, [bounds for owner, bounds in stated if owner in (expert, None)])


def _of_rows(scene: Scene, rows: Rows) -> Aim:
    """Counts have deviance residuals, so that least squares is maximum likelihood."""
    y = rows.y
    size = rows.size
    if scene.link == "identity":
        scaling = scene.output_scaling
        heights = scaling.to_scaled(y)

        def misses(values: Floats) -> Floats:
            return np.asarray(scaling.to_scaled(values) - heights)

        return Aim(rows.x, misses, y, 1 / scaling.rate(heights), True)

    def deviances(values: Floats) -> Floats:
        mean = size * (np.clip(expit(values), 1e-15, 1 - 1e-15) if scene.predicts_chance else values + 1e-100)
        rest = xlogy(size - y, (size - y) / (size - mean)) if scene.predicts_chance else mean - y
        return np.asarray(np.sign(mean - y) * np.sqrt(2 * np.abs(xlogy(y, y / mean) + rest)))

    if scene.predicts_chance:
        share = (y + 0.5) / (size + 1)
        return Aim(rows.x, deviances, logit(share), np.sqrt(size * share * (1 - share)), True)
    return Aim(rows.x, deviances, (y + 0.5) / size, size / np.sqrt(y + 0.5), True)


def _of_statements(scene: Scene, stated: list[Bounds]) -> Aim:
    """A half width counts as a standard error. A statement about a region weighs as one about a place."""
    scaling = scene.output_scaling
    chosen = [np.unique(np.linspace(0, len(each.low) - 1, _POINTS).astype(int)) for each in stated]
    points, low, high = (
        np.concatenate([getattr(each, part)[kept] for each, kept in zip(stated, chosen, strict=True)])
        for part in ("points", "low", "high")
    )
    closed = (low > -OPEN) & (high < OPEN)
    middle = np.where(closed, (low + high) / 2, np.where(low > -OPEN, low + _ONE_SIDED, high - _ONE_SIDED))
    errors = np.where(closed, (high - low) / 2, _ONE_SIDED)
    errors *= np.concatenate([np.full(len(kept), np.sqrt(len(kept))) for kept in chosen])
    least = np.where(low > -OPEN, -np.inf, 0)
    most = np.where(high < OPEN, np.inf, 0)

    def misses(values: Floats) -> Floats:
        return np.asarray(np.clip(scaling.to_scaled(values) - middle, least, most) / errors)

    weights = 1 / (errors * scaling.rate(middle))
    return Aim(scene.input_scaling.to_user(points), misses, scaling.to_user(middle), weights, False)
