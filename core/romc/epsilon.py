"""The choice of ε, from the distances that the pilot's last seeds reached and the calls that are left."""

from dataclasses import replace

import numpy as np

from .. import thresholds
from ..findings import Code, Finding
from ..scene.simulator import Quantile
from ..wording import rounded
from .checks import AUTOMATIC_EPSILON
from .pilot import Pilot, keeping
from .result import SimulatorResult

# The share of the seeds that an automatic ε keeps: at most, and at least where it is corrected for or not.
_AMPLE_SHARE = 0.3
_CORRECTED_SHARE = 0.25
_UNCORRECTED_SHARE = 0.02
_OF_EXACT_MATCHES = 0.05


def with_epsilon(run: SimulatorResult, pilot: Pilot, *, is_strict: bool = False) -> SimulatorResult:
    """A stated ε that is wide is corrected for: first by sampling within less, and then by regression.

    Args:
        is_strict: Whether it is to be as small as if there were no regression.
    """
    inference = run.scene.inference
    simulations = pilot.solver.simulations
    seeds_left = max(simulations.left / pilot.calls_a_seed, 1)
    share = _CORRECTED_SHARE if run.can_regress and not is_strict else _UNCORRECTED_SHARE
    if inference.max_calls and not inference.seeds:
        share = min(share, max(_UNCORRECTED_SHARE, 3 * thresholds.USUAL_ESS / seeds_left))
    share = max(share, min(2 * thresholds.SIMULATOR_ESS / seeds_left, _CORRECTED_SHARE))
    automatic = _automatic(pilot, share)
    stated = _stated(pilot)
    if stated is None or (inference.adjust and inference.is_sound and 0 < run.distance.noticeable <= stated):
        sampled = min(automatic, stated or automatic)
        narrowed = sampled if stated and sampled < stated else None
        regresses = run.can_regress and sampled > run.distance.negligible
        return replace(run, epsilon=stated or automatic, narrowed=narrowed, regresses=regresses)
    reached = _automatic(pilot, _UNCORRECTED_SHARE)
    is_in_reach = stated >= reached or pilot.share_within(stated) * seeds_left > thresholds.SIMULATOR_ESS
    if run.solved or inference.seeds or is_in_reach:
        return replace(run, epsilon=stated)
    text = (
        f"ε = {rounded(stated)} is out of reach of {simulations.budget:,} simulator calls, "
        f"and this is the posterior at ε = {rounded(reached)}. Raise ε, or leave it out."
    )
    evidence = {"stated": stated, "reached": reached}
    finding = Finding(Code.EPSILON_OUT_OF_REACH, "invalid", text, evidence, AUTOMATIC_EPSILON)
    return replace(run.with_findings(finding), epsilon=reached)


def _automatic(pilot: Pilot, least_share: float) -> float:
    """One that leaves no mark, or else the least that keeps `least_share` of the seeds."""
    distance = pilot.solver.distance
    if distance.values <= len(pilot.solver.solved):  # then a seed that does not match exactly is spent
        least_share = min(least_share, _OF_EXACT_MATCHES)
    low, high = (
        keeping(pilot.batch.seeds.distance, share, distance) for share in (least_share, _AMPLE_SHARE)
    )
    if low < 1.5 * distance.floor and high > distance.negligible:
        return low
    return max(low, min(distance.negligible, high))


def _stated(pilot: Pilot) -> float | None:
    """The scene's. A quantile that is only rounding error counts as none, as does one of no optima."""
    distance = pilot.solver.distance
    asked = distance.problem.scene.inference.epsilon
    if not isinstance(asked, Quantile):
        return asked
    reached = pilot.batch.seeds.distance
    finite = reached[np.isfinite(reached)]
    found = float(np.quantile(finite, asked.quantile)) if len(finite) and len(pilot.solver.solved) else 0.0
    return found if found > 0.01 * distance.floor else None
