"""The place at which an expert's interval would tell most about the whole function.

Take the draws as Gaussian, and the places already asked about as known: asking there again would only repeat
the expert's own doubt. With C the covariance that is left, knowing f(x) takes  Σ C(x, x′)² / C(x, x)  off the
variance summed over all x′.
"""

from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..beliefs.bounds import unit_in_words
from ..fitting.draws import Draws, once_for_each
from ..scene import Scene
from ..wording import number, rounded
from .answers import as_stated

_TICKS = (41, 11)  # on each axis, for one input and for two
_DRAWS = 2_000
_FARTHEST = 3.0  # in scaled units. A few wild draws must not decide.
# Of a place's variance. An answer is rounded, and leaves the expert's own doubt.
_NUGGET = 0.02


class NextQuestion(NamedTuple):
    at: dict[str, float]
    low: float  # the prior's middle 90% there, as beliefs state values
    high: float
    asking: str
    ends: str  # `low` and `high` in words

    @property
    def text(self) -> str:
        return self.worded("the")

    def worded(self, whose: str) -> str:
        return f"{self.asking} So far {whose} prior says {self.ends}."

    @property
    def summary(self) -> dict[str, Any]:
        return {"at": self.at, "question": self.text, "interval_90": [self.low, self.high]}


@once_for_each
def next_question(prior: Draws) -> NextQuestion:
    """The most informative place to ask about, for a finished prior on one or two numeric inputs."""
    scene = prior.model.scene
    asked = [[b.at[name] for name in scene.names] for b in scene.beliefs if b.at and b.imposed]
    candidates = _round_places(scene)
    places = np.concatenate([candidates, np.reshape(asked, (-1, len(scene.names)))])
    stated = as_stated(prior, places, _DRAWS)
    as_drawn = 2 * stated if scene.predicts_chance else scene.output_scaling.to_scaled(stated)
    values = np.clip(np.nan_to_num(as_drawn), -_FARTHEST, _FARTHEST)
    covariance = np.cov(values.T, bias=True)
    nuggets = _NUGGET * np.diag(covariance) + 1e-12
    for known in range(len(candidates), len(places)):
        column = covariance[known]
        covariance = covariance - np.outer(column, column) / (column[known] + nuggets[known])
    gains = np.sum(covariance[:, : len(candidates)] ** 2, axis=1) / (np.diag(covariance) + nuggets)
    repeats = (candidates[:, None] == places[len(candidates) :]).all(axis=2).any(axis=1)
    best = int(np.where(repeats, -1, gains[: len(candidates)]).argmax())
    low, high = np.quantile(np.nan_to_num(stated[:, best]), [0.05, 0.95]).tolist()
    at = dict(zip(scene.names, candidates[best].tolist(), strict=True))
    return NextQuestion(at, low, high, *_in_words(scene, at, low, high))


def _round_places(scene: Scene) -> Floats:
    """An even grid, moved to numbers that one would say aloud."""
    count = _TICKS[len(scene.inputs) - 1]
    ticks = np.linspace(-1, 1, count)
    columns = []
    for index, span in enumerate(scene.ranges):
        axis = scene.input_scaling.axis(index)
        decimals = np.ceil(-np.log10(axis.rate(ticks) * 2.02 / (count - 1))).astype(int).tolist()
        said = [
            round(value, each) for value, each in zip(axis.to_user(ticks).tolist(), decimals, strict=True)
        ]
        columns.append(np.unique(np.clip(said, *span)))
    return np.array(list(product(*columns)))


def _in_words(scene: Scene, at: dict[str, float], low: float, high: float) -> tuple[str, str]:
    places = [" ".join(filter(None, [axis.name, number(at[axis.name]), axis.unit])) for axis in scene.inputs]
    ends = " to ".join(rounded(end, 2, spread=high - low) for end in (low, high))
    return (
        f"At {' and '.join(places)}, between which two values does {scene.subject} lie, nine times in ten?",
        ends + unit_in_words(scene),
    )
