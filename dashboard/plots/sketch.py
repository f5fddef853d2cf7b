"""The pad's plot of one or two inputs, or of a slice, and data sets from the prior predictive."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.regions import even_points
from priorpad.core.scene import Rows, Scene
from priorpad.core.scene.encoding import Encoded, Encoding
from priorpad.core.scene.places import Slice

from .axes import output_axis, variable_axis
from .curves import curves_plot
from .description import Axis, Extent, LegendPlace, Margins, Panel, Plot, grid_plot
from .maps import CLASS_SYMBOLS, maps_plot, output_colours, row_levels
from .marks import ColourByValue, ColourScale, Heading, Label, Marker, Points, VerticalLine, Words
from .parameters import has_parameter_plane, marginal_titles, parameter_panels, with_parameter_plane
from .rows import all_of_the_rows
from .section import Section, View, heights
from .style import Palette, tint

_CURVES = Extent(right=0.57)
_BESIDE_CURVES = Extent(left=0.655)
_BESIDE_A_MAP = Extent(left=0.72, bottom=0.36)
_MAPS_LEGEND = LegendPlace(0.675, 0.24, "top", horizontal=False)
_SETS = 4


def sketch_plot(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Plot:
    """The pad's plot: curves or a map, with any panels of the model's parameters beside it.

    Args:
        draws: By "prior" and "posterior". Either may be missing. Those of an earlier model are faded.
    """
    cut = view.cut or Slice.of(model.scene)
    on_a_map = len(cut.along) > 1
    plot = (maps_plot if on_a_map else curves_plot)(model, draws, view, palette)
    if model.family.priors and on_a_map:
        plot = replace(
            plot, sides=parameter_panels(model, draws, view, _BESIDE_A_MAP, palette), legend=_MAPS_LEGEND
        )
    elif model.family.priors:
        sides = parameter_panels(model, draws, view, _BESIDE_CURVES, palette)
        plot = replace(plot, panels=[replace(plot.panels[0], extent=_CURVES)], sides=sides)
    elif cut.is_whole and not on_a_map and has_parameter_plane(model):
        plot = with_parameter_plane(plot, model, draws, view)
    plot = replace(plot, marginals=marginal_titles(model))
    return plot if view.ask_at is None else _with_question(plot, model, view.ask_at)


def panels_plot(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Plot:
    """A slice with a panel for each group, which shows that group's rows alone."""
    cut = view.cut or Slice.of(model.scene)
    assert cut.by is not None
    own = model.data.compact[:, model.scene.names.index(cut.by)]
    columns = len(cut.groups) if len(cut.groups) <= 3 else 2 if len(cut.groups) == 4 else 3
    panels = []
    for index, (label, group) in enumerate(cut.groups.items()):
        [panel] = curves_plot(model, draws, replace(view, cut=group, subject=None), palette).panels
        marks = [mark for mark in panel.marks if mark.layer not in ("data", "subjects")]
        marks += all_of_the_rows(Section(model, group, apart=cut.by), palette, model.data[own == index])
        y_axis = panel.y.unlabelled() if index % columns else panel.y
        panels.append(replace(panel, y=y_axis, marks=marks, heading=Heading(Words(f"{cut.by}: {label}"))))
    return grid_plot(panels, columns, palette, gaps=(0.03, 0.2))


def _with_question(plot: Plot, model: Model, place: tuple[float, ...]) -> Plot:
    pad, *others = plot.panels
    colour = plot.palette.value
    label = Label(
        Words(bold="ask next"),
        place[0],
        0.86,
        y_is_share=True,
        colour=colour,
        background=tint(plot.palette.paper, 0.8),
    )
    on_the_right = model.space.scaling.to_scaled(place)[0] > 0.6
    label = replace(label, anchor_x="right" if on_the_right else "left", shift=(-8 if on_the_right else 8, 0))
    if len(place) == 1:
        pad = replace(pad, shapes=[*pad.shapes, VerticalLine(place[0], colour, "dashdot")])
    else:
        ring = Points(place[:1], place[1:], Marker(colour, 20, "open circle", colour, 3), foreground=True)
        pad = replace(pad, marks=[*pad.marks, ring])
        high = model.space.scaling.to_scaled(place)[1] > 0.6
        label = replace(label, y=place[1], y_is_share=False, anchor_y="top" if high else "bottom")
    return replace(plot, panels=[replace(pad, labels=[*pad.labels, label]), *others])


def simulated_plot(prior: Draws, palette: Palette, cut: Slice | None = None) -> Plot:
    """A prior predictive check: data sets at the rows' inputs, or without rows at even ones."""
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
    stated_sizes = None if scene.link == "identity" or scene.classifies else sizes
    sets = prior.replicated(rows) if len(rows) else prior.simulate(Encoded(features), stated_sizes)
    rows = Rows(Encoding(scene.inputs), np.arange(len(x)), x, np.zeros(len(x)), sizes)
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
