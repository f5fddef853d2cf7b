"""Which plots a scene has, by the names that a scene's view and `--plot` give them."""

from dataclasses import replace
from typing import Any

from priorpad.core.checks.free_network import is_compared
from priorpad.core.errors import InputError, quote
from priorpad.core.scene import Scene
from priorpad.core.scene.look import Look

from ..plots.checks import comparison_plot
from ..plots.description import Plot
from ..plots.romc.regions import regions_plot
from ..plots.romc.small_plots import epsilon_plot, graph_plot, observation_plot, ranks_plot
from ..plots.sketch import panels_plot, simulated_plot, sketch_plot
from ..plots.style import Palette
from ..plots.tables.tabs import REPORT_TABS, TABS, tab_plot, tabs_of
from ..session.editor import AnyEditor
from ..session.figure_draft import Pin
from ..session.simulator_editor import SimulatorEditor
from ..session.sketch_editor import SketchEditor

NAMES = {
    "main": "As on the pad",
    "map": "The pad alone",
    "panels": "A panel for each group",
    "gallery": "The gallery of draws",
    "simulated": "Simulated data sets",
    "corner": "The side panels alone",
    "epsilon": "Distances and ε",
    "observation": "The observation",
    "graph": "The model's graph",
    **TABS,
    "parameters": "The parameters alone",
    "comparison": "The model beside the free network",
}


def plots_of(editor: AnyEditor) -> list[str]:
    if isinstance(editor, SimulatorEditor):
        parts = ["map", "corner"] if len(editor.scene.parameters) > 1 else []
        graph = ["graph"] if editor.has_graph else []
        return ["main", *parts, "epsilon", "observation", *graph]
    assert isinstance(editor, SketchEditor)
    model = editor.model
    evaluation = model.scene.evaluation
    needs = {
        "check": model.method == "hmc",
        "beliefs": model.scene.beliefs,
        "sweep": evaluation and evaluation.sweep and model.has_beliefs,
        "groups": evaluation and evaluation.group,
    }
    tabs = [tab for tab in tabs_of(model) if needs.get(tab, True)]
    tabs += ["comparison"] if is_compared(model) else []
    if not editor.has_pad:
        return tabs
    parts = ["map", "gallery"] if len(editor.cut.along) == 2 else []
    if model.family.priors:
        parts = ["map", "parameters"]
    parts += ["panels"] if editor.cut.by else []
    return ["main", *parts, "simulated", *tabs]


def plot_of(pin: Pin, editor: AnyEditor) -> str:
    """That of its view. Failing that, a table with no slice shows its scores, and any other scene its pad."""
    scene = pin.scene
    look = scene.view or Look()
    offered = plots_of(editor)
    if look.plot in offered:
        return str(look.plot)
    is_table = isinstance(scene, Scene) and (scene.evaluation or not scene.sketchable) and not scene.experts
    usual = ["fit", "slices"] if is_table and not look.names_a_slice else []
    return next((name for name in usual if name in offered), offered[0])


def check_plot(editor: AnyEditor, plot: str) -> None:
    if plot not in plots_of(editor):
        raise InputError(f"this scene has no plot {quote(plot)}, but {', '.join(plots_of(editor))}.")


def named_plot(editor: AnyEditor, name: str, result: Any, palette: Palette) -> Plot:
    """The plot of a finished run. `name` is one of `plots_of(editor)`."""
    plot: Plot | str | None
    if isinstance(editor, SimulatorEditor):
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
    if name in TABS:
        result = result.evaluated() if name in REPORT_TABS else result
        return tab_plot(result, name, editor.first, editor.view.main, palette)
    if name == "comparison":
        return comparison_plot(result, palette)
    if name == "simulated":
        return simulated_plot(result.prior, palette, editor.cut)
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
