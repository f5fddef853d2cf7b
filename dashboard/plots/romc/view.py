"""The choices that decide which plot of a simulator's run is drawn, and the layers that those plots share."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np
import scipy

from priorpad.core.arrays import Floats
from priorpad.core.romc.importance import Weighted
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.seeds import Seeds
from priorpad.core.romc.state import State
from priorpad.core.scene import SimulatorScene
from priorpad.core.scene.schema import Step
from priorpad.core.wording import rounded

from ..axes import axis_title
from ..description import Axis, Margins
from ..marks import Curve, Dash, Filled, Mark, Marker, Points, Symbol, Words, histogram_outline, joined
from ..style import Palette, tint

STEPS: tuple[Step, ...] = get_args(Step)

_NORMAL_VIEW = 3.5
_FIRST_BATCHES = 4
# More than these would be a solid blot, and slow to draw.
MOST_BOXES = 4_000
_MOST_OPTIMA = 600
METHOD_NAMES = {"romc": "ROMC", "smc": "SMC", "classic": "one box a seed", "omc": "plain OMC"}
BASELINE_NAMES = {"rejection": "rejection ABC", "hmc": "HMC"}
# With room for a legend of two lines.
MARGINS = Margins(top=52, bottom=58)


@dataclass(frozen=True)
class RegionView:
    step: Step = "all"
    pair: tuple[int, ...] = (0,)  # the parameters on the pad's axes: one or two
    seed: int | None = None
    near: tuple[float, ...] | None = None  # where on those axes the seed was picked
    zoomed: bool = False
    rejection: bool = False  # whether to draw that in ROMC's place, for one parameter

    def reached(self, step: Step) -> bool:
        return STEPS.index(self.step) >= STEPS.index(step)

    def shown_seed(self, run: State) -> int | None:
        """The picked seed or, in the steps that are about single seeds, the first accepted."""
        if self.seed is not None and self.seed < run.kept:
            return self.seed
        if self.reached("weight"):
            return None
        return int(run.boxes.owner[0]) if len(run.boxes) else 0

    def ranges(self, problem: Problem, run: State | None) -> Floats:
        """(parameters, 2). Zoomed, they fit the first seeds' optima, which neither ε nor later seeds move."""
        whole = np.array([parameter.span(_NORMAL_VIEW) for parameter in problem.scene.parameters])
        # On the whole of a prior with long tails, no posterior could be seen.
        knee = problem.prior.scaling.knee
        zoomed = np.full(len(whole), self.zoomed) | (False if knee is None else knee > 0)
        if not zoomed.any() or run is None:
            return whole
        first = first_seeds(run)
        if not np.isfinite(first.distance).any():
            return whole
        close = max(np.quantile(first.distance[np.isfinite(first.distance)], 0.05), 0.1 * run.noise_sd)
        optima = run.problem.prior.scaling.to_user(first.optima[first.reached <= close])
        low, high = np.quantile(optima, [0.005, 0.995], axis=0)
        margin = np.maximum(0.25 * (high - low), 2e-4 * problem.prior.interquartile_range)
        limits = np.array([parameter.span() for parameter in run.scene.parameters]).T
        close_up = np.column_stack([np.clip(low - margin, *limits), np.clip(high + margin, *limits)])
        return np.where(zoomed[:, None], close_up, whole)


def first_seeds(run: State) -> Seeds:
    return Seeds.join(list(run.batches[:_FIRST_BATCHES]))


def method_name(run: State) -> str:
    """The name of the method that ran, which may not be the one that was asked for."""
    if run.is_learned:
        return "a learned likelihood"
    return "SMC ABC" if run.engine == "smc" else METHOD_NAMES[run.scene.inference.method]


def even_grid(span: Floats, count: int) -> Floats:
    return np.asarray(np.linspace(span[0], span[1], count))


def parameter_axis(scene: SimulatorScene, index: int, ranges: Floats, *, grid: bool = True) -> Axis:
    parameter = scene.parameters[index]
    return Axis(axis_title(parameter.name, parameter.unit), ranges[index].tolist(), grid=grid)


def scatter(
    points: Floats, colour: str, size: float | Floats, name: str = "", symbol: Symbol = "circle"
) -> Points:
    """Markers at (points, 2). Thin and open symbols consist of their outline alone."""
    outline_width = 1.2 if symbol.startswith(("thin", "open")) else 0
    return Points(points[:, 0], points[:, 1], Marker(colour, size, symbol, colour, outline_width), name=name)


def faded_if_stale(marks: Iterable[Mark], problem: Problem, run: State) -> list[Mark]:
    """The marks, faded if they are of a run from before the last edit."""
    return [mark if run.problem is problem else replace(mark, opacity=0.45) for mark in marks]


def outside_prior(rings: Sequence[Floats], palette: Palette) -> Filled:
    """Shades what the outlines (points, 2) enclose."""
    name = "outside the prior" if rings else ""
    return Filled(*joined(rings), tint(palette.flat, 0.2), palette.flat, name=name, foreground=True)


def seed_title(run: State, number: int, note: str = "") -> Words:
    seed = f"Seed {number + 1}"
    distance = run.distances[number]
    if not np.isfinite(distance):
        return Words(bold=seed, plain=f": the simulator is undefined{note}")
    verdict = ""
    if run.epsilon is not None:
        verdict = ", kept" if distance <= run.epsilon else ", dropped"
    only_rounding = distance < 1e-6 * (run.epsilon or 0)
    least = rounded(0 if only_rounding else distance, 2)
    return Words(bold=seed, plain=f": least distance {least}{verdict}{note}")


def optima(run: State, count: int = _MOST_OPTIMA) -> tuple[Floats, Floats]:
    """The best point of each of the first seeds, in the user's units, and its distance."""
    seeds = first_seeds(run)[:count]
    # Where several match, each gets its turn.
    numbers = np.arange(len(seeds))
    turns = (numbers[:, None] + np.arange(seeds.reached.shape[1])) % seeds.reached.shape[1]
    best = np.argmin(np.maximum(seeds.reached, run.distance.floor / 2) * (1 + 1e-9 * turns), axis=1)
    return run.problem.prior.scaling.to_user(seeds.optima[numbers, best]), seeds.distance


def some_samples(run: State, count: int) -> tuple[Floats, Floats]:
    """An even choice of the samples, and marker sizes whose areas follow their weights."""
    posterior = run.posterior
    telling = np.flatnonzero(posterior.weights * len(posterior) > 0.01)
    chosen = telling[np.linspace(0, len(telling) - 1, min(count, len(telling))).astype(int)]
    sizes = 4.5 * np.sqrt(posterior.weights[chosen] * len(posterior))
    return posterior.samples[chosen], np.clip(sizes, 1.5, 14)


def rejected_points(run: State) -> Floats:
    """Some of the proposals that got no weight, as (points, parameters)."""
    points = [group.missed for group in run.groups[:2]] or [np.zeros((0, run.problem.prior.size))]
    return run.problem.prior.scaling.to_user(np.concatenate(points))


def marginals(run: State, column: int, span: Sequence[float], bins: int, palette: Palette) -> Iterator[Mark]:
    """The posterior of one parameter as a histogram, under whatever there is to compare it with."""
    edges = np.linspace(span[0], span[1], bins + 1)

    def density(found: Weighted) -> tuple[Floats, Floats]:
        mass = np.histogram(found.samples[:, column], edges, weights=found.weights)[0]
        return histogram_outline(edges, mass / np.diff(edges))

    name = f"posterior by {method_name(run)}"
    wash = tint(palette.posterior, 0.25)
    yield Filled(
        *density(run.posterior), wash, palette.posterior, 2, on_zero=True, name=name, role="posterior"
    )
    if run.problem.beliefs.imposed:
        yield Curve(*density(run.posterior_without_beliefs), palette.prior, 2, "dot", name="without beliefs")
    styles: dict[str, tuple[str, Dash]] = {
        "rejection": (palette.falls, "dot"),
        "hmc": (palette.rises, "dashdot"),
    }
    for key, baseline in run.baselines.items():
        colour, dash = styles[key]
        yield Curve(*density(baseline.posterior), colour, 2, dash, name=BASELINE_NAMES[key])
    if run.exact:
        ticks, cell = np.unique(run.exact.samples[:, column], return_inverse=True)
        spacing = np.diff(ticks).min(initial=span[1] - span[0])
        # Where the prior's region has a gap, so has the grid.
        every = np.arange(-1, round(np.ptp(ticks) / spacing) + 2)
        mass = np.bincount(
            np.rint((ticks - ticks[0]) / spacing).astype(int)[cell] + 1, run.exact.weights, len(every)
        )
        yield Curve(
            ticks[0] + spacing * every, mass / spacing, palette.ink, 2, "dash", name="exact posterior"
        )


def joint_histogram(
    run: State, pair: Sequence[int], ranges: Floats, bins: int
) -> tuple[list[Floats], Floats]:
    """The cells' centres on each axis, and a smoothed histogram of two parameters, as (y, x)."""
    edges = [even_grid(ranges[index], bins + 1) for index in pair]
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
