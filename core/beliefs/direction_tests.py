"""Whether a draw visibly obeys a belief about direction."""

import numpy as np

from ..arrays import Floats, Mask
from .field import Demand

# 1D, as fractions of the output's range: the largest move the wrong way, and the drift of a flat span.
SETBACK = 0.01
DRIFT = 0.02
# 2D: the mean over the region of min(cos, 0)², and of cos². Beyond 2D they shrink as a chance cos² does.
AGAINST = 0.01
ALONG = 0.1
# For a push: the root mean square effect the wrong way, and either way, over the output's range.
EFFECT_AGAINST = 0.002
EFFECT_ALONG = 0.005


def holds(demand: Demand, share: float, gradients: Floats) -> Mask:
    """For each draw, from its gradients (draws, points, inputs) in scaled units."""
    if demand.points.shape[1] == 1:
        return _holds_on_a_line(demand, share, gradients[:, :, 0] * demand.directions[:, 0])
    limit = (ALONG if demand.level.any() else AGAINST) * 2 / demand.points.shape[1]
    return np.asarray(mean_error(demand, cosines(demand, gradients)) < limit)


def effects_hold(demand: Demand, effects: Floats) -> Mask:
    """For each draw, from its effects (draws, points) as fractions of the output's range."""
    return np.asarray(mean_error(demand, effects / np.where(demand.level, EFFECT_ALONG, EFFECT_AGAINST)) < 1)


def cosines(demand: Demand, gradients: Floats) -> Floats:
    """cos = ∇f · g / ‖∇f‖, from gradients (draws, points, inputs), as (draws, points)."""
    slopes = np.einsum("dpi,pi->dp", gradients, demand.directions)
    return np.asarray(slopes / np.maximum(np.linalg.norm(gradients, axis=2), 1e-30))


def mean_error(demand: Demand, values: Floats) -> Floats:
    """The paper's mean Err for each draw, from cosines or effects (draws, points)."""
    return np.asarray(np.where(demand.level, values, np.minimum(values, 0)) ** 2 @ demand.weights)


def _holds_on_a_line(demand: Demand, share: float, slopes: Floats) -> Mask:
    order = np.argsort(demand.points[:, 0])
    # Both ranges are 2 wide in scaled units, so these are fractions of the output's range.
    moves = (slopes * demand.weights * share)[:, order]
    level = demand.level[order]
    climb = np.cumsum(np.pad(moves[:, ~level], ((0, 0), (1, 0))), axis=1)
    drift = np.cumsum(np.pad((moves * demand.directions[order, 0])[:, level], ((0, 0), (1, 0))), axis=1)
    setback = (np.maximum.accumulate(climb, axis=1) - climb).max(axis=1)
    return np.asarray((setback < SETBACK) & (np.ptp(drift, axis=1) < DRIFT))
