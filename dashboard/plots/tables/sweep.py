"""The sweep over λ, and the gaps between two groups against accuracy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.words import GAPS, MODELS
from priorpad.core.fitting.model import Model

from ..panels import Panel, panels_figure
from ..style import Figure, Palette, Trace, axis, dots, line, plain, tint
from .models import SYMBOLS, colour_of, named_ticks

Trials = Sequence[Mapping[str, Any]]
_SCORES = {True: ("accuracy", "accuracy"), False: ("rmse", "root mean square error")}


def sweep_figure(model: Model, trials: Trials, palette: Palette) -> Figure:
    key, label = _SCORES[model.scene.classifies]
    rows = "held-out" if len(model.data.held_out) else "fitted"
    imposed = [index for index, belief in enumerate(model.scene.beliefs) if belief.imposed]
    scores = over_strengths(trials, [trial[key] for trial in trials], palette.posterior)
    errors = over_strengths(
        trials, [sum(trial["errors"][i] for i in imposed) for trial in trials], palette.posterior
    )
    x = strength_axis(trials, palette)
    panels = [
        Panel(f"<b>Fit to the {rows} rows</b>", x, axis(palette, label), scores),
        Panel(
            "<b>How far the beliefs are broken</b>",
            x,
            axis(palette, "sum of mean errors", rangemode="tozero", exponentformat="power"),
            errors,
        ),
    ]
    return panels_figure(panels, 2, palette, gaps=(0.11, 0))


def strength_axis(trials: Trials, palette: Palette) -> dict[str, Any]:
    """Evenly spaced, as a log axis has no place for λ = 0."""
    strengths = sorted({trial["strength"] for trial in trials})
    return axis(
        palette, "strength λ", (-0.5, len(strengths) - 0.5), **named_ticks([f"{s:,.7g}" for s in strengths])
    )


def over_strengths(
    trials: Trials, values: Sequence[float], colour: str, name: str = "", dash: str = "solid"
) -> list[Trace]:
    """A dot for each fit, and a line through the medians."""
    strengths, places = np.unique([trial["strength"] for trial in trials], return_inverse=True)
    medians = [float(np.median(np.array(values)[places == place])) for place in range(len(strengths))]
    return [
        dots(places, list(values), tint(colour, 0.5), "" if name else "one start", size=8),
        line(list(range(len(strengths))), medians, colour, 2.5, name or "median", dash=dash, meta="median"),
    ]


def groups_figure(model: Model, report: Report, trials: Trials, palette: Palette) -> Figure:
    panels = gap_panels(model, report, trials, palette)
    return panels_figure(panels, len(panels), palette, gaps=(0.075, 0))


def gap_panels(
    model: Model, report: Report, trials: Trials, palette: Palette, *, named: bool = True
) -> list[Panel]:
    assert report.groups is not None
    key, label = _SCORES[model.scene.classifies]
    first, second = (group["label"] for group in report.groups["network"]["groups"][:2])
    panels: list[Panel] = []
    for gap in report.groups["network"]["gaps"]:
        traces = (
            [strength_dots(trials, key, [trial["gaps"][gap] for trial in trials], palette)] if trials else []
        )
        for name, found in report.groups.items():
            score = (report.metrics[name]["held_out"] or report.metrics[name]["fitted"])[key]
            traces.append(
                dots(
                    [score],
                    [found["gaps"][gap]],
                    colour_of(name, palette),
                    MODELS[name],
                    symbol=SYMBOLS[name],
                    size=14,
                    line={"width": 2 * (name == "without_beliefs")},
                )
            )
        zero: dict[str, Any] = {"rangemode": "tozero", "zeroline": True, "zerolinecolor": palette.ink}
        y = axis(palette, "" if panels else plain(f"{first} minus {second}") if named else "", **zero)
        panels.append(Panel(f"<b>Gap in {GAPS[gap]}</b>", axis(palette, label), y, traces))
    return panels


def strength_dots(trials: Trials, key: str, values: Sequence[float | None], palette: Palette) -> Trace:
    strengths, places = np.unique([trial["strength"] for trial in trials], return_inverse=True)
    sizes = 5 + 11 * places / max(len(strengths) - 1, 1)
    return dots(
        [trial[key] for trial in trials],
        list(values),
        tint(palette.falls, 0.45),
        "the sweep: larger for a larger λ",
        size=sizes,
    )
