"""Data sets as the prior would make them."""

from dataclasses import replace

import numpy as np

from priorpad.core.fitting.draws import Draws
from priorpad.core.regions import even_points
from priorpad.core.scene import Rows, Scene
from priorpad.core.scene.encoding import Encoded, Encoding
from priorpad.core.scene.slices import Slice

from .annotations import Heading, Words
from .axes import output_axis, variable_axis
from .description import Axis, Margins, Panel, Plot
from .grid import grid_plot
from .maps import CLASS_SYMBOLS, output_colours, row_levels
from .marks import ColourByValue, ColourScale, Marker, Points
from .rows import heights
from .section import Section
from .style import Palette

_SETS = 4


def simulated_plot(prior: Draws, palette: Palette, cut: Slice | None = None) -> Plot:
    """At the data's inputs where they are shown, or else at even ones."""
    model = prior.model
    section = Section.of(model, cut)
    scene = section.scene
    inputs = len(scene.inputs)
    rows = model.data.sample(300)
    if not len(rows):
        x = scene.input_scaling.to_user(2 * even_points(30 * inputs**2, inputs) - 1)
        features = section.cut.features(x)
        sizes = np.full(len(x), model.usual_size)
    else:
        x = section.places(rows)
        features = rows.x
        sizes = rows.size
    rows = Rows(Encoding(scene.inputs), np.arange(len(x)), x, np.zeros(len(x)), sizes)
    sets = prior.simulate(Encoded(features), None if scene.link == "identity" or scene.classifies else sizes)
    y_axis = _vertical_axis(scene)
    panels = [
        Panel(
            variable_axis(scene.inputs[0]),
            y_axis if number == 1 else y_axis.unlabelled(),
            [_data_set(scene, replace(rows, y=y), palette)],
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
    return output_axis(scene)


def _data_set(scene: Scene, rows: Rows, palette: Palette) -> Points:
    x = rows.x
    if len(scene.inputs) == 1:
        return Points(x[:, 0], heights(rows, scene), Marker(palette.prior, 6))
    if scene.classifies:
        symbols = tuple(CLASS_SYMBOLS[int(label)] for label in rows.y)
        marker = Marker(ColourByValue(rows.y, ColourScale(palette.low_to_high, 0, 1)), 8, symbols)
    else:
        marker = Marker(ColourByValue(row_levels(rows, scene), output_colours(scene, palette)), 8)
    return Points(x[:, 0], x[:, 1], marker)
