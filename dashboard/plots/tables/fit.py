"""How well a fit predicts, what it predicts for single rows, and how its beliefs stand in it."""

from math import ceil

import numpy as np

from priorpad.core.arrays import Floats
from priorpad.core.checks.verdicts import SENTENCES
from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.scores import MODELS, band_draws, judged_rows, mean_predictor
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.model import Model
from priorpad.core.wording import rounded

from ..axes import axis_title, category_axis, prediction_title
from ..description import Axis, Panel, Plot, grid_plot
from ..marks import Bars, Curve, Filled, Heading, Mark, Marker, Points, VerticalLine, Words, histogram_outline
from ..style import DASHES, HATCHINGS, SYMBOLS, Palette, colour_of, tint

_MOST_DOTS = 1_500
_EFFECT_UNITS = {"logit": "log-odds", "log": "log ratio"}
BELIEFS_AT_ONCE = 3
_BINS = 40
_PREDICTED_ROWS = 25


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
    """A reliability diagram: the observed share against the predicted chance, in equal-count bins."""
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


def predictions_plot(posterior: Draws, palette: Palette) -> Plot:
    """A few rows' posterior means and 90% intervals: of rows with no output, else held-out or fitted ones."""
    scene = posterior.model.scene
    data = posterior.model.data
    parts = {"rows with no output": data.unlabelled, "held-out rows": data.held_out, "fitted rows": data}
    which, every = next((name, rows) for name, rows in parts.items() if len(rows))
    rows = every[:_PREDICTED_ROWS]
    mean = mean_predictor(posterior)(rows.x)
    low, high = np.quantile(band_draws(posterior)(rows.x), [0.05, 0.95], axis=0)
    places = list(range(len(rows)))
    reach = np.maximum(mean - low, 0), np.maximum(high - mean, 0)
    marks = [
        Points(places, mean, Marker(palette.posterior, 8), reach, name="predicted mean, with its middle 90%")
    ]
    if every is not data.unlabelled:
        marks.append(
            Points(
                places,
                rows.observed,
                Marker(palette.ink, 8, "open diamond", palette.ink, 1.5),
                name="observed",
            )
        )
    x_axis = category_axis("row of the table", (-0.6, len(rows) - 0.4), (rows.index.astype(int) + 1).tolist())
    cut_short = f" (the first {len(rows)} of {len(every):,})" if len(every) > len(rows) else ""
    heading = Heading(Words(bold=f"Predictions for the {which}", plain=cut_short))
    return grid_plot([Panel(x_axis, Axis(prediction_title(scene)), marks, heading)], 1, palette)


def beliefs_plot(model: Model, report: Report, palette: Palette, first: int = 0) -> Plot:
    """A row for each of BELIEFS_AT_ONCE beliefs, from the index `first`."""
    shown = range(len(report.standings))[first : first + BELIEFS_AT_ONCE]
    panels = [panel for index in shown for panel in belief_panels(model, report, index, palette)]
    return grid_plot(panels, 2, palette, gaps=(0.06, 0.2))


def belief_panels(model: Model, report: Report, index: int, palette: Palette, name: str = "") -> list[Panel]:
    """One belief's cosines, and its effects. Without a `name` it goes by its number."""
    scene = model.scene
    compared = ("network", "without_beliefs") if model.has_beliefs else ("network",)
    standings = dict(zip(compared, report.standings[index], strict=False))
    cosines = {key: standing.cosines for key, standing in standings.items()}
    effects = {key: standing.effects for key, standing in standings.items()}
    verdict = Words(bold=name or f"Belief {index + 1}", plain=f": {SENTENCES[report.verdicts[index].name]}")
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
