"""Two small figures to drag on: ε on the solved distances, and the observation on the prior's outputs."""

from typing import Any

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.romc.problem import Problem
from priorpad.core.romc.state import State
from priorpad.core.wording import rounded

from ..style import Figure, Palette, Trace, axis, caption, joined, layout, line, plain, tint
from .layers import spots
from .view import first_seeds

MOST_ROWS = 8
_BINS = 30


def epsilon_figure(run: State, epsilon: float, palette: Palette, *, handle: bool = True) -> Figure:
    """The horizontal unit is log₁₀ of the distance. The first bar has all that are smaller."""
    low, high = _decades(run)
    edges = np.linspace(low, high, _BINS + 1)
    finite = run.distances[np.isfinite(run.distances)]
    logs = np.clip(np.log10(np.maximum(finite, 1e-300)), low, high)
    every, kept = (np.histogram(chosen, edges)[0] for chosen in (logs, logs[finite <= epsilon]))

    def bars(counts: Floats, colour: str, name: str) -> Trace:
        # On a root scale, or the seeds that reach zero would dwarf all others.
        heights = np.pad(np.repeat(np.sqrt(counts / max(every.max(), 1)), 2), 1)
        return line(np.repeat(edges, 2), heights, colour, 0, name, fill="tozeroy", fillcolor=colour)

    at = float(np.clip(np.log10(epsilon), low, high))
    powers = list(range(int(np.ceil(low + 0.4)), int(np.floor(high)) + 1))
    powers = powers[:: len(powers) // 5 + 1]
    ticks = {"tickvals": [low, *powers], "ticktext": ["≈0", *(f"{10.0**power:g}" for power in powers)]}
    margin = (high - low) / 40
    return {
        "data": [
            bars(every, tint(palette.flat, 0.45), "dropped seeds"),
            bars(kept, palette.posterior, "kept seeds"),
            line([at, at], [0, 1.1], palette.prior, 2.5, f"ε = {rounded(epsilon)}"),
            *[spots(np.array([[at, 1.1]]), palette.prior, 17) | {"meta": "handle"}] * handle,
        ],
        "layout": _small(
            palette,
            axis(
                palette,
                "least distance" * (not handle),
                (low - margin, high + margin),
                showgrid=False,
                mirror=False,
                **ticks,
            ),
            (0, 1.28),
            24,
        ),
    }


def observation_figure(problem: Problem, palette: Palette) -> Figure:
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
        heights = np.pad(np.repeat(0.7 * counts / max(counts.max(), 1), 2), 1)
        hills.append(np.column_stack([np.repeat(edges, 2), heights - row - 0.25]))
        name = plain(names[row % len(names)][:12]) + (f" {row // len(names) + 1}" if several else "")
        labels.append(caption(f"{name} = {rounded(value, 5)}", 0, -row - 0.1, yref="y", yanchor="middle"))
    places = np.clip((observed - spans[:, 0]) / np.ptp(spans, axis=1), 0, 1)
    colour = tint(palette.flat, 0.45)
    return {
        "data": [
            line(*joined(hills), colour, 1, "what the prior gives", fill="toself", fillcolor=colour),
            spots(np.column_stack([places, -np.arange(len(places)) - 0.25]), palette.prior, 17, "observed")
            | {"meta": "handle"},
        ],
        "layout": _small(
            palette,
            axis(palette, "", (-0.03, 1.03), visible=False, domain=[0.34, 1]),
            (0.5 - len(places), 0.5),
            0,
        )
        | {"annotations": labels},
    }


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


def _small(palette: Palette, across: dict[str, Any], up: tuple[float, float], bottom: int) -> dict[str, Any]:
    margin = {"l": 4, "r": 4, "t": 0, "b": bottom, "autoexpand": False}
    hidden = axis(palette, "", up, visible=False)
    return layout(
        palette, xaxis=across | {"tickfont": {"size": 13}}, yaxis=hidden, margin=margin, showlegend=False
    )
