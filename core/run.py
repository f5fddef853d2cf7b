"""From a scene to results: the one entry for the page, the command line and the Python API."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import TypeVar, cast, overload

from threadpoolctl import threadpool_limits

from . import compile_cache
from .evaluation import fit as study
from .fitting import fit as network
from .fitting.model import Model
from .fitting.pooling import pool
from .fitting.result import Result
from .loading import SceneSource, load
from .resources import Resources
from .romc import fit as simulator
from .romc.calibration import CalibrationPlan, RankCalibration, calibrations
from .romc.driver import interrupted
from .romc.problem import Problem
from .romc.result import SimulatorResult
from .scene import AnyScene, Scene

Snapshot = TypeVar("Snapshot")


def prepare(scene: SceneSource, resources: Resources | None = None) -> Model | Problem:
    """Check everything about a scene without sampling it. Bad input raises InputError."""
    return prepare_resolved(load(scene), resources)


def prepare_resolved(scene: AnyScene, resources: Resources | None = None) -> Model | Problem:
    """The same for a scene that has been loaded already."""
    return Model(scene) if isinstance(scene, Scene) else simulator.problem_of(scene, resources)


@overload
def stream(model: Model, focus: network.Focus = ...) -> Iterator[Result]: ...
@overload
def stream(model: Problem) -> Iterator[SimulatorResult]: ...
@overload
def stream(model: CalibrationPlan) -> Iterator[RankCalibration]: ...
def stream(
    model: Model | Problem | CalibrationPlan, focus: network.Focus = lambda: "posterior"
) -> Iterator[Result | SimulatorResult | RankCalibration]:
    """Snapshots of a run as it goes. The last is the result."""
    compile_cache.enable()
    if isinstance(model, CalibrationPlan):
        return calibrations(model, simulator.sampled)
    if isinstance(model, Problem):
        return simulator.fit(model)
    if model.scene.tabular and len(model.data):
        return _answered(study.fit(model))
    return _answered(pool(model, focus) if model.scene.experts else network.fit(model, focus))


def _answered(snapshots: Iterator[Result]) -> Iterator[Result]:
    """The same, and more of the last while any draws are made that the scene's questions need."""
    for result in snapshots:
        yield result
    for _, sampling in result.samplings if result.scene.questions else ():
        for _ in sampling.steps():
            yield result


def last_of(model: Model | Problem, snapshots: Iterator[Snapshot]) -> Snapshot:
    """Work through them. After Ctrl-C, a simulator's run that has samples ends with those, marked as such."""
    latest: Snapshot | None = None
    # The matrices are small, and BLAS's idle threads would spin on the cores that the chains need.
    with threadpool_limits(1, "blas") if isinstance(model, Model) else nullcontext():
        try:
            for snapshot in snapshots:
                latest = snapshot
        except KeyboardInterrupt:
            if not (isinstance(latest, SimulatorResult) and len(latest.posterior)):
                raise
            return cast(Snapshot, interrupted(latest))
    assert latest is not None
    return latest


def run(scene: SceneSource) -> Result | SimulatorResult:
    """Compute a scene to its end.

    Args:
        scene: A path, a built-in scene's name, a dict, or a loaded scene.

    Returns:
        A `Result` for a network, a `TableResult` for a table and a `SimulatorResult` for a simulator.
        Read `converged` and `warnings` before anything else.

    Raises:
        InputError: The scene is bad. The message names the key and the cause.
    """
    model = prepare(scene)
    snapshots: Iterator[Result | SimulatorResult] = stream(model)
    return last_of(model, snapshots)
