"""A guide as a field of unit directions in scaled inputs. A zero vector asks for nothing."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..errors import InputError
from ..space import Space

_STEP = 1e-6
_STROKE_SPACING = 0.04
_STROKE_REACH = 0.1


def unit(vectors: Floats) -> Floats:
    """Vectors (points, inputs) at length 1. Those that are zero or not finite become zero."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    usable = np.isfinite(largest) & (largest > 0)
    tamed = np.where(usable, vectors, 0) / np.where(usable, largest, 1)  # so that no square overflows
    return np.asarray(tamed / np.where(usable, np.linalg.norm(tamed, axis=1, keepdims=True), 1))


def formula_directions(text: str, space: Space, points: Floats) -> Floats:
    """The direction of ∇g. Central differences in float64 are exact enough, and compile nothing."""
    steps = np.maximum(_STEP, 1e-13 * np.abs(space.scaling.centre) / space.scaling.half_width)
    slopes = np.zeros_like(points)
    with np.errstate(all="ignore"):
        for axis in space.used_by(text):
            step = steps * (np.arange(len(steps)) == axis)
            ahead = space.evaluate(text, points + step)
            behind = space.evaluate(text, points - step)
            rounding = 4 * np.finfo(float).eps * np.abs(ahead)
            slopes[:, axis] = np.where(np.abs(ahead - behind) < rounding, 0, ahead - behind) / steps[axis]
    return unit(slopes)


def check_formula(text: str, space: Space, points: Floats) -> None:
    """Refuse a guide that is undefined on a stretch of its region, or that says nothing there."""
    undefined = points[~np.isfinite(space.evaluate(text, points))]
    if len(undefined):
        # An isolated pole is harmless: the guide is defined again right beside it.
        nudge = 1e-4 * 0.618 ** np.arange(points.shape[1])
        beside = [np.isfinite(space.evaluate(text, undefined + side * nudge)) for side in (-1, 1)]
        undefined = undefined[~(beside[0] | beside[1])]
    if len(undefined):
        raise InputError(
            f"{text!r} is undefined where {space.describe(undefined, space.used_by(text))}. "
            "Change it, or give a region that leaves this part out."
        )
    if not formula_directions(text, space, points).any():
        raise InputError(f"{text!r} is constant over its region, so it points nowhere.")


def stroke_tangents(strokes: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Evenly spaced places along the strokes, and the direction of travel at each."""
    places = []
    tangents = []
    for number, stroke in enumerate(strokes, start=1):
        travelled = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(stroke, axis=0), axis=1))])
        if travelled[-1] < 1e-6:
            raise InputError(f"stroke {number} has no length, so it has no direction.")
        pieces = int(np.clip(travelled[-1] / _STROKE_SPACING, 1, 200))
        marks = np.linspace(0, travelled[-1], pieces + 1)
        even = np.column_stack([np.interp(marks, travelled, column) for column in stroke.T])
        places.append((even[1:] + even[:-1]) / 2)
        tangents.append(unit(np.diff(even, axis=0)))
    return np.concatenate(places), np.concatenate(tangents)


def stroke_directions(places: Floats, tangents: Floats, signed: bool, points: Floats) -> Floats:
    """Interpolate the tangents by inverse distance. Unsigned, they average as u uᵀ and cannot cancel."""
    squared = (points[:, :1] - places[:, 0]) ** 2 + (points[:, 1:] - places[:, 1]) ** 2
    weights = (squared + _STROKE_REACH**2) ** -2
    if signed:
        mean = weights @ tangents / weights.sum(axis=1, keepdims=True)
        return unit(np.where(np.abs(mean) < 1e-9, 0, mean))
    # The leading eigenvector of the mean u uᵀ has half the angle of the mean doubled angle.
    angle = np.angle(weights @ (tangents[:, 0] + 1j * tangents[:, 1]) ** 2) / 2
    return np.column_stack([np.cos(angle), np.sin(angle)])
