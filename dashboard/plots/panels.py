"""Several plots in one figure, in rows and columns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from .style import Figure, Palette, Trace, caption, layout


@dataclass
class Panel:
    title: str
    x: dict[str, Any]
    y: dict[str, Any]
    traces: list[Trace]
    shapes: list[dict[str, Any]] = field(default_factory=list)


def panels_figure(
    panels: Iterable[Panel],
    columns: int,
    palette: Palette,
    gaps: tuple[float, float] = (0.08, 0.2),
    **more: Any,
) -> Figure:
    """A name stands in the legend once, however many panels have it. `gaps` are shares of the figure."""
    listed = list(panels)
    rows = max(1, -(-len(listed) // columns))
    gap_x = gaps[0]
    gap_y = min(gaps[1], 0.55 / rows)
    width = (1 + gap_x) / columns - gap_x
    height = (1 + gap_y) / rows - gap_y
    traces: list[Trace] = []
    parts: dict[str, Any] = {"annotations": [], "shapes": []}
    named: set[str] = {""}
    for index, panel in enumerate(listed):
        suffix = str(index + 1) if index else ""
        left = index % columns * (width + gap_x)
        top = 1 - index // columns * (height + gap_y)
        parts[f"xaxis{suffix}"] = panel.x | {"domain": [left, min(1, left + width)], "anchor": f"y{suffix}"}
        parts[f"yaxis{suffix}"] = panel.y | {"domain": [max(0, top - height), top], "anchor": f"x{suffix}"}
        parts["annotations"].append(caption(panel.title, left, top))
        parts["shapes"] += [
            shape | {"xref": f"x{suffix}", "yref": f"y{suffix} domain"} for shape in panel.shapes
        ]
        for trace in panel.traces:
            name = trace.get("name", "")
            traces.append(
                trace | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}", "showlegend": name not in named}
            )
            named.add(name)
    frame = {
        "margin": {"l": 68, "r": 14, "t": 62, "b": 52, "autoexpand": False},
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "font": {"size": 14},
        },
    }
    return {"data": traces, "layout": layout(palette, **frame | parts | more)}


def upright(x: float, colour: str) -> dict[str, Any]:
    """A dotted line across a panel."""
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "y0": 0,
        "y1": 1,
        "line": {"color": colour, "width": 1, "dash": "dot"},
    }
