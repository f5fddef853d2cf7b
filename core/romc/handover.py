"""When ROMC cannot serve a simulator, so that sequential Monte Carlo goes on in its place."""

from collections.abc import Iterator
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from .. import thresholds
from ..arrays import Floats, Mask
from ..errors import listed, quote
from ..findings import Code
from ..inference.pareto import pareto_smoothed
from .outputs import differ
from .problem import Problem
from .state import State

# With more, a population finds the posterior too slowly to be the better way.
MOST_PARAMETERS = 10
_NUDGE = 1e-5  # of the prior's interquartile range, as in the optimiser's finite differences
_PROBES = 48  # for all parameters together


class Fault(NamedTuple):
    """A reason to hand over. Where ROMC has to go on all the same, it becomes a finding of this kind."""

    kind: Code
    cause: str  # a sentence without its full stop
    evidence: dict[str, Any]


def may_hand_over(problem: Problem) -> bool:
    """Not where the scene asks for ROMC's own parts, or its number of seeds."""
    inference = problem.scene.inference
    own_parts = inference.seeds or inference.optimiser or inference.region or inference.surrogate
    return inference.method == "romc" and not own_parts and problem.prior.size <= MOST_PARAMETERS


def nothing_to_optimise(problem: Problem) -> Fault | None:
    """If the outputs follow some parameter in steps alone. It runs the simulator."""
    if problem.prior.scaling.discrete is not None:
        stepwise = problem.prior.scaling.discrete
        cause = "{} takes whole numbers only"
    elif may_hand_over(problem) and (stepwise := stepwise_parameters(problem)).any():
        cause = "The outputs have no slope in {}, as with whole-number draws"
    else:
        return None
    names = list(compress(problem.scene.parameter_names, stepwise))
    said = cause.format(listed(map(quote, names)))
    return Fault(Code.NO_SLOPE, f"{said}, so there is nothing to optimise", {"parameters": names})


def weight_faults(run: State, most_outside: float = thresholds.WEIGHT_OUTSIDE) -> Iterator[Fault]:
    """Why the ESS of a run's importance weights is not to be believed.

    Args:
        most_outside: The share of the weight that may lie outside the seeds' own regions.
    """
    if not run.total_weight > 0:
        return
    outside = sum(group.weight_outside for group in run.groups) / run.total_weight
    if run.accepted >= thresholds.JUDGED_SEEDS and outside > most_outside:
        cause = f"The seeds' regions bend away from their {'boxes' if run.shape == 'box' else 'ellipsoids'}"
        yield Fault(Code.CURVED_REGIONS, cause, {"weight_outside": outside})
    if (k := pareto_k(run.posterior.weights)) > thresholds.PARETO_K:
        cause = f"A few samples have most of the weight (Pareto k = {k:.2f})"
        yield Fault(Code.HEAVY_TAILED_WEIGHTS, cause, {"pareto_k": k})


def early_weight_faults(run: State) -> Iterator[Fault]:
    """Where calls are dear: a first sign of `weight_faults`, or weights too uneven for more seeds to help."""
    most_outside = thresholds.WEIGHT_OUTSIDE_BOXES if run.shape == "box" else thresholds.WEIGHT_OUTSIDE
    yield from weight_faults(run, most_outside)
    if run.accepted >= thresholds.JUDGED_SEEDS and 0 < run.ess < thresholds.ESS_PER_SEED * run.accepted:
        evidence = {"ess": run.ess, "accepted_seeds": run.accepted}
        yield Fault(Code.LOW_ESS, "The seeds' regions differ too much in weight", evidence)


def pareto_k(weights: Floats) -> float:
    """The shape of a generalised Pareto tail, fitted to normalised weights as in PSIS.

    It is 0 where no one weight counts. The fit ignores scale, and would find a tail in their rounding.
    """
    if len(weights) < thresholds.PARETO_SAMPLES:
        return 0.0
    if weights.max() < max(thresholds.TELLING_WEIGHT, thresholds.TELLING_OVER_MEAN / len(weights)):
        return 0.0
    return float(np.nan_to_num(pareto_smoothed(np.log(weights)[None])[1][0], posinf=9.99))


def stepwise_parameters(problem: Problem) -> Mask:
    """For each parameter: of the pairs of its values that give different outputs, most have no slope."""
    prior = problem.prior
    size = prior.size
    pairs = max(8, _PROBES // size) * size
    rng = problem.rng("pilot", 8)
    varied = np.resize(np.eye(size, dtype=bool), (pairs, size))
    here = prior.draw(rng, pairs)
    ends = np.stack([here, np.where(varied, prior.draw(rng, pairs), here)])
    points = np.concatenate([*ends, *(ends - _NUDGE * prior.scaled_iqr * np.sign(ends) * varied)])
    noise = np.tile(problem.simulator.draw_noise(rng, (pairs, len(problem.observed))), (4, 1, 1))
    at_ends, nudged = problem.outputs(noise, points).reshape(2, 2, pairs, -1)
    moves = differ(*at_ends).any(axis=-1) & np.isfinite(at_ends).all(axis=(0, 2))
    slopes = differ(at_ends, nudged).any(axis=(0, 2))
    return np.asarray((moves & ~slopes) @ varied.astype(int) > moves @ varied.astype(int) / 2)
