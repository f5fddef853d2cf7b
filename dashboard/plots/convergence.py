"""The chains' traces, acceptance and divergences, or the optimiser's objective."""

from math import ceil

import numpy as np

from priorpad.core.fitting.draws import Draws
from priorpad.core.inference.descent import STEPS_AT_ONCE, Approximation

from .annotations import Heading, Words
from .description import Axis, Extent, LegendPlace, Panel, Plot
from .marks import Curve, Mark, Marker, Points
from .style import Palette, tint

_LONGEST = 400


def convergence_plot(draws: Draws, palette: Palette) -> Plot:
    """The traces are of the quantity on which the chains agree least."""
    if draws.approximation is not None:
        return _objective_plot(draws.approximation, palette)
    model = draws.model
    usual = 0 if model.family.identifiable else len(model.probes) // 2
    probe = draws.diagnostics.worst_probe if draws.diagnostics else usual
    chains: list[Mark] = []
    transitions: list[Mark] = []
    if draws.history is not None and draws.history.values:
        values, acceptance, divergent = draws.history
        shown = np.arange(0, len(values), ceil(len(values) / _LONGEST))
        for chain, trace in enumerate(np.array([values[i][:, probe] for i in shown]).T):
            colour = tint(palette.chains[chain % len(palette.chains)], 0.7)
            chains.append(Curve(shown + 1, trace, colour, 1, role="chains"))
        rates = np.array([acceptance[i].mean() for i in shown])
        diverged = np.flatnonzero(np.any(divergent, axis=1)) + 1
        transitions = [
            Curve(shown + 1, rates, palette.posterior, 1.5, name="mean over chains"),
            Points(
                diverged, np.full(len(diverged), 0.05), Marker(palette.prior, 9, "cross"), name="divergence"
            ),
        ]
    quantity, about = model.watched_in_words(probe)
    heading = Heading(Words(f"One line a chain, {about}"))
    panels = [
        Panel(Axis("iteration"), Axis(quantity), chains, heading, extent=Extent(right=0.56)),
        Panel(Axis("iteration"), Axis("acceptance", (0, 1.03)), transitions, extent=Extent(left=0.65)),
    ]
    return Plot(palette, panels, legend=LegendPlace(x=0.64))


def _objective_plot(fitted: Approximation, palette: Palette) -> Plot:
    values = np.array(fitted.objective)
    steps = STEPS_AT_ONCE * np.arange(1, len(values) + 1)
    curve = Curve(steps, values - values.min(initial=np.inf) + 1, palette.posterior, 2)
    return Plot(palette, [Panel(Axis("step"), Axis("objective − best + 1", scale="log"), [curve])])
