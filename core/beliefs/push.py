"""Where the guide moves a point. The effect of that move is f(push(x)) − f(x).

It does not depend on the function, so it is worked out once.
"""

import numpy as np

from ..arrays import Floats
from .field import Demand, Field
from .guides import unit

_STEPS = 25
# The paper's step of 0.2 for a ball of 0.35. It shrinks, so as to settle on a summit inside the ball.
_FIRST_STEP = 0.2 / 0.35
_SHRINK = 0.85


def default_reach(features: int) -> float:
    """The ε of a push or a hint. On the pad the paper's 0.35 would step over a wiggle."""
    return 0.35 if features > 2 else 0.15


def push(field: Field, demand: Demand, stretch: Floats) -> Floats:
    """Scaled places: up the guide, within the ε-ball and the ranges. A hint is one straight step of ε.

    Distances are measured where a scaled unit on each axis has the length `stretch`.
    """
    reach = field.belief.epsilon or default_reach(len(stretch))
    start = demand.points
    heading = field.turned(demand.directions, stretch)
    if field.belief.form == "hint":
        return np.asarray(start + reach * heading / stretch)
    low = np.minimum(start, -1)
    high = np.maximum(start, 1)
    unsigned = field.belief.strokes is not None and demand.level.all()
    here = start
    for step in _FIRST_STEP * reach * _SHRINK ** np.arange(_STEPS):
        # At the edge of a range it slides along, at full speed.
        free = unit(
            np.where(np.where(heading > 0, here >= high - 1e-3, here <= low + 1e-3), 0.05, 1) * heading
        )
        offset = np.clip(here + step * free / stretch, low, high) - start
        length = np.linalg.norm(offset * stretch, axis=1, keepdims=True)
        arrived = start + offset * reach / np.maximum(length, reach)
        directions, level = field.read(arrived)
        # On a drawn curve, a push ends where the curve starts to say something else.
        stays = (level != demand.level)[:, None]
        here = np.where(stays, here, arrived)
        onward = field.turned(directions, stretch)
        if unsigned:
            onward = onward * np.sign(np.sum(onward * heading, axis=1, keepdims=True))
        heading = np.where(stays, heading, onward)
    return here
