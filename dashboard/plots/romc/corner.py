"""The corner plot: each parameter's posterior, and below those the pairs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.state import State

from ..annotations import Heading, Words
from ..contours import contours
from ..description import Axis, Extent, Panel
from ..marks import Filled, Mark, joined
from ..style import Palette, tint
from .layers import joint, marginals
from .view import RegionView

_MOST_PARAMETERS = 5
_GAP = 0.012


def corner_panels(run: State, view: RegionView, ranges: Floats, left: float, palette: Palette) -> list[Panel]:
    """The panels, from `left` to the plot's right edge. `ranges` is (parameters, 2).

    With two parameters the pad itself is the pair's panel.
    """
    shown = sorted(list(dict.fromkeys([*view.pair, *range(len(ranges))]))[:_MOST_PARAMETERS])
    count = len(shown)
    cells = [(0, 0), (1, 1)] if count == 2 else list(combinations_with_replacement(range(count), 2))
    panels: list[Panel] = []
    for column, row in cells:
        across = shown[column]
        up = shown[row]
        lowest = row == count - 1
        x_axis = replace(_small_axis(count, labelled=count == 2 or lowest), range=ranges[across].tolist())
        y_axis = _small_axis(count, labelled=column == 0 and row > 0)
        marks: Iterator[Mark]
        if column == row:
            marks = marginals(run, across, ranges[across].tolist(), 48 if count == 2 else 24, palette)
            y_axis = replace(y_axis, from_zero=True)
            heading = Heading(Words(run.scene.parameter_names[across]))
            if count > 2 and lowest:  # a long name would run off the plot
                heading = replace(heading, corner="right", offset=(_GAP / 2, 0))
        else:
            marks = credible_regions(run, [across, up], ranges, 32, 0.25, palette)
            y_axis = replace(y_axis, range=ranges[up].tolist())
            heading = None
        explained = [replace(mark, in_legend=not panels) for mark in marks]
        panels.append(Panel(x_axis, y_axis, explained, heading, extent=_extent(column, row, count, left)))
    return panels


def _small_axis(count: int, *, labelled: bool) -> Axis:
    return Axis(
        grid=False,
        tick_size=11 if count > 2 else 13,
        most_ticks=4 if count > 2 else 7,
        tick_marks=labelled,
        tick_labels=labelled,
    )


def _extent(column: int, row: int, count: int, left: float) -> Extent:
    if count == 2:
        bottom = 0.55 * (1 - row)
        return Extent(left - 0.04, 1, bottom, bottom + 0.4)
    width = (1 - left) / count
    top = 0.95 * (1 - row / count)
    room_for_name = 0.04 if column == row > 0 else 0
    return Extent(
        left + column * width,
        left + (column + 1) * width - _GAP / 2,
        max(0.0, top - 0.95 / count),
        top - _GAP - room_for_name,
    )


def credible_regions(
    run: State, pair: list[int], ranges: Floats, bins: int, shade: float, palette: Palette
) -> Iterator[Filled]:
    """The smallest areas that hold 90% and 50% of a pair's posterior, filled with the opacity `shade`."""
    ticks, mass = joint(run, pair, ranges, bins)
    if not mass.any():
        return
    ordered = np.sort(mass.ravel())[::-1]
    rimmed = np.pad(mass, 1)
    ticks = [np.pad(each, 1, mode="reflect", reflect_type="odd") for each in ticks]
    layer = "50% and 90%"
    for share, name in ((0.9, ""), (0.5, layer)):
        level = ordered[np.searchsorted(np.cumsum(ordered), share * ordered.sum())]
        outline = joined(contours(ticks, rimmed, level))
        yield Filled(*outline, tint(palette.posterior, shade), palette.posterior, 1.5, name=name, layer=layer)
