"""One visitor's work on the sketch page: the scene, and how it is being looked at. Knows no Streamlit."""

from typing import Any

from priorpad.core.editing import edits
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Scene
from priorpad.core.scene.look import Look

from ..plots.view import View
from .editor import Editor


class SketchEditor(Editor[Scene, Model]):
    _speaker: str | None = None
    tables_used = 0  # a new number brings the plot into view, as its button lies far down the page

    @property
    def speaker(self) -> str | None:
        """The expert to whom new beliefs belong. With none, they belong to all."""
        return self._speaker if self._speaker in _expert_names(self.scene) else None

    def listen_to(self, expert: str | None) -> None:
        self._speaker = expert

    def _become(self, scene: Scene) -> None:
        before = _expert_names(self.scene)
        after = _expert_names(scene)
        super()._become(scene)
        if self._speaker in before and self._speaker not in after and len(before) == len(after):
            self._speaker = after[before.index(self._speaker)]  # who has been renamed

    def attributed(self, scene: Scene) -> Scene:
        known = {belief.id for belief in self.scene.beliefs}
        for belief in scene.beliefs if self.speaker else ():
            if belief.id and belief.id not in known:
                scene = edits.update_belief(scene, belief.id, expert=self.speaker)
        return scene

    @property
    def view(self) -> View:
        """What was chosen, as far as the scene allows it, or else what suits the scene."""
        pushing = [(b.id != self.selected, i) for i, b in enumerate(self.scene.beliefs) if b.form != "cosine"]
        push = (min(pushing)[1], self.pushed_from) if pushing else None
        band = self.band or "function"
        if not len(self.model.data):
            # A prior's mean is often zero everywhere, so one draw says more.
            return View("prior", self.map_layer or "draw", push, band)
        show = self.show or ("posterior" if len(self.scene.inputs) == 1 else "both")
        return View(show, self.map_layer or ("draw" if show == "prior" else "mean"), push, band)

    @property
    def choices(self) -> dict[str, Any]:
        return {"show": self.show, "map": self.map_layer, "band": self.band}

    def _take_view(self, look: Look) -> None:
        self.selected = None
        self.show = look.show
        self.map_layer = look.map
        self.band = look.band
        # They outlive an edit, so that the old picture fades instead of vanishing, but not another scene.
        self.last_draws: dict[str, Draws] = {}
        self.pushed_from: tuple[float, ...] | None = None


def _expert_names(scene: Scene) -> list[str]:
    return [expert.name for expert in scene.experts or ()]
