"""Two inputs: a map to sketch on, and a gallery of draws beside it."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import expit

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.scene.look import MapLayer
from priorpad.core.wording import rounded

from .experts import expert_styles
from .map_beliefs import belief_marks, contours
from .push_marks import push_marks
from .style import (
    Figure,
    Palette,
    Trace,
    axis,
    axis_title,
    caption,
    colour_scale,
    dots,
    joined,
    layout,
    line,
    live,
    of_beliefs,
    plain,
    scene_axis,
    tint,
)
from .view import View

_GRID = 40
_BOUNDARIES = 24
_GALLERY = 3
_GALLERY_GAP = 3
_MAP_END = 0.56
_GALLERY_START = 0.675
_belief_marks = lru_cache(maxsize=32)(belief_marks)


def maps_figure(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Figure:
    scene = model.scene
    ticks = list(scene.input_scaling.to_user(np.linspace([-1, -1], [1, 1], _GRID)).T)
    traces: list[Trace] = []
    captions = []
    if view.main in draws:
        main = draws[view.main]
        traces += live(
            map_layers(model, main, ticks, view.map_layer, palette), 1 if main.model is model else 0.4
        )
        captions.append(caption(_map_title(model, view), 0))
    in_gallery = view.distributions[0]
    if in_gallery in draws:
        drawn = draws[in_gallery]
        traces += live(_gallery(model, drawn, ticks, palette), 1 if drawn.model is model else 0.4)
        captions.append(caption(f"<b>Draws from the {in_gallery}</b>", _GALLERY_START))
    marks, labels = _belief_marks(model, palette)
    labels = [dict(label) for label in labels]
    pushed, notes = push_marks(model, draws.get(view.main), view, palette)
    x_axis, y_axis = (scene_axis(palette, given, showgrid=False) for given in scene.inputs)
    hidden = axis(palette, "", [-0.5, _GALLERY * (_GRID + _GALLERY_GAP) - 3.5], visible=False)
    return {
        "data": [
            *traces,
            *of_beliefs(marks, labels, notes),
            *data_marks(model, palette),
            *of_beliefs(pushed),
        ],
        "layout": layout(
            palette,
            xaxis=x_axis | {"domain": [0, _MAP_END]},
            yaxis=y_axis,
            xaxis2=hidden | {"domain": [_GALLERY_START, 1], "anchor": "y2"},
            yaxis2=hidden | {"domain": [0.31, 1], "anchor": "x2"},
            legend={"x": _GALLERY_START, "y": 0.29, "yanchor": "top", "font": {"size": 14}},
            meta={"sides": True},
            annotations=captions + labels + notes,
        ),
    }


def _map_title(model: Model, view: View) -> str:
    scene = model.scene
    quantity = axis_title(scene.output_name, scene.output.unit)
    if scene.output.classes is not None:
        kind = "chance" if view.map_layer == "uncertainty" else "log-odds"
        quantity = plain(f"{kind} of {scene.event}")
    if view.map_layer == "uncertainty" and scene.output.scale == "log":
        quantity = f"the log of {quantity}"
    if model.method == "map" and view.main == "posterior":
        return (
            "<b>MAP is one fit</b>, with no uncertainty"
            if view.map_layer == "uncertainty"
            else f"<b>Best fit (MAP)</b>: {quantity}"
        )
    return {
        "mean": f"<b>{view.main.capitalize()} mean</b>: {quantity}",
        "uncertainty": f"<b>{view.main.capitalize()} uncertainty</b>: standard deviation of {quantity}",
        "draw": f"<b>One draw from the {view.main}</b>: {quantity}",
    }[view.map_layer]


def _surfaces(draws: Draws, ticks: list[Floats], count: int) -> Floats:
    grid = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, 2)
    values = draws.functions.subset(count).predict(grid).reshape(-1, _GRID, _GRID)
    return draws.model.scene.output_scaling.unbent(values)


def _heat(model: Model, z: Floats, palette: Palette, **more: Any) -> Trace:
    low, high = model.scene.output_scaling.unbent(model.scene.output_range).tolist()
    colours = {"zmin": low, "zmax": high, "colorscale": colour_scale(palette.low_to_high)}
    return {"type": "heatmap", "z": z, "zsmooth": "fast", "hoverinfo": "skip"} | colours | more


def map_layers(
    model: Model, draws: Draws, ticks: list[Floats], layer: MapLayer, palette: Palette
) -> Iterator[Trace]:
    scene = model.scene
    surfaces = _surfaces(
        draws, ticks, 1 if layer == "draw" else 1_024 if draws.done and draws.model is model else 48
    )
    bar: dict[str, Any] = {
        "x": _MAP_END + 0.008,
        "thickness": 12,
        "xpad": 0,
        "ypad": 0,
        "outlinewidth": 0,
        "exponentformat": "SI",
    }
    if scene.output.scale == "log" and layer != "uncertainty":
        marked = scene.output_scaling.to_user(np.linspace(-1, 1, 5))
        bar |= {"tickvals": np.log(marked).tolist(), "ticktext": [rounded(value, 2) for value in marked]}
    place = {"x": ticks[0], "y": ticks[1], "colorbar": bar, "meta": "map"}
    mean = surfaces.mean(axis=0)
    if layer == "uncertainty":
        spread = (expit(surfaces) if scene.classifies else surfaces).std(axis=0)
        most = 0.5 if scene.classifies else 0.6 * float(scene.output_scaling.half_width[0])
        yield _heat(
            model,
            spread,
            palette,
            **place,
            zmin=0,
            zmax=most,
            colorscale=colour_scale(palette.sure_to_unsure),
        )
    else:
        yield _heat(model, mean, palette, **place)
    if scene.classifies:
        if layer != "draw":
            sampled = surfaces[:: max(1, len(surfaces) // _BOUNDARIES)][:_BOUNDARIES]
            paths = [path for surface in sampled for path in contours(ticks, surface, 0)]
            yield line(*joined(paths), tint(palette.boundary, 0.35), 1.2, "sampled decision boundaries")
        name = "decision boundary" if layer == "draw" else "boundary of the mean"
        yield line(*joined(contours(ticks, mean, 0)), palette.boundary, 3, name)
    elif layer != "uncertainty":
        yield line(*joined(_level_lines(ticks, mean, 9)), tint(palette.ink, 0.3), 1, "lines of equal value")
    for own, name, colour, dash in expert_styles(draws, palette):
        middle = contours(
            ticks,
            _surfaces(own, ticks, 64).mean(axis=0),
            0 if scene.classifies else scene.output_scaling.centre[0],
        )
        yield line(*joined(middle), colour, 3, f"{name}: mean at the scale's middle", dash=dash)


def _level_lines(ticks: list[Floats], surface: Floats, count: int) -> list[Floats]:
    """At the surface's own quantiles, so that its shape shows where its colours differ little."""
    levels = np.quantile(surface, (np.arange(count) + 0.5) / count)
    return [path for level in levels for path in contours(ticks, surface, level)]


def _gallery(model: Model, draws: Draws, ticks: list[Floats], palette: Palette) -> Iterator[Trace]:
    """All the draws as one image with gaps."""
    pitch = _GRID + _GALLERY_GAP
    mosaic = np.full((_GALLERY * pitch, _GALLERY * pitch), np.nan)
    classifies = model.scene.classifies
    paths = []
    for index, surface in enumerate(_surfaces(draws, ticks, _GALLERY**2)):
        row = (_GALLERY - 1 - index // _GALLERY) * pitch
        column = index % _GALLERY * pitch
        mosaic[row : row + _GRID, column : column + _GRID] = surface
        cells = [np.arange(start, start + _GRID, dtype=float) for start in (column, row)]
        paths += contours(cells, surface, 0) if classifies else _level_lines(cells, surface, 5)
    axes = {"xaxis": "x2", "yaxis": "y2"}
    yield _heat(model, mosaic, palette, showscale=False, meta="gallery", **axes)
    colour, width = (palette.boundary, 1.5) if classifies else (tint(palette.ink, 0.3), 1.0)
    yield line(*joined(paths), colour, width, meta="gallery") | axes


def data_marks(model: Model, palette: Palette) -> Iterator[Trace]:
    data = model.data.sample(limits.SKETCH_ROWS)
    scene = model.scene
    if (classes := model.data.classes) is not None:
        for index, symbol in enumerate(["circle", "triangle-up"]):
            x = data.x[data.y == index]
            outline = {"color": palette.paper, "width": 0.8}
            colour = palette.classes[index]
            name = plain(classes[index])
            yield dots(x[:, 0], x[:, 1], colour, name, symbol=symbol, size=7 + 3 * index, line=outline)
    elif len(data):
        low, high = scene.output_scaling.unbent(scene.output_range).tolist()
        scale = {"cmin": low, "cmax": high, "colorscale": colour_scale(palette.low_to_high)}
        x = data.x
        values = scene.output_scaling.unbent(data.y)
        outline = {"color": palette.ink, "width": 1.5}
        yield dots(x[:, 0], x[:, 1], values, "data, coloured by value", size=12, line=outline, **scale)
