"""Beside the regions: the corner plot, or one seed's distance, optimiser's paths, true region and boxes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.regions import Boxes
from priorpad.core.romc.state import State
from priorpad.core.scene import Scaling

from ..axes import contours
from ..description import Axis, Extent, Panel
from ..marks import ColourScale, Curve, Filled, Heading, HeatMap, Mark, Words, joined, legend_swatch
from ..style import Palette, tint
from .view import RegionView, even_grid, joint_histogram, marginals, scatter, seed_title, slice_through

_MOST_PARAMETERS = 5
_GAP = 0.012
_GRID = 80
_CIRCLE = np.column_stack([wave(np.linspace(0, 2 * np.pi, 25)) for wave in (np.cos, np.sin)])


def corner_panels(run: State, view: RegionView, ranges: Floats, left: float, palette: Palette) -> list[Panel]:
    """The panels, from `left` to the plot's right edge. `ranges` is (parameters, 2).

    With two parameters the pad itself is the pair's panel.
    """
    shown = sorted(list(dict.fromkeys([*view.pair, *range(len(ranges))]))[:_MOST_PARAMETERS])
    count = len(shown)
    cells = [(0, 0), (1, 1)] if count == 2 else list(combinations_with_replacement(range(count), 2))
    panels: list[Panel] = []
    for column, row in cells:
        along = shown[column]
        up = shown[row]
        lowest = row == count - 1
        x_axis = replace(_small_axis(count, labelled=count == 2 or lowest), range=ranges[along].tolist())
        y_axis = _small_axis(count, labelled=column == 0 and row > 0)
        marks: Iterator[Mark]
        if column == row:
            marks = marginals(run, along, ranges[along].tolist(), 48 if count == 2 else 24, palette)
            y_axis = replace(y_axis, from_zero=True)
            heading = Heading(Words(run.scene.parameter_names[along]))
            if count > 2 and lowest:  # a long name would run off the plot
                heading = replace(heading, corner="right", offset=(_GAP / 2, 0))
        else:
            marks = credible_regions(run, [along, up], ranges, 32, 0.25, palette)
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
    """The 90% and 50% highest-density regions of a pair's posterior, filled with opacity `shade`."""
    ticks, mass = joint_histogram(run, pair, ranges, bins)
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


def outlines(boxes: Boxes, scaling: Scaling, pair: list[int], shape: str = "box") -> Floats:
    """Each region's projection on two parameters, as a closed polygon: (boxes, corners, 2)."""
    sides = (2 * boxes.half[:, :, None] * boxes.axes)[:, :, pair]
    if shape == "ellipsoid":
        squares, turns = np.linalg.eigh(sides.swapaxes(1, 2) @ sides / 4)
        rim = _CIRCLE @ (turns * np.sqrt(np.maximum(squares, 0))[:, None]).swapaxes(1, 2)
        return _in_user_units(boxes.centre[:, None, pair] + rim, scaling, pair)
    # Turned to point upwards and taken in order of angle, the sides walk half way round the projection.
    sides = np.where(np.arctan2(sides[..., 1:], sides[..., :1]) < 0, -sides, sides)
    sides = np.take_along_axis(
        sides, np.arctan2(np.abs(sides[..., 1:]), sides[..., :1]).argsort(axis=1), axis=1
    )
    start = boxes.centre[:, None, pair] - sides.sum(axis=1, keepdims=True) / 2
    corners = np.cumsum(np.concatenate([start, sides, -sides], axis=1), axis=1)
    return _in_user_units(corners, scaling, pair)


def _in_user_units(points: Floats, scaling: Scaling, pair: list[int]) -> Floats:
    return np.stack([scaling.axis(index).to_user(points[..., i]) for i, index in enumerate(pair)], axis=-1)


def seed_panels(
    run: State, view: RegionView, seed: int, ranges: Floats, left: float, palette: Palette
) -> list[Panel]:
    """The whole surface and, once there is an ε, a close-up below it, from `left` to the plot's edge."""
    pair = list(view.pair)
    whole = list(distance_surface(run, view, seed, ranges, palette))
    if whole:
        whole.append(legend_swatch("near the observation", palette.sure_to_unsure[-1]))
    if view.reached("optimise"):
        paths = run.problem.prior.scaling.to_user(run.paths(seed))[:, :, pair]
        whole += [
            Curve(*joined(paths), palette.falls, 1.5, name="optimiser's path", role="paths"),
            scatter(paths[:, 0], palette.falls, 7, symbol="open circle"),
            scatter(paths[:, -1], palette.ink, 6),
        ]
    title = seed_title(run, seed, " (a slice)" if len(ranges) > 2 else "")
    above = Extent(left, 1, 0.56, 0.94)
    if not view.reached("filter") or run.epsilon is None:
        return [_panel(title, ranges[pair], whole, above)]
    whole += [replace(mark, in_legend=False) for mark in _region(run, view, seed, ranges, palette)]
    window = _window(run, view, seed, ranges)
    close_up = list(_region(run, view, seed, window, palette))
    return [
        _panel(title, ranges[pair], whole, above),
        _panel(Words("Close-up of its optimum"), window[pair], close_up, Extent(left, 1, 0, 0.42)),
    ]


def distance_surface(
    run: State, view: RegionView, seed: int, ranges: Floats, palette: Palette
) -> Iterator[Mark]:
    """One seed's distance over the pad's parameters, shaded by its square root, and with contours."""
    if not run.problem.drawable:
        return
    ticks, distances = _distances(run, view, seed, ranges)
    scale = ColourScale(palette.sure_to_unsure[::-1])
    yield HeatMap(np.sqrt(distances), scale, ticks[0], ticks[1], values_on_hover=True, role="surface")
    if np.isfinite(distances).any():
        levels = np.nanquantile(distances, np.linspace(0.1, 0.95, 6) ** 2)
        lines = [path for level in levels for path in contours(ticks, distances, level)]
        yield Curve(*joined(lines), tint(palette.ink, 0.25), 1)


def _panel(title: Words, spans: Floats, marks: list[Mark], extent: Extent) -> Panel:
    x_axis, y_axis = (Axis(range=span.tolist(), grid=False, most_ticks=5, tick_size=12) for span in spans)
    return Panel(x_axis, y_axis, marks, Heading(title, offset=(-0.04, 0.005)), extent=extent)


def _focus(run: State, view: RegionView, seed: int) -> Floats:
    """The accepted optimum that is nearest to where the seed was picked, or else its best."""
    solved = run.seeds(np.array([seed]))
    scaling = run.problem.prior.scaling
    pair = list(view.pair)
    own = run.boxes.optimum[run.boxes.owner == seed]
    if not len(own):
        return scaling.to_user(solved.optima[0, solved.reached[0].argmin()])
    points = scaling.to_user(own)
    gaps = (points[:, pair] - (view.near or points[0, pair])) / scaling.rate(own[0])[pair]
    return np.asarray(points[np.linalg.norm(gaps, axis=1).argmin()])


def _window(run: State, view: RegionView, seed: int, ranges: Floats) -> Floats:
    focus = _focus(run, view, seed)
    scaling = run.problem.prior.scaling
    own = run.boxes[run.boxes.owner == seed]
    reach = 0.1 * np.ptp(ranges, axis=1)
    if len(own):
        box = own[np.linalg.norm(own.optimum - scaling.to_scaled(focus), axis=1).argmin()]
        extent = np.max(box.half @ np.abs(box.axes) + np.abs(box.centre - box.optimum))
        reach = 1.8 * extent * scaling.rate(box.optimum)
    return np.column_stack([focus - reach, focus + reach])


def _distances(run: State, view: RegionView, seed: int, ranges: Floats) -> tuple[list[Floats], Floats]:
    ticks = [even_grid(ranges[index], _GRID) for index in view.pair]
    points = run.problem.prior.scaling.to_scaled(slice_through(_focus(run, view, seed), view, ticks))
    found = run.distance.everywhere(run.seeds(np.array([seed])).noise, points).reshape(_GRID, _GRID)
    return ticks, np.where(np.isfinite(found), found, np.nan)


def _region(run: State, view: RegionView, seed: int, ranges: Floats, palette: Palette) -> Iterator[Mark]:
    if run.problem.drawable:
        ticks, distances = _distances(run, view, seed, ranges)
        epsilon = run.epsilon or 0.0
        # A rim beyond ε closes the outlines that run off the panel.
        rimmed = np.pad(np.nan_to_num(distances, nan=9 * epsilon)[1:-1, 1:-1], 1, constant_values=9 * epsilon)
        outline = joined(contours(ticks, rimmed, epsilon))
        yield Filled(
            *outline, tint(palette.rises, 0.4), palette.rises, 1, name="its true region", role="region"
        )
    if view.reached("bound"):
        own = outlines(
            run.boxes[run.boxes.owner == seed], run.problem.prior.scaling, list(view.pair), run.shape
        )
        yield Curve(
            *joined(own), palette.ink, 1.5, name="its boxes" if run.shape == "box" else "its ellipsoid"
        )
