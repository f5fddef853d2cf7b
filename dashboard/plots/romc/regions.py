"""The plot on the pad of the Simulators page: the seeds' regions, and the posterior that they make.

Several parameters are shown on a pair of them, beside the `side_panels`. One has a layout of its own.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
from contourpy import contour_generator

from priorpad.core.arrays import Floats
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.state import State

from ..description import Extent, Panel, Plot
from ..marks import (
    HEADINGS_LAYER,
    ColourScale,
    Curve,
    Filled,
    HeatMap,
    Label,
    Mark,
    Words,
    joined,
    legend_line,
    legend_swatch,
)
from ..style import Palette, tint
from .one_parameter import one_parameter_plot, rejection_plot, seed_on_line
from .side_panels import corner_panels, credible_regions, distance_surface, outlines, seed_panels
from .view import (
    MARGINS,
    MOST_BOXES,
    RegionView,
    even_grid,
    faded_if_stale,
    joint_histogram,
    optima,
    outside_prior,
    parameter_axis,
    rejected_points,
    scatter,
    slice_through,
    some_samples,
)

_MAP = Extent(right=0.53)
_SIDE_START = 0.61


def regions_plot(problem: Problem, run: State | None, view: RegionView, palette: Palette) -> Plot:
    """The pad's plot. `run` is None before there is one, and is faded if it is of an earlier problem."""
    if view.rejection:
        return rejection_plot(problem, run, view, palette)
    if len(view.pair) == 1:
        return one_parameter_plot(problem, run, view, palette)
    return _several_parameters_plot(problem, run, view, palette)


def _several_parameters_plot(problem: Problem, run: State | None, view: RegionView, palette: Palette) -> Plot:
    ranges = view.ranges(problem, run)
    marks: list[Mark] = []
    labels = []
    sides: list[Panel] = []
    if run is not None:
        marks = faded_if_stale(_map(run, view, ranges, palette), problem, run)
        seed = view.shown_seed(run)
        if seed is None:
            sides = corner_panels(run, view, ranges, _SIDE_START, palette)
        else:
            sides = seed_panels(run, view, seed, ranges, _SIDE_START, palette)
        sides = [replace(panel, marks=faded_if_stale(panel.marks, problem, run)) for panel in sides]
        if view.reached("bound") and len(run.boxes) > MOST_BOXES:
            note = Words(f"the first {MOST_BOXES:,} boxes")
            labels.append(
                Label(note, 0.004, 0, x_is_share=True, y_is_share=True, size=12, layer=HEADINGS_LAYER)
            )
    marks.append(_left_out(problem, run, view, ranges, palette))
    x_axis, y_axis = (parameter_axis(problem.scene, index, ranges, grid=False) for index in view.pair)
    return Plot(palette, [Panel(x_axis, y_axis, marks, labels=labels, extent=_MAP)], sides, margins=MARGINS)


def seed_at(run: State, view: RegionView, place: Floats) -> int:
    """The seed whose region, or before there are any whose optimum, is nearest to a place on the pad."""
    if len(view.pair) == 1:
        return seed_on_line(run, view, place)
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


def _map(run: State, view: RegionView, ranges: Floats, palette: Palette) -> Iterator[Mark]:
    pair = list(view.pair)
    seed = view.shown_seed(run)
    scaling = run.problem.prior.scaling
    if view.step == "noise" and seed is not None:
        yield from distance_surface(run, view, seed, ranges, palette)
    if view.step in ("optimise", "filter"):
        points, distances = optima(run)
        epsilon = run.epsilon if view.step == "filter" else None
        name = "a seed's optimum" if run.engine == "romc" else "a simulation"
        kept = distances <= (epsilon or np.inf)
        yield scatter(points[kept][:, pair], tint(palette.ink, 0.7), 5, name)
        yield scatter(points[~kept][:, pair], palette.prior, 7, "" if kept.all() else "dropped", "thin cross")
    if view.reached("weight"):
        (x, y), mass = joint_histogram(run, pair, ranges, 72)
        shades = (tint(palette.posterior, 0), tint(palette.posterior, 0.85))
        scale = ColourScale(shades, 0, float(mass.max()) or 1.0)
        yield HeatMap(mass, scale, x, y, values_on_hover=True, role="density")
        yield legend_swatch("density", tint(palette.posterior, 0.7))
    if view.step in ("bound", "sample", "all") and len(run.boxes):
        boxes = run.boxes[:MOST_BOXES]
        opacity = float(np.clip((12 if view.step == "bound" else 5) / np.sqrt(len(boxes) + 1), 0.06, 0.8))
        yield Curve(
            *joined(outlines(boxes, scaling, pair, run.shape)),
            tint(palette.prior, opacity),
            1,
            role="boxes",
            layer=run.shape,
        )
        yield legend_line(run.shape, palette.prior, 1.5)
        if view.step != "sample":
            centres = scaling.to_user(boxes.optimum[: 500 if view.step == "bound" else 150])[:, pair]
            yield scatter(centres, palette.prior, 5, "optimum", "thin plus")
    if view.step == "all":
        yield from credible_regions(run, pair, ranges, 72, 0, palette)
    if view.reached("sample"):
        samples, sizes = some_samples(run, 250 if view.step == "all" else 700)
        if view.step == "sample":
            yield scatter(samples[:, pair], tint(palette.ink, 0.55), 4, "sample")
        else:
            yield scatter(samples[:, pair], tint(palette.ink, 0.55), sizes, "sample, by weight")
    if view.step == "sample":
        yield scatter(rejected_points(run)[:, pair], palette.falls, 6, "missed", "thin cross")
    if seed is not None and view.reached("bound"):
        yield Curve(
            *joined(outlines(run.boxes[run.boxes.owner == seed], scaling, pair, run.shape)), palette.ink, 2.5
        )


def _left_out(
    problem: Problem, run: State | None, view: RegionView, ranges: Floats, palette: Palette
) -> Filled:
    """Shades what the prior excludes. Beyond two parameters, in the slice through the posterior mean."""
    rings: list[Floats] = []
    if problem.prior.areas:
        ticks = [even_grid(ranges[index], 240) for index in view.pair]
        through = run.posterior.mean if run is not None and len(run.posterior) else ranges.mean(axis=1)
        points = np.clip(problem.prior.scaling.to_scaled(slice_through(through, view, ticks)), -1, 1)
        allowed = problem.prior.allows(points).reshape(240, 240).astype(float)
        filled = contour_generator(ticks[0], ticks[1], allowed, fill_type="OuterOffset").filled(-1, 0.5)
        for corners, offsets in zip(*cast(tuple[list[Floats], list[Floats]], filled), strict=True):
            rings += np.split(corners, offsets[1:-1])
    return outside_prior(rings, palette)
