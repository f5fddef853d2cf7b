"""Draws to make a band from, also where the fit is a single network."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import scipy

from ..arrays import Floats
from ..fitting.draws import Draws
from ..fitting.model import Model
from .scores import DRAWS

# Features -> values on the scale of the data, (draws, points).
BandDraws: TypeAlias = Callable[[Floats], Floats]

LAPLACE_NOTE = "With MAP, the band is a Laplace approximation that leaves out the beliefs."
_MOST_WEIGHTS = 1_000
_MOST_ROWS = 4_096
_NUDGE = 0.01


def plausible(draws: Draws) -> BandDraws:
    """Some of the draws, or for MAP those of a Laplace approximation."""
    values = _linearised(draws) if draws.method == "map" else draws.functions.subset(DRAWS).values
    return lambda features: draws.model.likelihood.expected(values(features))


def _linearised(draws: Draws) -> Callable[[Floats], Floats]:
    """Linearised in its weights, the function has a Gaussian posterior."""
    model = draws.model
    best = draws.functions
    rng = np.random.default_rng(draws.model.scene.seed)
    rows = model.data.sample(_MOST_ROWS)
    varied = _varied_weights(model)
    precision = model.likelihood.precisions(best.values(rows.x)[0], model.fitted_by(best), rng)
    parts = np.array_split(rows.x, -(-len(rows) // 512))
    slopes = np.concatenate([best.weight_slopes(part)[0][:, varied] for part in parts]).astype(float)
    slopes *= model.scales[varied] * np.sqrt(precision * len(model.data) / len(rows))[:, None]
    curvature = slopes.T @ slopes
    root = scipy.linalg.cholesky(curvature + np.eye(len(varied)) * (1 + 1e-12 * np.trace(curvature)))
    steps = np.zeros((DRAWS // 2, model.architecture.size), dtype=np.float32)
    steps[:, varied] = scipy.linalg.solve_triangular(root, rng.standard_normal((len(varied), DRAWS // 2))).T
    nudged = replace(best, weights=best.weights + _NUDGE * model.scales * np.concatenate([steps, -steps]))

    def values(features: Floats) -> Floats:
        ahead, behind = np.split(nudged.values(features), 2)
        change = (ahead - behind) / (2 * _NUDGE)
        return np.asarray(best.values(features) + np.concatenate([change, -change]))

    return values


def _varied_weights(model: Model) -> Floats:
    """All, or of very many the most important."""
    spread = model.units.inputs.to_scaled(model.data.sample(_MOST_ROWS).x).std(axis=0)
    return np.argsort(-model.architecture.importance(spread), kind="stable")[:_MOST_WEIGHTS]
