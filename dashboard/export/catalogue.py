"""Which plots a scene has, by the names that a scene's view and `--plot` give them."""

from dataclasses import replace
from typing import Any

from priorpad.core.checks.free_network import is_compared
from priorpad.core.errors import InputError, quote

from ..plots.checks import comparison_plot, convergence_plot, fit_check_plot
from ..plots.description import Plot
from ..plots.romc.regions import regions_plot
from ..plots.romc.small_plots import epsilon_plot, graph_plot, observation_plot, ranks_plot
from ..plots.sketch import panels_plot, simulated_plot, sketch_plot
from ..plots.style import Palette
from ..plots.tables.tabs import TABS, tab_plot
from ..session.editor import AnyEditor
from ..session.figure_draft import Pin
from ..session.simulator_editor import SimulatorEditor
from ..session.sketch_editor import SketchEditor
from ..session.table_editor import TableEditor

NAMES = {
    "main": "As on the pad",
    "map": "The pad alone",
    "panels": "A panel for each group",
    "gallery": "The gallery of draws",
    "simulated": "Simulated data sets",
    "corner": "The side panels alone",
    "epsilon": "Distances and ε",
    "observation": "The observation",
    "slices": "The prior along each input",
    "graph": "The model's graph",
    **{tab.lower(): tab for tab in TABS},
    "parameters": "The parameters alone",
    "comparison": "The model beside the free network",
    "check": "The check of the fit",
}


def plots_of(editor: AnyEditor) -> list[str]:
    """The first is the usual one."""
    if isinstance(editor, TableEditor):
        tabs = [tab.lower() for tab in TABS if tab != "Check" or _is_checked(editor)]
        tabs += ["comparison"] if is_compared(editor.model) else []
        return tabs if len(editor.model.data) else ["slices", "convergence"]
    if isinstance(editor, SimulatorEditor):
        parts = ["map", "corner"] if len(editor.scene.parameters) > 1 else []
        graph = ["graph"] if editor.has_graph else []
        return ["main", *parts, "epsilon", "observation", *graph]
    assert isinstance(editor, SketchEditor)
    parts = ["map", "gallery"] if len(editor.cut.along) == 2 else []
    if editor.model.family.priors:
        parts = ["map", "parameters"]
    parts += ["panels"] if editor.cut.by else []
    checks = {"check": _is_checked(editor), "comparison": is_compared(editor.model)}
    return ["main", *parts, "simulated", *(name for name, made in checks.items() if made), "convergence"]


def _is_checked(editor: AnyEditor) -> bool:
    return len(editor.model.data) > 0 and editor.model.method == "hmc"


def plot_of(pin: Pin, editor: AnyEditor) -> str:
    asked = pin.scene.view and pin.scene.view.plot
    offered = plots_of(editor)
    return str(asked) if asked in offered else offered[0]


def check_plot(editor: AnyEditor, plot: str) -> None:
    if plot not in plots_of(editor):
        raise InputError(f"this scene has no plot {quote(plot)}, but {', '.join(plots_of(editor))}.")


def named_plot(editor: AnyEditor, name: str, result: Any, palette: Palette) -> Plot:
    """The plot of a finished run. `name` is one of `plots_of(editor)`."""
    plot: Plot | str | None
    if name == "comparison":
        plot = comparison_plot(result, palette)
    elif isinstance(editor, TableEditor):
        plot = tab_plot(editor.model, result, name.capitalize(), editor.first, palette)
    elif isinstance(editor, SimulatorEditor):
        plot = _of_simulator(editor, name, result, palette)
    else:
        assert isinstance(editor, SketchEditor)
        plot = _of_sketch(editor, name, result, palette)
    if not isinstance(plot, Plot) or not plot.marks:
        raise InputError(f"the plot {quote(name)} has nothing to show for this scene.")
    if name == "map":
        return replace(plot, sides=())
    if name in ("gallery", "corner", "parameters"):
        return replace(plot, panels=())
    return plot


def _of_sketch(editor: SketchEditor, name: str, result: Any, palette: Palette) -> Plot | str:
    if name == "check":
        return fit_check_plot(result, palette)
    if name == "simulated":
        return simulated_plot(result.prior, palette, editor.cut)
    if name == "convergence":
        return convergence_plot(result.distributions[editor.view.main], palette)
    return (panels_plot if name == "panels" else sketch_plot)(
        result.model, result.distributions, editor.view, palette
    )


def _of_simulator(editor: SimulatorEditor, name: str, run: Any, palette: Palette) -> Plot | None:
    if name == "ranks":
        return ranks_plot(run, palette)
    if name == "epsilon":
        return epsilon_plot(run, run.epsilon, palette, handle=False) if run.epsilon else None
    if name == "observation":
        return observation_plot(run.problem, palette)
    if name == "graph":
        return graph_plot(run.scene, palette)
    return regions_plot(run.problem, run, editor.view, palette)
