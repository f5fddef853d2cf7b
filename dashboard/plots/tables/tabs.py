"""The figure on each tab of the Tables page."""

from priorpad.core.evaluation.result import TableResult
from priorpad.core.fitting.model import Model
from priorpad.core.fitting.result import Result

from ..style import Figure, Palette
from ..traces import traces_figure
from .beliefs import beliefs_figure
from .fit import fit_figure
from .inputs import effects_figure, importance_figure
from .slices import slices_figure
from .sweep import groups_figure, sweep_figure

TABS = ("Fit", "Effects", "Beliefs", "Importance", "Sweep", "Groups", "Convergence")


def tab_figure(model: Model, result: Result | None, tab: str, first: int, palette: Palette) -> Figure | str:
    """Or the words to show in its place. Until the report is in, the fit's progress is shown."""
    if not len(model.data):
        if result is None or not result.prior.ready:
            return "This scene has no data. Its prior is on the way."
        return (
            traces_figure(result.prior, palette)
            if tab == "Convergence"
            else slices_figure(result.prior, palette, first)
        )
    if not isinstance(result, TableResult) or result.posterior is None or not result.posterior.ready:
        return "Starting. A new shape of table or network compiles first."
    if (report := result.report) is None or tab == "Convergence":
        return traces_figure(result.posterior, palette)
    trials = [trial.figures for trial in result.trials]
    match tab:
        case "Effects":
            return effects_figure(model, report, palette, first)
        case "Importance":
            return importance_figure(model, report, palette)
        case "Beliefs" | "Sweep" if not model.scene.beliefs:
            return "Add a belief, on the right, to see what the data say to it."
        case "Beliefs":
            return beliefs_figure(model, report, palette, first)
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
