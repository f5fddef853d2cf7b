"""A proposal that follows weighted points: a mixture of Gaussians, and a little of the prior."""

import numpy as np

from ..arrays import Floats
from ..inference.mixture import MixtureProposal, NormalMixture
from .importance import Weighted, effective_sample_size
from .prior import Prior

_MOST_COMPONENTS = 24
_POINTS = 2_048
_EM_STEPS = 12
_PRIOR_SHARE = 0.05
_WHOLE_SHARE = 0.4
_WIDER = 0.6


class GaussianMixture:
    """Fitted by expectation–maximisation, with as many components as the points' ESS can carry.

    They may be far thinner one way than another, as along a curved ridge.

    Args:
        points: (points, which), in scaled units.
        weights: (points,). They need not sum to 1.
        which: The indices of the parameters that it is over. Left out, all.
        is_wide: Whether a point counts only if it also matches. Matches are rare in the tails, so more
            points have to go there.
    """

    def __init__(
        self,
        prior: Prior,
        points: Floats,
        weights: Floats,
        rng: np.random.Generator,
        which: Floats | None = None,
        *,
        is_wide: bool = False,
    ) -> None:
        self._prior = prior
        self._which = np.arange(prior.size) if which is None else which
        size = len(self._which)
        iqr = prior.scaled_iqr[self._which]
        ess = effective_sample_size(weights)
        cloud = Weighted.of(points, weights).resample(int(np.clip(4 * ess, 256, _POINTS)), rng)
        unknowns_per_component = size * (size + 3) / 2
        count = int(np.clip(ess / (2 * unknowns_per_component + 8), 1, _MOST_COMPONENTS))
        # One or two points show no width.
        scale = np.maximum(cloud.std(axis=0), iqr * (1e-9 if ess > 2 else 0.1))
        nearest = np.linalg.norm((cloud - cloud[:count, None]) / scale, axis=-1).argmin(axis=0)

        def regularised(covariances: Floats, counts: Floats) -> Floats:
            return _slender(covariances, (counts * ess / len(cloud))[:, None, None], scale)

        fitted = NormalMixture.by_em(cloud, nearest, _EM_STEPS if count > 1 else 1, regularised)
        # Evened out, so that a small mode is not starved of points.
        shares = np.append(fitted.weights + 0.3 / count, _WHOLE_SHARE * (1 + 2 * is_wide))
        # Slender components leave gaps, where a match would weigh far too much. One for the whole fills them.
        whole = NormalMixture.by_em(cloud, 0 * nearest, 1, regularised)
        means = np.vstack([fitted.means, whole.means])
        factors = np.vstack([fitted.factors, whole.factors * (1 + is_wide * _WIDER / np.sqrt(size))])
        self._mixture = MixtureProposal(NormalMixture(shares / shares.sum(), means, factors))

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, which). Some may lie outside the prior's bounds."""
        points = self._mixture.draw(rng, count)
        from_prior = rng.random(count) < _PRIOR_SHARE
        points[from_prior] = self._prior.draw_some(rng, int(from_prior.sum()), self._which)
        return points

    def log_density(self, points: Floats) -> Floats:
        """Of `draw`, at (points, which) within the prior's bounds."""
        if not len(points):
            return np.zeros(0)
        log_mixture = np.log(1 - _PRIOR_SHARE) + self._mixture.log_density(points)
        log_prior = np.log(_PRIOR_SHARE) + self._prior.log_some(points, self._which)
        return np.asarray(np.logaddexp(log_mixture, log_prior))


def _slender(covariances: Floats, support: Floats, scale: Floats) -> Floats:
    """Each grows in its own shape, and borrows the others' where it rests on few points, its `support`."""
    doubt = len(scale) / (len(scale) + support)
    usual = np.diag(np.diag(np.average(covariances, axis=0, weights=support.ravel())) + (0.2 * scale) ** 2)
    return np.asarray(covariances * (1 + 3 * doubt) + doubt**6 * usual + np.diag(1e-5 * scale) ** 2)
