"""The plot on each tab of the Tables page."""

from priorpad.core.fitting.model import Model
from priorpad.core.results.result import Result

from ..checks import convergence_plot, fit_check_plot
from ..description import Plot
from ..style import Palette
from .fit import beliefs_plot, fit_plot
from .inputs import effects_plot, importance_plot, slices_plot
from .sweep import groups_plot, sweep_plot

TABS = ("Fit", "Effects", "Beliefs", "Importance", "Sweep", "Groups", "Check", "Convergence")


def tab_plot(model: Model, result: Result | None, tab: str, first: int, palette: Palette) -> Plot | str:
    """Or the words to show in its place. Until the report is in, the fit's progress is shown."""
    if not len(model.data):
        if result is None or not result.prior.ready:
            return "This scene has no data. Its prior is on the way."
        return (
            convergence_plot(result.prior, palette)
            if tab == "Convergence"
            else slices_plot(result.prior, palette, first)
        )
    if result is None or result.posterior is None or not result.posterior.ready:
        return "Starting. A new shape of table or network compiles first."
    report = result.report
    if report is None or tab == "Convergence":
        return convergence_plot(result.posterior, palette)
    trials = [trial.figures for trial in result.trials]
    match tab:
        case "Effects":
            return effects_plot(model, report, palette, first)
        case "Check":
            return fit_check_plot(result, palette)
        case "Importance":
            return importance_plot(model, report, palette)
        case "Beliefs" | "Sweep" if not model.scene.beliefs:
            return "Add a belief, on the right, to see what the data say to it."
        case "Beliefs":
            return beliefs_plot(model, report, palette, first)
        case "Sweep":
            return (
                sweep_plot(model, trials, palette)
                if trials
                else "With the sweep and a belief on, fits appear here as they finish."
            )
        case "Groups":
            return (
                groups_plot(model, report, trials, palette)
                if report.groups
                else "Choose a group column, above."
            )
    return fit_plot(model, report, palette)
