"""Draws to make a band from, also where the fit is a single network."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import scipy
from scipy.special import expit

from ..arrays import Floats
from ..fitting.draws import Draws
from ..fitting.model import Model
from .scores import DRAWS

# Features -> function values, (draws, points).
Band: TypeAlias = Callable[[Floats], Floats]

LAPLACE_NOTE = "With MAP, the band is a Laplace approximation that leaves out the beliefs."
_MOST_WEIGHTS = 1_000
_MOST_ROWS = 4_096
_NUDGE = 0.01


def plausible(draws: Draws) -> Band:
    """For MAP, the network is linearised in its weights, which then have a Gaussian posterior."""
    if draws.method != "map":
        return draws.functions.subset(DRAWS).values
    model = draws.model
    best = draws.functions
    rng = np.random.default_rng(draws.model.scene.seed)
    rows = model.data.sample(_MOST_ROWS)
    varied = _varied_weights(model)
    if model.scene.classifies:
        chance = expit(best.values(rows.x)[0])
        precision = chance * (1 - chance)
    else:
        noise = model.scene.output.noise or np.median(model.noise_draws(best, rng))
        precision = np.full(len(rows), noise**-2.0)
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
    """All, or in a large network the last layer's and then the first's, for the inputs that vary most."""
    (rows, units), *_, (last, _) = model.architecture.shapes
    spread = model.units.inputs.to_scaled(model.data.sample(_MOST_ROWS).x).std(axis=0)
    priority = np.zeros(model.architecture.size)
    priority[: rows * units] = np.repeat(np.append(spread, 1e30), units)
    priority[-last:] = np.inf
    return np.argsort(-priority, kind="stable")[:_MOST_WEIGHTS]
