"""Beliefs that no values of a model's declared parameters can meet, alone or together."""

from collections.abc import Sequence

import numpy as np
import scipy

from ...arrays import Floats, Mask
from ...beliefs.words import describe
from ...errors import listed
from ..draws import Draws, once_for_each
from ..functions import Functions
from ..model import Model
from ..terms import Clause

_FARTHEST_SCORE = 5.0
_SEARCHERS = 128
_GENERATIONS = 60
_WITNESSES = 512
# A flat curve goes against no direction, but it does not rise either. In scaled units.
_LEAST_SLOPE = 0.01
_UNDEFINED = 1e9


@once_for_each
def out_of_reach(prior: Draws) -> list[str]:
    """A sentence for each. `prior` is finished, and one of its draws usually shows that there is none."""
    model = prior.model
    if not model.family.priors or model.conflicts or not model.clauses:
        return []
    known = prior.functions.subset(_WITNESSES)
    met = {clause: _meets(model, clause, known) for clause in model.clauses}

    def can_meet(group: Sequence[Clause]) -> bool:
        return bool(np.all([met[clause] for clause in group], axis=0).any()) or _found(model, group, known)

    noun = model.kind.noun
    remedy = f"Widen the parameters' ranges, or change {noun} or the"
    alone = [clause for clause in model.clauses if not can_meet([clause])]
    sentences = [
        f"{noun.capitalize()} cannot meet belief {clause.index + 1} with any values of its parameters: "
        f"{describe(model.scene.beliefs[clause.index], model.scene)}. {remedy} belief."
        for clause in alone
    ]
    group = sorted((c for c in model.clauses if c not in alone), key=lambda clause: clause.odds or 1)
    if len(group) < 2 or can_meet(group):
        return sentences
    for clause in list(group):
        if len(group) > 2 and not can_meet([other for other in group if other is not clause]):
            group.remove(clause)
    # Statements with odds may exclude each other, as long as their doubts add up to one.
    if sum(1 - (clause.odds or 1) for clause in group) < 1 - 1e-9:
        numbers = listed(sorted(clause.index + 1 for clause in group), 16)
        sentences.append(f"{noun.capitalize()} cannot meet beliefs {numbers} together. {remedy} beliefs.")
    return sentences


def _meets(model: Model, clause: Clause, functions: Functions) -> Mask:
    holds = model.gauges[clause.index].holds(functions)
    demand = model.fields[clause.index].demand(64, most_rows=64)
    rising = demand.directions.any(axis=1) & ~demand.level
    if not rising.any():
        return holds
    gradients = functions.bare_gradient(model.units.from_scaled(demand.points[rising]))
    slopes = np.sum(gradients * demand.directions[rising], axis=2)
    return np.asarray(holds & (slopes.max(axis=1) > _LEAST_SLOPE))


def _found(model: Model, group: Sequence[Clause], known: Functions) -> bool:
    """By differential evolution, from draws of the prior and from all over the ranges."""
    size = model.family.size

    def shortfall(scores: Floats) -> Floats:
        functions = model.functions(np.pad(scores.T, ((0, 0), (0, model.architecture.size - size))))
        with np.errstate(all="ignore"):
            total = sum(
                ~_meets(model, clause, functions) * (1 + clause.tilted_part(functions, model.scene.smoothing))
                for clause in group
            )
        return np.where(functions.defined() & np.isfinite(total), total, _UNDEFINED)

    rng = np.random.default_rng(0)
    starts = np.concatenate(
        [
            known.subset(_SEARCHERS // 4).weights[:, :size],
            2 * rng.standard_normal((3 * _SEARCHERS // 4, size)),
        ]
    )
    best = scipy.optimize.differential_evolution(
        shortfall,  # type: ignore[arg-type]
        scipy.optimize.Bounds(np.full(size, -_FARTHEST_SCORE), np.full(size, _FARTHEST_SCORE)),
        strategy="randtobest1bin",
        maxiter=_GENERATIONS,
        tol=0,
        recombination=0.9,
        rng=rng,
        callback=lambda intermediate_result: intermediate_result.fun == 0,
        polish=False,
        init=starts,
        updating="deferred",
        vectorized=True,
    )
    return bool(best.fun == 0)
