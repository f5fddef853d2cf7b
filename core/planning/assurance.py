"""Assurance: the chance that a study succeeds, averaged over what is believed (O'Hagan and others 2005).

Each draw of the function is a truth, from which a study of every size is simulated. That study is analysed
by itself, without beliefs. False success is the same with each truth levelled at its baseline.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from cachetools import LRUCache

from .. import limits
from ..arrays import Floats
from ..errors import InputError, at, quote
from ..fitting.draws import Draws
from ..fitting.posteriors import posterior
from ..fitting.workers import free_draws, worker
from ..questions.answers import answer
from ..questions.readings import Reading
from ..scene import Scene
from ..scene.places import planned_places
from ..scene.plan import Goal, Plan
from ..scene.quantities import Question, places_of
from ..scene.questions import read_question
from ..steps import Steps, meanwhile
from ..wording import rounded
from .analysis import succeed
from .free_prior import free_prior
from .places import split_in_words
from .studies import Design, linear_values, row_weights, simulated, with_estimated_noise

Parts = Mapping[str, tuple[float, Draws]]  # by expert, their share and their draws. Without experts, under ""

_TRUTHS = 4_000
_FIRST_TRUTHS = 100
_BATCH = 400
_BLOCKS = 40  # of neighbouring draws, whose means give the standard error
_MOST_REFITTED_ROWS = 2_000
_MOST_WEIGHTS = 4_000_000
_TICKS = 17
_STREAM = 104
_WANTED = 0.8
_FOREGONE = 0.5

_more: WeakKeyDictionary[Draws, Draws] = WeakKeyDictionary()
_known: WeakKeyDictionary[Draws, LRUCache[object, "Assurance"]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Assurance:
    """Its arrays have an entry for each size.

    Attributes:
        experts: For each of a few, by name, their own assurance and its standard error.
        truth: The probability that the claim is true, which the assurance of a large study approaches.
    """

    sizes: Floats
    assurance: Floats
    se: Floats
    false_success: Floats
    experts: dict[str, tuple[Floats, Floats]]
    truth: float
    converged: bool
    done: bool = False

    showable = True

    @property
    def table(self) -> pd.DataFrame:
        columns = {
            "size": self.sizes,
            "assurance": self.assurance,
            "se": self.se,
            "false_success": self.false_success,
        }
        for name, (own, error) in self.experts.items():
            columns |= {f"assurance: {name}": own, f"se: {name}": error}
        table = pd.DataFrame(columns)
        table.attrs["sentence"] = self.sentence
        return table

    @property
    def sentence(self) -> str:
        if (self.assurance >= _WANTED).any():
            index = int(np.argmax(self.assurance >= _WANTED))
            text = f"{self.sizes[index]:,} rows are the fewest of these to reach {_WANTED:.0%}"
        else:
            index = int(self.assurance.argmax())
            text = f"None of these sizes reaches {_WANTED:.0%}. {self.sizes[index]:,} rows come nearest"
        text += f": assurance {self.assurance[index]:.0%}, and false success {self.false_success[index]:.1%}."
        if self.false_success[index] > _FOREGONE:
            text += " A level curve would pass too, so this success shows no effect."
        elif self.truth < _WANTED:
            text += f" The claim itself has a chance of {self.truth:.0%}, and no size does much better."
        return text if self.converged else f"{text} The run has not settled, so do not rely on this."


def plan_in_words(scene: Scene, plan: Plan) -> str:
    places = planned_places(scene, plan)
    shares = np.array(plan.shares or [1] * len(places), dtype=float)
    noise = f", with a noise of {rounded(plan.noise)}" if plan.noise else ""
    return (
        f"The study measures {split_in_words(scene, places, shares)}{noise}. It succeeds if its own rows, "
        f"without beliefs, give “{plan.success}” a probability of {100 * plan.certainty:.4g}% at least."
    )


def claim_of(goal: Goal, scene: Scene) -> Question:
    """What counts as success, which has to be a claim about the typical subject."""
    with at("success"):
        if goal.success is None:
            raise InputError("say what would count as one.")
        question = read_question(goal.success, scene)
        if question.low is None and question.high is None:
            raise InputError(f"{quote(goal.success)} is neither true nor false. Add above, below or between.")
        if question.subjects:
            raise InputError("a new study is about the typical subject.")
    return question


def assurances(
    parts: Parts, scatter: Draws, design: Design, goal: Goal, claim: Question
) -> Iterator[Assurance]:
    """Ever more precise snapshots, in short steps. The last is `done`.

    Args:
        parts: What is believed: finished priors, or posteriors.
        scatter: The draws that know most about the noise.
        design: Where the study measures.
        goal: Its sizes and settings.
        claim: As `claim_of` gives it.
    """
    known = _known.setdefault(scatter, LRUCache(16))
    key = goal, claim, repr([each.tolist() for each in (design.sites.x, design.sites.size, design.shares)])
    if key not in known:

        def tallies(total: int) -> Iterator[Assurance]:
            best = {name: (share, _more.get(draws, draws)) for name, (share, draws) in parts.items()}
            return _tallies(best, scatter, design, goal, claim, total)

        yield (found := next(tallies(_FIRST_TRUTHS)))
        if wanting := [
            draws for _, draws in parts.values() if len(parts) <= limits.FEW_EXPERTS and _wants_more(draws)
        ]:
            yield (found := next(tallies(_BATCH)))  # to be looked at meanwhile
        for draws in wanting:
            _more[draws] = yield from meanwhile(_with_more(draws), found)
        for found in tallies(_TRUTHS * min(len(parts), 2)):
            yield found
        known[key] = replace(found, done=True)
    yield known[key]


def _wants_more(draws: Draws) -> bool:
    """The usual 800 would leave an error of 0.02 by themselves. A costly or a failed fit is not repeated."""
    is_cheap = draws.method in ("exact", "hmc") and len(draws.model.data) <= _MOST_REFITTED_ROWS
    is_small = _TRUTHS * draws.functions.weights.shape[1] <= _MOST_WEIGHTS
    return draws not in _more and is_cheap and is_small and draws.converged and draws.count < _TRUTHS


def _with_more(draws: Draws) -> Steps[Draws]:
    inference = draws.model.scene.inference.model_copy(update={"draws": _TRUTHS, "max_iterations": None})
    model = draws.model.varied(inference=inference)
    if not (draws.has_data or model.has_beliefs):
        return free_draws(model)
    started = (
        posterior(model, "hmc", draws.tilts) if draws.has_data else worker(model, "prior", "hmc", draws.tilts)
    )
    return (yield from started.steps())


def _tallies(
    parts: Parts, scatter: Draws, design: Design, goal: Goal, claim: Question, total: int
) -> Iterator[Assurance]:
    """After each batch of truths. A batch is spread over the chains, and each expert has some in it."""
    sizes = np.unique(goal.sizes)
    rng = np.random.default_rng([scatter.model.scene.seed, _STREAM])
    shares = np.array([share for share, _ in parts.values()])
    count = -(-total // len(parts) // 2) * 2
    batches = min(-(-total // _BATCH), count // 2)
    # By expert, by whether the truth is levelled, by size and by truth. Every other truth is levelled too.
    outcomes = np.full((len(parts), 2, len(sizes), count), np.nan)
    truth = answer(list(parts.values()), claim)["probability"]
    converged = all(draws.converged for _, draws in parts.values())
    for batch in range(batches):
        places = np.arange(batch, count, batches)
        for own, (_, draws) in zip(outcomes, parts.values(), strict=True):
            chosen = places * len(draws.functions) // count
            found = _outcomes(draws, chosen, scatter, design, goal, claim, rng)
            own[0][:, places], own[1][:, places[::2]] = np.split(found, [len(places)], axis=1)
        means, false = np.nanmean(outcomes, axis=3).swapaxes(0, 1)
        errors = _standard_errors(outcomes[:, 0])
        is_few = 1 < len(parts) <= limits.FEW_EXPERTS
        experts = {name: (means[index], errors[index]) for index, name in enumerate(parts) if is_few}
        yield Assurance(
            sizes, shares @ means, np.sqrt(shares**2 @ errors**2), shares @ false, experts, truth, converged
        )


def _standard_errors(outcomes: Floats) -> Floats:
    """Of the means along the last axis, by batch means, as neighbouring draws of a chain are alike."""
    known = outcomes[..., np.isfinite(outcomes[0, 0])]
    blocks = np.array(
        [each.mean(axis=-1) for each in np.array_split(known, min(_BLOCKS, known.shape[-1]), axis=-1)]
    )
    return np.asarray(blocks.std(axis=0, ddof=1) / np.sqrt(len(blocks)))


def _outcomes(
    draws: Draws,
    chosen: Floats,
    scatter: Draws,
    design: Design,
    goal: Goal,
    claim: Question,
    rng: np.random.Generator,
) -> Any:
    """Successes as (sizes, truths): of the `chosen` draws, and then of every other one levelled."""
    model = draws.model
    scene = model.scene
    sizes = np.unique(goal.sizes)
    places = design.sites.x
    reading = Reading(model, claim, _TICKS)
    prior = free_prior(model, places, reading, rng)
    levelled = linear_values(draws.functions.chosen(chosen[::2]), np.array([_baseline(claim, places)]))
    linear = np.vstack(
        [linear_values(draws.functions.chosen(chosen), places), levelled.repeat(len(places), axis=1)]
    )
    chosen = np.append(chosen, chosen[::2])
    # A posterior's own noise goes with its curve.
    source = draws if draws.has_data or not scatter.has_data else scatter
    each = row_weights(linear, design.sites, source, chosen % len(source.functions), goal, rng)
    studies = simulated(scene.link, linear, design.counts(sizes)[:, None] * each, rng)
    if scene.link == "identity" and not (goal.noise or scene.output.noise):
        fitted = min(len(places), len(model.family.priors) or len(places))
        studies = with_estimated_noise(studies, sizes - fitted, goal.certainty, rng)
    starts = np.tile(prior.starts(draws.functions.chosen(chosen)), (len(sizes), 1, 1))
    return succeed(prior, studies, starts, goal.certainty, rng).reshape(len(sizes), -1)


def _baseline(claim: Question, places: Floats) -> Any:
    """Where a levelled curve has its height: what the claim compares with, or else the lowest place."""
    compared = [*places_of(claim.about)[1:], *(each for each in claim[1:3] if isinstance(each, tuple))]
    # A category's first label has its 1 first, and so would sort last.
    is_label = np.isin(places, (0, 1)).all(axis=0) & (places.shape[1] > 1)
    lowest = places[np.lexsort(np.where(is_label, -places, places).T[::-1])[0]]
    return compared[0] if compared else lowest
