"""For each belief, the spread of its cosines and effects over its region, with the beliefs and without."""

from collections.abc import Iterator

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.verdicts import SENTENCES
from priorpad.core.evaluation.words import MODELS
from priorpad.core.fitting.model import Model

from ..panels import Panel, panels_figure, upright
from ..style import Figure, Palette, axis, axis_title, line, tint
from .models import DASHES, colour_of

AT_ONCE = 3
_BINS = 40


def beliefs_figure(model: Model, report: Report, palette: Palette, first: int = 0) -> Figure:
    shown = range(len(report.standings))[first : first + AT_ONCE]
    panels = [panel for index in shown for panel in belief_panels(model, report, index, palette)]
    return panels_figure(panels, 2, palette, gaps=(0.06, 0.2))


def belief_panels(
    model: Model, report: Report, index: int, palette: Palette, name: str = ""
) -> Iterator[Panel]:
    scene = model.scene
    standings = dict(
        zip(("network", "without_beliefs")[: 1 + model.has_beliefs], report.standings[index], strict=False)
    )
    title = f"<b>{name or f'Belief {index + 1}'}</b>: {SENTENCES[report.verdicts[index]]}"
    yield _histograms(
        title, "cosine with the guide", {key: s.cosines for key, s in standings.items()}, palette
    )
    wanted = "at zero" if scene.beliefs[index].type == "invariant" else "right of zero"
    label = axis_title("effect of a push up the guide", "log-odds" if scene.classifies else scene.output.unit)
    yield _histograms(
        f"The belief wants both {wanted}", label, {key: s.effects for key, s in standings.items()}, palette
    )


def _histograms(title: str, label: str, samples: dict[str, Floats], palette: Palette) -> Panel:
    low, high = np.quantile(np.concatenate(list(samples.values())), [0.002, 0.998])
    low = min(low, 0)
    high = max(high, 0)
    margin = 0.06 * (high - low) or 1.0
    edges = np.linspace(low - margin, high + margin, _BINS + 1)
    traces = []
    for name, values in samples.items():
        shares = 100 * np.histogram(np.clip(values, low, high), edges)[0] / len(values)
        colour = colour_of(name, palette)
        steps = (np.repeat(edges, 2), np.pad(np.repeat(shares, 2), 1))
        traces.append(
            line(
                *steps,
                colour,
                2,
                MODELS[name],
                dash=DASHES[name],
                fill="toself",
                fillcolor=tint(colour, 0.15),
            )
        )
    x = axis(palette, label, edges[[0, -1]].tolist())
    y = axis(palette, "% of points" * title.startswith("<b>"), rangemode="tozero")
    return Panel(title, x, y, traces, [upright(0, palette.ink)])
