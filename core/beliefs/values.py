"""Beliefs about values and bends, reduced to arrays in scaled units.

range:     Err = (how far f is outside)²          near:     Err = (f − curve)² / (2 tolerance²)
convex:    Err = min(f″, 0)²                      interval: Err = ((f − middle) / half width)²
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit

from ..arrays import Floats, Mask
from ..scene import Scene
from .field import Field

OPEN = 1e6
# A draw visibly obeys if it strays by under 1% of the output's range, which is 2 long.
STRAY = 0.02
# The wall of a range starts this far inside it, so that draws turn back about at its edge.
_MARGIN = 0.01
# For an interval of chances that reaches 0 or 1: where its middle is put, in log-odds from its other end.
_HALF_OPEN = 4.0


@dataclass(frozen=True)
class Bounds:
    """f lies between `low` and `high` at `points`. For `near` they are one tolerance either side."""

    points: Floats  # (n, inputs)
    low: Floats
    high: Floats
    weights: Floats  # summing to 1


def scaled_values(values: Any, scene: Scene) -> Floats:
    """From the values that beliefs state. A chance of 0 or 1 is an open end."""
    stated = logit(np.asarray(values, dtype=float)) if scene.classifies else values
    return np.clip(scene.output_scaling.to_scaled(stated), -OPEN, OPEN)


def bounds_of(field: Field, scene: Scene, count: int) -> Bounds:
    belief = field.belief
    points = field.area.spread(count, most_rows=512)[0]
    if belief.type == "near":
        middle, spread = _target(field, scene, points)
        return Bounds(points, middle - spread, middle + spread, np.full(len(points), 1 / len(points)))
    if belief.type == "range":
        rim = field.area.rim()
        points = np.concatenate([field.area.spread(max(count - len(rim), 8), most_rows=512)[0], rim])
    ends = [
        default if end is None else scaled_values([end], scene)[0]
        for end, default in [(belief.low, -OPEN), (belief.high, OPEN)]
    ]
    return Bounds(points, *(np.full(len(points), value) for value in [*ends, 1 / len(points)]))


def value_rows(field: Field, scene: Scene, count: int, strength: float) -> Floats:
    """Place, low, high, the weight of the squared excess, and a 0 that an interval's tilt will fill."""
    bounds = bounds_of(field, scene, count)
    kind = field.belief.type
    low = bounds.low
    high = bounds.high
    weights = strength * bounds.weights
    if kind == "near":
        # A short curve has fewer places at which to stray.
        reach = 0.35 + 0.65 * min(1, np.linalg.norm(np.ptp(bounds.points, axis=0)) / 2)
        low, high, weights = (low + high) / 2, (low + high) / 2, weights * reach * 2 / (high - low) ** 2
    elif kind == "range":
        margin = np.minimum(_MARGIN, (high - low) / 4)
        low = low + margin
        high = high - margin
    else:
        width = 2 * _HALF_OPEN / scene.output_scaling.half_width
        low, high = np.where(low <= -OPEN, high - width, low), np.where(high >= OPEN, low + width, high)
    return np.column_stack([bounds.points, low, high, weights * (kind != "interval"), 0 * weights])


def within(bounds: Bounds, kind: str, values: Floats) -> Mask:
    """For each draw, from its scaled values (draws, points)."""
    if kind == "near":
        return np.asarray(
            ((2 * values - bounds.low - bounds.high) / (bounds.high - bounds.low)) ** 2 @ bounds.weights < 4
        )
    slack = STRAY * (kind == "range")
    return np.asarray(np.all((values >= bounds.low - slack) & (values <= bounds.high + slack), axis=1))


def lines_of(field: Field, scene: Scene, ticks: int, lines: int) -> list[Floats]:
    """Runs of even points (n, inputs) across the region, along the axis on which f bends."""
    axis = scene.names.index(field.belief.along or scene.names[0])
    inputs = len(scene.inputs)
    inside = np.concatenate([field.area.spread(1_024, most_rows=512)[0], field.area.rim()])
    low = inside.min(axis=0)
    high = inside.max(axis=0)
    runs = []
    for across in np.linspace(low[1 - axis], high[1 - axis], lines) if inputs == 2 else [0.0]:
        line = np.full((ticks, inputs), across)
        line[:, axis] = np.linspace(low[axis], high[axis], ticks)
        kept = field.area.contains(line) | (field.area.rows is not None)  # "data" stands for their span
        runs += [
            run[keep]
            for run, keep in zip(
                *(np.split(a, np.flatnonzero(np.diff(kept)) + 1) for a in (line, kept)), strict=True
            )
        ]
    return [run for run in runs if len(run) >= 3 and np.ptp(run[:, axis]) > 0]


def bend_rows(field: Field, scene: Scene, strength: float) -> Floats:
    """Each point of the runs in turn: its place, and the weight and sign of the bend there, 0 at the ends.

    A run never straddles two blocks of 64 rows, as a bend is taken from the rows before and after.
    """
    on_a_line = len(scene.inputs) == 1
    runs = lines_of(field, scene, 32 if on_a_line else 16, 12)
    sign = 1 if field.belief.type == "convex" else -1
    inner = sum(len(run) - 2 for run in runs)
    rows = [np.zeros((0, len(scene.inputs) + 1))]
    for run in runs:
        # Of a short span the bend is hard to see, and a wall against it would be needlessly stiff.
        length = np.linalg.norm(run[-1] - run[0])
        spacing = np.linalg.norm(run[1] - run[0])
        factor = sign * np.sqrt(strength / inner) * (length / 2) ** 2 / spacing**2
        room = -sum(map(len, rows)) % 64
        rows.append(np.zeros((room * (room < len(run)), run.shape[1] + 1)))
        rows.append(np.column_stack([run, np.pad(np.full(len(run) - 2, factor), 1)]))
    return np.concatenate(rows)


def sag(values: Floats) -> Floats:
    """For each draw, how far its values (draws, points) on an even run rise above their lower convex hull."""
    hull = values.copy()
    count = values.shape[1]
    for gap in range(2, count):
        left = values[:, :-gap]
        right = values[:, gap:]
        for step in range(1, gap):
            inner = hull[:, step : count - gap + step]
            np.minimum(inner, left + (right - left) * step / gap, out=inner)
    return np.asarray((values - hull).max(axis=1))


def _target(field: Field, scene: Scene, points: Floats) -> tuple[Floats, Floats]:
    """The curve of a `near` and its tolerance, in scaled units."""
    belief = field.belief
    if belief.value is None:
        x, heights = np.array(sorted(belief.curve or ())).T
        drawn = np.interp(
            points[:, 0], scene.input_scaling.to_scaled(x), scene.output_scaling.unbent(heights)
        )
        stated = np.exp(drawn) if scene.output.scale == "log" else drawn
    else:
        stated = np.full(len(points), belief.value)
    tolerance = belief.tolerance or 0.0
    if scene.classifies:
        stated = np.clip(stated, min(tolerance / 2, 0.02), 1 - min(tolerance / 2, 0.02))
        spread = tolerance / (stated * (1 - stated))
    else:
        spread = (
            np.log1p(tolerance / stated) if scene.output.scale == "log" else np.full(len(points), tolerance)
        )
    return scaled_values(stated, scene), np.clip(spread / scene.output_scaling.half_width, 1e-3, 1e3)
