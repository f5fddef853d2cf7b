"""Which tabs a scene has under its pad, and the plot in each."""

from priorpad.core.fitting.model import Model
from priorpad.core.results.result import Result

from ..checks import convergence_plot, fit_check_plot
from ..description import Plot
from ..style import Palette
from .fit import BELIEFS_AT_ONCE, beliefs_plot, fit_plot, predictions_plot
from .inputs import INPUTS_AT_ONCE, effects_plot, importance_plot, slices_plot
from .sweep import groups_plot, sweep_plot

# Labels, by the name of the plot in a scene's view.
REPORT_TABS = {
    "fit": "Scores",
    "effects": "Effects",
    "beliefs": "Beliefs",
    "importance": "Importance",
    "sweep": "Sweep",
    "groups": "Groups",
    "predictions": "Predictions",
}
TABS = REPORT_TABS | {
    "check": "Check of the fit",
    "slices": "The prior along each input",
    "convergence": "Diagnostics",
}


def tabs_of(model: Model) -> list[str]:
    """The names of a model's tabs. Without rows there are at most two, which are shown as drawers."""
    if len(model.data):
        return [*REPORT_TABS, "check", "convergence"]
    return ["convergence"] if model.scene.sketchable else ["slices", "convergence"]


def page_size(model: Model, tab: str | None) -> tuple[int, int]:
    """How many inputs or beliefs a tab has, and how many it shows at once."""
    if tab in ("effects", "slices"):
        return len(model.scene.inputs), INPUTS_AT_ONCE
    return len(model.scene.beliefs) if tab == "beliefs" else 0, BELIEFS_AT_ONCE


def tab_plot(result: Result | None, tab: str, first: int, shown: str, palette: Palette) -> Plot | str:
    """The plot, or the words to show in its place.

    Args:
        result: Any snapshot of the run. A tab of `REPORT_TABS` waits for its report.
        first: The index of the first input or belief to show.
        shown: "prior" or "posterior", whose traces are drawn.
    """
    if tab == "check":
        return fit_check_plot(result, palette)
    if tab not in REPORT_TABS:
        draws = result.distributions.get("prior" if tab == "slices" else shown) if result else None
        if draws is None or not draws.ready:
            return "The first draws are on the way."
        if tab == "slices":
            return slices_plot(draws, palette, first)
        return (
            "These draws needed no chains."
            if draws.method in ("exact", "importance")
            else convergence_plot(draws, palette)
        )
    if result is None or result.posterior is None or (report := result.report) is None:
        return "This comes once the fit has ended."
    model = result.model
    trials = [trial.figures for trial in result.trials]
    match tab:
        case "effects":
            return effects_plot(model, report, palette, first)
        case "importance":
            return importance_plot(model, report, palette)
        case "predictions":
            return predictions_plot(result.posterior, palette)
        case "beliefs" | "sweep" if not model.scene.beliefs:
            return "Add a belief to see what the data say to it."
        case "beliefs":
            return beliefs_plot(model, report, palette, first)
        case "sweep" if not trials:
            return "With the sweep and a belief on, fits appear here as they finish."
        case "sweep":
            return sweep_plot(model, trials, palette)
        case "groups" if not report.groups:
            return "Choose a group column, above."
        case "groups":
            return groups_plot(model, report, trials, palette)
    return fit_plot(model, report, palette)
