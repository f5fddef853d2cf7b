"""Colours and layout that all figures share. No meaning rests on colour alone, or on red against green."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from priorpad.core.arrays import Floats

Figure: TypeAlias = dict[str, Any]
Trace: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Palette:
    ink: str
    paper: str
    grid: str
    prior: str
    posterior: str
    rises: str
    falls: str
    flat: str
    boundary: str
    value: str
    low_to_high: tuple[str, ...]
    sure_to_unsure: tuple[str, ...]
    classes: tuple[str, str]
    chains: tuple[str, ...] = (
        "#3b7dd8",
        "#e08a1e",
        "#1a9c8e",
        "#a65fd1",
        "#d9668f",
        "#7a8699",
        "#b5a122",
        "#39aee0",
    )


LIGHT = Palette(
    ink="#1c2330",
    paper="#ffffff",
    grid="#e6e9f0",
    prior="#c26a00",
    posterior="#2563c9",
    rises="#0b8478",
    falls="#9340bf",
    flat="#5d6879",
    boundary="#5b2a86",
    value="#b0245f",
    low_to_high=("#4d8fd6", "#a8cbee", "#f8f7f4", "#f9cf95", "#e8912b"),
    sure_to_unsure=("#fbfafd", "#cdbfe8", "#8f73c9"),
    classes=("#174a9c", "#a34e00"),
)
DARK = Palette(
    ink="#e6eaf2",
    paper="#12161f",
    grid="#272f3e",
    prior="#f2a93b",
    posterior="#6aa5ff",
    rises="#3fd0bd",
    falls="#cf8ff5",
    flat="#a3aec0",
    boundary="#e3c8ff",
    value="#ff8fb8",
    low_to_high=("#3479c9", "#22456f", "#1a1e27", "#6f4618", "#c9791c"),
    sure_to_unsure=("#151923", "#42356b", "#8468c9"),
    classes=("#a9ccff", "#ffc777"),
)
# For print without colour: lightness, dashes and shapes tell things apart, and every scale runs one way.
GREY = Palette(
    ink="#000000",
    paper="#ffffff",
    grid="#e6e6e6",
    prior="#8a8a8a",
    posterior="#262626",
    rises="#404040",
    falls="#666666",
    flat="#777777",
    boundary="#000000",
    value="#404040",
    low_to_high=("#ffffff", "#6e6e6e"),
    sure_to_unsure=("#ffffff", "#808080"),
    classes=("#555555", "#000000"),
    chains=("#000000", "#555555", "#888888", "#aaaaaa"),
)


def plain(text: object) -> str:
    """A user's words, which Plotly must not read as markup."""
    return html.escape(str(text), quote=False)


def axis_title(name: str, unit: str | None) -> str:
    return plain(f"{name} ({unit})" if unit else name)


def tint(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.3g})"


def colour_scale(colours: Sequence[str]) -> list[list[Any]]:
    return [[index / (len(colours) - 1), colour] for index, colour in enumerate(colours)]


def line(x: Any, y: Any, colour: str, width: float, name: str | None = None, **more: Any) -> Trace:
    style = {"color": colour, "width": width, "dash": more.pop("dash", "solid")}
    trace = {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": style, "hoverinfo": "skip"}
    return trace | {"name": name or "", "showlegend": name is not None} | more


def dots(x: Any, y: Any, colour: Any, name: str = "", **marker: Any) -> Trace:
    trace = {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": {"color": colour} | marker}
    return trace | {"name": name, "showlegend": bool(name)}


def joined(paths: Iterable[Floats]) -> tuple[Floats, Floats]:
    """Paths (points, 2) as the x and y of one trace with gaps, which draws far faster than many traces."""
    gap = np.full((1, 2), np.nan)
    points = np.concatenate([gap[:0], *(part for path in paths for part in (path, gap))])
    return points[:, 0], points[:, 1]


def axis(palette: Palette, title: str, span: Sequence[float] | None = None, **more: Any) -> dict[str, Any]:
    """With a span, the axis holds still whatever is drawn on it."""
    frame = {"showline": True, "mirror": True, "linecolor": tint(palette.ink, 0.35), "zeroline": False}
    ticks = {"ticks": "outside", "ticklen": 4, "tickcolor": tint(palette.ink, 0.35), "exponentformat": "SI"}
    held = {"autorange": True} if span is None else {"range": list(span)}
    text = {"title": {"text": title, "standoff": 8}}
    return (
        text | frame | ticks | held | {"type": "linear", "gridcolor": palette.grid, "fixedrange": True} | more
    )


def scene_axis(palette: Palette, given: Any, **more: Any) -> dict[str, Any]:
    """For an input or the output of a resolved scene."""
    title = axis_title(given.name, given.unit)
    if given.scale == "log":
        return axis(palette, title, np.log10(given.range).tolist(), type="log", **more)
    return axis(palette, title, given.range, **more)


def layout(palette: Palette, **more: Any) -> dict[str, Any]:
    return {
        "template": {"layout": {}},  # importing Streamlit changes Plotly's default
        "font": {"family": '"Source Sans", "Source Sans Pro", sans-serif', "size": 15, "color": palette.ink},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "margin": {"l": 68, "r": 14, "t": 34, "b": 52, "autoexpand": False},
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.005, "yanchor": "bottom", "font": {"size": 14}},
    } | more


def of_beliefs(traces: Iterable[Trace], *marks: list[dict[str, Any]]) -> list[Trace]:
    """Puts traces, and in place shapes and labels, on the layer that an export calls "beliefs"."""
    for mark in (mark for listed in marks for mark in listed):
        mark["name"] = "beliefs"
    return [trace | {"layer": "beliefs"} for trace in traces]


def by_distribution(traces: Iterable[Trace]) -> list[Trace]:
    """Where a legend has both a prior and a posterior, "median" has to say whose. The layer stays one."""

    def named(trace: Trace) -> Trace:
        layer = trace.get("layer", trace["name"])
        return trace | {"name": f"{trace['of']} {layer}", "layer": layer}

    return [named(trace) if "of" in trace else trace for trace in traces]


def caption(text: str, x: float, y: float = 1.0, **more: Any) -> dict[str, Any]:
    """Words placed on the figure's own frame, from 0 to 1."""
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, "font": {"size": 14}} | place | more


def live(traces: Iterable[Trace], opacity: float) -> list[Trace]:
    """Lines and maps of draws. While they move, the page paints them on a canvas, which is far quicker."""
    return [trace | {"live": True, "opacity": opacity} for trace in traces]
