"""Two inputs: a map to sketch on, and a gallery of draws beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Rows, Scene
from priorpad.core.scene.schema import MapLayer
from priorpad.core.wording import rounded

from .axes import axis_title, contours, variable_axis
from .belief_marks import push_marks
from .description import Axis, Extent, LegendPlace, Panel, Plot
from .map_beliefs import belief_marks
from .marks import (
    ColourBar,
    ColourByValue,
    ColourScale,
    Curve,
    Heading,
    HeatMap,
    Mark,
    Marker,
    Points,
    Symbol,
    Ticks,
    Words,
    as_live,
    joined,
    on_beliefs_layer,
)
from .section import Section, View, expert_styles, faded_name, marker_sizes, rows_name
from .style import Palette, tint

_GRID = 40
_MOST_CELLS = 16_000
_BOUNDARIES = 24
_GALLERY_SIDE = 3  # maps in each row, and rows
_MOST_SPLITS = 3
_GALLERY_PITCH = _GRID + 3  # cells from one small map to the next
_MAP = Extent(right=0.56)
_GALLERY = Extent(left=0.675, bottom=0.31)
_LEGEND = LegendPlace(_GALLERY.left, 0.29, "top", horizontal=False)
_STALE_OPACITY = 0.4
CLASS_SYMBOLS: tuple[Symbol, Symbol] = ("circle", "triangle")


def maps_plot(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Plot:
    """The pad's plot of two inputs. The arguments are those of `sketch_plot`."""
    section = Section.of(model, view.cut, view.speaker)
    ticks = _ticks(section)
    name = view.distributions[0]
    return Plot(
        palette,
        [_map_panel(section, draws.get(view.main), ticks, view, palette)],
        sides=[] if model.family.priors else [_gallery_panel(section, name, draws.get(name), ticks, palette)],
        legend=_LEGEND,
    )


def _ticks(section: Section) -> list[Floats]:
    """Even places on each axis, in the user's units. One along which the function is fine has more."""
    counts = np.array([section.model.family.tick_count(each, _GRID) for each in section.cut.columns])
    counts = np.minimum(counts, max(_MOST_CELLS // counts.min(), int(_MOST_CELLS**0.5)))
    return [
        section.scaling.axis(axis).to_user(np.linspace(-1, 1, count)) for axis, count in enumerate(counts)
    ]


def output_colours(scene: Scene, palette: Palette) -> ColourScale:
    """The colour scale of the output's values, or on a log axis of their logarithms."""
    low, high = scene.output_scaling.log_transformed(scene.output_range).tolist()
    return ColourScale(palette.low_to_high, low, high)


def _map_panel(
    section: Section, draws: Draws | None, ticks: list[Floats], view: View, palette: Palette
) -> Panel:
    marks: list[Mark] = []
    heading = None
    if draws is not None:
        opacity = 1 if draws.model.stands_for(section.model) else _STALE_OPACITY
        marks = as_live(map_marks(section, draws, ticks, view.map_layer, palette), opacity)
        heading = Heading(_map_title(section, draws, view))
    beliefs, belief_labels = belief_marks(section, palette)
    push, push_labels = push_marks(section.model, draws, view, palette)
    in_front = [*on_beliefs_layer(beliefs), *data_marks(section, palette), *on_beliefs_layer(push)]
    marks += [replace(mark, foreground=True) for mark in in_front]
    x_axis, y_axis = (variable_axis(given, grid=False) for given in section.scene.inputs)
    return Panel(x_axis, y_axis, marks, heading, labels=[*belief_labels, *push_labels], extent=_MAP)


def _map_title(section: Section, draws: Draws, view: View) -> Words:
    scene = section.scene
    uncertainty = view.map_layer == "uncertainty"
    quantity = axis_title(scene.quantity, scene.output.unit)
    if scene.predicts_chance:
        quantity = f"{'chance' if uncertainty else 'log-odds'} of {scene.event}"
    if uncertainty and scene.models_logarithm:
        quantity = f"the log of {quantity}"
    if draws.method == "map":
        if uncertainty:
            return Words(bold="MAP is one fit", plain=", with no uncertainty")
        return Words(bold="Best fit (MAP)", plain=f": {quantity}")
    if uncertainty:
        return Words(
            bold=f"{view.main.capitalize()} uncertainty", plain=f": standard deviation of {quantity}"
        )
    subject = (
        f"{view.main.capitalize()} mean" if view.map_layer == "mean" else f"One draw from the {view.main}"
    )
    return Words(bold=subject, plain=f": {quantity}")


def _surfaces(section: Section, draws: Draws, ticks: list[Floats], count: int) -> Floats:
    """Up to `count` draws on the map's grid, as (draws, y, x)."""
    grid = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)
    values = draws.functions.subset(count).values(section.cut.features(grid))
    return draws.model.scene.output_scaling.log_transformed(values.reshape(-1, len(ticks[1]), len(ticks[0])))


def map_marks(
    section: Section, draws: Draws, ticks: list[Floats], layer: MapLayer, palette: Palette
) -> Iterator[Mark]:
    """The heat map, and then its contours. `ticks` are the places on each input, in the user's units."""
    scene = section.scene
    finished = draws.done and draws.model.stands_for(section.model)
    count = 1_024 * _GRID**2 // (len(ticks[0]) * len(ticks[1])) if finished else 48
    surfaces = _surfaces(section, draws, ticks, 1 if layer == "draw" else count)
    mean = surfaces.mean(axis=0)
    if layer == "uncertainty":
        spread = (expit(surfaces) if scene.predicts_chance else surfaces).std(axis=0)
        most = 0.5 if scene.predicts_chance else 0.6 * float(scene.output_scaling.half_width[0])
        yield HeatMap(
            spread, ColourScale(palette.sure_to_unsure, 0, most), ticks[0], ticks[1], ColourBar(), role="map"
        )
    else:
        yield HeatMap(
            mean, output_colours(scene, palette), ticks[0], ticks[1], _output_bar(scene), role="map"
        )
    if scene.classifies:
        if layer != "draw":
            sampled = surfaces[:: max(1, len(surfaces) // _BOUNDARIES)][:_BOUNDARIES]
            paths = [path for surface in sampled for path in contours(ticks, surface, 0)]
            yield Curve(*joined(paths), tint(palette.boundary, 0.35), 1.2, name="sampled decision boundaries")
        name = "decision boundary" if layer == "draw" else "boundary of the mean"
        yield Curve(*joined(contours(ticks, mean, 0)), palette.boundary, 3, name=name)
    elif layer != "uncertainty":
        yield Curve(
            *joined(_level_lines(ticks, mean, 9)), tint(palette.ink, 0.3), 1, name="lines of equal value"
        )
    middle = 0 if scene.classifies else scene.output_scaling.centre[0]
    for own, name, colour, dash in expert_styles(section, draws, palette):
        paths = contours(ticks, _surfaces(section, own, ticks, 64).mean(axis=0), middle)
        yield Curve(*joined(paths), colour, 3, dash, name=f"{name}: mean at the scale's middle")


def _output_bar(scene: Scene) -> ColourBar:
    if not scene.models_logarithm:
        return ColourBar()
    marked = scene.output_scaling.to_user(np.linspace(-1, 1, 5))
    return ColourBar(Ticks(tuple(np.log(marked).tolist()), tuple(rounded(value, 2) for value in marked)))


def _level_lines(ticks: list[Floats], surface: Floats, count: int) -> list[Floats]:
    """At the surface's own quantiles, so that its shape shows where its colours differ little."""
    levels = np.quantile(surface, (np.arange(count) + 0.5) / count)
    return [path for level in levels for path in contours(ticks, surface, level)]


def _gallery_panel(
    section: Section, name: str, draws: Draws | None, ticks: list[Floats], palette: Palette
) -> Panel:
    cells = Axis(range=(-0.5, _GALLERY_SIDE * _GALLERY_PITCH - 3.5), visible=False)
    if draws is None:
        return Panel(cells, cells, extent=_GALLERY)
    marks = as_live(
        _gallery(section, draws, ticks, palette),
        1 if draws.model.stands_for(section.model) else _STALE_OPACITY,
    )
    return Panel(cells, cells, marks, Heading(Words(bold=f"Draws from the {name}")), extent=_GALLERY)


def _gallery(section: Section, draws: Draws, ticks: list[Floats], palette: Palette) -> Iterator[Mark]:
    """All the draws as one image with gaps."""
    # The usual cells are split where the map has more, in the same frame.
    across, up = splits = [min(len(each) // _GRID, _MOST_SPLITS) for each in ticks]
    ticks = [
        section.scaling.axis(axis).to_user(np.linspace(-1, 1, _GRID * each))
        for axis, each in enumerate(splits)
    ]
    side = _GALLERY_SIDE * _GALLERY_PITCH
    x, y = ((np.arange(side * each) + 0.5) / each - 0.5 for each in splits)
    mosaic = np.full((len(y), len(x)), np.nan)
    classifies = section.scene.classifies
    paths = []
    for index, surface in enumerate(_surfaces(section, draws, ticks, _GALLERY_SIDE**2)):
        row = (_GALLERY_SIDE - 1 - index // _GALLERY_SIDE) * _GALLERY_PITCH
        column = index % _GALLERY_SIDE * _GALLERY_PITCH
        rows = slice(row * up, (row + _GRID) * up)
        columns = slice(column * across, (column + _GRID) * across)
        mosaic[rows, columns] = surface
        cells = [x[columns], y[rows]]
        paths += contours(cells, surface, 0) if classifies else _level_lines(cells, surface, 5)
    yield HeatMap(mosaic, output_colours(section.scene, palette), x, y, role="gallery")
    if classifies:
        yield Curve(*joined(paths), palette.boundary, 1.5, role="gallery")
    else:
        yield Curve(*joined(paths), tint(palette.ink, 0.3), 1, role="gallery")


def data_marks(section: Section, palette: Palette) -> Iterator[Points]:
    """The data on a map: a symbol for each class, or else coloured as the map is."""
    data = section.model.data.sample(limits.SKETCH_ROWS)
    classes = section.model.data.classes
    scene = section.scene
    places = section.places(data)
    sizes = marker_sizes(data, 12)
    layers = list(section.by_nearness(data))
    for near, opacity in layers:
        look: dict[str, Any] = {"opacity": opacity, "in_legend": opacity == layers[-1][1]}
        if classes is not None:
            for index, symbol in enumerate(CLASS_SYMBOLS):
                x, y = places[near & (data.y == index)].T
                marker = Marker(palette.classes[index], 7 + 3 * index, symbol, palette.paper, 0.8)
                yield Points(x, y, marker, name=str(classes[index]), **look)
        elif len(data):
            colours = ColourByValue(row_levels(data[near], scene), output_colours(scene, palette))
            size = sizes[near] if isinstance(sizes, np.ndarray) else sizes
            marker = Marker(colours, size, outline_colour=palette.ink, outline_width=1.5)
            x, y = places[near].T
            yield Points(x, y, marker, name=rows_name(data, scene, "data, coloured by value"), **look)
    if section.fades and len(data):
        nowhere = np.full(1, np.nan)
        yield Points(nowhere, nowhere, Marker(palette.ink, 8), name=faded_name("rows", section), opacity=0.4)


def row_levels(rows: Rows, scene: Scene) -> Floats:
    """Each row's value on the map's colour scale, as (rows,). Half an event keeps a count of 0 finite."""
    if scene.predicts_chance:
        return np.asarray(np.log((rows.y + 0.5) / (rows.size - rows.y + 0.5)))
    return scene.output_scaling.log_transformed(
        np.maximum(rows.y, 0.5) / rows.size if scene.link == "log" else rows.y
    )
