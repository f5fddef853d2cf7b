"""The penalties of a direction:  Σ_m λ_m · mean Err_m.

With u the guide's direction, s = ∇f·u the slope along it, and c = s / sqrt(‖∇f‖² + δ²) the smoothed cosine:

    monotone: min(c, 0)²        invariant: c², or s² in 1D, where the cosine is only ±1

The forms "push" and "hint" penalise the effect e = f(push(x)) − f(x) instead. The push does not depend on f,
so it is worked out once.
"""

from typing import Any

import numpy as np

from ..arrays import Floats
from .field import Demand, Field
from .guides import unit
from .kind import OPEN, Cost, ExportedCost, Hinges, Subject, collapse_constant

# A curve has one λ, but its level stretches need the flat span's: see `firm_strength`.
_LEVEL_STRETCH_BOOST = 10

_PUSH_STEPS = 25
# The paper's step of 0.2 for a ball of 0.35. It shrinks, so as to settle on a summit inside the ball.
_FIRST_STEP = 0.2 / 0.35
_SHRINK = 0.85


def penalty(gradients: Any, directions: Any, rising: Any, level: Any, smoothing: Any) -> Any:
    """The cosine penalty, for NumPy or JAX arrays.

    Args:
        gradients: ∇f, (inputs, ..., points).
        directions: The guide's unit vectors, (inputs, points).
        rising: λ times each point's weight where f should rise, and 0 elsewhere, (points,).
        level: The like where it should not change.
        smoothing: δ.

    Returns:
        The sum over the points, with the shape (...).
    """
    if len(gradients) > 2:
        slope = (gradients * directions).sum(axis=0)
        squared_norm = (gradients**2).sum(axis=0) + smoothing**2
    else:  # XLA is faster with so short a sum written out
        slope = sum(gradient * direction for gradient, direction in zip(gradients, directions, strict=True))
        squared_norm = sum(gradient**2 for gradient in gradients) + smoothing**2
    against = rising * (slope * (slope < 0)) ** 2 / squared_norm
    along = level * slope**2 if len(gradients) == 1 else level * slope**2 / squared_norm
    return (against + along).sum(axis=-1)


_COSINES = '''def cosines(layers, x, direction, rising, level):
    """The function rises along a direction, or stays level along it."""
    gradients = gradient(layers, x)
    slope, size = (gradients * direction).sum(axis=1), (gradients**2).sum(axis=1) + SMOOTHING**2
    return (rising * xp.minimum(slope, 0) ** 2 / size + level * slope**2{by_size}).sum()'''
_PUSHES = '''def pushes(layers, x, moved, rising, level):
    """A move from x raises the function, or leaves it as it is."""
    effect = network(layers, moved) - network(layers, x)
    return (rising * xp.minimum(effect, 0) ** 2 + level * effect**2).sum()'''


class CosinePenalty(Cost):
    """A row has the guide's direction, `rising` and `level`."""

    name = "cosines"

    def columns(self, inputs: int) -> int:
        return inputs + 2

    def hinges(self, x: Any, rest: Any, f: Subject) -> Hinges:
        slopes = sum(gradient * along for gradient, along in zip(f.gradient(x), rest[:-2], strict=True))
        return _rising_or_level(slopes, rest, f)._replace(saturating=(rest[-1] == 0) | (f.inputs > 1))

    def __call__(self, x: Any, rest: Any, f: Subject) -> Any:
        # In 1D the squared slope has no δ to widen, so soften it to match.
        level = rest[-1] / f.widening**2 if f.inputs == 1 else rest[-1]
        return penalty(f.gradient(x), rest[:-2], rest[-2], level, f.smoothing * f.widening)

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        source = _COSINES.format(by_size=" / size" if x.shape[1] > 1 else "")
        arrays = {"x": x, "direction": collapse_constant(rest[:, :-2]), **_exported_weights(rest)}
        return ExportedCost(self.name, source, arrays, needs_gradient=True)


class EffectPenalty(Cost):
    """For the forms "push" and "hint". A row has where its place is moved to, `rising` and `level`.

    With e = f(moved) − f(x) the effect:   monotone: min(e, 0)²        invariant: e²
    """

    name = "pushes"

    def columns(self, inputs: int) -> int:
        return inputs + 2

    def hinges(self, x: Any, rest: Any, f: Subject) -> Hinges:
        both = f.value(f.xp.concatenate([x, rest[:-2]], axis=1))
        points = x.shape[1]
        return _rising_or_level(both[..., points:] - both[..., :points], rest, f)

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        return ExportedCost(self.name, _PUSHES, {"x": x, "moved": rest[:, :-2], **_exported_weights(rest)})


def _rising_or_level(values: Any, rest: Any, f: Subject) -> Hinges:
    """Of a row's last two numbers, `rising` and `level`, one is 0."""
    return Hinges(values, 0.0, f.xp.where(rest[-1] > 0, 0.0, OPEN), rest[-2] + rest[-1])


def _exported_weights(rest: Floats) -> dict[str, Floats]:
    return {"rising": collapse_constant(rest[:, -2]), "level": collapse_constant(rest[:, -1])}


def penalty_rows(field: Field, demand: Demand, stretch: Floats, strength: float) -> Floats:
    """The table of a direction's penalty.

    Args:
        field: The belief.
        demand: What it asks at its points.
        stretch: The length of a warped unit on each axis of the space in which angles are measured.
        strength: λ.

    Returns:
        Shape (points, 2 · inputs + 2): the scaled point, its direction or else where it is pushed to,
        `rising` and `level`. Points without a direction are left out.
    """
    belief = field.belief
    weights = strength * demand.weights
    by_cosine = belief.form == "cosine"
    boost = _LEVEL_STRETCH_BOOST if belief.guide_curve is not None and by_cosine else 1
    second = (
        field.headings(demand.points, demand.directions, stretch)
        if by_cosine
        else push(field, demand, stretch)
    )
    columns = [demand.points, second, weights * ~demand.level, boost * weights * demand.level]
    return np.column_stack(columns)[demand.directions.any(axis=1)]


def default_reach(features: int) -> float:
    """The ε of a push or a hint. On the pad the paper's 0.35 would step over a wiggle."""
    return 0.35 if features > 2 else 0.15


def push(field: Field, demand: Demand, stretch: Floats) -> Floats:
    """Moves each point up the guide, within the ε-ball and the ranges. A hint is one straight step of ε.

    Args:
        field: The belief, which gives ε.
        demand: The points and their directions.
        stretch: The length of a warped unit on each axis of the space in which distances are measured.

    Returns:
        Scaled points, (points, inputs).
    """
    reach = field.belief.epsilon or default_reach(len(stretch))
    warp = field.area.warp
    start = warp.forward(demand.points)
    heading = field.headings(demand.points, demand.directions, stretch)
    if field.belief.form == "hint":
        return warp.inverse(start + reach * heading / stretch)
    low = np.minimum(start, -1)
    high = np.maximum(start, 1)
    unsigned = field.belief.strokes is not None and demand.level.all()
    here = start
    for step in _FIRST_STEP * reach * _SHRINK ** np.arange(_PUSH_STEPS):
        # At the edge of a range it slides along, at full speed.
        free = unit(
            np.where(np.where(heading > 0, here >= high - 1e-3, here <= low + 1e-3), 0.05, 1) * heading
        )
        offset = np.clip(here + step * free / stretch, low, high) - start
        length = np.linalg.norm(offset * stretch, axis=1, keepdims=True)
        arrived = start + offset * reach / np.maximum(length, reach)
        places = warp.inverse(arrived)
        directions, level = field.read(places)
        # On a drawn curve, a push ends where the curve starts to say something else.
        stays = (level != demand.level)[:, None]
        here = np.where(stays, here, arrived)
        onward = field.headings(places, directions, stretch)
        if unsigned:
            onward = onward * np.sign(np.sum(onward * heading, axis=1, keepdims=True))
        heading = np.where(stays, heading, onward)
    return warp.inverse(here)
