"""A log axis that holds 0, drawn as a plain log axis by moving the values below its break b:

    x → b · exp(x / b − 1)   for x < b,   so that 0 is drawn at b / e

`assets/pad/plot.js` has the same conversion, and its inverse, for the pen.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from priorpad.core.arrays import Floats

from ..description import Axis, Panel
from ..marks import Label, PanelShape, ShadedSpan, Ticks, VerticalLine, Words
from .ticks import log_ticks

_MARGIN = 0.025  # of the axis, beyond 0, so that the rows there show whole


def unbroken(panel: Panel) -> Panel:
    """The panel with each axis that has `linear_below`, and all that is drawn on it, converted."""
    for letter in ("x", "y"):
        if getattr(panel, letter).linear_below is not None:
            panel = _along(panel, letter)
    return panel


def _along(panel: Panel, letter: Literal["x", "y"]) -> Panel:
    axis: Axis = getattr(panel, letter)
    assert axis.linear_below is not None and axis.range is not None
    knee = axis.linear_below

    def moved(values: Any) -> Floats:
        given = np.asarray(values, dtype=float)
        return np.where(given < knee, knee * np.exp(np.minimum(given / knee, 1) - 1), given)

    def label(each: Label) -> Label:
        place: dict[str, Any] = {letter: float(moved(getattr(each, letter)))}
        return each if getattr(each, f"{letter}_is_share") else replace(each, **place)

    def shape(each: PanelShape) -> PanelShape:
        match each, letter:
            case ShadedSpan() as span, "x":
                return replace(span, left=float(moved(span.left)), right=float(moved(span.right)))
            case VerticalLine() as line, "x":
                return replace(line, x=float(moved(line.x)))
        return each

    low, high = moved(axis.range).tolist()
    marked = log_ticks(knee, high)
    ticks = Ticks((knee / math.e, *marked.values), ("0", *marked.labels))
    span = low * (low / high) ** _MARGIN, high
    changes: dict[str, Any] = {
        letter: replace(axis, range=span, ticks=ticks, linear_below=None),
        "marks": [replace(mark, **{letter: moved(getattr(mark, letter))}) for mark in panel.marks],  # type: ignore[arg-type]
        "labels": [*map(label, panel.labels), _break_sign(panel, letter, float(moved(0.6 * knee)))],
        "shapes": [*map(shape, panel.shapes)],
    }
    return replace(panel, **changes)


def _break_sign(panel: Panel, letter: Literal["x", "y"], place: float) -> Label:
    """The sign of the break, on the axis's line."""
    other = panel.y if letter == "x" else panel.x
    edge = float(other.range[0]) if other.range is not None else 0.0
    sign = partial(Label, anchor_x="center", anchor_y="middle", size=18)
    if letter == "x":
        return sign(Words(bold="//"), place, edge, y_is_share=other.range is None)
    return sign(Words(bold="="), edge, place, x_is_share=other.range is None)
