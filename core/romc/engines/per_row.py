"""Several independent observations, each matched by seeds of its own:

    posterior(θ) ∝ prior(θ) · Π_n Σ_i 1[d_ni(θ) ≤ ε]

One seed could hardly match them all. The optima of a few start a proposal, which then follows the weights.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Floats
from ...scene.simulator import Quantile
from ..boxes import Boxes
from ..driver import USUAL_CALLS, Budget, Preparation, Progress
from ..importance import Weighted, tempered
from ..mixture import GaussianMixture
from ..problem import ROW_POINTS, Problem
from ..result import SimulatorResult
from ..seeds import noise_sd
from ..state import Group
from .black_box.engine import Starts, solve_seeds
from .black_box.problem import BlackBox
from .ellipsoids import Solver

_ADAPTATION_ROUNDS = 12
_SETTLED_ROUNDS = 3
_PILOT_BATCH = 512
_NOISE_SHARE = 0.03
# The variance that counting matches may add to a log weight.
_COUNTING_VARIANCE = 0.6


@dataclass(frozen=True)
class _Effort:
    """How much is simulated, which depends on what a call costs."""

    pilot_seeds: int
    adaptation_points: int  # in each round; a round of sampling has an eighth as many
    most_row_seeds: int  # for each row and point
    epsilon_points: int  # at which ε is chosen
    epsilon_floor_factor: int
    budget: Budget


_COMPILED = _Effort(
    pilot_seeds=512,
    adaptation_points=8_192,
    most_row_seeds=32_768,
    epsilon_points=ROW_POINTS,
    epsilon_floor_factor=1,
    budget=Budget(wanted_ess=5_000, most_rounds=200, most_calls=8_000_000_000, hopeless_rounds=8),
)
_BLACK_BOX = _Effort(
    pilot_seeds=32,
    adaptation_points=256,
    most_row_seeds=1_024,
    epsilon_points=6,
    epsilon_floor_factor=5,
    budget=Budget(wanted_ess=300, most_rounds=200, most_calls=USUAL_CALLS, hopeless_rounds=8),
)


class _Tolerance(NamedTuple):
    epsilon: float
    row_seeds: int  # so many for each row give steady counts within ε
    calls: int  # what it took to tell


def prepare(problem: Problem) -> Preparation:
    """Solve a few seeds, adapt a proposal from their optima, and choose ε."""
    effort = _BLACK_BOX if isinstance(problem, BlackBox) else _COMPILED
    run = yield from _solve_pilot(problem, problem.scene.inference.seeds or effort.pilot_seeds)
    seeds = run.batches[0]
    run = replace(run, noise_sd=noise_sd(problem, seeds))
    points = seeds.best_optimum
    closest = seeds.distance <= np.quantile(seeds.distance, 0.3, method="lower")
    weights = closest.astype(float)
    settled = 0
    for number in range(_ADAPTATION_ROUNDS):
        rng = problem.rng("adapt", number)
        # These rounds only steer, so they count with fewer seeds and a wider ε.
        tolerance = _tolerance(run, effort, Weighted.of(points, weights), effort.most_row_seeds // 16, rng)
        proposal = GaussianMixture(problem.prior, points, weights, rng)
        points, log_ratio = proposal.draw(rng, effort.adaptation_points)
        matches = problem.row_matches(rng, points, tolerance.row_seeds, tolerance.epsilon)
        log_weights = log_ratio + np.log(matches + 0.02).sum(axis=1)
        weights = _truncated_weights(log_weights)
        calls = run.solver_calls + tolerance.calls + problem.row_calls(len(points), tolerance.row_seeds)
        run = replace(run, solver_calls=calls, doing=f"adapting the proposal, round {number + 1}")
        yield run
        _, beta = tempered(log_weights, 0.1)
        if beta == 1:
            settled += 1
        if settled == _SETTLED_ROUNDS:
            break
    rng = problem.rng("adapt", _ADAPTATION_ROUNDS)
    tolerance = _tolerance(run, effort, Weighted.of(points, weights), effort.most_row_seeds, rng)
    proposal = GaussianMixture(problem.prior, points, weights, rng)
    run = replace(run, epsilon=tolerance.epsilon, doing=None, solver_calls=run.solver_calls + tolerance.calls)
    return PerRowEngine(run, effort, proposal, tolerance)


class PerRowEngine:
    """A round draws points from the proposal, and weights each by the matches of fresh seeds."""

    def __init__(
        self, run: SimulatorResult, effort: _Effort, proposal: GaussianMixture, tolerance: _Tolerance
    ) -> None:
        self.run = run
        self.budget = effort.budget
        self._points = effort.adaptation_points // 8
        self._proposal = proposal
        self._tolerance = tolerance
        self._log_unit: float | None = None

    def progress(self) -> Progress:
        run = self.run
        return Progress(
            run.ess, promising=run.ess > 0, simulator_calls=run.simulator_calls - run.solver_calls
        )

    def grow(self) -> Iterator[SimulatorResult]:
        problem = self.run.problem
        epsilon, row_seeds, _ = self._tolerance
        rng = problem.rng("samples", len(self.run.groups))
        points, log_ratio = self._proposal.draw(rng, self._points)
        matches = problem.row_matches(rng, points, row_seeds, epsilon)
        log_weights = log_ratio + np.log(np.maximum(matches, 1)).sum(axis=1)
        # A product over many rows overflows, so all weights are relative to the first round's largest.
        if self._log_unit is None:
            self._log_unit = log_weights.max(initial=-1e300)
        group = Group.of(
            problem,
            numbers=np.zeros(0, dtype=int),
            boxes=Boxes.none(problem.prior.size),
            points=points,
            weights=np.exp(np.minimum(log_weights - self._log_unit, 300)) * matches.all(axis=1),
            owners=np.arange(len(points)),
            calls=problem.row_calls(len(points), row_seeds),
        )
        self.run = self.run.with_group(group)
        yield self.run

    def finish(self) -> Iterator[SimulatorResult]:
        yield from ()


def _solve_pilot(problem: Problem, count: int) -> Generator[SimulatorResult, None, SimulatorResult]:
    run = SimulatorResult(problem, (), engine="apart")
    if isinstance(problem, BlackBox):
        return (yield from solve_seeds(problem, run, count, Starts(1)))
    solver = replace(Solver.of(problem), starts=2)
    for first in range(0, count, _PILOT_BATCH):
        solved = solver.solve(problem.rng("seeds", first), min(_PILOT_BATCH, count - first))
        run = run.with_solved(solved.seeds, solved.calls)
        yield run
    return run


def _truncated_weights(log_weights: Floats) -> Floats:
    """The largest are cut to one level. Raising all to a power would starve a mode that has few points."""
    level = np.quantile(log_weights, 0.93, method="lower")
    return np.asarray(np.exp(np.minimum(log_weights - level, 0)))


def _tolerance(
    run: SimulatorResult, effort: _Effort, particles: Weighted, most_seeds: int, rng: np.random.Generator
) -> _Tolerance:
    """The scene's ε, or else the least at which `most_seeds` a row count steadily near the `particles`."""
    problem = run.problem
    inference = run.scene.inference
    most_seeds = inference.seeds or most_seeds
    points = particles.resample(effort.epsilon_points, rng)
    distances = np.nan_to_num(problem.row_distances(rng, points, most_seeds), nan=np.inf, posinf=np.inf)
    finite = distances[np.isfinite(distances)]
    calls = problem.row_calls(len(points), most_seeds)
    if not len(finite):
        return _Tolerance(1.0, 1, calls)

    def seeds_needed(epsilon: float) -> float:
        # The log of a binomial count has a variance of about (1 − p) / (p · seeds).
        shares = np.mean(distances <= epsilon, axis=-1) + 0.3 / most_seeds
        return float(np.median(np.sum((1 - shares) / shares, axis=1)) / _COUNTING_VARIANCE)

    if isinstance(inference.epsilon, Quantile):
        epsilon = float(np.quantile(finite, inference.epsilon.quantile))
    elif inference.epsilon is not None:
        epsilon = inference.epsilon
    else:
        floor = max(_NOISE_SHARE * run.noise_sd * effort.epsilon_floor_factor, 1e-12)
        ladder: list[float] = np.maximum(np.quantile(finite, np.geomspace(1e-3, 1, 60)), floor).tolist()
        epsilon = next((rung for rung in ladder if seeds_needed(rung) <= most_seeds), ladder[-1])
    tiles = max(1, int(np.ceil(seeds_needed(epsilon) / problem.row_tile)))
    return _Tolerance(epsilon, inference.seeds or min(most_seeds, tiles * problem.row_tile), calls)
