"""Which plots a scene has, and each as a figure."""

from typing import Any

from priorpad.core.errors import InputError, quote

from ..plots.romc.dials import epsilon_figure, observation_figure
from ..plots.romc.graph import graph_figure
from ..plots.romc.line import line_figure
from ..plots.romc.plane import plane_figure
from ..plots.simulated import simulated_figure
from ..plots.sketch import sketch_figure
from ..plots.style import Figure, Palette
from ..plots.tables.tabs import TABS, tab_figure
from ..plots.traces import traces_figure
from ..session.editor import AnyEditor
from ..session.figure_draft import Pin
from ..session.simulator_editor import SimulatorEditor
from ..session.sketch_editor import SketchEditor
from ..session.table_editor import TableEditor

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
    if isinstance(editor, TableEditor):
        return [tab.lower() for tab in TABS] if len(editor.model.data) else ["slices", "convergence"]
    if isinstance(editor, SimulatorEditor):
        sides = ["map", "corner"] * (len(editor.scene.parameters) > 1)
        return ["main", *sides, "epsilon", "observation", *["graph"] * editor.has_graph]
    return ["main", *["map", "gallery"] * (len(editor.scene.inputs) == 2), "simulated", "convergence"]


def plot_of(pin: Pin, editor: AnyEditor) -> str:
    asked = pin.scene.view and pin.scene.view.plot
    offered = plots_of(editor)
    return str(asked) if asked in offered else offered[0]


def check_plot(editor: AnyEditor, plot: str) -> None:
    if plot not in plots_of(editor):
        raise InputError(f"this scene has no plot {quote(plot)}, but {', '.join(plots_of(editor))}.")


def plot_figure(editor: AnyEditor, plot: str, result: Any, palette: Palette) -> Figure:
    if isinstance(editor, TableEditor):
        figure = tab_figure(editor.model, result, plot.capitalize(), editor.first, palette)
    elif isinstance(editor, SimulatorEditor):
        figure = _of_simulator(editor, plot, result, palette)
    else:
        assert isinstance(editor, SketchEditor)
        figure = _of_sketch(editor, plot, result, palette)
    if isinstance(figure, str) or not figure["data"]:
        raise InputError(f"the plot {quote(plot)} has nothing to show for this scene.")
    return _part(figure, main=plot == "map") if plot in ("map", "gallery", "corner") else figure


def _of_sketch(editor: SketchEditor, plot: str, result: Any, palette: Palette) -> Figure:
    if plot == "simulated":
        return simulated_figure(result.prior, palette)
    if plot == "convergence":
        return traces_figure(result.distributions[editor.view.main], palette)
    return sketch_figure(result.model, result.distributions, editor.view, palette)


def _of_simulator(editor: SimulatorEditor, plot: str, run: Any, palette: Palette) -> Figure | str:
    if plot == "epsilon":
        return epsilon_figure(run, run.epsilon, palette, handle=False) if run.epsilon else ""
    if plot == "observation":
        return observation_figure(run.problem, palette)
    if plot == "graph":
        return graph_figure(run.scene, palette)
    return (line_figure if len(editor.view.pair) == 1 else plane_figure)(
        run.problem, run, editor.view, palette
    )


def _part(figure: Figure, *, main: bool) -> Figure:
    """The first axes alone, or all but those."""
    layout = figure["layout"]
    end = layout["xaxis"]["domain"][1]
    kept = {k: v for k, v in layout.items() if k[1:5] != "axis" or (len(k) == 5) == main}
    kept["annotations"] = [n for n in layout["annotations"] if (n["xref"] != "paper" or n["x"] < end) == main]
    return {"data": [trace for trace in figure["data"] if ("xaxis" not in trace) == main], "layout": kept}
