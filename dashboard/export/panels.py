"""A figure's panels: which plots a scene has, and the chosen plot of each run, less its hidden layers.

Plots and layers go by the names that a scene's view, `--plot` and `--hide` give them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Any

from priorpad.core.checks.free_model import is_compared
from priorpad.core.errors import InputError, at, quote
from priorpad.core.romc.calibration import RankCalibration
from priorpad.core.scene import Scene
from priorpad.core.scene.schema import Look

from ..plots.answers import sensitivity_plot
from ..plots.checks import comparison_plot
from ..plots.description import Panel, Plot
from ..plots.marks import HEADINGS_LAYER
from ..plots.plan import assurance_plot
from ..plots.romc.regions import regions_plot
from ..plots.romc.small_plots import epsilon_plot, graph_plot, observation_plot, ranks_plot
from ..plots.sketch import panels_plot, simulated_plot, sketch_plot
from ..plots.style import GREY, LIGHT, Palette
from ..plots.tables.tabs import REPORT_TABS, TABS, tab_plot, tabs_of
from ..session.editor import AnyEditor
from ..session.figure_draft import Draft, Pin
from ..session.simulator_editor import SimulatorEditor
from ..session.sketch_editor import SketchEditor
from ..session.visit import editor_for

NAMES = {
    "main": "As on the pad",
    "map": "The pad alone",
    "panels": "A panel for each group",
    "gallery": "The gallery of draws",
    "simulated": "Simulated data sets",
    "corner": "The side panels alone",
    "epsilon": "Distances and ε",
    "observation": "The observation",
    "rejection": "Rejection's draws",
    "graph": "The model's graph",
    **TABS,
    "parameters": "The parameters alone",
    "comparison": "The model beside the smooth model",
    "sensitivity": "What the last answer hangs on",
    "plan": "The planned study's assurance",
}
_GRID_LAYER = "grid"


def plots_of(editor: AnyEditor) -> list[str]:
    """The names of the plots that the editor's scene has, as keys of `NAMES`."""
    if isinstance(editor, SimulatorEditor):
        parts = ["map", "corner"] if len(editor.scene.parameters) > 1 else []
        graph = ["graph"] if editor.has_graph else []
        return ["main", *parts, "epsilon", "observation", *graph, *["rejection"] * editor.has_rejection]
    assert isinstance(editor, SketchEditor)
    model = editor.model
    evaluation = model.scene.evaluation
    needs = {
        "check": model.method in ("hmc", "laplace"),
        "beliefs": model.scene.beliefs,
        "sweep": evaluation and evaluation.sweep and model.has_beliefs,
        "groups": evaluation and evaluation.group,
    }
    tabs = [tab for tab in tabs_of(model) if needs.get(tab, True)]
    tabs += ["comparison"] if is_compared(model) else []
    tabs += ["sensitivity"] if editor.scene.questions else []
    tabs += ["plan"] if editor.scene.plan else []
    if not editor.has_pad:
        return tabs
    parts = ["map", "gallery"] if len(editor.cut.along) == 2 else []
    if model.family.priors:
        parts = ["map", "parameters"]
    parts += ["panels"] if editor.cut.by else []
    return ["main", *parts, "simulated", *tabs]


def plot_of(pin: Pin, editor: AnyEditor) -> str:
    """The plot that the pin's view names. Else the scores, for a table with no slice, or the pad."""
    scene = pin.scene
    look = scene.view or Look()
    offered = plots_of(editor)
    if look.plot in offered:
        return str(look.plot)
    is_table = isinstance(scene, Scene) and (scene.evaluation or not scene.sketchable) and not scene.experts
    usual = ["fit", "slices"] if is_table and not look.names_a_slice else []
    return next((name for name in usual if name in offered), offered[0])


def check_plot(editor: AnyEditor, plot: str) -> None:
    """Raises InputError unless the editor's scene has that plot."""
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
        return replace(plot, sides=(), marginals={})
    if name in ("gallery", "corner", "parameters"):
        return replace(plot, panels=())
    return plot


def _of_sketch(editor: SketchEditor, name: str, result: Any, palette: Palette) -> Plot | str:
    if name in TABS:
        result = result.evaluated() if name in REPORT_TABS else result
        return tab_plot(result, name, editor.first, editor.view.main, palette)
    if name == "comparison":
        return comparison_plot(result, palette)
    if name == "sensitivity":
        question = last_question(editor)
        return sensitivity_plot(question, result.sensitivity(question).to_dict("records"), palette)
    if name == "plan":
        return assurance_plot(result.assurance, palette)
    if name == "simulated":
        return simulated_plot(result.prior, palette, editor.cut)
    return (panels_plot if name == "panels" else sketch_plot)(
        result.model, result.distributions, replace(editor.view, printed=True), palette
    )


def last_question(editor: AnyEditor) -> str:
    return str(editor.scene.questions[-1])


def _of_simulator(editor: SimulatorEditor, name: str, run: Any, palette: Palette) -> Plot | None:
    if name == "ranks":
        return ranks_plot(run, palette)
    if name == "epsilon":
        return epsilon_plot(run, run.epsilon, palette, handle=False) if run.epsilon else None
    if name == "observation":
        return observation_plot(run.problem, palette)
    if name == "graph":
        return graph_plot(run.scene, palette)
    return regions_plot(run.problem, run, replace(editor.view, rejection=name == "rejection"), palette)


@dataclass(frozen=True)
class FigurePanel:
    """One lettered part of a figure. Its plot may have several panels of its own."""

    pin: Pin
    letter: str  # empty for a lone panel
    editor: AnyEditor
    plot_name: str
    result: Any
    plot: Plot  # without the hidden layers
    layers: list[str]  # all that it could have

    @property
    def pad(self) -> SketchEditor | None:
        """The editor, if the plot follows its pad's view: its slice, and its choice of prior or posterior."""
        editor = self.editor
        follows = self.plot_name == "convergence" or self.plot_name not in (
            *TABS,
            "comparison",
            "sensitivity",
            "plan",
        )
        return editor if isinstance(editor, SketchEditor) and editor.has_pad and follows else None

    @property
    def heading(self) -> str:
        letter = f"({self.letter})" if self.letter else ""
        return " ".join(filter(None, [letter, self.pin.title]))


def figure_panels(draft: Draft, results: Sequence[Any]) -> list[FigurePanel]:
    """The draft's panels, ready to draw.

    Args:
        results: The finished run of each of the draft's panels.

    Raises:
        InputError: A panel's plot has nothing to show.
    """
    palette = GREY if draft.style.greyscale else LIGHT
    panels = []
    for index, (pin, result) in enumerate(zip(draft.panels, results, strict=True)):
        editor = editor_for(pin.scene, result)
        name = "ranks" if isinstance(result, RankCalibration) else plot_of(pin, editor)
        if name in REPORT_TABS:
            result = result.evaluated()
        with at(f"panel {ascii_lowercase[index]}"):
            plot = named_plot(editor, name, result, palette)
        letter = ascii_lowercase[index] if len(results) > 1 else ""
        shown = _without_layers(plot, draft.style.hide)
        panels.append(FigurePanel(pin, letter, editor, name, result, shown, _layers_of(plot)))
    return panels


def offered_layers(panels: Sequence[FigurePanel]) -> list[str]:
    """Every layer that could be hidden in some panel."""
    return list(dict.fromkeys(layer for panel in panels for layer in panel.layers))


def _layers_of(plot: Plot) -> list[str]:
    of_marks = [mark.layer_name for mark in plot.marks]
    of_labels = [label.layer for panel in plot.all_panels for label in panel.labels]
    return list(dict.fromkeys(filter(None, [*of_marks, *of_labels, HEADINGS_LAYER, _GRID_LAYER])))


def _without_layers(plot: Plot, hidden: Sequence[str]) -> Plot:
    def thinned(panel: Panel) -> Panel:
        if HEADINGS_LAYER in hidden:
            panel = replace(panel, heading=None)
        if _GRID_LAYER in hidden:
            panel = replace(panel, x=replace(panel.x, grid=False), y=replace(panel.y, grid=False))
        return replace(
            panel,
            marks=[mark for mark in panel.marks if mark.layer_name not in hidden],
            shapes=[shape for shape in panel.shapes if shape.layer not in hidden],
            labels=[label for label in panel.labels if label.layer not in hidden],
        )

    return plot.map_panels(thinned)
