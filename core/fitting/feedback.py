"""Reading draws back in the expert's units, and what a belief does to the posterior."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from ..arrays import Floats
from ..scene.questions import Place, Question
from .draws import Draws

QUANTILES = (5, 25, 50, 75, 95)
_WORSE_FIT = 1.3
_MORE_ERRORS = 0.02
_SURPRISE = 0.05


class Influence(NamedTuple):
    """Over the probes, in the output's units or as a chance."""

    shift: float  # the root mean square move of the posterior's median
    largest_shift: float
    width_ratio: float | None  # of the 90% band with the belief to that without; None for MAP
    contradicted: bool


def as_stated(draws: Draws, x: Any, most: int = 100_000) -> Floats:
    """The function in the terms that beliefs use: for classification, a chance."""
    values = draws.functions.subset(most).values(np.asarray(x, dtype=float))
    return np.asarray(expit(values)) if draws.model.scene.classifies else values


def answer(draws: Draws, question: Question) -> dict[str, Any]:
    def at(bound: float | Place) -> Floats | float:
        return as_stated(draws, [bound])[:, 0] if isinstance(bound, tuple) else bound

    values = at(question.place)
    if question.low is None and question.high is None:
        levels = np.percentile(values, QUANTILES).tolist()
        return {"quantiles": {f"{percent}%": level for percent, level in zip(QUANTILES, levels, strict=True)}}
    above = True if question.low is None else values > at(question.low)
    below = True if question.high is None else values < at(question.high)
    return {"probability": float(np.mean(above & below))}


def influence(posterior: Draws, without: Draws, index: int) -> Influence:
    (low, median, high), (free_low, free_median, free_high) = (
        np.percentile(as_stated(draws, posterior.model.probes, 1_000), [5, 50, 95], axis=0)
        for draws in (posterior, without)
    )
    moves = np.abs(median - free_median)
    free_width = float(np.mean(free_high - free_low))
    belief = posterior.model.scene.beliefs[index]
    # A belief with odds gives way to the data, and then it is the belief that ends up improbable.
    overruled = belief.probability is not None and posterior.holding[index] < _SURPRISE * belief.probability
    return Influence(
        float(np.sqrt(np.mean(moves**2))),
        float(moves.max()),
        float(np.mean(high - low)) / free_width if free_width else None,
        overruled or misses_more(posterior, without),
    )


def misses_more(one: Draws, other: Draws) -> bool:
    scene = one.model.scene
    visible = 0.05 if scene.classifies else 0.02 * scene.output_scaling.half_width[0]
    # A miss within the stated noise is no conflict, however closely the other fit follows that noise.
    least = max(_WORSE_FIT * typical_miss(other), typical_miss(other) + visible, scene.output.noise or 0)
    # A classifier that is only less sure of the right classes has not been contradicted.
    wronger = not scene.classifies or _wrongly_classed(one) > _wrongly_classed(other) + _MORE_ERRORS
    return bool(typical_miss(one) >= least and wronger)


def _wrongly_classed(draws: Draws) -> float:
    data = draws.model.data.sample(2_000)
    return float(np.mean((as_stated(draws, data.x, 256).mean(axis=0) > 0.5) != data.y))


def typical_miss(draws: Draws) -> float:
    data = draws.model.data.sample(2_000)
    unbent = draws.model.scene.output_scaling.unbent
    return float(np.sqrt(np.mean((unbent(as_stated(draws, data.x, 256)).mean(axis=0) - unbent(data.y)) ** 2)))
