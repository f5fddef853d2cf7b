"""Choose how to compute a simulator scene, and do so as a stream of snapshots."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from itertools import compress
from time import perf_counter

import numpy as np

from .. import limits, thresholds
from ..errors import InputError, listed, quote
from ..findings import Code, Finding
from ..resources import Resources
from ..scene import SimulatorScene
from . import baselines
from .baselines import suits_hmc
from .black_box.problem import BlackBox, is_black_box
from .calls import OutOfCalls, Simulations
from .distance import Distance
from .driver import FIRST_LOOK, Clock, spent
from .handover import TOO_FEW_CALLS, Fault, Unsuited, least_useful_ess, may_hand_over, weight_faults
from .learned import learned
from .loop import Work, grown
from .predictive_checks import calls_to_check, with_checks
from .problem import Problem
from .result import SimulatorResult
from .seeds import Solver
from .simulators import simulator_of, with_open_draws
from .survey import slopes_of, survey

_LEAST_CALLS_A_SAMPLE = 10  # by seeds, with their pilot
_LEAST_TO_LEARN = 500  # calls


def problem_of(scene: SimulatorScene, resources: Resources | None = None) -> Problem:
    """Make a resolved scene ready to fit.

    Args:
        resources: Where a simulator that JAX cannot compile runs. Left out, in local processes.

    Raises:
        InputError: The scene asks for a method or a region that its simulator cannot have.
    """
    simulator = simulator_of(scene)
    inference = scene.inference
    size = len(scene.parameters)
    if is_black_box(scene, simulator):
        problem: Problem = BlackBox(scene, simulator, resources or Resources())
    else:
        problem = Problem(scene, with_open_draws(simulator, size))
    if not inference.is_sound and size > limits.BOXED_PARAMETERS:
        raise InputError(
            f"inference.method: {inference.method} takes up to {limits.BOXED_PARAMETERS} parameters."
        )
    if not inference.is_sound and problem.prior.scaling.discrete is not None:
        raise InputError(f"inference.method: {inference.method} takes no discrete prior. Use romc or smc.")
    if inference.region == "box" and problem.drawable and size > limits.BOXED_PARAMETERS:
        raise InputError(
            f"inference.region: boxes take up to {limits.BOXED_PARAMETERS} parameters. Use ellipsoids."
        )
    return problem


def fit(problem: Problem) -> Iterator[SimulatorResult]:
    """Snapshots of the run, and then of the baselines that the scene asks for. The last is the result."""
    started = perf_counter()
    for run in _with_baselines(problem):
        yield replace(run, timing={"total": perf_counter() - started}, refit=sampled)


def sampled(problem: Problem, *, checked: bool = False) -> Generator[SimulatorResult, None, SimulatorResult]:
    """Snapshots of the posterior, within the scene's calls and time. The last alone is `done`."""
    simulations = Simulations(problem)
    clock = Clock(simulations)
    run = SimulatorResult(problem, Distance.plain(problem), doing=FIRST_LOOK)
    has_ended = False
    try:
        with simulations.keeping(calls_to_check(simulations) if checked else 0):
            run = yield from clock.watch(run, _posterior(simulations, run))
        seeds = problem.scene.inference.seeds
        is_short = (
            run.seed_count < seeds if seeds and not run.is_learned else run.ess < thresholds.SIMULATOR_ESS
        )
        if run.stop_reason == "budget" and is_short and simulations.budget < np.inf:
            limit = problem.scene.inference.max_calls or simulations.budget
            run = spent(run, f"its {limit:,} simulator calls", "max_calls", limit)
        if checked:
            clock.extend()
            run = yield from clock.watch(replace(run, doing="checking"), with_checks(simulations, run))
        has_ended = not clock.has_run_out
    finally:
        problem.allow(problem.seconds_allowed)  # a result can simulate again
        if simulations.checkpoint:
            simulations.checkpoint.close(ended=has_ended)
    run = replace(run, done=True, doing=None)
    yield run
    return run


def _posterior(simulations: Simulations, run: SimulatorResult) -> Work:
    """By solved seeds where they can serve, and by another method once it turns out that they cannot."""
    problem = run.problem
    inference = problem.scene.inference
    size = problem.prior.size
    rng = problem.rng("pilot", 1)
    distance, warm_starts = yield from survey(simulations)
    run = replace(run, distance=distance)
    # With more values than parameters, no seed can match all rows exactly.
    is_overdetermined = distance.values > size
    is_apart = inference.rows == "apart" if inference.rows else is_overdetermined
    if is_apart and len(problem.observed) > 1 and inference.method == "romc":
        return (yield from learned(simulations, replace(run, engine="apart")))
    distance = yield from distance.measured(simulations, problem.prior.draw(rng, 16), rng)
    run = replace(run, distance=distance)
    solver = Solver(simulations, distance, np.arange(0), warm_starts)
    if inference.method == "smc":
        return (yield from grown(solver, replace(run, engine="smc")))
    found = yield from _by_solved_seeds(solver, run)
    if isinstance(found, SimulatorResult):
        return found
    can_learn = simulations.left >= _LEAST_TO_LEARN and not problem.own_distance
    # Where solved seeds weigh unevenly, so would plain simulations.
    is_hard = size > limits.FEW_PARAMETERS if found is TOO_FEW_CALLS else found.kind is not Code.HANDED_OVER
    learns = can_learn and is_hard
    method = "a likelihood that it learned from simulations" if learns else "sequential Monte Carlo ABC"
    note = Finding(Code.HANDED_OVER, "note", f"{found.cause}. The run went on by {method}.", found.evidence)
    run = replace(run.with_findings(note), engine="learned" if learns else "smc")
    return (yield from learned(simulations, run) if learns else grown(solver, run))


def _by_solved_seeds(
    solver: Solver, run: SimulatorResult
) -> Generator[SimulatorResult | None, None, SimulatorResult | Fault]:
    simulations = solver.simulations
    problem = run.problem
    inference = problem.scene.inference
    prior = problem.prior
    is_optional = may_hand_over(problem)
    if is_optional and simulations.budget < _LEAST_CALLS_A_SAMPLE * least_useful_ess(problem):
        return TOO_FEW_CALLS
    try:
        slopes = yield from slopes_of(simulations, solver.distance)
        solved = slopes.solved
        # These work on all the parameters or on none. An exact match needs no search by a user's distance.
        in_workers = isinstance(problem, BlackBox) and (problem.has_optimiser or callable(inference.region))
        is_own = problem.own_distance and not inference.optimiser and not callable(inference.region)
        if (in_workers and not (is_own and len(solved) == solver.distance.values)) or not inference.is_sound:
            is_hopeless = prior.scaling.discrete is not None or (is_optional and len(solved) < prior.size)
            solved = np.arange(0 if is_hopeless else prior.size)
        if not len(solved):
            names = list(compress(problem.scene.parameter_names, slopes.stepwise | ~slopes.stepwise.any()))
            cause = f"The outputs have no slope that pins down {listed(map(quote, names))}"
            return Fault(Code.HANDED_OVER, f"{cause}, so there is nothing to optimise", {"parameters": names})
        distance = replace(solver.distance, is_fine=True)
        solver = replace(solver, distance=distance, solved=solved, constant=slopes.constant)
        found = yield from grown(solver, run)
    except Unsuited as error:
        return error.fault
    except OutOfCalls:
        if is_optional:
            return TOO_FEW_CALLS
        raise
    if not is_optional or simulations.left < simulations.budget / 3:
        return found
    return next(weight_faults(found), found)


def _with_baselines(problem: Problem) -> Iterator[SimulatorResult]:
    run = yield from sampled(problem, checked=True)
    compare = problem.scene.inference.compare
    if "hmc" in compare and suits_hmc(problem):
        for baseline in baselines.hmc(problem):
            if baseline is not None:
                run = replace(run, baselines=run.baselines | {"hmc": baseline})
            yield run
    if "rejection" in compare and run.epsilon is not None and not run.is_learned:
        for baseline in baselines.rejection(run.distance, run.epsilon, run.simulator_calls):
            run = replace(run, baselines=run.baselines | {"rejection": baseline})
            yield run
