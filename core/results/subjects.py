"""How far subjects differ, and each one's own effects, in the user's units."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..fitting.draws import Draws
from ..fitting.model import Model
from ..likelihoods.base import spread_of
from ..subjects.pooling import Effect
from ..wording import unused


class ColumnDraws(NamedTuple):
    """Of one column's subjects."""

    place: int  # among the scene's
    names: list[str]
    effects: tuple[Effect, ...]
    factors: Floats  # (draws, effects, effects): roots of the covariance
    scores: Floats  # (draws, effects, subjects), which those multiply

    @property
    def spreads(self) -> Floats:
        """Shape (draws, effects)."""
        return np.asarray(np.linalg.norm(self.factors, axis=2))


def column_draws(draws: Draws) -> Iterator[ColumnDraws]:
    """For each column, in the scene's order. A prior has none, and neither has a best fit."""
    model = draws.model
    if model.pooling is None or not draws.ready or not (weights := draws.functions.of_subjects).size:
        return
    parts = zip(model.pooling.groupings, model.pooling.split(weights), strict=True)
    for grouping, (hyper, scores) in sorted(parts, key=lambda part: part[0].index):
        named = [each.name for each in grouping.effects if each.parameters or each.feature is not None]
        names = [unused("level", named)] * (len(named) < len(grouping.effects)) + named
        units = np.array([[unit_of(model, each)] for each in grouping.effects])
        yield ColumnDraws(
            grouping.index, names, grouping.effects, units * grouping.factor(np, hyper.astype(float)), scores
        )


def unit_of(model: Model, effect: Effect) -> float:
    """What a shift of 1 is in the user's units. On a log axis those are natural logarithms."""
    if effect.parameters:
        return 1.0
    ranges = model.units.ranges.half_width
    return float(
        model.units.output_range.half_width[0] / (1 if effect.feature is None else ranges[effect.feature])
    )


def subjects_summary(draws: Draws) -> dict[str, Any]:
    """The summary's `subjects`."""
    model = draws.model
    scene = model.scene
    of_output = "log" if scene.models_logarithm else scene.link
    found: dict[str, Any] = {
        each.column: {"count": len(labels), "vary": list(each.vary or ()), "spreads": {}, "correlations": {}}
        for each, labels in zip(scene.subjects or (), model.data.subject_labels, strict=False)
    }
    for column in column_draws(draws):
        own = [*found.values()][column.place]
        for name, effect, spreads in zip(column.names, column.effects, column.spreads.T, strict=True):
            of = "parameter" if effect.parameters else "level" if effect.feature is None else "slope"
            own["spreads"][name] = spread_of(spreads) | {
                "of": of,
                "scale": effect.link if effect.parameters else of_output,
            }
        units = column.factors / column.spreads[..., None]
        for (i, first), (j, second) in combinations(enumerate(column.names), 2):
            if units[:, j, i].any():
                own["correlations"][f"{first}, {second}"] = spread_of(np.vecdot(units[:, i], units[:, j]))
    return found
