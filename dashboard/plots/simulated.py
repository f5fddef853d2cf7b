"""Data sets as the prior would make them."""

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.regions import even_points
from priorpad.core.scene import Scene

from .annotations import Heading, Words
from .axes import variable_axis
from .description import Axis, Margins, Panel, Plot
from .grid import grid_plot
from .maps import CLASS_SYMBOLS, output_colours
from .marks import ColourByValue, ColourScale, Marker, Points
from .style import Palette

_SETS = 4


def simulated_plot(prior: Draws, palette: Palette) -> Plot:
    """At the data's inputs where they are shown, or else at even ones."""
    model = prior.model
    scene = model.scene
    inputs = len(scene.inputs)
    if len(model.data):
        x = model.data.sample(300).x
    else:
        x = scene.input_scaling.to_user(2 * even_points(30 * inputs**2, inputs) - 1)
    sets = prior.simulate(x)
    y_axis = _vertical_axis(scene)
    panels = [
        Panel(
            variable_axis(scene.inputs[0]),
            y_axis if number == 1 else y_axis.unlabelled(),
            [_data_set(scene, x, y, palette)],
            Heading(Words(f"Simulated data set {number}")),
        )
        for number, y in enumerate(sets[np.linspace(0, len(sets) - 1, _SETS).astype(int)], start=1)
    ]
    return grid_plot(panels, _SETS, palette, gaps=(0.025, 0), margins=Margins(top=28))


def _vertical_axis(scene: Scene) -> Axis:
    if len(scene.inputs) > 1:
        return variable_axis(scene.inputs[1])
    if scene.classifies:
        return Axis(scene.event, (-0.1, 1.1), whole_ticks=True)
    return variable_axis(scene.output)


def _data_set(scene: Scene, x: Floats, y: Floats, palette: Palette) -> Points:
    if len(scene.inputs) == 1:
        return Points(x[:, 0], y, Marker(palette.prior, 6))
    values = scene.output_scaling.unbent(y)
    if scene.classifies:
        symbols = tuple(CLASS_SYMBOLS[int(label)] for label in y)
        marker = Marker(ColourByValue(values, ColourScale(palette.low_to_high, 0, 1)), 8, symbols)
    else:
        marker = Marker(ColourByValue(values, output_colours(scene, palette)), 8)
    return Points(x[:, 0], x[:, 1], marker)
