"""The places and shares that narrow an answer most: a Bayesian c-optimal design, or else a D-optimal one.

About each of some draws the model is taken as linear, so that a design ξ gives the information M(ξ), and an
answer with the gradient c has the variance cᵀ M⁻¹ c. The mean of its logarithm over the draws is minimised by
the multiplicative algorithm, on ever fewer round places.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError
from ..fitting.draws import Draws
from ..likelihoods.base import Sites
from ..questions.readings import Reading
from ..scene import Scene
from ..scene.places import Slice, features_at, place_in_words, round_place, usual_place
from ..scene.plan import Goal
from ..scene.quantities import AlongAnInput, Question, places_of
from ..wording import rounded
from .free_prior import gaussian_parts
from .studies import as_stated_values, lacks_noise, linear_values, row_weights, variance_of

_DRAWS = 48
_TICKS = 129
_EVEN = 41
_CLOSE_TO_START = np.geomspace(0.002, 0.3, 24)  # shares of the range, as a dose may act far below its top
_COMPARED = 5  # evenly spaced places
_MOST_PLACES = 6
_FIRST_ROUNDS = 120
_ROUNDS = 25
_DROPPED = 0.2  # of the places at a time
_LOSS = 0.01  # in variance, that is worth one place fewer
_VAGUE = 1e-7  # a formula's prior precision, beside what even spacing tells
_NARROW = 0.2  # in scaled units
_STREAM = 105


class Suggestion(NamedTuple):
    places: list[dict[str, Any]]  # each input's value
    shares: list[float]
    narrowing: float  # the share by which the interval is narrower than under even spacing
    sentence: str

    @property
    def table(self) -> pd.DataFrame:
        table = pd.DataFrame(self.places)
        table.insert(len(table.columns), "share", self.shares, allow_duplicates=True)
        table.attrs |= {"sentence": self.sentence, "narrowing": self.narrowing}
        return table


@dataclass(frozen=True)
class _Problem:
    rows: Floats  # (draws, places, weights): the roots of what a whole study at each place would add to M
    prior: Floats  # (draws, weights, weights)
    target: Floats | None  # c, as (draws, weights). None for all of a formula's parameters

    def judged(self, chosen: Floats, shares: Floats) -> tuple[float, Floats]:
        """The mean log variance, and how fast more rows at each of the `chosen` places would lower it."""
        rows = self.rows[:, chosen]
        information = self.prior + (rows.mT * shares) @ rows
        if self.target is None:
            gains = np.vecdot(rows, np.linalg.solve(information, rows.mT).mT)
            return -float(np.linalg.slogdet(information).logabsdet.mean()) / rows.shape[2], gains.mean(axis=0)
        solved = np.linalg.solve(information, self.target[..., None])
        variances = np.vecdot(self.target, solved[..., 0])
        gains = (rows @ solved)[..., 0] ** 2 / variances[:, None]
        return float(np.log(variances).mean()), gains.mean(axis=0)

    def improved(self, chosen: Floats, shares: Floats, rounds: int) -> tuple[float, Floats]:
        """The mean log variance and the shares, after so many rounds."""
        for _ in range(rounds):
            shares = shares * (self.judged(chosen, shares)[1] + 1e-300) ** (1 if self.target is None else 0.5)
            shares /= shares.sum()
        return self.judged(chosen, shares)[0], shares


def suggested(
    draws: Draws, scatter: Draws, question: Question | None, goal: Goal, cut: Slice | None
) -> Suggestion:
    """For a study of the middle one of the goal's sizes.

    Args:
        draws: What is believed.
        scatter: The draws that know most about the noise.
        question: Whose answer is to be narrow. None for all of a formula's parameters.
        goal: It may state the noise.
        cut: Along its first input the places are chosen. None where there are only categories.
    """
    scene = draws.model.scene
    if question is None and not draws.model.family.priors:
        raise InputError("question: say which answer is to be narrow.")
    least = len(draws.model.family.priors)
    features, even = _candidates(scene, question, cut, max(_COMPARED, len(scene.model.declared)))
    problem = _problem(draws, scatter, features, even, question, goal)
    chosen = np.arange(len(features))
    best, shares = problem.improved(chosen, np.full(len(chosen), 1 / len(chosen)), _FIRST_ROUNDS)
    while len(chosen) > 1:
        is_few = len(chosen) <= max(_MOST_PLACES, least)
        designs = [_thinned(chosen, shares), *(_merged(chosen, shares) if is_few else ())]
        tried = [(*problem.improved(kept, start, _ROUNDS), kept) for kept, start in designs]
        value, fewer, kept = min(tried, key=lambda each: each[0])
        if is_few and value > best + _LOSS:
            break
        chosen, shares, best = kept, fewer, min(best, value)
    shares = np.maximum(problem.improved(chosen, shares, _FIRST_ROUNDS)[1].round(2), 0.01)
    evenly = problem.judged(even, np.full(len(even), 1 / len(even)))[0]
    ratio = float(np.exp(min(problem.judged(chosen, shares / shares.sum())[0] - evenly, 0)))
    places = [_place(scene, each) for each in features[chosen]]
    return Suggestion(
        places, shares.tolist(), 1 - ratio**0.5, _in_words(scene, places, shares, ratio, len(even), question)
    )


def _thinned(chosen: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """Without the places of the smallest shares."""
    kept = np.sort(np.argsort(shares)[max(int(_DROPPED * len(chosen)), 1) :])
    return chosen[kept], shares[kept] / shares[kept].sum()


def _merged(chosen: Floats, shares: Floats) -> Iterator[tuple[Floats, Floats]]:
    """With each two neighbours as one place between them, as near neighbours split the share of one."""
    for first in range(len(chosen) - 1):
        pair = slice(first, first + 2)
        places = np.delete(chosen, first)
        places[first] = round(np.average(chosen[pair], weights=shares[pair] + 1e-300))
        joined = np.delete(shares, first)
        joined[first] = shares[pair].sum()
        yield places, joined


def _problem(
    draws: Draws, scatter: Draws, features: Floats, even: Floats, question: Question | None, goal: Goal
) -> _Problem:
    model = draws.model
    scene = model.scene
    rng = np.random.default_rng([scene.seed, _STREAM])
    truths = draws.functions.subset(_DRAWS)
    reading = question and Reading(model, question, _TICKS)
    places = np.concatenate([features, reading.places]) if reading else features
    seen, asked = np.split(linear_values(truths, places), [len(features)], axis=1)
    if model.family.priors:
        roots = truths.weight_slopes(places)[..., : model.family.size]
        # Ranges that all but fix the curve say where to plan, and leave the study nothing to add to them.
        spread = np.sqrt(np.nanmean(np.sum(roots[:, even] ** 2, axis=2))) / model.units.output.half_width[0]
        is_local = spread < _NARROW or lacks_noise(scatter.model, goal)
        if lacks_noise(scatter.model, goal):  # without a prior, a constant noise scales every design alike
            goal = goal.model_copy(update={"noise": 1.0})
    else:
        roots = gaussian_parts(model, places, len(truths), rng)[1]
    sites = Sites(features, np.full(len(features), goal.per_row or 1))
    noisy = np.arange(len(truths)) * len(scatter.functions) // len(truths)
    information = (
        np.median(goal.sizes)
        * row_weights(seen, sites, scatter, noisy, goal, rng)
        * variance_of(scene.link, seen)
    )
    rows = np.nan_to_num(roots[:, : len(features)] * np.sqrt(information)[..., None])
    target = None
    if reading and reading.parameter:
        target = np.tile(np.equal(model.parameter_names, reading.parameter) * 1.0, (len(truths), 1))
    elif reading:
        slopes = reading.slopes(as_stated_values(scene, asked))
        slopes *= variance_of("log" if scene.models_logarithm else scene.link, asked)
        target = np.nan_to_num((slopes[:, None] @ roots[:, len(features) :])[:, 0])
    if target is not None:
        if not (moved := target.any(axis=1)).any():
            raise InputError("question: no draw has an answer to it that rows could move.")
        rows, target = rows[moved], target[moved]
    if model.family.priors and not is_local:
        return _Problem(rows, np.eye(rows.shape[2]), target)
    if model.family.priors:
        scales = np.sqrt(np.mean(rows[:, even] ** 2, axis=1)) + 1e-150
        vague = _VAGUE * np.eye(rows.shape[2])
        return _Problem(rows / scales[:, None], vague, None if target is None else target / scales)
    assert target is not None
    # Only so many directions of the weights are seen or asked about.
    reduced = np.swapaxes(np.linalg.qr(np.concatenate([rows, target[:, None]], axis=1).mT, mode="r"), 1, 2)
    return _Problem(reduced[:, :-1], np.eye(reduced.shape[2]), reduced[:, -1])


def _candidates(
    scene: Scene, question: Question | None, cut: Slice | None, compared: int
) -> tuple[Floats, Floats]:
    """Round places (places, features) on the question's lines, and the evenly spaced ones' indices."""
    named = np.array(places_of(question.about) if question else ()).reshape(-1, len(scene.features))
    if cut is None:
        first = scene.inputs[0]
        labels = [
            features_at(scene.inputs, usual_place(scene) | {first.name: each})
            for each in first.categories or ()
        ]
        found = np.unique(np.vstack([labels, named]), axis=0)
        return found[::-1], np.arange(len(found))
    column = question.about.axis if question and isinstance(question.about, AlongAnInput) else cut.columns[0]
    groups = [group.features(np.zeros((1, len(cut.along))))[0] for group in cut.groups.values()]
    if len(cut.along) > 1:
        groups = [np.array(features_at(scene.inputs, usual_place(scene)))]
    lines = named.copy() if len(named) else np.array(groups)
    lines[:, column] = 0
    axis = scene.input_scaling.axis(column)
    spaced = _round(scene, column, np.linspace(-1, 1, compared))
    close = () if axis.log[0] else _round(scene, column, 2 * _CLOSE_TO_START - 1)
    values = np.unique(
        [*_round(scene, column, np.linspace(-1, 1, _EVEN)), *close, *spaced, *named[:, column]]
    )
    values = values[(values >= scene.ranges[column][0]) & (values <= scene.ranges[column][1])]
    found = np.repeat(np.unique(lines, axis=0)[::-1], len(values), axis=0)
    found[:, column] = np.resize(values, len(found))
    return found, np.flatnonzero(np.isin(found[:, column], spaced))


def _round(scene: Scene, column: int, scaled: Floats) -> list[float]:
    return [round_place(scene, column, each) for each in scaled]


def _place(scene: Scene, features: Floats) -> dict[str, Any]:
    parts = np.split(features, np.cumsum([len(axis.features) for axis in scene.inputs])[:-1])
    return {
        axis.name: axis.categories[part.argmax()] if axis.categories else float(part[0])
        for axis, part in zip(scene.inputs, parts, strict=True)
    }


def split_in_words(scene: Scene, places: list[dict[str, Any]], shares: Floats) -> str:
    """As in "50% at dose 0 mg, 50% at dose 200 mg"."""
    differing = [name for name in scene.names if len({place[name] for place in places}) > 1] or scene.names[
        :1
    ]
    return ", ".join(
        f"{share:.0%} at {place_in_words(scene.inputs, {name: place[name] for name in differing})}"
        for place, share in zip(places, shares / shares.sum(), strict=True)
    )


def _in_words(
    scene: Scene,
    places: list[dict[str, Any]],
    shares: Floats,
    ratio: float,
    even: int,
    question: Question | None,
) -> str:
    where = split_in_words(scene, places, shares)
    what = "the answer's interval" if question else "a typical parameter's interval"
    if ratio > 1 - 2 * _LOSS:
        return f"Measure {where}. Even spacing does as well."
    return (
        f"Measure {where}. That makes {what} {min(1 - ratio**0.5, 0.99):.0%} narrower than {even} evenly "
        f"spaced places do, which is worth {rounded(1 / ratio, 2)} times the rows."
    )
