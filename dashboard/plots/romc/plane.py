"""Several parameters: the regions on a pair of them, beside a corner plot or a look at one seed."""

from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from contourpy import contour_generator

from priorpad.core.arrays import Floats
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.state import State

from ..style import Figure, Palette, Trace, caption, colour_scale, joined, line, tint
from .corner import corner_panels, likeliest
from .layers import (
    MOST_BOXES,
    across,
    joint,
    misses,
    optima,
    parameter_axis,
    roomy_layout,
    slice_through,
    some_samples,
    spots,
    swatch,
)
from .one_seed import outlines, seed_panels, surface
from .view import RegionView

_MAP_END = 0.53
_SIDE_START = 0.61


def plane_figure(problem: Problem, run: State | None, view: RegionView, palette: Palette) -> Figure:
    ranges = view.ranges(problem, run)
    traces: list[Trace] = []
    side: dict[str, Any] = {"annotations": []}
    if run is not None:
        if (seed := view.shown_seed(run)) is None:
            panels, side = corner_panels(run, view, ranges, _SIDE_START, palette)
        else:
            panels, side = seed_panels(run, view, seed, ranges, _SIDE_START, palette)
        faded = {"opacity": 1 if run.problem is problem else 0.45}
        traces = [trace | faded for trace in [*_map(run, view, ranges, palette), *panels]]
        if view.reached("bound") and len(run.boxes) > MOST_BOXES:
            note = f"the first {MOST_BOXES:,} of {len(run.boxes):,} boxes"
            side["annotations"].append(caption(note, 0.004, 0, font={"size": 12}))
    x_axis, y_axis = (
        parameter_axis(problem.scene, index, ranges, palette, showgrid=False) for index in view.pair
    )
    return {
        "data": [*traces, _left_out(problem, run, view, ranges, palette)],
        "layout": roomy_layout(
            palette, xaxis=x_axis | {"domain": [0, _MAP_END]}, yaxis=y_axis, meta={"sides": True}, **side
        ),
    }


def seed_at(run: State, view: RegionView, place: Floats) -> int:
    """The seed whose region, or before there are any whose optimum, is nearest to a place on the pad."""
    pair = list(view.pair)
    if view.reached("bound") and len(run.boxes):
        boxes = run.boxes[:MOST_BOXES]
        points = run.problem.prior.scaling.to_user(boxes.optimum)
        numbers = boxes.owner
    else:
        points = optima(run)[0]
        numbers = np.arange(len(points))
    gaps = (points[:, pair] - place) / np.ptp(view.ranges(run.problem, run)[pair], axis=1)
    return int(numbers[np.linalg.norm(gaps, axis=1).argmin()])


def _map(run: State, view: RegionView, ranges: Floats, palette: Palette) -> Iterator[Trace]:
    pair = list(view.pair)
    seed = view.shown_seed(run)
    scaling = run.problem.prior.scaling
    if view.step == "noise" and seed is not None:
        yield from surface(run, view, seed, ranges, palette)
    if view.step in ("optimise", "filter"):
        points, distances = optima(run)
        kept = distances <= ((view.step == "filter" and run.epsilon) or np.inf)
        yield spots(points[kept][:, pair], tint(palette.ink, 0.7), 5, "a seed's optimum")
        yield spots(points[~kept][:, pair], palette.prior, 7, None if kept.all() else "dropped", "x-thin")
    if view.reached("weight"):
        (x, y), mass = joint(run, pair, ranges, 72)
        shades = colour_scale([tint(palette.posterior, 0), tint(palette.posterior, 0.85)])
        look = {
            "colorscale": shades,
            "zmin": 0,
            "zmax": float(mass.max()) or 1.0,
            "showscale": False,
            "zsmooth": "fast",
        }
        yield {"type": "heatmap", "x": x, "y": y, "z": mass, "meta": "density", **look}
        yield swatch(tint(palette.posterior, 0.7), "density")
    if view.step in ("bound", "sample", "all") and len(run.boxes):
        boxes = run.boxes[:MOST_BOXES]
        opacity = float(np.clip((12 if view.step == "bound" else 5) / np.sqrt(len(boxes) + 1), 0.06, 0.8))
        yield line(
            *joined(outlines(boxes, scaling, pair, run.shape)),
            tint(palette.prior, opacity),
            1,
            meta="boxes",
            layer=run.shape,
        )
        yield line([None], [None], palette.prior, 1.5, run.shape)
        if view.step != "sample":
            centres = scaling.to_user(boxes.optimum[: 500 if view.step == "bound" else 150])[:, pair]
            yield spots(centres, palette.prior, 5, "optimum", "cross-thin")
    if view.step == "all":
        yield from likeliest(run, pair, ranges, 72, 0, palette)
    if view.reached("sample"):
        samples, sizes = some_samples(run, 250 if view.step == "all" else 700)
        name, size = ("sample", 4) if view.step == "sample" else ("sample, by weight", sizes)
        yield spots(samples[:, pair], tint(palette.ink, 0.55), size, name)
    if view.step == "sample":
        yield spots(misses(run)[:, pair], palette.falls, 6, "missed", "x-thin")
    if seed is not None and view.reached("bound"):
        yield line(
            *joined(outlines(run.boxes[run.boxes.owner == seed], scaling, pair, run.shape)), palette.ink, 2.5
        )


def _left_out(
    problem: Problem, run: State | None, view: RegionView, ranges: Floats, palette: Palette
) -> Trace:
    """Beyond two parameters, in the slice through the posterior's mean."""
    rings: list[Floats] = []
    if problem.prior.areas:
        ticks = [across(ranges[index], 240) for index in view.pair]
        through = run.posterior.mean if run is not None and len(run.posterior) else ranges.mean(axis=1)
        points = np.clip(problem.prior.scaling.to_scaled(slice_through(through, view, ticks)), -1, 1)
        allowed = problem.prior.allows(points).reshape(240, 240).astype(float)
        filled = contour_generator(ticks[0], ticks[1], allowed, fill_type="OuterOffset").filled(-1, 0.5)
        for corners, offsets in zip(*cast(tuple[list[Floats], list[Floats]], filled), strict=True):
            rings += np.split(corners, offsets[1:-1])
    fill = {"fill": "toself", "fillcolor": tint(palette.flat, 0.2)}
    return line(*joined(rings), palette.flat, 0, "outside the prior" if rings else None, **fill)
