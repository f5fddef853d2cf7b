"""How well the fit predicts: its error beside the baselines', and predictions against observations."""

from math import ceil

import numpy as np

from priorpad.core.evaluation.report import Report, judged_rows
from priorpad.core.evaluation.words import MODELS
from priorpad.core.fitting.model import Model
from priorpad.core.wording import rounded

from ..annotations import Heading, Words
from ..axes import axis_title
from ..description import Axis, Panel, Plot
from ..grid import grid_plot
from ..marks import Bars, Curve, Mark, Marker, Points
from ..style import Palette, tint
from .models import DASHES, HATCHINGS, SYMBOLS, colour_of

_MOST_DOTS = 1_500


def fit_plot(model: Model, report: Report, palette: Palette) -> Plot:
    against = _calibration if model.scene.classifies else _predicted_against_observed
    panels = [_errors(model, report, palette), against(model, report, palette)]
    return grid_plot(panels, 2, palette, gaps=(0.1, 0))


def _errors(model: Model, report: Report, palette: Palette) -> Panel:
    scene = model.scene
    bars = []
    for name, found in report.metrics.items():
        scores = found["held_out"] or found["fitted"]
        error = 100 * (1 - scores["accuracy"]) if scene.classifies else scores["rmse"]
        text = f"{error:.1f}%" if scene.classifies else rounded(error)
        look = colour_of(name, palette), HATCHINGS[name]
        # The axis names it, so the legend does not.
        bars.append(Bars([MODELS[name]], [error], *look, labels=(text,), layer=MODELS[name], role=name))
    title = (
        "wrongly classed (%)" if scene.classifies else axis_title("root mean square error", scene.output.unit)
    )
    highest = max(bar.y[0] for bar in bars) or 1
    rows = "held-out rows" if len(model.data.held_out) else "fitted rows (none are held out)"
    heading = Heading(Words(bold=f"Error on the {rows}"))
    return Panel(Axis(scale="category", grid=False), Axis(title, (0, 1.12 * highest)), bars, heading)


def _predicted_against_observed(model: Model, report: Report, palette: Palette) -> Panel:
    y = judged_rows(model.data).observed
    scene = model.scene
    quantity = f"share of {scene.event}" if scene.predicts_chance else scene.quantity
    shown = slice(None, None, ceil(len(y) / _MOST_DOTS))
    ends = np.array([y.min(), y.max()])
    marks: list[Mark] = [
        Curve(ends, ends, tint(palette.ink, 0.5), 1, name="a perfect prediction"),
        Points(y[shown], report.predicted["network"][shown], Marker(tint(palette.posterior, 0.6), 6)),
    ]
    x_axis = Axis(axis_title(f"observed {quantity}", scene.output.unit))
    y_axis = Axis(axis_title(f"predicted {quantity}", scene.output.unit))
    return Panel(x_axis, y_axis, marks, Heading(Words(bold="This model, row by row")))


def _calibration(model: Model, report: Report, palette: Palette) -> Panel:
    y = judged_rows(model.data).y
    marks = [Curve([0, 1], [0, 1], tint(palette.ink, 0.5), 1, name="perfect calibration")]
    for name, predicted in report.predicted.items():
        bins = np.array_split(np.argsort(predicted), int(np.clip(len(y) // 40, 1, 15)))
        said, seen = (np.array([values[rows].mean() for rows in bins]) for values in (predicted, y))
        colour = colour_of(name, palette)
        marks.append(Curve(said, seen, colour, 2, DASHES[name], Marker(colour, 8, SYMBOLS[name])))
    x_axis = Axis(f"predicted chance of {model.scene.event}", (0, 1))
    heading = Heading(Words(bold="Do the chances come true?"))
    return Panel(x_axis, Axis("observed share", (0, 1)), marks, heading)
