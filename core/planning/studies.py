"""Simulated studies. The rows at one place count only through their number and their mean:

    −log p(rows | η) = Σ m · (b(η) − t·η),     b = η²/2, exp η or log(1 + exp η)

η is the function on the link's scale, t the rows' mean, and m their number over their dispersion.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtri, expit, ndtri, stdtrit

from .. import limits
from ..arrays import Floats
from ..errors import InputError, at, quote
from ..fitting.draws import Draws
from ..fitting.functions import Functions
from ..fitting.model import Model
from ..fitting.residuals import fit_of
from ..likelihoods.base import Sites
from ..scene import Scene
from ..scene.dataset import read_sizes
from ..scene.places import features_at, planned_places
from ..scene.plan import Goal, Plan
from ..scene.schema import Link
from ..scene.subjects import NEW
from ..wording import rounded

_FARTHEST = 30.0
_NEW_SUBJECTS = 64
_MOST_MEAN = 1e15  # NumPy draws no Poisson count much beyond it


class Design(NamedTuple):
    """Distinct places, with each one's share of the rows."""

    sites: Sites
    shares: Floats

    @classmethod
    def planned(cls, scene: Scene, plan: Plan) -> "Design":
        features = np.array([features_at(scene.inputs, place) for place in planned_places(scene, plan)])
        return cls.of(scene, Sites(features, read_sizes(plan.per_row, len(features), scene.output)), plan)

    @classmethod
    def of(cls, scene: Scene, sites: Sites, goal: Goal) -> "Design":
        """From places that may repeat."""
        features = sites.x
        _check_within_ranges(scene, features)
        if goal.shares is not None and len(goal.shares) != len(features):
            raise InputError(f"shares: there are {len(features)} places, but {len(goal.shares)} shares.")
        distinct, places = np.unique(np.column_stack([features, sites.size]), axis=0, return_inverse=True)
        if len(distinct) > limits.PLAN_PLACES:
            raise InputError(f"at: there are {len(distinct):,} places; the limit is {limits.PLAN_PLACES}.")
        if min(goal.sizes) < len(distinct):
            raise InputError(f"sizes: {min(goal.sizes)} rows are too few for {len(distinct)} places.")
        shares = np.bincount(places.ravel(), goal.shares)
        return cls(Sites(distinct[:, :-1], distinct[:, -1]), shares / shares.sum())

    def counts(self, sizes: Floats) -> Floats:
        """Whole rows at each place, as (sizes, places). A larger study holds all those of a smaller one."""
        ends = np.floor(sizes[:, None] * np.cumsum(self.shares) + 0.5 - 1e-9)
        return np.maximum.accumulate(np.diff(ends, axis=1, prepend=0))


def _check_within_ranges(scene: Scene, features: Floats) -> None:
    with at("at"):
        if not len(features):
            raise InputError("a study needs a place at least.")
        for name, values, (low, high) in zip(scene.features, features.T, scene.ranges, strict=True):
            if len(beyond := values[(values < low) | (values > high)]):
                raise InputError(
                    f"{rounded(beyond[0], 6)} lies outside the range of {quote(name)}, {rounded(low, 6)} to "
                    f"{rounded(high, 6)}, where no belief reaches. Widen the range."
                )


@dataclass(frozen=True)
class Studies:
    """Its arrays are (studies, places), and η is (studies, ..., places)."""

    link: Link
    weights: Floats  # m
    means: Floats  # t

    def __len__(self) -> int:
        return len(self.means)

    def __getitem__(self, chosen: Any) -> "Studies":
        return replace(self, weights=self.weights[chosen], means=self.means[chosen])

    def cost(self, linear: Floats) -> Floats:
        """The negative log likelihood up to a constant, as (studies, ...)."""
        weights, means = self._like(linear)
        if self.link == "identity":
            each = self._cumulant(linear - means)
        else:
            linear = np.clip(linear, -_FARTHEST, _FARTHEST)
            each = self._cumulant(linear) - means * linear
        return np.asarray(np.vecdot(each, weights))

    def factors(self, linear: Floats) -> tuple[Floats, Floats]:
        """Two matrices whose product is the log likelihood (studies, draws) of η (draws, places)."""
        centre = np.median(self.means, axis=0) if self.link == "identity" else 0
        linear = linear - centre if self.link == "identity" else np.clip(linear, -_FARTHEST, _FARTHEST)
        of_studies = np.hstack([self.weights * (self.means - centre), -self.weights])
        return of_studies.astype(np.float32), np.hstack([linear, self._cumulant(linear)]).T.astype(
            np.float32, "C"
        )

    def _cumulant(self, linear: Floats) -> Floats:
        """b(η)."""
        if self.link == "identity":
            return np.asarray(linear**2 / 2)
        return np.asarray(np.exp(linear) if self.link == "log" else np.log1p(np.exp(linear)))

    def slopes(self, linear: Floats) -> tuple[Floats, Floats]:
        """The first and the second derivatives of `cost`, each in the shape of η."""
        weights, means = self._like(linear)
        return weights * (mean_of(self.link, linear) - means), weights * variance_of(self.link, linear)

    @property
    def as_normal(self) -> "Studies":
        """With the normal likelihood that is nearest at each place. Half an event keeps it finite."""
        if self.link == "identity":
            return self
        events = self.weights * self.means + 0.5
        others = self.weights + 1e-9 if self.link == "log" else self.weights + 1 - events
        linear = np.log(events / others)
        return Studies("identity", self.weights * variance_of(self.link, linear), linear)

    def _like(self, linear: Floats) -> tuple[Floats, Floats]:
        shape = len(self), *[1] * (linear.ndim - 2), -1
        return self.weights.reshape(shape), self.means.reshape(shape)


def mean_of(link: Link, linear: Floats) -> Floats:
    """b′(η)."""
    if link == "identity":
        return linear
    return np.asarray((np.exp if link == "log" else expit)(np.clip(linear, -_FARTHEST, _FARTHEST)))


def variance_of(link: Link, linear: Floats) -> Floats:
    """b″(η)."""
    mean = mean_of(link, linear)
    return np.ones(linear.shape) if link == "identity" else mean if link == "log" else mean * (1 - mean)


def linear_values(functions: Functions, features: Floats, subjects: Any = None) -> Floats:
    """η as (draws, places)."""
    return functions.units.output.log_transformed(functions.values(features, subjects))


def as_stated_values(scene: Scene, linear: Floats) -> Floats:
    """From η to the terms of questions."""
    return mean_of("log" if scene.models_logarithm else scene.link, linear)


def lacks_noise(model: Model, goal: Goal) -> bool:
    """Whether the scatter of a measurement is neither stated nor shown by any rows."""
    scene = model.scene
    return scene.link == "identity" and not (goal.noise or scene.output.noise_level or len(model.data))


def row_weights(
    linear: Floats, sites: Sites, source: Draws, chosen: Floats, goal: Goal, rng: np.random.Generator
) -> Floats:
    """What one row adds to m, in the shape of η. Each row is of a new subject.

    Args:
        linear: The truths, (studies, places).
        sites: The places.
        source: The draws that know most about the scatter.
        chosen: The indices among those to take it from, (studies,).
        goal: It may state the noise.
        rng: For a noise that was integrated out.
    """
    model = source.model
    scene = model.scene
    if lacks_noise(model, goal):
        raise InputError("noise: a study's outcome depends on the scatter of its rows, so state that.")
    functions = source.functions.chosen(chosen)
    if scene.link == "identity" and goal.noise:
        dispersions = np.full(linear.shape, goal.noise**2)
    else:
        fit = fit_of(model, functions, with_data=source.has_data)
        dispersions = model.likelihood.dispersions(mean_of(scene.link, linear), sites, fit, rng)
    if model.pooling:
        codes = np.repeat(NEW - np.arange(_NEW_SUBJECTS), len(sites.x))[:, None]
        others = linear_values(functions, np.tile(sites.x, (_NEW_SUBJECTS, 1)), codes)
        between = np.nanvar(others.reshape(len(linear), _NEW_SUBJECTS, -1), axis=1, ddof=1)
        # One yes or no scatters no more for coming from a subject of its own.
        shared = sites.size - 1 if scene.predicts_chance else sites.size
        dispersions = dispersions + shared * variance_of(scene.link, linear) * between
    return np.broadcast_to(sites.size / dispersions, linear.shape)


def simulated(link: Link, linear: Floats, weights: Floats, rng: np.random.Generator) -> Studies:
    """A study of each size from each truth, size after size. The sizes share their random numbers.

    Args:
        link: The scene's.
        linear: The truths, (truths, places).
        weights: m, as (sizes, truths, places), growing with the size.
        rng: The source of the noise.
    """
    mean = mean_of(link, linear)
    weights = np.round(weights) if link == "logit" else weights
    more = np.diff(weights, axis=0, prepend=0)
    if link == "identity":
        sums = weights * mean + np.sqrt(weights) * rng.standard_normal(linear.shape)
    elif link == "log":
        sums = np.cumsum(rng.poisson(np.minimum(more * mean, _MOST_MEAN)), axis=0)
    else:
        sums = np.cumsum(rng.binomial(more.astype(np.int64), mean), axis=0)
    flat = -1, linear.shape[1]
    return Studies(link, weights.reshape(flat), (sums / np.maximum(weights, 1e-300)).reshape(flat))


def with_estimated_noise(
    studies: Studies, freedom: Floats, certainty: float, rng: np.random.Generator
) -> Studies:
    """As analysed by somebody who takes σ from the rows, with `freedom` (sizes,) degrees of it.

    The weights are scaled so that a normal tail reaches the `certainty` just where Student's would.
    """
    freedom = np.maximum(freedom, 1)[:, None]
    level = max(certainty, 0.6)
    squares = chdtri(freedom, rng.uniform(size=len(studies) // len(freedom)))
    factors = freedom / squares * (ndtri(level) / stdtrit(freedom, level)) ** 2
    return replace(studies, weights=studies.weights * factors.reshape(-1, 1))
