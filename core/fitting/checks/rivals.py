"""Whether another likelihood would fit clearly better, without sampling it.

Each row's function value keeps its leave-one-out distribution. Each likelihood gets the evidence that the
rows then give it, with its own parameters integrated out by Laplace's method. The function is not fitted
anew to suit a rival, so the comparison favours the scene as it stands.
"""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
import scipy

from ...arrays import Floats
from ...likelihoods import likelihood_of
from ...likelihoods.base import Fit, Rival
from ...scene import Rows, Scene
from ..model import Model
from .leave_one_out import LeaveOneOut

# Under the scene's own model, a rival gains this many nats once in e⁸ = 3,000 times at most.
_CLEAR = 8.0
_MATERIAL = 0.03  # nats a row
# A simpler rival that gains this share of the best one's gain is preferred.
_ABOUT_AS_GOOD = 0.8
_FEWEST_ROWS = 8
_MOST_ROWS = 1_500
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_STEP = 1e-4


class Suggestion(NamedTuple):
    changes: dict[str, Any]  # to the scene's `output`
    finding: str  # such as "the scatter grows with income"


def suggestion(model: Model, left_out: LeaveOneOut) -> Generator[None, None, Suggestion | None]:
    """The simplest of the rivals that fit clearly better, if any does. It yields between them."""
    scene = model.scene
    rivals = model.likelihood.rivals(scene, model.data) if len(model.data) >= _FEWEST_ROWS else []
    if not rivals:
        return None
    chosen = np.random.default_rng(0).permutation(len(model.data))[:_MOST_ROWS]
    rows = model.data[chosen]
    straight = left_out.centre[chosen] + left_out.spread[chosen] * _NODES[:, None]
    values = np.exp(np.clip(straight, -200, 200)) if scene.models_logarithm else straight
    standing = _evidence(model, scene, values, rows)[0]
    tried = []
    for rival in rivals:
        yield
        tried.append(_evidence(model, _under(rival, scene), values, rows))
    gains = [evidence - standing for evidence, _ in tried]
    least = max(_CLEAR, _MATERIAL * len(rows), _ABOUT_AS_GOOD * max(gains))
    for rival, gain, (_, best) in zip(rivals, gains, tried, strict=True):
        if gain >= least:
            return Suggestion(rival.changes, rival.finding(best))
    return None


def _under(rival: Rival, scene: Scene) -> Scene:
    return scene.model_copy(update={"output": scene.output.model_copy(update=rival.changes)})


def _evidence(model: Model, scene: Scene, values: Floats, rows: Rows) -> tuple[float, Fit]:
    """The log evidence for `scene`'s likelihood, and its best fit. `values` are (nodes, rows)."""
    likelihood = likelihood_of(scene).explicit
    if scene.models_logarithm and not model.scene.models_logarithm:
        values = np.maximum(values, rows.y.min() / 2)
    node_weights = _NODE_WEIGHTS / _NODE_WEIGHTS.sum()

    def fit_at(own: Floats) -> Fit:
        return Fit(scene, model.data, None, own[None])

    def scores(own: Floats) -> Floats:
        """SciPy's logsumexp would take longer than all else here."""
        each = likelihood.log_density(values, rows, fit_at(own))
        top = each.max(axis=0)
        return np.asarray(top + np.log(node_weights @ np.exp(each - top)))

    def cost(own: Floats) -> float:
        return float(own @ own / 2 - scores(own).sum())

    best = np.zeros(likelihood.own_count(len(scene.features)))
    if not len(best):
        return -cost(best), fit_at(best)
    limits = [(-6.0, 6.0)] * len(best)
    best = scipy.optimize.minimize(cost, best, method="L-BFGS-B", bounds=limits, options={"ftol": 1e-4}).x
    # The rows' own gradients give the curvature, as Fisher's information.
    slopes = np.array([scores(best + step) - scores(best) for step in _STEP * np.eye(len(best))]) / _STEP
    narrowing = np.linalg.slogdet(np.eye(len(best)) + slopes @ slopes.T)[1] / 2
    return -cost(best) - float(narrowing), fit_at(best)
