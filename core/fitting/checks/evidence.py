"""The evidence for a likelihood, with a stand-in for the model that is quick to fit anew.

    f = Φβ in scaled units,   β ~ N(0, I)

Φ has the free prior's main modes at the rows, the posterior's median, and a constant. A Gaussian is fitted
to β from the expected slope and curvature of each row's log density, in turns with the likelihood's own
parameters. The result is a lower bound on the log evidence.
"""

from collections.abc import Generator

import numpy as np
import scipy

from ...arrays import Floats
from ...likelihoods import likelihood_of
from ...likelihoods.base import Fit
from ...scene import Rows, Scene
from ..model import Model

_PRIOR_DRAWS = 256
_MODES = 48
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()
_FIRST_SPREAD = 0.002
_ROUNDS = 12
_UPDATES = 3  # of β in each round
_SETTLED = 0.2  # nats
_STEP = 1e-4
_FARTHEST = 1_000.0


def prior_modes(model: Model, rows: Rows) -> Floats:
    """(rows, modes), each with its size under the free prior."""
    rng = np.random.default_rng(0)
    positions = rng.standard_normal((_PRIOR_DRAWS, model.architecture.size))
    draws = model.scene.output_scaling.to_scaled(model.functions(positions).values(rows.x))
    draws = np.clip(np.nan_to_num(draws), -_FARTHEST, _FARTHEST)  # a formula's can be anything
    shapes, sizes, _ = np.linalg.svd(draws.T / np.sqrt(_PRIOR_DRAWS), full_matrices=False)
    return np.asarray((shapes * sizes)[:, :_MODES])


def evidence(
    model: Model, scene: Scene, rows: Rows, modes: Floats, median: Floats, *, trusted: bool
) -> Generator[None, None, tuple[float, Fit]]:
    """For `scene`'s likelihood, with its best fit. It yields between rounds.

    `median` is the posterior's. Unless it is `trusted`, it is only where the fit starts, and no part of Φ.
    """
    likelihood = likelihood_of(scene).given(scene, model.data).explicit
    scaling = scene.output_scaling
    centre = scaling.to_scaled(median)
    design = np.column_stack([modes, np.ones(len(rows)), *([centre] if trusted else [])])
    spread = np.full(len(rows), _FIRST_SPREAD)

    def fit_at(own: Floats) -> Fit:
        return Fit(scene, model.data, None, own[None])

    def at_nodes(own: Floats) -> Floats:
        values = scaling.to_user(np.clip(centre + spread * _NODES[:, None], -50, 50))
        return likelihood.log_density(values, rows, fit_at(own))

    def cost(own: Floats) -> float:
        return float(own @ own / 2 - (_NODE_WEIGHTS @ at_nodes(own)).sum())

    own = np.zeros(likelihood.own_count(len(scene.features)))
    bound = -np.inf
    sites = None
    for _ in range(_ROUNDS):
        yield
        if len(own):
            own = scipy.optimize.minimize(
                cost,
                own,
                method="L-BFGS-B",
                bounds=[(-12, 12)] * len(own),
                options={"ftol": 1e-4, "maxiter": 6},
            ).x
        for _ in range(_UPDATES):
            fresh = _sites(at_nodes(own), centre, spread)
            sites = fresh if sites is None else (sites + fresh) / 2
            centre, spread, divergence = _gaussian(design, *sites)
        before = bound
        bound = -cost(own) - divergence
        if abs(bound - before) < _SETTLED:
            break
    # The rows' own gradients give the curvature in the own parameters, as Fisher's information.
    scores = np.array(
        [_NODE_WEIGHTS @ at_nodes(own + step) for step in _STEP * np.eye(len(own) + 1, len(own))]
    )
    slopes = (scores[:-1] - scores[-1]) / _STEP
    narrowing = np.linalg.slogdet(np.eye(len(own)) + slopes @ slopes.T)[1] / 2
    return float(bound - narrowing), fit_at(own)


def _sites(log_density: Floats, centre: Floats, spread: Floats) -> Floats:
    """Each row as a Gaussian factor: its precision, and that times its mean. By Stein's identities."""
    slope = (_NODE_WEIGHTS * _NODES) @ log_density / spread
    precision = np.maximum((_NODE_WEIGHTS * (1 - _NODES**2)) @ log_density / spread**2, 0)
    return np.array([precision, slope + precision * centre])


def _gaussian(design: Floats, precision: Floats, pull: Floats) -> tuple[Floats, Floats, float]:
    """The mean and deviation of f at the rows, and β's Kullback–Leibler divergence from its prior."""
    stiffness, axes = np.linalg.eigh(design.T @ (design * precision[:, None]))
    variance = 1 / (1 + np.maximum(stiffness, 0))
    turned = design @ axes
    mean = variance * (pull @ turned)
    divergence = float(np.sum(mean**2 + variance - 1 - np.log(variance)) / 2)
    return turned @ mean, np.sqrt(turned**2 @ variance), divergence
