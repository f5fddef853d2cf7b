"""Regression adjustment (Beaumont and others 2002): undo a wide ε, with no further calls.

Each sample is moved to where it would lie had it matched exactly, by a regression of the parameters on
its miss. A second regression does the same for their spread. Both are on the inverse
hyperbolic tangent, so that nothing leaves the prior's support, and use each sample's left-out residual, so
that many values cannot overfit.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from .importance import effective_sample_size
from .mixture import GaussianMixture
from .prior import Prior

_LEAST_ESS = 30
_SAMPLES_A_TERM = 30  # of a quadratic, which otherwise is a line
_RIDGES = (0, 1e-3, 1e-2, 0.1, 1, 1e9)
_PRICE_OF_A_TERM = 2
_MOST_LEVERAGE = 2  # of an exact match, over the greatest of any sample
_MOST_RESCALING = 3
_TO_TELL = 50  # effective samples in each part
_SURE = 3.5  # standard errors
# The differences between the nearer and the further samples that matter, in a mean and a variance of 1.
_MEAN_GAP = 0.15
_VARIANCE_GAP = 0.25
_LOG_DENSITY_GAP = 0.15


class _Design(NamedTuple):
    """Features, whitened."""

    samples: Floats  # (samples, terms)
    match: Floats  # (terms,): where they are all 0
    variances: Floats  # (terms,): before whitening, of features that spread by 1

    @classmethod
    def of(cls, features: Floats, weights: Floats) -> "_Design":
        mean = weights @ features
        spread = np.sqrt(weights @ (features - mean) ** 2)
        spread[spread <= 1e-9 * np.abs(mean)] = np.inf
        standard = (features - mean) / spread
        variances, axes = np.linalg.eigh(standard.T @ (standard * weights[:, None]))
        used = variances > 1e-9
        whitening = axes[:, used] / np.sqrt(variances[used])
        return cls(standard @ whitening, -mean / spread @ whitening, variances[used])


def adjusted(points: Floats, weights: Floats, features: Floats, *, is_linear: bool) -> Floats | None:
    """The scaled points (samples, parameters), as if their `features` (samples, features) were all 0.

    Args:
        is_linear: Whether to fit only a line, and only to the parameters' place.

    Returns:
        None where there are too few, or where that would be an extrapolation, as when the model is wrong.
    """
    if effective_sample_size(weights) < _LEAST_ESS:
        return None
    ess = effective_sample_size(weights)
    weights = weights / weights.sum()
    size = features.shape[1]
    designs = [_Design.of(features, weights)]
    if designs[0].match @ designs[0].match > _MOST_LEVERAGE * np.sum(designs[0].samples ** 2, axis=1).max():
        return None
    if not is_linear and size * (size + 3) / 2 * _SAMPLES_A_TERM < ess:
        rows, columns = np.triu_indices(size)
        designs.append(_Design.of(np.hstack([features, features[:, rows] * features[:, columns]]), weights))

    def regressed(targets: Floats) -> tuple[Floats, Floats]:
        """Each target at an exact match, and its left-out residuals, by the fit that predicts it best."""
        middle = weights @ targets
        fits, errors = [], []
        for (samples, match, variances), ridge in product(designs, _RIDGES):
            kept = variances / (variances + ridge)
            slopes = kept[:, None] * (samples.T @ ((targets - middle) * weights[:, None]))
            leverage = np.minimum(weights * (1 + samples**2 @ kept), 0.9)[:, None]
            residuals = (targets - middle - samples @ slopes) / (1 - leverage)
            fits.append((middle + match @ slopes, residuals))
            # A term that gains only by chance would add its error to the answer.
            errors.append(weights @ residuals**2 * (1 + _PRICE_OF_A_TERM * kept.sum() / ess))
        at_match, residuals = (
            np.choose(np.argmin(errors, axis=0), parts) for parts in zip(*fits, strict=True)
        )
        return at_match, residuals

    place, residuals = regressed(np.arctanh(np.clip(points, -1 + 1e-12, 1 - 1e-12)))
    if not is_linear:
        log_squares = np.log(residuals**2 + 0.1 * weights @ residuals**2 + 1e-300)
        width, unexplained = regressed(log_squares)
        rescaling = np.exp((width - log_squares + unexplained) / 2)
        residuals *= np.clip(rescaling, 1 / _MOST_RESCALING, _MOST_RESCALING)
    return np.asarray(np.tanh(place + residuals))


def depends_on_distance(prior: Prior, points: Floats, weights: Floats, distances: Floats) -> bool:
    """Whether the nearer half of a sample differs from the further, or they are too few to tell."""
    weights = weights / weights.sum()
    nearer = distances <= np.quantile(distances, 0.5, weights=weights, method="inverted_cdf")
    fitted = nearer & (np.arange(len(points)) % 2 == 0)
    if min(effective_sample_size(weights * part) for part in (fitted, nearer & ~fitted, ~nearer)) < _TO_TELL:
        return True
    centred = points - weights @ points
    standard = centred / np.sqrt(weights @ centred**2 + 1e-300)
    # Moments miss the blurring of a thin ridge, which a density that is fitted to the nearer ones shows.
    density = GaussianMixture(prior, points[fitted], weights[fitted], np.random.default_rng(0))
    measures = np.column_stack([standard, standard**2, density.log_density(points)])
    means, variances = [], []
    for part in (nearer, ~nearer):
        used = weights[:, None] * part[:, None] * np.ones(measures.shape[1])
        used[fitted, -1] = 0
        used /= used.sum(axis=0)
        means.append(np.sum(used * measures, axis=0))
        variances.append(np.sum(used**2 * (measures - means[-1]) ** 2, axis=0))
    size = prior.size
    matters = np.repeat([_MEAN_GAP, _VARIANCE_GAP, _LOG_DENSITY_GAP * np.sqrt(size)], [size, size, 1])
    return bool(np.any(np.abs(means[0] - means[1]) > np.maximum(matters, _SURE * np.sqrt(sum(variances)))))
