"""Solve a pilot and adapt the noise's distribution. Then each round solves a batch and samples it."""

from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np

from ....arrays import Floats
from ....scene.simulator import Quantile
from ...boxes import Boxes
from ...driver import Budget, Preparation, Progress
from ...ellipsoids import TRIES
from ...epsilon import choose_epsilon, least_epsilon, noise_spread
from ...importance_tilt import ImportanceTilt, tempered
from ...posterior import effective_size
from ...problem import Problem
from ...result import SimulatorResult
from ...seeds import Seeds
from ...weighting import Group
from .sampling import frames, sample
from .solving import SolvedSeeds, Solver

_PILOT_SEEDS = 256
_ADAPTATION_ROUNDS = 24
_ADAPTATION_SEEDS = 4_096  # in each round
_DRAWN_ELLIPSOIDS = 128
# There is one sample a seed, and a repeat among them shows far sooner in many dimensions.
_BUDGET = Budget(wanted_ess=10_000, most_seeds=2_000_000, hopeless_seeds=20_000)
_MOST_OPERATIONS = 6e10
_MOST_WEIGHT_OUTSIDE = 0.1
_CURVED = (
    "The regions are not close to ellipsoids, so parts of them may be missed. "
    "Lower ε, or with up to 10 parameters set inference.region to box."
)


def prepare(problem: Problem) -> Preparation:
    """Choose the parameters to solve for, the number of starts, ε, and where to draw the noise."""
    solver = Solver.of(problem)
    pilot = solver.solve(problem.rng("pilot", 4), _PILOT_SEEDS)
    if pilot.starts_agree:
        solver = replace(solver, starts=1)
    run = SimulatorResult(
        problem,
        (pilot.seeds,),
        engine="ellipsoids",
        shape="ellipsoid",
        noise_spread=noise_spread(problem, pilot.seeds),
        solver_calls=pilot.calls,
    )
    epsilon = choose_epsilon(problem, pilot.seeds, run.noise_spread)
    if len(solver.tilt.knots):
        run, solver, epsilon = yield from _adapt(run, solver, epsilon)
    return EllipsoidEngine(replace(run, batches=(), epsilon=epsilon), solver, epsilon)


class EllipsoidEngine:
    """A round solves a batch of seeds, and takes one weighted sample from each that is accepted."""

    def __init__(self, run: SimulatorResult, solver: Solver, epsilon: float) -> None:
        self.run = run
        self.budget = _budget(solver)
        self._solver = solver
        self._epsilon = epsilon
        self._solved = 0
        self._weights = np.zeros(0)
        self._weight_outside = 0.0
        self._log_unit = -np.inf

    def progress(self) -> Progress:
        # With the number of seeds given, nothing turns on the ESS, which takes a pass over all weights.
        ess = 0.0 if self.run.scene.inference.seeds else effective_size(self._weights)
        return Progress(ess, promising=ess > 0, seeds=self._solved)

    def grow(self) -> Iterator[SimulatorResult]:
        rng = self.run.problem.rng("seeds", self._solved)
        batch = self._solver.solve(rng, min(self._solver.batch_size, self.budget.most_seeds - self._solved))
        self.run = self.run.with_solved(batch.seeds, batch.calls)
        accepted = np.flatnonzero(batch.reached.min(axis=1) <= self._epsilon)
        if len(accepted):
            self._sample(batch[accepted], self._solved + accepted, rng)
        self._solved += len(batch)
        yield self.run

    def finish(self) -> Iterator[SimulatorResult]:
        total = sum(group.free_weights.sum() for group in self.run.groups)
        if self._weight_outside > _MOST_WEIGHT_OUTSIDE * total:
            self.run = replace(self.run, notes=(_CURVED,))
        yield from ()

    def _sample(self, seeds: SolvedSeeds, numbers: Floats, rng: np.random.Generator) -> None:
        solver = self._solver
        problem = solver.problem
        points, log_weights, share_outside = sample(solver, seeds, self._epsilon, rng)
        # Volumes underflow in many dimensions, so all weights are relative to the first ones.
        if self._log_unit == -np.inf:
            self._log_unit = log_weights.max()
        weights = np.exp(np.minimum(log_weights - max(self._log_unit, -1e300), 300))
        if self._solved == 0:
            boxes = frames(solver, seeds[:_DRAWN_ELLIPSOIDS], self._epsilon)
        else:
            boxes = Boxes.none(problem.prior.size)
        calls = len(seeds) * solver.starts * TRIES
        group = Group.of(problem, numbers, boxes, points, weights, np.arange(len(seeds)), calls)
        self.run = self.run.with_group(group)
        self._weight_outside += weights @ share_outside
        self._weights = np.concatenate([self._weights, group.weights])


def _budget(solver: Solver) -> Budget:
    problem = solver.problem
    if problem.scene.inference.seeds:
        return Budget.exactly(problem.scene.inference.seeds)
    operations_per_seed = solver.starts * (len(solver.solved) ** 2 * problem.observed.size + 5_000)
    affordable = _MOST_OPERATIONS / operations_per_seed
    return replace(_BUDGET, most_seeds=int(np.clip(affordable, 2_048, _BUDGET.most_seeds)))


def _adapt(
    run: SimulatorResult, solver: Solver, epsilon: float
) -> Generator[SimulatorResult, None, tuple[SimulatorResult, Solver, float]]:
    """Tilt the noise towards the seeds that would get weight, and let an automatic ε follow them down."""
    problem = run.problem
    asked = problem.scene.inference.epsilon
    for number in range(_ADAPTATION_ROUNDS):
        yield replace(run, doing=f"adapting the noise, round {number + 1}")
        batches = [
            solver.solve(problem.rng("adapt", number, part), solver.batch_size)
            for part in range(max(1, _ADAPTATION_SEEDS // solver.batch_size))
        ]
        run = replace(run, solver_calls=run.solver_calls + sum(batch.calls for batch in batches))
        previous = epsilon
        if not isinstance(asked, Quantile):
            epsilon = choose_epsilon(
                problem, Seeds.join([batch.seeds for batch in batches]), run.noise_spread
            )
        aim = epsilon if asked else max(0.6 * epsilon, least_epsilon(problem, run.noise_spread))
        log_weights = np.concatenate([_approximate_log_weights(solver, batch, aim) for batch in batches])
        weights, power = tempered(log_weights)
        stalled = aim < epsilon and number > 1 and epsilon > 0.97 * previous
        if stalled or not weights.any():
            break
        uniforms = np.concatenate([batch.uniforms for batch in batches])
        solver = replace(solver, tilt=ImportanceTilt.fitted(uniforms, weights))
        if power == 1 and aim == epsilon == previous:
            break
    return run, solver, epsilon


def _approximate_log_weights(solver: Solver, seeds: SolvedSeeds, epsilon: float) -> Floats:
    """Prior times volume for each seed, with a soft edge at ε that leads the rejected ones in."""
    best = seeds.best
    log_determinants = np.log(np.diagonal(seeds.factors[best], axis1=1, axis2=2)).sum(axis=1)
    excess = np.maximum(seeds.reached[best] / epsilon - 1, 0)
    log_prior = solver.log_prior(seeds.optima[best])
    return np.asarray(seeds.log_ratio + log_prior - log_determinants - 2 * excess**2)
