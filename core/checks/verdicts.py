"""What the rows say to each belief. One rule serves every kind of belief, model, method and size.

The data contradict a belief if both of these are so:

1. It fails without being imposed: nearly all draws of the fit to the rows alone break it, in the same way.
2. It has lost: a fit that obeys it predicts the rows clearly worse or, if it has odds and so may give way,
   little is left of those.

Neither is enough alone. Draws of a flexible model wobble, and so break a true belief, and a true belief costs
score where the model cannot both obey it and follow the rows. That is told as a stiff model.
"""

from collections.abc import Generator
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..beliefs.field import Field
from ..beliefs.kinds import firm_strength
from ..beliefs.words import describe
from ..findings import Code, Finding, switch_off
from ..fitting.draws import Draws
from ..fitting.linear.of_a_model import is_linear
from ..fitting.model import Model
from ..fitting.posteriors import with_uncertainty
from ..fitting.workers import firm_posterior
from ..linear import standard_scaling
from ..scene import Belief
from ..scene.schema import Inference
from .comparison import Comparison, compare_fits
from .patterns import Pattern, fitted_means, missed_patterns, more_flexible

VerdictName: TypeAlias = Literal["agrees", "adds", "contradicted", "not imposed", "unknown"]
SENTENCES: dict[VerdictName, str] = {
    "agrees": "the data already agree",
    "adds": "the belief adds something",
    "contradicted": "the data contradict it",
    "not imposed": "the data alone do not show it, and it is not imposed",
    "unknown": "the data cannot say",
}
_DRAWS = 256
_ROWS = 2_000
# A refit is only scored on the rows, and need not settle.
_BEST_FIT = Inference(method="map", max_iterations=6_000)
_SHORT_CHAINS = Inference(method="hmc", draws=400, max_iterations=50)


class Verdict(NamedTuple):
    name: VerdictName
    no_evidence: str | None = None  # why the fit without beliefs says nothing about it

    @property
    def text(self) -> str:
        if self.no_evidence is None:
            return SENTENCES[self.name]
        link = ", but the data cannot check it" if self.name == "adds" else ""
        return f"{SENTENCES[self.name]}{link}: {self.no_evidence}"


def judge(
    posterior: Draws, alone: Draws, free: Draws, expert: str | None = None
) -> Generator[None, None, tuple[tuple[Verdict, ...], list[Finding]]]:
    """A verdict for each belief, and the findings among them. It yields between steps.

    Args:
        posterior: Finished, with the beliefs.
        alone: Finished, without them. It is `posterior` itself if none is imposed.
        free: The prior without them.
        expert: Whose they are. The others' beliefs are judged in their own runs.
    """
    model = posterior.model
    missed = missed_patterns(alone)
    yield
    # Chains that have not mixed only agree less. An optimiser that stopped short may be anywhere.
    judgeable = alone is not posterior and (alone.method == "hmc" or alone.converged)
    cost = (yield from compare_fits(alone, posterior)) if judgeable else None
    lost = (yield from _lost(posterior, alone, cost)) if cost else {}
    excused = _within_the_misfit(posterior, alone, missed) if lost else []
    verdicts = []
    findings = []
    for index, field in enumerate(model.fields):
        if field.belief.expert not in (None, expert):
            verdicts.append(Verdict("unknown", "it is another expert's"))
            continue
        yield
        if index in lost and not _concerns(excused, model, field):
            verdicts.append(Verdict("contradicted"))
            findings.append(_contradicted(posterior, alone, index, lost[index]))
            continue
        cause = _no_evidence(alone, field, missed)
        # Half of all straight lines rise, so the rows have to take it well past what the prior gives.
        shown = alone.holding[index] >= (1 + free.holding[index]) / 2
        if field.belief.imposed and not shown and index not in lost:
            verdicts.append(Verdict("adds", cause))
        else:
            verdicts.append(Verdict("unknown" if cause else "agrees" if shown else "not imposed", cause))
    if cost and cost.favours_first:
        findings.append(_too_stiff(model, cost))
    return tuple(verdicts), findings


def _fails(alone: Draws, index: int) -> bool:
    if alone.holding[index] > 1 - thresholds.NEARLY_ALL:
        return False
    return alone.model.gauges[index].shared_breach(alone.functions.subset(_DRAWS)) >= thresholds.NEARLY_ALL


def _lost(
    posterior: Draws, alone: Draws, cost: Comparison
) -> Generator[None, None, dict[int, Comparison | None]]:
    """The beliefs that meet both conditions, by index, each with its cost unless it has odds."""
    model = posterior.model
    beliefs = model.scene.beliefs
    suspects = [index for index, belief in enumerate(beliefs) if belief.imposed and _fails(alone, index)]
    lost: dict[int, Comparison | None] = {}
    inference = _SHORT_CHAINS if (is_linear(model) or model.pooling) and alone.method == "hmc" else _BEST_FIT
    baseline = alone if alone.method == inference.method else None
    for index in suspects:
        if odds := beliefs[index].probability:
            # One best fit cannot count odds, so there the first condition is tested on draws.
            if posterior.holding[index] < thresholds.ODDS_LEFT * odds and (
                alone.method != "map" or _fails((yield from with_uncertainty(alone)), index)
            ):
                lost[index] = None
            continue
        own = cost
        # The posterior does not show what this belief costs if it disobeys it, or has other suspects.
        if _disobeys(posterior, alone, index) or (cost.favours_first and len(suspects) > 1):
            baseline = baseline or (yield from _refit(model, inference))
            own = yield from compare_fits(baseline, (yield from _refit(model, inference, beliefs[index])))
        if own.favours_first:
            lost[index] = own
    return lost


def _disobeys(posterior: Draws, alone: Draws, index: int) -> bool:
    # Chains that were given up show nothing, and their user should not wait for further fits.
    if posterior.holding[index] >= thresholds.OBEYING or (
        posterior.diagnostics and posterior.diagnostics.stopped
    ):
        return False
    gauge = posterior.model.gauges[index]
    left, before = (gauge.breach(draws.functions.subset(_DRAWS // 4)) for draws in (posterior, alone))
    return left > thresholds.BREACH_LEFT * before


def _refit(model: Model, inference: Inference, *beliefs: Belief) -> Generator[None, None, Draws]:
    """With only these beliefs, made firm."""
    features = len(model.scene.features)
    firm = [b.model_copy(update={"firm": True, "strength": firm_strength(b, features)}) for b in beliefs]
    varied = model.varied(beliefs=tuple(firm), inference=inference)
    return (yield from firm_posterior(varied, varied.method).steps())


def _within_the_misfit(posterior: Draws, alone: Draws, missed: list[Pattern]) -> list[Pattern]:
    """The missed patterns that are as large as what the beliefs change, and so may be what breaks them."""
    rows = posterior.model.data.sample(_ROWS)
    change = np.sqrt(np.mean((fitted_means(posterior, rows) - fitted_means(alone, rows)) ** 2))
    return [pattern for pattern in missed if change < thresholds.CHANGE_OVER_MISFIT * pattern.size]


def _contradicted(posterior: Draws, alone: Draws, index: int, cost: Comparison | None) -> Finding:
    scene = posterior.model.scene
    why = (
        f"A fit that obeys it predicts them worse, by {cost.text}."
        if cost
        else f"Given them it holds in {posterior.holding[index]:.0%} of the draws."
    )
    return Finding(
        Code.BELIEF_CONTRADICTED,
        "caution",
        f"The data contradict belief {index + 1}: {describe(scene.beliefs[index], scene)}. {why}",
        {"belief": index + 1, "holds_without_beliefs": alone.holding[index]}
        | (cost.evidence if cost else {}),
        switch_off(index),
    )


def _too_stiff(model: Model, cost: Comparison) -> Finding:
    advice, remedy = more_flexible(model)
    text = (
        f"The beliefs hold the curve away from the rows, by {cost.text}. They may be right, and "
        f"{model.kind.noun} too stiff to obey them. Try {advice}."
    )
    return Finding(Code.MODEL_TOO_STIFF, "caution", text, cost.evidence, remedy)


def _no_evidence(alone: Draws, field: Field, missed: list[Pattern]) -> str | None:
    if cause := why_silent(alone.model, field):
        return cause
    if _concerns(missed, alone.model, field):
        return "the fit misses a pattern along its guide"
    return None if alone.converged else "the fit without beliefs has not converged"


def why_silent(model: Model, field: Field) -> str | None:
    """Why the fitted rows cannot speak about a belief, if they cannot."""
    rows = model.space.data
    demand = field.demand(256, most_rows=256)
    margin = thresholds.BEYOND_THE_ROWS * np.ptp(rows, axis=0) + 1e-9
    reached = _between(demand.points, rows.min(axis=0) - margin, rows.max(axis=0) + margin)
    if demand.weights @ reached < thresholds.REGION_AMONG_ROWS:
        return "too few rows lie in its region"
    if not field.belief.guided:
        return None
    own = field.area.rows
    inside = field.area.contains(rows) if own is None else _between(rows, own.min(axis=0), own.max(axis=0))
    if inside.sum() < thresholds.ROWS_IN_A_REGION:
        return "too few rows lie in its region"
    stretch = model.space.scaling.half_width / standard_scaling(model.data, model.space.scaling).half_width
    spread = rows.std(axis=0)  # a log axis is standardised in its logarithms
    stretch = np.where(model.space.scaling.log, 1 / np.where(spread > 1e-9, spread, 1), stretch)
    directions = field.rescaled(demand.directions, stretch)
    for axis, block in zip(model.scene.inputs, model.data.encoding.blocks, strict=True):
        if axis.categories is not None:  # all of a column's labels cannot grow at once
            directions[:, block] -= directions[:, block].mean(axis=1, keepdims=True)
    covariance = np.atleast_2d(np.cov(rows[inside] * stretch, rowvar=False)) + 1e-6 * np.eye(len(stretch))
    # The variance inflation factor of a regression's slope along each direction.
    inflation = np.sum(directions * np.linalg.solve(covariance, directions.T).T, axis=1)
    if np.median(inflation) > thresholds.VARIANCE_INFLATION or not inflation.any():
        return "the rows do not vary along its guide, except together with other inputs"
    return None


def _concerns(patterns: list[Pattern], model: Model, field: Field) -> bool:
    """Whether any lies along an input that the belief's guide moves."""
    if not patterns:
        return False
    moved = np.asarray(field.demand(64, most_rows=64).directions.any(axis=0)) | (not field.belief.guided)
    return any(moved[model.data.encoding.blocks[index]].any() for each in patterns for index in each.inputs)


def _between(points: Floats, low: Floats, high: Floats) -> Mask:
    return np.asarray(np.all((points >= low) & (points <= high), axis=1))
