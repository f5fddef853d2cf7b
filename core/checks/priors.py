"""Whether the prior is what its author stated, and whether its declared parameters have room."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import scipy
from scipy.special import ndtr

from .. import thresholds
from ..arrays import Floats, Mask
from ..beliefs.words import describe
from ..errors import listed
from ..findings import Code, Finding, Remedy, switch_off
from ..fitting.calibration import MOST_TILT
from ..fitting.draws import Draws, once_for_each
from ..fitting.functions import Functions
from ..fitting.model import Model
from ..fitting.terms import Clause
from ..scene import Scene
from ..wording import number, plural, rounded

_RECOUNTED = 4_000
_WITNESSES = 512
_SEARCHERS = 128
_GENERATIONS = 60
_FARTHEST_SCORE = 5.0
_UNDEFINED = 1e9


@once_for_each
def of_the_prior(prior: Draws) -> list[Finding]:
    """The findings about a finished prior. An unfinished one has none."""
    return [*_out_of_reach(prior), *_unmet_odds(prior), *_gone_flat(prior)] if prior.done else []


def _unmet_odds(prior: Draws) -> Iterator[Finding]:
    """Where calibration has given up, or the fresh draws do not bear it out."""
    model = prior.model
    tilts = prior.tilts or {}
    size = min(len(prior.functions), prior.diagnostics.ess if prior.diagnostics else np.inf) if tilts else 0
    for index in tilts:
        stated = model.scene.beliefs[index].probability or 0.0
        achieved = prior.holding[index]
        error = np.sqrt(stated * (1 - stated) / max(size, 1))
        tolerance = max(thresholds.ODDS_MISS, thresholds.ODDS_ERRORS * error)
        if abs(achieved - stated) > tolerance and prior.iterations:
            # The chains keep up to twice the draws that are shown, and those count more finely.
            kept = model.functions(np.concatenate(prior.iterations)).subset(_RECOUNTED)
            achieved = float(model.gauges[index].holds(kept).mean())
        if abs(achieved - stated) <= tolerance:
            continue
        points = model.fields[index].area.spread(32, most_rows=32)[0]
        rivals = [
            str(other + 1)
            for other, field in enumerate(model.fields)
            if other != index
            and field.belief.imposed
            and (field.area.contains(points).any() or abs(tilts.get(other, 0)) > MOST_TILT / 2)
        ]
        cause = f"{model.kind.noun.capitalize()} cannot reach it"
        if rivals:
            cause = f"It conflicts with {plural('belief', len(rivals))} {', '.join(rivals)}"
        odds = round(achieved, 2)
        restated = Remedy(f"State {odds:.0%}", {f"beliefs.{index}.probability": odds})
        yield Finding(
            Code.ODDS_NOT_MET,
            "invalid",
            f"Belief {index + 1} holds in {achieved:.0%} of the prior's draws, not the stated {stated:.0%}. "
            f"{cause}. Change the statements, {model.kind.prior_settings}.",
            {"belief": index + 1, "stated": stated, "achieved": achieved},
            restated if 0 < odds < 1 else switch_off(index),
        )


def _gone_flat(prior: Draws) -> Iterator[Finding]:
    """A direction on several inputs that the model cannot follow is met by having no gradient at all."""
    model = prior.model
    if model.architecture.inputs == 1 or prior.method not in ("hmc", "exact") or not model.has_beliefs:
        return
    # A prior that was tailored to rows is mostly lines, and any curved guide takes those away.
    if model.family.approximation is not None:
        return
    free = model.functions(model.free_positions(np.random.default_rng(0), 64))
    for index, field in enumerate(model.fields):
        if not (field.belief.strength and field.belief.enabled and field.belief.guided):
            continue
        scaled = field.demand(64).points
        points = model.space.scaling.to_user(scaled)
        rates = model.space.scaling.half_width / model.units.warp.slope(scaled)
        imposed, unimposed = (
            np.median(np.mean((each.gradient(points) * rates) ** 2, axis=(1, 2)))
            for each in (prior.functions.subset(64), free)
        )
        if imposed < thresholds.FLAT * unimposed:
            gentler = {f"beliefs.{index}.strength": field.belief.strength / 10}
            yield Finding(
                Code.PRIOR_GONE_FLAT,
                "caution",
                f"Belief {index + 1} makes the draws go flat, as {model.kind.noun} cannot follow its guide. "
                "Try a gentler strength, or a region that leaves out where the guide turns sharply.",
                {"belief": index + 1, "steepness": float(imposed / unimposed)},
                Remedy(f"Soften belief {index + 1}", gentler),
            )


def _out_of_reach(prior: Draws) -> Iterator[Finding]:
    """Beliefs that no values of the declared parameters meet. One draw usually shows that some do."""
    model = prior.model
    if not model.family.priors or not model.clauses:
        return
    known = prior.functions.subset(_WITNESSES)
    met = {clause: _meets(model, clause, known) for clause in model.clauses}

    def can_meet(group: Sequence[Clause]) -> bool:
        return bool(np.all([met[clause] for clause in group], axis=0).any()) or _found(model, group, known)

    def finding(group: Sequence[Clause], what: str) -> Finding:
        noun = model.kind.noun
        text = f"{noun.capitalize()} cannot meet {what}. Widen their ranges, or change {noun} or a belief."
        evidence = {"beliefs": sorted(clause.index + 1 for clause in group)}
        return Finding(Code.BELIEF_OUT_OF_REACH, "invalid", text, evidence, switch_off(group[0].index))

    alone = [clause for clause in model.clauses if not can_meet([clause])]
    for clause in alone:
        words = describe(model.scene.beliefs[clause.index], model.scene)
        yield finding([clause], f"belief {clause.index + 1} with any values of its parameters: {words}")
    group = sorted((c for c in model.clauses if c not in alone), key=lambda clause: clause.odds or 1)
    if len(group) < 2 or can_meet(group):
        return
    for clause in list(group):
        if len(group) > 2 and not can_meet([other for other in group if other is not clause]):
            group.remove(clause)
    # Statements with odds may exclude each other, as long as their doubts add up to one.
    if sum(1 - (clause.odds or 1) for clause in group) < 1 - 1e-9:
        numbers = listed(sorted(clause.index + 1 for clause in group), 16)
        yield finding(group, f"beliefs {numbers} together with any values of its parameters")


def _meets(model: Model, clause: Clause, functions: Functions) -> Mask:
    holds = model.gauges[clause.index].holds(functions)
    demand = model.fields[clause.index].demand(64, most_rows=64)
    rising = demand.directions.any(axis=1) & ~demand.level
    if not rising.any():
        return holds
    gradients = functions.bare_gradient(model.units.from_scaled(demand.points[rising]))
    slopes = np.sum(gradients * demand.directions[rising], axis=2)
    return np.asarray(holds & (slopes.max(axis=1) > thresholds.RISING_SLOPE))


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
    scattered = 2 * rng.standard_normal((3 * _SEARCHERS // 4, size))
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
        init=np.concatenate([known.subset(_SEARCHERS // 4).weights[:, :size], scattered]),
        updating="deferred",
        vectorized=True,
    )
    return bool(best.fun == 0)


def parameters_at_limit(distributions: Mapping[str, Draws]) -> list[Finding]:
    """A finding for each parameter that piles up at an end of its range, or far in its prior's tail.

    Args:
        distributions: By name, the prior first. What the beliefs do there is not blamed on the data too.
    """
    found: dict[str, Finding] = {}
    for name, draws in distributions.items():
        if draws.model.family.priors and draws.done and draws.method != "exact":
            found = dict(_at_limit(name, draws)) | found
    return list(found.values())


def _at_limit(name: str, draws: Draws) -> Iterator[tuple[str, Finding]]:
    scene = draws.model.scene
    for prior, scores in zip(
        draws.model.family.priors, draws.functions.weights.T.astype(float), strict=False
    ):
        if prior.range is not None:
            if (side := _touched_end(scores)) is None:
                continue
            ends = list(prior.range)
            where = (
                f"against the {('lower', 'upper')[side]} end of its range, {number(ends[side])}, so that end "
                f"shapes the {name}. Widen the range, unless the end is a fact."
            )
            moved = 2 * ends[side] - ends[1 - side]
            # It keeps its sign, so an end at 0 stays.
            ends[side] = moved if moved * ends[side] > 0 else ends[side] / 10
            remedy = _widened(scene, prior.name, "range", ends) if ends[side] else None
        elif abs(np.median(scores)) > thresholds.TAIL_SCORE:
            value = rounded(draws.parameters[prior.name].median())
            where = f"to {value}, far into the tail of its prior, which holds it back. Widen that prior."
            wider = prior.normal and [prior.normal[0], prior.normal[1] * float(np.abs(scores).max())]
            remedy = _widened(scene, prior.name, "normal", wider) if wider else None
        else:
            continue
        text = f"The {'beliefs' if name == 'prior' else 'data'} press {prior.name} {where}"
        evidence = {"parameter": prior.name, "distribution": name}
        yield prior.name, Finding(Code.PARAMETER_AT_LIMIT, "caution", text, evidence, remedy)


def _touched_end(scores: Floats) -> int | None:
    """0 for the lower and 1 for the upper. A peak that is merely near an end does not count."""
    for side, distances in enumerate([ndtr(scores), ndtr(-scores)]):
        nearest, median = np.quantile(distances, [0.05, 0.5])
        touching = (
            nearest <= thresholds.TOUCHING * median if len(scores) > 1 else median < thresholds.MODE_AT_AN_END
        )
        if median < thresholds.NEAR_AN_END and touching:
            return side
    return None


def _widened(scene: Scene, name: str, key: str, values: list[float]) -> Remedy:
    declared = [each.name for each in scene.model.declared]
    index = declared.index(name if name in declared else name.partition("[")[0])
    return Remedy(f"Widen {declared[index]}", {f"{scene.model.key}.parameters.{index}.{key}": values})
