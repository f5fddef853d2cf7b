"""One visitor's work: the scene, its history, and how it is being looked at. Knows no Streamlit."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from priorpad.core.errors import InputError
from priorpad.core.run import prepare
from priorpad.core.scene import Belief, Scene, edits

from .figures.view import MapLayer, Show, View

UNDO_STEPS = 100


@dataclass(frozen=True)
class Notice:
    """Why an edit was refused, to be shown at the control that it came from."""

    text: str
    origin: str


class Workspace:
    def __init__(self, scene: Scene) -> None:
        self.model = prepare(edits.self_contained(scene))
        self.revision = 0
        self.selected: str | None = None
        self.notice: Notice | None = None
        self.show: Show | None = None
        self.map_layer: MapLayer | None = None
        self._past: deque[Scene] = deque(maxlen=UNDO_STEPS)
        self._future: list[Scene] = []

    @property
    def scene(self) -> Scene:
        return self.model.scene

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    @property
    def view(self) -> View:
        """What was chosen, as far as the scene allows it, or else what suits the scene."""
        if not len(self.model.data):
            # A prior's mean is often zero everywhere, so one draw says more.
            return View("prior", self.map_layer or "draw")
        show = self.show or ("posterior" if len(self.scene.inputs) == 1 else "both")
        return View(show, self.map_layer or ("draw" if show == "prior" else "mean"))

    def belief(self, belief_id: str | None) -> Belief | None:
        return next((belief for belief in self.scene.beliefs if belief.id == belief_id), None)

    def edit(self, change: Callable[[Scene], Scene], origin: str = "pad") -> None:
        """Apply a change as one undo step. A refused one leaves all as it was, and a notice."""
        try:
            before, after = self.scene, change(self.scene)
            if after != before:
                self._become(after)
                self._past.append(before)
                self._future.clear()
        except InputError as error:
            self.notice = Notice(_in_page_words(str(error)), origin)
        else:
            self.notice = None

    def open(self, read: Callable[[], Scene], origin: str = "pad") -> None:
        self.edit(lambda _: edits.self_contained(read()), origin)
        if self.notice is None:
            self.selected = self.show = self.map_layer = None

    def undo(self) -> None:
        if self._past:
            self._future.append(self.scene)
            self._become(self._past.pop())

    def redo(self) -> None:
        if self._future:
            self._past.append(self.scene)
            self._become(self._future.pop())

    def _become(self, scene: Scene) -> None:
        self.model = prepare(scene)
        self.revision += 1
        self.notice = None
        if self.belief(self.selected) is None:
            self.selected = None


def _in_page_words(message: str) -> str:
    """The cards count from 1, and a sentence starts with a capital."""
    message = re.sub(r"^beliefs\[(\d+)]\.", lambda found: f"belief {int(found[1]) + 1}, ", message)
    return message[:1].upper() + message[1:]
