"""What the figures for one parameter and for several both draw."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import scipy

from priorpad.core.arrays import Floats
from priorpad.core.romc.posterior import Weighted
from priorpad.core.romc.state import State
from priorpad.core.scene import SimulatorScene
from priorpad.core.wording import rounded

from ..style import Palette, Trace, axis, axis_title, dots, layout, line, tint
from .view import RegionView, first_seeds

# More than these would be a solid blot, and slow to draw.
MOST_BOXES = 4_000
_MOST_OPTIMA = 600
_MOST_SAMPLES = 700
METHOD_NAMES = {"romc": "ROMC", "classic": "one box a seed", "omc": "plain OMC"}
BASELINE_NAMES = {"rejection": "rejection ABC", "hmc": "HMC"}


def across(span: Floats, count: int) -> Floats:
    return np.asarray(np.linspace(span[0], span[1], count))


def roomy_layout(palette: Palette, **more: Any) -> dict[str, Any]:
    """With room for a legend of two lines."""
    found = layout(palette, **more)
    return found | {"margin": found["margin"] | {"t": 52, "b": 58}}


def parameter_axis(scene: SimulatorScene, index: int, ranges: Floats, palette: Palette, **more: Any) -> Trace:
    parameter = scene.parameters[index]
    return axis(palette, axis_title(parameter.name, parameter.unit), ranges[index].tolist(), **more)


def spots(points: Floats, colour: str, size: Any, name: str | None = None, symbol: str = "circle") -> Trace:
    """Plotly draws thin and open symbols by their outline alone."""
    outline = {"width": 1.2 * ("-" in symbol), "color": colour}
    return dots(points[:, 0], points[:, 1], colour, name or "", size=size, symbol=symbol, line=outline)


def swatch(colour: str, name: str) -> Trace:
    """A legend's entry for a shading."""
    return spots(np.full((1, 2), np.nan), colour, 14, name, "square")


def on(panel: int, traces: Iterator[Trace] | list[Trace]) -> list[Trace]:
    return [{"xaxis": f"x{panel}", "yaxis": f"y{panel}"} | trace for trace in traces]


def seed_title(run: State, number: int) -> str:
    distance = run.distances[number]
    if not np.isfinite(distance):
        return f"<b>Seed {number + 1}</b>: the simulator is undefined"
    verdict = "" if run.epsilon is None else ", kept" if distance <= run.epsilon else ", dropped"
    rounding = distance < 1e-6 * (run.epsilon or 0)
    return f"<b>Seed {number + 1}</b>: least distance {rounded(0 if rounding else distance, 2)}{verdict}"


def optima(run: State, count: int = _MOST_OPTIMA) -> tuple[Floats, Floats]:
    """The best point of each of the first seeds, in the user's units, and its distance."""
    seeds = first_seeds(run)[:count]
    best = seeds.optima[np.arange(len(seeds)), seeds.reached.argmin(axis=1)]
    return run.problem.prior.scaling.to_user(best), seeds.distance


def some_samples(run: State, count: int = _MOST_SAMPLES) -> tuple[Floats, Floats]:
    """An even choice of the samples, and marker sizes whose areas follow their weights."""
    posterior = run.posterior
    chosen = np.linspace(0, len(posterior) - 1, min(count, len(posterior))).astype(int)
    sizes = 4.5 * np.sqrt(posterior.weights[chosen] * len(posterior))
    return posterior.samples[chosen], np.clip(sizes, 1.5, 14)


def misses(run: State) -> Floats:
    """Some of the sampled points that got no weight."""
    points = [group.missed for group in run.groups[:2]] or [np.zeros((0, run.problem.prior.size))]
    return run.problem.prior.scaling.to_user(np.concatenate(points))


def marginals(run: State, column: int, span: Sequence[float], bins: int, palette: Palette) -> Iterator[Trace]:
    """The posterior of one parameter as a histogram, under whatever there is to compare it with."""
    edges = np.linspace(span[0], span[1], bins + 1)
    steps = np.repeat(edges, 2)

    def stepped(found: Weighted) -> Floats:
        mass = np.histogram(found.samples[:, column], edges, weights=found.weights)[0]
        return np.pad(np.repeat(mass / np.diff(edges), 2), 1)

    name = f"posterior by {METHOD_NAMES[run.scene.inference.method]}"
    fill = {"fill": "tozeroy", "fillcolor": tint(palette.posterior, 0.25), "meta": "posterior"}
    yield line(steps, stepped(run.posterior), palette.posterior, 2, name, **fill)
    if run.problem.beliefs.imposed:
        yield line(
            steps, stepped(run.posterior_without_beliefs), palette.prior, 2, "without beliefs", dash="dot"
        )
    styles = {"rejection": (palette.falls, "dot"), "hmc": (palette.rises, "dashdot")}
    for key, baseline in run.baselines.items():
        yield line(
            steps, stepped(baseline.posterior), styles[key][0], 2, BASELINE_NAMES[key], dash=styles[key][1]
        )
    if run.exact:
        ticks, cell = np.unique(run.exact.samples[:, column], return_inverse=True)
        spacing = np.diff(ticks).min(initial=span[1] - span[0])
        # Where the prior's region has a gap, so has the grid.
        every = np.arange(-1, round(np.ptp(ticks) / spacing) + 2)
        mass = np.bincount(
            np.rint((ticks - ticks[0]) / spacing).astype(int)[cell] + 1, run.exact.weights, len(every)
        )
        yield line(ticks[0] + spacing * every, mass / spacing, palette.ink, 2, "exact posterior", dash="dash")


def joint(run: State, pair: Sequence[int], ranges: Floats, bins: int) -> tuple[list[Floats], Floats]:
    """The cells' centres on each axis, and a smoothed histogram of two parameters, as (y, x)."""
    edges = [across(ranges[index], bins + 1) for index in pair]
    found = run.posterior
    mass = np.histogramdd(found.samples[:, list(pair)], edges, weights=found.weights)[0]
    # Just wide enough to cover some 70 effective samples where the posterior is typical.
    cells = mass.sum() ** 2 / np.sum(mass**2) if mass.any() else 0
    width = np.clip(np.sqrt(70 * cells / (4 * np.pi * max(run.ess, 1))), 0.7, bins / 20)
    return [(each[1:] + each[:-1]) / 2 for each in edges], scipy.ndimage.gaussian_filter(mass.T, width)


def slice_through(point: Floats, view: RegionView, ticks: Sequence[Floats]) -> Floats:
    """A grid over the pad's parameters, with the others as in `point`: (cells, parameters)."""
    grid = np.stack(np.meshgrid(*ticks), axis=-1).reshape(-1, len(ticks))
    points = np.tile(point, (len(grid), 1))
    points[:, list(view.pair)] = grid
    return points
