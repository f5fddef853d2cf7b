"""Which plots a scene has, and each as a figure."""

from typing import Any

from priorpad.core.errors import InputError, quote

from ..editor import AnyEditor
from ..figures.romc.dials import epsilon_figure, observation_figure
from ..figures.romc.graph import graph_figure
from ..figures.romc.line import line_figure
from ..figures.romc.plane import plane_figure
from ..figures.simulated import simulated_figure
from ..figures.sketch import sketch_figure
from ..figures.style import Figure, Palette
from ..figures.tables.tabs import TABS, tab_figure
from ..figures.traces import traces_figure
from ..simulating.bench import Bench
from ..sketching.workspace import Workspace
from ..tabling.desk import Desk
from .draft import Pin

NAMES = {
    "main": "As on the pad",
    "map": "The map alone",
    "gallery": "The gallery of draws",
    "simulated": "Simulated data sets",
    "corner": "The side panels alone",
    "epsilon": "Distances and ε",
    "observation": "The observation",
    "slices": "The prior along each input",
    "graph": "The model's graph",
    **{tab.lower(): tab for tab in TABS},
}


def plots_of(editor: AnyEditor) -> list[str]:
    """The first is the usual one."""
    if isinstance(editor, Desk):
        return [tab.lower() for tab in TABS] if len(editor.model.data) else ["slices", "convergence"]
    if isinstance(editor, Bench):
        sides = ["map", "corner"] * (len(editor.scene.parameters) > 1)
        return ["main", *sides, "epsilon", "observation", *["graph"] * editor.has_graph]
    return ["main", *["map", "gallery"] * (len(editor.scene.inputs) == 2), "simulated", "convergence"]


def plot_of(pin: Pin, editor: AnyEditor) -> str:
    asked, offered = pin.scene.view and pin.scene.view.plot, plots_of(editor)
    return str(asked) if asked in offered else offered[0]


def check_plot(editor: AnyEditor, plot: str) -> None:
    if plot not in plots_of(editor):
        raise InputError(f"this scene has no plot {quote(plot)}, but {', '.join(plots_of(editor))}.")


def plot_figure(editor: AnyEditor, plot: str, result: Any, palette: Palette) -> Figure:
    if isinstance(editor, Desk):
        figure = tab_figure(editor.model, result, plot.capitalize(), editor.first, palette)
    elif isinstance(editor, Bench):
        figure = _of_simulator(editor, plot, result, palette)
    else:
        assert isinstance(editor, Workspace)
        figure = _of_sketch(editor, plot, result, palette)
    if isinstance(figure, str) or not figure["data"]:
        raise InputError(f"the plot {quote(plot)} has nothing to show for this scene.")
    return _part(figure, main=plot == "map") if plot in ("map", "gallery", "corner") else figure


def _of_sketch(workspace: Workspace, plot: str, result: Any, palette: Palette) -> Figure:
    if plot == "simulated":
        return simulated_figure(result.prior, palette)
    if plot == "convergence":
        return traces_figure(result.distributions[workspace.view.main], palette)
    return sketch_figure(result.model, result.distributions, workspace.view, palette)


def _of_simulator(bench: Bench, plot: str, run: Any, palette: Palette) -> Figure | str:
    if plot == "epsilon":
        return epsilon_figure(run, run.epsilon, palette, handle=False) if run.epsilon else ""
    if plot == "observation":
        return observation_figure(run.problem, palette)
    if plot == "graph":
        return graph_figure(run.scene, palette)
    return (line_figure if len(bench.view.pair) == 1 else plane_figure)(run.problem, run, bench.view, palette)


def _part(figure: Figure, *, main: bool) -> Figure:
    """The first axes alone, or all but those."""
    layout = figure["layout"]
    end = layout["xaxis"]["domain"][1]
    kept = {k: v for k, v in layout.items() if k[1:5] != "axis" or (len(k) == 5) == main}
    kept["annotations"] = [n for n in layout["annotations"] if (n["xref"] != "paper" or n["x"] < end) == main]
    return {"data": [trace for trace in figure["data"] if ("xaxis" not in trace) == main], "layout": kept}
