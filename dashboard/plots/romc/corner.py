"""The corner plot: each parameter's posterior, and below those the pairs."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.state import State

from ..map_beliefs import contours
from ..style import Palette, Trace, axis, caption, joined, line, plain, tint
from .layers import joint, marginals, on
from .view import RegionView

_MOST_PARAMETERS = 5
_GAP = 0.012


def corner_panels(
    run: State, view: RegionView, ranges: Floats, left: float, palette: Palette
) -> tuple[list[Trace], dict[str, Any]]:
    """Traces, and their part of the layout. With two parameters the pad itself is the pair's panel."""
    shown = sorted(list(dict.fromkeys([*view.pair, *range(len(ranges))]))[:_MOST_PARAMETERS])
    count = len(shown)
    names = [plain(name) for name in run.scene.parameter_names]
    cells = [(0, 0), (1, 1)] if count == 2 else list(combinations_with_replacement(range(count), 2))
    traces: list[Trace] = []
    layout: dict[str, Any] = {"annotations": []}
    for panel, (column, row) in enumerate(cells, start=2):
        across = shown[column]
        up = shown[row]
        width = (1 - left) / count
        top = 0.95 * (1 - row / count)
        if count == 2:
            sideways = (left - 0.04, 1.0)
            upwards = (0.55 * (1 - row), 0.55 * (1 - row) + 0.4)
        else:
            sideways = left + column * width, left + (column + 1) * width - _GAP / 2
            upwards = max(0.0, top - 0.95 / count), top - _GAP - 0.04 * (column == row > 0)
        small: Trace = {
            "showgrid": False,
            "tickfont": {"size": 11 if count > 2 else 13},
            "nticks": 4 if count > 2 else 7,
        }
        bare = {"showticklabels": False, "ticks": ""}
        x_axis = axis(palette, "", ranges[across].tolist(), domain=sideways, anchor=f"y{panel}", **small)
        y_axis = axis(palette, "", domain=upwards, anchor=f"x{panel}", rangemode="tozero", **small)
        if column == row:
            drawn = marginals(run, across, ranges[across].tolist(), 48 if count == 2 else 24, palette)
            place = {"xanchor": "right", "x": 1} if count > 2 and row == count - 1 else {"x": sideways[0]}
            layout["annotations"].append(caption(names[across], y=upwards[1], **place))
        else:
            drawn = likeliest(run, [across, up], ranges, 32, 0.25, palette)
            y_axis |= {"range": ranges[up].tolist(), "autorange": False}
        layout[f"xaxis{panel}"] = x_axis | (bare if count > 2 and row < count - 1 else {})
        layout[f"yaxis{panel}"] = y_axis | (bare if column == row or column > 0 else {})
        traces += on(panel, [trace | ({"showlegend": False} if panel > 2 else {}) for trace in drawn])
    return traces, layout


def likeliest(
    run: State, pair: list[int], ranges: Floats, bins: int, shade: float, palette: Palette
) -> Iterator[Trace]:
    """Outlines of the smallest areas that hold 90% and 50% of the posterior."""
    ticks, mass = joint(run, pair, ranges, bins)
    ordered = np.sort(mass.ravel())[::-1]
    rimmed = np.pad(mass, 1)
    ticks = [np.pad(each, 1, mode="reflect", reflect_type="odd") for each in ticks]
    for share in (0.9, 0.5) if mass.any() else ():
        level = ordered[np.searchsorted(np.cumsum(ordered), share * ordered.sum())]
        fill = {"fill": "toself", "fillcolor": tint(palette.posterior, shade)}
        yield line(
            *joined(contours(ticks, rimmed, level)),
            palette.posterior,
            1.5,
            "50% and 90%" if share == 0.5 else None,
            layer="50% and 90%",
            **fill,
        )
