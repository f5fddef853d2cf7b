"""Simulation-based calibration (Talts and others 2018): is the posterior as wide as it should be?

Parameters are drawn from the prior, an observation is simulated from them, and the scene is fitted to it. If
the fits are right, the true value's rank in its own posterior is uniform. The prior itself would pass that,
so a function of the data is ranked too: a fresh simulation's distance from them.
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
from ..wording import unused
from .importance import Weighted
from .problem import Problem
from .state import State

USUAL_RUNS = 100
_FEWEST_RUNS = 10
_MOST_RUNS = 10_000
_ENOUGH_ESS = 100  # to tell one rank
_DISTANCE = "distance"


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
        all_ranks: (runs, quantities): the share of each fit's posterior that lies below the true value.
        skipped: How many simulated observations were not finite, or gave no posterior.
    """

    plan: CalibrationPlan
    all_ranks: Floats
    skipped: int = 0
    done: bool = False

    @property
    def problem(self) -> Problem:
        return self.plan.problem

    @property
    def scene(self) -> SimulatorScene:
        return self.problem.scene

    @property
    def quantities(self) -> list[str]:
        """The names of what is ranked: the parameters, and then the distance."""
        names = self.scene.parameter_names
        return [*names, unused(_DISTANCE, names)]

    @property
    def ranks(self) -> Floats:
        """Those of the parameters, (runs, parameters)."""
        return self.all_ranks[:, :-1]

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
        """By quantity, how its posterior is wrong. Folding the ranks about ½ shows a wrong width."""
        if len(self.ranks) < _FEWEST_RUNS:
            return {}
        level = thresholds.CALIBRATION_LEVEL / (2 * len(self.quantities))
        found = {}
        for name, ranks in zip(self.quantities, self.all_ranks.T, strict=True):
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
        *names, distance = self.quantities
        faults = [f"{self.faults[name]} for {quote(name)}" for name in names if name in self.faults]
        wrong = f"is {listed(faults)}" if faults else ""
        if distance in self.faults:
            wrong += " and " * bool(faults) + "matches the observation otherwise than the true values do"
        return f"Calibration FAILED: over {runs} simulated observations, the posterior {wrong}.{skipped}"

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
            "distance_ranks": self.all_ranks[:, -1].tolist(),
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
    found = RankCalibration(plan, np.zeros((0, problem.prior.size + 1)))
    # Leaving out some observations biases no rank, as the ranks are uniform for each one.
    while len(found.ranks) < plan.runs and found.skipped <= plan.runs:
        rng = problem.rng("calibration", len(found.ranks) + found.skipped)
        truth = problem.from_prior(rng, 1)
        observed = problem.replicates(truth, rng)
        run = None
        for run in fit(_observing(problem, observed, rng)) if np.isfinite(observed).all() else ():  # noqa: B007
            yield found
        if run is None or not len(run.posterior):
            found = replace(found, skipped=found.skipped + 1)
        else:
            ranks = np.append(_ranks(run.posterior, truth, rng), _distance_rank(run, truth, rng))
            found = replace(found, all_ranks=np.vstack([found.all_ranks, ranks]))
    yield replace(found, done=True)


def _observing(problem: Problem, observed: Floats, rng: np.random.Generator) -> Problem:
    inputs, outputs = observed_table(problem.scene)
    rows = tuple(map(tuple, np.hstack([inputs, observed.reshape(outputs.shape)]).tolist()))
    other = problem.for_scene(
        problem.scene.model_copy(update={"observed": rows, "seed": int(rng.integers(2**32))})
    )
    if problem.scene.inference.seeds is None:
        other.enough_ess = _ENOUGH_ESS
    return other


def _distance_rank(run: State, truth: Floats, rng: np.random.Generator) -> Floats:
    """That of a fresh simulation at the truth, among those at the posterior's draws. NaN is farthest."""
    problem = run.problem
    points = problem.prior.scaling.to_scaled(np.vstack([truth, run.posterior.resample(_ENOUGH_ESS, rng)]))
    distances = run.distance(problem.outputs(problem.draw_noise(rng, len(points)), points))[:, None]
    return _ranks(Weighted.of(distances[1:]), distances[0], rng)


def _ranks(posterior: Weighted, truth: Floats, rng: np.random.Generator) -> Floats:
    """A whole number has a rank anywhere among its equals."""
    below = posterior.weights @ (posterior.samples < truth)
    equal = posterior.weights @ (posterior.samples == truth)
    return np.asarray(np.clip(below + rng.random(len(below)) * equal, 0, 1))
