"""The plot of a scene of one or two inputs."""

from collections.abc import Mapping

from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model

from .curves import curves_plot
from .description import Plot
from .maps import maps_plot
from .parameter_plane import has_parameter_plane, with_parameter_plane
from .style import Palette
from .view import View


def sketch_plot(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Plot:
    """`draws` are by "prior" and "posterior". Either may be missing. Those of an earlier model fade."""
    if len(model.scene.inputs) > 1:
        return maps_plot(model, draws, view, palette)
    plot = curves_plot(model, draws, view, palette)
    return with_parameter_plane(plot, model, draws, view) if has_parameter_plane(model) else plot
