"""From a scene to results: the one entry for the page, the command line and the Python API."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, TypeVar, cast, overload

from threadpoolctl import threadpool_limits

from .fitting.model import Model
from .loading import SceneSource, load
from .programs import enable_compile_cache
from .resources import Resources
from .results import stream as results
from .results.result import Result
from .results.stream import Focus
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
    """As `prepare`, for a scene that has been loaded already."""
    if not isinstance(scene, Scene):
        return simulator.problem_of(scene, resources)
    with _one_blas_thread():
        return Model(scene)


def _one_blas_thread() -> Any:
    """The matrices are small. More threads would spin on the chains' cores, and change the rounding."""
    import scipy.linalg  # noqa: F401 (its own BLAS has to be loaded to be limited)

    return threadpool_limits(1, "blas")


@overload
def stream(model: Model | Result, focus: Focus = ..., *, evaluate: bool = ...) -> Iterator[Result]: ...
@overload
def stream(model: Problem) -> Iterator[SimulatorResult]: ...
@overload
def stream(model: CalibrationPlan) -> Iterator[RankCalibration]: ...
def stream(
    model: Model | Result | Problem | CalibrationPlan,
    focus: Focus = lambda: "posterior",
    *,
    evaluate: bool = True,
) -> Iterator[Result | SimulatorResult | RankCalibration]:
    """Snapshots of a run as it goes. The last is the result.

    Args:
        model: What is run. A finished `Result` goes on to its report and its scene's sweep.
        focus: Names what is shown, and so sampled first: "prior", "posterior" or "both".
        evaluate: If false, a scene that asks for a report gets none yet.
    """
    enable_compile_cache()
    if isinstance(model, CalibrationPlan):
        return calibrations(model, simulator.sampled)
    if isinstance(model, Problem):
        return simulator.fit(model)
    if isinstance(model, Result):
        return model.evaluating()
    return results.snapshots(model, focus, evaluate=evaluate and model.scene.tabular)


def last_of(model: Model | Problem, snapshots: Iterator[Snapshot]) -> Snapshot:
    """Runs a `stream` to its end. After Ctrl-C, a simulator's run that has samples ends with those."""
    latest: Snapshot | None = None
    with _one_blas_thread() if isinstance(model, Model) else nullcontext():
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
        A `Result` for a function and a `SimulatorResult` for a simulator.
        Read `converged` and `findings` before anything else.

    Raises:
        InputError: The scene is bad. The message names the key and the cause.
    """
    model = prepare(scene)
    snapshots: Iterator[Result | SimulatorResult] = stream(model)
    return last_of(model, snapshots)
