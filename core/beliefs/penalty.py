"""The penalty Σ_m λ_m · mean Err_m, for any function whose gradient is known.

With s = ∇f·u the slope along the guide, and c = s / sqrt(‖∇f‖² + δ²) the smoothed cosine:

    monotone: min(c, 0)²        invariant: c², or s² in 1D, where the cosine is only ±1
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Floats
from .field import Field
from .guides import unit

# A curve has one λ, but its level stretches need the flat span's: see `firm_strength`.
_LEVEL_STRETCH_BOOST = 10


def penalty(gradients: Any, directions: Any, rising: Any, level: Any, smoothing: Any) -> Any:
    """For NumPy or JAX arrays, with inputs on the first axis and points on the last.

    `rising` and `level` are λ times each point's weight.
    """
    slope = sum(gradient * direction for gradient, direction in zip(gradients, directions, strict=True))
    squared_norm = sum(gradient**2 for gradient in gradients) + smoothing**2
    against = rising * (slope * (slope < 0)) ** 2 / squared_norm
    along = level * slope**2 if len(gradients) == 1 else level * slope**2 / squared_norm
    return (against + along).sum(axis=-1)


def penalty_table(fields: Sequence[Field], detail: float, stretch: Floats, most: int = 512) -> Floats:
    """One row a point, over all imposed beliefs: place, direction, `rising` and `level`.

    `detail` is how much finer than usual the function varies, and so how much closer the points must stand.
    `stretch` is the length of a scaled unit on each axis of the space in which angles are measured.
    """
    inputs = len(stretch)
    rows = [np.zeros((0, 2 * inputs + 2))]
    for field in fields:
        if not field.belief.imposed:
            continue
        demand = field.demand(min(most, _point_count(field.area.share, inputs, detail)))
        strength = (field.belief.strength or 0.0) * demand.weights
        boost = _LEVEL_STRETCH_BOOST if field.belief.curve is not None else 1
        # A gradient transforms against its axes, and a stroke's tangent with them.
        directions = unit(demand.directions * stretch ** (1 if field.belief.strokes else -1))
        columns = [demand.points, directions, strength * ~demand.level, boost * strength * demand.level]
        rows.append(np.column_stack(columns)[demand.directions.any(axis=1)])
    return np.concatenate(rows)


def _point_count(share: float, inputs: int, detail: float) -> int:
    over_all, step = (64, 32) if inputs == 1 else (256, 64)
    wanted = over_all * share * max(detail, 1) ** inputs
    return int(np.clip(step * np.ceil(wanted / step - 1e-6), over_all // 2, 512))
