"""Whether a draw visibly obeys a belief. The test uses neither λ nor δ, and finer points than the penalty."""

import numpy as np

from ..arrays import Floats, Mask
from .field import Demand

# 1D, as fractions of the output's range: the largest move the wrong way, and the drift of a flat span.
SETBACK = 0.01
DRIFT = 0.02
# 2D: the mean over the region of min(cos, 0)², and of cos².
AGAINST = 0.01
ALONG = 0.1


def holds(demand: Demand, share: float, gradients: Floats) -> Mask:
    """For each draw, from its gradients (draws, points, inputs) in scaled units."""
    slopes = np.einsum("dpi,pi->dp", gradients, demand.directions)
    if demand.points.shape[1] == 1:
        return _holds_on_a_line(demand, share, slopes)
    cosines = slopes / np.maximum(np.linalg.norm(gradients, axis=2), 1e-30)
    if demand.level.any():
        return np.asarray(cosines**2 @ demand.weights < ALONG)
    return np.asarray(np.minimum(cosines, 0) ** 2 @ demand.weights < AGAINST)


def _holds_on_a_line(demand: Demand, share: float, slopes: Floats) -> Mask:
    order = np.argsort(demand.points[:, 0])
    # Both ranges are 2 wide in scaled units, so these are fractions of the output's range.
    moves = (slopes * demand.weights * share)[:, order]
    level = demand.level[order]
    climb = np.cumsum(np.pad(moves[:, ~level], ((0, 0), (1, 0))), axis=1)
    drift = np.cumsum(np.pad((moves * demand.directions[order, 0])[:, level], ((0, 0), (1, 0))), axis=1)
    setback = (np.maximum.accumulate(climb, axis=1) - climb).max(axis=1)
    return np.asarray((setback < SETBACK) & (np.ptp(drift, axis=1) < DRIFT))
