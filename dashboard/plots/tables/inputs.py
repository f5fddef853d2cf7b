"""What each input does to the prediction, and how much it matters."""

from typing import Any

import numpy as np

from priorpad.core.evaluation.report import Report
from priorpad.core.evaluation.words import MODELS
from priorpad.core.fitting.model import Model
from priorpad.core.scene.schema import NetworkInput

from ..panels import Panel, panels_figure
from ..style import Figure, Palette, axis, axis_title, dots, line, plain, tint
from .models import DASHES, SYMBOLS, bars, colour_of, named_ticks

AT_ONCE = 8
_MOST_BARS = 20


def by_importance(report: Report) -> list[str]:
    found = report.importances
    return sorted(found["network"], key=lambda name: -max(each[name] for each in found.values()))


def effects_figure(model: Model, report: Report, palette: Palette, first: int = 0) -> Figure:
    """Of AT_ONCE inputs in order of importance, on one vertical scale."""
    scene = model.scene
    names = by_importance(report)[first : first + AT_ONCE]
    inputs = {each.name: each for each in scene.inputs}
    values = [
        v for name in names for key, curve in report.effects[name].items() if key != "at" for v in curve
    ]
    margin = 0.04 * np.ptp(values) or 1.0
    span = (min(values) - margin, max(values) + margin)
    columns = min(4, len(names) if len(names) < 4 else -(-len(names) // 2))
    title = (
        plain(f"chance of {scene.event}")
        if scene.classifies
        else axis_title(scene.output_name, scene.output.unit)
    )
    panels = [
        _effect(
            inputs[name],
            report.effects[name],
            axis(palette, title * (not i % columns), span, showticklabels=not i % columns),
            palette,
        )
        for i, name in enumerate(names)
    ]
    margins = {"l": 68, "r": 14, "t": 62, "b": 72, "autoexpand": False}
    return panels_figure(panels, columns, palette, gaps=(0.03, 0.25), margin=margins)


def _effect(given: NetworkInput, curve: dict[str, Any], y: dict[str, Any], palette: Palette) -> Panel:
    title = f"<b>{axis_title(given.name, given.unit)}</b>"
    models = [name for name in MODELS if name in curve]
    low, high, middle = (np.array(curve[key]) for key in ("low", "high", "network"))
    if given.categories is None:
        x = np.array(curve["at"])
        band = {"fill": "toself", "fillcolor": tint(palette.posterior, 0.2)}
        traces = [line(np.r_[x, x[::-1]], np.r_[low, high[::-1]], palette.posterior, 0, "middle 90%", **band)]
        traces += [line(x, curve[m], colour_of(m, palette), 2.5, MODELS[m], dash=DASHES[m]) for m in models]
        return Panel(title, axis(palette, ""), y, traces)
    places = list(range(len(middle)))
    traces = [
        dots(places, curve[m], colour_of(m, palette), MODELS[m], symbol=SYMBOLS[m], size=8) for m in models
    ]
    traces[0]["error_y"] = {
        "array": high - middle,
        "arrayminus": middle - low,
        "width": 0,
        "color": palette.posterior,
    }
    ticks = named_ticks(curve["at"], 13) | {
        "tickfont": {"size": 11},
        "tickangle": -50 if len(places) > 2 else 0,
    }
    return Panel(title, axis(palette, "", (-0.6, len(places) - 0.4), **ticks), y, traces)


def importance_figure(model: Model, report: Report, palette: Palette) -> Figure:
    names = by_importance(report)[:_MOST_BARS]
    scene = model.scene
    traces = [
        bars(
            which,
            [found[name] for name in names],
            list(range(len(names))),
            palette,
            orientation="h",
            meta=which,
        )
        for which, found in report.importances.items()
    ]
    quantity = plain(scene.subject) if scene.classifies else axis_title(scene.output_name, scene.output.unit)
    x = axis(palette, f"typical change in {quantity} when the input is shuffled")
    title = "<b>How much each input matters</b>" + f" (the first {_MOST_BARS})" * (
        len(scene.inputs) > _MOST_BARS
    )
    panel = Panel(title, x, axis(palette, "", (len(names) - 0.5, -0.5), **named_ticks(names)), traces)
    return panels_figure(
        [panel], 1, palette, margin={"l": 160, "r": 14, "t": 62, "b": 52, "autoexpand": False}
    )
