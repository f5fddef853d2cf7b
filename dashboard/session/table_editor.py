"""One visitor's work on the Tables page."""

from typing import Any

from priorpad.core.fitting.model import Model
from priorpad.core.results.result import Result
from priorpad.core.scene import Scene
from priorpad.core.scene.look import Look

from ..plots.tables.tabs import TABS
from ..server.jobs import Job
from .editor import Editor


class TableEditor(Editor[Scene, Model]):
    cancelled: Job[Result] | None = None  # until the scene changes
    uploads = 0  # a new number clears the uploader

    def cancel(self, job: Job[Result]) -> None:
        if job.subject is self.model and not job.finished:
            job.retire()
            self.cancelled = job

    def _become(self, scene: Scene) -> None:
        super()._become(scene)
        self.cancelled = None

    def look_at(self, tab: str) -> None:
        self.tab = tab
        self.first = 0

    @property
    def choices(self) -> dict[str, Any]:
        return {
            "plot": None if self.tab == "Fit" else self.tab.lower(),
            "first": self.first + 1 if self.first else None,
        }

    def _take_view(self, look: Look) -> None:
        self.selected = None
        self.choosing = False
        offered = TABS if len(self.model.data) else ("Convergence",)
        self.tab = next((tab for tab in offered if tab.lower() == look.plot), "Fit")
        self.first = (look.first or 1) - 1  # of the inputs or beliefs on show
