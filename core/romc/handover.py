"""When solving seeds cannot serve a simulator, so that another method goes on in its place."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .. import limits, thresholds
from ..arrays import Floats
from ..findings import Code
from ..inference.pareto import pareto_smoothed
from .problem import Problem
from .state import State

# With more, neither a population nor a learned likelihood finds the posterior soon enough.
MOST_PARAMETERS = 16


class Fault(NamedTuple):
    """A reason to hand over. Where ROMC has to go on all the same, it becomes a finding of this kind."""

    kind: Code
    cause: str  # a sentence without its full stop
    evidence: dict[str, Any]


class Unsuited(Exception):
    """It leaves the loop over seeds, with a `Fault`."""

    def __init__(self, fault: Fault) -> None:
        super().__init__(fault.cause)
        self.fault = fault


TOO_FEW_CALLS = Fault(Code.LOW_ESS, "The budget buys too few solved seeds", {})


def may_hand_over(problem: Problem) -> bool:
    """Not where the scene asks for ROMC's own parts, or its number of seeds."""
    inference = problem.scene.inference
    own_parts = inference.seeds or inference.optimiser or inference.region or inference.surrogate
    return inference.method == "romc" and not own_parts and problem.prior.size <= MOST_PARAMETERS


def least_useful_ess(problem: Problem) -> int:
    """Of few parameters, a few exact samples beat many blurred ones. Of many, they cannot show the shape."""
    size = problem.prior.size
    return thresholds.SIMULATOR_ESS * size if size > limits.FEW_PARAMETERS else thresholds.SIMULATOR_ESS // 4


def cost_fault(run: State, wanted: float, calls_spent: float, calls_left: float) -> Fault | None:
    """If at this price the budget buys too few samples, or the `wanted` ESS takes far more than learning.

    Args:
        calls_spent: On the samples so far.
    """
    if run.accepted < thresholds.JUDGED_SEEDS or not run.ess:
        return None
    price = calls_spent / run.ess
    if run.ess + calls_left / price < min(wanted, least_useful_ess(run.problem)):
        return TOO_FEW_CALLS
    if run.scene.inference.epsilon is None and price > thresholds.CALLS_A_SAMPLE:
        cause = f"An effective sample takes about {round(price, -2):,.0f} calls by solved seeds"
        return Fault(Code.LOW_ESS, cause, {"calls_a_sample": price})
    return None


def weight_faults(run: State, *, outside_only: bool = False) -> Iterator[Fault]:
    """Why the ESS of a run's importance weights is not to be believed."""
    if not run.total_weight > 0:
        return
    if run.accepted >= thresholds.JUDGED_SEEDS and run.weight_outside > thresholds.WEIGHT_OUTSIDE:
        cause = f"The seeds' regions bend away from their {'boxes' if run.shape == 'box' else 'ellipsoids'}"
        yield Fault(Code.CURVED_REGIONS, cause, {"weight_outside": run.weight_outside})
    if not outside_only and (k := pareto_k(run.posterior.weights)) > thresholds.PARETO_K:
        cause = f"A few samples have most of the weight (Pareto k = {k:.2f})"
        yield Fault(Code.HEAVY_TAILED_WEIGHTS, cause, {"pareto_k": k})


def pareto_k(weights: Floats) -> float:
    """The shape of a generalised Pareto tail, fitted to normalised weights as in PSIS.

    It is 0 where no one weight counts. The fit ignores scale, and would find a tail in their rounding.
    """
    if len(weights) < thresholds.PARETO_SAMPLES:
        return 0.0
    if weights.max() < max(thresholds.TELLING_WEIGHT, thresholds.TELLING_OVER_MEAN / len(weights)):
        return 0.0
    return float(np.nan_to_num(pareto_smoothed(np.log(weights + 1e-300)[None])[1][0], posinf=9.99))
