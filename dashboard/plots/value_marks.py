"""Beliefs about values and bends, on a plot of one input."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from priorpad.core.beliefs.field import Field
from priorpad.core.fitting.model import Model
from priorpad.core.scene import Scene

from .style import Palette, Trace, caption, joined, line, tint

# A classifier's curves are drawn as chances, on the same axis as its two classes.
CHANCE_RANGE = (-0.08, 1.08)


def vertical_range(scene: Scene) -> tuple[float, float]:
    return CHANCE_RANGE if scene.classifies else scene.output_range


def value_marks(model: Model, palette: Palette) -> tuple[list[Trace], list[dict[str, Any]]]:
    traces: list[Trace] = []
    labels = []
    bottom, top = vertical_range(model.scene)
    for number, field in enumerate(model.fields, start=1):
        belief = field.belief
        if belief.guided:
            continue
        colour = tint(palette.value, 0.9 if belief.enabled else 0.3)
        for marks, text, x, y in _marks(
            model, field, number, colour, tint(palette.value, 0.08 * belief.enabled)
        ):
            traces += marks
            words = f"<b>{number}</b> {text}{'' if belief.enabled else ' (off)'}"
            y = float(np.clip(y, bottom, top))
            place = {
                "xref": "x",
                "yref": "y",
                "xshift": 5,
                "yanchor": "top" if y > top - 0.05 * (top - bottom) else "bottom",
            }
            labels.append(
                caption(
                    words, x, y, font={"color": colour, "size": 16}, bgcolor=tint(palette.paper, 0.6), **place
                )
            )
    return traces, labels


def _marks(
    model: Model, field: Field, number: int, colour: str, wash: str
) -> Iterator[tuple[list[Trace], str, float, float]]:
    belief = field.belief
    scene = model.scene
    bottom, top = vertical_range(scene)
    sure = f" {100 * belief.probability:.4g}%" if belief.probability else ""
    if belief.at is not None and belief.low is not None and belief.high is not None:
        x = belief.at[scene.names[0]]
        marker = {"symbol": "line-ew", "size": 16, "line": {"color": colour, "width": 3}}
        yield (
            [line([x, x], [belief.low, belief.high], colour, 4, mode="lines+markers", marker=marker)],
            sure,
            x,
            belief.high,
        )
    elif belief.curve is not None and belief.tolerance is not None:
        x, y = np.array(sorted(belief.curve)).T
        band = np.r_[x, x[::-1]], np.r_[np.maximum(y - belief.tolerance, bottom), y[::-1] + belief.tolerance]
        marks = [line(*band, colour, 0, fill="toself", fillcolor=wash), line(x, y, colour, 2.5, dash="dash")]
        yield marks, f"near{sure}", float(x[0]), float(y[0] + belief.tolerance)
    for left, right in _spans(model, field) if belief.at is None and belief.curve is None else ():
        if belief.type == "range":
            ends = [
                (end, edge) for end, edge in ((belief.high, top), (belief.low, bottom)) if end is not None
            ]
            outside = joined(np.array([[left, a], [right, a], [right, b], [left, b]]) for a, b in ends)
            walls = joined(np.array([[left, end], [right, end]]) for end, _ in ends)
            text = (
                "not above" if belief.low is None else "not below" if belief.high is None else "not outside"
            ) + sure
            yield (
                [line(*outside, colour, 0, fill="toself", fillcolor=wash), line(*walls, colour, 2.5)],
                text,
                left,
                ends[0][0],
            )
        else:
            share = 0.03 + 0.055 * sum(
                each.type in ("convex", "concave") for each in scene.beliefs[: number - 1]
            )
            height = (
                bottom * (top / bottom) ** share
                if scene.output.scale == "log"
                else bottom + share * (top - bottom)
            )
            text = ("◡ convex" if belief.type == "convex" else "◠ concave") + sure
            yield [line([left, right], [height, height], colour, 3)], text, left, height


def _spans(model: Model, field: Field) -> list[list[float]]:
    edges = np.linspace(-1, 1, 801)
    inside = field.area.contains((edges[1:, None] + edges[:-1, None]) / 2)
    ends = edges[np.flatnonzero(np.diff(np.r_[False, inside, False]))].reshape(-1, 2)
    spans: list[list[float]] = model.space.scaling.to_user(ends[:60]).tolist()
    return spans
