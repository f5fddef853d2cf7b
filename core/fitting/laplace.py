"""Laplace's approximation around one fit: linear in its weights, the function has a Gaussian posterior."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy

from ..arrays import Floats
from .functions import Functions
from .model import Model

_MOST_WEIGHTS = 1_000
_MOST_ROWS = 4_096
_NUDGE = 0.01


def linearised(model: Model, best: Functions, draws: int) -> Callable[[Floats], Floats]:
    """Features -> so many draws of the function (draws, points). The beliefs are left out."""
    rng = np.random.default_rng(model.scene.seed)
    rows = model.data.sample(_MOST_ROWS)
    varied = _varied_weights(model)
    precision = model.likelihood.precisions(best.values(rows.x)[0], rows, model.fit_of(best), rng)
    parts = np.array_split(rows.x, -(-len(rows) // 512))
    slopes = np.concatenate([best.weight_slopes(part)[0][:, varied] for part in parts]).astype(float)
    slopes *= model.scales[varied] * np.sqrt(precision * len(model.data) / len(rows))[:, None]
    curvature = slopes.T @ slopes
    root = scipy.linalg.cholesky(curvature + np.eye(len(varied)) * (1 + 1e-12 * np.trace(curvature)))
    steps = np.zeros((draws // 2, model.architecture.size), dtype=np.float32)
    steps[:, varied] = scipy.linalg.solve_triangular(root, rng.standard_normal((len(varied), draws // 2))).T
    nudged = replace(best, weights=best.weights + _NUDGE * model.scales * np.concatenate([steps, -steps]))

    def values(features: Floats) -> Floats:
        points = model.units.inputs.to_scaled(features)
        ahead, behind = np.split(nudged.bare_values(points).astype(float), 2)
        change = (ahead - behind) / (2 * _NUDGE)
        return model.units.output.to_user(best.bare_values(points) + np.concatenate([change, -change]))

    return values


def _varied_weights(model: Model) -> Floats:
    """All, or of very many the most important."""
    spread = model.units.inputs.to_scaled(model.data.sample(_MOST_ROWS).x).std(axis=0)
    return np.argsort(-model.architecture.importance(spread), kind="stable")[:_MOST_WEIGHTS]
