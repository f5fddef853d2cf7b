"""The traces, shapes and notes that our Plotly figures use, drawn on Matplotlib's axes."""

import re
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch, Rectangle
from matplotlib.path import Path

from priorpad.core.arrays import Floats

from ..plots.style import Trace
from .text import for_matplotlib, unmarked

_THINNEST = 0.3
_DASHES: dict[str, Any] = {
    "solid": "-",
    "dot": (0, (1, 1.5)),
    "dash": (0, (3.5, 2)),
    "longdash": (0, (7, 2)),
    "dashdot": (0, (4, 1.5, 1, 1.5)),
    "longdashdot": (0, (7, 1.5, 1, 1.5)),
}
_SYMBOLS = {
    "circle": "o", "square": "s", "diamond": "D", "triangle-up": "^",
    "x": "X", "x-thin": "x", "cross-thin": "+", "line-ew": "_",
}  # fmt: skip


def colour(css: str) -> tuple[float, float, float, float]:
    if not css.startswith("rgba"):
        return to_rgba(css)
    red, green, blue, opacity = map(float, re.findall(r"[\d.e-]+", css))
    return red / 255, green / 255, blue / 255, opacity


def draw_trace(axes: Axes, trace: Trace, unit: float, **more: Any) -> Any:
    """Gives what stands for it in a legend or a colour bar. `unit` is a screen pixel, in points."""
    if trace["type"] == "heatmap":
        return _heatmap(axes, trace)
    if trace["type"] == "bar":
        return _bars(axes, trace, unit)
    x, y = (np.asarray(trace[name], dtype=float) for name in "xy")
    handles = [_fill(axes, x, y, trace, **more)] if "fill" in trace else []
    if "lines" in trace["mode"] and trace["line"]["width"]:
        handles += axes.plot(x, y, **_stroke(trace["line"], unit), solid_capstyle="butt", **more)
    if errors := trace.get("error_y"):
        reach = [errors["arrayminus"], errors["array"]]
        axes.errorbar(x, y, np.abs(reach), fmt="none", ecolor=colour(errors["color"]), elinewidth=2 * unit)
    if "markers" in trace["mode"]:
        handles.append(
            _markers(axes, x, y, {"color": trace.get("line", {}).get("color")} | trace["marker"], unit)
        )
    return tuple(handles)


def draw_shape(axes: Axes, shape: dict[str, Any], unit: float) -> None:
    stroke = _stroke(shape["line"], unit)
    if shape["type"] == "line":
        axes.axvline(shape["x0"], **stroke)
        return
    axes.axvspan(
        shape["x0"],
        shape["x1"],
        facecolor=colour(shape["fillcolor"]),
        edgecolor=stroke.pop("color"),
        **stroke,
    )


def draw_note(axes: Axes, note: dict[str, Any], unit: float) -> None:
    place = []
    frames = []
    for letter, scale in (("x", axes.get_xscale()), ("y", axes.get_yscale())):
        own = note[f"{letter}ref"] != "paper"
        place.append(10 ** note[letter] if own and scale == "log" else note[letter])
        frames.append("data" if own else "axes fraction")
    box = {"facecolor": colour(note.get("bgcolor", "#ffffff00")), "linewidth": unit}
    box |= {"edgecolor": colour(note.get("bordercolor", "#ffffff00")), "pad": 2 * unit}
    arrow = note["showarrow"] and {
        "arrowstyle": "-|>",
        "color": colour(note["arrowcolor"]),
        "linewidth": 1.5 * unit,
        "shrinkA": 0,
        "shrinkB": 0,
    }
    shift = note.get("xshift", 0) * unit, note.get("yshift", 0) * unit
    axes.annotate(
        for_matplotlib(unmarked(note["text"])),
        (place[0], place[1]),
        (note["ax"], note["ay"]) if arrow else shift,
        xycoords=(frames[0], frames[1]),
        textcoords="data" if arrow else "offset points",
        arrowprops=arrow or None,
        ha=note["xanchor"],
        va=note["yanchor"].replace("middle", "center"),
        color=colour(note["font"].get("color", "#000000")),
        fontsize=min(note["font"].get("size", 15), 15) * unit,
        bbox=box,
        annotation_clip=False,
    ).set_in_layout(note["xref"] == "paper" and note["yref"] != "paper")


def _stroke(line: dict[str, Any], unit: float) -> dict[str, Any]:
    """A line too thin to print is made paler instead."""
    width = 0.85 * unit * line["width"]
    *shade, opacity = colour(line["color"])
    paler = (*shade, opacity * min(1, width / _THINNEST) ** 1.5)
    return {
        "color": paler,
        "linewidth": max(_THINNEST, width),
        "linestyle": _DASHES[line.get("dash", "solid")],
    }


def _scale(stops: list[list[Any]]) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("", [(at, colour(css)) for at, css in stops])


def _fill(axes: Axes, x: Floats, y: Floats, trace: Trace, **more: Any) -> Any:
    look = {"facecolor": colour(trace["fillcolor"]), "linewidth": 0}
    points = np.column_stack([x, y])
    pieces = [part[np.isfinite(part).all(axis=1)] for part in np.split(points, np.flatnonzero(np.isnan(x)))]
    if rings := [Path(np.r_[part, part[:1]], closed=True) for part in pieces if len(part) > 2]:
        axes.add_patch(PathPatch(Path.make_compound_path(*rings), **look, **more))
    return Rectangle((0, 0), 1, 1, **look)  # type: ignore[arg-type]


def _markers(axes: Axes, x: Floats, y: Floats, marker: dict[str, Any], unit: float) -> Any:
    symbols = marker.get("symbol", "circle")
    edge = marker.get("line", {})
    if marker.get("angleref"):
        tip: dict[str, Any] = {
            "arrowstyle": "-|>",
            "color": colour(marker["color"]),
            "shrinkA": 0,
            "shrinkB": 0,
        }
        axes.annotate("", (x[-1], y[-1]), (x[0], y[0]), arrowprops=tip).set_in_layout(False)
        x = x[:1]
        y = y[:1]
        symbols = "circle"
    if isinstance(marker["color"], str):
        fills = np.tile(colour(marker["color"]), (len(x), 1))
    else:
        fills = _scale(marker["colorscale"])(Normalize(marker["cmin"], marker["cmax"])(marker["color"]))
    sizes = np.resize(marker.get("size", 6), len(x)) * 0.85 * unit
    kinds = np.resize([{0: "circle", 5: "triangle-up"}.get(s, s) for s in np.ravel(symbols).tolist()], len(x))
    handle = Line2D([], [], linestyle="")
    for kind in dict.fromkeys(kinds.tolist()):
        own = kinds == kind
        shape = _SYMBOLS[kind.removesuffix("-open")]
        hollow = kind.endswith("-open")
        thin = shape in "x+_"
        faces = fills[own] * [1, 1, 1, not hollow]
        edges = fills[own] if hollow or thin or "color" not in edge else np.array([colour(edge["color"])])
        width = unit * (edge.get("width", 0) or 1.2 * (hollow or thin))
        rim: dict[str, Any] = {} if thin else {"edgecolors": edges}
        axes.scatter(
            x[own], y[own], sizes[own] ** 2, marker=shape, facecolors=faces, linewidths=width, zorder=2, **rim
        )
        handle.set(marker=shape, markersize=np.median(sizes), mfc=faces[0], mec=edges[0], mew=width)
    return handle


def _heatmap(axes: Axes, trace: Trace) -> Any:
    z = np.asarray(trace["z"], dtype=float)
    extent = []
    for name, count in zip("xy", z.shape[::-1], strict=True):
        extent.append(np.asarray(trace.get(name, np.arange(count)), dtype=float))
    look: dict[str, Any] = {
        "cmap": _scale(trace["colorscale"]),
        "vmin": trace.get("zmin"),
        "vmax": trace.get("zmax"),
    }
    if "log" in (axes.get_xscale(), axes.get_yscale()):
        return axes.pcolormesh(*extent, z, shading="gouraud", rasterized=True, zorder=0, **look)
    ends = [end for t in extent for end in (1.5 * t[0] - t[1] / 2, 1.5 * t[-1] - t[-2] / 2)]
    box = ends[0], ends[1], ends[2], ends[3]
    return axes.imshow(z, origin="lower", extent=box, aspect="auto", interpolation="bilinear", **look)


def _bars(axes: Axes, trace: Trace, unit: float) -> Any:
    marker = trace["marker"]
    place, count = trace["group"]
    look = {"color": colour(marker["color"]), "hatch": 4 * marker["pattern"]["shape"], "edgecolor": "white"}
    if trace.get("orientation") == "h":
        shifted = np.array(trace["y"]) + 0.8 * ((place + 0.5) / count - 0.5)
        return axes.barh(shifted, trace["x"], 0.8 / count, linewidth=0, **look)[0]
    bars = axes.bar([for_matplotlib(name, 10) for name in trace["x"]], trace["y"], linewidth=0, **look)
    axes.bar_label(bars, trace["text"], padding=3 * unit)
    return bars[0]
