"""How well a guess at the function foresaw the rows, by the continuous ranked probability score.

    CRPS = E |X − y| − ½ E |X − X′|

X and X′ are new observations at a row's input, and y is what was observed. The score is proper: nobody gains
by seeming more or less sure than they are. It is in the output's units, on a log axis in their logarithms,
and for classes it is the Brier score.

A guess is about the function alone, so each is given the same scatter: that which the rows show.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..fitting.draws import Draws
from ..fitting.pooled_draws import assign_components
from ..fitting.residuals import fit_of
from ..likelihoods.base import Sites
from ..scene import Scene
from ..scene.subjects import NEW
from ..wording import rounded

_DRAWS = 800
_ROWS = 500
_STREAM = 103
_LEAST_SCORE = 1e-3  # of the median, so that no weight is infinite


class Scores(NamedTuple):
    """Each is a mean over the rows, and lower is better."""

    guesses: dict[str, float]  # by name, the best first
    pool: float
    blank: float  # of the prior with no statement
    posterior: float  # which has seen the rows

    def rank(self, name: str) -> int:
        return 1 + sum(score < self.guesses[name] for score in self.guesses.values())

    @property
    def weights(self) -> dict[str, float]:
        """Inverse squared scores, as forecasts are combined by their squared errors. Their mean is 1."""
        scores = np.array(list(self.guesses.values()))
        inverse = np.maximum(scores / (np.median(scores) or 1), _LEAST_SCORE) ** -2
        return dict(zip(self.guesses, (inverse / inverse.mean()).tolist(), strict=True))


class Scorer:
    """Scores draws of any model on the same axes, all with the same random numbers."""

    def __init__(self, posterior: Draws) -> None:
        """`posterior` gives the rows and their scatter."""
        model = posterior.model
        self._model = model
        self._rows = rows = model.data.sample(_ROWS)
        functions = posterior.functions.chosen(np.arange(_DRAWS) % len(posterior.functions))
        self._fit = fit_of(model, functions)
        straight = model.scene.output_scaling.log_transformed
        # How a new subject differs from the typical one is a part of the scatter.
        self._shifts = straight(functions.values(rows.x, NEW)) - straight(functions.values(rows.x))
        # A censored row counts with a value from its side of the limit.
        first = functions.chosen([0])
        self._observed = self._measured(
            model.likelihood.imputed(first.at_rows(rows)[0], rows, fit_of(model, first))
        )

    def predicted(self, guess: Draws) -> Floats:
        """New observations at the rows, as (draws, rows), on the scale of the score."""
        scene = self._model.scene
        values = guess.functions.subset(_DRAWS).values(self._rows.x)
        values = values[np.arange(_DRAWS) % len(values)]
        values = values * np.exp(self._shifts) if scene.models_logarithm else values + self._shifts
        rng = np.random.default_rng([scene.seed, _STREAM])
        return self._measured(self._model.likelihood.simulate(values, Sites.of(self._rows), self._fit, rng))

    def score(self, guess: Draws) -> float:
        return crps(self.predicted(guess), self._observed)

    def score_of_pool(self, parts: Sequence[tuple[float, Draws]]) -> float:
        """Of the mixture of some guesses, with their shares."""
        owners = assign_components([share for share, _ in parts], _DRAWS)
        pooled = np.empty((_DRAWS, len(self._rows)))
        for owner in np.unique(owners):
            pooled[owners == owner] = self.predicted(parts[owner][1])[owners == owner]
        return crps(pooled, self._observed)

    def _measured(self, outputs: Floats) -> Floats:
        if _is_by_factors(self._model.scene):
            return np.log(np.maximum(outputs, np.finfo(float).tiny))
        return np.asarray(outputs / self._rows.size)


def crps(predicted: Floats, observed: Floats) -> float:
    """The mean of its unbiased estimates, from draws (draws, rows) and what was observed (rows,)."""
    count = len(predicted)
    half_spread = (2 * np.arange(count) - count + 1) @ np.sort(predicted, axis=0) / (count * (count - 1))
    return float(np.mean(np.abs(predicted - observed).mean(axis=0) - half_spread))


def scores_of(guesses: Mapping[str, tuple[float, Draws]], blank: Draws, posterior: Draws) -> Scores:
    """Of some guesses by name, each with its weight in the pool."""
    scorer = Scorer(posterior)
    own = {name: scorer.score(draws) for name, (_, draws) in guesses.items()}
    ranked = dict(sorted(own.items(), key=lambda pair: pair[1]))
    return Scores(
        ranked, scorer.score_of_pool(list(guesses.values())), scorer.score(blank), scorer.score(posterior)
    )


def _is_by_factors(scene: Scene) -> bool:
    return scene.output.scale == "log" and scene.link == "identity"


def score_text(score: float, scene: Scene) -> str:
    """As in "12.3 ft", or on a log axis "a factor of 1.4"."""
    if _is_by_factors(scene):
        return f"a factor of {rounded(float(np.exp(min(score, 700))))}"
    if scene.predicts_chance:
        return f"{rounded(100 * score)} points in 100"
    return f"{rounded(score)} {scene.output.unit or ''}".strip()


def own_score_text(score: float, blank: float, scene: Scene) -> str:
    """For whoever made the guess."""
    verdict = "better" if score < blank else "no better"
    return (
        f"Your guess misses a typical row by {score_text(score, scene)}. That is {verdict} than a blank pad, "
        f"which misses by {score_text(blank, scene)}."
    )


MEANING = (
    "A miss is the distance from a row, less a credit for the doubt that you owned up to (CRPS). "
    "It is least if you draw just what you believe."
)
