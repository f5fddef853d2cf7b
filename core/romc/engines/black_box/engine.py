"""Solve and sample seeds in rounds. The rounds' sizes follow from the results alone, not from the workers."""

from collections.abc import Iterator
from dataclasses import replace

from .... import limits
from ...allowance import USUAL_CALLS
from ...driver import Budget, Preparation, Progress
from ...epsilon import noise_spread, pilot_size, thrifty_epsilon
from ...handover import may_hand_over, misfit_of_regions
from ...problem import Problem
from ...result import SimulatorResult
from ...seeds import Seeds
from .problem import BlackBox
from .sampling import sample_seeds
from .solving import checkpoint_of, solve_seeds
from .starts import Starts, later_starts

_SCOUT_SEEDS = 24  # these try every start
_PILOT_SEEDS = 128  # these choose ε, the scouts among them
_LEAST_ROUND = 32
_BUDGET = Budget(wanted_ess=400, most_seeds=32_768, most_calls=USUAL_CALLS, hopeless_seeds=512)
# Of more estimates, one is sooner off by chance.
_ESS_PAST_TWO_PARAMETERS = 1_000
_MOST_ROUND = 4_096


def prepare(problem: Problem) -> Preparation:
    """Choose the number of starts and ε from the first seeds, and sample those."""
    assert isinstance(problem, BlackBox)
    inference = problem.scene.inference
    budget = _budget(problem)
    run = SimulatorResult(problem, (), engine="black box", shape=problem.shape)
    run = yield from solve_seeds(problem, run, min(_SCOUT_SEEDS, budget.most_seeds), Starts(inference.starts))
    starts, calls = later_starts(problem, run.batches[0])
    run = replace(run, solver_calls=run.solver_calls + calls)
    remaining = pilot_size(problem, _PILOT_SEEDS, budget.most_seeds) - run.kept
    run = yield from solve_seeds(problem, run, remaining, starts)
    pilot = Seeds.join(list(run.batches))
    spread = noise_spread(problem, pilot)
    run = replace(run, epsilon=thrifty_epsilon(problem, pilot, spread), noise_spread=spread)
    run = yield from sample_seeds(problem, run, first=0)
    return BlackBoxEngine(problem, run, budget, starts)


class BlackBoxEngine:
    """A round solves as many seeds as seem to be missing, and samples those that are accepted."""

    def __init__(self, problem: BlackBox, run: SimulatorResult, budget: Budget, starts: Starts) -> None:
        self.run = run
        self.budget = budget
        self._problem = problem
        self._starts = starts

    def progress(self) -> Progress:
        run = self.run
        unsuited = may_hand_over(self._problem) and misfit_of_regions(run) is not None
        return Progress(
            run.ess,
            promising=run.ess > 0,
            seeds=run.kept,
            simulator_calls=run.simulator_calls,
            unsuited=unsuited,
        )

    def grow(self) -> Iterator[SimulatorResult]:
        first = self.run.kept
        solved = yield from solve_seeds(self._problem, self.run, self._round_size(), self._starts)
        self.run = yield from sample_seeds(self._problem, solved, first)

    def finish(self) -> Iterator[SimulatorResult]:
        if not self._problem.keeps_its_work:
            checkpoint_of(self._problem).forget()
        yield from ()

    def _round_size(self) -> int:
        """A tenth more than the ESS so far asks for, but at most four times the seeds so far."""
        solved = self.run.kept
        asked = self.run.scene.inference.seeds
        wanted = asked or int(1.1 * solved * self.budget.wanted_ess / max(self.run.ess, 1))
        return min(
            max(_LEAST_ROUND, wanted - solved), 4 * solved, _MOST_ROUND, self.budget.most_seeds - solved
        )


def _budget(problem: Problem) -> Budget:
    inference = problem.scene.inference
    if inference.seeds:
        return Budget.exactly(inference.seeds)
    within_limit = limits.ROMC_SAMPLES // inference.samples_per_region
    return replace(
        _BUDGET,
        wanted_ess=_BUDGET.wanted_ess if problem.prior.size <= 2 else _ESS_PAST_TWO_PARAMETERS,
        most_seeds=min(_BUDGET.most_seeds, within_limit),
        most_calls=inference.max_calls or _BUDGET.most_calls,
    )
