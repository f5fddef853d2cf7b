"""The penalty Σ_m λ_m · mean Err_m, for any function whose gradient is known.

With s = ∇f·u the slope along the guide, and c = s / sqrt(‖∇f‖² + δ²) the smoothed cosine:

    monotone: min(c, 0)²        invariant: c², or s² in 1D, where the cosine is only ±1
"""

from typing import Any

import numpy as np

from ..arrays import Floats
from .cost import Cost, ExportedCost, Subject, written_once
from .field import Demand, Field
from .push import push

# A curve has one λ, but its level stretches need the flat span's: see `firm_strength`.
_LEVEL_STRETCH_BOOST = 10


def penalty(gradients: Any, directions: Any, rising: Any, level: Any, smoothing: Any) -> Any:
    """For NumPy or JAX arrays, with inputs on the first axis and points on the last.

    `rising` and `level` are λ times each point's weight.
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


class Cosines(Cost):
    """A row has the guide's direction, `rising` and `level`."""

    name = "cosines"

    def columns(self, inputs: int) -> int:
        return inputs + 2

    def __call__(self, x: Any, rest: Any, f: Subject) -> Any:
        # In 1D the squared slope has no δ to widen, so soften it to match.
        level = rest[-1] / f.widening**2 if f.inputs == 1 else rest[-1]
        return penalty(f.gradient(x), rest[:-2], rest[-2], level, f.smoothing * f.widening)

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        source = _COSINES.format(by_size=" / size" if x.shape[1] > 1 else "")
        arrays = {"x": x, "direction": written_once(rest[:, :-2]), **_exported_weights(rest)}
        return ExportedCost(self.name, source, arrays, needs_gradient=True)


class Pushes(Cost):
    """For the forms "push" and "hint". A row has where its place is moved to, `rising` and `level`.

    With e = f(moved) − f(x) the effect:   monotone: min(e, 0)²        invariant: e²
    """

    name = "pushes"

    def columns(self, inputs: int) -> int:
        return inputs + 2

    def __call__(self, x: Any, rest: Any, f: Subject) -> Any:
        both = f.value(f.xp.concatenate([x, rest[:-2]], axis=1))
        points = x.shape[1]
        effects = both[..., points:] - both[..., :points]
        return ((rest[-2] * (effects < 0) + rest[-1]) * effects**2).sum(axis=-1) / f.widening**2

    def exported(self, x: Floats, rest: Floats) -> ExportedCost:
        return ExportedCost(self.name, _PUSHES, {"x": x, "moved": rest[:, :-2], **_exported_weights(rest)})


def _exported_weights(rest: Floats) -> dict[str, Floats]:
    return {"rising": written_once(rest[:, -2]), "level": written_once(rest[:, -1])}


def penalty_rows(field: Field, demand: Demand, stretch: Floats, strength: float) -> Floats:
    """One row a point: its place, its direction or else where it is pushed to, `rising` and `level`.

    `stretch` is the length of a scaled unit on each axis of the space in which angles are measured.
    """
    belief = field.belief
    weights = strength * demand.weights
    by_cosine = belief.form == "cosine"
    boost = _LEVEL_STRETCH_BOOST if belief.guide_curve is not None and by_cosine else 1
    second = field.turned(demand.directions, stretch) if by_cosine else push(field, demand, stretch)
    columns = [demand.points, second, weights * ~demand.level, boost * weights * demand.level]
    return np.column_stack(columns)[demand.directions.any(axis=1)]
