"""What the Tables page's channel carries at any moment of a run."""

from dataclasses import dataclass
from typing import Any

from priorpad.core.bnn.model import Model
from priorpad.core.bnn.result import Result
from priorpad.core.study.result import TableResult

from ..channel import Part
from ..figures.style import Figure, Palette, caption, layout
from ..figures.tables.beliefs import beliefs_figure
from ..figures.tables.fit import fit_figure
from ..figures.tables.inputs import effects_figure, importance_figure
from ..figures.tables.sweep import groups_figure, sweep_figure
from ..figures.traces import traces_figure
from ..jobs import Job
from .status import texts

TABS = ("Fit", "Effects", "Beliefs", "Importance", "Sweep", "Groups", "Convergence")


@dataclass(frozen=True)
class Live:
    model: Model
    revision: int
    tab: str
    first: int
    palette: Palette
    job: Job[Result]

    def parts(self) -> dict[str, Part]:
        lines, result = texts(self.model, self.job, self.tab), self.job.latest
        found = (result.report, result.trials) if isinstance(result, TableResult) else (None, ())
        moving = result and result.posterior if found[0] is None else None
        shows = self.model, self.tab, self.first, self.palette, found, moving
        return {"table": Part(shows, lambda: self._frame(result)), "texts": Part(lines, lambda: lines)}

    def _frame(self, result: Result | None) -> dict[str, Any]:
        figure, reported = self._figure(result), isinstance(result, TableResult) and result.report is not None
        if isinstance(figure, str):
            hidden = {"visible": False}
            words = caption(figure, 0.5, 0.55, xanchor="center", font={"size": 18})
            figure = {
                "data": [],
                "layout": layout(self.palette, xaxis=hidden, yaxis=hidden, annotations=[words]),
            }
        marks = {"revision": self.revision, "samples": "done" if reported else "sampling", "tab": self.tab}
        return {"figure": figure, "marks": marks}

    def _figure(self, result: Result | None) -> Figure | str:
        """Or the words to show in its place. Until the report is in, the fit's progress is shown."""
        model, palette = self.model, self.palette
        if not len(model.data):
            return "This scene has no data. Choose a table, on the right."
        if not isinstance(result, TableResult) or result.posterior is None or not result.posterior.ready:
            return "Starting. A new shape of table or network compiles first."
        if (report := result.report) is None or self.tab == "Convergence":
            return traces_figure(result.posterior, palette)
        trials = [trial.figures for trial in result.trials]
        match self.tab:
            case "Effects":
                return effects_figure(model, report, palette, self.first)
            case "Importance":
                return importance_figure(model, report, palette)
            case "Beliefs" | "Sweep" if not model.scene.beliefs:
                return "Add a belief, on the right, to see what the data say to it."
            case "Beliefs":
                return beliefs_figure(model, report, palette, self.first)
            case "Sweep":
                return (
                    sweep_figure(model, trials, palette)
                    if trials
                    else "With the sweep and a belief on, fits appear here as they finish."
                )
            case "Groups":
                return (
                    groups_figure(model, report, trials, palette)
                    if report.groups
                    else "Choose a group column, above."
                )
        return fit_figure(model, report, palette)
