"""The plot of a scene of one or two inputs, or of a slice of any other."""

from collections.abc import Mapping
from dataclasses import replace

from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.scene.slices import Slice

from .annotations import Heading, Label, VerticalLine, Words
from .curves import curves_plot
from .description import Extent, LegendPlace, Plot
from .grid import grid_plot
from .maps import maps_plot
from .marks import Marker, Points
from .parameter_plane import has_parameter_plane, with_parameter_plane
from .parameters import parameter_panels
from .rows import row_marks
from .section import Section
from .style import Palette, tint
from .view import View

_CURVES = Extent(right=0.57)
_BESIDE_CURVES = Extent(left=0.655)
_BESIDE_A_MAP = Extent(left=0.72, bottom=0.36)
_MAPS_LEGEND = LegendPlace(0.675, 0.24, "top", horizontal=False)


def sketch_plot(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Plot:
    """`draws` are by "prior" and "posterior". Either may be missing. Those of an earlier model fade."""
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
    return plot if view.ask_at is None else _with_question(plot, model, view.ask_at)


def panels_plot(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Plot:
    """A slice with a panel for each group, which shows that group's rows alone."""
    cut = view.cut or Slice.of(model.scene)
    assert cut.by is not None
    own = model.data.compact[:, model.scene.names.index(cut.by)]
    columns = len(cut.groups) if len(cut.groups) <= 3 else 2 if len(cut.groups) == 4 else 3
    panels = []
    for index, (label, group) in enumerate(cut.groups.items()):
        [panel] = curves_plot(model, draws, replace(view, cut=group), palette).panels
        marks = [mark for mark in panel.marks if mark.layer != "data"]
        marks += row_marks(Section(model, group, apart=cut.by), palette, model.data[own == index])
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
