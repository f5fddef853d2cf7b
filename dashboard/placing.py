"""Which page a scene belongs on."""

from typing import Any

from priorpad.core import limits
from priorpad.core.scene import AnyScene, Scene
from priorpad.core.scene.data import Evaluation

from .editor import AnyEditor
from .simulating.bench import Bench
from .sketching.workspace import Workspace
from .tabling.desk import Desk

EDITORS: dict[str, Any] = {"sketch": Workspace, "simulators": Bench, "tables": Desk}


def editor_for(scene: AnyScene) -> AnyEditor:
    page, scene = placed(scene)
    editor: AnyEditor = EDITORS[page](scene)
    return editor


def placed(scene: AnyScene) -> tuple[str, AnyScene]:
    """The page, and the scene as that page takes it."""
    if not isinstance(scene, Scene):
        return "simulators", scene
    if scene.tabular or not scene.sketchable:
        return "tables", scene
    if scene.data is not None and scene.data.table.size > limits.SKETCH_ROWS:
        return "tables", scene.model_copy(update={"evaluation": Evaluation()})
    return "sketch", scene
