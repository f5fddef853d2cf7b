"""Whether another likelihood would fit clearly better, without sampling it."""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np

from ..draws import Draws
from .evidence import evidence, prior_modes
from .leave_one_out import LeaveOneOut

# In nats. Exact evidence would give a wrong rival this much once in e⁸ times at most; ours is approximate.
_CLEAR = 8.0
_MATERIAL = 0.03  # nats a row
# A simpler rival that gains this share of the best one's gain is preferred.
_ABOUT_AS_GOOD = 0.8
_FEWEST_ROWS = 8
_MOST_ROWS = 1_500
_DRAWS = 256
_MOST_DOUBTFUL = 0.25


class Suggestion(NamedTuple):
    changes: dict[str, Any]  # to the scene's `output`
    finding: str  # such as "the scatter grows with income"


def suggestion(posterior: Draws, left_out: LeaveOneOut) -> Generator[None, None, Suggestion | None]:
    """The simplest of the rivals that fit clearly better, if any does. It yields between steps."""
    model = posterior.model
    scene = model.scene
    rivals = model.likelihood.rivals(scene, model.data) if len(model.data) >= _FEWEST_ROWS else []
    if not rivals:
        return None
    rows = model.data.sample(_MOST_ROWS)
    modes = prior_modes(model, rows)
    median = np.median(posterior.functions.subset(_DRAWS).values(rows.x), axis=0)
    # A curve that runs through its rows would make any noise model look right.
    trusted = bool(left_out.doubtful.mean() < _MOST_DOUBTFUL)
    standing, _ = yield from evidence(model, scene, rows, modes, median, trusted=trusted)
    gains = []
    fits = []
    for rival in rivals:
        other = scene.model_copy(update={"output": scene.output.model_copy(update=rival.changes)})
        newly_positive = other.models_logarithm and not scene.models_logarithm
        start = np.maximum(median, rows.y.min()) if newly_positive else median
        found, fit = yield from evidence(model, other, rows, modes, start, trusted=trusted)
        gains.append(np.nan_to_num(found - standing))
        fits.append(fit)
    # Without the median the stand-in is stiffer than the model, and that alone can favour a looser noise.
    least = max(_CLEAR if trusted else 2 * _CLEAR, _MATERIAL * len(rows), _ABOUT_AS_GOOD * max(gains))
    for rival, gain, fit in zip(rivals, gains, fits, strict=True):
        if gain >= least:
            return Suggestion(rival.changes, rival.finding(fit))
    return None
