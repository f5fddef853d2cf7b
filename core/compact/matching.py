"""Fit a compact prior to the full one by matching probabilities, and measure how close it comes.

Whether a draw obeys a belief has no gradient, but its probability has:  ∂P(A) = Cov(1_A, ∂ log q),  the score
function estimator. Each round takes a Gauss–Newton step in a trust region that Fisher's information measures.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import scipy

from .. import thresholds
from ..arrays import Floats
from ..beliefs.bounds import unit_in_words
from ..beliefs.kind import Curves
from ..beliefs.words import describe
from ..fitting.draws import Draws
from ..fitting.model import Model
from ..fitting.workers import free_draws, worker
from ..regions import regular_grid
from ..wording import rounded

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
_BAND_SLACK_GROWTH = 1.15
# How much each setting's own change counts beside that of the distribution, and the longest step.
_TRUST_REGIONS = ((1e-3, 0.7), (1e-2, 0.5), (0.1, 0.3), (1, 0.1))
_FEW_DRAWS = 512

_FRESH_DRAWS = 8_192
_FRESH_SEED = 1_000


class Compact(Protocol):
    """A distribution of latent vectors, each of which gives a function."""

    @property
    def size(self) -> int:
        """How many standard normal numbers make one draw."""

    def latents(self, standard: Floats) -> Floats:
        """Latent vectors (draws, latents) from standard normal draws (draws, size)."""

    def curves(self, latents: Floats) -> Curves: ...

    def scores(self, standard: Floats) -> Floats:
        """The score function.

        Args:
            standard: Standard normal draws, (draws, size).

        Returns:
            The gradient of each draw's log density by the settings that `moved` takes, (draws, settings).
        """

    def is_nonlinear(self, step: Floats, standard: Floats) -> bool:
        """Whether a step is too long for the scores to predict its effect on the log density.

        Args:
            step: A change of the settings, (settings,).
            standard: Standard normal draws to test it on, (draws, size).
        """

    def moved(self, step: Floats) -> Self:
        """The prior with its settings changed by `step` (settings,)."""


Matched = TypeVar("Matched", bound=Compact)


@dataclass(frozen=True, eq=False)
class Targets:
    """The probabilities and quantiles of a finished prior that a compact one has to match."""

    model: Model
    beliefs: list[int]  # the imposed ones, by index
    shares: Floats  # for each, its odds or else how often it should hold
    firm: Floats  # whether more is as good
    places: Floats  # (points, features)
    band: Floats  # (levels, points)
    quantiles: Floats  # of a formula's parameters, (levels, parameters)

    @classmethod
    def of(cls, prior: Draws) -> "Targets":
        model = prior.model
        imposed = {index: belief for index, belief in enumerate(model.scene.beliefs) if belief.imposed}
        shares = np.array([belief.probability or prior.holding[index] for index, belief in imposed.items()])
        without_odds = np.array([not belief.probability for belief in imposed.values()], dtype=bool)
        firm = without_odds & (shares > _FIRM)
        places = model.probes
        if model.scene.sketchable:
            inputs = len(model.scene.inputs)
            places = model.units.warped_ranges.to_user(regular_grid(9 if inputs == 1 else 4, inputs))
        band = np.quantile(prior.functions.subset(_DRAWS).values(places), _LEVELS, axis=0)
        quantiles = np.quantile(prior.parameters, _LEVELS, axis=0) if model.family.priors else band[:, :0]
        return cls(model, list(imposed), np.where(firm, _FIRM_SHARE, shares), firm, places, band, quantiles)

    def held(self, curves: Curves) -> Floats:
        """1 where a draw obeys an imposed belief and 0 where not, as (draws, beliefs)."""
        with np.errstate(all="ignore"):  # a formula's draws may be undefined, and then do not hold
            columns = [self.model.gauges[index].holds(curves) for index in self.beliefs]
        return np.reshape(columns, (len(columns), len(curves))).T.astype(float)

    def parameters(self, latents: Floats) -> Floats:
        """The named parameters (draws, parameters) among latents: all of a formula's, none of a basis's."""
        return latents[:, : self.quantiles.shape[1]]

    def misses(self, achieved: Floats) -> Floats:
        """How far each belief's `achieved` share (beliefs,) falls short. A firm one cannot overshoot."""
        return np.where(self.firm, np.maximum(self.shares - achieved, 0), self.shares - achieved)


def with_enough_draws(prior: Draws) -> Draws:
    """The prior, sampled again if the scene keeps too few draws to fit to."""
    model = prior.model
    if len(prior.functions) >= _LEAST_DRAWS:
        return prior
    inference = model.scene.inference.model_copy(update={"draws": _LEAST_DRAWS, "max_iterations": None})
    fuller = model.varied(inference=inference)
    return worker(fuller, "prior", "hmc").finish() if model.has_beliefs else free_draws(fuller)


def sobol_normals(count: int, size: int, seed: int) -> Floats:
    """Quasi-random standard normal draws (count, size), from a Sobol' sequence. `count` is 2ⁿ."""
    levels = scipy.stats.qmc.Sobol(size, rng=seed).random(count)
    return np.asarray(scipy.special.ndtri(np.clip(levels, 1e-9, 1 - 1e-9)))


def matched(start: Matched, targets: Targets) -> Matched:
    """The compact prior that comes closest to the targets in some rounds from `start`. It may miss some."""
    compact = best = start
    least_miss = np.inf
    for turn in range(_ROUNDS):
        standard = sobol_normals(_DRAWS, compact.size, turn)
        latents = compact.latents(standard)
        curves = compact.curves(latents)
        held = targets.held(curves)
        miss = max(np.abs(targets.misses(held.mean(axis=0))).max(initial=0), _CLOSE)
        if miss <= least_miss:
            best = compact
            least_miss = miss
        if miss <= _CLOSE and turn >= _LEAST_ROUNDS:
            break
        # The longer the beliefs resist, the more the band gives way.
        band_slack = _BAND_SLACK * _BAND_SLACK_GROWTH ** max(turn - _LEAST_ROUNDS, 0)
        values = np.column_stack([curves.values(targets.places), targets.parameters(latents)])
        for step in _steps(compact.scores(standard), held, values, targets, band_slack):
            if not compact.is_nonlinear(step, standard[:_FEW_DRAWS]):
                compact = compact.moved(step)
                break
    return best


def _steps(
    scores: Floats, held: Floats, values: Floats, targets: Targets, band_slack: float
) -> Iterator[Floats]:
    """From the boldest to the most timid."""
    # A firm belief that holds often enough needs no more.
    wanted = np.where(targets.firm, np.maximum(targets.shares, held.mean(axis=0)), targets.shares)
    levels = np.column_stack([targets.band, targets.quantiles])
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
    for ridge, longest in _TRUST_REGIONS:
        metric = information + np.diag(ridge * np.diag(information) + 1e-6)
        step = np.linalg.solve(weighted.T @ weighted + 4 * metric, pull)
        yield step * min(1, longest / max(np.sqrt(step @ metric @ step), 1e-12))


@dataclass(frozen=True, eq=False)
class Closeness:
    """How close a compact prior is to the full one, counted on fresh draws."""

    targets: Targets
    achieved: Floats  # for each imposed belief
    holding: list[float]  # the same in the full prior, for each of the scene's beliefs
    converged: bool  # the full prior
    band_error: float  # the largest, of the 5%, 50% and 95% curves at the probes, as beliefs state values
    band_miss: float  # the same as a share of the full prior's widest 90% band
    width_ratio: float  # of its mean 90% band to the full prior's
    undefined: float  # the share of its draws
    quantiles: Floats  # of its parameters, as in `targets`

    @classmethod
    def of(cls, compact: Compact, prior: Draws, targets: Targets) -> "Closeness":
        model = prior.model
        latents = compact.latents(sobol_normals(_FRESH_DRAWS, compact.size, _FRESH_SEED))
        curves = compact.curves(latents)
        own, full = (
            model.likelihood.expected(each.values(model.probes)) for each in (curves, prior.functions)
        )
        defined = np.isfinite(own).all(axis=1)
        band, full_band = (np.quantile(each, [0.05, 0.5, 0.95], axis=0) for each in (own[defined], full))
        ratio = np.ptp(band, axis=0).mean() / (np.ptp(full_band, axis=0).mean() or 1)
        error = float(np.abs(band - full_band).max())
        achieved = targets.held(curves).mean(axis=0)
        miss = error / (float(np.ptp(full_band, axis=0).max()) or 1)
        undefined = float(1 - defined.mean())
        quantiles = np.quantile(targets.parameters(latents), [0.05, 0.5, 0.95], axis=0)
        return cls(
            targets,
            achieved,
            list(prior.holding),
            prior.converged,
            error,
            miss,
            float(ratio),
            undefined,
            quantiles,
        )

    @property
    def widths(self) -> Floats:
        """The width of each parameter's 90% interval, as a share of the full prior's."""
        return np.asarray(np.ptp(self.quantiles, axis=0) / self._full_widths)

    @property
    def interval_miss(self) -> float:
        """The largest error in the width or an end of those intervals, as such a share."""
        ends = (self.quantiles - self.targets.quantiles)[[0, -1]] / self._full_widths
        return float(np.abs([*ends, self.widths - 1]).max(initial=0))

    @property
    def _full_widths(self) -> Floats:
        return np.asarray(np.maximum(np.ptp(self.targets.quantiles, axis=0), 1e-300))

    @property
    def largest_miss(self) -> float:
        return float(np.abs(self.targets.misses(self.achieved)).max(initial=0))

    def missed(self, tolerance: float) -> list[int]:
        """The beliefs, by index, whose odds it misses by more than this, or that are firm and often fail."""
        scene = self.targets.model.scene
        return [
            index
            for index, share, firm in zip(self.targets.beliefs, self.achieved, self.targets.firm, strict=True)
            if (firm and share < thresholds.FIRM_SHARE)
            or abs((scene.beliefs[index].probability or share) - share) > tolerance
        ]

    @property
    def beliefs(self) -> list[dict[str, Any]]:
        scene = self.targets.model.scene
        return [
            {
                "belief": index + 1,
                "words": describe(scene.beliefs[index], scene),
                "stated": scene.beliefs[index].probability,
                "achieved": float(share),
                "full_prior": self.holding[index],
            }
            for index, share in zip(self.targets.beliefs, self.achieved, strict=True)
        ]

    def lines(self, tolerance: float) -> Iterator[str]:
        """The comparison in sentences. Odds that are missed by more than `tolerance` are pointed out."""
        missed = self.missed(tolerance)
        for each in self.beliefs:
            aim = (
                f"{100 * each['stated']:.4g}% stated"
                if each["stated"]
                else f"{each['full_prior']:.0%} in the full prior"
            )
            verdict = " THIS IS MISSED." if each["belief"] - 1 in missed else ""
            words = each["words"].rpartition(", ")[0] if each["stated"] else each["words"]
            share = f"{each['achieved']:.0%} of draws"
            yield f"Belief {each['belief']} ({words}) holds in {share}, against {aim}.{verdict}"
        unit = unit_in_words(self.targets.model.scene)
        yield (
            f"The 5%, 50% and 95% curves lie within {rounded(self.band_error, 2)}{unit} of the full prior's, "
            f"and the 90% band is {self.width_ratio:.0%} as wide."
        )
        if self.undefined:
            noun = self.targets.model.kind.noun.capitalize()
            yield f"{noun} is undefined in {max(self.undefined, 0.001):.1%} of draws."
        if not self.converged:
            yield "THE FULL PRIOR HAS NOT CONVERGED, so do not rely on this."
