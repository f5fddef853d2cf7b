"""Whether another likelihood would fit clearly better, by its marginal likelihood and without sampling it.

    f = Φβ in scaled units,   β ~ N(0, I)

stands in for the model. Φ has the free prior's main modes at the rows, the posterior's median, and a
constant. A Gaussian is fitted to β from the expected slope and curvature of each row's log density, in turns
with the likelihood's own parameters. That gives a lower bound (ELBO) on the log marginal likelihood.
"""

from collections.abc import Generator
from typing import Any

import numpy as np
import scipy

from .. import thresholds
from ..arrays import Floats
from ..findings import Code, Finding, Remedy
from ..fitting.draws import Draws
from ..fitting.model import Model
from ..likelihoods import likelihood_of
from ..likelihoods.base import Fit
from ..scene import Rows, Scene
from .comparison import Comparison
from .leave_one_out import LeaveOneOut

_WORDS = {
    "scale": "a log axis for the output",
    "noise_varies": "noise that varies",
    "heavy_tails": "heavy tails",
    "overdispersed": "overdispersion",
}
_ROWS = 1_500
_DRAWS = 256
_MODES = 48
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)
_NODE_WEIGHTS /= _NODE_WEIGHTS.sum()
# Deviations of f in scaled units. Below the least, the normal equations lose all digits of double precision.
_WIDEST_START = 0.002
_LEAST_SPREAD = 1e-7
_ROUNDS = 12
_UPDATES = 3  # of β in each round
_SETTLED = 0.2  # nats
_STEP = 1e-4
_FARTHEST = 1_000.0


def wrong_noise(posterior: Draws, left_out: LeaveOneOut) -> Generator[None, None, list[Finding]]:
    """A finding with the simplest likelihood that fits clearly better, if any. It yields between steps."""
    model = posterior.model
    scene = model.scene
    rivals = model.likelihood.rivals(scene, model.data) if len(model.data) >= thresholds.RIVAL_ROWS else []
    if not rivals:
        return []
    rows = model.data.sample(_ROWS)
    values = posterior.functions.subset(_DRAWS).values(rows.x)
    if scene.output_scaling.to_scaled(values).std(axis=0).mean() < _LEAST_SPREAD:
        return []
    modes = _prior_modes(model, rows)
    # A curve that runs through its rows would make any noise model look right.
    trusted = bool(left_out.doubtful.mean() < thresholds.DOUBTFUL_SHARE)
    handicap = thresholds.RIVAL_HANDICAP + (0 if trusted else thresholds.STAND_IN_HANDICAP / len(rows))
    standing, _ = yield from _elbo(model, scene, rows, modes, values, trusted=trusted)
    better = []
    for rival in rivals:
        other = scene.model_copy(update={"output": scene.output.model_copy(update=rival.changes)})
        newly_positive = other.models_logarithm and not scene.models_logarithm
        start = np.maximum(values, rows.y.min()) if newly_positive else values
        scores, fit = yield from _elbo(model, other, rows, modes, start, trusted=trusted)
        if (comparison := Comparison(scores - handicap, standing)).favours_first:
            better.append((comparison, rival.changes, rival.finding(fit)))
    if not better:
        return []
    enough = thresholds.ABOUT_AS_GOOD * max(each[0].lead for each in better)
    comparison, changes, brief = next(each for each in better if each[0].lead >= enough)
    words = " and ".join(words for key, words in _WORDS.items() if changes.get(key)) or "the noise inferred"
    text = f"The bands may mislead: {brief}. The rows are fitted clearly better with {words}."
    remedy = Remedy("Allow for that", {f"output.{key}": value for key, value in changes.items()})
    evidence = comparison.evidence | {"suggested": changes}
    return [Finding(Code.WRONG_NOISE, "caution", text, evidence, remedy, brief)]


def _prior_modes(model: Model, rows: Rows) -> Floats:
    """(rows, modes), each with its size under the free prior."""
    positions = np.random.default_rng(0).standard_normal((_DRAWS, model.architecture.size))
    draws = model.scene.output_scaling.to_scaled(model.functions(positions).values(rows.x))
    draws = np.clip(np.nan_to_num(draws), -_FARTHEST, _FARTHEST)  # a formula's can be anything
    shapes, sizes, _ = np.linalg.svd(draws.T / np.sqrt(_DRAWS), full_matrices=False)
    return np.asarray((shapes * sizes)[:, :_MODES])


def _elbo(
    model: Model, scene: Scene, rows: Rows, modes: Floats, draws: Floats, *, trusted: bool
) -> Generator[None, None, tuple[Floats, Fit]]:
    """Each row's part of the bound for `scene`'s likelihood, with its best fit. It yields between rounds.

    `draws` are the posterior's at the rows, (draws, rows). The fit starts from their median, which is also a
    part of Φ if it is `trusted`.
    """
    likelihood = likelihood_of(scene).given(scene, model.data).explicit
    scaling = scene.output_scaling
    centre = scaling.to_scaled(np.median(draws, axis=0))
    design = np.column_stack([modes, np.ones(len(rows)), *([centre] if trusted else [])])
    # From a start that is wider than the noise, the rounds would run out while it narrows.
    spread = np.full(len(rows), min(_WIDEST_START, scaling.to_scaled(draws).std(axis=0).mean()))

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
            options: Any = {"ftol": 1e-4, "maxiter": 6}
            own = scipy.optimize.minimize(cost, own, bounds=[(-12, 12)] * len(own), options=options).x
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
    return scores[-1] - (own @ own / 2 + divergence + narrowing) / len(rows), fit_at(own)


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
