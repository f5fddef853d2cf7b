"""One visitor's work on the sketch page: the scene, and how it is being looked at. Knows no Streamlit."""

from priorpad.core.bnn.model import Model
from priorpad.core.scene import Scene

from ..editor import Editor
from ..figures.view import MapLayer, Show, View


class Workspace(Editor[Scene, Model]):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, Model)
        self.show: Show | None = None
        self.map_layer: MapLayer | None = None

    @property
    def view(self) -> View:
        """What was chosen, as far as the scene allows it, or else what suits the scene."""
        if not len(self.model.data):
            # A prior's mean is often zero everywhere, so one draw says more.
            return View("prior", self.map_layer or "draw")
        show = self.show or ("posterior" if len(self.scene.inputs) == 1 else "both")
        return View(show, self.map_layer or ("draw" if show == "prior" else "mean"))

    def _reset_view(self) -> None:
        self.selected = self.show = self.map_layer = None
