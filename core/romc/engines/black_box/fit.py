"""Solve and sample seeds in rounds. The rounds' sizes follow from the results alone, not from the workers."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from time import monotonic
from typing import TypeAlias

import numpy as np

from .... import limits
from ....arrays import Floats
from ....scene.simulator import Quantile
from ...boxes import Boxes
from ...epsilon import choose_epsilon, noise_spread
from ...result import SimulatorResult
from ...seeds import Seeds, spread_starts
from ...weighting import Group
from . import tasks
from .checkpoint import Checkpoint
from .guard import Outcome
from .problem import BlackBox

_SCOUTS, _PILOT = 24, 128  # the first try every start; the others, with them, choose ε
_WANTED_ESS = 400
_MOST_SEEDS = 16_384
_HOPELESS_SEEDS = 512
_REPORT_SECONDS = 0.5

Steps: TypeAlias = Generator[SimulatorResult, None, SimulatorResult]


def seed_by_seed(problem: BlackBox) -> Iterator[SimulatorResult]:
    inference = problem.scene.inference
    run = SimulatorResult(problem, (), engine="black box", shape=problem.shape)
    most = inference.seeds or min(_MOST_SEEDS, limits.ROMC_SAMPLES // inference.samples_per_region)
    starts = inference.starts
    run = yield from solving(run, min(_SCOUTS, most), starts)
    scouts = run.batches[0]
    agree = np.all(np.ptp(scouts.optima, axis=1) < 0.02 * problem.prior.breadth, axis=1)[
        np.isfinite(scouts.distance)
    ]
    starts = 1 if agree.all() and inference.optimiser != "bayesian" else starts
    needs_all = inference.seeds is not None and isinstance(inference.epsilon, Quantile)
    run = yield from solving(run, (most if needs_all else min(_PILOT, most)) - run.kept, starts)
    pilot = Seeds.join(list(run.batches))
    spread = noise_spread(problem, pilot)
    run = replace(run, epsilon=choose_epsilon(problem, pilot, spread), noise_spread=spread)
    sampled = 0
    while True:
        run = yield from _sampling(run, sampled)
        sampled = run.kept
        hopeless = sampled >= _HOPELESS_SEEDS and not run.ess
        if sampled >= most or (not inference.seeds and (run.ess >= _WANTED_ESS or hopeless)):
            break
        wanted = most if inference.seeds else int(1.1 * sampled * _WANTED_ESS / max(run.ess, 1))
        run = yield from solving(run, min(max(32, wanted - sampled), 4 * sampled, most - sampled), starts)
    if not (problem.resources.keeps_seeds or problem.resources.checkpoint):
        _checkpoint(problem).forget()
    yield replace(run, done=True)


def solving(run: SimulatorResult, count: int, starts: int) -> Steps:
    """Progress, and at last the run with `count` more seeds."""
    problem = run.problem
    assert isinstance(problem, BlackBox)
    numbers = range(run.kept, run.kept + count)
    checkpoint = _checkpoint(problem)
    rngs = [problem.rng("seeds", number) for number in numbers]
    noise = [problem.draw_noise(rng, 1)[0] for rng in rngs]
    stored = checkpoint.read()
    found = {i: stored[number, starts] for i, number in enumerate(numbers) if (number, starts) in stored}
    if not _still_true(problem, noise, found):
        checkpoint.forget()
        found = {}
    left = [index for index in range(count) if index not in found]
    reported = 0.0
    fresh: dict[tuple[int, int], Outcome] = {}
    jobs = [
        (noise[i], problem.prior.scaling.to_user(spread_starts(problem, rngs[i], 1, starts)[0]), rngs[i])
        for i in left
    ]
    try:
        for place, outcome in problem.outcomes(tasks.solve, jobs):
            found[index := left[place]] = outcome
            fresh |= {} if outcome.failure else {(numbers[index], starts): outcome}
            if monotonic() - reported > _REPORT_SECONDS:
                checkpoint.write(fresh)
                fresh = {}
                reported = monotonic()
                yield replace(run, doing=f"solved {run.kept + len(found):,} of {numbers.stop:,} seeds")
    finally:
        checkpoint.write(fresh)
    if count:
        outcomes = [found[index] for index in range(count)]
        run = replace(
            run,
            batches=(*run.batches, _seeds(problem, np.array(noise), outcomes)),
            solver_calls=run.solver_calls + sum(each.calls for each in outcomes),
            failed=run.failed
            | {n: each.failure for n, each in zip(numbers, outcomes, strict=True) if each.failure},
        )
        yield run
    return run


def _checkpoint(problem: BlackBox) -> Checkpoint:
    return Checkpoint(problem.resources.checkpoint, problem.identity)


def _still_true(problem: BlackBox, noise: list[Floats], stored: dict[int, Outcome]) -> bool:
    """The code may have changed since, so a few stored optima are simulated again."""
    if not (some := list(stored)[:: len(stored) // 8 + 1]):
        return True
    rows = np.array([stored[index].value[0] for index in some])
    gaps = problem.residuals(
        np.array([noise[index] for index in some]), problem.prior.scaling.to_scaled(rows[:, :-1])
    )
    again = np.nan_to_num(np.linalg.norm(gaps, axis=1), nan=np.inf, posinf=np.inf)
    return bool(np.allclose(again, rows[:, -1], rtol=1e-6, atol=1e-9 * (np.abs(problem.observed).max() or 1)))


def _seeds(problem: BlackBox, noise: Floats, outcomes: list[Outcome]) -> Seeds:
    """Each seed's best optima, repeated to fill the scene's number of starts."""
    size = problem.prior.size
    width = problem.scene.inference.starts
    lost = np.array([[*problem.prior.scaling.centre, np.inf]])
    rows = [lost if each.value is None or not len(each.value) else each.value for each in outcomes]
    table = np.array(
        [np.resize(each[each[:, -1].argsort(kind="stable")], (width, size + 1)) for each in rows]
    )
    undefined = np.array([each.undefined for each in outcomes])
    optima = np.clip(problem.prior.scaling.to_scaled(table[..., :-1]), -1, 1)
    return Seeds(noise, optima, table[..., -1], undefined, np.ones(len(noise), dtype=bool))


def _sampling(run: SimulatorResult, first: int) -> Steps:
    """Progress, and at last the run with a group for the accepted seeds from `first` on."""
    problem = run.problem
    epsilon = run.epsilon or 0.0
    assert isinstance(problem, BlackBox)
    prior = problem.prior
    inference = run.scene.inference
    numbers = first + np.flatnonzero(run.distances[first:] <= epsilon)
    if not len(numbers):
        return run
    seeds = run.seeds(numbers)
    count = inference.samples_per_region
    jobs = []
    # A surrogate knows nothing far from its region.
    from_prior = 0 if inference.surrogate else int(tasks.PRIOR_SHARE * count)
    for index, number in enumerate(numbers):
        rng = problem.rng("samples", int(number))
        optima = seeds.optima[index, seeds.reached[index] <= epsilon]
        anywhere = prior.scaling.to_user(prior.draw(rng, from_prior))
        jobs.append((seeds.noise[index], prior.scaling.to_user(optima), epsilon, count, anywhere, rng))
    found = {}
    reported = monotonic()
    for index, outcome in problem.outcomes(tasks.sample, jobs):
        found[index] = outcome
        if monotonic() - reported > _REPORT_SECONDS:
            reported = monotonic()
            yield replace(
                run, doing=f"sampled {run.accepted + len(found):,} of {run.accepted + len(jobs):,} regions"
            )
    outcomes = [found[index] for index in range(len(jobs))]
    failed = {int(n): each.failure for n, each in zip(numbers, outcomes, strict=True) if each.failure}
    yield (
        run := replace(
            run,
            groups=(*run.groups, _group(problem, numbers, outcomes, from_prior)),
            failed=failed | run.failed,
        )
    )
    return run


def _group(problem: BlackBox, numbers: Floats, outcomes: list[Outcome], from_prior: int) -> Group:
    prior = problem.prior
    scaling = problem.prior.scaling
    values = {index: each.value for index, each in enumerate(outcomes) if each.value is not None}
    points = scaling.to_scaled(
        np.concatenate([np.zeros((0, prior.size)), *(each[0] for each in values.values())])
    )
    owners = np.repeat(np.array([*values], dtype=int), [len(each[0]) for each in values.values()])
    points = np.clip(points, -1, 1)
    proposal = np.concatenate([np.zeros(0), *(each[1] for each in values.values())])
    proposal *= scaling.rate(points).prod(axis=1)
    density = prior.unrestricted(points)
    weights = density / np.maximum(proposal + from_prior * density, 1e-300)
    frames = [(index, *frame) for index, each in values.items() for frame in each[2]]
    boxes = Boxes.none(prior.size)
    if frames:
        owner, optimum, centre, sides = map(np.array, zip(*frames, strict=True))
        sides = sides / scaling.rate(scaling.to_scaled(centre))[:, None]
        half = np.maximum(np.linalg.norm(sides, axis=-1), 1e-300)
        boxes = Boxes(
            owner, scaling.to_scaled(optimum), scaling.to_scaled(centre), sides / half[..., None], half, half
        )
    group = Group.of(problem, numbers, boxes, points, weights, owners, sum(each.calls for each in outcomes))
    return replace(group, undefined=sum(each.undefined for each in outcomes))
