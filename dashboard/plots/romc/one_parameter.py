"""One parameter: distance curves and the ε line, the accepted intervals, and the posterior beneath them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.state import State
from priorpad.core.wording import rounded

from ..description import Axis, Extent, LegendPlace, Panel, Plot
from ..marks import Curve, Filled, Heading, Mark, histogram_outline, joined, legend_line
from ..style import Palette, tint
from .view import (
    MARGINS,
    MOST_BOXES,
    RegionView,
    even_grid,
    faded_if_stale,
    marginals,
    optima,
    outside_prior,
    parameter_axis,
    rejected_points,
    scatter,
    seed_title,
    some_samples,
)

_CURVES = 16
_GRID = 400
_BINS = 40
# Each panel's share of the pad's own vertical axis, which is hidden.
_DISTANCES = (0.62, 1.0)
_INTERVALS = (0.39, 0.59)
_POSTERIOR = (0.0, 0.3)


def one_parameter_plot(problem: Problem, run: State | None, view: RegionView, palette: Palette) -> Plot:
    """The pad's plot of one parameter. The arguments are those of `regions_plot`."""
    ranges = view.ranges(problem, run)
    span = ranges[0]
    distances: list[Mark] = []
    intervals: list[Mark] = []
    posterior: list[Mark] = []
    heading = None
    top = 1.0
    if run is not None:
        distances = faded_if_stale(_distances(run, view, span, palette), problem, run)
        intervals = faded_if_stale(_intervals(run, view, palette), problem, run)
        posterior = faded_if_stale(_posterior(run, view, span, palette), problem, run)
        heading = _seed_heading(run, view, palette)
        top = _ceiling(run)
    x_axis = parameter_axis(problem.scene, 0, ranges)
    bare = Axis(range=(0, 1), grid=False, tick_marks=False, tick_labels=False)
    panels = [
        Panel(x_axis, bare, [_left_out(problem, span, palette)]),
        Panel(
            x_axis,
            Axis("distance", (-0.04 * top, top), grid=False, most_ticks=5),
            distances,
            heading,
            extent=Extent(0, 1, *_DISTANCES),
        ),
        Panel(x_axis, replace(bare, title="regions"), intervals, extent=Extent(0, 1, *_INTERVALS)),
        Panel(
            x_axis,
            Axis("density", from_zero=True, grid=False, most_ticks=4),
            posterior,
            extent=Extent(0, 1, *_POSTERIOR),
            own_legend=LegendPlace(y=_INTERVALS[0] - 0.017, anchor_y="top"),
        ),
    ]
    dividers = (_DISTANCES[0] - 0.015, _INTERVALS[0] - 0.015)
    return Plot(palette, panels, stacked=True, dividers=dividers, margins=MARGINS)


def rejection_plot(problem: Problem, run: State | None, view: RegionView, palette: Palette) -> Plot:
    """Rejection's draws by their distance, and beneath them the histogram of those that it keeps."""
    plot = one_parameter_plot(problem, None, view, palette)
    found = run.baselines.get("rejection") if run else None
    if run is None or found is None or found.tried is None or run.epsilon is None:
        return plot
    span = view.ranges(problem, run)[0]
    is_kept = found.tried[:, 1] <= run.epsilon
    draws: list[Mark] = [
        scatter(found.tried[~is_kept], tint(palette.flat, 0.45), 4, "a simulation, thrown away"),
        scatter(found.tried[is_kept], palette.posterior, 6, "kept"),
        Curve(span, [run.epsilon] * 2, palette.prior, 2, "dash", name=f"ε = {rounded(run.epsilon)}"),
    ]
    kept = found.posterior
    heights, edges = np.histogram(kept.samples[:, 0], _BINS, (span[0], span[1]), weights=kept.weights)
    outline = histogram_outline(edges, heights / np.diff(edges))
    posterior: list[Mark] = [
        Filled(
            *outline,
            tint(palette.posterior, 0.25),
            palette.posterior,
            2,
            on_zero=True,
            name="all that are kept",
        )
    ]
    posterior += [
        each for each in marginals(run, 0, span.tolist(), 60, palette) if each.name == "exact posterior"
    ]
    behind, upper, _, lower = plot.panels
    top = _ceiling(run)
    upper = replace(
        upper,
        y=replace(upper.y, range=(-0.04 * top, top)),
        marks=faded_if_stale(draws, problem, run),
        extent=Extent(bottom=_INTERVALS[0]),
    )
    lower = replace(lower, marks=faded_if_stale(posterior, problem, run))
    return replace(plot, panels=[behind, upper, lower], dividers=plot.dividers[1:])


def seed_on_line(run: State, view: RegionView, place: Floats) -> int:
    """The seed whose curve or interval is nearest to a place on the pad."""
    x, y = place
    span = view.ranges(run.problem, run)[0]
    if not len(run.boxes) or (run.problem.drawable and (y >= _DISTANCES[0] or not view.reached("bound"))):
        numbers = _curve_seeds(run)
        grid = even_grid(span, _GRID)
        heights = (_curves(run, numbers, grid) / _ceiling(run) + 0.04) / 1.04
        gaps = np.hypot(2 * (grid - x) / np.ptp(span), _DISTANCES[0] + np.ptp(_DISTANCES) * heights - y)
        return int(numbers[np.nan_to_num(gaps, nan=np.inf).min(axis=1).argmin()])
    ends = _ends(run)
    owner = run.boxes.owner[:MOST_BOXES]
    beside = np.maximum(np.maximum(ends[:, 0] - x, x - ends[:, 1]), 0) / np.ptp(span)
    return int(owner[np.hypot(2 * beside, _INTERVALS[0] + np.ptp(_INTERVALS) * _row(owner) - y).argmin()])


def _ceiling(run: State) -> float:
    first = run.batches[0].distance
    typical = np.quantile(first[np.isfinite(first)], 0.3) if np.isfinite(first).any() else 0
    return float(max(2.5 * run.noise_sd, 2 * typical, 1.5 * (run.epsilon or 0)) or 1.0)


def _curve_seeds(run: State) -> Floats:
    return np.arange(min(_CURVES, run.kept))


def _curves(run: State, numbers: Floats, grid: Floats) -> Floats:
    if not run.problem.drawable:
        return np.full((len(numbers), len(grid)), np.nan)
    points = run.problem.prior.scaling.to_scaled(grid[:, None])
    distances = run.distance.everywhere(run.seeds(numbers).noise, points)
    return np.where(np.isfinite(distances), distances, np.nan)


def _row(numbers: Floats) -> Floats:
    """A height for each seed that spreads them evenly, however many there will be."""
    return np.asarray(0.03 + 0.94 * (numbers * 0.6180339887 % 1))


def _ends(run: State) -> Floats:
    boxes = run.boxes[:MOST_BOXES]
    return run.problem.prior.scaling.to_user(boxes.centre + boxes.half * [-1, 1])


def _bars(ends: Floats, heights: Floats) -> tuple[Floats, Floats]:
    return np.pad(ends, ((0, 0), (0, 1)), constant_values=np.nan).ravel(), np.repeat(heights, 3)


def _distances(run: State, view: RegionView, span: Floats, palette: Palette) -> Iterator[Mark]:
    grid = even_grid(span, _GRID)
    numbers = _curve_seeds(run)
    curves = joined(np.column_stack([grid, curve]) for curve in _curves(run, numbers, grid))
    if run.problem.drawable:
        yield Curve(*curves, tint(palette.flat, 0.5), 1.2, name=f"{len(numbers)} seeds' distances")
    epsilon = run.epsilon if view.reached("filter") else None
    if view.reached("optimise") and run.engine == "romc":
        lowest = np.column_stack(optima(run, _CURVES if run.problem.drawable else 100))
        kept = lowest[:, 1] <= (epsilon or np.inf)
        yield scatter(lowest[kept], palette.ink, 7, "" if view.reached("bound") else "optimum")
        yield scatter(
            lowest[~kept], palette.prior, 8, "dropped" if view.step == "filter" else "", "thin cross"
        )
    if epsilon is not None:
        yield Curve(
            span, [epsilon, epsilon], palette.prior, 2, "dash", name=f"ε = {rounded(epsilon)}", role="epsilon"
        )
    if run.problem.drawable and view.seed is not None and view.shown_seed(run) == view.seed:
        yield from _one_seed(run, view, view.seed, span, palette)


def _one_seed(run: State, view: RegionView, number: int, span: Floats, palette: Palette) -> Iterator[Mark]:
    own = _own_ends(run, number)
    top = _ceiling(run)
    # Finer where the boxes are, as they may be narrower than the grid.
    close = [np.linspace(2 * low - high, 2 * high - low, 60) for low, high in own]
    grid = np.sort(np.clip(np.concatenate([even_grid(span, 4 * _GRID), *close]), *span))
    curve = _curves(run, np.array([number]), grid)[0]
    yield Curve(grid, curve, palette.ink, 2.5)
    if view.reached("optimise"):
        visited = np.unique(run.problem.prior.scaling.to_user(run.paths(number)))
        way = np.column_stack([visited, _curves(run, np.array([number]), visited)[0]])
        yield scatter(way, palette.falls, 8, "optimiser's steps", "open circle")
    if view.reached("filter") and run.epsilon is not None:
        yield Curve(
            grid, np.where(curve <= run.epsilon, 0.76 * top, np.nan), palette.rises, 9, name="its true region"
        )
    if view.reached("bound"):
        yield Curve(*_bars(own, np.full(len(own), 0.68 * top)), palette.posterior, 9, name="its boxes")


def _own_ends(run: State, number: int) -> Floats:
    boxes = run.boxes[run.boxes.owner == number]
    return run.problem.prior.scaling.to_user(boxes.centre + boxes.half * [-1, 1])


def _seed_heading(run: State, view: RegionView, palette: Palette) -> Heading | None:
    if view.seed is None or view.shown_seed(run) != view.seed:
        return None
    return Heading(seed_title(run, view.seed), inside=True, background=tint(palette.paper, 0.85))


def _intervals(run: State, view: RegionView, palette: Palette) -> Iterator[Mark]:
    if not view.reached("bound") or run.engine != "romc":
        return
    owners = run.boxes.owner[:MOST_BOXES]
    # Seeds that were drawn more often than their noise would have it are thinned, so that the rest stack up.
    shown = owners * 0.7548776662 % 1 < np.exp(run.seeds(owners).log_tilt)
    rows = _row(owners[shown])
    width = float(np.clip(400 / max(len(rows), 1), 0.15, 3))
    yield Curve(
        *_bars(_ends(run)[shown], rows), palette.posterior, width, role="boxes", layer="a seed's interval"
    )
    yield legend_line("a seed's interval", palette.posterior, 3)
    if view.seed is not None:
        own = _own_ends(run, view.seed)
        yield Curve(*_bars(own, _row(np.full(len(own), view.seed))), palette.ink, 5)


def _posterior(run: State, view: RegionView, span: Floats, palette: Palette) -> Iterator[Mark]:
    if view.reached("weight"):
        yield from marginals(run, 0, span.tolist(), 60, palette)
    if view.step in ("sample", "weight"):
        samples, sizes = some_samples(run, 400)
        missed = rejected_points(run)[:100]

        def scattered(points: Floats) -> Floats:
            return np.column_stack([points, _row(np.arange(len(points))) / np.ptp(span)])

        yield scatter(
            scattered(samples), tint(palette.ink, 0.6), 4 if view.step == "sample" else sizes, "sample"
        )
        if view.step == "sample":
            yield scatter(scattered(missed), palette.prior, 6, "missed", "thin cross")


def _left_out(problem: Problem, span: Floats, palette: Palette) -> Filled:
    edges = even_grid(span, 1_001)
    allowed = problem.prior.allows(problem.prior.scaling.to_scaled((edges[1:, None] + edges[:-1, None]) / 2))
    stretches = edges[np.flatnonzero(np.diff(allowed, prepend=True, append=True))].reshape(-1, 2)
    sheets = [np.array([[low, 0], [high, 0], [high, 1], [low, 1], [low, 0]]) for low, high in stretches]
    return outside_prior(sheets, palette)
