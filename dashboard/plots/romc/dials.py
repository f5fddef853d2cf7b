"""Two small plots to drag on: ε on the solved distances, and the observation on the prior's outputs."""

from dataclasses import replace

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.state import State
from priorpad.core.wording import rounded

from ..annotations import HEADINGS_LAYER, Label, Words
from ..description import Axis, Extent, Margins, Panel, Plot
from ..marks import Curve, Filled, Mark, Ticks, histogram_outline, joined
from ..style import Palette, tint
from .layers import spots
from .view import first_seeds

MOST_ROWS = 8
_BINS = 30


def epsilon_plot(run: State, epsilon: float, palette: Palette, *, handle: bool = True) -> Plot:
    """The horizontal unit is log₁₀ of the distance. The first bar has all that are smaller."""
    low, high = _decades(run)
    edges = np.linspace(low, high, _BINS + 1)
    finite = run.distances[np.isfinite(run.distances)]
    logs = np.clip(np.log10(np.maximum(finite, 1e-300)), low, high)
    every, kept = (np.histogram(chosen, edges)[0] for chosen in (logs, logs[finite <= epsilon]))

    def bars(counts: Floats, colour: str, name: str) -> Filled:
        # On a root scale, or the seeds that reach zero would dwarf all others.
        heights = np.sqrt(counts / max(every.max(), 1))
        return Filled(*histogram_outline(edges, heights), colour, colour, on_zero=True, name=name)

    at = float(np.clip(np.log10(epsilon), low, high))
    marks: list[Mark] = [
        bars(every, tint(palette.flat, 0.45), "dropped seeds"),
        bars(kept, palette.posterior, "kept seeds"),
        Curve([at, at], [0, 1.1], palette.prior, 2.5, name=f"ε = {rounded(epsilon)}"),
    ]
    if handle:
        marks.append(replace(spots(np.array([[at, 1.1]]), palette.prior, 17), role="handle"))
    powers = list(range(int(np.ceil(low + 0.4)), int(np.floor(high)) + 1))
    powers = powers[:: len(powers) // 5 + 1]
    margin = (high - low) / 40
    x_axis = Axis(
        "" if handle else "least distance",
        (low - margin, high + margin),
        grid=False,
        opposite_line=False,
        ticks=Ticks((low, *powers), ("≈0", *(f"{10.0**power:g}" for power in powers))),
        tick_size=13,
    )
    panel = Panel(x_axis, Axis(range=(0, 1.28), visible=False), marks)
    return Plot(palette, [panel], legend=None, margins=Margins(left=4, right=4, top=0, bottom=24))


def observation_plot(problem: Problem, palette: Palette) -> Plot:
    """A row for each observed value, from the top. The horizontal unit runs from 0 to 1 over `reaches`."""
    observed = problem.observed.ravel()[:MOST_ROWS]
    spans = reaches(problem)
    edges = np.linspace(0, 1, _BINS + 1)
    hills = []
    labels = []
    names = problem.scene.output_names
    several = len(problem.observed) > 1
    for row, (value, (low, high)) in enumerate(zip(observed, spans, strict=True)):
        counts = np.histogram((problem.prior_predictive[:, row] - low) / (high - low), edges)[0]
        x, heights = histogram_outline(edges, 0.7 * counts / max(counts.max(), 1))
        hills.append(np.column_stack([x, heights - row - 0.25]))
        name = names[row % len(names)][:12] + (f" #{row // len(names) + 1}" if several else "")
        words = Words(f"{name} = {rounded(value, 5)}")
        labels.append(Label(words, 0, -row - 0.1, x_is_share=True, anchor_y="middle", layer=HEADINGS_LAYER))
    places = np.clip((observed - spans[:, 0]) / np.ptp(spans, axis=1), 0, 1)
    handles = spots(np.column_stack([places, -np.arange(len(places)) - 0.25]), palette.prior, 17, "observed")
    colour = tint(palette.flat, 0.45)
    panel = Panel(
        Axis(range=(-0.03, 1.03), visible=False),
        Axis(range=(0.5 - len(places), 0.5), visible=False),
        [
            Filled(*joined(hills), colour, colour, 1, name="what the prior gives"),
            replace(handles, role="handle"),
        ],
        labels=labels,
        extent=Extent(left=0.34),
    )
    return Plot(palette, [panel], legend=None, margins=Margins(left=4, right=4, top=0, bottom=0))


def reaches(problem: Problem) -> Floats:
    """(rows, 2): what the prior can produce for each value, with room to go beyond it."""
    spans = []
    for simulated in problem.prior_predictive.T[:MOST_ROWS]:
        finite = simulated[np.isfinite(simulated)]
        low, high = np.quantile(finite, [0.01, 0.99]) if len(finite) else (0.0, 0.0)
        margin = 0.2 * (high - low) or abs(low) or 1.0
        spans.append([low - margin, high + margin])
    return np.array(spans)


def _decades(run: State) -> tuple[float, float]:
    """From the first seeds and the noise, so that the axis holds still under a moving ε."""
    distances = first_seeds(run).distance
    finite = distances[np.isfinite(distances)]
    middle, far = np.quantile(finite, [0.05, 0.98]) if len(finite) else (0.0, 0.0)
    scale = run.noise_spread or 0.02 * float(np.ptp(reaches(run.problem), axis=1).mean())
    return float(np.log10(max(scale, middle)) - 2.3), float(np.log10(max(4 * scale, 1.5 * far)))
