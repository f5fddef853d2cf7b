"""The penalty Σ_m λ_m · mean Err_m, for any function whose gradient is known.

With s = ∇f·u the slope along the guide, and c = s / sqrt(‖∇f‖² + δ²) the smoothed cosine:

    monotone: min(c, 0)²        invariant: c², or s² in 1D, where the cosine is only ±1
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from ..scene import Belief
from ..scene.defaults import firm_strength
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


def effect_penalty(effects: Any, rising: Any, level: Any) -> Any:
    """The same for the forms "push" and "hint", from each point's f(push(x)) − f(x)."""
    return ((rising * (effects < 0) + level) * effects**2).sum(axis=-1)


def working_strength(belief: Belief, features: int) -> float:
    """A belief with odds is measured at its firm strength, and its tilt then says how much that counts."""
    return firm_strength(belief, features) if belief.strength is None else belief.strength


def penalty_table(fields: Sequence[Field], detail: float, stretch: Floats, most: int = 512) -> Floats:
    """`penalty_rows` for all imposed beliefs, each on up to `most` even points."""
    inputs = len(stretch)
    counts = [min(most, point_count(field.area.share, inputs, detail)) for field in fields]
    rows = [
        penalty_rows(f, f.demand(n), stretch) for f, n in zip(fields, counts, strict=True) if f.belief.imposed
    ]
    return np.concatenate([np.zeros((0, 2 * inputs + 2)), *rows])


def penalty_rows(field: Field, demand: Demand, stretch: Floats) -> Floats:
    """One row a point: its place, its direction or else where it is pushed to, `rising` and `level`.

    `stretch` is the length of a scaled unit on each axis of the space in which angles are measured.
    """
    belief = field.belief
    strength = working_strength(belief, len(stretch)) * demand.weights
    by_cosine = belief.form == "cosine"
    boost = _LEVEL_STRETCH_BOOST if belief.guide_curve is not None and by_cosine else 1
    second = field.turned(demand.directions, stretch) if by_cosine else push(field, demand, stretch)
    columns = [demand.points, second, strength * ~demand.level, boost * strength * demand.level]
    return np.column_stack(columns)[demand.directions.any(axis=1)]


def point_count(share: float, inputs: int, detail: float) -> int:
    """`detail` is how much finer than usual the function varies, and so how much closer points must stand."""
    if inputs > 2:
        return 512
    over_all, step = (64, 32) if inputs == 1 else (256, 64)
    wanted = over_all * share * max(detail, 1) ** inputs
    return int(np.clip(step * np.ceil(wanted / step - 1e-6), over_all // 2, 512))
