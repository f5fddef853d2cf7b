"""The layers of a plot, which an author may hide. Saved figures and `--hide` go by their names."""

from collections.abc import Sequence
from dataclasses import replace

from ..plots.description import Panel, Plot
from ..plots.marks import HEADINGS_LAYER

_GRID_LAYER = "grid"


def layers_of(plot: Plot) -> list[str]:
    of_marks = [mark.layer_name for mark in plot.marks]
    of_labels = [label.layer for panel in plot.all_panels for label in panel.labels]
    return list(dict.fromkeys(filter(None, [*of_marks, *of_labels, HEADINGS_LAYER, _GRID_LAYER])))


def without_layers(plot: Plot, hidden: Sequence[str]) -> Plot:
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
