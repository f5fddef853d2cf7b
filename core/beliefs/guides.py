"""Each form of guide as a field of unit directions in scaled inputs. A zero vector asks for nothing.

A guide is a formula, strokes, a JAX function, a drawn curve, or a predictor that is learned from the data.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from ..arrays import Floats
from ..errors import InputError, quote, users_code
from ..linear import MOST_ROWS, fit_linear
from ..scene import Rows, Scaling
from ..scene.dataset import values_of, variables_of
from ..scene.schema import indicator_name
from ..space import Space

_STEP = 1e-6
_STROKE_SPACING = 0.04
_STROKE_REACH = 0.1

# All relative to the curve's own width and height, as a guide's units mean nothing.
_POLYLINE_TOLERANCE = 0.025
_LEVEL_SLOPE = 0.15
_TOP_SLOPE = 0.33
_LEVEL_RISE = 0.06
_TURN_WIDTH = 0.15


def unit(vectors: Floats) -> Floats:
    """Vectors (points, inputs) at length 1. Those that are zero or not finite become zero."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    usable = np.isfinite(largest) & (largest > 0)
    tamed = np.where(usable, vectors, 0) / np.where(usable, largest, 1)  # so that no square overflows
    return np.asarray(tamed / np.where(usable, np.linalg.norm(tamed, axis=1, keepdims=True), 1))


def formula_directions(text: str, space: Space, points: Floats) -> Floats:
    """The direction of ∇g, by central differences. In float64 they are exact enough, and compile nothing.

    Args:
        text: The formula g, in the user's units.
        space: The axes that it names.
        points: Scaled, (points, features).

    Returns:
        Unit vectors in the same shape.
    """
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
    """Raises InputError for a guide that is undefined at these scaled points, or constant over them."""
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
    """Resamples strokes by arc length.

    Args:
        strokes: Each (points, 2), scaled.

    Returns:
        Evenly spaced points along them all, and the unit tangent at each. Both are (places, 2).
    """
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
    """Interpolates tangents by inverse distance weighting.

    Args:
        places: As `stroke_tangents` gave them, (places, 2).
        tangents: At those places.
        signed: Whether a stroke's sense counts. If not, they average as u uᵀ and cannot cancel.
        points: Scaled, (points, 2).

    Returns:
        Unit vectors, (points, 2).
    """
    squared = (points[:, :1] - places[:, 0]) ** 2 + (points[:, 1:] - places[:, 1]) ** 2
    weights = (squared + _STROKE_REACH**2) ** -2
    if signed:
        mean = weights @ tangents / weights.sum(axis=1, keepdims=True)
        return unit(np.where(np.abs(mean) < 1e-9, 0, mean))
    # The leading eigenvector of the mean u uᵀ has half the angle of the mean doubled angle.
    angle = np.angle(weights @ (tangents[:, 0] + 1j * tangents[:, 1]) ** 2) / 2
    return np.column_stack([np.cos(angle), np.sin(angle)])


def function_directions(function: Callable[..., Any], space: Space) -> Callable[..., Floats]:
    """The direction of a Python guide's gradient.

    Args:
        function: A JAX function from one point (features,) in the user's units to a number.
        space: The axes.

    Returns:
        A function from scaled points (points, features) to unit vectors. With `check=True` it raises
        InputError where the guide is undefined.
    """
    import jax  # scenes load without it, but this function's author has loaded it already

    gradient = jax.vmap(jax.value_and_grad(lambda x: jax.numpy.reshape(function(x), ())))

    def directions(points: Floats, *, check: bool = False) -> Floats:
        wanted = (
            f"the function must take a vector of {len(space.names)} and give one number, "
            "by operations that JAX can differentiate. It"
        )
        with users_code(wanted), jax.enable_x64():
            values, slopes = map(np.asarray, gradient(space.scaling.to_user(points)))
        if check and np.mean(undefined := ~np.isfinite(values)) > 0.002:
            raise InputError(f"the function is undefined where {space.describe(points[undefined])}.")
        return unit(slopes * space.scaling.rate(points))

    return directions


@dataclass(frozen=True)
class Stretch:
    start: float
    end: float
    sign: int  # 1 rises, -1 falls, 0 level


def stretches(curve: Floats) -> list[Stretch]:
    """Where a drawn curve rises, falls and is level. The rounded top of a turn is left free.

    Args:
        curve: Shape (points, 2): the input, and a height in any units.

    Returns:
        The stretches from left to right, in the units of that input.
    """
    x, g = curve[np.argsort(curve[:, 0], kind="stable")].T
    x, group = np.unique(x, return_inverse=True)
    g = np.bincount(group, g) / np.bincount(group)
    if len(x) < 2:
        raise InputError("the curve has no width: its points all stand at one place on the axis.")
    across = (x - x[0]) / np.ptp(x)
    up = (g - g.min()) / (np.ptp(g) or 1.0)
    if len(x) > 20:
        up = _smooth(across, up)
    found: list[Stretch] = []
    corners = _corners(across, up)
    rises = np.diff(up[corners])
    # A hand overshoots a level top, so there a slight slope is no turn yet.
    turning = np.pad(rises[1:] * rises[:-1] < 0, 1)
    for (left, right), rise, at_a_turn in zip(
        pairwise(corners), rises, turning[1:] | turning[:-1], strict=True
    ):
        run = across[right] - across[left]
        middle = (
            np.ptp(np.interp(across[left] + run * np.array([0.2, 0.8]), across, up)) / 0.6
        )  # less its shoulders
        is_top = at_a_turn and middle < min(_LEVEL_RISE, _TOP_SLOPE * run)
        sign = 0 if is_top or abs(rise) < min(_LEVEL_RISE, _LEVEL_SLOPE * run) else int(np.sign(rise))
        start = found.pop().start if found and found[-1].sign == sign else x[left]
        found.append(Stretch(float(start), float(x[right]), sign))
    turns = [
        middle
        for before, middle, after in zip(found, found[1:], found[2:], strict=False)
        if middle.sign == 0
        and before.sign != after.sign
        and middle.end - middle.start < _TURN_WIDTH * np.ptp(x)
    ]
    return [stretch for stretch in found if stretch not in turns]


def _smooth(x: Floats, y: Floats) -> Floats:
    kernel = np.exp(-0.5 * ((x[:, None] - x) / 0.015) ** 2)
    return np.asarray(kernel @ y / kernel.sum(axis=1))


def _corners(x: Floats, y: Floats) -> list[int]:
    """Douglas–Peucker on vertical distance: the points that a polyline needs to stay within the tolerance."""
    kept = {0, len(x) - 1}
    spans = [(0, len(x) - 1)]
    while spans:
        left, right = spans.pop()
        miss = np.abs(y[left:right] - np.interp(x[left:right], x[[left, right]], y[[left, right]]))
        if miss.max() > _POLYLINE_TOLERANCE:
            corner = left + int(miss.argmax())
            kept.add(corner)
            spans += [(left, corner), (corner, right)]
    return sorted(kept)


@dataclass(frozen=True)
class Learned:
    slopes: Floats
    scaling: Scaling
    facts: dict[str, object]

    def directions(self, points: Floats) -> Floats:
        return unit(self.slopes * self.scaling.rate(points))


def learn(name: str, space: Space) -> Learned:
    """A linear or logistic predictor of the column `name`, from the fitted rows' other inputs."""
    data = space.table_rows()
    column, label = _target(name, space)
    y = values_of(data.table, column, label)[data.index]
    own = np.array([data.table.find(axis.name) == column for axis in data.encoding.inputs])
    rows = Rows(data.encoding, data.index, np.where(own, 0, data.compact), y, np.ones(len(y)))
    rows = rows[~np.isnan(y)].sample(MOST_ROWS)
    if own.all() or len(np.unique(rows.y)) < 2:
        raise InputError(f"{quote(name)} cannot be learned: that takes other inputs, and two or more values.")
    fitted = fit_linear(rows, space.scaling, "identity" if label is None else "logit")
    others = np.repeat(~own, [len(axis.features) for axis in data.encoding.inputs])
    predicted = np.concatenate([fitted(chunk.x) for chunk in rows.chunks()])
    if label is None:
        score = {"r2": float(1 - np.mean((predicted - rows.y) ** 2) / np.var(rows.y))}
    else:
        score = {"accuracy": float(np.mean((predicted > 0) == rows.y))}
    return Learned(
        fitted.slopes * others,
        space.scaling,
        {"predicts": column if label is None else indicator_name(column, label), **score},
    )


def _target(name: str, space: Space) -> tuple[str, object]:
    """The column, and for a logistic predictor the label whose log-odds it gives."""
    table = space.table_rows().table
    if name not in table.columns and name in (known := variables_of(table)):
        return known[name]
    column = table.column(name)
    labels = column.sorted_labels if len(column.values) <= 1_000 else []
    if len(labels) == 2:
        return table.find(name), labels[1]
    if column.kind == "category" and len(labels) != 1:
        example = indicator_name(table.find(name), column.labels[0])
        raise InputError(f"{quote(name)} has more than two labels. Name one, as in {quote(example)}.")
    return table.find(name), None
