"""Which page a scene belongs on."""

from typing import Any, cast

from priorpad.core import limits
from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.data import Evaluation

from .editor import AnyEditor
from .simulator_editor import SimulatorEditor
from .sketch_editor import SketchEditor
from .table_editor import TableEditor

EDITORS: dict[str, Any] = {"sketch": SketchEditor, "simulators": SimulatorEditor, "tables": TableEditor}


def editor_for(scene: AnyScene, result: Any = None) -> AnyEditor:
    """With a result, it is on that result's own model, however many rows the page would take."""
    page, as_placed = assign_page(scene)
    if result is None:
        return cast(AnyEditor, EDITORS[page](as_placed))
    if isinstance(result, SimulatorResult | RankCalibration):
        return SimulatorEditor(result.scene.model_copy(update={"view": scene.view}), model=result.problem)
    kind = SketchEditor if result.scene.sketchable and not result.scene.tabular else TableEditor
    return kind(result.scene.model_copy(update={"view": scene.view}), model=result.model)


def assign_page(scene: AnyScene) -> tuple[str, AnyScene]:
    """The page, and the scene as that page takes it."""
    if not isinstance(scene, Scene):
        return "simulators", scene
    if scene.tabular or not scene.sketchable:
        return "tables", scene
    if scene.data is not None and scene.data.table.size > limits.SKETCH_ROWS:
        return "tables", scene.model_copy(update={"evaluation": Evaluation()})
    return "sketch", scene
