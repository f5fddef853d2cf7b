"""A quick Gaussian approximation to the posterior of a linear model, for any likelihood and without beliefs.

    q(β) = N(Q⁻¹ Xᵀ pull, Q⁻¹),     Q = diag(p(θ)) + Xᵀ diag(precision) X

Each row stands as a Gaussian factor, its site, from the expected slope and curvature of its misfit under q
(Opper and Archambeau 2009). In turns with those, θ and the likelihood's own parameters take Newton steps on
the lower bound of the marginal likelihood (ELBO). It chooses terms and noise, and tells the sampler where to
start. No result is taken from it. Subjects' effects are `Absorbed`, and their spreads take such steps too.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from ...arrays import Floats, Mask
from ...likelihoods import Likelihood
from ...scene import Rows, Scene
from ...subjects.absorption import Absorbed, SubjectDesign
from ...subjects.pooling import Pooling
from ..family import ScalePrior

# Gauss and Hermite's rule, which is exact for normal noise.
_NODES = np.sqrt(3) * np.array([[-1], [0], [1]])
_NODE_WEIGHTS = np.array([1, 4, 1]) / 6
_LEAST_SPREAD = 1e-5  # of f, below which a second difference loses its digits
_FIRST_SPREAD = 0.01
_DELTA = 1e-4
_MOST_ROUNDS = 30
_SETTLED = 0.1  # nats
_LONGEST_STEP = 2.0  # of the logarithm of a precision
_LONGEST_SPREAD_STEP = 0.7  # of a subject's θ or η
_USUAL_SCORE = 6.0  # of a row about two deviations off, by the own parameters
_STRIDES = 4.0 ** np.arange(4)


class Sites(NamedTuple):
    """Each array is (rows,)."""

    misfit: Floats  # expected
    slope: Floats  # of that, by f
    precision: Floats

    def pull(self, centre: Floats) -> Floats:
        """The precision times the factor's mean."""
        return np.asarray(self.precision * centre - self.slope)


@dataclass(frozen=True)
class Observations:
    """Some rows as a likelihood takes them, in scaled units."""

    likelihood: Likelihood
    constants: dict[str, Any]
    targets: Floats  # (columns, rows)
    starts: Floats  # (rows,): the value of f that each suggests by itself
    counts: Floats  # (rows,): how many rows each stands for
    is_exact: Mask  # (rows,)
    is_measurement: bool

    @classmethod
    def of(cls, likelihood: Likelihood, scene: Scene, rows: Rows) -> "Observations":
        output = scene.output_scaling
        constants = likelihood.constants(scene, output, len(rows))
        shares = (rows.y + 0.5) / (rows.size + scene.predicts_chance)
        starts = output.to_scaled(rows.y if scene.link == "identity" else likelihood.link(shares))
        targets = likelihood.targets(rows, scene, output).T
        is_measurement = scene.link == "identity"
        return cls(likelihood, constants, targets, starts, np.ones(len(rows)), rows.is_exact, is_measurement)

    def sites(self, centre: Floats, spread: Floats, own: Floats) -> Sites:
        """Where f is normal at each row, with these means and deviations (rows,)."""
        spread = np.maximum(spread, _LEAST_SPREAD)
        places = (centre + spread * _NODES).ravel()
        misfits = self.likelihood.misfit(np, places, self._tiled, own, self.constants).reshape(3, -1)
        below, here, above = misfits = misfits * self.counts
        slope = (above - below) / (2 * _NODES[2] * spread)
        precision = np.maximum(above - 2 * here + below, 0) / (_NODES[2] * spread) ** 2
        if self.is_measurement:
            # An outlier's curvature is negative. The weight of reweighted least squares never overshoots.
            residuals = (centre - self.starts) * self.is_exact
            precision = np.maximum(precision, slope * residuals / (residuals**2 + _LEAST_SPREAD**2))
        return Sites(_NODE_WEIGHTS @ misfits, slope, precision)

    def by_own(self, centre: Floats, spread: Floats, own: Floats, here: Sites) -> Sites:
        """The derivatives of the sites `here` by the likelihood's own parameters, each (own, rows)."""
        nudged = [self.sites(centre, spread, own + step) for step in _DELTA * np.eye(len(own))]
        return Sites(
            *((np.reshape(nudged, (len(own), 3, len(centre))) - np.array(here)) / _DELTA).swapaxes(0, 1)
        )

    def information(self, scores: Floats) -> Floats:
        """Fisher's, of the own parameters, from the outer products of the rows' scores (own, rows)."""
        return np.asarray(scores / self.counts @ scores.T)

    @cached_property
    def _tiled(self) -> Floats:
        return np.tile(self.targets, len(_NODES))


@dataclass(frozen=True)
class Approximation:
    hyper: Floats  # θ
    own: Floats
    mean: Floats  # of β
    root: Floats  # R, with Rᵀ R its covariance
    scores: Floats  # (rows,): each one's part of the log marginal likelihood, up to the misfit's constant
    sites: Sites
    centre: Floats  # (rows,): the mean of f, for the row's own subjects
    spread: Floats  # (rows,)
    leverage: float  # the rows' mean: the effective number of coefficients, for each row
    subjects: Floats  # the mean of their weights, as `Pooling` lays them out


def additive_subjects(scene: Scene, rows: Rows) -> SubjectDesign | None:
    """The levels and slopes of the subjects among these rows, if the scene has any."""
    if not scene.subjects or rows.subjects is None:
        return None
    pooling = Pooling.of(scene, [len(np.unique(each)) for each in rows.subjects.T], {})
    return SubjectDesign(
        pooling, rows.subjects, pooling.covariates(scene.input_scaling.to_scaled(rows.x))
    ).compacted()


def approximate(
    design: Floats,
    prior: ScalePrior,
    observed: Observations,
    own_count: int,
    subjects: SubjectDesign | None = None,
    offset: Floats | float = 0.0,
) -> Approximation:
    """Fits it.

    Args:
        design: X, as (rows, coefficients).
        prior: Of the coefficients.
        observed: The rows, under a likelihood that has nothing marginalised out.
        own_count: The number of that likelihood's own parameters.
        subjects: Whose effects add to Xβ.
        offset: And so does this, (rows,).
    """
    hyper_count, size = prior.loadings.shape
    absorbed = None
    spreads = np.zeros(subjects.pooling.inner.hyper_count if subjects else 0)
    informations: list[Floats] = []
    if subjects:
        design, prior = subjects.with_outer(design), prior.with_outer(subjects.pooling)
    hyper = prior.start
    own = np.zeros(own_count)
    centre = observed.starts
    spread = np.full(len(centre), _FIRST_SPREAD)
    sites = observed.sites(centre, spread, own)
    factors = np.array([sites.precision, sites.pull(centre - offset)])
    bound = -np.inf
    for turn in range(_MOST_ROUNDS):
        if subjects:
            absorbed = Absorbed(subjects, design, factors, spreads)
            gram, pull = absorbed.gram, absorbed.pull
        else:
            weighted = design * np.sqrt(factors[0])[:, None]
            gram, pull = weighted.T @ weighted, factors[1] @ design
        found = _Conditional(prior, hyper, gram, pull)
        if turn > 1:  # by when the noise is about right
            if absorbed:
                score, *informations = absorbed.hyper_score(found.mean, found.root)
                step = np.linalg.solve(informations[0], score)
                absorbed.move_to(
                    spreads := spreads + step / max(1, np.abs(step).max() / _LONGEST_SPREAD_STEP)
                )
                gram, pull = absorbed.gram, absorbed.pull
            found = _Conditional(prior, hyper := hyper + found.newton_step(), gram, pull)
        if absorbed:
            centre, variances, own_variances = absorbed.at_rows(found.mean, found.root)
            spread = np.sqrt(variances + own_variances)
        else:
            centre, variances = design @ found.mean, np.sum((design @ found.root.T) ** 2, axis=1)
            spread = np.sqrt(variances)
        centre = centre + offset
        own, sites, own_information = _own_step(observed, centre, spread, own)
        fresh = np.array([sites.precision, sites.pull(centre - offset)])
        factors = fresh if observed.is_measurement else 0.3 * factors + 0.7 * fresh
        cost = found.divergence + (hyper @ hyper + own @ own + spreads @ spreads) / 2
        cost += absorbed.divergence(found.mean, found.root) if absorbed else 0
        before, bound = bound, -sites.misfit.sum() - cost
        if turn > 2 and abs(bound - before) < _SETTLED:
            break
    cost += (
        sum(np.linalg.slogdet(each)[1] for each in (found.information, own_information, *informations)) / 2
    )
    outer = prior.weights(found.mean, hyper)[size : len(found.mean)]
    inner = absorbed.scores(found.mean).T.ravel() if absorbed else ()
    return Approximation(
        hyper[:hyper_count],
        own,
        found.mean[:size],
        found.root[:, :size],
        -sites.misfit - cost / len(centre),
        sites,
        centre,
        spread,
        float(sites.precision @ variances / len(centre)),
        np.concatenate([hyper[hyper_count:], spreads, outer, inner]),
    )


class _Conditional:
    """q(β) at one θ."""

    def __init__(self, prior: ScalePrior, hyper: Floats, gram: Floats, pull: Floats) -> None:
        self._hyper = hyper
        self._precisions = prior.precisions(np, hyper)
        self._slopes = prior.slopes(hyper)
        self.root = inverse_root(gram, self._precisions)
        self.covariance = self.root.T @ self.root
        self.mean = self.covariance @ pull
        self._squares = self._precisions * (self.mean**2 + np.diag(self.covariance))

    @property
    def divergence(self) -> float:
        """Kullback and Leibler's, from the prior."""
        return float(np.sum(self._squares - 1 - np.log(self._precisions * np.diag(self.root) ** 2)) / 2)

    @cached_property
    def information(self) -> Floats:
        """Fisher's, of θ in the marginal likelihood, with its prior's."""
        scales = np.sqrt(self._precisions)
        explained = np.eye(len(scales)) - scales[:, None] * self.covariance * scales
        return np.asarray(np.eye(len(self._hyper)) + self._slopes @ explained**2 @ self._slopes.T / 2)

    def newton_step(self) -> Floats:
        step = np.linalg.solve(self.information, self._slopes @ (1 - self._squares) / 2 - self._hyper)
        return np.asarray(step / max(1, np.abs(step @ self._slopes).max(initial=0) / _LONGEST_STEP))


def inverse_root(gram: Floats, precisions: Floats) -> Floats:
    """The lower triangular R with  Rᵀ R = (gram + diag(precisions))⁻¹."""
    # The ridge is below the Gram matrix's own rounding, which can make it indefinite.
    lower = np.linalg.cholesky(gram + np.diag(precisions + 1e-12 * np.diag(gram)))
    return np.asarray(scipy.linalg.lapack.dtrtri(lower, lower=True)[0])


def _own_step(
    observed: Observations, centre: Floats, spread: Floats, own: Floats
) -> tuple[Floats, Sites, Floats]:
    """Better own parameters, with their sites and information. Far from the best, the steps are too short."""
    sites = observed.sites(centre, spread, own)
    if not len(own):
        return own, sites, np.eye(0)
    scores = observed.by_own(centre, spread, own, sites).misfit
    information = np.eye(len(own)) + observed.information(scores)
    # A far row's curvature grows only as its score does. Its square would block every step towards it.
    tempered = scores / np.sqrt(np.maximum(np.linalg.norm(scores, axis=0) / _USUAL_SCORE, 1))
    step = -np.linalg.solve(np.eye(len(own)) + observed.information(tempered), own + scores.sum(axis=1))

    def cost(own: Floats, sites: Sites) -> float:
        return float(own @ own / 2 + sites.misfit.sum())

    best = own, sites
    for strides in (_STRIDES, 1 / _STRIDES[1:]):
        for stride in strides:
            tried = own + stride * step, observed.sites(centre, spread, own + stride * step)
            if cost(*tried) < cost(*best):
                best = tried
            elif stride >= 1 or best[0] is not own:
                break
        if best[0] is not own:
            break
    return *best, information
