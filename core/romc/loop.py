"""The one loop over seeds: draw, solve, bound, sample and weigh, until the ESS or the calls end it.

    posterior(θ) ∝ prior(θ) · Σ_i 1[d_i(θ) ≤ ε]

Every round aims at that over its own seeds, so rounds simply add up. With no parameter to solve for, a seed
is one simulation, and the loop is sequential Monte Carlo ABC.
"""

import math
from collections.abc import Generator
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from .. import limits, thresholds
from ..arrays import Floats
from ..steps import Steps
from .calls import OutOfCalls
from .epsilon import with_epsilon
from .handover import Unsuited, cost_fault, may_hand_over, weight_faults
from .importance import thinned
from .pilot import Pilot, close_in, most_in_a_batch
from .proposal import Drawn
from .regions import Bends, bound, shape_of
from .result import SimulatorResult
from .sampling import weigh
from .seeds import Batch, Solver
from .state import Group, StopReason

# It yields snapshots, or None where it has no news, and returns the run.
Work: TypeAlias = Generator[SimulatorResult | None, None, SimulatorResult]

_LEAST_ROUND = 64
_HOPELESS_SEEDS = 512
_REFIT_ESS = 100
_MOST_STEERING = 8_192  # seeds that a proposal is fitted to
_CAREFUL_FROM = 0.01  # of the weight, found outside the regions
_JUDGED_SEEDS = 1_000
_SHOWN_SEEDS = 256
_DEAR_CALLS = 200_000  # of a simulator that is not compiled, after which a smaller ESS will do


def grown(solver: Solver, run: SimulatorResult) -> Work:
    """A run from its pilot to its end. Where a wide ε outlasts its correction, it is made again with less."""
    simulations = solver.simulations
    # A pilot that takes over half of the budget leaves the rest to a method that needs none.
    is_optional = len(solver.solved) > 0 and may_hand_over(run.problem)
    with simulations.keeping(is_optional * simulations.budget / 2):
        pilot = yield from close_in(solver, run)
    run = replace(run, distance=pilot.solver.distance, shape=shape_of(solver), solved=len(solver.solved))
    first = yield from _Loop(pilot, with_epsilon(run, pilot), 0).grow()
    can_go_on = first.stop_reason == "enough" and simulations.left > 5 * simulations.count
    if not can_go_on or run.problem.enough_ess < math.inf or not first.is_blurred:
        return first
    narrower = with_epsilon(run, pilot, is_strict=True)
    if narrower.sampled_epsilon >= first.sampled_epsilon:
        return first
    return (yield from _Loop(replace(pilot, is_usable=False), narrower, 1).grow())


def wanted_ess(run: SimulatorResult, *, is_cheap: bool) -> float:
    """What is enough. A stated budget is there to be used.

    Args:
        is_cheap: Whether a sample takes only a few calls, of a compiled simulator.
    """
    problem = run.problem
    inference = run.scene.inference
    if inference.seeds:
        return math.inf
    is_many = problem.prior.size > limits.FEW_PARAMETERS
    usual = thresholds.AMPLE_ESS * (1 + is_many) if is_cheap else thresholds.USUAL_ESS
    return min(thresholds.MOST_ESS if inference.max_calls else usual, problem.enough_ess)


class _Loop:
    """The rounds at one ε."""

    def __init__(self, pilot: Pilot, run: SimulatorResult, attempt: int) -> None:
        problem = run.problem
        inference = run.scene.inference
        solver = pilot.solver
        self._pilot = pilot
        self._solver = solver
        self._simulations = solver.simulations
        self._proposal = pilot.proposal
        self._run = replace(run, doing=None)
        self._rng = problem.rng("samples", attempt)
        self._bends = Bends(problem.prior.size)
        self._steering: list[tuple[Drawn, Floats]] = []
        self._fitted_ess = _REFIT_ESS / 2
        reused = pilot.is_usable * len(pilot.batch.drawn)
        self._calls_before = self._simulations.count - reused * pilot.calls_a_seed
        self._expected_share = pilot.share_within(run.sampled_epsilon)
        is_plain = not (problem.beliefs.imposed or inference.samples_per_region)
        is_open = not (inference.seeds or inference.max_calls)
        self._may_settle = is_open and not problem.drawable and len(solver.solved) > 0
        is_exact = solver.distance.values <= len(solver.solved)
        self._wanted = wanted_ess(run, is_cheap=problem.drawable and is_plain and is_exact)
        if run.solved and not is_exact and is_plain and self._wanted == thresholds.USUAL_ESS:
            self._wanted *= 2  # matches are rarest in the tails, which the ESS does not weigh more

    def grow(self) -> Work:
        """Until there is a reason to stop."""
        stated = self._run.scene.inference.seeds
        batch = self._pilot.batch.first(stated or limits.SEEDS) if self._pilot.is_usable else None
        reason: StopReason | None = None
        while reason is None:
            try:
                if batch is None:
                    drawn = self._proposal.draw(self._rng, self._round_size())
                    batch = yield from self._solver.solve(drawn, self._rng)
                yield from self._add(batch)
            except OutOfCalls:
                # Sampling is dearer than was planned for. Fewer seeds are better than none.
                if not self._run.batches and batch is not None and len(batch.drawn) > 1:
                    batch = batch.first(len(batch.drawn) // 3 or 1)
                    continue
                return replace(self._run, stop_reason="budget")
            reason = self._stop_reason() if len(batch.drawn) else "hopeless"
            batch = None
            yield replace(self._run, share_done=self._share_done())
        return replace(self._run, stop_reason=reason)

    @property
    def _calls_a_seed(self) -> float:
        seeds = self._run.seed_count
        spent = self._simulations.count - self._calls_before
        return max(spent / seeds, 1) if seeds else self._pilot.calls_a_seed + 2

    def _round_size(self) -> int:
        """As many seeds as seem to be missing, but at most twice those so far, or what the calls buy."""
        run = self._run
        stated = run.scene.inference.seeds
        seeds = run.seed_count
        missing = 1.05 * seeds * (self._wanted / max(run.ess, 1) - 1) if seeds else math.inf
        size = min(max(missing, _LEAST_ROUND), max(2 * seeds, 512), most_in_a_batch(self._solver))
        if stated:
            size = min(size, stated - seeds)
        if self._may_settle:
            size = min(size, _DEAR_CALLS / 4 / self._calls_a_seed)
        if each := run.scene.inference.samples_per_region:
            size = min(size, max(limits.ROMC_SAMPLES // (20 * each), 1))
        # The cost of a round is uncertain, and one that runs out of calls is lost.
        affordable = self._simulations.left / self._calls_a_seed
        return int(max(min(size, affordable * (0.7 if len(self._solver.solved) else 1)), 1))

    def _stop_reason(self) -> StopReason | None:
        run = self._run
        inference = run.scene.inference
        simulations = self._simulations
        affordable = simulations.left / self._calls_a_seed
        is_dear = self._may_settle and simulations.count > _DEAR_CALLS
        if run.ess >= min(self._wanted, 2 * thresholds.SIMULATOR_ESS if is_dear else math.inf):
            return "enough"
        if inference.seeds:
            return "budget" if run.seed_count >= inference.seeds or affordable < 1 else None
        if affordable < 8 or sum(len(group.points) for group in run.groups) > limits.ROMC_SAMPLES:
            return "budget"
        expected = self._expected_share * run.seed_count
        is_unlikely = expected > 30 or self._expected_share * affordable < 3
        # A small region of the prior is hit by few of the matches.
        may_hit = bool(run.problem.prior.areas) and 0 < run.accepted < 8 * _HOPELESS_SEEDS
        if not run.ess and run.seed_count >= _HOPELESS_SEEDS and is_unlikely and not may_hit:
            return "hopeless"
        if run.solved and may_hand_over(run.problem) and simulations.left > simulations.budget / 2:
            spent = simulations.count - self._calls_before
            bent = weight_faults(run, outside_only=True) if run.accepted >= _JUDGED_SEEDS else iter(())
            if fault := next(bent, cost_fault(run, self._wanted, spent, simulations.left)):
                raise Unsuited(fault)
        return None

    def _share_done(self) -> float:
        run = self._run
        of_seeds = run.seed_count / (run.scene.inference.seeds or math.inf)
        of_calls = self._simulations.count / self._simulations.budget
        return min(max(run.ess / self._wanted, of_seeds, of_calls), 1)

    def _add(self, batch: Batch) -> Steps[None]:
        """Weigh a batch, and let the proposal follow the weights."""
        run = self._run
        solver = self._solver
        prior = run.problem.prior
        careful = run.weight_outside > _CAREFUL_FROM
        found = yield from weigh(solver, batch, run.sampled_epsilon, self._bends, self._rng, careful=careful)
        boxes = found.boxes if run.keeps_more else found.boxes[:0]
        if run.narrowed and run.epsilon and len(boxes):  # the first seeds are drawn at the stated ε
            shown = batch.first(0 if run.batches else _SHOWN_SEEDS)
            boxes = yield from bound(solver, shown, run.epsilon, Bends(prior.size))
        trials = found.trials
        is_hit = np.isfinite(found.log_weights)
        kept = is_hit & prior.allows(trials.points)
        if run.log_unit is None and kept.any():  # volumes underflow in many dimensions
            run = replace(run, log_unit=float(found.log_weights[kept].max()))
        free_weights = np.exp(np.minimum(found.log_weights - (run.log_unit or 0), 300)) * kept
        if run.problem.beliefs.imposed:  # their factor takes far more calls than the sample did
            free_weights = thinned(free_weights, trials.owner, self._rng)
        kept = free_weights > 0
        free_weights = free_weights[kept]
        factors = self._simulations.belief_factor(trials.points[kept])
        weights = free_weights * factors
        by_seed = np.bincount(trials.owner[kept], weights, len(batch.drawn))
        accepted = np.flatnonzero(batch.seeds.distance <= run.sampled_epsilon)
        group = Group(
            numbers=run.seed_count + accepted,
            boxes=replace(boxes, owner=run.seed_count + boxes.owner),
            points=trials.points[kept],
            weights=weights,
            free_weights=free_weights,
            seed_weights=by_seed[by_seed > 0],
            distances=found.distances[kept],
            features=found.features[kept] if run.regresses else found.features[kept, :0],
            missed=trials.points[~kept][:200],
            hits=int(is_hit.sum()),
            weight_outside=float(weights @ trials.outside[kept]),
        )
        run = run.with_solved(batch.seeds, self._simulations.failures)
        self._run = run.with_group(group) if len(accepted) else run
        # It also covers a little of the posterior without beliefs, which is shown beside the other.
        share = 0.2 * factors.sum() / max(len(factors), 1)
        steering = by_seed + share * np.bincount(trials.owner[kept], free_weights, len(by_seed))
        self._steer(batch.drawn[steering > 0], steering[steering > 0])

    def _steer(self, seeds: Drawn, weights: Floats) -> None:
        if not self._pilot.adapts:
            return
        self._steering.append((seeds, weights))
        if self._run.ess > 2 * self._fitted_ess and self._run.ess < 0.8 * self._wanted:
            every = Drawn.join([each for each, _ in self._steering])[-_MOST_STEERING:]
            every_weight = np.concatenate([each for _, each in self._steering])[-_MOST_STEERING:]
            self._steering = [(every, every_weight)]
            self._proposal = self._proposal.fitted(every, every_weight, self._rng, is_wide=True)
            self._fitted_ess = self._run.ess
