"""A draft's panels with their results: ready to draw."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

from priorpad.core.errors import at
from priorpad.core.romc.calibration import RankCalibration

from ..plots.description import Plot
from ..plots.style import GREY, LIGHT
from ..plots.tables.tabs import REPORT_TABS, TABS
from ..session.editor import AnyEditor
from ..session.figure_draft import Draft, Pin
from ..session.sketch_editor import SketchEditor
from ..session.visit import editor_for
from .catalogue import named_plot, plot_of
from .layers import layers_of, without_layers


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
        follows = self.plot_name == "convergence" or self.plot_name not in (*TABS, "comparison")
        return editor if isinstance(editor, SketchEditor) and editor.has_pad and follows else None

    @property
    def heading(self) -> str:
        letter = f"({self.letter})" if self.letter else ""
        return " ".join(filter(None, [letter, self.pin.title]))


def figure_panels(draft: Draft, results: Sequence[Any]) -> list[FigurePanel]:
    """`results` has the finished run of each of the draft's panels."""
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
        shown = without_layers(plot, draft.style.hide)
        panels.append(FigurePanel(pin, letter, editor, name, result, shown, layers_of(plot)))
    return panels


def offered_layers(panels: Sequence[FigurePanel]) -> list[str]:
    """Every layer that could be hidden in some panel."""
    return list(dict.fromkeys(layer for panel in panels for layer in panel.layers))
