"""Have the workers solve seeds, but for those that an interrupted run has left on disk."""

from collections.abc import Generator
from dataclasses import replace
from time import monotonic

import numpy as np

from ....arrays import Floats
from ...result import SimulatorResult
from ...seeds import Seeds
from . import tasks
from .checkpoint import Checkpoint
from .guard import Outcome
from .problem import BlackBox
from .starts import Starts

REPORT_SECONDS = 0.5
_RECHECKED_SEEDS = 8


def checkpoint_of(problem: BlackBox) -> Checkpoint:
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
    checkpoint = checkpoint_of(problem)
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
            if monotonic() - reported > REPORT_SECONDS:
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
