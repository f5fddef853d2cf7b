"""A proposal that follows weighted points: a mixture of Gaussians, and a little of the prior."""

import numpy as np
from scipy.special import logsumexp, softmax

from ..arrays import Floats
from .importance import Weighted, effective_sample_size
from .prior import Prior

_MOST_COMPONENTS = 24
_POINTS = 2_048
_EM_STEPS = 12
# A posterior's tails are seldom Gaussian, so some points go further out, and some anywhere.
_WIDTH_SHARES = (0.75, 0.25)
_PRIOR_SHARE = 0.05


class GaussianMixture:
    """Fitted by expectation–maximisation, with as many components as the points' ESS can carry.

    Args:
        points: (points, parameters), in scaled units.
        weights: (points,). They need not sum to 1.
        slender: Whether components may be far thinner one way than another, as along a curved ridge.
    """

    def __init__(
        self,
        prior: Prior,
        points: Floats,
        weights: Floats,
        rng: np.random.Generator,
        *,
        slender: bool = False,
    ) -> None:
        self._prior = prior
        size = prior.size
        self._widths = 1 + np.array([0.2, 2.5]) / np.sqrt(size)
        ess = effective_sample_size(weights)
        cloud = Weighted.of(points, weights).resample(_POINTS, rng)
        unknowns_per_component = size * (size + 3) / 2
        count = int(np.clip(ess / (unknowns_per_component + 4) / (2 if slender else 1), 1, _MOST_COMPONENTS))
        scale = np.maximum(cloud.std(axis=0), 1e-6 * prior.scaled_iqr)
        nearest = np.linalg.norm((cloud - cloud[:count, None]) / scale, axis=-1).argmin(axis=0)
        responsibilities = (nearest == np.arange(count)[:, None]).astype(float)
        for _ in range(_EM_STEPS):
            mass = responsibilities.sum(axis=1) + 1e-9
            self._centres = responsibilities @ cloud / mass[:, None]
            offsets = cloud - self._centres[:, None]
            scatter = (offsets * responsibilities[..., None]).swapaxes(1, 2) @ offsets
            covariances = scatter / mass[:, None, None]
            support = (mass * ess / _POINTS)[:, None, None]
            padded = (
                _slender(covariances, support, scale) if slender else _padded(covariances, support, scale)
            )
            self._factors = np.linalg.cholesky(padded)
            log_joint = np.log(mass)[:, None] + self._log_densities(cloud, 1)[0]
            responsibilities = softmax(log_joint, axis=0)
        # Evened out, so that a small mode is not starved of points.
        shares = mass / _POINTS + 0.3 / count
        self._shares = shares / shares.sum()

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """Its `points`, and the log of prior over proposal at each."""
        points = self.points(rng, count)
        log_prior = self._prior.log_unrestricted(points)
        return points, log_prior - self.log_density(points, log_prior)

    def points(self, rng: np.random.Generator, count: int) -> Floats:
        """Those of `count` that the prior's bounds hold."""
        size = self._prior.size
        chosen = rng.choice(len(self._shares), count, p=self._shares)
        offsets = rng.standard_normal((count, size)) * rng.choice(self._widths, (count, 1), p=_WIDTH_SHARES)
        points = self._centres[chosen] + np.einsum("nab,nb->na", self._factors[chosen], offsets)
        points = np.where(rng.random((count, 1)) < _PRIOR_SHARE, self._prior.draw(rng, count), points)
        return np.asarray(points[np.all(np.abs(points) <= 1, axis=1)])

    def log_density(self, points: Floats, log_prior: Floats) -> Floats:
        """At points where the unrestricted prior has this one."""
        mixing = np.outer(_WIDTH_SHARES, self._shares)[..., None]
        log_mixture = logsumexp(self._log_densities(points, *self._widths), axis=(0, 1), b=mixing)
        return np.asarray(
            np.logaddexp(np.log(1 - _PRIOR_SHARE) + log_mixture, np.log(_PRIOR_SHARE) + log_prior)
        )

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


def _padded(covariances: Floats, support: Floats, scale: Floats) -> Floats:
    """One that rests on few effective points, its `support`, borrows the others' extent."""
    mean = np.average(covariances, axis=0, weights=support.ravel())
    usual = np.diag(np.diag(mean) + (0.02 * scale) ** 2)
    return np.asarray(covariances + (0.01 + 2 / (2 + support)) * usual)


def _slender(covariances: Floats, support: Floats, scale: Floats) -> Floats:
    """Each grows in its own shape, and borrows only where it has too few points to have one."""
    doubt = len(scale) / (len(scale) + support)
    own = covariances * (1 + 3 * doubt)
    return np.asarray(own + doubt**6 * _padded(covariances, support, scale) + np.diag(1e-5 * scale) ** 2)
