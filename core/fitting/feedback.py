"""Reading draws back in the expert's units, and what a belief does to the posterior."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats
from ..scene.questions import Crossing, Difference, Place, Question
from .checks.patterns import missed_patterns
from .crossings import first_crossings
from .draws import Draws
from .pooled_draws import dealt
from .workers import free_draws

QUANTILES = (5, 25, 50, 75, 95)
_JUDGED_ROWS = 2_000
_JUDGED_DRAWS = 256
_SURPRISE = 0.05
_LEAST_SHARE = 0.01  # of the draws, as fewer cannot be counted


class Influence(NamedTuple):
    """Over the probes, in the output's units or as a chance."""

    shift: float  # the root mean square move of the posterior's median
    largest_shift: float
    width_ratio: float | None  # of the 90% band with the belief to that without; None for MAP
    contradicted: bool


def as_stated(draws: Draws, x: Any, most: int = 100_000) -> Floats:
    """The function in the terms that beliefs use: for classes and proportions, a chance."""
    values = draws.functions.subset(most).values(np.asarray(x, dtype=float))
    return draws.model.likelihood.expected(values)


def answer(parts: Sequence[tuple[float, Draws]], question: Question) -> dict[str, Any]:
    """The quantiles of what it is about or, where it has bounds, the share of draws within them.

    `parts` are the draws of a mixture, with their shares. A crossing also has `never`. Its quantiles are of
    the draws that cross, and None if none does.
    """
    each = [_values(draws, question) for _, draws in parts]
    count = min(own.shape[1] for own in each)
    owners = dealt([share for share, _ in parts], count)
    values, within = np.stack([own[:, :count] for own in each])[owners, :, np.arange(count)].T
    crosses = isinstance(question.about, Crossing)
    missing = float(np.mean(~np.isfinite(values)))
    more = {"never": missing} if crosses else {"undefined": missing} if missing else {}
    if question.low is None and question.high is None:
        finite = values[np.isfinite(values)]
        levels = {f"{each}%": float(np.percentile(finite, each)) for each in QUANTILES if len(finite)}
        return {"quantiles": levels or None} | more
    return {"probability": float(np.mean(within))} | more


def _values(draws: Draws, question: Question) -> Floats:
    """For each draw what the question is about, and whether that is within its bounds: (2, draws)."""

    def at(bound: float | Place) -> Floats | float:
        return as_stated(draws, [bound])[:, 0] if isinstance(bound, tuple) else bound

    about = question.about
    if isinstance(about, Crossing):
        values = first_crossings(draws, about)
    else:
        values = np.asarray(
            at(about.first) - at(about.second) if isinstance(about, Difference) else at(about)
        )
    above = True if question.low is None else values > at(question.low)
    below = True if question.high is None else values < at(question.high)
    return np.array([values, np.broadcast_to(above & below, values.shape)], dtype=float)


def influence(posterior: Draws, without: Draws, index: int) -> Influence:
    """What belief `index` does to the posterior, by comparison with the fit `without` it."""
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
        overruled or (misses_more(posterior, without) and speaks_against(without, index)),
    )


def rules_out(given_rows: float, by_chance: float) -> bool:
    """From the shares of draws that obey a belief that is not imposed: with the rows, and in the free prior.

    Their ratio is the Bayes factor for the belief.
    """
    return given_rows < max(_LEAST_SHARE, _SURPRISE * by_chance)


def speaks_against(without: Draws, index: int) -> bool:
    """A belief also worsens a fit by making it smoother, so a worse fit alone is no evidence against it."""
    by_chance = free_draws(without.model).holding[index]
    return rules_out(without.holding[index], by_chance) and not missed_patterns(without)


def misses_more(one: Draws, other: Draws) -> bool:
    """Whether one fit is visibly further from the data than another."""
    rows = one.model.data.sample(_JUDGED_ROWS)
    first, second = (as_stated(draws, rows.x, _JUDGED_DRAWS) for draws in (one, other))
    return one.model.likelihood.clearly_worse(first, second, rows, one.model.scene)


def root_mean_square_miss(draws: Draws) -> float:
    """Of the draws' mean from the data, along the output's axis."""
    rows = draws.model.data.sample(_JUDGED_ROWS)
    return draws.model.likelihood.typical_miss(
        as_stated(draws, rows.x, _JUDGED_DRAWS), rows, draws.model.scene
    )
