"""What differs by subject, and the prior of those random effects u:

    u = diag(τ) · L · v,     v ~ N(0, I),     log τ = log median + deviation · θ,     θ ~ N(0, I)

L is a root of the effects' correlations. Its row i is  (sinh 0.9 ηᵢ₁, …, sinh 0.9 ηᵢ,ᵢ₋₁, 1)  at unit length,
with η ~ N(0, I), which leaves a correlation about uniform. The *inner* column is the one with most subjects.
The effects of an *outer* one are uncorrelated.

Their weights are: the outer θ; the inner θ and η; the outer v; the inner v. Each v runs effect by effect.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from types import ModuleType
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from ..arrays import Floats
from ..scene import Scene
from ..scene.subjects import NEW, TYPICAL

# The scale on which a parameter is normal among subjects.
ParameterLink: TypeAlias = Literal["identity", "log", "logit"]

LEAN = 0.9
_MEDIAN = 0.15  # in scaled units
_DEVIATION = 1.5
_NEW_STREAM = 103


class Effect(NamedTuple):
    """One way in which subjects differ. With neither a feature nor parameters it is their level."""

    name: str
    median: float = _MEDIAN
    deviation: float = _DEVIATION
    feature: int | None = None  # that it is a slope along
    parameters: tuple[int, ...] = ()  # the indices of the family's weights that it moves
    link: ParameterLink = "identity"


LEVEL = Effect("level")


@dataclass(frozen=True)
class Grouping:
    """The subjects of one column."""

    index: int  # among the scene's `subjects`
    effects: tuple[Effect, ...]
    correlated: bool
    count: int = field(compare=False)

    @property
    def hyper_count(self) -> int:
        size = len(self.effects)
        return size + self.correlated * size * (size - 1) // 2

    @property
    def score_count(self) -> int:
        return len(self.effects) * self.count

    def factor(self, xp: ModuleType, hyper: Any) -> Any:
        """diag(τ) · L as (..., effects, effects), from θ and η as (..., hyper_count)."""
        size = len(self.effects)
        medians, deviations = np.array([each[1:3] for each in self.effects], dtype=hyper.dtype).T
        spreads = medians * xp.exp(deviations * hyper[..., :size])
        below = np.eye(size**2, dtype=hyper.dtype)[np.tri(size, k=-1, dtype=bool).ravel() & self.correlated]
        leans = (xp.sinh(LEAN * hyper[..., size:]) @ below).reshape(*hyper.shape[:-1], size, size)
        rows = leans + np.eye(size, dtype=hyper.dtype)
        return rows * (spreads / xp.sqrt((rows**2).sum(axis=-1)))[..., None]


@dataclass(frozen=True)
class Pooling:
    groupings: tuple[Grouping, ...]  # the inner one last

    @classmethod
    def of(cls, scene: Scene, counts: Sequence[int], parameters: Mapping[str, Effect]) -> "Pooling":
        """For a scene with `subjects`.

        Args:
            scene: Resolved.
            counts: The number of subjects in each column.
            parameters: By name, the effects on those of the model. Without any, inputs vary beside a level.
        """
        slopes = {
            axis.name: Effect(axis.name, feature=scene.features.index([*axis.features][-1]))
            for axis in scene.inputs
        }

        def effects(vary: Sequence[str]) -> tuple[Effect, ...]:
            if parameters:
                return tuple(parameters[name] for name in vary) or (LEVEL,)
            return LEVEL, *(slopes[name] for name in vary)

        order = np.argsort(counts, kind="stable").tolist()
        stated = scene.subjects or ()
        return cls(
            tuple(Grouping(i, effects(stated[i].vary or ()), i == order[-1], counts[i]) for i in order)
        )

    @property
    def inner(self) -> Grouping:
        return self.groupings[-1]

    @property
    def outer(self) -> tuple[Grouping, ...]:
        return self.groupings[:-1]

    @cached_property
    def effects(self) -> tuple[Effect, ...]:
        """Those of all columns, each once. A row's *shift* of one is the sum of its subjects' u."""
        return tuple(dict.fromkeys(effect for each in self.groupings for effect in each.effects))

    @property
    def moves_parameters(self) -> bool:
        return any(effect.parameters for effect in self.effects)

    @property
    def hyper_count(self) -> int:
        return sum(each.hyper_count for each in self.groupings)

    @property
    def size(self) -> int:
        """The number of its weights."""
        return self.hyper_count + sum(each.score_count for each in self.groupings)

    def places(self, grouping: Grouping) -> list[int]:
        """Those of its effects among `effects`."""
        return [self.effects.index(effect) for effect in grouping.effects]

    def covariates(self, scaled: Floats) -> Floats:
        """What each shift adds to f at scaled points (points, features), as (effects, points)."""
        return np.array(
            [
                np.full(len(scaled), not each.parameters) if each.feature is None else scaled[:, each.feature]
                for each in self.effects
            ],
            dtype=float,
        )

    def parameters(self, xp: ModuleType, typical: Any, shifts: Any) -> Any:
        """Each point's (..., parameters, points), from (..., parameters) and (..., effects, points)."""
        own = [
            typical[..., index, None] + xp.zeros_like(shifts[..., 0, :]) for index in range(typical.shape[-1])
        ]
        for place, effect in enumerate(self.effects):
            for index in effect.parameters:
                own[index] = moved(xp, effect.link, typical[..., index, None], shifts[..., place, :])
        return xp.stack(own, axis=-2)

    def split(self, weights: Floats) -> list[tuple[Floats, Floats]]:
        """For each grouping, from weights (draws, size): its θ and η, and v as (draws, effects, subjects)."""
        sizes = [each.hyper_count for each in self.groupings] + [each.score_count for each in self.groupings]
        parts = np.split(weights, [*accumulate(sizes)][:-1], axis=1)
        return [
            (hyper, scores.reshape(len(weights), len(each.effects), each.count))
            for each, hyper, scores in zip(self.groupings, parts, parts[len(self.groupings) :], strict=False)
        ]

    def shifts(self, weights: Floats, subjects: Floats) -> Floats:
        """Each draw's shifts at some points.

        Args:
            weights: Shape (draws, size). A prior's draws have none, and get theirs here.
            subjects: Whose each point is, (points, columns). A new subject is the same at each call.

        Returns:
            Shape (draws, effects, points).
        """
        draws = len(weights)
        if not weights.shape[1]:
            weights = np.random.default_rng(_NEW_STREAM).standard_normal((draws, self.size))
        found = np.zeros((draws, len(self.effects), len(subjects)))
        for grouping, (hyper, scores) in zip(self.groupings, self.split(weights), strict=True):
            codes, where = np.unique(subjects[:, grouping.index], return_inverse=True)
            chosen = np.zeros((draws, len(grouping.effects), len(codes)))
            chosen[..., codes > TYPICAL] = scores[..., codes[codes > TYPICAL]]
            for place in np.flatnonzero(codes <= NEW):
                rng = np.random.default_rng([_NEW_STREAM, grouping.index, NEW - codes[place]])
                chosen[..., place] = rng.standard_normal(chosen.shape[:2])
            found[:, self.places(grouping)] += (grouping.factor(np, hyper.astype(float)) @ chosen)[..., where]
        return found


def moved(xp: ModuleType, link: ParameterLink, parameter: Any, shift: Any) -> Any:
    """A subject's own parameter, from the typical one."""
    if link == "identity":
        return parameter + shift
    grown = parameter * xp.exp(xp.minimum(shift, 30))
    return grown if link == "log" else grown / (1 - parameter + grown)


def linked(xp: ModuleType, link: ParameterLink, parameter: Any) -> Any:
    """A parameter on the scale that shifts add to."""
    if link == "identity":
        return parameter
    return xp.log(xp.abs(parameter)) - (xp.log1p(-parameter) if link == "logit" else 0)
