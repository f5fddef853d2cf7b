"""One panel and its marks on Matplotlib axes. Its heading and the legend are left to the figure's layout.

Throughout, `pixel` is the size in points of what is one pixel on the screen.
"""

import re
from collections.abc import Sequence
from typing import Any, Literal, assert_never

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path
from matplotlib.ticker import MaxNLocator, NullFormatter, NullLocator
from matplotlib.transforms import Transform

from priorpad.core.arrays import Floats

from ..description import Axis, Panel
from ..marks import (
    Arrow,
    Bars,
    ColourByValue,
    ColourScale,
    Curve,
    Dash,
    Filled,
    GraphEdge,
    Hatching,
    HeatMap,
    Label,
    Mark,
    Marker,
    PanelShape,
    Points,
    ShadedSpan,
    Symbol,
    VerticalLine,
)
from .broken_axes import unbroken
from .mathematics import for_matplotlib
from .ticks import with_clean_ticks

CATEGORIES = "categories"  # the id of an axis whose every tick has to be named

_TRANSPARENT = "#ffffff00"
_THINNEST = 0.3  # points
_DASHES: dict[Dash, Any] = {
    "solid": "-",
    "dot": (0, (1, 1.5)),
    "dash": (0, (3.5, 2)),
    "longdash": (0, (7, 2)),
    "dashdot": (0, (4, 1.5, 1, 1.5)),
    "longdashdot": (0, (7, 1.5, 1, 1.5)),
}
_SYMBOLS: dict[Symbol, str] = {
    "circle": "o",
    "open circle": "o",
    "square": "s",
    "diamond": "D",
    "open diamond": "D",
    "triangle": "^",
    "triangle down": "v",
    "cross": "X",
    "thin cross": "x",
    "thin plus": "+",
    "thin dash": "_",
}
_HATCHES: dict[Hatching, str] = {"none": "", "stripes": "////", "dots": "...."}


def draw_panel(
    axes: Axes, panel: Panel, pixel: float, letters: tuple[int, int], backdrop: Sequence[Mark] = ()
) -> list[tuple[Mark, Any]]:
    """Draws the panel, and gives the marks that ask for an entry in the legend, with their handles.

    Args:
        letters: How many letters fit across the panel, and up it.
        backdrop: Marks to go behind the panel's own. Their y runs from 0 to 1 over its height.
    """
    panel = with_clean_ticks(unbroken(panel))
    axes.set_xscale("log" if panel.x.scale == "log" else "linear")
    axes.set_yscale("log" if panel.y.scale == "log" else "linear")
    for shape in panel.shapes:
        _draw_shape(axes, shape, pixel)
    drawn = [(mark, _draw_mark(axes, mark, pixel, transform=axes.get_xaxis_transform())) for mark in backdrop]
    bars = [mark for mark in panel.marks if isinstance(mark, Bars)]
    for mark in panel.marks:
        slot = (bars.index(mark), len(bars)) if isinstance(mark, Bars) else (0, 1)
        drawn.append((mark, _draw_mark(axes, mark, pixel, slot=slot)))
    for label in panel.labels:
        _draw_label(axes, label, pixel)
    if panel.y.from_zero:
        axes.update_datalim([(0, 0)], updatex=False)
    axes.autoscale_view()
    _draw_axis(axes, "x", panel.x, letters[0])
    _draw_axis(axes, "y", panel.y, letters[1])
    _keep_markers_whole(axes)
    return [(mark, handle) for mark, handle in drawn if _is_explained(mark)]


def _is_explained(mark: Mark) -> bool:
    return mark.has_legend_entry and not isinstance(mark, HeatMap) and len(mark.x) > 0


def _keep_markers_whole(axes: Axes) -> None:
    """Those at an axis's end reach over the frame, and those beyond it are left out."""
    low, high = np.sort([axes.get_xlim(), axes.get_ylim()]).T
    for markers in [each for each in axes.collections if isinstance(each, PathCollection)]:
        places = np.asarray(markers.get_offsets(), dtype=float)
        is_within = ((places >= low) & (places <= high)).all(axis=1, keepdims=True)
        markers.set(offsets=np.where(is_within, places, np.nan), clip_on=False, in_layout=False)


def _draw_shape(axes: Axes, shape: PanelShape, pixel: float) -> None:
    match shape:
        case VerticalLine():
            axes.axvline(shape.x, **_stroke(shape.colour, 1, shape.dash, pixel))
        case ShadedSpan():
            outline = _stroke(shape.colour, 1, shape.dash, pixel)
            outline["edgecolor"] = outline.pop("color")
            axes.axvspan(shape.left, shape.right, facecolor=_rgba(shape.fill), **outline)
        case GraphEdge():
            arrow = {
                "arrowstyle": "-|>",
                "color": _rgba(shape.colour),
                "linewidth": 1.5 * pixel,
                "shrinkA": 0,
                "shrinkB": 0,
            }
            # The arrow starts at the rim of an empty text's box.
            box = {"visible": False, "linewidth": 0, "pad": 2 * pixel}
            edge = axes.annotate(
                "",
                shape.end,
                shape.start,
                arrowprops=arrow,
                bbox=box,
                fontsize=14 * pixel,
                va="bottom",
                annotation_clip=False,
            )
            edge.set_in_layout(False)
        case _:
            assert_never(shape)


def _draw_label(axes: Axes, label: Label, pixel: float) -> None:
    box = {
        "facecolor": _rgba(label.background or _TRANSPARENT),
        "edgecolor": _rgba(label.border or _TRANSPARENT),
        "linewidth": pixel,
        "pad": 2 * pixel,
    }
    text = axes.annotate(
        for_matplotlib(str(label.words)),
        (label.x, label.y),
        (label.shift[0] * pixel, label.shift[1] * pixel),
        xycoords=(
            "axes fraction" if label.x_is_share else "data",
            "axes fraction" if label.y_is_share else "data",
        ),
        textcoords="offset points",
        ha=label.anchor_x,
        va="center" if label.anchor_y == "middle" else label.anchor_y,
        color=_rgba(label.colour or "#000000"),
        fontsize=min(label.size, 15) * pixel,
        bbox=box,
        annotation_clip=False,
    )
    # Only the names of rows need room of their own. Other labels lie on the marks.
    text.set_in_layout(label.x_is_share and not label.y_is_share)


def _draw_axis(axes: Axes, letter: Literal["x", "y"], axis: Axis, letters: int) -> None:
    drawn = axes.xaxis if letter == "x" else axes.yaxis
    set_limits = axes.set_xlim if letter == "x" else axes.set_ylim
    _place_ticks(drawn, axis, room=letters // (7 if letter == "x" else 5))
    if axis.range is not None:
        set_limits(axis.range[0], axis.range[1])
    elif axis.from_zero and axis.zero_line is None:
        set_limits(0, None)
    if axis.zero_line is not None:
        draw_line = axes.axvline if letter == "x" else axes.axhline
        draw_line(0, color=_rgba(axis.zero_line), linewidth=0.6)
    drawn.set_label_text(for_matplotlib(axis.title, letters))
    if axis.small_title:
        drawn.label.set_fontsize("small")
    drawn.grid(axis.grid)
    if not axis.tick_labels:
        drawn.set_tick_params(label1On=False)
    if not axis.tick_marks:
        drawn.set_ticks([])
    if not axis.visible:
        drawn.set_visible(False)
        for side in ("bottom", "top") if letter == "x" else ("left", "right", "top"):
            axes.spines[side].set_visible(False)


def _place_ticks(drawn: Any, axis: Axis, room: int) -> None:
    """`room` is the number of ticks whose labels would fit."""
    if axis.ticks is not None:
        drawn.set_minor_locator(NullLocator())
        drawn.set_gid(CATEGORIES if axis.counts_categories else None)
        drawn.set_ticks(axis.ticks.values, [for_matplotlib(label) for label in axis.ticks.labels])
        if axis.tick_angle:
            drawn.set_tick_params(labelrotation=90, labelsize="x-small")
    elif axis.scale == "log":
        drawn.set_minor_formatter(NullFormatter())
    elif axis.scale == "linear":
        most = min(max(2, room), axis.most_ticks or 8)
        drawn.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.whole_ticks))


def _draw_mark(
    axes: Axes,
    mark: Mark,
    pixel: float,
    *,
    transform: Transform | None = None,
    slot: tuple[int, int] = (0, 1),
) -> Any:
    """Draws the mark, and gives its legend handle.

    Args:
        transform: Of a curve or a filled area that is not in the axes' own units.
        slot: For horizontal bars, their index among the panel's sets of bars, and the number of those.
    """
    transform = transform or axes.transData
    match mark:
        case Curve():
            handles = _line(axes, mark, mark.dash, pixel, transform)
            if mark.marker is not None:
                handles.append(_markers(axes, *_coordinates(mark), mark.marker, pixel))
            return tuple(handles)
        case Filled():
            return _fill(axes, mark, transform), *_line(axes, mark, mark.dash, pixel, transform)
        case Points():
            return (_points(axes, mark, pixel),)
        case Arrow():
            return *_line(axes, mark, "solid", pixel, transform), _arrow_ends(axes, mark, pixel)
        case Bars():
            return _bars(axes, mark, pixel, slot)
        case HeatMap():
            return _heat_map(axes, mark)
        case _:
            assert_never(mark)


def _rgba(colour: str) -> tuple[float, float, float, float]:
    """A colour as Matplotlib takes it. It does not read the CSS form that `style.tint` gives."""
    if not colour.startswith("rgba"):
        return to_rgba(colour)
    red, green, blue, opacity = map(float, re.findall(r"[\d.e-]+", colour))
    return red / 255, green / 255, blue / 255, opacity


def _stroke(colour: str, width: float, dash: Dash, pixel: float) -> dict[str, Any]:
    """A line's keywords. One that is too thin to print is made paler instead."""
    points = 0.85 * pixel * width
    *shade, opacity = _rgba(colour)
    paler = (*shade, opacity * min(1, points / _THINNEST) ** 1.5)
    return {"color": paler, "linewidth": max(_THINNEST, points), "linestyle": _DASHES[dash]}


def _coordinates(mark: Curve | Filled | Points | Arrow) -> tuple[Floats, Floats]:
    return np.asarray(mark.x, dtype=float), np.asarray(mark.y, dtype=float)


def _colour_map(scale: ColourScale) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("", [_rgba(colour) for colour in scale.colours])


def _line(
    axes: Axes, mark: Curve | Filled | Arrow, dash: Dash, pixel: float, transform: Transform
) -> list[Line2D]:
    if not mark.width:
        return []
    look = _stroke(mark.colour, mark.width, dash, pixel)
    return axes.plot(*_coordinates(mark), **look, solid_capstyle="butt", transform=transform)


def _fill(axes: Axes, area: Filled, transform: Transform) -> Rectangle:
    points = np.column_stack(_coordinates(area))
    pieces = np.split(points, np.flatnonzero(np.isnan(points[:, 0])))
    pieces = [piece[np.isfinite(piece).all(axis=1)] for piece in pieces]
    rings = [Path(np.r_[piece, piece[:1]], closed=True) for piece in pieces if len(piece) > 2]
    if rings:
        outline = Path.make_compound_path(*rings)
        axes.add_patch(PathPatch(outline, facecolor=_rgba(area.fill), linewidth=0, transform=transform))
    return Rectangle((0, 0), 1, 1, facecolor=_rgba(area.fill), linewidth=0)


def _points(axes: Axes, points: Points, pixel: float) -> Line2D:
    x, y = _coordinates(points)
    if points.error_bars is not None:
        colours: Any = _fills(points.marker, len(x))
        axes.errorbar(x, y, np.abs(points.error_bars), fmt="none", ecolor=colours, elinewidth=2 * pixel)
    before = len(axes.collections)
    handle = _markers(axes, x, y, points.marker, pixel)
    if points.opacity < 1:
        for drawn in [handle, *axes.collections[before:]]:
            drawn.set_alpha(points.opacity)
    return handle


def _arrow_ends(axes: Axes, arrow: Arrow, pixel: float) -> Line2D:
    x, y = _coordinates(arrow)
    head = {"arrowstyle": "-|>", "color": _rgba(arrow.colour), "shrinkA": 0, "shrinkB": 0}
    axes.annotate("", (x[-1], y[-1]), (x[0], y[0]), arrowprops=head).set_in_layout(False)
    return _markers(axes, x[:1], y[:1], Marker(arrow.colour, 11), pixel)


def _fills(marker: Marker, count: int) -> Floats:
    """(count, 4): each point's colour."""
    if isinstance(marker.colour, ColourByValue):
        scale = marker.colour.scale
        return np.asarray(_colour_map(scale)(Normalize(scale.low, scale.high)(marker.colour.values)))
    return np.tile(_rgba(marker.colour), (count, 1))


def _markers(axes: Axes, x: Floats, y: Floats, marker: Marker, pixel: float) -> Line2D:
    fills = _fills(marker, len(x))
    sizes = np.resize(marker.size, len(x)) * 0.85 * pixel
    symbols = np.resize(marker.symbol, len(x))
    handle = Line2D([], [], linestyle="")
    for symbol in dict.fromkeys(symbols.tolist()):
        own = symbols == symbol
        hollow = symbol.startswith("open")
        thin = symbol.startswith("thin")
        faces = fills[own]
        edges = fills[own]
        if hollow:
            faces[:, 3] = 0
        elif not thin and marker.outline_colour is not None:
            edges = np.array([_rgba(marker.outline_colour)])
        width = pixel * (marker.outline_width or (1.2 if hollow or thin else 0))
        shape = _SYMBOLS[symbol]
        # A thin symbol has no edge to colour, and Matplotlib warns of one.
        rim: dict[str, Any] = {} if thin else {"edgecolors": edges}
        axes.scatter(
            x[own], y[own], sizes[own] ** 2, marker=shape, facecolors=faces, linewidths=width, zorder=2, **rim
        )
        handle.set(marker=shape, markersize=np.median(sizes), mfc=faces[0], mec=edges[0], mew=width)
    return handle


def _bars(axes: Axes, bars: Bars, pixel: float, slot: tuple[int, int]) -> Any:
    look: dict[str, Any] = {
        "color": _rgba(bars.colour),
        "hatch": _HATCHES[bars.hatching],
        "edgecolor": "white",
        "linewidth": 0,
    }
    if bars.horizontal:
        index, count = slot
        shifted = np.array(bars.y) + 0.8 * ((index + 0.5) / count - 0.5)
        return axes.barh(shifted, bars.x, 0.8 / count, **look)[0]
    drawn = axes.bar([for_matplotlib(str(name), 10) for name in bars.x], bars.y, **look)
    if bars.labels:
        axes.bar_label(drawn, [for_matplotlib(label) for label in bars.labels], padding=3 * pixel)
    return drawn[0]


def _heat_map(axes: Axes, heat: HeatMap) -> Any:
    values = np.asarray(heat.values, dtype=float)
    x, y = (np.asarray(centres, dtype=float) for centres in heat.centres)
    look: dict[str, Any] = {"cmap": _colour_map(heat.scale), "vmin": heat.scale.low, "vmax": heat.scale.high}
    image: Any
    if "log" in (axes.get_xscale(), axes.get_yscale()):
        image = axes.pcolormesh(x, y, values, shading="gouraud", rasterized=True, zorder=0, **look)
    else:
        edges = (*_outer_edges(x), *_outer_edges(y))
        image = axes.imshow(
            values, origin="lower", extent=edges, aspect="auto", interpolation="bilinear", **look
        )
    if heat.colour_bar is not None:
        bar = axes.figure.colorbar(image, cax=axes.inset_axes((1.025, 0, 0.035, 1)))
        ticks = heat.colour_bar.ticks
        if ticks is not None:
            bar.set_ticks(ticks.values, labels=ticks.labels)
    return image


def _outer_edges(centres: Floats) -> tuple[float, float]:
    return 1.5 * centres[0] - centres[1] / 2, 1.5 * centres[-1] - centres[-2] / 2
