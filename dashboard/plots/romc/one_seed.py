"""One seed among several parameters: its distance, the optimiser's paths, its region and its boxes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.boxes import Boxes
from priorpad.core.romc.state import State
from priorpad.core.scene import Scaling

from ..map_beliefs import contours
from ..style import Palette, Trace, axis, caption, colour_scale, joined, line, tint
from .layers import across, on, seed_title, slice_through, spots, swatch
from .view import RegionView

_GRID = 80
_CIRCLE = np.column_stack([wave(np.linspace(0, 2 * np.pi, 25)) for wave in (np.cos, np.sin)])


def outlines(boxes: Boxes, scaling: Scaling, pair: list[int], shape: str = "box") -> Floats:
    """Each region's shadow on two parameters, as a closed polygon: (boxes, corners, 2)."""
    sides = (2 * boxes.half[:, :, None] * boxes.axes)[:, :, pair]
    if shape == "ellipsoid":
        squares, turns = np.linalg.eigh(sides.swapaxes(1, 2) @ sides / 4)
        rim = _CIRCLE @ (turns * np.sqrt(np.maximum(squares, 0))[:, None]).swapaxes(1, 2)
        return _in_user_units(boxes.centre[:, None, pair] + rim, scaling, pair)
    # Turned to point upwards and taken in order of angle, the sides walk half way round the shadow.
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
) -> tuple[list[Trace], dict[str, Any]]:
    """Traces, and their part of the layout: the whole surface above, and a close-up below."""
    pair = list(view.pair)
    scaling = run.problem.prior.scaling
    whole = list(surface(run, view, seed, ranges, palette))
    whole += [swatch(palette.sure_to_unsure[-1], "near the observation")] * bool(whole)
    paths = scaling.to_user(run.paths(seed))[:, :, pair]
    if view.reached("optimise"):
        whole.append(line(*joined(paths), palette.falls, 1.5, "optimiser's path", meta="paths"))
        whole += [
            spots(paths[:, 0], palette.falls, 7, symbol="circle-open"),
            spots(paths[:, -1], palette.ink, 6),
        ]
    sliced = " (a slice)" if len(ranges) > 2 else ""
    layout = _axes(2, ranges[pair], left, (0.56, 0.94), palette)
    layout["annotations"] = [caption(seed_title(run, seed) + sliced, left - 0.04, 0.945)]
    if not view.reached("filter") or run.epsilon is None:
        return on(2, whole), layout
    window = _window(run, view, seed, ranges)
    layout |= _axes(3, window[pair], left, (0, 0.42), palette)
    layout["annotations"].append(caption("Close-up of its optimum", left - 0.04, 0.425))
    whole += [trace | {"showlegend": False} for trace in _region(run, view, seed, ranges, palette)]
    return [*on(2, whole), *on(3, _region(run, view, seed, window, palette))], layout


def surface(run: State, view: RegionView, seed: int, ranges: Floats, palette: Palette) -> Iterator[Trace]:
    if not run.problem.drawable:
        return
    ticks, distances = _distances(run, view, seed, ranges)
    colours = colour_scale(palette.sure_to_unsure[::-1])
    yield {"type": "heatmap", "x": ticks[0], "y": ticks[1], "z": np.sqrt(distances), "meta": "surface"} | {
        "colorscale": colours,
        "showscale": False,
        "zsmooth": "fast",
    }
    if np.isfinite(distances).any():
        levels = np.nanquantile(distances, np.linspace(0.1, 0.95, 6) ** 2)
        lines = [path for level in levels for path in contours(ticks, distances, level)]
        yield line(*joined(lines), tint(palette.ink, 0.25), 1)


def _axes(
    panel: int, spans: Floats, left: float, domain: tuple[float, float], palette: Palette
) -> dict[str, Any]:
    small = {"tickfont": {"size": 12}, "showgrid": False, "nticks": 5}
    return {
        f"xaxis{panel}": axis(palette, "", spans[0].tolist(), domain=[left, 1], anchor=f"y{panel}", **small),
        f"yaxis{panel}": axis(palette, "", spans[1].tolist(), domain=domain, anchor=f"x{panel}", **small),
    }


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
    ticks = [across(ranges[index], _GRID) for index in view.pair]
    points = run.problem.prior.scaling.to_scaled(slice_through(_focus(run, view, seed), view, ticks))
    found = run.problem.distances(run.seeds(np.array([seed])).noise, points).reshape(_GRID, _GRID)
    return ticks, np.where(np.isfinite(found), found, np.nan)


def _region(run: State, view: RegionView, seed: int, ranges: Floats, palette: Palette) -> Iterator[Trace]:
    if run.problem.drawable:
        ticks, distances = _distances(run, view, seed, ranges)
        epsilon = run.epsilon or 0.0
        # A rim beyond ε closes the outlines that run off the panel.
        rimmed = np.pad(np.nan_to_num(distances, nan=9 * epsilon)[1:-1, 1:-1], 1, constant_values=9 * epsilon)
        fill = {"fill": "toself", "fillcolor": tint(palette.rises, 0.4), "meta": "region"}
        yield line(*joined(contours(ticks, rimmed, epsilon)), palette.rises, 1, "its true region", **fill)
    if view.reached("bound"):
        own = outlines(
            run.boxes[run.boxes.owner == seed], run.problem.prior.scaling, list(view.pair), run.shape
        )
        yield line(*joined(own), palette.ink, 1.5, "its boxes" if run.shape == "box" else "its ellipsoid")
