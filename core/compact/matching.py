"""Move a compact prior until beliefs hold in it as often as they should, and its spread is the full prior's.

Whether a draw holds has no slope, but its probability has:  ∂P(A) = Cov(1_A, ∂ log q).  Each round takes the
Gauss–Newton step that changes the distribution least, as Fisher's information measures change.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import TypeVar

import numpy as np
import scipy

from ..arrays import Floats
from ..beliefs.gauge import Curves
from ..fitting.draws import Draws
from ..fitting.model import Model
from ..fitting.workers import free_draws, worker
from .protocol import Compact

Matched = TypeVar("Matched", bound=Compact)

# A belief without odds that holds this often in the full prior is firm, and has to hold at least so often.
_FIRM = 0.9
_FIRM_SHARE = 0.985
_LEVELS = (0.05, 0.5, 0.95)
_DRAWS = 4_096
_LEAST_DRAWS = 400
_ROUNDS = 30
_LEAST_ROUNDS = 3
_CLOSE = 0.006
# How closely each kind of share is sought, in probits.
_BELIEF_SLACK = 0.01
_BAND_SLACK = 0.35
_YIELDING = 1.15
# How much each setting's own change counts beside that of the distribution, and the longest step.
_CAUTION = ((1e-3, 0.7), (1e-2, 0.5), (0.1, 0.3), (1, 0.1))
_FEW_DRAWS = 512


@dataclass(frozen=True, eq=False)
class Aims:
    """What is taken from a finished prior."""

    model: Model
    beliefs: list[int]  # the imposed ones, by index
    shares: Floats  # for each, its odds or else how often it should hold
    firm: Floats  # whether more is as good
    places: Floats  # (points, features)
    band: Floats  # (levels, points)
    quantiles: Floats  # of a formula's parameters, (levels, parameters)

    @classmethod
    def of(cls, prior: Draws) -> "Aims":
        model = prior.model
        imposed = {index: belief for index, belief in enumerate(model.scene.beliefs) if belief.imposed}
        shares = np.array([belief.probability or prior.holding[index] for index, belief in imposed.items()])
        firm = np.array([not belief.probability for belief in imposed.values()], dtype=bool) & (
            shares > _FIRM
        )
        places = model.probes
        if model.scene.sketchable:
            ticks = np.linspace(-1, 1, 9 if len(model.scene.inputs) == 1 else 4)
            places = model.space.scaling.to_user(list(product(ticks, repeat=len(model.scene.inputs))))
        band = np.quantile(prior.functions.subset(_DRAWS).values(places), _LEVELS, axis=0)
        quantiles = np.quantile(prior.parameters, _LEVELS, axis=0) if model.family.priors else band[:, :0]
        return cls(model, list(imposed), np.where(firm, _FIRM_SHARE, shares), firm, places, band, quantiles)

    def held(self, curves: Curves) -> Floats:
        """(draws, beliefs)"""
        with np.errstate(all="ignore"):  # a formula's draws may be undefined, and then do not hold
            columns = [self.model.gauges[index].holds(curves) for index in self.beliefs]
        return np.reshape(columns, (len(columns), len(curves))).T.astype(float)

    def parameters(self, latents: Floats) -> Floats:
        """A formula's latents are its parameters, and a network has none."""
        return latents[:, : self.quantiles.shape[1]]

    def misses(self, achieved: Floats) -> Floats:
        return np.where(self.firm, np.maximum(self.shares - achieved, 0), self.shares - achieved)


def enough_of(prior: Draws) -> Draws:
    """The same prior with enough draws to fit to, however few the scene keeps."""
    model = prior.model
    if len(prior.functions) >= _LEAST_DRAWS:
        return prior
    inference = model.scene.inference.model_copy(update={"draws": _LEAST_DRAWS, "max_iterations": None})
    fuller = model.varied(inference=inference)
    return worker(fuller, "prior", "hmc").finish() if model.has_beliefs else free_draws(fuller)


def even_normals(count: int, size: int, seed: int) -> Floats:
    """Standard normal draws (count, size) that fill the space more evenly than chance. `count` is 2ⁿ."""
    levels = scipy.stats.qmc.Sobol(size, rng=seed).random(count)
    return np.asarray(scipy.special.ndtri(np.clip(levels, 1e-9, 1 - 1e-9)))


def matched(start: Matched, aims: Aims) -> Matched:
    """The best of the rounds, which is not sure to meet every aim."""
    compact = best = start
    least_miss = np.inf
    for turn in range(_ROUNDS):
        standard = even_normals(_DRAWS, compact.size, turn)
        latents = compact.latents(standard)
        curves = compact.curves(latents)
        held = aims.held(curves)
        miss = max(np.abs(aims.misses(held.mean(axis=0))).max(initial=0), _CLOSE)
        if miss <= least_miss:
            best = compact
            least_miss = miss
        if miss <= _CLOSE and turn >= _LEAST_ROUNDS:
            break
        # The longer the beliefs resist, the more the band gives way.
        band_slack = _BAND_SLACK * _YIELDING ** max(turn - _LEAST_ROUNDS, 0)
        values = np.column_stack([curves.values(aims.places), aims.parameters(latents)])
        for step in _steps(compact.scores(standard), held, values, aims, band_slack):
            if not compact.bends(step, standard[:_FEW_DRAWS]):
                compact = compact.moved(step)
                break
    return best


def _steps(scores: Floats, held: Floats, values: Floats, aims: Aims, band_slack: float) -> Iterator[Floats]:
    """From the boldest to the most timid."""
    # A firm belief that holds often enough needs no more.
    wanted = np.where(aims.firm, np.maximum(aims.shares, held.mean(axis=0)), aims.shares)
    levels = np.column_stack([aims.band, aims.quantiles])
    varying = levels[-1] > levels[0]
    events = np.column_stack([held, *(values[:, varying] < level[varying] for level in levels)])
    wanted = np.append(wanted, np.repeat(_LEVELS, varying.sum()))
    slack = np.where(np.arange(len(wanted)) < held.shape[1], _BELIEF_SLACK, band_slack)
    achieved = events.mean(axis=0)
    # In probits a share responds about evenly, however close to 0 or 1 it is.
    now, aim = scipy.special.ndtri(np.clip([achieved, wanted], 0.002, 0.998))
    slopes = (events - achieved).T @ scores / len(scores) / scipy.stats.norm.pdf(now)[:, None]
    information = scores.T @ scores / len(scores)
    weighted = slopes / slack[:, None]
    pull = weighted.T @ ((aim - now) / slack)
    for ridge, longest in _CAUTION:
        metric = information + np.diag(ridge * np.diag(information) + 1e-6)
        step = np.linalg.solve(weighted.T @ weighted + 4 * metric, pull)
        yield step * min(1, longest / max(np.sqrt(step @ metric @ step), 1e-12))
