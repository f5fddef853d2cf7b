"""For a few parameters: boxes around every optimum, and samples that groups of seeds share."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ... import limits
from ..driver import Budget, Preparation, Progress
from ..epsilon import choose_epsilon, noise_spread, pilot_size
from ..posterior import effective_size
from ..problem import SEED_TILE, Problem
from ..result import SimulatorResult
from ..seeds import BATCH, Seeds, solved_batch, solver_calls
from ..weighting import weigh

_PILOT_SEEDS = 1_024
_BUDGET = Budget(wanted_ess=1_500, most_seeds=65_536, hopeless_seeds=8_192)
# The samples' ESS takes a pass over all their weights, so it is looked at only once in so many groups.
_GROUPS_BETWEEN_CHECKS = 8


def prepare(problem: Problem) -> Preparation:
    """Solve the pilot's seeds, and choose ε from them."""
    budget = _budget(problem)
    run = SimulatorResult(problem, ())
    while run.kept < pilot_size(problem, _PILOT_SEEDS, budget.most_seeds):
        run = _with_next_batch(run, budget)
        yield run
    pilot = Seeds.join(list(run.batches))
    spread = noise_spread(problem, pilot)
    epsilon = choose_epsilon(problem, pilot, spread)
    return PooledEngine(replace(run, epsilon=epsilon, noise_spread=spread), budget, pilot, epsilon)


class PooledEngine:
    """Accepted seeds wait until they fill a group. A round weighs one group, or else solves one batch."""

    def __init__(self, run: SimulatorResult, budget: Budget, pilot: Seeds, epsilon: float) -> None:
        self.run = run
        self.budget = budget
        self._epsilon = epsilon
        self._solved = len(pilot)
        self._waiting_numbers = np.flatnonzero(pilot.distance <= epsilon)
        self._waiting = pilot[self._waiting_numbers]
        self._seed_weights = np.zeros(0)

    def progress(self) -> Progress:
        seed_ess = effective_size(self._seed_weights)
        check_due = seed_ess >= self.budget.wanted_ess and len(self.run.groups) % _GROUPS_BETWEEN_CHECKS == 0
        ess = min(seed_ess, self.run.sample_ess) if check_due else 0.0
        promising = seed_ess > 0 or len(self._waiting) > 0
        return Progress(ess, promising, self._solved, share_done=min(seed_ess / self.budget.wanted_ess, 1))

    def grow(self) -> Iterator[SimulatorResult]:
        if len(self._waiting) >= SEED_TILE:
            self._weigh_group()
        else:
            self._solve_batch()
        yield self.run

    def finish(self) -> Iterator[SimulatorResult]:
        while len(self._waiting):
            self._weigh_group()
            yield self.run

    def _solve_batch(self) -> None:
        self.run = _with_next_batch(self.run, self.budget)
        batch = self.run.batches[-1]
        accepted = np.flatnonzero(batch.distance <= self._epsilon)
        self._waiting = Seeds.join([self._waiting, batch[accepted]])
        self._waiting_numbers = np.concatenate([self._waiting_numbers, self._solved + accepted])
        self._solved += len(batch)

    def _weigh_group(self) -> None:
        problem = self.run.problem
        rng = problem.rng("samples", len(self.run.groups))
        seeds = self._waiting[:SEED_TILE]
        group = weigh(problem, seeds, self._waiting_numbers[:SEED_TILE], self._epsilon, rng)
        self.run = self.run.with_group(group)
        self._waiting = self._waiting[SEED_TILE:]
        self._waiting_numbers = self._waiting_numbers[SEED_TILE:]
        self._seed_weights = np.concatenate([self._seed_weights, group.seed_weights])


def _budget(problem: Problem) -> Budget:
    inference = problem.scene.inference
    if inference.seeds:
        return Budget.exactly(inference.seeds)
    within_limit = limits.ROMC_SAMPLES // inference.samples_per_region
    return replace(_BUDGET, most_seeds=min(_BUDGET.most_seeds, within_limit))


def _with_next_batch(run: SimulatorResult, budget: Budget) -> SimulatorResult:
    number = len(run.batches)
    batch = solved_batch(run.problem, number)[: budget.most_seeds - BATCH * number]
    calls = run.solver_calls + solver_calls(run.problem, len(batch))
    return replace(run, batches=(*run.batches, batch), solver_calls=calls)
