"""The smooth model in any model's place, to give a likelihood's marginal likelihood without sampling.

    f = shapes · α + Φ β     in scaled units

Φ is the smooth basis that the rows select. It is fitted anew under each likelihood, as outliers that have
pulled a curve along no longer stand out from it. A model that `needs_own_shapes` adds those, and Φ is then
only the discrepancy from them, of about its residuals' size. A basis that is too large to fit several times
gives its one fit as a shape, and only its broadest functions stay. One jump is a shape too, where the rows
show one, as those beside it would otherwise pass for outliers.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from .. import thresholds
from ..arrays import Floats
from ..likelihoods import likelihood_of
from ..likelihoods.base import Fit
from ..likelihoods.measurement import LocationScaleLikelihood
from ..models.family import ScalePrior
from ..models.kinds import KINDS
from ..models.smooth.selection import select
from ..models.smooth.variational import (
    Approximation,
    Observations,
    additive_subjects,
    approximate,
    inverse_root,
)
from ..scene import Rows, Scene
from ..space import Units
from .draws import Draws
from .model import Model

_ROWS = 2_000
_LOOSE = 0.3  # the leverage from which a fit may have two modes
_MOST_PRODUCTS = 60_000_000  # in one round of a fit
_QUARTILE_RANGES = 4
_BROADEST = 64
_DRAWS = 128
_MOST_MODES = 32
_FARTHEST = 50.0  # in scaled units
_DISCREPANCY = 4.0  # the factor on the smooth prior, for each scaled unit of the residuals
_LEAST_DISCREPANCY = 1e-6
_BESIDE_A_JUMP = 5  # rows on either side. Fewer may be outliers
_JUMP_SCORE = 4.5  # standard errors, as every gap between rows is tried
_JUMPING_INPUTS = 4  # with more, no rows are close enough to show one


class Evidence(NamedTuple):
    scores: Floats  # (rows,): each one's part of the log marginal likelihood, in the output's own units
    fit: Fit  # at the likelihood's best own parameters
    leverage: float  # the rows' mean: the effective number of coefficients, for each row


def needs_own_shapes(model: Model) -> bool:
    """Whether its stand-in starts from its own fit. What the smooth model has missed would pass for noise."""
    return not model.kind.nonparametric or model.is_alternative


class StandIn:
    def __init__(self, model: Model, fitted: Draws | None) -> None:
        """Selects the basis for a sample of the model's rows.

        Args:
            model: Any with rows.
            fitted: Its posterior, where it `needs_own_shapes`.
        """
        self.scene = model.scene
        self._model = model
        self._rows = rows = model.data.sample(_ROWS)
        smooth = model.kind if model.kind.has_basis else KINDS["smooth"]()
        # A model's own shapes are those of each row's subject.
        subjects = None if needs_own_shapes(model) else model.scene.subjects
        scene = model.scene.model_copy(update={"model": smooth, "subjects": subjects})
        self._subjects = additive_subjects(scene, rows)
        units = model.units if smooth is model.kind else Units.of(scene, model.data)
        basis, selected = select(scene, units, rows, interactions=not smooth.is_additive, final=False)
        assert selected is not None
        self._selected = selected
        self._design = basis.design(units.inputs.to_scaled(rows.x))
        self._prior = basis.prior
        self._curves: Floats | None = None  # (curves, rows) in the user's units
        if needs_own_shapes(model):
            assert fitted is not None
            self._curves = fitted.functions.subset(_DRAWS).at_rows(rows)
        self._is_loose = selected.leverage > _LOOSE
        self._jump = None
        if scene.link == "identity" and not model.scene.subjects:
            self._jump = _jump(
                rows, scene.output_scaling.to_scaled(rows.y), self._design, basis.prior, selected
            )
        if (len(rows) + basis.size) * basis.size**2 > _MOST_PRODUCTS:
            if self._curves is None:
                self._curves = scene.output_scaling.to_user(self._design @ self._selected.mean)[None]
            kept = np.argsort(-self._prior.offsets)[:_BROADEST]
            self._design = self._design[:, kept]
            self._prior = _restricted(self._prior, kept)

    def evidence(self, scene: Scene) -> Evidence:
        """Under the likelihood of `scene`, which is the model's own but for its `output`."""
        rows = self._rows
        is_own = scene is self.scene
        likelihood = (self._model.likelihood if is_own else likelihood_of(scene).given(scene, rows)).explicit
        observed = Observations.of(likelihood, scene, rows)
        is_whole = self._curves is None and self._jump is None and len(rows) == len(self._model.data)
        design, prior = self._linear_model(scene, observed)
        own_count = likelihood.own_count(len(scene.features))
        fitted = partial(approximate, design, observed=observed, own_count=own_count, subjects=self._subjects)
        tried = [self._selected if is_own and is_whole else fitted(prior)]
        # The search starts from a rough curve. Where that follows the rows closely, a calm one may be better.
        if self._is_loose:
            tried.append(fitted(prior._replace(start=-prior.start)))
        found = max(tried, key=lambda each: each.scores.sum())
        fit = Fit(scene, self._model.data, None, found.own[None])
        # What the misfit leaves out of the log density differs between likelihoods, but not with f.
        log_density = likelihood.log_density(scene.output_scaling.to_user(observed.starts)[None], rows, fit)
        misfit = likelihood.misfit(np, observed.starts, observed.targets, found.own, observed.constants)
        return Evidence(found.scores + log_density[0] + misfit, fit, found.leverage)

    def is_exact(self, own: Evidence) -> bool:
        """Whether, by the scene's `own` evidence, the residuals are only the error of the stand-in itself."""
        likelihood = self._model.likelihood.explicit
        if not isinstance(likelihood, LocationScaleLikelihood) or self.scene.output.noise is not None:
            return False
        if np.ptp(self._rows.y) == 0:
            return True
        levels = likelihood.noise_levels(self._rows, own.fit, 1, np.random.default_rng(0))
        least = thresholds.EXACT_NOISE if self._model.kind.nonparametric else thresholds.EXACT_FORMULA_NOISE
        scaling = self.scene.output_scaling
        # One gross outlier can set the output's range.
        bulk = np.ptp(np.quantile(scaling.to_scaled(self._rows.y), [0.25, 0.75]))
        return bool(levels.max() < least * scaling.half_width[0] * min(_QUARTILE_RANGES * bulk, 1))

    def _linear_model(self, scene: Scene, observed: Observations) -> tuple[Floats, ScalePrior]:
        """The design (rows, coefficients) and its prior, in which each α is standard normal."""
        shapes = [] if self._jump is None else [self._jump]
        factor = 1.0
        if (curves := self._curves) is not None:
            if scene.models_logarithm and not self.scene.models_logarithm:
                curves = np.maximum(curves, self._rows.y.min())
            curves = np.clip(np.nan_to_num(scene.output_scaling.to_scaled(curves)), -_FARTHEST, _FARTHEST)
            middle = np.median(curves, axis=0)
            count = min(self._model.family.size, _MOST_MODES, len(curves) - 1)
            modes = np.linalg.svd(curves - curves.mean(axis=0), full_matrices=False)[2][:count]
            shapes += [middle, np.ones(len(middle)), *(np.sqrt(len(middle)) * modes)]
            residuals = np.sqrt(np.mean((observed.starts - middle) ** 2))
            factor = np.clip(_DISCREPANCY * residuals, _LEAST_DISCREPANCY, 1)
        return np.column_stack([factor * self._design, *shapes]), self._prior.padded(len(shapes))


def _jump(rows: Rows, y: Floats, design: Floats, prior: ScalePrior, fit: Approximation) -> Floats | None:
    """The indicator s (rows,) of one side of a threshold on an input, if Rao's score test asks for any.

    z = sᵀ W (y − Φ m) / √(sᵀ W s − sᵀ W Φ Σ Φᵀ W s),   with W the rows' precisions and β ~ N(m, Σ)
    """
    inputs = zip(rows.compact.T, rows.encoding.inputs, strict=True)
    numeric = [column for column, axis in inputs if axis.categories is None]
    if len(numeric) > _JUMPING_INPUTS:
        return None
    weights = fit.sites.precision
    whitened = design @ inverse_root(design.T * weights @ design, prior.precisions(np, fit.hyper)).T
    residuals = y - whitened @ (weights * y @ whitened)
    summed = weights[:, None] * np.column_stack([residuals, np.ones(len(y)), whitened])
    below = np.arange(1, len(y))
    best, found = _JUMP_SCORE, None
    for column in numeric:
        order = np.argsort(column)
        sums = np.cumsum(summed[order], axis=0)[:-1]
        scores = np.abs(sums[:, 0]) / np.sqrt(1 + np.abs(sums[:, 1] - np.sum(sums[:, 2:] ** 2, axis=1)))
        scores *= (np.diff(column[order]) > 0) & (np.minimum(below, len(y) - below) >= _BESIDE_A_JUMP)
        if scores.max() > best:
            best, found = scores.max(), (column > column[order[scores.argmax()]]).astype(float)
    return found


def _restricted(prior: ScalePrior, kept: Floats) -> ScalePrior:
    """That of the coefficients with these indices."""
    used = prior.loadings[:, kept].any(axis=1)
    return ScalePrior(
        prior.offsets[kept],
        prior.loadings[used][:, kept],
        prior.floors[kept],
        prior.least[kept],
        prior.start[used],
    )
