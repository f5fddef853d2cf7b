"""How well the fit predicts: its error beside the baselines', and predictions against observations."""

from typing import Any

import numpy as np

from priorpad.core.evaluation.report import Report, judged_rows
from priorpad.core.evaluation.words import MODELS
from priorpad.core.fitting.model import Model
from priorpad.core.wording import rounded

from ..panels import Panel, panels_figure
from ..style import Figure, Palette, axis, axis_title, dots, line, plain, tint
from .models import DASHES, SYMBOLS, bars, colour_of

_MOST_DOTS = 1_500


def fit_figure(model: Model, report: Report, palette: Palette) -> Figure:
    rows = "held-out rows" if len(model.data.held_out) else "fitted rows (none are held out)"
    against = (_calibration if model.scene.classifies else _scatter)(model, report, palette)
    return panels_figure([_errors(model, report, rows, palette), against], 2, palette, gaps=(0.1, 0))


def _errors(model: Model, report: Report, rows: str, palette: Palette) -> Panel:
    scene = model.scene
    traces: list[dict[str, Any]] = []
    for name, found in report.metrics.items():
        scores = found["held_out"] or found["fitted"]
        error = 100 * (1 - scores["accuracy"]) if scene.classifies else scores["rmse"]
        text = f"{error:.1f}%" if scene.classifies else rounded(error)
        traces.append(
            bars(
                name,
                [MODELS[name]],
                [error],
                palette,
                text=[text],
                textposition="outside",
                cliponaxis=False,
                meta=name,
            )
            | {"name": "", "layer": MODELS[name]}  # the axis names it
        )
    title = (
        "wrongly classed (%)" if scene.classifies else axis_title("root mean square error", scene.output.unit)
    )
    highest = max(trace["y"][0] for trace in traces) or 1
    return Panel(
        f"<b>Error on the {rows}</b>",
        axis(palette, "", type="category", showgrid=False),
        axis(palette, title, (0, 1.12 * highest)),
        traces,
    )


def _scatter(model: Model, report: Report, palette: Palette) -> Panel:
    y = judged_rows(model.data).y
    output = model.scene.output
    shown = slice(None, None, -(-len(y) // _MOST_DOTS))
    ends = np.array([y.min(), y.max()])
    traces = [
        line(ends, ends, tint(palette.ink, 0.5), 1, "a perfect prediction"),
        dots(y[shown], report.predicted["network"][shown], tint(palette.posterior, 0.6), size=6),
    ]
    titles = [axis_title(f"{word} {output.name}", output.unit) for word in ("observed", "predicted")]
    return Panel(
        "<b>This network, row by row</b>", axis(palette, titles[0]), axis(palette, titles[1]), traces
    )


def _calibration(model: Model, report: Report, palette: Palette) -> Panel:
    y = judged_rows(model.data).y
    traces = [line([0, 1], [0, 1], tint(palette.ink, 0.5), 1, "perfect calibration")]
    for name, predicted in report.predicted.items():
        bins = np.array_split(np.argsort(predicted), int(np.clip(len(y) // 40, 1, 15)))
        said, seen = (np.array([values[rows].mean() for rows in bins]) for values in (predicted, y))
        marker = {"symbol": SYMBOLS[name], "size": 8}
        traces.append(
            line(
                said,
                seen,
                colour_of(name, palette),
                2,
                dash=DASHES[name],
                mode="lines+markers",
                marker=marker,
            )
        )
    x = axis(palette, plain(f"predicted chance of {model.scene.event}"), (0, 1))
    return Panel("<b>Do the chances come true?</b>", x, axis(palette, "observed share", (0, 1)), traces)
