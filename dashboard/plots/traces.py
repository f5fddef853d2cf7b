"""The diagnostics drawer: the chains' traces, acceptance and divergences, or the optimiser's objective."""

import numpy as np

from priorpad.core.fitting.draws import Draws
from priorpad.core.inference.descent import STEPS_AT_ONCE, Approximation

from .style import Figure, Palette, Trace, axis, caption, layout, line, plain, tint

_LONGEST = 400


def _objective_figure(fitted: Approximation, palette: Palette) -> Figure:
    values = np.array(fitted.objective)
    above = values - values.min(initial=np.inf) + 1
    return {
        "data": [line(STEPS_AT_ONCE * np.arange(1, len(values) + 1), above, palette.posterior, 2)],
        "layout": layout(
            palette, xaxis=axis(palette, "step"), yaxis=axis(palette, "objective − best + 1", type="log")
        ),
    }


def traces_figure(draws: Draws, palette: Palette) -> Figure:
    """The traces are of the function at the probe where the chains agree least."""
    if draws.approximation is not None:
        return _objective_figure(draws.approximation, palette)
    model = draws.model
    probe = draws.diagnostics.worst_probe if draws.diagnostics else len(model.probes) // 2
    traces: list[Trace] = []
    if draws.history is not None and draws.history.values:
        values, acceptance, divergent = draws.history
        shown = np.arange(0, len(values), -(-len(values) // _LONGEST))
        for chain, trace in enumerate(np.array([values[i][:, probe] for i in shown]).T):
            traces.append(
                line(
                    shown + 1, trace, tint(palette.chains[chain % len(palette.chains)], 0.7), 1, meta="chains"
                )
            )
        right = {"xaxis": "x2", "yaxis": "y2"}
        rates = np.array([acceptance[i].mean() for i in shown])
        traces.append(line(shown + 1, rates, palette.posterior, 1.5, "mean over chains") | right)
        diverged = np.flatnonzero(np.any(divergent, axis=1)) + 1
        marker = {"symbol": "x", "size": 9, "color": palette.prior}
        crosses = {"x": diverged, "y": np.full(len(diverged), 0.05), "marker": marker, "name": "divergence"}
        traces.append({"type": "scatter", "mode": "markers", **crosses, **right})
    place = model.space.describe(model.space.scaling.to_scaled(model.probes[[probe]]))
    quantity = "log-odds" if model.scene.classifies else plain(model.scene.output_name)
    return {
        "data": traces,
        "layout": layout(
            palette,
            xaxis=axis(palette, "iteration", domain=[0, 0.56]),
            yaxis=axis(palette, quantity),
            xaxis2=axis(palette, "iteration", domain=[0.65, 1], anchor="y2"),
            yaxis2=axis(palette, "acceptance", (0, 1.03), anchor="x2"),
            legend={"orientation": "h", "x": 0.64, "y": 1.005, "yanchor": "bottom", "font": {"size": 14}},
            annotations=[caption(f"One line a chain, where {plain(place)}", 0)],
        ),
    }
