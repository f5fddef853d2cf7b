"""The sweep over λ, and the gaps between two groups against accuracy."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.scores import GAPS, MODELS
from priorpad.core.fitting.model import Model

from ..axes import category_axis
from ..description import Axis, Panel, Plot, grid_plot
from ..marks import Curve, Dash, Heading, Mark, Marker, Points, Words
from ..style import SYMBOLS, Palette, colour_of, tint

Trials = Sequence[Mapping[str, Any]]  # each fit's `Trial.figures`
_LEAST_SPREAD = 0.01  # of the mean score


def _score(model: Model) -> tuple[str, str]:
    """The key of a fit's score, and its name on an axis."""
    return ("accuracy", "accuracy") if model.scene.classifies else ("rmse", "root mean square error")


def _score_axis(label: str, scores: Sequence[float]) -> Axis:
    """Fits that agree lie level, however they differ in their last digits."""
    middle = float(np.mean(scores))
    margin = _LEAST_SPREAD * middle
    return Axis(label, (middle - margin, middle + margin) if np.ptp(scores) < margin else None)


def sweep_plot(model: Model, trials: Trials, palette: Palette) -> Plot:
    key, label = _score(model)
    rows = "held-out" if len(model.data.held_out) else "fitted"
    imposed = [index for index, belief in enumerate(model.scene.beliefs) if belief.imposed]
    scores = [trial[key] for trial in trials]
    errors = [sum(trial["errors"][index] for index in imposed) for trial in trials]
    x_axis = strength_axis(trials)
    panels = [
        Panel(
            x_axis,
            _score_axis(label, scores),
            over_strengths(trials, scores, palette.posterior),
            Heading(Words(bold=f"Fit to the {rows} rows")),
        ),
        Panel(
            x_axis,
            Axis("sum of mean errors", from_zero=True, exponents="power"),
            over_strengths(trials, errors, palette.posterior),
            Heading(Words(bold="How far the beliefs are broken")),
        ),
    ]
    return grid_plot(panels, 2, palette, gaps=(0.11, 0))


def strength_axis(trials: Trials) -> Axis:
    """The sweep's strengths, evenly spaced, as a log axis has no place for λ = 0."""
    strengths = sorted({trial["strength"] for trial in trials})
    return category_axis("strength λ", (-0.5, len(strengths) - 0.5), [f"{each:,.7g}" for each in strengths])


def over_strengths(
    trials: Trials, values: Sequence[float], colour: str, name: str = "", dash: Dash = "solid"
) -> list[Mark]:
    """On a `strength_axis`, a dot for each fit's value, and a line through the medians."""
    strengths, places = np.unique([trial["strength"] for trial in trials], return_inverse=True)
    medians = [float(np.median(np.array(values)[places == place])) for place in range(len(strengths))]
    return [
        Points(places, list(values), Marker(tint(colour, 0.5), 8), name="" if name else "one start"),
        Curve(list(range(len(strengths))), medians, colour, 2.5, dash, name=name or "median", role="median"),
    ]


def groups_plot(model: Model, report: Report, trials: Trials, palette: Palette) -> Plot:
    panels = gap_panels(model, report, trials, palette)
    return grid_plot(panels, len(panels), palette, gaps=(0.075, 0))


def gap_panels(
    model: Model, report: Report, trials: Trials, palette: Palette, *, named: bool = True
) -> list[Panel]:
    """A panel for each kind of gap. If `named`, the first one's axis says which two groups it is between."""
    assert report.groups is not None
    key, label = _score(model)
    first, second = (group["label"] for group in report.groups["network"]["groups"][:2])
    panels: list[Panel] = []
    for gap in report.groups["network"]["gaps"]:
        marks = []
        if trials:
            marks.append(strength_dots(trials, key, [trial["gaps"][gap] for trial in trials], palette))
        for name, found in report.groups.items():
            score = (report.metrics[name]["held_out"] or report.metrics[name]["fitted"])[key]
            outline_width = 2 if SYMBOLS[name].startswith("open") else 0
            marker = Marker(colour_of(name, palette), 14, SYMBOLS[name], outline_width=outline_width)
            marks.append(Points([score], [found["gaps"][gap]], marker, name=MODELS[name]))
        title = f"{first} minus {second}" if named and not panels else ""
        y_axis = Axis(title, from_zero=True, zero_line=palette.ink)
        panels.append(Panel(Axis(label), y_axis, marks, Heading(Words(bold=f"Gap in {GAPS[gap]}"))))
    return panels


def strength_dots(trials: Trials, key: str, values: Sequence[float | None], palette: Palette) -> Points:
    """Each fit's value against its score `key`."""
    strengths, places = np.unique([trial["strength"] for trial in trials], return_inverse=True)
    marker = Marker(tint(palette.falls, 0.45), 5 + 11 * places / max(len(strengths) - 1, 1))
    scores = [trial[key] for trial in trials]
    return Points(scores, list(values), marker, name="the sweep: larger for a larger λ")
