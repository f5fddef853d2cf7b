"""Simulation-based calibration (Talts and others 2018): is the posterior as wide as it should be?

Parameters are drawn from the prior, an observation is simulated from them, and the scene is fitted to it. If
the fits are right, the true value's rank in its own posterior is uniform.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from .. import thresholds
from ..arrays import Floats
from ..errors import InputError, listed, quote
from ..findings import Code, Finding, WithFindings
from ..loading.resolve_simulator import observed_table
from ..notebook_display import NotebookDisplay
from ..scene import SimulatorScene
from .importance import Weighted
from .problem import Problem
from .state import State

USUAL_RUNS = 100
_FEWEST_RUNS = 10
_MOST_RUNS = 10_000
_ENOUGH_ESS = 100  # to tell one rank
_CANDIDATES = 4_096


@dataclass(frozen=True)
class CalibrationPlan:
    problem: Problem
    runs: int = USUAL_RUNS

    def __post_init__(self) -> None:
        if self.runs not in range(_FEWEST_RUNS, _MOST_RUNS + 1):
            raise InputError(f"runs: {quote(self.runs)} is not between {_FEWEST_RUNS} and {_MOST_RUNS:,}.")


@dataclass(frozen=True, eq=False, repr=False)
class RankCalibration(WithFindings, NotebookDisplay):
    """The ranks so far, and whether they are uniform.

    Attributes:
        ranks: (runs, parameters): the share of each fit's posterior that lies below the true value.
        skipped: How many simulated observations were not finite, or gave no posterior.
    """

    plan: CalibrationPlan
    ranks: Floats
    skipped: int = 0
    done: bool = False

    @property
    def problem(self) -> Problem:
        return self.plan.problem

    @property
    def scene(self) -> SimulatorScene:
        return self.problem.scene

    @property
    def showable(self) -> bool:
        """As for a run. It never needs the precedence of a first picture."""
        return True

    @property
    def passed(self) -> bool:
        """A right sampler fails once in a hundred times."""
        return self.done and len(self.ranks) == self.plan.runs and not self.faults

    @cached_property
    def faults(self) -> dict[str, str]:
        """By parameter, how its posterior is wrong. Folding the ranks about ½ shows a wrong width."""
        if len(self.ranks) < _FEWEST_RUNS:
            return {}
        level = thresholds.CALIBRATION_LEVEL / (2 * self.ranks.shape[1])
        found = {}
        for name, ranks in zip(self.scene.parameter_names, self.ranks.T, strict=True):
            folded = np.abs(2 * ranks - 1)
            p_location, p_scale = (scipy.stats.kstest(each, "uniform").pvalue for each in (ranks, folded))
            if p_scale < min(level, p_location):
                found[name] = "too narrow" if folded.mean() > 0.5 else "too wide"
            elif p_location < level:
                found[name] = "too low" if ranks.mean() > 0.5 else "too high"
        return found

    @property
    def verdict(self) -> str:
        runs = len(self.ranks)
        skipped = f" {self.skipped} more gave no posterior." if self.skipped else ""
        if not self.done:
            return f"Calibrating: {runs} of {self.plan.runs} simulated observations are fitted."
        if self.passed:
            return f"Calibration passed: over {runs} simulated observations, the ranks are even.{skipped}"
        if not self.faults:
            return f"Calibration FAILED: only {runs} simulated observations could be fitted.{skipped}"
        faults = listed(f"{fault} for {quote(name)}" for name, fault in self.faults.items())
        return f"Calibration FAILED: over {runs} simulated observations, the posterior is {faults}.{skipped}"

    @property
    def findings(self) -> list[Finding]:
        """The verdict, once it has failed."""
        if self.passed or not self.done:
            return []
        evidence = {"faults": self.faults, "runs": len(self.ranks), "skipped": self.skipped}
        return [Finding(Code.MISCALIBRATED, "invalid", self.verdict, evidence)]

    @property
    def summary(self) -> dict[str, Any]:
        """Plain JSON values."""
        return {
            "passed": self.passed,
            "verdict": self.verdict,
            "findings": [finding.to_dict() for finding in self.findings],
            "faults": self.faults,
            "skipped": self.skipped,
            "parameters": list(self.scene.parameter_names),
            "ranks": self.ranks.tolist(),
        }

    def figure(self, **style: Any) -> Any:
        """The ranks' histograms, as `priorpad.figure` gives them."""
        return NotebookDisplay.lookup("figure")(self, **style)


def calibrations(
    plan: CalibrationPlan, fit: Callable[[Problem], Iterator[State]]
) -> Iterator[RankCalibration]:
    """Fit one simulated observation after another.

    Args:
        fit: Gives the snapshots of a problem's posterior.

    Yields:
        The ranks so far, for each snapshot of every fit. The last is the result.
    """
    problem = plan.problem
    found = RankCalibration(plan, np.zeros((0, problem.prior.size)))
    # Leaving out some observations biases no rank, as the ranks are uniform for each one.
    while len(found.ranks) < plan.runs and found.skipped <= plan.runs:
        rng = problem.rng("calibration", len(found.ranks) + found.skipped)
        truth = from_prior(problem, rng, 1)
        observed = problem.replicates(truth, rng)
        run = None
        for run in fit(_observing(problem, observed, rng)) if np.isfinite(observed).all() else ():  # noqa: B007
            yield found
        if run is None or not len(run.posterior):
            found = replace(found, skipped=found.skipped + 1)
        else:
            found = replace(found, ranks=np.vstack([found.ranks, _ranks(run.posterior, truth, rng)]))
    yield replace(found, done=True)


def from_prior(problem: Problem, rng: np.random.Generator, count: int) -> Floats:
    """Draws from the prior with its region and beliefs, as (count, parameters) in the user's units."""
    prior = problem.prior
    is_plain = not (prior.areas or problem.beliefs.imposed)
    points = prior.draw(rng, count if is_plain else max(_CANDIDATES, 16 * count))
    points = points[prior.allows(points)]
    allowed = Weighted.of(points, problem.beliefs.factor(points))
    if not len(allowed):
        raise InputError("the prior's region and the beliefs leave too little of the prior to draw from.")
    return prior.scaling.to_user(points if is_plain else rng.permutation(allowed.resample(count, rng)))


def _observing(problem: Problem, observed: Floats, rng: np.random.Generator) -> Problem:
    inputs, outputs = observed_table(problem.scene)
    rows = tuple(map(tuple, np.hstack([inputs, observed.reshape(outputs.shape)]).tolist()))
    other = problem.for_scene(
        problem.scene.model_copy(update={"observed": rows, "seed": int(rng.integers(2**32))})
    )
    if problem.scene.inference.seeds is None:
        other.enough_ess = _ENOUGH_ESS
    return other


def _ranks(posterior: Weighted, truth: Floats, rng: np.random.Generator) -> Floats:
    """A whole number has a rank anywhere among its equals."""
    below = posterior.weights @ (posterior.samples < truth)
    equal = posterior.weights @ (posterior.samples == truth)
    return np.asarray(np.clip(below + rng.random(len(below)) * equal, 0, 1))
