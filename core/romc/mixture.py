"""A proposal that follows weighted points: a mixture of Gaussians, and a little of the prior."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats
from ..inference.mixture import MixtureProposal, NormalMixture
from .importance import Weighted, effective_sample_size
from .prior import Prior

_MOST_COMPONENTS = 24
_POINTS = 2_048
_EM_STEPS = 12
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
        ess = effective_sample_size(weights)
        cloud = Weighted.of(points, weights).resample(_POINTS, rng)
        unknowns_per_component = size * (size + 3) / 2
        count = int(np.clip(ess / (unknowns_per_component + 4) / (2 if slender else 1), 1, _MOST_COMPONENTS))
        scale = np.maximum(cloud.std(axis=0), 1e-6 * prior.scaled_iqr)
        nearest = np.linalg.norm((cloud - cloud[:count, None]) / scale, axis=-1).argmin(axis=0)

        def regularised(covariances: Floats, counts: Floats) -> Floats:
            support = (counts * ess / _POINTS)[:, None, None]
            return (_slender if slender else _padded)(covariances, support, scale)

        fitted = NormalMixture.by_em(cloud, nearest, _EM_STEPS, regularised)
        # Evened out, so that a small mode is not starved of points.
        shares = fitted.weights + 0.3 / count
        self._mixture = MixtureProposal(replace(fitted, weights=shares / shares.sum()))

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Floats]:
        """Its `points`, and the log of prior over proposal at each."""
        points = self.points(rng, count)
        log_prior = self._prior.log_unrestricted(points)
        return points, log_prior - self.log_density(points, log_prior)

    def points(self, rng: np.random.Generator, count: int) -> Floats:
        """Makes `count` draws, and gives those that lie within the prior's bounds."""
        points = self._mixture.draw(rng, count)
        points = np.where(rng.random((count, 1)) < _PRIOR_SHARE, self._prior.draw(rng, count), points)
        return np.asarray(points[np.all(np.abs(points) <= 1, axis=1)])

    def log_density(self, points: Floats, log_prior: Floats) -> Floats:
        """The log density of the proposal, which has a share of the prior in it.

        Args:
            points: Scaled, (points, parameters).
            log_prior: The unrestricted prior's log density there, (points,).

        Returns:
            Shape (points,).
        """
        log_mixture = self._mixture.log_density(points)
        return np.asarray(
            np.logaddexp(np.log(1 - _PRIOR_SHARE) + log_mixture, np.log(_PRIOR_SHARE) + log_prior)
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
