"""Choose how to compute a simulator scene, and do so as a stream of snapshots."""

from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from time import perf_counter

from .. import limits
from ..errors import InputError
from ..findings import Code, Finding
from ..resources import Resources
from ..scene import SimulatorScene
from . import baselines
from .baselines import suits_hmc
from .driver import OutOfTime, Preparation, drive, seconds_allowed, unanswered, within_limits
from .engines import ellipsoids, per_row, pooled_boxes, sequential
from .engines.black_box import engine as black_box
from .engines.black_box.problem import BlackBox, is_black_box
from .handover import Fault, early_weight_faults, may_hand_over, nothing_to_optimise, weight_faults
from .predictive_checks import with_checks
from .problem import Problem
from .result import SimulatorResult
from .simulators import simulator_of
from .state import EngineName

_ENGINES: dict[EngineName, Callable[[Problem], Preparation]] = {
    "pooled": pooled_boxes.prepare,
    "ellipsoids": ellipsoids.prepare,
    "black box": black_box.prepare,
    "apart": per_row.prepare,
}
_BOXES_UP_TO = 4  # parameters, unless the scene asks for boxes
# With this many more values than parameters, hardly a seed can match all rows at once.
_SURPLUS_VALUES = 3


def problem_of(scene: SimulatorScene, resources: Resources | None = None) -> Problem:
    """Make a resolved scene ready to fit.

    Args:
        resources: Where a simulator without gradients runs. Left out, in local processes.

    Raises:
        InputError: The scene asks for a method or a region that its simulator cannot have.
    """
    simulator = simulator_of(scene)
    if is_black_box(scene, simulator):
        problem: Problem = BlackBox(scene, simulator, resources or Resources())
    else:
        problem = Problem(scene, simulator)
    inference = scene.inference
    has_gradients = not isinstance(problem, BlackBox)
    fits_boxes = problem.suits_boxes(limits.BOXED_PARAMETERS)
    if not inference.is_sound and not (has_gradients and fits_boxes):
        raise InputError(
            f"inference.method: {inference.method} needs gradients, up to {limits.BOXED_PARAMETERS} "
            f"parameters and up to {limits.BOXED_VALUES} observed values. Use romc."
        )
    if not inference.is_sound and problem.prior.scaling.discrete is not None:
        raise InputError(f"inference.method: {inference.method} takes no discrete prior. Use romc or smc.")
    if inference.region == "box" and has_gradients and not fits_boxes:
        raise InputError(
            f"inference.region: boxes take up to {limits.BOXED_PARAMETERS} parameters and "
            f"{limits.BOXED_VALUES} observed values. Use ellipsoids."
        )
    return problem


def fit(problem: Problem) -> Iterator[SimulatorResult]:
    """Snapshots of ROMC, and then of the baselines that the scene asks for. The last is the result."""
    started = perf_counter()
    for run in _snapshots(problem):
        yield replace(run, timing={"total": perf_counter() - started}, refit=sampled)


def sampled(problem: Problem) -> Iterator[SimulatorResult]:
    """Snapshots of the posterior alone, with no checks or baselines."""
    return within_limits(problem, _by_any_engine(problem))


def _snapshots(problem: Problem) -> Iterator[SimulatorResult]:
    try:
        for run in sampled(problem):
            if run.done:
                run = _checked(run)
            yield run
    finally:  # a result can simulate again
        problem.allow(seconds_allowed(problem.scene))
    yield from _with_baselines(run)


def _checked(run: SimulatorResult) -> SimulatorResult:
    try:
        return with_checks(run)
    except OutOfTime:
        return run if any(each.kind is Code.STOPPED_EARLY for each in run.recorded) else unanswered(run)


def _by_any_engine(problem: Problem) -> Generator[SimulatorResult]:
    """ROMC where it can serve, and sequential Monte Carlo from where it turns out that it cannot."""
    name = _choose_engine(problem)
    optimises = name not in ("smc", "apart") and problem.scene.inference.is_sound
    fault = nothing_to_optimise(problem) if optimises else None
    calls = 0
    if name != "smc" and fault is None:
        for run in drive(_ENGINES[name](problem), problem.enough_ess):
            if run.done and name != "apart" and may_hand_over(problem):
                fault = next(early_weight_faults(run) if name == "black box" else weight_faults(run), None)
            if fault is None:
                yield run
        if fault is None:
            return
        calls = run.simulator_calls
    recorded = (_handed_over(fault),) if fault else ()
    start = SimulatorResult(problem, (), engine="smc", solver_calls=calls, recorded=recorded)
    yield from drive(sequential.prepare(start), problem.enough_ess)


def _handed_over(fault: Fault) -> Finding:
    text = f"{fault.cause}. The run went on by sequential Monte Carlo ABC."
    return Finding(Code.HANDED_OVER, "note", text, {"cause": fault.kind.name.lower(), **fault.evidence})


def _choose_engine(problem: Problem) -> EngineName:
    inference = problem.scene.inference
    if inference.method != "romc":
        return "smc" if inference.method == "smc" else "pooled"
    overdetermined = problem.values - problem.prior.size >= _SURPLUS_VALUES
    rows_apart = inference.rows == "apart" if inference.rows else overdetermined
    if rows_apart and len(problem.observed) > 1:
        return "apart"
    if isinstance(problem, BlackBox):
        return "black box"
    boxes = inference.region == "box" if inference.region else problem.suits_boxes(_BOXES_UP_TO)
    return "pooled" if boxes else "ellipsoids"


def _with_baselines(run: SimulatorResult) -> Iterator[SimulatorResult]:
    problem = run.problem
    compare = problem.scene.inference.compare
    if "hmc" in compare and suits_hmc(problem):
        for baseline in baselines.hmc(problem):
            if baseline is not None:
                run = replace(run, baselines=run.baselines | {"hmc": baseline})
            yield run
    if "rejection" in compare and run.epsilon is not None and run.engine != "apart":
        for baseline in baselines.rejection(problem, run.epsilon, run.simulator_calls):
            run = replace(run, baselines=run.baselines | {"rejection": baseline})
            yield run
