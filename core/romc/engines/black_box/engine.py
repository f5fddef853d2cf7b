"""Have the workers solve and sample seeds, in rounds whose sizes follow from the results alone.

The first seeds, the scouts, try every start, and tell where later ones need to start.
"""

from collections.abc import Generator, Iterator
from dataclasses import replace
from time import monotonic
from typing import NamedTuple

import numpy as np

from .... import limits
from ....arrays import Floats
from ...boxes import Boxes
from ...driver import USUAL_CALLS, Budget, Preparation, Progress
from ...handover import early_weight_faults, may_hand_over
from ...prior import Prior
from ...problem import Problem
from ...result import SimulatorResult
from ...seeds import Seeds, costly_call_epsilon, noise_sd, pilot_size, spread_starts
from ...state import Group
from . import tasks
from .problem import BlackBox, Checkpoint
from .tasks import Outcome

_SCOUT_SEEDS = 24  # these try every start
_PILOT_SEEDS = 128  # these choose ε, the scouts among them
_LEAST_ROUND = 32
_BUDGET = Budget(wanted_ess=400, most_seeds=32_768, most_calls=USUAL_CALLS, hopeless_seeds=512)
# Of more estimates, one is sooner off by chance.
_ESS_PAST_TWO_PARAMETERS = 1_000
_MOST_ROUND = 4_096
_SAME_PLACE = 0.02  # of the prior's interquartile range
_NEARBY = 0.1
_AS_CLOSE = 0.01  # of the noise's sd
# If no scout has a second optimum within so many times the noise of the usual distance, hardly a seed has.
_MODE_GAP = 1
_REPORT_SECONDS = 0.5
_RECHECKED_SEEDS = 8


class Starts(NamedTuple):
    """So many spread over the prior, or with none, the one `place` (parameters,)."""

    spread: int
    place: Floats | None = None

    def for_seed(self, problem: Problem, rng: np.random.Generator) -> Floats:
        """(starts, parameters), in the user's units."""
        points = spread_starts(problem, rng, 1, self.spread)[0] if self.place is None else self.place[None]
        return problem.prior.scaling.to_user(points)


def prepare(problem: Problem) -> Preparation:
    """Choose the number of starts and ε from the first seeds, and sample those."""
    assert isinstance(problem, BlackBox)
    inference = problem.scene.inference
    budget = _budget(problem)
    run = SimulatorResult(problem, (), engine="black box", shape=problem.shape)
    run = yield from solve_seeds(problem, run, min(_SCOUT_SEEDS, budget.most_seeds), Starts(inference.starts))
    starts, calls = _later_starts(problem, run.batches[0])
    run = replace(run, solver_calls=run.solver_calls + calls)
    remaining = pilot_size(problem, _PILOT_SEEDS, budget.most_seeds) - run.kept
    run = yield from solve_seeds(problem, run, remaining, starts)
    pilot = Seeds.join(list(run.batches))
    spread = noise_sd(problem, pilot)
    run = replace(run, epsilon=costly_call_epsilon(problem, pilot, spread), noise_sd=spread)
    run = yield from _sample_seeds(problem, run, first=0)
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
        unsuited = may_hand_over(self._problem) and any(early_weight_faults(run))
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
        self.run = yield from _sample_seeds(self._problem, solved, first)

    def finish(self) -> Iterator[SimulatorResult]:
        if not self._problem.keeps_its_work:
            _checkpoint_of(self._problem).forget()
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


def _later_starts(problem: BlackBox, scouts: Seeds) -> tuple[Starts, int]:
    """The fewest that would have found the scouts' optima, and the simulator calls that it took to tell."""
    inference = problem.scene.inference
    solved = scouts[np.isfinite(scouts.distance)]
    tolerance = _SAME_PLACE * problem.prior.scaled_iqr
    # The Bayesian optimiser needs its starts as first observations, whether or not they agree.
    if inference.optimiser == "bayesian" or not len(solved):
        return Starts(inference.starts), 0
    usual = Starts(1 if np.all(np.ptp(solved.optima, axis=1) < tolerance) else inference.starts)
    asked = inference.epsilon if isinstance(inference.epsilon, float) else 0
    if inference.optimiser is not None or inference.seeds is not None:
        return usual, 0
    spread = noise_sd(problem, solved)
    as_close = solved.distance + _AS_CLOSE * spread
    if _are_multimodal(
        problem, solved, as_close, max(np.median(solved.distance), asked) + _MODE_GAP * spread
    ):
        return usual, 0
    warm = Starts(0, np.median(solved.best_optimum, axis=0))
    rng = problem.rng("pilot", 9)
    jobs = [(noise, warm.for_seed(problem, rng), rng) for noise in solved.noise]
    outcomes = dict(problem.outcomes(tasks.solve, jobs))
    calls = sum(outcome.calls for outcome in outcomes.values())
    if any(outcome.value is None for outcome in outcomes.values()):
        return usual, calls
    reached = np.array([outcomes[index].value[0, -1] for index in range(len(jobs))])
    return (warm if np.all(reached <= as_close + 0.1 * solved.distance) else usual), calls


def _are_multimodal(problem: Problem, seeds: Seeds, as_close: Floats, reach: float) -> bool:
    """Whether any seed has a second optimum within `reach`. One that is nearby and worse has only stalled."""
    gaps = np.max(np.abs(seeds.optima - seeds.best_optimum[:, None]) / problem.prior.scaled_iqr, axis=-1)
    twins = (gaps > _SAME_PLACE) & (seeds.reached <= as_close[:, None])
    return bool(np.any(twins | ((gaps > _NEARBY) & (seeds.reached <= reach))))


def _checkpoint_of(problem: BlackBox) -> Checkpoint:
    """Where this problem's solved seeds are kept."""
    return Checkpoint(problem.resources.checkpoint, problem.identity)


def solve_seeds(
    problem: BlackBox, run: SimulatorResult, count: int, starts: Starts
) -> Generator[SimulatorResult, None, SimulatorResult]:
    """Solve the next `count` seeds.

    Yields:
        Snapshots that tell the progress.

    Returns:
        The run, with these seeds as one more batch.
    """
    if not count:
        return run
    numbers = range(run.kept, run.kept + count)
    rngs = {number: problem.rng("seeds", number) for number in numbers}
    noise = {number: problem.draw_noise(rng, 1)[0] for number, rng in rngs.items()}
    checkpoint = _checkpoint_of(problem)
    stored = checkpoint.read()
    outcomes = {number: stored[key] for number in numbers if (key := (number, starts.spread)) in stored}
    if not _reproducible(problem, noise, outcomes):
        checkpoint.forget()
        outcomes = {}
    unsolved = [number for number in numbers if number not in outcomes]
    jobs = [(noise[number], starts.for_seed(problem, rngs[number]), rngs[number]) for number in unsolved]
    reported = 0.0
    unsaved: dict[tuple[int, int], Outcome] = {}
    try:
        for place, outcome in problem.outcomes(tasks.solve, jobs):
            outcomes[unsolved[place]] = outcome
            if not outcome.failure:
                unsaved[unsolved[place], starts.spread] = outcome
            if monotonic() - reported > _REPORT_SECONDS:
                checkpoint.write(unsaved)
                unsaved = {}
                reported = monotonic()
                yield replace(run, doing=f"solved {run.kept + len(outcomes):,} of {numbers.stop:,} seeds")
    finally:
        checkpoint.write(unsaved)
    ordered = [outcomes[number] for number in numbers]
    failed = {number: each.failure for number, each in zip(numbers, ordered, strict=True) if each.failure}
    run = replace(
        run,
        batches=(*run.batches, _as_seeds(problem, np.array(list(noise.values())), ordered)),
        solver_calls=run.solver_calls + sum(outcome.calls for outcome in ordered),
        failed=run.failed | failed,
    )
    yield run
    return run


def _reproducible(problem: BlackBox, noise: dict[int, Floats], stored: dict[int, Outcome]) -> bool:
    """The code may have changed since, so a few stored optima are simulated again."""
    if not stored:
        return True
    numbers = list(stored)[:: len(stored) // _RECHECKED_SEEDS + 1]
    rows = np.array([stored[number].value[0] for number in numbers])
    optima = problem.prior.scaling.to_scaled(rows[:, :-1])
    residuals = problem.residuals(np.array([noise[number] for number in numbers]), optima)
    distances = np.nan_to_num(np.linalg.norm(residuals, axis=1), nan=np.inf, posinf=np.inf)
    resolution = 1e-9 * (np.abs(problem.observed / problem.scales).max() or 1)
    return bool(np.allclose(distances, rows[:, -1], rtol=1e-6, atol=resolution))


def _as_seeds(problem: BlackBox, noise: Floats, outcomes: list[Outcome]) -> Seeds:
    """Each seed's best optima, repeated to fill the scene's number of starts."""
    scaling = problem.prior.scaling
    shape = (problem.scene.inference.starts, problem.prior.size + 1)
    lost = np.array([[*scaling.centre, np.inf]])
    tables = []
    for outcome in outcomes:
        rows = lost if outcome.value is None or not len(outcome.value) else outcome.value
        tables.append(np.resize(rows[rows[:, -1].argsort(kind="stable")], shape))
    table = np.array(tables)
    return Seeds(
        noise,
        optima=np.clip(scaling.to_scaled(table[..., :-1]), -1, 1),
        reached=table[..., -1],
        undefined=np.array([outcome.undefined for outcome in outcomes]),
        moved=np.ones(len(noise), dtype=bool),
    )


def _sample_seeds(
    problem: BlackBox, run: SimulatorResult, first: int
) -> Generator[SimulatorResult, None, SimulatorResult]:
    """Sample the accepted seeds from number `first` on.

    Yields:
        Snapshots that tell the progress.

    Returns:
        The run, with one more group if any seed was accepted.
    """
    epsilon = run.epsilon or 0.0
    numbers = first + np.flatnonzero(run.distances[first:] <= epsilon)
    if not len(numbers):
        return run
    prior = problem.prior
    inference = run.scene.inference
    seeds = run.seeds(numbers)
    count = inference.samples_per_region
    # A surrogate knows nothing far from its region.
    prior_count = 0 if inference.surrogate else int(tasks.PRIOR_SHARE * count)
    jobs = []
    for index, number in enumerate(numbers):
        rng = problem.rng("samples", int(number))
        optima = prior.scaling.to_user(seeds.optima[index, seeds.reached[index] <= epsilon])
        from_prior = prior.scaling.to_user(prior.draw(rng, prior_count))
        jobs.append((seeds.noise[index], optima, epsilon, count, from_prior, rng))
    outcomes = {}
    reported = monotonic()
    for index, outcome in problem.outcomes(tasks.sample, jobs):
        outcomes[index] = outcome
        if monotonic() - reported > _REPORT_SECONDS:
            reported = monotonic()
            sampled = run.accepted + len(outcomes)
            yield replace(run, doing=f"sampled {sampled:,} of {run.accepted + len(jobs):,} regions")
    ordered = [outcomes[index] for index in range(len(jobs))]
    failed = {
        int(number): each.failure for number, each in zip(numbers, ordered, strict=True) if each.failure
    }
    run = run.with_group(_group(problem, numbers, ordered, prior_count))
    run = replace(run, failed=failed | run.failed)
    yield run
    return run


def _group(problem: BlackBox, numbers: Floats, outcomes: list[Outcome], prior_count: int) -> Group:
    """Each point is weighted by prior / (density of its regions' points + prior_count · prior)."""
    prior = problem.prior
    by_owner: dict[int, tasks.SeedSamples] = {
        owner: outcome.value for owner, outcome in enumerate(outcomes) if outcome.value is not None
    }
    found = by_owner.values()
    owners = np.repeat(np.array(list(by_owner), dtype=int), [len(samples.thetas) for samples in found])
    thetas = np.concatenate([np.zeros((0, prior.size)), *(samples.thetas for samples in found)])
    points = np.clip(prior.scaling.to_scaled(thetas), -1, 1)
    proposal = np.concatenate([np.zeros(0), *(samples.density for samples in found)])
    proposal *= prior.scaling.rate(points).prod(axis=1)
    density = prior.unrestricted(points)
    weights = density / np.maximum(proposal + prior_count * density, 1e-300)
    calls = sum(outcome.calls for outcome in outcomes)
    group = Group.of(problem, numbers, _boxes(prior, by_owner), points, weights, owners, calls)
    outside = np.concatenate([np.zeros(0, dtype=bool), *(samples.outside for samples in found)])
    return replace(
        group,
        undefined=sum(outcome.undefined for outcome in outcomes),
        weight_outside=float(weights @ (outside & prior.allows(points))),
    )


def _boxes(prior: Prior, by_owner: dict[int, tasks.SeedSamples]) -> Boxes:
    """The regions' frames in scaled units, for the figures."""
    frames = [(owner, *frame) for owner, samples in by_owner.items() for frame in samples.frames]
    if not frames:
        return Boxes.none(prior.size)
    owner, optimum, centre, sides = map(np.array, zip(*frames, strict=True))
    scaling = prior.scaling
    centre = scaling.to_scaled(centre)
    sides = sides / scaling.rate(centre)[:, None]
    half = np.maximum(np.linalg.norm(sides, axis=-1), 1e-300)
    axes = sides / half[..., None]
    return Boxes(owner, scaling.to_scaled(optimum), centre, axes, half, singular_values=half)
