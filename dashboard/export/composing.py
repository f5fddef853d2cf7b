"""Panels side by side: their letters, the axes they share, and the author's labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any

from priorpad.core.errors import InputError

from ..plots.style import Figure, by_distribution, plain
from ..session.figure_draft import PRESETS, Style
from .views import Shown

_MOST_PIXELS = 60_000_000


@dataclass(frozen=True)
class PageSize:
    """A style with all that its preset left open."""

    columns: int
    rows: int
    width_mm: float
    height_mm: float
    font_size: float
    dpi: int

    @classmethod
    def of(cls, style: Style, panels: int) -> "PageSize":
        preset = PRESETS[style.preset]
        columns = min(panels, style.columns or (2 if panels == 4 and preset.columns > 1 else preset.columns))
        rows = ceil(panels / columns)
        row = preset.height_mm * (0.7 if panels > 1 else 1)
        height = style.height_mm or (
            preset.height_mm if style.preset == "slide" else min(600, 12 * (panels > 1) + rows * row)
        )
        width = style.width_mm or preset.width_mm
        dpi = style.dpi or preset.dpi
        if width * height * (dpi / 25.4) ** 2 > _MOST_PIXELS:
            raise InputError(f"that size and dpi make over {_MOST_PIXELS:,} pixels. Lower one of them.")
        return cls(columns, rows, width, height, style.font_size or preset.font_size, dpi)


def composed(panels: Sequence[Shown], style: Style, columns: int) -> list[Figure]:
    figures: list[Figure] = [
        {"data": list(p.figure["data"]), "layout": dict(p.figure["layout"])} for p in panels
    ]
    layouts = [figure["layout"] for figure in figures]
    if len({trace["of"] for figure in figures for trace in figure["data"] if "of" in trace}) > 1:
        for figure in figures:
            figure["data"] = by_distribution(figure["data"])
    for key, label in (("xaxis", style.x_label), ("yaxis", style.y_label)):
        if label:
            _relabel(layouts, key, plain(label))
        axes = [layout.get(key, {}) for layout in layouts]
        shared = len(axes) > 1 and all(_alike(axis, axes[0]) for axis in axes)
        for index, (layout, axis) in enumerate(zip(layouts, axes, strict=True)):
            if shared:
                layout[key] = axis = dict(axis)
                axis["range"] = [min(a["range"][0] for a in axes), max(a["range"][1] for a in axes)]
                inner = index % columns if key == "yaxis" else index + columns < len(axes)
                if inner and "yaxis2" not in layout:
                    axis |= {"title": {"text": ""}, "showticklabels": False}
    _share_colours(figures, columns)
    return figures


def _relabel(layouts: list[dict[str, Any]], key: str, label: str) -> None:
    """The first panel's axis, and every other that shows the same quantity."""
    first = {name: axis["title"]["text"] for name, axis in layouts[0].items() if name.startswith(key)}
    named = first.get(key) or next(filter(None, reversed(first.values())), None)
    for layout in layouts:
        for name, axis in layout.items():
            same = name.startswith(key) and axis["title"]["text"] == named
            if same or (named is None and name == key and layout is layouts[0]):
                layout[name] = axis | {"title": axis["title"] | {"text": label}}


def heading_of(panel: Shown) -> str:
    return " ".join(filter(None, [panel.letter and f"({panel.letter})", panel.pin.title]))


def _alike(axis: dict[str, Any], other: dict[str, Any]) -> bool:
    rising = "range" in axis and axis["range"][0] < axis["range"][1]
    return rising and all(axis.get(key) == other.get(key) for key in ("title", "type", "ticktext"))


def _share_colours(figures: list[Figure], columns: int) -> None:
    """Where the maps have one scale, each row shows it once."""
    maps = [next((t for t in figure["data"] if "colorbar" in t), None) for figure in figures]
    if (
        len({each and (each["zmin"], each["zmax"], str(each["colorscale"])) for each in maps}) == 1
        and maps[0]
    ):
        for index, figure in enumerate(figures[:-1]):
            if (index + 1) % columns:
                figure["data"] = [t | {"showscale": False} if "colorbar" in t else t for t in figure["data"]]
