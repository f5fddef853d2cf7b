"""What the Tables page's channel carries at any moment of a run."""

from dataclasses import dataclass
from typing import Any

from priorpad.core.fitting.model import Model
from priorpad.core.results.result import Result

from ...plots.description import message_plot
from ...plots.renderers.plotly_figure import to_plotly
from ...plots.style import Palette
from ...plots.tables.tabs import tab_plot
from ...server.channel import FramePart
from ...server.jobs import Job
from .status import texts


@dataclass(frozen=True)
class TableFrames:
    model: Model
    revision: int
    tab: str
    first: int
    palette: Palette
    job: Job[Result]

    def parts(self) -> dict[str, FramePart]:
        lines = texts(self.model, self.job, self.tab)
        result = self.job.latest
        found = (result.report, result.trials) if result else (None, ())
        moving = result and (result.posterior or result.prior) if found[0] is None else None
        shows = self.model, self.tab, self.first, self.palette, found, moving
        return {
            "table": FramePart(shows, lambda: self._frame(result)),
            "texts": FramePart(lines, lambda: lines),
        }

    def _frame(self, result: Result | None) -> dict[str, Any]:
        plot = tab_plot(result.model if result else self.model, result, self.tab, self.first, self.palette)
        reported = result and (result.report if result.posterior else result.done)
        if isinstance(plot, str):
            plot = message_plot(plot, self.palette)
        marks = {"revision": self.revision, "samples": "done" if reported else "sampling", "tab": self.tab}
        return {"figure": to_plotly(plot), "marks": marks}
