"""Which page a scene belongs on."""

from typing import Any, cast

from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.romc.result import SimulatorResult
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.look import Look

from .editor import AnyEditor
from .simulator_editor import SimulatorEditor
from .sketch_editor import SketchEditor, belongs_on_the_pad
from .table_editor import TableEditor

EDITORS: dict[str, Any] = {"sketch": SketchEditor, "simulators": SimulatorEditor, "tables": TableEditor}
_OF_TABLES = ("fit", "effects", "beliefs", "importance", "sweep", "groups", "slices")
_OF_THE_PAD = ("main", "map", "panels", "gallery", "simulated", "parameters")


def editor_for(scene: AnyScene, result: Any = None) -> AnyEditor:
    """For a figure. With a result, it is on that result's own model."""
    page = page_of(scene, "tables")
    if result is None:
        return cast(AnyEditor, EDITORS[page](scene))
    if isinstance(result, SimulatorResult | RankCalibration):
        return SimulatorEditor(result.scene.model_copy(update={"view": scene.view}), model=result.problem)
    return cast(
        AnyEditor, EDITORS[page](result.scene.model_copy(update={"view": scene.view}), model=result.model)
    )


def page_of(scene: AnyScene, usual: str | None = None) -> str:
    """The one that its view asks for. Otherwise a table may be on either page, and `usual` says which."""
    if not isinstance(scene, Scene):
        return "simulators"
    look = scene.view or Look()
    if not scene.numeric_names:
        return "tables"
    is_table = scene.tabular or not scene.sketchable
    if is_table and (look.plot in _OF_TABLES or look.first):
        return "tables"
    if look.along or look.by or look.at or look.plot in _OF_THE_PAD or scene.experts:
        return "sketch"
    return "tables" if not belongs_on_the_pad(scene) or (is_table and usual == "tables") else "sketch"
