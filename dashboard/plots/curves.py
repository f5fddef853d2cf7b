"""One input: sample curves, their median and band, the beliefs' spans and the data."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
from scipy.special import expit

from priorpad.core import limits
from priorpad.core.arrays import Floats
from priorpad.core.beliefs.field import Field
from priorpad.core.fitting.draws import Draws
from priorpad.core.fitting.feedback import as_stated
from priorpad.core.fitting.model import Model

from .experts import expert_styles
from .push_marks import push_marks
from .style import (
    Figure,
    Palette,
    Trace,
    axis,
    by_distribution,
    caption,
    dots,
    joined,
    layout,
    line,
    live,
    of_beliefs,
    plain,
    scene_axis,
    tint,
)
from .value_marks import CHANCE_RANGE, value_marks
from .view import View

CURVES = 32
_GRID = 128
_FEWEST_FOR_BAND = 24
_CLAIMS = {1: ("↗", "rises"), -1: ("↘", "falls"), 0: ("→", "flat")}


def curves_figure(model: Model, draws: Mapping[str, Draws], view: View, palette: Palette) -> Figure:
    scene = model.scene
    x = scene.input_scaling.to_user(np.linspace(-1, 1, _GRID))
    traces = []
    for name in view.distributions:
        if name in draws:
            behind = view.show == "both" and name == "prior"
            layers = list(_distribution(name, draws[name], x, palette, behind))
            layers += _new_data(name, draws[name], x, palette) if view.band == "data" and not behind else []
            layers += [] if behind else _experts(draws[name], x, palette)
            traces += live(layers, 1 if draws[name].model is model else 0.3)
    spans = _all_spans(model, palette)
    guides = []
    shapes = [dict(shape) for shape, _ in spans]
    labels = [dict(label) for _, label in spans]
    for field in model.fields:
        if field.belief.guide_curve is not None:
            colour = tint(palette.ink, 0.8 if field.belief.enabled else 0.25)
            guides.append(line(*joined([np.array(field.belief.guide_curve)]), colour, 2.5, dash="dot"))
    if len(model.data):
        outline = {"color": palette.paper, "width": 1}
        shown = model.data.sample(limits.SKETCH_ROWS)
        traces.append(dots(shown.x[:, 0], shown.y, palette.ink, "data", size=8, line=outline))
    if scene.output.classes is not None:
        y_axis = axis(palette, plain(f"chance of {scene.event}"), CHANCE_RANGE)
    else:
        y_axis = scene_axis(palette, scene.output)
    x_axis = scene_axis(palette, scene.inputs[0])
    marks, notes = push_marks(model, draws.get(view.main), view, palette)
    stated, captions = value_marks(model, palette)
    labels += captions + notes
    traces += of_beliefs(guides + stated + marks, shapes, labels)
    return {
        "data": by_distribution(traces) if view.show == "both" else traces,
        "layout": layout(palette, xaxis=x_axis, yaxis=y_axis, shapes=shapes, annotations=labels),
    }


def _distribution(name: str, draws: Draws, x: Floats, palette: Palette, behind: bool) -> Iterator[Trace]:
    colour = palette.prior if name == "prior" else palette.posterior
    values = draws.functions.subset(2_000 if draws.done else 256).predict(x)
    values = expit(values) if draws.model.scene.classifies else values
    if draws.method == "map":
        yield line(x, values[0], colour, 3.2, "best fit (MAP)", meta=f"{name} draws")
        return
    shown = values[np.linspace(0, len(values) - 1, min(len(values), CURVES // (1 + behind))).astype(int)]
    curves = joined(np.column_stack([x, curve]) for curve in shown)
    yield line(*curves, tint(colour, 0.35 if behind else 0.5), 1.2, f"{name} draws", meta=f"{name} draws")
    if (enough := len(values) >= _FEWEST_FOR_BAND) or not draws.done:
        # Until there are enough, the legend keeps their places.
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95], axis=0) * (1 if enough else np.nan)
        outline = np.concatenate([x, x[::-1]]), np.concatenate([low, high[::-1]])
        wash = tint(colour, 0.07 if behind else 0.12)
        yield line(*outline, colour, 0, "middle 90%", fill="toself", fillcolor=wash, of=name)
        yield line(x, median, colour, 3.2, "median", dash="dash" if name == "prior" else "solid", of=name)


def _new_data(name: str, draws: Draws, x: Floats, palette: Palette) -> Iterator[Trace]:
    """The predictive distribution: the function's doubt and the noise together."""
    if draws.model.scene.classifies:
        return
    colour = getattr(palette, name)
    low, high = draws.predictive(x, [0.05, 0.95])
    outline = (np.r_[x, x[::-1]], np.r_[low, high[::-1]])
    wash = tint(colour, 0.06)
    yield line(*outline, colour, 1.5, "90% of new data", dash="dot", fill="toself", fillcolor=wash, of=name)


def _experts(draws: Draws, x: Floats, palette: Palette) -> Iterator[Trace]:
    for own, name, colour, dash in expert_styles(draws, palette):
        low, median, high = np.quantile(as_stated(own, x[:, None], 800), [0.05, 0.5, 0.95], axis=0)
        yield line(*joined(np.column_stack([x, end]) for end in (low, high)), colour, 1.5, dash=dash)
        yield line(x, median, colour, 3, name, dash=dash, meta="expert")


@lru_cache(maxsize=32)
def _all_spans(model: Model, palette: Palette) -> list[tuple[Any, Any]]:
    return [
        span for n, field in enumerate(model.fields, start=1) for span in _spans(model, field, n, palette)
    ]


def _spans(model: Model, field: Field, number: int, palette: Palette) -> Iterator[tuple[Any, Any]]:
    """A shaded stretch, with its label, wherever the belief asks one thing."""
    edges = np.linspace(-1, 1, 801)
    cells = (edges[1:, None] + edges[:-1, None]) / 2
    directions, level = field.read(cells)
    claims = np.where(level, 0, np.sign(directions[:, 0]))
    asked = field.area.contains(cells) & (directions[:, 0] != 0)
    runs = [list(run) for _, run in groupby(range(len(cells)), key=lambda cell: (asked[cell], claims[cell]))]
    for run in [run for run in runs if asked[run[0]]][:60]:
        arrow, word = _CLAIMS[int(claims[run[0]])]
        colour = getattr(palette, word)
        on = field.belief.enabled
        left, right = model.space.scaling.to_user(edges[[run[0], run[-1] + 1]]).tolist()
        shape = {
            **{"type": "rect", "x0": left, "x1": right, "yref": "paper", "y0": 0, "y1": 1, "layer": "below"},
            "fillcolor": tint(colour, 0.07 if on else 0),
            "line": {"color": tint(colour, 0.55), "width": 1, "dash": "solid" if on else "dot"},
        }
        text = f"<b>{number}</b> {arrow} {word}{'' if on else ' (off)'}" if len(run) > 60 else arrow
        # A label steps down a row for each earlier span that lies under it.
        place: dict[str, Any] = {
            "xref": "x",
            "yanchor": "top",
            "xshift": 4,
            "yshift": -3 - 19 * _row(model, number, run, cells),
        }
        yield shape, caption(text, left, font={"color": colour, "size": 16}, **place)


def _row(model: Model, number: int, run: list[int], cells: Floats) -> int:
    under_label = cells[run[len(run) // 20 + 1 : 70] or run]
    return sum(
        bool(earlier.belief.guided and earlier.area.contains(under_label).any())
        for earlier in model.fields[: number - 1]
    )
