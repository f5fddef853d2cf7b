"""A proposal that follows weighted points: a mixture of Gaussians, and a little of the prior."""

import numpy as np
from scipy.special import logsumexp, softmax

from ..arrays import Floats
from .posterior import Weighted, effective_size
from .prior import Prior

_MOST_COMPONENTS = 24
_POINTS = 2_048
_EM_STEPS = 12
# A posterior's tails are seldom Gaussian, so some points go further out, and some anywhere.
_WIDE_SHARE = 0.25
_PRIOR_SHARE = 0.05


class GaussianMixture:
    """Fitted by expectation–maximisation, with as many components as the points' ESS can carry.

    Args:
        points: (points, parameters), in scaled units.
        weights: (points,). They need not sum to 1.
    """

    def __init__(self, prior: Prior, points: Floats, weights: Floats, rng: np.random.Generator) -> None:
        self._prior = prior
        size = prior.size
        ess = effective_size(weights)
        cloud = Weighted.of(points, weights).resample(_POINTS, rng)
        unknowns_per_component = size * (size + 3) / 2
        count = int(np.clip(ess / (unknowns_per_component + 4), 1, _MOST_COMPONENTS))
        scale = np.maximum(cloud.std(axis=0), 1e-6 * prior.breadth)
        nearest = np.linalg.norm((cloud - cloud[:count, None]) / scale, axis=-1).argmin(axis=0)
        responsibilities = (nearest == np.arange(count)[:, None]).astype(float)
        for _ in range(_EM_STEPS):
            mass = responsibilities.sum(axis=1) + 1e-9
            self._centres = responsibilities @ cloud / mass[:, None]
            offsets = cloud - self._centres[:, None]
            scatter = (offsets * responsibilities[..., None]).swapaxes(1, 2) @ offsets
            covariances = scatter / mass[:, None, None]
            # One that rests on few points borrows the others' extent.
            usual = np.diag(np.diag(np.average(covariances, axis=0, weights=mass)) + (0.02 * scale) ** 2)
            shrinkage = (2 / (2 + mass * ess / _POINTS))[:, None, None]
            self._factors = np.linalg.cholesky(covariances + (0.01 + shrinkage) * usual)
            log_joint = np.log(mass)[:, None] + self._log_densities(cloud, 1)[0]
            responsibilities = softmax(log_joint, axis=0)
        # Evened out, so that a small mode is not starved of points.
        shares = mass / _POINTS + 0.3 / count
        self._shares = shares / shares.sum()

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """Those of `count` points that the prior's bounds hold, and the log of prior over proposal."""
        size = self._prior.size
        chosen = rng.choice(len(self._shares), count, p=self._shares)
        widths = 1 + np.array([0.2, 2.5]) / np.sqrt(size)
        shares = np.array([1 - _WIDE_SHARE, _WIDE_SHARE])
        offsets = rng.standard_normal((count, size)) * rng.choice(widths, (count, 1), p=shares)
        points = self._centres[chosen] + np.einsum("nab,nb->na", self._factors[chosen], offsets)
        points = np.where(rng.random((count, 1)) < _PRIOR_SHARE, self._prior.draw(rng, count), points)
        points = points[np.all(np.abs(points) <= 1, axis=1)]
        mixing = np.outer(shares, self._shares)[..., None]
        log_mixture = logsumexp(self._log_densities(points, *widths), axis=(0, 1), b=mixing)
        log_prior = self._prior.log_factors(points).sum(axis=1)
        log_proposal = np.logaddexp(np.log(1 - _PRIOR_SHARE) + log_mixture, np.log(_PRIOR_SHARE) + log_prior)
        return points, log_prior - log_proposal

    def _log_densities(self, points: Floats, *widths: float) -> Floats:
        """Each component's log density, stretched by each width: (widths, components, points)."""
        whitened = (points - self._centres[:, None]) @ np.linalg.inv(self._factors).swapaxes(1, 2)
        deviations = np.diagonal(self._factors, axis1=1, axis2=2)
        log_normalisers = np.log(np.sqrt(2 * np.pi) * deviations).sum(axis=1)
        squares = np.sum(whitened**2, axis=-1) / 2
        size = self._prior.size
        return np.array(
            [-log_normalisers[:, None] - size * np.log(width) - squares / width**2 for width in widths]
        )
