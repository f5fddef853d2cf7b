"""A mixture of multivariate normals, its fit by expectation–maximisation, and the proposal made of one.

    x = meanₖ + factorₖ · z,   k ~ Categorical(weights),   z ~ N(0, I)

It serves the particles that scout a formula, the simulators' importance sampling, and compact priors.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import softmax

from ..arrays import Floats

# A posterior's tails are seldom Gaussian, so a quarter of a proposal's points go further out.
_WIDTH_SHARES = (0.75, 0.25)
_EXTRA_WIDTHS = np.array([0.2, 2.5])  # over √size


@dataclass(frozen=True, eq=False)
class NormalMixture:
    weights: Floats  # (components,), which sum to 1
    means: Floats  # (components, size)
    factors: Floats  # (components, size, size): roots of the covariances

    @classmethod
    def by_em(
        cls,
        points: Floats,
        labels: Floats,
        iterations: int,
        regularised: Callable[[Floats, Floats], Floats],
        least_count: float = 0.0,
    ) -> Self:
        """Fit one, with Cholesky factors.

        Args:
            points: (count, size).
            labels: (count,), the component to which each point belongs at first.
            iterations: Of EM. One gives the moments of the labelled groups.
            regularised: From the covariances (components, size, size) and the points that each rests on
                (components,), to those that are used.
            least_count: A component with fewer points is dropped, unless it is the largest.
        """
        responsibilities = (labels == np.arange(labels.max() + 1)[:, None]).astype(float)
        for left in reversed(range(iterations)):
            counts = responsibilities.sum(axis=1) + 1e-9
            kept = counts >= min(least_count, counts.max())
            responsibilities = responsibilities[kept]
            counts = counts[kept]
            means = responsibilities @ points / counts[:, None]
            offsets = points - means[:, None]
            covariances = (offsets * responsibilities[..., None]).mT @ offsets / counts[:, None, None]
            found = cls(counts / counts.sum(), means, np.linalg.cholesky(regularised(covariances, counts)))
            if left:
                responsibilities = softmax(found.log_joint(points)[0], axis=0)
        return found

    def log_joint(self, points: Floats, widths: tuple[float, ...] = (1.0,)) -> Floats:
        """log p(k, x) at points (count, size), with stretched factors: (widths, components, count)."""
        inverses, log_heights = self._standardising
        squares = np.sum(((points - self.means[:, None]) @ inverses) ** 2, axis=2) / 2
        size = points.shape[1]
        return np.array(
            [log_heights[:, None] - size * np.log(width) - squares / width**2 for width in widths]
        )

    @cached_property
    def _standardising(self) -> tuple[Floats, Floats]:
        log_volumes = np.linalg.slogdet(np.sqrt(2 * np.pi) * self.factors)[1]
        return np.linalg.inv(self.factors).mT, np.log(self.weights) - log_volumes


@dataclass(frozen=True)
class MixtureProposal:
    """A mixture with heavier tails: each component comes in two widths."""

    normals: NormalMixture

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """(count, size)."""
        normals = self.normals
        chosen = rng.choice(len(normals.weights), count, p=normals.weights)
        offsets = rng.standard_normal((count, normals.means.shape[1]))
        offsets *= rng.choice(self._widths, (count, 1), p=_WIDTH_SHARES)
        return np.asarray(normals.means[chosen] + np.matvec(normals.factors[chosen], offsets))

    def log_density(self, points: Floats) -> Floats:
        """From (count, size) to (count,)."""
        joint = self.normals.log_joint(points, self._widths) + np.log(_WIDTH_SHARES)[:, None, None]
        highest = joint.max(axis=(0, 1))
        return np.asarray(highest + np.log(np.exp(joint - highest).sum(axis=(0, 1))))

    @property
    def _widths(self) -> tuple[float, ...]:
        return tuple(1 + _EXTRA_WIDTHS / np.sqrt(self.normals.means.shape[1]))
