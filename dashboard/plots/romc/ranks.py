"""Simulation-based calibration: a histogram of each parameter's ranks, on the band that chance allows."""

import numpy as np
import scipy

from priorpad.core.arrays import Floats
from priorpad.core.romc.calibration import RankCalibration

from ..annotations import Heading, Words
from ..description import Axis, Extent, Margins, Panel, Plot
from ..marks import Curve, Filled, Mark, histogram_outline
from ..style import Palette, tint

MOST_PANELS = 6
_BAND = 0.99


def shown_parameters(found: RankCalibration) -> list[int]:
    """All, or among many those with a fault first."""
    names = found.scene.parameter_names
    return sorted(sorted(range(len(names)), key=lambda i: names[i] not in found.faults)[:MOST_PANELS])


def ranks_plot(found: RankCalibration, palette: Palette, *, in_a_column: bool = False) -> Plot:
    """A U says that the posterior is too narrow, a hill too wide, and a slope that it is off to one side."""
    runs = found.plan.runs
    edges = np.linspace(0, 1, int(np.clip(runs // 10, 4, 20)) + 1)
    low, high = scipy.stats.binom.interval(_BAND, len(found.ranks) or 1, edges[1])
    shown = shown_parameters(found)
    counts = [np.histogram(found.ranks[:, index], edges)[0] for index in shown]
    top = 1.1 * max(scipy.stats.binom.interval(_BAND, runs, edges[1])[1], np.max(counts))
    panels = []
    for place, index in enumerate(shown):
        name = found.scene.parameter_names[index]
        fault = found.faults.get(name) if found.done else None
        marks = _marks(edges, counts[place], (float(low), float(high)), palette)
        x_axis = Axis("rank of the true value", (0, 1), grid=False, most_ticks=3)
        start, end = (place + 0.0) / len(shown), (place + 0.8) / len(shown)
        panels.append(
            Panel(
                x_axis.unlabelled() if in_a_column and place < len(shown) - 1 else x_axis,
                Axis("" if in_a_column or place else "runs", (0, top), grid=False, most_ticks=4),
                marks,
                Heading(Words(bold=name, plain=f": {fault}" if fault else "")),
                extent=Extent(0, 1, 1 - end - 0.2 / len(shown), 1 - start - 0.2 / len(shown))
                if in_a_column
                else Extent(start, end, 0, 0.92),
            )
        )
    if in_a_column:
        return Plot(palette, panels, legend=None, margins=Margins(left=34, right=10, top=4, bottom=46))
    return Plot(palette, panels)


def _marks(edges: Floats, counts: Floats, band: tuple[float, float], palette: Palette) -> list[Mark]:
    grey = tint(palette.flat, 0.3)
    low, high = band
    return [
        Filled([0, 1, 1, 0, 0], [low, low, high, high, low], grey, grey, 0, name=f"{_BAND:.0%} by chance"),
        Curve(*histogram_outline(edges, counts), palette.posterior, 2.5, name="ranks"),
    ]
