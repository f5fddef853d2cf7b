"""Choose how to compute a simulator scene, and do so as a stream of snapshots."""

from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter
from typing import Any

from .. import limits
from ..errors import InputError
from ..resources import Resources
from ..scene import SimulatorScene
from . import baselines
from .engines.black_box.fit import seed_by_seed
from .engines.black_box.problem import BlackBox, is_black_box
from .engines.ellipsoids.fit import ellipsoids
from .engines.per_row import apart
from .engines.pooled_boxes import pooled
from .exact_posterior import suits_hmc
from .posterior_checks import examined
from .problem import Problem
from .result import SimulatorResult
from .simulators import simulator_of
from .state import Engine

_BOXES_UP_TO = 4
# With this many more values than parameters, hardly a seed can match all rows at once.
_SURPLUS = 3


def problem_of(scene: SimulatorScene, resources: Resources | None = None) -> Problem:
    simulator = simulator_of(scene)
    if is_black_box(scene, simulator):
        problem: Problem = BlackBox(scene, simulator, resources or Resources())
    else:
        problem = Problem(scene, simulator)
    inference = scene.inference
    boxed = _suits_boxes(problem, limits.BOXED_PARAMETERS)
    if inference.method != "romc" and (isinstance(problem, BlackBox) or not boxed):
        raise InputError(
            f"inference.method: {inference.method} needs gradients, up to {limits.BOXED_PARAMETERS} "
            f"parameters and up to {limits.BOXED_VALUES} observed values. Use romc."
        )
    if inference.region == "box" and not (boxed or isinstance(problem, BlackBox)):
        raise InputError(
            f"inference.region: boxes take up to {limits.BOXED_PARAMETERS} parameters and "
            f"{limits.BOXED_VALUES} observed values. Use ellipsoids."
        )
    return problem


def fit(problem: Problem) -> Iterator[SimulatorResult]:
    started = perf_counter()
    for result in _with_baselines(problem):
        yield replace(result, timing={"total": perf_counter() - started})


def _suits_boxes(problem: Problem, parameters: int) -> bool:
    return problem.prior.size <= parameters and problem.observed.size <= limits.BOXED_VALUES


def _engine(problem: Problem) -> Engine:
    inference = problem.scene.inference
    if inference.method != "romc":
        return "pooled"
    hard = problem.values - problem.prior.size >= _SURPLUS and inference.rows != "together"
    if len(problem.observed) > 1 and (hard or inference.rows == "apart"):
        return "apart"
    if isinstance(problem, BlackBox):
        return "black box"
    boxes = inference.region == "box" if inference.region else _suits_boxes(problem, _BOXES_UP_TO)
    return "pooled" if boxes else "ellipsoids"


def _with_baselines(problem: Problem) -> Iterator[SimulatorResult]:
    engines: dict[Engine, Any] = {
        "pooled": pooled,
        "ellipsoids": ellipsoids,
        "black box": seed_by_seed,
        "apart": apart,
    }
    for result in engines[_engine(problem)](problem):
        if result.done:
            result = examined(result)
        yield result
    compare = problem.scene.inference.compare
    if "hmc" in compare and suits_hmc(problem):
        for found in baselines.hmc(problem):
            result = replace(result, baselines=result.baselines | {"hmc": found}) if found else result
            yield result
    if "rejection" in compare and result.epsilon is not None and result.engine != "apart":
        for found in baselines.rejection(problem, result.epsilon, result.simulator_calls):
            yield (result := replace(result, baselines=result.baselines | {"rejection": found}))
