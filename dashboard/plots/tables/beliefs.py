"""For each belief, the spread of its cosines and effects over its region, with the beliefs and without."""

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.verdicts import SENTENCES
from priorpad.core.evaluation.words import MODELS
from priorpad.core.fitting.model import Model

from ..annotations import Heading, VerticalLine, Words
from ..axes import axis_title, category_axis
from ..description import Axis, Panel, Plot
from ..grid import grid_plot
from ..marks import Filled, Marker, Points, histogram_outline
from ..style import Palette, tint
from .models import DASHES, colour_of

_EFFECT_UNITS = {"logit": "log-odds", "log": "log ratio"}
AT_ONCE = 3
_BINS = 40


def beliefs_plot(model: Model, report: Report, palette: Palette, first: int = 0) -> Plot:
    """A row for each of AT_ONCE beliefs, from the index `first`."""
    shown = range(len(report.standings))[first : first + AT_ONCE]
    panels = [panel for index in shown for panel in belief_panels(model, report, index, palette)]
    return grid_plot(panels, 2, palette, gaps=(0.06, 0.2))


def belief_panels(model: Model, report: Report, index: int, palette: Palette, name: str = "") -> list[Panel]:
    """One belief's cosines, and its effects. Without a `name` it goes by its number."""
    scene = model.scene
    compared = ("network", "without_beliefs") if model.has_beliefs else ("network",)
    standings = dict(zip(compared, report.standings[index], strict=False))
    cosines = {key: standing.cosines for key, standing in standings.items()}
    effects = {key: standing.effects for key, standing in standings.items()}
    verdict = Words(bold=name or f"Belief {index + 1}", plain=f": {SENTENCES[report.verdicts[index]]}")
    if not scene.beliefs[index].guided:
        return _shares(verdict, {key: standing.holds for key, standing in standings.items()}, palette)
    wanted = "at zero" if scene.beliefs[index].type == "invariant" else "right of zero"
    effect = axis_title("effect of a push up the guide", _EFFECT_UNITS.get(scene.link, scene.output.unit))
    return [
        _histograms(verdict, "cosine with the guide", "% of points", cosines, palette),
        _histograms(Words(f"The belief wants both {wanted}"), effect, "", effects, palette),
    ]


def _shares(verdict: Words, holds: dict[str, float], palette: Palette) -> list[Panel]:
    """A belief about values has no slopes to show, only how often it holds."""
    marks = [
        Points([100 * share], [row], Marker(colour_of(name, palette), 14, "diamond" if row else "circle"))
        for row, (name, share) in enumerate(holds.items())
    ]
    y_axis = category_axis("", (len(holds) - 0.5, -0.5), [MODELS[name] for name in holds])
    blank = Axis(visible=False)
    return [
        Panel(blank, blank, heading=Heading(verdict)),
        Panel(Axis("holds in % of draws", (-3, 103)), y_axis, marks),
    ]


def _histograms(
    title: Words, x_title: str, y_title: str, samples: dict[str, Floats], palette: Palette
) -> Panel:
    low, high = np.quantile(np.concatenate(list(samples.values())), [0.002, 0.998])
    low = min(low, 0)
    high = max(high, 0)
    margin = 0.06 * (high - low) or 1.0
    edges = np.linspace(low - margin, high + margin, _BINS + 1)
    marks = []
    for name, values in samples.items():
        shares = 100 * np.histogram(np.clip(values, low, high), edges)[0] / len(values)
        colour = colour_of(name, palette)
        outline = histogram_outline(edges, shares)
        marks.append(Filled(*outline, tint(colour, 0.15), colour, 2, DASHES[name], name=MODELS[name]))
    x_axis = Axis(x_title, edges[[0, -1]].tolist())
    y_axis = Axis(y_title, from_zero=True)
    return Panel(x_axis, y_axis, marks, Heading(title), shapes=[VerticalLine(0, palette.ink)])
