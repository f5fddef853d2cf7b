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
    def __init__(self, prior: Prior, points: Floats, weights: Floats, rng: np.random.Generator) -> None:
        self._prior = prior
        size = prior.size
        ess = effective_size(weights)
        cloud = Weighted.of(points, weights).resample(_POINTS, rng)
        count = int(np.clip(ess / (size * (size + 3) / 2 + 4), 1, _MOST_COMPONENTS))
        scale = np.maximum(cloud.std(axis=0), 1e-6 * prior.breadth)
        nearest = np.linalg.norm((cloud - cloud[:count, None]) / scale, axis=-1).argmin(axis=0)
        belongs = 1.0 * (nearest == np.arange(count)[:, None])
        for _ in range(_EM_STEPS):
            mass = belongs.sum(axis=1) + 1e-9
            self._centres = belongs @ cloud / mass[:, None]
            offsets = cloud - self._centres[:, None]
            shapes = (offsets * belongs[..., None]).swapaxes(1, 2) @ offsets / mass[:, None, None]
            # One that rests on few points borrows the others' extent.
            usual = np.diag(np.diag(np.average(shapes, axis=0, weights=mass)) + (0.02 * scale) ** 2)
            doubt = (2 / (2 + mass * ess / _POINTS))[:, None, None]
            self._factors = np.linalg.cholesky(shapes + (0.01 + doubt) * usual)
            belongs = softmax(np.log(mass)[:, None] + self._log_bells(cloud, 1)[0], axis=0)
        self._shares = (mass / _POINTS + 0.3 / count) / (mass / _POINTS + 0.3 / count).sum()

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
        own = logsumexp(
            self._log_bells(points, *widths), axis=(0, 1), b=np.outer(shares, self._shares)[..., None]
        )
        prior = self._prior.log_factors(points).sum(axis=1)
        return points, prior - np.logaddexp(np.log(1 - _PRIOR_SHARE) + own, np.log(_PRIOR_SHARE) + prior)

    def _log_bells(self, points: Floats, *widths: float) -> Floats:
        """Each component's log density, stretched by each width: (widths, components, points)."""
        whitened = (points - self._centres[:, None]) @ np.linalg.inv(self._factors).swapaxes(1, 2)
        sides = np.log(np.sqrt(2 * np.pi) * np.diagonal(self._factors, axis1=1, axis2=2)).sum(axis=1)
        squares = np.sum(whitened**2, axis=-1) / 2
        size = self._prior.size
        return np.array([-sides[:, None] - size * np.log(width) - squares / width**2 for width in widths])
