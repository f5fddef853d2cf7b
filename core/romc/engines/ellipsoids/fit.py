"""Pilot, adapt the noise's distribution, then solve and sample until the ESS is enough."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....arrays import Floats
from ....scene.simulator import Quantile
from ...boxes import Boxes
from ...epsilon import choose_epsilon, least_epsilon, noise_spread
from ...importance_tilt import Tilt, tempered
from ...posterior import effective_size
from ...problem import Problem
from ...result import SimulatorResult
from ...seeds import Seeds
from ...weighting import Group
from . import kernels
from .sampling import frames, sample
from .solving import Solved, Solver

_PILOT = 256
_ROUNDS = 24
_DRAWN = 128
# There is one sample a seed, and a repeat among them shows far sooner in many dimensions.
_WANTED_ESS = 10_000
_MOST_SEEDS = 2_000_000
_MOST_WORK = 6e10
_HOPELESS_SEEDS = 20_000
_MOST_OUTSIDE = 0.1


def ellipsoids(problem: Problem) -> Iterator[SimulatorResult]:
    solver = Solver.of(problem)
    pilot = solver.solve(problem.rng("pilot", 4), _PILOT)
    solver = solver.with_starts(pilot)
    spread = noise_spread(problem, pilot.seeds)
    run = SimulatorResult(
        problem,
        (pilot.seeds,),
        engine="ellipsoids",
        shape="ellipsoid",
        noise_spread=spread,
        solver_calls=pilot.calls,
    )
    epsilon = choose_epsilon(problem, pilot.seeds, spread)
    for number in range(_ROUNDS if len(solver.tilt.knots) else 0):
        yield replace(run, doing=f"adapting the noise, round {number + 1}")
        seeds = [
            solver.solve(problem.rng("adapt", number, part), _batch(solver)) for part in range(_parts(solver))
        ]
        run = replace(run, solver_calls=run.solver_calls + sum(each.calls for each in seeds))
        before = epsilon
        if not isinstance(problem.scene.inference.epsilon, Quantile):
            epsilon = choose_epsilon(problem, Seeds.join([each.seeds for each in seeds]), spread)
        # An automatic ε that is still above its floor comes down as the seeds come closer.
        aim = (
            epsilon if problem.scene.inference.epsilon else max(0.6 * epsilon, least_epsilon(problem, spread))
        )
        weights, power = tempered(np.concatenate([_worth(solver, each, aim) for each in seeds]))
        if not weights.any() or (aim < epsilon and number > 1 and epsilon > 0.97 * before):
            break
        solver = replace(solver, tilt=Tilt.fitted(np.concatenate([each.shares for each in seeds]), weights))
        if power == 1 and aim == epsilon == before:
            break
    yield from _sampled(solver, replace(run, batches=(), epsilon=epsilon), epsilon)


def _batch(solver: Solver) -> int:
    return max(256, 4 * solver.tile // solver.starts)


def _parts(solver: Solver) -> int:
    return max(1, 4_096 // _batch(solver))


def _worth(solver: Solver, seeds: Solved, epsilon: float) -> Floats:
    """Roughly the log weight that each seed would get, with a soft edge at ε that leads the others in."""
    best = np.arange(len(seeds)), seeds.reached.argmin(axis=1)
    thinness = np.log(np.diagonal(seeds.factors[best], axis1=1, axis2=2)).sum(axis=1)
    beyond = np.maximum(seeds.reached[best] / epsilon - 1, 0)
    return np.asarray(seeds.log_ratio + solver.log_prior(seeds.optima[best]) - thinness - 2 * beyond**2)


def _sampled(solver: Solver, run: SimulatorResult, epsilon: float) -> Iterator[SimulatorResult]:
    problem = solver.problem
    asked = solver.problem.scene.inference.seeds
    work = solver.starts * (len(solver.solved) ** 2 * problem.observed.size + 5_000)
    most = asked or int(np.clip(_MOST_WORK / work, 2_048, _MOST_SEEDS))
    solved = 0
    offset = None
    outside = 0.0
    weights = np.zeros(0)
    while solved < most and (asked or effective_size(weights) < _WANTED_ESS):
        if not asked and solved >= _HOPELESS_SEEDS and not weights.any():
            break
        rng = problem.rng("seeds", solved)
        seeds = solver.solve(rng, min(_batch(solver), most - solved))
        distances = seeds.reached.min(axis=1)
        run = run.with_solved(seeds.seeds, seeds.calls)
        if len(numbers := np.flatnonzero(distances <= epsilon)):
            points, log_weights, spilt = sample(solver, seeds[numbers], epsilon, rng)
            # Volumes underflow in many dimensions, so all weights are relative to the first ones.
            offset = log_weights.max() if offset is None or offset == -np.inf else offset
            own = np.exp(np.minimum(log_weights - max(offset, -1e300), 300))
            boxes = (
                Boxes.none(problem.prior.size) if solved else frames(solver, seeds[numbers[:_DRAWN]], epsilon)
            )
            calls = len(numbers) * solver.starts * kernels.TRIES
            group = Group.of(problem, solved + numbers, boxes, points, own, np.arange(len(own)), calls)
            run = replace(run, groups=(*run.groups, group))
            outside = outside + own @ spilt
            weights = np.concatenate([weights, group.weights])
        solved += len(seeds)
        yield run
    total = sum(group.free_weights.sum() for group in run.groups)
    curved = (
        "The regions are not close to ellipsoids, so parts of them may be missed. "
        "Lower ε, or with up to 10 parameters set inference.region to box."
    )
    yield replace(run, done=True, notes=(curved,) * bool(outside > _MOST_OUTSIDE * total))
