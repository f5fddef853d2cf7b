"""One visitor's work on the Tables page."""

from priorpad.core.bnn.model import Model
from priorpad.core.bnn.result import Result
from priorpad.core.scene import Scene

from ..editor import Editor
from ..jobs import Job


class Desk(Editor[Scene, Model]):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene, Model)
        self.job: Job[Result] | None = None
        self.cancelled: Model | None = None
        self.tab = "Fit"
        self.first = 0  # of the inputs or beliefs on show
        self.choosing = False
        self.uploads = 0  # a new number clears the uploader

    def look_at(self, tab: str) -> None:
        self.tab, self.first = tab, 0

    def _reset_view(self) -> None:
        self.selected, self.choosing, self.first = None, False, 0
