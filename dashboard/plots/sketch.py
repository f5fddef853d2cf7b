"""The figure of a scene of one or two inputs."""

import math
from collections.abc import Mapping

from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model

from .curves import curves_figure
from .maps import maps_figure
from .parameter_plane import has_plane, with_plane
from .style import Figure, Palette
from .view import View


def sketch_figure(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Figure:
    figure = (curves_figure if len(model.scene.inputs) == 1 else maps_figure)(model, draws, view, palette)
    if len(model.scene.inputs) == 1 and has_plane(model):
        figure = with_plane(figure, model, draws, view, palette)
    layout = figure["layout"]
    # Plotly places words, though nothing else, by the logarithm on a log axis.
    for label in layout["annotations"]:
        for letter in "xy":
            if label[f"{letter}ref"] == letter and layout[f"{letter}axis"]["type"] == "log":
                label[letter] = math.log10(label[letter])
    return figure
